"""What can be done to a manifest, whatever its format."""

from dataclasses import dataclass
from typing import Literal

from depgap.static.model.records import Claim


@dataclass(frozen=True, slots=True)
class Add:
    """Declare a package. One that is declared for development only is moved, and keeps its range."""

    name: str
    scope: Literal["runtime", "dev"] = "runtime"
    version: str | None = None  # seen to work; the bound is written in the file's own style
    spec: str | None = None  # written as it is, in place of that bound; empty where a parent or a BOM gives the version
    extras: tuple[str, ...] = ()
    since: str = ""  # the first version of the language that needs it
    replaces: str = ""  # a package that goes in return
    group: str = ""  # in the build tool's word, a scope that keeps it from the project's users


@dataclass(frozen=True, slots=True)
class AddExtra:
    """Ask for an extra of a package that is declared for run time."""

    name: str
    extra: str
    replaces: str = ""  # an extra that goes in return


@dataclass(frozen=True, slots=True)
class Remove:
    """Take a package out of the run-time claims."""

    name: str


@dataclass(frozen=True, slots=True)
class Cap:
    """Keep a package, declared or not, below a version."""

    name: str
    below: str


@dataclass(frozen=True, slots=True)
class Deploy:
    """Write another manifest's claim into the one that is deployed."""

    name: str
    claim: Claim
    manifest: str


@dataclass(frozen=True, slots=True)
class AddSystem:
    """Declare a Debian package."""

    name: str


@dataclass(frozen=True, slots=True)
class UseRuntime:
    """Name the version of the language to run on."""

    name: str  # of the language
    version: str


PackageChange = Add | AddExtra | Remove | Cap | Deploy  # what an ecosystem's editor is given
Change = PackageChange | AddSystem | UseRuntime


class CannotEdit(Exception):
    """The manifest has no place where this change can be made safely. The message says why."""
