"""Debian's packages, and which has a program or a shared library. scripts/build-debian-table makes the table."""

import re
from functools import cache
from pathlib import Path

from depgap.static.sorted_store import SortedStore

# Ordinary words in an error message that Debian also has as programs.
_WORDS = re.compile(
    "and|at|browser|class|column|command|config|data|dialog|dir|display|driver|editor|engine|files?|find|font|host|id"
    "|image|import|index|info|input|install|it|item|key|last|link|list|locate|model|module|more|name|open|output"
    "|package|page|path|program|record|script|server|service|shell|size|source|table|task|test|the|this|time|token"
    "|tool|tree|type|user|value|view|which|word"
)


@cache
def store() -> SortedStore:
    return SortedStore(Path(__file__).with_name("contents.bin"))


def package_of_program(name: str) -> str | None:
    return store().get(f"bin/{name}")


def package_of_library(soname: str) -> str | None:
    return store().get(f"lib/{soname}")


def names_a_program(word: str) -> bool:
    return not _WORDS.fullmatch(word) and package_of_program(word) is not None


def is_package(name: str) -> bool:
    """Whether the rooms' Debian has a real package of this name."""
    return store().get(f"package/{name}") is not None
