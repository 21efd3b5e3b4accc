"""A start script as production would run it: without its build, and without the launchers of development."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from depgap.static.formats.shell_script import split_commands
from depgap.static.knowledge.tables import Names
from depgap.static.node import tools
from depgap.static.node.calls import PRELOAD_FLAGS, Call, calls_in
from depgap.static.node.manifest import Manifest
from depgap.static.node.scripts import is_build_name, is_for_development, is_front_end
from depgap.static.node.sources import SCRIPTS, TYPESCRIPT

_ASSIGNMENT = re.compile(r"\w+=")
_NOT_THE_PROGRAM = Names("node/commands", "launcher-options-with-values")
_WATCHERS = Names("node/commands", "watchers")
_TYPESCRIPT_LAUNCHERS = Names("node/commands", "typescript-launchers")
_HOSTS = Names("node/commands", "hosts")
_COMPILERS = Names("node/commands", "compilers")
_SUBCOMMANDS = ("watch", "start")
_COMPILES_ON_LOAD = re.compile(r"ts-node|tsx\b|tsconfig-paths|@swc-node|esbuild-register")
_DEEPEST = 5


@dataclass(slots=True)
class Start:
    line: str = ""  # for the shell
    files: tuple[str, ...] = ()  # that Node is told to run, as they are written
    builds: tuple[str, ...] = ()  # its own commands that compile the project
    front_end: str | None = None  # the development server, when it is one
    host: str | None = None  # the program that runs the project inside itself
    needs_dev: bool = False
    needs_tsx: bool = False


def as_production(line: str, manifest: Manifest, keeps_launcher: bool = False) -> Start:
    """`keeps_launcher` is for TypeScript that only the project's own launcher can compile."""
    start, parts = Start(), []
    for part in _parts(line, manifest, 0):
        calls = list(calls_in(part))
        commands = list(split_commands(part))
        if not calls:
            continue
        last = calls[-1]
        if is_build_name(last.script or "") or (len(commands) == 1 and _compiles(last)):
            start.builds += (part,)
            continue
        if server := next((call for call in calls if is_front_end(call)), None):
            start.front_end = server.program
        start.host = start.host or next((call.program for call in calls if call.program in _HOSTS), None)
        if len(commands) == 1 and not re.search(r"[$`<>*]", part):
            plain = _without_launcher(commands[0], manifest, start, keeps_launcher)
            part = part if plain == commands[0] else _joined(plain)
        parts.append(part)
    start.line = " && ".join(parts)

    for call in calls_in(start.line):
        compiles = any(re.search("register|ts-node|tsx", name) for name in call.preloads)
        if (is_for_development(call) or compiles) and not (start.needs_tsx and call.program == "tsx"):
            start.needs_dev = True
        if call.program in ("node", *tools.LAUNCHERS):
            start.files += tuple(_program_and_arguments(call.arguments)[1][:1])
        elif call.program == "bun":
            named = _program_and_arguments([word for word in call.arguments if word not in ("run", "--bun")])[1][:1]
            start.files += tuple(name for name in named if name.endswith(SCRIPTS))
    return start


def _parts(line: str, manifest: Manifest, depth: int) -> Iterator[str]:
    """The commands between the `&&`, with another script's in place of `npm run` and its name."""
    for part in map(str.strip, re.findall(r"""(?s)((?:"[^"]*"|'[^']*'|(?!&&).)+)(?:&&)?""", line)):
        asked = re.fullmatch(r"(?:npm|pnpm|yarn|bun)\s+(?:run\s+)?([\w:.-]+)", part)
        if asked and asked[1] in manifest.scripts and depth < _DEEPEST and not is_build_name(asked[1]):
            yield from _parts(manifest.scripts[asked[1]], manifest, depth + 1)
        else:
            yield part


def _compiles(call: Call) -> bool:
    builds = call.program in (*tools.FRONT_ENDS, "nest", "bun") and call.arguments[:1] == ("build",)
    return (call.program in _COMPILERS or builds) and not {"-w", "--watch"}.intersection(call.arguments)


def _without_launcher(command: list[str], manifest: Manifest, start: Start, keeps_launcher: bool) -> list[str]:
    prefix: list[str] = []
    rest = command
    while rest[1:] and (_ASSIGNMENT.match(rest[0]) or rest[0] in ("cross-env", "npx")):
        prefix, rest = [*prefix, *filter(_ASSIGNMENT.match, rest[:1])], rest[1:]
    program, arguments = rest[0], rest[1:]
    if program == "bun":
        return [word for word in command if word not in ("--watch", "--hot")]
    if program == "node":  # unlike a watcher's, its --watch takes no value
        arguments = [word for word in arguments if word != "--watch"]
    if program in _WATCHERS:
        if flag := next((word for word in arguments if word in ("--exec", "-x")), None):
            position = arguments.index(flag)
            inner = [word for part in split_commands(" ".join(arguments[position + 1 :])) for word in part]
            named = _program_and_arguments(arguments[:position])[1]
            return _without_launcher([*prefix, *inner, *named], manifest, start, keeps_launcher) if inner else command
    elif program not in ("node", *_TYPESCRIPT_LAUNCHERS):
        return command

    flags, target = _program_and_arguments(arguments)
    target = target or ([manifest.string("main") or "index.js"] if program in _WATCHERS else [])
    if not target or re.search(r"ecosystem|\.(json|ya?ml)$", target[0]):
        return command
    compilers = [flag for flag in flags if _COMPILES_ON_LOAD.search(flag)]
    if program == "node" and not compilers:
        return [word for word in command if word != "--watch"]
    if program in _TYPESCRIPT_LAUNCHERS or compilers or target[0].endswith(TYPESCRIPT):
        is_installed = program in manifest.strings("dependencies") and program in ("ts-node", "tsx")
        if keeps_launcher or (is_installed and "watch" not in arguments):
            return [*prefix, "ts-node", *flags, *target] if program in _WATCHERS else command
        start.needs_tsx = True
        return [*prefix, "tsx", *(flag for flag in flags if flag not in compilers), *target]
    return [*prefix, "node", *flags, *target]


def _program_and_arguments(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """A launcher's preloads, and then the file that it runs with that file's own arguments."""
    flags: list[str] = []
    position = int(len(arguments) > 1 and arguments[0] in _SUBCOMMANDS)
    while position < len(arguments) and (word := arguments[position]).startswith("-"):
        if word in ("-p", "--eval", "--print") or (word == "-e" and len(arguments) == position + 2):
            return flags, []
        takes_value = word in PRELOAD_FLAGS or word in _NOT_THE_PROGRAM
        if word.partition("=")[0] in (*PRELOAD_FLAGS, "--env-file"):
            flags.append("=".join(arguments[position : position + 1 + takes_value]).replace("-r=", "--require=", 1))
        position += 1 + takes_value
    return flags, list(arguments[position:])


def _joined(words: Sequence[str]) -> str:
    """A quoted name would no longer make an assignment."""
    pairs = (word.partition("=") if _ASSIGNMENT.match(word) else ("", "", word) for word in words)
    return " ".join(name + equals + shlex.quote(value) for name, equals, value in pairs)
