"""Upper bounds to try. The registry's list of releases is not needed: the installer says what a bound gave."""

import re
from collections.abc import Iterable
from dataclasses import replace

from depgap.static.model.changes import Add, Cap, Change, UseRuntime
from depgap.static.version_numbers import numbers
from depgap.tracer.repair.verifier import Verification

Release = tuple[int, ...]


def cap_at(name: str, release: Release) -> Cap:
    return Cap(name, re.sub(r"(\.0)+$", "", ".".join(map(str, release))))


def previous_major(name: str, verification: Verification) -> Cap | None:
    """Before 1.0, the minor version marks what breaks. What came before a 1.0 is seldom of use."""
    major, minor, _ = numbers(verification.versions.get(name, ""))
    return cap_at(name, (major,)) if major > 1 else cap_at(name, (0, minor)) if not major and minor > 1 else None


def between(works: Release, fails: Release, depth: int = 3) -> Release | None:
    """A bound that halves the releases between the two, at the first of `depth` places in which they differ."""
    if depth > 1 and works == fails[:1] and fails[1]:
        return (*works, 1)  # most breaks come with the major version itself, which this tells at once
    for place, (low, high) in enumerate(zip((*works, 0, 0)[:depth], fails, strict=False)):
        if low != high:
            return (*fails[:place], (low + high + 2) // 2) if low < high else None
    return None


def with_cap(changes: Iterable[Change], cap: Cap) -> tuple[Change, ...]:
    """In place of the package's earlier bound, and of the version that it was to be added at."""
    kept = (one for one in changes if not (isinstance(one, Cap) and one.name == cap.name))
    return (*(unpinned(one) if one.name == cap.name else one for one in kept), cap)


def with_runtime(changes: Iterable[Change], runtime: UseRuntime) -> tuple[Change, ...]:
    return (*(unpinned(one) for one in changes if not isinstance(one, UseRuntime)), runtime)


def unpinned(change: Change) -> Change:
    return replace(change, version=None, spec=None) if isinstance(change, Add) and change.version else change
