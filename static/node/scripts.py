"""The scripts of a package.json and its Procfile: what each one starts, and whether production runs it."""

import re
from dataclasses import dataclass

from depgap.static.formats.procfile import read_procfile
from depgap.static.graph import reachable
from depgap.static.knowledge.tables import Names
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.node import tools
from depgap.static.node.calls import Call, calls_in
from depgap.static.node.manifest import Manifest

INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")
OWN_INSTALL_SCRIPTS = (*INSTALL_SCRIPTS, "prepare")  # the last is not run for a dependency from a registry
START_SCRIPTS = ("start", "start:prod", "start:production")
_DEVELOPMENT_ONLY = Names("node/commands", "development-only")


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    location: Location
    calls: tuple[Call, ...]
    starts: bool  # it is how the project is started, or a part of that


def read_scripts(project: Project, manifest: Manifest) -> list[Script]:
    calls = {name: tuple(calls_in(line)) for name, line in manifest.scripts.items()}
    processes = [
        Script(name, location, tuple(calls_in(command)), name != "release")
        for name, command, location in read_procfile(project)
    ]
    started = (call.script for script in processes if script.starts for call in script.calls)

    def called(name: str) -> list[str]:
        return [call.script for call in calls.get(name, ()) if call.script and not is_build_name(call.script)]

    starting = reachable((*START_SCRIPTS, *filter(None, started)), called)
    own = (Script(name, manifest.locate("scripts", name), calls[name], name in starting) for name in calls)
    return [*own, *processes]


def is_build_name(script: str) -> bool:
    return bool(re.match(r"(pre|post)?(build|compile|bundle|clean|tsc)\b", script))


def is_front_end(call: Call) -> bool:
    """Whether it builds a front end or serves one for development."""
    return call.program in tools.FRONT_ENDS and call.arguments[:1] != (tools.FRONT_ENDS[call.program].serve,)


def is_for_development(call: Call) -> bool:
    """A start script may use such a program, and production would still not need it."""
    return is_front_end(call) or call.program in _DEVELOPMENT_ONLY
