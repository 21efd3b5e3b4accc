"""The server that a Procfile or a Dockerfile starts, and the worker that it is told to use."""

import re
from collections.abc import Iterator

from depgap.static import paths
from depgap.static.formats.procfile import read_procfile
from depgap.static.knowledge.tables import Lookup
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.text import text_or_nothing

_SERVERS = Lookup("python/needs", "servers")
_PROGRAM = re.compile(r"(?:^|&&|;|\b(?:ba)?sh -c)\s*(?:exec |(?:uv|poetry|pdm|pipenv) run |python3? -m )*([\w-]+) ")
_WORKER = re.compile(r" (?:-k|--worker-class)[ =](gevent|eventlet|uvicorn(?:_worker)?)\b")


def started_packages(project: Project) -> Iterator[tuple[str, Location, str]]:
    """Each package with its place and the reason."""
    for command, at, provided in _start_commands(project):
        for program in _PROGRAM.findall(command):
            needed = dict.fromkeys(_SERVERS.get(program, ()), f"the start command runs {program}")
            if program == "gunicorn" and (worker := _WORKER.search(command)):
                needed[worker[1].replace("_", "-")] = "gunicorn needs it for its worker class"
            yield from ((name, at, reason) for name, reason in needed.items() if name not in provided)


def _start_commands(project: Project) -> Iterator[tuple[str, Location, str]]:
    """With the text of whatever else may install the program."""
    path = paths.join(project.path, "Dockerfile")
    text = text_or_nothing(project.tree.root, path) if paths.holds(project.files, path) else ""
    stages = []
    if text:
        from depgap.static.formats.dockerfile import instructions_in, stages_in

        stages = stages_in(text)
        text = "\n".join(one.text for one in instructions_in(text) if one.keyword in ("RUN", "ARG", "ENV")).lower()
    for process in read_procfile(project):
        if process.name in ("web", "worker"):
            yield process.command, process.location, text
    # Any other image may come with the server, and so may an extra or a group that the image installs.
    if stages and re.match(r"python(?:[:@]|$)", stages[-1].image) and not re.search(r"extra|group|--with|\w\]", text):
        yield " ".join(stages[-1].argv), Location(path, stages[-1].command_line), text
