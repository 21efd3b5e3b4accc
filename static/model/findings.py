"""Findings and their stable codes. Each code has a section in docs/findings.md."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from depgap.static.model.errors import InputError
from depgap.static.model.records import Claim, Location

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the gravest first


class Rule(NamedTuple):
    code: str
    kind: str
    reason: str | None = None


ABSENT = Rule("DG101", "missing", "absent")
TRANSITIVE = Rule("DG102", "missing", "transitive")
DEV_ONLY = Rule("DG103", "missing", "dev-only")
REMOVED_MODULE = Rule("DG104", "removed-module")
OPTIONAL = Rule("DG105", "optional")
PHANTOM = Rule("DG201", "phantom")
UNCONFIRMED = Rule("DG202", "unconfirmed")
BACKPORT = Rule("DG203", "backport")
WRONG_PACKAGE = Rule("DG204", "wrong-package")
LOOK_ALIKE = Rule("DG205", "look-alike")
UNINSTALLABLE = Rule("DG301", "uninstallable")
MISSING_SYSTEM = Rule("DG302", "missing-system")
BUILD_FAILED = Rule("DG303", "build-failed")
CODE_ERROR = Rule("DG304", "code-error")
UNDECIDED = Rule("DG305", "undecided")
ENTRY_POINT = Rule("DG306", "entry-point")
STAND_IN = Rule("DG307", "stand-in")
SKIPPED_DOWNLOAD = Rule("DG308", "skipped-download")
DATABASE_NOT_READY = Rule("DG309", "database-not-ready")
NOT_PACKAGED = Rule("DG310", "not-packaged")
UNKNOWN_EXTRA = Rule("DG311", "unknown-extra")
SHARED_FILES = Rule("DG312", "shared-files")
INCOMPATIBLE = Rule("DG313", "incompatible")
UNREADABLE = Rule("DG401", "unreadable")
UNKNOWN_CLAIMS = Rule("DG402", "unknown-claims")
UNUSED_IGNORE = Rule("DG403", "unused-ignore")
STALE_LOCK = Rule("DG404", "stale-lock")
NOT_JUDGED = Rule("DG405", "not-judged")
UNSUPPORTED_OPTION = Rule("DG406", "unsupported-option")
MANIFESTS_DISAGREE = Rule("DG407", "manifests-disagree")
NOT_ALLOWED = Rule("DG501", "not-allowed")

RULES = tuple(value for value in list(globals().values()) if isinstance(value, Rule))


class WrongName(NamedTuple):
    declared: str
    right: str  # it may be declared too, and then the other only has to go


class WrongExtra(NamedTuple):
    package: str
    extra: str
    right: str | None  # the package's extra of nearly that name


class RemovedModule(NamedTuple):
    module: str
    since: str  # the first version of the language without it
    backport: str | None  # the package that supplies it again


class NotDeployed(NamedTuple):
    claim: Claim  # as the other manifest has it
    manifest: str  # the file that the deployment installs, which is the Dockerfile itself for a literal list


class WorkingRange(NamedTuple):
    package: str
    below: str


class NoServer(NamedTuple):
    """Nothing that the project declares or is deployed on can serve its app."""

    package: str  # one that would


class FailedBuild(NamedTuple):
    """A dependency did not build from source."""

    debian_packages: tuple[str, ...] = ()  # those that it is known to need, and the project does not declare
    below: str = ""  # its first release that is too new for Debian's library


class Conflict(NamedTuple):
    """Each of these packages could be installed without the others."""

    packages: tuple[str, ...]


# What `fix` needs to know of a finding, beyond its package.
Detail = WrongName | WrongExtra | RemovedModule | NotDeployed | WorkingRange | NoServer | FailedBuild | Conflict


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
    detail: Detail | None = None


def unreadable_manifest(path: str, error: InputError, severity: Severity) -> Finding:
    """For a file that the audit can do without, such as a development list, a lock file or a test's manifest."""
    return Finding(UNREADABLE, severity, error.message, None, (Location(path),), error.remedy)
