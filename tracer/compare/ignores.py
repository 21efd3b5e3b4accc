"""Silencing findings, and noticing the ignores that silence nothing."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from depgap.static.model.findings import UNUSED_IGNORE, Finding
from depgap.static.model.project import Ignore
from depgap.static.model.records import Location

_RUN_ONLY_CODES = "DG3"


class Silencer:
    def __init__(self, ignores: Iterable[Ignore]) -> None:
        self.ignores = tuple(ignores)
        self.matched: set[Ignore] = set()

    def keeps(self, finding: Finding) -> bool:
        matching = [ignore for ignore in self.ignores if _matches(ignore, finding)]
        self.matched.update(matching)
        return not matching


def stale_findings(ignores: Iterable[Ignore]) -> list[Finding]:
    return [
        Finding(UNUSED_IGNORE, "warning", _describe(ignore), ignore.package, (ignore.declared_at,), "remove the ignore")
        for ignore in ignores
        if not (ignore.code or "").startswith(_RUN_ONLY_CODES)
    ]


def _describe(ignore: Ignore) -> str:
    parts = [part for part in (ignore.code, ignore.package, None if ignore.line else ignore.path) if part]
    return f"the ignore for {' '.join(parts) or 'this line'} matches no finding"


def _matches(ignore: Ignore, finding: Finding) -> bool:
    if ignore.code not in (None, finding.rule.code, finding.rule.kind):
        return False
    if ignore.package is not None and not fnmatchcase(finding.package or "", ignore.package):
        return False
    return ignore.path is None or any(_covers(ignore, ignore.path, location) for location in finding.locations)


def _covers(ignore: Ignore, pattern: str, location: Location) -> bool:
    if ignore.line is not None:
        return location == Location(pattern, ignore.line)
    return fnmatchcase(location.path, pattern) or fnmatchcase(location.path, pattern.rstrip("/") + "/*")
