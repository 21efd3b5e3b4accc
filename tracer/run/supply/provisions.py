"""What the room adds to the project as it was given."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from depgap.static.knowledge.tables import Strings
from depgap.static.wording import some
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.ecosystems.plugin import Migration
from depgap.tracer.run.supply.servers import Server

MADE_UP = "made up"
FROM_CALLER = "given"
_MOST_NAMES = 3


class Variable(NamedTuple):
    value: str
    source: str  # FROM_CALLER, MADE_UP, or the project's file that has it


class SqlFiles(NamedTuple):
    files: tuple[str, ...]  # in the tree
    database: str
    user: str

    @property
    def shown(self) -> str:
        return some(self.files, 1)


class SuppliedProgram(NamedTuple):
    """A registry's build of a program that a package would download."""

    reason: str
    title: str
    pattern: str  # for the words with which the package misses it
    variable: str  # the package's own switch, which names the program to start
    command: str
    folder: str  # where the program's files lie in the room
    debian: Strings = ()
    server: str = ""  # or the database server that it is
    switches: Mapping[str, str] = {}


@dataclass(frozen=True, slots=True)
class Service:
    """An empty database server on the room's loopback."""

    server: Server
    specs: tuple[str, ...]
    addresses: tuple[tuple[str, int], ...] = ()  # the hosts and ports that the project uses
    sockets: tuple[str, ...] = ()
    sql: SqlFiles | None = None  # loaded before the project's migrations

    @property
    def ports(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys((self.server.ports[0], *(port for _, port in self.addresses))))

    def describe(self) -> str:
        places = [*(f"{host}:{port}" for host, port in self.addresses), *self.sockets]
        return f"{self.server.title} at {' and '.join(places[:2])}" + (f" with {self.sql.shown}" if self.sql else "")


@dataclass(frozen=True, slots=True)
class Provisions:
    variables: Mapping[str, Variable] = field(default_factory=dict, repr=False)
    files: Mapping[str, str] = field(default_factory=dict)  # the example to copy, by its target in the tree
    folders: tuple[str, ...] = ()  # empty and writable, by their paths in the room
    terminal: bool = False
    services: tuple[Service, ...] = ()
    programs: tuple[SuppliedProgram, ...] = ()
    migration: Migration | None = None
    state: Path | None = None  # set for an attempt of several steps, which then share their writable folders

    @property
    def environment(self) -> dict[str, str]:
        return {name: variable.value for name, variable in self.variables.items()}

    @property
    def made_up(self) -> dict[str, str]:
        return {name: variable.value for name, variable in self.variables.items() if variable.source == MADE_UP}

    @property
    def has_empty_database(self) -> bool:
        return bool(self.services or self.migration)

    @property
    def is_guessed(self) -> bool:
        """Whether any of it may differ from what the program really gets, as an example's placeholder does."""
        return bool(self.files or self.programs) or any(
            variable.source != FROM_CALLER for variable in self.variables.values()
        )

    def folder(self, job: Job, name: str) -> Path:
        if self.state is None:
            return job.resources.scratch("folder")
        (folder := self.state / name.replace("/", "+")).mkdir(exist_ok=True)
        return folder

    def describe(self) -> Iterator[str]:
        """Names and sources, never values."""
        for source, count in Counter(variable.source for variable in self.variables.values()).items():
            names = [name for name, variable in self.variables.items() if variable.source == source]
            what = ", ".join(names) if count <= _MOST_NAMES else f"{count} settings"
            yield f"{what} ({source})" if source in (MADE_UP, FROM_CALLER) else f"{what} from {source}"
        yield from (f"{target} from {example}" for target, example in self.files.items())
        yield from (f"the folder {folder}" for folder in self.folders)
        yield from ["made-up answers on a terminal"] * self.terminal
        yield from (service.describe() for service in self.services)
        yield from (program.title for program in self.programs)
        if self.migration:
            yield f"its migrations ({self.migration.entry.shown})"
