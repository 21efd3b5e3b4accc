"""The CMake language as a tree of commands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from depgap.static.model.errors import InputError

_BRACKETS = r"\[(?P<equals>=*)\[(?P<inside>.*?)(?:\](?P=equals)\]|(?P<unclosed>\Z))"
_TOKEN = re.compile(
    rf"\s+|(?P<comment>#)?{_BRACKETS}|#[^\n]*|(?P<parenthesis>[()])"
    r'|"(?P<quoted>(?:[^"\\]|\\.)*)"|(?P<bare>(?:[^\s()#"\\$]|\\.|\$\(\w+\)|\$)(?:[^\s()"\\$]|\\.|\$\(\w+\)|\$|"[^"\n]*")*)',
    re.DOTALL,
)
OPENERS = ("if", "foreach", "while", "function", "macro", "block")
_DEEPEST = 60


@dataclass(frozen=True, slots=True)
class Argument:
    text: str
    line: int
    start: int
    end: int
    quoted: bool = False


@dataclass(slots=True)
class Command:
    name: str  # in lower case
    line: int
    start: int
    end: int = 0
    arguments: list[Argument] = field(default_factory=list)
    body: list["Command"] = field(default_factory=list)
    branches: list["Command"] = field(default_factory=list)  # the elseif and else of an if


def parse(path: str, text: str) -> list[Command]:
    top: list[Command] = []
    open_blocks: list[Command] = []
    for command in commands_in(path, text):
        block = open_blocks[-1] if open_blocks else None
        if command.name in ("elseif", "else") or command.name.removeprefix("end") in OPENERS:
            closes = "if" if command.name.startswith("else") else command.name.removeprefix("end")
            if command.name not in OPENERS and (block is None or block.name != closes):
                raise _broken(path, command.line, f"{command.name}() has no {closes}()")
        if block and command.name == f"end{block.name}":
            open_blocks.pop()
        elif block and command.name in ("elseif", "else"):
            block.branches.append(command)
        else:
            (top if block is None else (block.branches or [block])[-1].body).append(command)
            if command.name in OPENERS:
                open_blocks.append(command)
        if len(open_blocks) > _DEEPEST:
            raise _broken(path, command.line, f"blocks are nested more than {_DEEPEST} deep")
    if open_blocks:
        raise _broken(path, open_blocks[-1].line, f"{open_blocks[-1].name}() is never ended")
    return top


def commands_in(path: str, text: str) -> Iterator[Command]:
    position, line, depth = 0, 1, 0
    command: Command | None = None
    while position < len(text):
        if not (token := _TOKEN.match(text, position)):
            raise _broken(path, line, "a quote is never closed")
        if token["unclosed"] is not None:
            raise _broken(path, line, "a bracket is never closed")
        literal = None if token["comment"] else token["inside"]
        word = next((part for part in (token["bare"], token["quoted"], literal) if part is not None), None)
        if command and token["parenthesis"]:
            was, depth = depth, depth + (1 if token[0] == "(" else -1)
            if depth < 0:
                raise _broken(path, line, "a parenthesis closes nothing")
            if was and depth:
                command.arguments.append(Argument(token[0], line, *token.span()))
            elif was:
                command.end = token.end()
                yield command
                command = None
        elif command and depth and word is not None:
            command.arguments.append(Argument(word.replace("\\\n", ""), line, *token.span(), token["bare"] is None))
        elif not command and token["bare"] and token["bare"].isidentifier():
            command = Command(token["bare"].lower(), line, position)
        elif word is not None or token["parenthesis"]:
            raise _broken(path, line, f"expected a command and its parenthesis, found `{token[0][:40]}`")
        position, line = token.end(), line + token[0].count("\n")
    if command:
        raise _broken(path, command.line, f"{command.name}( is never closed")


def _broken(path: str, line: int, why: str) -> InputError:
    return InputError(f"{path}:{line}: not valid CMake: {why}", "Fix the file; CMake would refuse it too.")
