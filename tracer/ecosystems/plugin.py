"""What an ecosystem tells the driver: how to install, what to start, who owns a file, and how to read a crash."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from depgap.static.model.findings import Finding
from depgap.static.model.project import Analysis
from depgap.static.model.records import Import, Location, Package
from depgap.tracer.ecosystems.job import Job, Logged, Plan, no_steps
from depgap.tracer.ecosystems.routes import LiveRoute, Route
from depgap.tracer.ecosystems.stand_ins import StandIn
from depgap.tracer.rooms.step import Mount
from depgap.tracer.trace.hook_log import Ask, FailedImport, RequestError
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import (
    PASSED,
    Crash,
    Depth,
    Entry,
    Exercise,
    Load,
    MissingPackage,
    Need,
    Observation,
    Tracer,
    Verdict,
)

Imports = tuple[tuple[str, Location], ...]

_ONLY_PRINTS = frozenset({"--help", "-h", "--version"})


@dataclass(frozen=True, slots=True)
class Stage:
    """What a step needs in order to run the installed project."""

    tracers: tuple[Tracer, ...]
    system_packages: tuple[str, ...]
    toolchain: tuple[str, ...] = ()
    mounts: tuple[Mount, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    noise: re.Pattern[str] | None = None  # output that comes from the tracers and not from the program


@dataclass(frozen=True, slots=True)
class Symptoms:
    """What only the ecosystem can tell from a run's ending. The driver adds what the trace shows."""

    words: Sequence[str]  # the lines that may say why it stopped
    crash: Crash | None = None
    missing_packages: tuple[MissingPackage, ...] = ()
    needs: tuple[Need, ...] = ()
    withheld: tuple[Finding, ...] = ()  # packages that it wanted, and that are declared to be left out of a run


@dataclass(frozen=True, slots=True)
class Run:
    """One attempt at an entry point, with all its evidence."""

    entry: Entry
    launch: Launch
    verdict: Verdict
    analysis: Analysis
    runtime: tuple[Load, ...] | None
    imports: Imports
    supplied: tuple[str, ...] = ()
    exercise: Exercise | None = None

    @property
    def depth(self) -> Depth | None:
        entry, verdict = self.entry, self.verdict
        is_up = self.launch.result.ending in ("listening", "stopped")
        if self.exercise and self.exercise.reached > (0 if is_up else self.exercise.errors):
            return "exercised"
        if (
            verdict.outcome == "serving"
            or self.launch.result.ending == "listening"
            or any(need.kind == "arguments" for need in verdict.needs)
        ):
            return "started"
        if verdict.outcome not in PASSED:
            return None
        if not _ONLY_PRINTS.isdisjoint(entry.shown.split()):
            return "started"
        return "imported" if entry.shallow else "exercised"

    notes: tuple[Finding, ...] = ()  # on what the room could not give it

    def added_to(self, known: Observation) -> Observation:
        return replace(
            known,
            verdict=self.verdict.with_findings(*self.notes, *known.verdict.findings),
            entry=self.entry,
            exit_status=self.launch.result.status,
            runtime=self.runtime,
            system=self.launch.system,
            tracers=self.launch.tracers,
            unseen=self.launch.unseen,
            output=self.launch.result.output,
            log=self.launch.log,
            supplied=self.supplied,
            depth=self.depth,
            exercise=self.exercise,
        )


class Migration(NamedTuple):
    """The project's own way to give an empty database its tables."""

    entry: Entry
    prepare: "Callable[[], Plan[Program]] | None" = None  # gives the program with the tools that only this needs


