"""What an ecosystem is given. It plans steps and interprets their results; it never starts a process."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Protocol, TypeVar, runtime_checkable

from depgap.static.model.errors import InputError
from depgap.static.model.project import Analysis, Project
from depgap.static.model.records import Package
from depgap.static.model.registry import descriptor_of
from depgap.tracer.rooms.step import Limits, Mount, Network, Step, StepResult
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import Tracer

T = TypeVar("T")

# A plan yields each step, is sent its result, and returns what it has learned.
Plan = Generator[Step, StepResult, T]

COPY = "/project"
INPUTS = "/inputs"
PROBES = "/opt/depgap/probes"
TRACE = "/trace"
_NO_VARIABLES: Mapping[str, str] = {}


@dataclass(frozen=True, slots=True)
class Request:
    """What the caller asks of a run. A project's own files have no say in it."""

    command: tuple[str, ...] = ()
    limits: Limits = field(default_factory=lambda: Limits(seconds=60))
    install_seconds: float = 900
    network: bool = False
    installer: str | None = None
    tracers: tuple[Tracer, ...] = ("hook", "strace")
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    as_of: date | None = None  # resolve as the registry stood when this day began
    lowest: bool = False  # take the lower bounds that the manifest states
    repair: bool = False
    test: bool = False
    allowed_hosts: tuple[str, ...] = ()  # private names, addresses and ranges that steps with a network may reach
    as_given: bool = False  # one attempt, with nothing supplied and no exercise
    exercise: bool = False  # make input up even where it could reach the world
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # secrets
    variables_in_build: bool = False
    # This pass sets the lock file aside, and ends early if it installs these same names and versions.
    locked_versions: frozenset[tuple[str, str | None]] | None = None
    formerly_installed: tuple[Package, ...] = ()  # the code of what stays is searched for those that are gone
    added: tuple[str, ...] = ()  # the sweep also asks these packages for each name that the source takes from them
    for_tests: bool = False  # this pass installs the dev dependencies too, and its entry point is the test suite
    undated: tuple[str, ...] = ()  # packages that `as_of` does not hold back

    def __post_init__(self) -> None:
        if self.as_given and self.exercise:
            raise InputError("--as-given and --exercise contradict each other", "Give one of them.")

    @property
    def sets_lock_aside(self) -> bool:
        return bool(self.as_of or self.lowest) or self.locked_versions is not None

    @property
    def may_make_up(self) -> bool:
        return not self.as_given and (self.exercise or not self.network)

    @property
    def install_limits(self) -> Limits:
        return replace(self.limits, seconds=self.install_seconds)


@dataclass(frozen=True, slots=True)
class Logged:
    result: StepResult
    log: Path

    def whole_output(self) -> str:
        """From the log, since the result keeps only the end of the output."""
        return "".join(untrusted.lines(self.log.parent, self.log.name))


def no_steps(result: T) -> Plan[T]:
    yield from ()
    return result


class Resources(Protocol):
    """What an audit draws from the machine."""

    def scratch(self, label: str) -> Path:
        """A new, empty folder that lasts as long as the audit."""

    def log(self, label: str) -> Path:
        """A new log file, which is kept."""

    def shared(self, name: str) -> Path:
        """A cache that all audits use. Only steps that run no foreign code may write to it."""

    def toolchain(self, specs: tuple[str, ...]) -> Path:
        """Where the toolchain that steps see lies on this machine."""

    def releases(self, package: str) -> list[str]:
        """The versions that a toolchain can have of a conda-forge package, oldest first."""

    def kept(self, kind: str, key: str, max_age: float) -> Path | None:
        """The folder that an audit has kept under this key, if it is intact. It must only be read."""

    def keep(self, kind: str, key: str, label: str, folder: Path) -> Path:
        """Moves a scratch folder's contents into the cache. `key` must hold every input that had a say in them."""

    def server(self, name: str, specs: tuple[str, ...]) -> Path:
        """Where a database server lies on this machine."""

    def system_root(self, system_packages: tuple[str, ...]) -> Path:
        """A folder with the package database of the image that has these Debian packages."""


@dataclass(frozen=True, slots=True)
class Job:
    analysis: Analysis
    request: Request
    copy: Path
    system_packages: tuple[str, ...]
    resources: Resources
    progress: Callable[[str], None]
    history: tuple[Mount, ...] = ()  # for builds that take their version from git

    @property
    def project(self) -> Project:
        return self.analysis.project

    @property
    def cwd(self) -> str:
        return COPY if self.project.path == "." else f"{COPY}/{self.project.path}"

    @property
    def copy_mount(self) -> Mount:
        return Mount(self.copy, COPY, writable=True)

    @property
    def probes(self) -> Mount:
        """The ecosystem's own programs for use inside a room, which lie beside its running half."""
        runner = import_module(descriptor_of(self.project.ecosystem).runner or "")
        return Mount(Path(runner.__file__ or "").with_name("probes"), f"{PROBES}/{self.project.ecosystem}")

    @property
    def command(self) -> tuple[str, ...]:
        return self.request.command or self.project.settings.command

    def step(
        self,
        label: str,
        argv: Sequence[str],
        network: Network,
        *,
        cwd: str = "/",
        mounts: Sequence[Mount] = (),
        environment: Mapping[str, str] = _NO_VARIABLES,
        toolchain: tuple[str, ...] = (),
        system_packages: tuple[str, ...] = (),
    ) -> Plan[Logged]:
        """A step of the install, which sees only what is given here. `label` names its log."""
        limits, log = self.request.install_limits, self.resources.log(label)
        step = Step(tuple(argv), network, limits, log, cwd, tuple(mounts), environment, system_packages, toolchain)
        return Logged((yield step), log)


@runtime_checkable
class Locker(Protocol):
    """An ecosystem that has lock files."""

    def relock(self, job: Job, create: bool) -> Plan[Sequence[str]]:
        """Bring the lock files in the copy up to date with the manifest, changing as little as their tool allows.

        Returns their paths in the tree. With `create`, a project that has none gets one. Raises `CannotLock`.
        """


class CannotLock(Exception):
    """The lock file's own tool refused. The message says why."""
