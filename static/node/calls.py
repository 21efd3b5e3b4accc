"""The programs that a line of shell starts, as far as reading can tell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from depgap.static import paths
from depgap.static.formats.shell_script import split_commands
from depgap.static.formats.shell_words import after_options
from depgap.static.knowledge.tables import Names
from depgap.static.node.managers import MANAGERS
from depgap.static.node.specifiers import is_built_in, package_of

PRELOAD_FLAGS = ("-r", "--require", "--import", "--loader", "--experimental-loader")

_ASSIGNMENT = re.compile(r"\w+=")
_KEYWORDS = {"if", "then", "else", "elif", "do", "while", "!", "{"}
_TAKES_VALUE = Names("node/commands", "options-with-values")
_PRELOADERS = Names("node/commands", "preloaders")
_WRAPPERS = Names("node/commands", "wrappers")
_RUNNERS = Names("node/commands", "runners")
_SCRIPT_RUNNERS = Names("node/commands", "script-runners")
_DEEPEST = 6


@dataclass(frozen=True, slots=True)
class Call:
    program: str
    arguments: tuple[str, ...] = ()
    fetched: bool = False  # through npx or its like, which download it when it is absent

    @property
    def preloads(self) -> Iterator[str]:
        if self.program not in _PRELOADERS:
            return
        parts = [part for argument in self.arguments for part in argument.split("=", 1)]
        for flag, value in pairwise(parts):
            if flag in PRELOAD_FLAGS and not is_built_in(value) and package_of(value):
                yield value

    @property
    def script(self) -> str | None:
        """The package.json script that it asks a package manager to run."""
        if self.program not in MANAGERS:
            return None
        rest = [word for word in self.arguments if not word.startswith("-") and word not in ("run", "run-script")]
        return rest[0] if rest else None


def calls_in(line: str, depth: int = 0) -> Iterator[Call]:
    for command in split_commands(line) if depth < _DEEPEST else ():
        yield from _calls(command, False, depth)


def _calls(command: Sequence[str], fetched: bool, depth: int) -> Iterator[Call]:
    while command and (_ASSIGNMENT.match(command[0]) or command[0] in _KEYWORDS):
        if command[0].startswith("NODE_OPTIONS="):
            yield Call("NODE_OPTIONS", tuple(command[0].partition("=")[2].split()))
        command = command[1:]
    if not command or depth >= _DEEPEST:
        return
    first, rest = command[0], tuple(command[1:])
    program = paths.name_of(first) if ".bin/" in first else re.sub(r"(?<=.)@[^/]*$", "", first)
    yield Call(program, rest, fetched)

    if program in ("npx", "pnpx", "bunx"):
        yield from _calls(after_options(rest, _TAKES_VALUE), True, depth + 1)
    elif program in MANAGERS:
        inner = after_options(rest, _TAKES_VALUE)
        if inner[:1] in (("exec",), ("dlx",), ("x",)):
            yield from _calls(after_options(inner[1:], _TAKES_VALUE), inner[0] != "exec" or program == "npm", depth + 1)
        elif inner[:1] == ("workspace",):
            yield from _calls((program, *inner[2:]), fetched, depth + 1)
        elif program != "npm":  # they run a package's command when no script has the name
            yield from _calls(inner[inner[:1] == ("run",) :], True, depth + 1)
    elif program in _WRAPPERS:
        inner = (
            rest[rest.index("--") + 1 :]
            if "--" in rest and program.startswith("dotenv")
            else after_options(rest, _TAKES_VALUE)
        )
        yield from calls_in(inner[0], depth + 1) if len(inner) == 1 else _calls(inner, False, depth + 1)
    elif program in _RUNNERS:
        for argument in rest:
            yield from calls_in(re.sub(r"^(npm|pnpm|yarn):", "npm run ", argument), depth + 1)
    elif program in _SCRIPT_RUNNERS:
        yield from (Call("npm", ("run", name)) for name in rest if not name.startswith("-"))
    else:
        flags = ("-c",) if program in ("sh", "bash") else ("--exec", "--onSuccess", "-x")
        if position := next((index for index, word in enumerate(rest, 1) if word in flags), 0):
            yield from calls_in(" ".join(rest[position:]), depth + 1)
