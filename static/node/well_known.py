"""The npm packages that are widely used. scripts/build-node-names makes the list, whose head gives its source."""

import re
from functools import cache
from pathlib import Path

from depgap.static.knowledge.tables import Names
from depgap.static.node.specifiers import BUILT_INS, package_of

_COMMON = Names("node/fixes", "common")
PLAIN_LIBRARIES = Names("node/packages", "plain-libraries")
_LOOSE_FAMILIES = Names("node/packages", "loose-families")
_TOOL_WORDS = Names("node/packages", "tool-words")


@cache
def _names() -> str:
    return Path(__file__).with_name("well_known.txt").read_text(encoding="utf-8")


@cache
def well_known_names() -> frozenset[str]:
    """For many look-ups. A few are quicker with `is_well_known`, which searches the text."""
    return frozenset(_names().split("\n")) - BUILT_INS


def is_well_known(name: str) -> bool:
    """Never a name such as `fs`, whose package is downloaded by mistake."""
    return package_of(name) == name and name not in BUILT_INS and f"\n{name}\n" in _names()


def is_safe_to_add(name: str) -> bool:
    """Only a scope's owner can publish in it, so one well-known package vouches for the others there."""
    scope = name.partition("/")[0]
    is_in_known_scope = scope not in (name, "@types") and package_of(name) == name and f"\n{scope}/" in _names()
    return is_well_known(name) or name in _COMMON or is_in_known_scope


def _words_of(name: str) -> list[str]:
    return re.split(r"[-/.]", name.lstrip("@"))


def family_of(name: str) -> str:
    return _words_of(name)[0]


def is_of_a_loose_family(name: str) -> bool:
    return family_of(name) in _LOOSE_FAMILIES


def is_named_as_a_tool(name: str) -> bool:
    return not _TOOL_WORDS.isdisjoint(_words_of(name))
