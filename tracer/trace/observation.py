"""What a run in a room showed, in the same shape for every ecosystem."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from depgap.static.model import findings
from depgap.static.model.findings import Finding
from depgap.static.model.records import Location, Package

Outcome = Literal[
    "ok",
    "serving",
    "install-failed",
    "build-failed",
    "missing-dependency",
    "missing-system",
    "code-error",
    "needs-input",
    "needs-service",
    "timeout",
    "incomplete",
]
PASSED: tuple[Outcome, ...] = ("ok", "serving")
UNDECIDED: tuple[Outcome, ...] = ("needs-input", "needs-service", "timeout", "incomplete")

# arguments, variable, file, terminal: input. service, display: something that runs beside it.
# library, program: a system package. folder: a place to write. unavailable: what no room has, such as privileges.
NeedKind = Literal[
    "arguments", "variable", "file", "terminal", "service", "display", "library", "program", "folder", "unavailable"
]
Purpose = Literal["run", "build", "test", "sweep", "migrate"]

Depth = Literal["imported", "started", "exercised"]
Tracer = Literal["hook", "strace"]

_LONGEST_CAUSE = 240

PROJECT = "(project)"  # stands among package names for the project's own code


@dataclass(frozen=True, slots=True)
class ImageContents:
    """What a container has and a room lacks."""

    made: frozenset[str] = frozenset()  # the names of files and folders that its build makes
    installed: frozenset[str] = frozenset()  # the words of its RUN instructions
    is_partial: bool = False  # steps before the command, or some of its arguments, were left out


@dataclass(frozen=True, slots=True)
class Entry:
    argv: tuple[str, ...]
    reason: str
    shown: str  # the command as a person would type it
    files: tuple[str, ...] = ()
    given: bool = False  # by the caller or the settings, so it is never varied or passed over
    shallow: bool = False  # it shows that the code loads, not that it does its work
    library: bool = False  # it has no program, so loading it is all that can be run
    purpose: Purpose = "run"
    inputs: tuple[tuple[str, bytes], ...] = ()  # files that it is given, by their paths under INPUTS
    made_up: tuple[str, ...] = ()  # those of its arguments that the program did not offer
    seconds: float = float("inf")  # a shorter time limit than the run's
    idle_seconds: float = float("inf")  # and one on doing nothing
    image: ImageContents | None = None  # for the command of a Dockerfile or a compose file


@dataclass(frozen=True, slots=True)
class Load:
    name: str
    how: tuple[str, ...]  # import, exec, data
    asked_by: tuple[str, ...] = ()
    counts_as_use: bool = True  # False for a nested copy of a package that is also declared
    declared_as: str | None = None  # the claim whose run-time half it is, as zlib1g is of zlib1g-dev

    @property
    def is_direct(self) -> bool:
        return PROJECT in self.asked_by


@dataclass(frozen=True, slots=True)
class MissingPackage:
    """A package whose absence stopped the run or the sweep."""

    package: str
    module: str
    location: Location | None = None
    wanted_by: str | None = None  # the dependency that asked for it, if the project did not
    extra: str | None = None  # the extra of `wanted_by` that would bring it in
    guessed: bool = False
    in_sweep: bool = False
    in_repair: bool = False  # an earlier failure was hiding it


@dataclass(frozen=True, slots=True)
class SystemUse:
    kind: Literal["library", "program"]
    path: str


@dataclass(frozen=True, slots=True)
class Need:
    """Something other than a package that an attempt lacked."""

    kind: NeedKind
    name: str = ""  # of the variable, file, host, library or program, where it is known
    shown_by: Literal["trace", "crash", "output"] = "trace"  # the program's output is the weakest evidence
    location: Location | None = None
    quote: str = ""  # the line of output that speaks of it
    port: int = 0


@dataclass(frozen=True, slots=True)
class Crash:
    """An uncaught error."""

    kind: str  # its class, without the package
    headline: str
    location: Location | None = None  # the innermost of the project's own frames
    is_fault: bool = False  # no input or service could have avoided it: syntax, a removed API
    in_dependency: bool = False  # a dependency's code or its API is involved
    lacking_in: Package | None = None  # the installed package that lacks the API or the module

    @property
    def core(self) -> str:
        """The headline without the place where a name was looked for, which not every version of a language gives."""
        return re.sub(r" from '[\w.]+' \(.*", "", self.headline)

    @property
    def signature(self) -> str:
        """What stays the same when the same fault recurs in another place or at another time."""
        return re.sub(r"\(/.*|/\S+|0x\w+|\d+", "", self.core)[:80].strip()


@dataclass(frozen=True, slots=True)
class Verdict:
    """How one attempt ended, and the findings that follow from it."""

    outcome: Outcome
    cause: str = ""
    missing_packages: tuple[MissingPackage, ...] = ()
    findings: tuple[Finding, ...] = ()
    needs: tuple[Need, ...] = ()
    crash: Crash | None = None

    @property
    def passed(self) -> bool:
        return self.outcome in PASSED

    @property
    def is_undecided(self) -> bool:
        return self.outcome in UNDECIDED

    def hides(self, place: Location) -> bool:
        """Whether a crash that no dependency is at fault for kept the run from a later line of the same file."""
        crash = self.crash
        if not crash or not crash.location or (crash.is_fault and crash.in_dependency):
            return False
        is_later = place.path == crash.location.path and place.line > crash.location.line
        return is_later and self.outcome in ("code-error", "needs-input", "needs-service")

    def with_findings(self, *findings: Finding) -> "Verdict":
        return replace(self, findings=(*self.findings, *findings))


def undecided(outcome: Outcome, cause: str, hint: str = "") -> Verdict:
    cause = shortened(cause)
    return Verdict(
        outcome, cause, findings=(Finding(findings.UNDECIDED, "note", cause, hint=hint, makes_incomplete=True),)
    )


def failed_by_itself(cause: str, crash: Crash | None = None) -> Verdict:
    cause, locations = shortened(cause), (crash.location,) if crash and crash.location else ()
    finding = Finding(findings.CODE_ERROR, "error", cause, locations=locations)
    if crash and (package := crash.lacking_in):
        message = f"{cause}; the installed {package.name} {package.version} lacks that"
        hint = f"require a release of {package.name} that has it, or move the code to {package.version}"
        finding = replace(finding, message=message, package=package.name, hint=hint)
    return Verdict("code-error", cause, findings=(finding,), crash=crash)


def met_limit(limit: str, what: str) -> Verdict:
    flag = "--install-timeout" if limit == "time" else f"--max-{limit}"
    hint = f"{flag} raises it" + (", unless the cache's disk is full" if limit == "disk" else "")
    return undecided("incomplete", f"{what} met the room's limit on {limit}", hint)


def shortened(cause: str) -> str:
    return cause if len(cause) <= _LONGEST_CAUSE else cause[: _LONGEST_CAUSE - 3] + "..."


@dataclass(frozen=True, slots=True)
class Attempt:
    command: str
    supplied: tuple[str, ...]  # what the room added to the project as given, in words that hold no value
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Exercise:
    unit: str  # what was tried, in the plural: routes, commands, tools, pages
    total: int
    reached: int  # those that got past the parser or the router
    errors: int = 0  # those that failed on made-up input, which is no finding


@dataclass(frozen=True, slots=True)
class RepairStep:
    added: tuple[str, ...]
    outcome: Outcome
    cause: str


@dataclass(frozen=True, slots=True)
class Repair:
    steps: tuple[RepairStep, ...]
    packages: tuple[str, ...]  # what had to be added, system packages apart
    gave_up: str = ""  # why something is still lacking


@dataclass(frozen=True, slots=True)
class SuiteRun:
    command: str
    outcome: Outcome
    cause: str


@dataclass(frozen=True, slots=True)
class Observation:
    verdict: Verdict
    room: str | None = None
    language_version: str | None = None
    installer: str | None = None
    entry: Entry | None = None
    exit_status: int | None = None
    installed: tuple[Package, ...] | None = None  # None until the install has succeeded
    runtime: tuple[Load, ...] | None = None  # None until the entry point has run
    system: tuple[SystemUse, ...] = ()
    tracers: tuple[str, ...] = ()
    unseen: str = ""  # what those tracers cannot see
    output: str = ""  # the end of the deciding step's output
    log: Path | None = None
    seconds: tuple[tuple[str, float], ...] = ()
    attempts: tuple[Attempt, ...] = ()
    supplied: tuple[str, ...] = ()  # to the deciding attempt
    depth: Depth | None = None
    exercise: Exercise | None = None
    repair: Repair | None = None
    tests: SuiteRun | None = None
    further_use: tuple[Load, ...] = ()  # loaded by a repaired run or by the tests; not part of the runtime layer
    still_named: tuple[tuple[str, str], ...] = ()  # a package that is gone, and one whose code names it
    users_lack_lock: bool = False  # it was installed from a lock file, and is published without it
    gone_past: tuple[Attempt, ...] = ()  # failures of the install or the build that did not stop the audit

    def going_past(self, command: str, failure: Verdict) -> "Observation":
        verdict = self.verdict.with_findings(*failure.findings)
        return replace(self, verdict=verdict, gone_past=(*self.gone_past, Attempt(command, (), failure)))
