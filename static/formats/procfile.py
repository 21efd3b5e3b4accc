"""A Procfile: a name and a line of shell for each kind of process."""

import re
from typing import NamedTuple

from depgap.static import paths
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.text import text_or_nothing

_PROCESS = r"(\w[\w-]*):\s*(\S.*)"


class ProcessType(NamedTuple):
    name: str
    command: str
    location: Location


def read_procfile(project: Project) -> list[ProcessType]:
    path = paths.join(project.path, "Procfile")
    lines = text_or_nothing(project.tree.root, path).split("\n") if paths.holds(project.files, path) else []
    return [
        ProcessType(found[1], found[2], Location(path, number))
        for number, line in enumerate(lines, 1)
        if (found := re.match(_PROCESS, line))
    ]
