"""Whose file a path in the room is. Attribution is by file, never by import name."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass

from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.trace.observation import PROJECT

_BYTECODE = re.compile(r"__pycache__/([^/.]+)\.[^/]*\.pyc$")


@dataclass(frozen=True, slots=True)
class PythonOwners:
    project: Project
    own_name: str | None
    installed: Mapping[str, str]  # distribution by absolute path in the room
    editable: Mapping[str, str]  # distribution by folder in the copy, for path dependencies
    own_files: frozenset[str]

    def of(self, path: str) -> str | None:
        """A distribution, PROJECT, or None for the standard library and the system."""
        path = source_of(path)
        if owner := self.installed.get(path):
            return PROJECT if owner == self.own_name else owner
        if not path.startswith(f"{COPY}/"):
            return None
        relative = path.removeprefix(f"{COPY}/")
        if relative in self.own_files:
            return PROJECT
        return next((name for folder, name in self.editable.items() if relative.startswith(f"{folder}/")), None)

    def locate(self, path: str, line: int) -> Location | None:
        """The place in the audited folder, also for a file of the project's installed copy."""
        if not path.startswith("/"):
            path = posixpath.join(COPY, self.project.path, path)
        path = source_of(path)
        if self.of(path) != PROJECT:
            return None
        if path.startswith(f"{COPY}/"):
            return Location(path.removeprefix(f"{COPY}/"), line)
        # A build may rename the top folder, so the longest matching end decides.
        parts = path.partition("/site-packages/")[2].split("/")
        for start in range(len(parts)):
            ending = "/" + "/".join(parts[start:])
            if matches := [file for file in self.own_files if f"/{file}".endswith(ending)]:
                return Location(min(matches, key=lambda file: (len(file), file)), line)
        return None


def source_of(path: str) -> str:
    return _BYTECODE.sub(r"\1.py", posixpath.normpath(path))
