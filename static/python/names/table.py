"""Looks up distributions and modules in the bundled table, which scripts/build-python-names writes."""

import re
from functools import cache
from itertools import takewhile
from pathlib import Path

from depgap.static.dotted import prefixes
from depgap.static.model.records import Package
from depgap.static.python.names import rows
from depgap.static.sorted_store import SortedStore

TABLE_PATH = Path(__file__).with_name("table.bin")


@cache
def lookup(name: str) -> Package | None:
    """What is known about the distribution with this PEP 503 name."""
    row = _row(name)
    return None if row is None else rows.decode_package(name, row)


@cache
def providers(module: str) -> tuple[str, ...]:
    """The distributions that provide the longest known prefix of a dotted module, best first."""
    for name in takewhile(lambda name: not is_namespace(name), prefixes(module)):
        # Google's clients add a module for each version of their API: vision_v1, vision_v1p3beta1.
        spellings = (name, re.sub(r"_v\d\w*$", "", name)) if name.startswith("google.") else (name,)
        for spelling in spellings:
            if found := _exact_providers(spelling):
                return found
    return ()


@cache
def is_well_known(name: str) -> bool:
    """Whether it is widely used, and not a look-alike that people install by mistake."""
    return rows.standing_of(_row(name) or "") == rows.WELL_KNOWN


def is_established(name: str) -> bool:
    """Whether it is well known, or less used but on public record, under a name that is unlikely to be anyone's own."""
    return rows.standing_of(_row(name) or "") in (rows.WELL_KNOWN, rows.ESTABLISHED, rows.OWNS_ITS_MODULE)


def owns_its_module(name: str) -> bool:
    """Whether it is established, and its one module has a coined name that no other on record has, as `sklift` is."""
    return rows.standing_of(_row(name) or "") == rows.OWNS_ITS_MODULE


def is_namespace(module: str) -> bool:
    """Whether many distributions share this module, so that it tells nothing without the name below it."""
    return module in _namespaces()


def _exact_providers(module: str) -> tuple[str, ...]:
    listed = _store().get(rows.module_key(module))
    if listed is not None:
        return tuple(listed.split())
    # A module that only its namesake provides has no record of its own.
    namesake = lookup(re.sub(r"[_.]+", "-", module).lower())
    return (namesake.name,) if namesake and module in (namesake.modules or ()) else ()


def _row(name: str) -> str | None:
    return _store().get(name) if name[:1].isalnum() else None


@cache
def _namespaces() -> frozenset[str]:
    return frozenset((_store().get(rows.NAMESPACES_KEY) or "").split())


@cache
def _store() -> SortedStore:
    return SortedStore(TABLE_PATH)
