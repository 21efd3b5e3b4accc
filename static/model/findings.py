"""Findings and their stable codes. Each code has a section in docs/findings.md."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from depgap.static.model.errors import InputError
from depgap.static.model.records import Location

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the gravest first


class Rule(NamedTuple):
    code: str
    kind: str
    reason: str | None = None


ABSENT = Rule("DG101", "missing", "absent")
TRANSITIVE = Rule("DG102", "missing", "transitive")
DEV_ONLY = Rule("DG103", "missing", "dev-only")
PHANTOM = Rule("DG201", "phantom")
UNCONFIRMED = Rule("DG202", "unconfirmed")
BACKPORT = Rule("DG203", "backport")
UNINSTALLABLE = Rule("DG301", "uninstallable")
MISSING_SYSTEM = Rule("DG302", "missing-system")
BUILD_FAILED = Rule("DG303", "build-failed")
CODE_ERROR = Rule("DG304", "code-error")
UNDECIDED = Rule("DG305", "undecided")
ENTRY_POINT = Rule("DG306", "entry-point")
STAND_IN = Rule("DG307", "stand-in")
SKIPPED_DOWNLOAD = Rule("DG308", "skipped-download")
DATABASE_NOT_READY = Rule("DG309", "database-not-ready")
UNREADABLE = Rule("DG401", "unreadable")
UNKNOWN_CLAIMS = Rule("DG402", "unknown-claims")
UNUSED_IGNORE = Rule("DG403", "unused-ignore")
STALE_LOCK = Rule("DG404", "stale-lock")
NOT_JUDGED = Rule("DG405", "not-judged")
UNSUPPORTED_OPTION = Rule("DG406", "unsupported-option")
NOT_ALLOWED = Rule("DG501", "not-allowed")

RULES = tuple(value for value in list(globals().values()) if isinstance(value, Rule))


@dataclass(frozen=True, slots=True)
class Finding:
    rule: Rule
    severity: Severity
    message: str
    package: str | None = None
    locations: tuple[Location, ...] = ()
    hint: str = ""
    makes_incomplete: bool = False  # part of the shipped project could not be judged, so the audit is incomplete
    baselined: bool = False  # a baseline accepts it, which has made it a note


def unreadable_manifest(path: str, error: InputError, severity: Severity) -> Finding:
    """For a file that the audit can do without, such as a development list, a lock file or a test's manifest."""
    return Finding(UNREADABLE, severity, error.message, None, (Location(path),), error.remedy)
