"""Pairs of versions that are known not to work together, although their metadata allows it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from depgap.static.model.findings import INCOMPATIBLE, Finding, WorkingRange
from depgap.static.model.project import Analysis
from depgap.static.model.records import Location
from depgap.static.text import text_or_nothing
from depgap.static.version_numbers import numbers

_Version = tuple[int, ...]
_NO_BOUND = (10**9,)


class VersionPair(NamedTuple):
    reason: str  # said of the host
    source: str
    host: str
    other: str
    since: str  # the first version of the other that breaks the host
    module: str  # shipped code has to import it,
    use: str = ""  # in a file that this pattern fits
    first: str = "0"  # the host's first version that breaks
    fixed: str = ""  # and the first that does not, if there is one


class _Allowed(NamedTuple):
    lowest: _Version
    above: _Version  # the first that is too new
    shown: str = ""  # the version, where it is known


def find_incompatible(analysis: Analysis, pairs: Iterable[VersionPair], takes_newest: bool = True) -> Iterator[Finding]:
    """Where the installer `takes_newest`, an unbounded version is a warning: a third package may hold it back."""
    claims = {claim.name: claim for claim in analysis.claims if claim.scope == "runtime" and not claim.source}
    for pair in pairs:
        if pair.host not in claims or (pair.other not in claims and pair.other not in analysis.packages):
            continue
        host, other = _allowed(analysis, pair.host), _allowed(analysis, pair.other)
        fixed = numbers(pair.fixed) if pair.fixed else _NO_BOUND
        is_broken = numbers(pair.first) <= host.lowest and host.above <= fixed and other.above > numbers(pair.since)
        if not is_broken or not (place := first_use(analysis, pair.module, pair.use)):
            continue
        is_sure = other.lowest >= numbers(pair.since)
        if not is_sure and not takes_newest:
            continue
        version = other.shown or f"{pair.since} or later{'' if is_sure else ', which a fresh install may take'}"
        message = (
            f"{' '.join((pair.host, host.shown)).strip()} does not work with {pair.other} {version}: {pair.reason}"
        )
        hint = f"keep {pair.other} below {pair.since}" + (
            f", or take {pair.host} {pair.fixed} or later" * bool(pair.fixed)
        )
        places = (claims.get(pair.other, claims[pair.host]).location, place)
        detail = WorkingRange(pair.other, below=pair.since)
        yield Finding(
            INCOMPATIBLE,
            "error" if is_sure else "warning",
            f"{message} ({pair.source})",
            pair.other,
            places,
            hint,
            detail=detail,
        )


def first_use(analysis: Analysis, module: str, pattern: str) -> Location | None:
    """Shipped code's first import of the module, in a file that the pattern fits."""
    for site in analysis.imports:
        if not site.shipped or site.guard == "typing" or not f"{site.module}.".startswith((f"{module}.", f"{module}/")):
            continue
        if not pattern or re.search(pattern, text_or_nothing(analysis.project.tree.root, site.location.path)):
            return site.location
    return None


def _allowed(analysis: Analysis, name: str) -> _Allowed:
    package = analysis.packages.get(name)
    claims = [claim for claim in analysis.claims if claim.name == name and claim.scope == "runtime"]
    versions = [claim.spec.lstrip("=v") for claim in claims if claim.exact]
    if package and package.version:
        versions.insert(0 if package.known_from == "installed" else len(versions), package.version)
    if versions:
        return _Allowed(numbers(versions[0]), (*numbers(versions[0]), 1), versions[0])
    lowest, above = numbers("0"), _Version(_NO_BOUND)
    for operator, text in re.findall(
        r"([<>=~^]+)\s*(\d[\d.]*)", " ".join(c.spec for c in claims if "||" not in c.spec)
    ):
        version, given = numbers(text), len(re.findall(r"\d+", text))
        if operator[0] == "<":
            above = min(above, version if operator == "<" else (*version, 1))
            continue
        lowest = max(lowest, version)
        # How many of its numbers have to stay as they are.
        kept = {"^": 1 if version[0] else 2, "~": 2, "~=": given - 1, "==": given}.get(operator, 0)
        if 0 < kept <= len(version):
            above = min(above, (*version[: kept - 1], version[kept - 1] + 1, 0, 0)[:3])
    return _Allowed(lowest, above)
