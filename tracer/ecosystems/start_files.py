"""Procfiles and start scripts, which name the entry point in any ecosystem."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from depgap.static.formats.procfile import read_procfile
from depgap.static.model.findings import ENTRY_POINT, Finding
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.containers import is_started_by_container
from depgap.tracer.trace.observation import Entry

_NAMED_FILE = re.compile(r"(?<![\w./$=:*-])(?:\./)?([\w][\w./-]*\.(?:py|[cm]?[jt]s|sh))(?![\w/.])")
_START_SCRIPTS = ("start.sh", "run.sh")
# A script that prepares the machine would fail on that in a room, and say nothing of the project. One that
# takes its command from its arguments starts nothing.
_SETS_UP = re.compile(
    r"\b(install|venv|virtualenv|activate|docker|sudo|conda|poetry|pipenv|uv|nvm|npm ci)|exec +\"?\$(@|\{@\})"
)


@dataclass(frozen=True, slots=True)
class StartCommand:
    argv: tuple[str, ...]
    text: str  # what the shell will read
    shown: str
    reason: str
    location: Location


def start_commands(project: Project) -> Iterator[StartCommand]:
    processes = [process for process in read_procfile(project) if process.name != "release"]
    for name, command, location in sorted(processes, key=lambda process: process.name != "web")[:1]:
        yield StartCommand(("bash", "-c", command), command, command, f"the Procfile's {name}", location)
    for name in _START_SCRIPTS:
        path = posixpath.normpath(posixpath.join(project.path, name))
        text = text_or_nothing(project.tree.root, path) if path in project.files else ""
        if text and not _SETS_UP.search(text) and not is_started_by_container(project, name):
            code = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith(("#", "echo")))
            yield StartCommand(("bash", name), code, f"bash {name}", "the start script", Location(path))


def as_entry(command: StartCommand, project: Project) -> Entry | Finding:
    """The entry point, or a warning when the command names a file that the project does not have."""
    files = []
    for name in _NAMED_FILE.findall(command.text):
        # The command may change folder first.
        matches = [file for file in project.files if f"/{file}".endswith(f"/{posixpath.normpath(name)}")]
        if not matches:
            return absent_file(command, name)
        files.append(min(matches, key=len))
    return Entry(command.argv, command.reason, command.shown, tuple(files))


def absent_file(command: StartCommand, name: str) -> Finding:
    message = f"{command.reason} names {name}, which is not in the project"
    return Finding(ENTRY_POINT, "warning", message, locations=(command.location,), hint="fix the start command")
