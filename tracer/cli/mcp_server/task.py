"""One call of a tool, and the bounds that whoever started the server has set."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from depgap.static.model.errors import InputError
from depgap.static.model.registry import ecosystems_named
from depgap.tracer.compare.layers import Policy
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.rooms.step import RoomName


@dataclass(frozen=True, slots=True)
class ServerOptions:
    """From the command line. No argument of a tool widens these."""

    folder: Path  # resolved
    policy: Policy
    request: Request
    room_name: RoomName | None

    def narrowed(self, names: list[str] | None) -> "ServerOptions":
        """To some of the ecosystems that the server audits."""
        if not names:
            return self
        ecosystems, served = ecosystems_named(names), self.policy.ecosystems
        if served and not set(ecosystems) <= set(served):
            raise InputError(f"this server audits only {', '.join(served)} projects")
        return replace(self, policy=replace(self.policy, ecosystems=ecosystems))

    def project(self, path: str) -> Path:
        # Only a folder: a manifest's path can stand for the folder above it.
        if not (found := _within(self.folder, path)).is_dir():
            raise InputError(f"{path} is not a folder", "give the project's folder as `path`, and a file as `manifest`")
        return found

    def manifest(self, project: Path, path: str | None) -> Path | None:
        return None if path is None else _within(project, path)


@dataclass(frozen=True, slots=True)
class Task:
    tool: Literal["check", "run", "fix"]
    bounds: ServerOptions
    project: Path
    manifest: Path | None
    command: tuple[str, ...] = ()
    write: bool = False


def _within(folder: Path, path: str) -> Path:
    """Links are followed first. What lies outside gets one answer, whether it exists or not."""
    try:
        found = Path(os.path.realpath(folder / path))
    except ValueError:
        raise InputError(f"{path!r} is not a path") from None
    if not found.is_relative_to(folder):
        raise InputError(f"{path} lies outside {folder}", "this server is confined to the folder it was started for")
    return found
