"""The scripts of a package.json and its Procfile: what each one starts, and whether production runs it."""

import re
from collections.abc import Sequence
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
_CHECK = re.compile(r"(test|lint|type-?check|format)\b")
_DEVELOPMENT_ONLY = Names("node/commands", "development-only")


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    location: Location
    calls: tuple[Call, ...]
    starts: bool  # it is how the project is started, or a part of that

    @property
    def is_said_to_be_for_development(self) -> bool:
        return any("NODE_ENV=development" in call.arguments for call in self.calls)


def read_scripts(project: Project, manifest: Manifest) -> list[Script]:
    calls = {name: tuple(calls_in(line)) for name, line in manifest.scripts.items()}
    processes = [
        Script(name, location, tuple(calls_in(command)), name != "release")
        for name, command, location in read_procfile(project)
    ]
    started = (call.script for script in processes if script.starts for call in script.calls)

    def called(name: str) -> list[str]:
        others = (call.script for call in calls.get(name, ()) if call.script)
        return [other for other in others if not is_build_name(other) and not _CHECK.match(other)]

    starting = reachable((*START_SCRIPTS, *filter(None, started)), called)
    own = (Script(name, manifest.locate("scripts", name), calls[name], name in starting) for name in calls)
    return [*own, *processes]


def production_scripts(scripts: Sequence[Script]) -> list[Script]:
    """The start scripts, without those that lead up to a development server or say that they are for development."""
    by_name = {script.name: script for script in reversed(scripts)}

    def ends_with(script: Script) -> list[Script]:
        # `pnpm start` is read both as a script and as a command.
        return [by_name[call.script] for call in script.calls[-2:] if call.script in by_name]

    def is_development(script: Script) -> bool:
        return script.is_said_to_be_for_development or any(map(is_for_development, script.calls[-1:]))

    if any(script.starts and "watch" in script.name for script in scripts):
        return [script for script in scripts if script.name in START_SCRIPTS[1:] and not is_development(script)]
    # `start` may only hand over to scripts such as `app:dev`, which serve a front end for development.
    handed = [script for script in scripts if script.starts and script.name.endswith("dev")]
    beside_a_front_end = handed if any(is_front_end(call) for script in handed for call in script.calls) else []
    starting = (script for script in scripts if script.starts and script not in beside_a_front_end)
    return [script for script in starting if not any(map(is_development, reachable([script], ends_with)))]


def calls_of(name: str, scripts: Sequence[Script]) -> list[Call]:
    """Those of a script, and of the scripts that it runs."""
    calls = {script.name: script.calls for script in scripts}
    names = reachable([name], lambda one: (call.script for call in calls.get(one, ()) if call.script))
    return [call for one in names for call in calls.get(one, ())]


def is_build_name(script: str) -> bool:
    return bool(re.match(r"(pre|post)?(build|compile|bundle|clean|tsc)\b", script))


def is_front_end(call: Call) -> bool:
    """Whether it builds a front end or serves one for development."""
    return call.program in tools.FRONT_ENDS and call.arguments[:1] != (tools.FRONT_ENDS[call.program].serve,)


def is_for_development(call: Call) -> bool:
    """A start script may use such a program, and production would still not need it."""
    return is_front_end(call) or call.program in _DEVELOPMENT_ONLY