class Program(ABC):
    """An installed project. It plans steps and reads their results, and never starts a process."""

    job: Job
    full_tracers: tuple[Tracer, ...] = ("hook", "strace")  # those that together leave nothing unseen
    logs_lookups = False  # its hook reports unset variables, absent files and reads of stdin
    sweep_command: tuple[str, ...] = ()  # imports the modules named after it, and logs those that fail
    declares_subcommands: re.Pattern[str] | None = None  # in the source of an entry point
    mcp_server_modules: tuple[str, ...] = ()  # how the names of the modules that serve MCP begin

    @abstractmethod
    def entries(self) -> Iterable[Entry | Finding]:
        """The entry points, likeliest first, with any warnings between them."""

    @abstractmethod
    def stage(self, tracers: tuple[Tracer, ...]) -> Stage:
        """Under these tracers, as far as the ecosystem has them."""

    @abstractmethod
    def loads(self, launch: Launch) -> Plan[tuple[Load, ...] | None]:
        """The packages that own the files which it used; None when nothing could see them."""

    @abstractmethod
    def read(self, entry: Entry | None, imports: Imports, runtime: Sequence[Load]) -> Analysis:
        """The project, with what the install and the runs have added to its files."""

    @abstractmethod
    def examine(self, launch: Launch, analysis: Analysis) -> Symptoms: ...

    def locate(self, file: str, line: int) -> Location | None:
        """Where a file that the hook names lies in the audited folder, if it is the project's."""
        return None

    def is_own_code(self, file: str) -> bool:
        """Whether a file that the hook names is the project's, or was built from it."""
        return self.locate(file, 0) is not None

    def imports(self, launch: Launch) -> Imports:
        """The modules that the project's own code asked for."""
        return ()

    def asked_by_project(self, asks: Iterable[Ask | FailedImport]) -> Imports:
        places = ((ask.module, self.locate(ask.asker, ask.line)) for ask in asks)
        return tuple(dict.fromkeys((module, place) for module, place in places if place))

    def explain_program(self, need: Need, analysis: Analysis) -> MissingPackage | Need:
        """An absent program may be the command of one of the ecosystem's packages."""
        return need

    def meeting(self, needs: Sequence[Need], launch: Launch) -> "Program | None":
        """The same program in a room that meets a need which only the room's own economies caused."""
        return None

    def pages(self, run: Run) -> Entry | None:
        """A command that executes the pages of this server, if it leaves that to a browser."""
        return None

    def migration(self) -> Migration | None:
        """None also where the program migrates as it starts, as with Flyway and Liquibase."""
        return None

    def routes(self, live: Sequence[LiveRoute]) -> Iterable[Route]:
        """Of a server: those that its hook listed, or else those that its source shows."""
        return ()

    def request_errors(self, launch: Launch, sent_at: Sequence[float]) -> Sequence[RequestError]:
        """What the requests met, in order. `sent_at` is the time of each, by its number."""
        return launch.hook.raised

    def lacks_api(self, error: str, crash: Crash, analysis: Analysis) -> bool:
        """Whether an installed package lacks a name or a file that the source asks for, whatever the input was."""
        return False

    def sweeps(self, site: Import) -> bool:
        """Whether the sweep can import what this site does."""
        return False

    def with_members(self, site: Import) -> str:
        """What makes the sweep import the site's names too, and not only its module."""
        return site.module

    def with_names_used(self, site: Import) -> str:
        """The same, with the names that the file surely takes from the module further down."""
        return self.with_members(site)

    def explain_import(
        self, failure: FailedImport, site: Import, launch: Launch, analysis: Analysis
    ) -> MissingPackage | Finding | None:
        """Why the sweep could not import it, unless that is a shared library."""
        return None

    def packaging_faults(self, launch: Launch | None) -> Plan[list[Finding]]:
        """What its published package would lack, where the install did not build that. No step follows."""
        return no_steps([])

    def naming(self, absent: Sequence[Package]) -> Iterable[tuple[str, str]]:
        """Those that the code of an installed package asks for, each with that package."""
        return ()

    def for_report(self, output: str) -> str:
        return output


@dataclass(frozen=True, slots=True)
class Installation:
    """How far the install got. With no program, the observation's verdict says why it ends here."""

    analysis: Analysis
    observation: Observation
    program: Program | None = None
    # Set when the program is the project's build, which is attempted like any other. The install then goes on.
    after_build: "Callable[[Run], Plan[Installation]] | None" = None
    stand_in: StandIn | None = None  # for the language's version, which a crash may then be due to

    def stopped(self, verdict: Verdict, step: Logged | None = None) -> "Installation":
        known = replace(self.observation, verdict=verdict.with_findings(*self.observation.verdict.findings))
        return Installation(self.analysis, replace(known, output=step.result.output, log=step.log) if step else known)


class Ecosystem(Protocol):
    """The running half of an ecosystem: a plain module."""

    def install(self, job: Job) -> Plan[Installation]: ...
