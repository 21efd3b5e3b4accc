"""What can be done to a manifest, whatever its format."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Add:
    """Declare a package. One that is declared for development only is moved, and keeps its range."""

    name: str
    scope: Literal["runtime", "dev"] = "runtime"
    version: str | None = None  # seen to work; the bound is written in the file's own style
    spec: str | None = None  # written as it is, in place of that bound; empty where a parent or a BOM gives the version


@dataclass(frozen=True, slots=True)
class AddExtra:
    """Ask for an extra of a package that is declared for run time."""

    name: str
    extra: str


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
class AddSystem:
    """Declare a Debian package."""

    name: str


Change = Add | AddExtra | Remove | Cap | AddSystem


class CannotEdit(Exception):
    """The manifest has no place where this change can be made safely. The message says why."""
