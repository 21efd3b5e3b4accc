"""Dotted names, as Python's modules and Java's packages have them."""

from collections.abc import Iterator

_MOST_PARTS = 20  # nothing is known by a longer name, and the prefixes of one would cost its square


def prefixes(name: str) -> Iterator[str]:
    """`a.b.c`, `a.b`, `a`."""
    name = ".".join(name.split(".", _MOST_PARTS)[:_MOST_PARTS])
    while name:
        yield name
        name = name.rpartition(".")[0]
