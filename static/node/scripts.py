"""The scripts of a package.json and its Procfile: what each one starts, and whether production runs it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from depgap.static import paths
from depgap.static.node import tools
from depgap.static.node.manifest import Manifest
from depgap.static.node.shell import Call, calls_in
from depgap.static.project import Project
from depgap.static.records import Location
from depgap.static.text import text_or_nothing

START_SCRIPTS = ("start", "start:prod", "start:production")
_SERVES_IN_PRODUCTION = {"next": "start", "nuxt": "start"}


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    location: Location
    calls: tuple[Call, ...]
    starts: bool  # it is how the project is started, or a part of that


def read_scripts(project: Project, manifest: Manifest) -> list[Script]:
    calls = {name: tuple(calls_in(line)) for name, line in manifest.scripts.items()}
    processes = list(_procfile(project))
    starting = [*START_SCRIPTS, *(call.script for script in processes for call in script.calls if call.script)]
    for name in starting:  # the list grows
        asked = (call.script for call in calls.get(name, ()))
        starting += [other for other in asked if other and other not in starting and not is_build_name(other)]
    own = (Script(name, manifest.locate("scripts", name), calls[name], name in starting) for name in calls)
    return [*own, *processes]


def _procfile(project: Project) -> Iterator[Script]:
    if paths.holds(project.files, path := paths.join(project.path, "Procfile")):
        for number, line in enumerate(text_or_nothing(project.tree.root, path).split("\n"), 1):
            if match := re.match(r"([\w-]+):(.+)", line):
                yield Script(match[1], Location(path, number), tuple(calls_in(match[2])), match[1] != "release")


def is_build_name(script: str) -> bool:
    return bool(re.match(r"(pre|post)?(build|compile|bundle|clean|tsc)\b", script))


def is_front_end(call: Call) -> bool:
    """Whether it builds a front end or serves one for development."""
    return call.program in tools.FRONT_ENDS and call.arguments[:1] != (_SERVES_IN_PRODUCTION.get(call.program),)


def is_for_development(call: Call) -> bool:
    """A start script may use such a program, and production would still not need it."""
    helpers = ("tsc", "nest", "babel", "rimraf", "concurrently", "run-p", "run-s", "npm-run-all", "live-server")
    return is_front_end(call) or any(
        call.program in group for group in (tools.LAUNCHERS, tools.BUNDLERS, tools.HOSTS, helpers)
    )
