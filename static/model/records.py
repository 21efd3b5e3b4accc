"""What reading a project yields, in the same shape for every ecosystem."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

Scope = Literal["runtime", "extra", "dev", "build"]
SCOPES: tuple[Scope, ...] = get_args(Scope)  # the most important first
Origin = Literal["stdlib", "local", "declared", "missing"]

# none: a plain import, at the top or in a function.
# fallback: the code goes on without it (a handler that recovers, its `else`, a flag that it sets).
# raises: the handler raises or exits.
# typing: only a type checker reads it.
# branch: only some platforms or language versions reach it.
# debug: only a debugging or development mode reaches it, so a development package is enough.
# choice: a library imports it only for a user who names it, as in `if backend == "gevent"`.
Guard = Literal["none", "fallback", "raises", "typing", "branch", "debug", "choice", "hosted", "aside"]

# All but `string` are use. A bare string only makes the package unconfirmed.
MentionKind = Literal["command", "plugin", "setting", "compile", "shared import", "string"]


@dataclass(frozen=True, slots=True, order=True)
class Location:
    path: str  # POSIX, relative to the audited folder
    line: int = 0  # 0 stands for the whole file

    @classmethod
    def in_text(cls, path: str, text: str | bytes, offset: int) -> "Location":
        before = text.count("\n", 0, offset) if isinstance(text, str) else text.count(b"\n", 0, offset)
        return cls(path, before + 1)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


@dataclass(frozen=True, slots=True)
class Claim:
    """One declared dependency."""

    name: str
    scope: Scope
    location: Location
    spec: str = ""  # the version range, in the ecosystem's standard syntax
    group: str | None = None  # the extra, group or file that holds it
    extras: tuple[str, ...] = ()
    marker: str | None = None
    source: str | None = None  # a URL, or a path relative to the audited folder, in place of the registry
    exact: bool = False  # pinned to one version
    is_aside: bool = False  # written for run time, on a list that the project's own install passes over


@dataclass(frozen=True, slots=True)
class Import:
    """One place where the project's own code names a module."""

    module: str
    location: Location
    origin: Origin  # `declared` in any scope; the comparison decides whether that scope is enough
    package: str | None = None  # the provider; None for the standard library and local code
    guard: Guard = "none"
    shipped: bool = True
    guessed: bool = False  # nothing confirms that `package` provides `module`
    in_source: bool = True  # False when only a run showed it
    in_core: bool = False  # the project cannot be imported or started without it, so an extra is not enough
    doubt: str = ""  # why the need is not certain, which makes it a warning; it is said in place of the guard's reason
    optional: str = ""  # what shows that a library leaves the package to its users on purpose
    beyond_extras: bool = False  # an extra brings the package in by chance, for another part of the project


@dataclass(frozen=True, slots=True)
class Implied:
    """One place that needs a package with no import of it, such as a database URL or a call with an optional backend.

    Read both ways: those of the packages that are declared are in use, and if none is installed the first is missing.
    """

    packages: tuple[str, ...]  # any one will do
    location: Location
    reason: str  # it appears in the finding: "pandas needs it for to_excel"
    declare: str = ""  # what the hint names, where that is not the first package: "pydantic[email]"
    guard: Guard = "none"  # as for an import; with `fallback` it is use, and never missing
    shipped: bool = True
    doubt: str = ""  # why the need is not certain, which makes it a warning
    for_build: bool = False  # the install or the build needs it, so it belongs among the development packages


@dataclass(frozen=True, slots=True)
class Mention:
    """A declared package that the project names without importing it."""

    package: str
    kind: MentionKind
    location: Location


def in_order(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
    """Each once, by package and place."""
    return tuple(sorted(set(mentions), key=lambda mention: (mention.package, mention.location, mention.kind)))


@dataclass(frozen=True, slots=True, order=True)
class Requirement:
    """An edge of the dependency graph."""

    name: str
    extras: tuple[str, ...] = ()
    incidental: bool = False  # a member of an extra that is not there to bring it, so asking for the extra is no claim


@dataclass(frozen=True, slots=True)
class Package:
    """What is known about one package. None means unknown, and an empty tuple means known to be nothing."""

    name: str
    known_from: Literal["table", "lock", "project", "installed"]
    version: str | None = None
    modules: tuple[str, ...] | None = None  # import names, dotted below a namespace
    requires: tuple[Requirement, ...] | None = None
    extras: Mapping[str, tuple[Requirement, ...]] = field(default_factory=dict)
    backends: tuple[str, ...] = ()  # optional packages that it uses when they are present, development extras apart
    serves: tuple[str, ...] = ()  # it is in use when one of these is: its subject as stubs, its host as a plug-in
    commands: tuple[str, ...] = ()
    entry_point_groups: tuple[str, ...] = ()  # under which it offers plug-ins
    start_up_file: str | None = None  # a file of its own that the interpreter runs unasked
    markers: Mapping[str, str] = field(default_factory=dict)  # by requirement: the condition under which it holds
    needs_language: str = ""  # the versions of the language that this release accepts
