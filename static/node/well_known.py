"""The npm packages that are widely used. scripts/build-node-names makes the list, whose head gives its source."""

from functools import cache
from pathlib import Path

from depgap.static.node.specifiers import BUILT_INS, package_of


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
