"""Debian's packages, and which has a program or a shared library. scripts/build-debian-table makes the table."""

from functools import cache
from pathlib import Path

from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.sorted_store import SortedStore

_ORDINARY_WORDS = Names("debian/packages", "ordinary-words")
_TYPELIBS = Lookup("debian/builds", "typelibs")


@cache
def store() -> SortedStore:
    return SortedStore(Path(__file__).with_name("contents.bin"))


def package_of_program(name: str) -> str | None:
    return store().get(f"bin/{name}")


def package_of_library(soname: str) -> str | None:
    if soname.endswith(".typelib"):
        return _package_of_typelib(soname.removesuffix(".typelib"))
    return store().get(f"lib/{soname}")


def _package_of_typelib(name: str) -> str | None:
    """Debian's policy names the package after the namespace and its version."""
    stem = f"gir1.2-{name.lower().replace('_', '-')}"
    by_policy = [stem] if "-" in name else [f"{stem}-{major}.0" for major in range(1, 10)]
    return next(filter(is_package, (*_TYPELIBS.get(name, ()), *by_policy)), None)


def names_a_program(word: str) -> bool:
    return word not in _ORDINARY_WORDS and package_of_program(word) is not None


def is_package(name: str) -> bool:
    """Whether the rooms' Debian has a real package of this name."""
    return store().get(f"package/{name}") is not None
