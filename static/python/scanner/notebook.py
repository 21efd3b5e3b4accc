"""Turns a Jupyter notebook into Python text whose lines are the lines of the .ipynb file."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from depgap.static.lines import LineCounter
from depgap.static.python.scanner.lexer import closed_string_end, line_end, logical_line_end

_PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "capture", "prun", "debug", "memit", "python", "python3", "pypy"})
_SHELL_CELL_MAGICS = frozenset({"bash", "sh", "shell", "script", "system", "sx", "cmd", "!"})
_IPYTHON_EXTENSIONS = frozenset({"autoreload", "storemagic"})
_WRITES_MODULE = re.compile(r"(?:write)?file +(?:-\S+ +)?(\w+)\.py\s*$")
_ESCAPED = re.compile(
    r"(?P<indent>[ \t]*)(?:"
    r"(?:[\w.,()\[\] ]+=[ \t]*)?(?:!!?(?!=)|(?P<magic>%))(?P<command>(?:.*\\\n)*.*)"
    r"|(?P<automagic>(?:pip3?|conda|mamba|uv) +(?:install|uninstall|pip|add)\b.*)"
    r"|\?.*|[\w.*]+\?\??[ \t]*$)",
    re.MULTILINE,
)


class Notebook(NamedTuple):
    text: str
    commands: tuple[tuple[str, int], ...]
    cells: tuple[int, ...]  # the line of the text on which each begins


def read_notebook(document: str) -> Notebook:
    """Raises ValueError for what is not a notebook."""
    content = json.loads(document)
    try:
        cells = content["cells"] if "cells" in content else [c for w in content["worksheets"] for c in w["cells"]]
        sources = list(_code_cells(document, cells)) if _is_python(content.get("metadata") or {}) else []
    except (AttributeError, KeyError, TypeError):
        raise ValueError("it has no list of cells") from None

    lines: list[str] = []
    commands: list[tuple[str, int]] = []
    starts: list[int] = []
    for source, first_line in sources:
        # A cell saved on one line needs more lines than the file gives it, and pushes the next one down.
        lines += [""] * (first_line - 1 - len(lines))
        starts.append(len(lines) + 1)
        python, found = _translate(source)
        commands += [(command, len(lines) + 1 + offset) for command, offset in found]
        lines += python.split("\n")
    text = "\n".join([*lines, ""])
    # A module that one of its cells writes is the notebook's own.
    for written in filter(None, (_WRITES_MODULE.match(command) for command, _ in commands)):
        text = re.sub(rf"(?m)^([ \t]*)(?:from|import) {written[1]}\b[^(\n]*$", r"\1pass", text)
    return Notebook(text, tuple(commands), tuple(starts))


def cell_commands(cell: str) -> list[str]:
    """Its shell lines and magics, without the ! or %."""
    return [command for command, _ in _translate(cell)[1]]


def _is_python(metadata: dict[str, Any]) -> bool:
    kernel = metadata.get("kernelspec") or {}
    language = kernel.get("language") or (metadata.get("language_info") or {}).get("name")
    if language:
        return "python" in language.lower()
    return not re.match(r"ir$|julia|bash|scala|rust|xcpp", kernel.get("name") or "")


def _code_cells(document: str, cells: list[dict[str, Any]]) -> Iterator[tuple[str, int]]:
    """Each code cell's source, and the line of the file that it starts on."""
    keys = re.compile(r'"(?:source|input)"\s*:\s*(?=(\[?\s*))')
    decoder = json.JSONDecoder()
    position, lines = 0, LineCounter(document)
    for cell in cells:
        source = cell.get("source", cell.get("input"))
        if source is None:
            continue
        for key in keys.finditer(document, position):
            if document[key.start() - 1] != "\\" and decoder.raw_decode(document, key.end())[0] == source:
                position = key.end(1)
                break
        if cell.get("cell_type") == "code":
            yield re.sub(r"\r\n?", "\n", "".join(source)), lines.at(position)


def _translate(cell: str) -> tuple[str, list[tuple[str, int]]]:
    """The cell as plain Python with as many lines, and its commands with their offsets in lines."""
    cell_magic = re.match(r"(?:\s*#.*\n)*\s*%%(\S+)(.*)", cell)
    if not cell_magic:
        return _translate_lines(cell)
    offset = cell_magic[0].count("\n")
    rest = "\n" * offset + cell[cell_magic.end() :]
    if cell_magic[1] in _PYTHON_CELL_MAGICS:
        return _translate(rest)
    commands = [(cell_magic[1] + cell_magic[2], offset)]
    if cell_magic[1] in _SHELL_CELL_MAGICS:
        lines = LineCounter(rest)
        for command in re.finditer(r"^[ \t]*([^\s#](?:.*\\\n)*.*)", rest, re.MULTILINE):
            commands.append((_one_line(command[1]), lines.at(command.start()) - 1))
    return "\n" * cell.count("\n"), commands


def _translate_lines(cell: str) -> tuple[str, list[tuple[str, int]]]:
    statements: list[str] = []
    commands: list[tuple[str, int]] = []
    position = offset = 0
    # IPython forgives a cell that is indented as a whole.
    if margin := re.match(r"\n*([ \t]+)[^\s#]", cell):
        cell = re.sub(rf"(?m)^{margin[1]}", "", cell)
    while position <= len(cell):
        escaped = _ESCAPED.match(cell, position)
        end = escaped.end() if escaped else logical_line_end(cell, position)
        statement = cell[position:end]
        breaks = statement.count("\n")
        if escaped:
            command = _one_line(escaped["command"] or escaped["automagic"] or "")
            python = _python_of_magic(command) if escaped["magic"] else None
            statement = escaped["indent"] + (python or "pass") + "\n" * breaks
            if command and not python:
                commands.append((command, offset))
        statements.append(_closed(statement))
        position, offset = end + 1, offset + breaks + 1
    return "\n".join(statements), commands


def _python_of_magic(command: str) -> str | None:
    if extension := re.match(r"(?:re)?load_ext +([\w.]+)", command):
        return "pass" if extension[1] in _IPYTHON_EXTENSIONS else f"__import__({extension[1]!r})"
    timed = re.match(r"(?:time|timeit|prun|memit) +(?:-[nrp] *\d+ +|-\w+ +)*(.+)", command)
    return timed[1] if timed else None


def _closed(statement: str) -> str:
    """Cuts off a string that is never closed, which would run on into the next cell."""
    position = 0
    while opener := re.compile(r"""["']|#.*""").search(statement, position):
        end = opener.end() if opener[0][0] == "#" else closed_string_end(statement, opener.start())
        if end is None:
            statement = statement[: opener.start()] + statement[line_end(statement, opener.start()) :]
        position = end or opener.start()
    return statement.removesuffix("\\")


def _one_line(command: str) -> str:
    return re.sub(r"\s*\\\n\s*", " ", command).strip()
