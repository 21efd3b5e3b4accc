"""The range at which an npm package is added: that of the installed version, or else of its family."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from depgap.static.knowledge.tables import Rows, Strings, matches
from depgap.static.model.changes import Add
from depgap.static.model.project import Analysis
from depgap.static.model.records import Package
from depgap.static.node.edits.ranges import range_like
from depgap.static.node.manifest import is_from_registry


class Family(NamedTuple):
    reason: str
    names: Strings  # globs


_SAME_VERSION = Rows("node/packages", "same-version", Family)
_SAME_MAJOR = Rows("node/packages", "same-major", Family)


def to_verify(change: Add, analysis: Analysis, packages: Mapping[str, Package]) -> Add:
    """npm would take the newest release, and nest the one that the project has been using."""
    name, ranges = change.name, _ranges(analysis)
    versions = {name: package.version for name, package in packages.items() if package.version}
    twin = _relative_of(name, _SAME_VERSION, ranges)
    if version := versions.get(twin or name):
        return replace(change, version=version, spec=version)
    if twin:
        return replace(change, spec=ranges[twin])
    if (relative := _relative_of(name, _SAME_MAJOR, ranges)) and relative in versions:
        return replace(change, spec=f"^{versions[relative].partition('.')[0]}.0.0")
    return change


def for_good(change: Add, analysis: Analysis) -> Add:
    version = change.version
    if change.spec is None or version is None:
        return change
    ranges = _ranges(analysis)
    ranges.pop(change.name, None)
    relative = _relative_of(change.name, _SAME_VERSION, ranges)
    spec = ranges[relative] if relative else range_like(ranges.values(), version)
    # An open range would leave the family, or the major version that the code was written for.
    is_open = not relative and spec.lstrip("^~") != version
    return replace(change, spec=f"^{version}" if is_open else spec)


def _relative_of(name: str, families: Iterable[Family], present: Iterable[str]) -> str | None:
    """The first of `present` that shares a family with the package."""
    globs = [glob for family in families if matches(name, family.names) for glob in family.names]
    return next((other for other in present if other != name and matches(other, globs)), None)


def _ranges(analysis: Analysis) -> dict[str, str]:
    claims = (claim for claim in analysis.claims if claim.group != "peerDependencies" and not claim.source)
    return {claim.name: claim.spec for claim in claims if is_from_registry(claim.spec) and ":" not in claim.spec}
