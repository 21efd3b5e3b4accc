"""Finds packages in the string literals of Python source."""

import re
from typing import NamedTuple

from depgap.static import paths
from depgap.static.knowledge.tables import Rows
from depgap.static.model.records import Location
from depgap.static.python.mentions.commands import search_command, search_words
from depgap.static.python.mentions.index import MentionIndex
from depgap.static.python.needs.table import selected_modules
from depgap.static.python.scanner.scan import SourceFile


class ProcessApi(NamedTuple):
    reason: str
    text: str  # in a file that uses it


_PROCESS_APIS = Rows("python/commands", "starts-commands", ProcessApi)
_SETTINGS_FILE = re.compile(r"(?:.*_)?(?:settings|config|conf|celeryconfig)(?:_.*)?|gunicorn.*")
_DOTTED = re.compile(r"(\w+(?:\.\w+)*)(?::[\w.]+)?")
_STARTS_PROCESS = re.compile(
    r"\b(?:subprocess\.\w+|os\.(?:system|popen|exec\w+|spawn\w+)|Popen|check_call|check_output|run|run_always"
    r"|sudo|local|sh|spawn|create_subprocess_\w+)\(|\blocal\[|\bactions[\"']\s*:"
)
_RUNS_MODULE = re.compile(r"^\s*(?:(?:\S*python[\d.]*|\{.*\}|%s)\s+(?:-\w\s+)*)?-m\s*\w")
_COMMAND_LINE = re.compile(r"\s*(?:(?:uv|poetry|pdm|pipenv) run |\S*/)?([\w-]+) +\S")
_CHOOSES_BACKEND = re.compile(
    r"(?i)(?:engine|backend|driver|features|parser|serializer|worker_class|async_mode|pool|loop|schemes)\w*[\"']?\s*[=:]"
    r"|BeautifulSoup\(|\.use\("
)
_CODE = re.compile(r"(?:^|[;\"'])\s*(?:import ([\w.]+)\s*(?:$|[;,\"']|as )|from ([\w.]+) import )", re.M)
_FILE_SUFFIXES = frozenset(
    {"txt", "json", "yaml", "yml", "csv", "log", "html", "md", "py", "png", "db", "com", "org", "io"}
)


def search_source(index: MentionIndex, path: str, source: SourceFile, *, shipped: bool) -> None:
    for command, number in source.commands:
        # `%load_ext name` loads a module, as `-m` does.
        search_command(index, re.sub(r"^(?:re)?load_ext\s+", "python -m ", command), Location(path, number))
    text = source.text
    if not index.may_be_in(text) and not any(map(index.by_module, selected_modules(text))):
        return
    _search_command_objects(index, path, source)
    stem = paths.name_of(path).rpartition(".")[0]
    is_settings = "INSTALLED_APPS" in text or any(
        map(_SETTINGS_FILE.fullmatch, (stem, paths.name_of(paths.parent(path))))
    )
    starts_processes = any(api.text in text for api in _PROCESS_APIS)
    lines = ["", *text.split("\n"), ""]
    before = ""
    for value, number in source.strings():
        at = Location(path, number)
        for module in selected_modules(value):
            index.note(index.by_module(module), "setting", at)
        if index.may_be_in(value):
            context = _with_opening_lines(lines, number)
            if before == "-m":
                search_words(index, ["-m", value], at)
            elif _RUNS_MODULE.search(value) or (starts_processes and _is_command(value, context)):
                search_command(index, value, at)
            elif (starts_processes or _STARTS_PROCESS.search(context)) and (line := _COMMAND_LINE.match(value)):
                # It may reach a process through a helper, or through a library that is not known.
                index.note(index.by_command(line[1]), "string", at)
            _search_value(index, value, at, is_settings or bool(_CHOOSES_BACKEND.search(context)))
            # Shipped code may hand such text to an interpreter. In tests it is only sample input.
            for found in _CODE.finditer(value) if shipped else ():
                index.note(index.by_module(found[1] or found[2]), "string", at)
        before = value


def _search_command_objects(index: MentionIndex, path: str, source: SourceFile) -> None:
    """sh and plumbum make a function of any command: `sh.black()`, `from plumbum.cmd import black`."""
    imports = [raw for raw in source.imports if raw.module.partition(".")[0] in ("sh", "plumbum")]
    if not imports:
        return
    text = source.text
    named = [(name, Location(path, raw.line)) for raw in imports if raw.module != "plumbum" for name in raw.names]
    renamed = re.findall(r"\b(?:sh|cmd|local) as (\w+)", text) + re.findall(r"\b(\w+) = sh(?:\.bake)?\(", text)
    makers = "|".join(("sh", "cmd", "local", "Command", *renamed))
    for found in re.finditer(rf"""#.*|\b(?:{makers})(?:(?:\.Command|\.get)?[(\[]\s*["']([\w./-]+)|\.([\w.]+))""", text):
        if name := found[1] or re.sub(r"^(?:cmd|contrib)\.", "", found[2] or "").replace(".", " "):
            named.append((name, Location.in_text(path, text, found.start())))
    for name, at in named:
        for spelling in (name, name.replace("_", "-")):
            search_words(index, spelling.split(), at)


def _with_opening_lines(lines: list[str], number: int) -> str:
    """A call's first argument often stands on the line after its brackets."""
    first = number
    while lines[first - 1].rstrip().endswith(("(", "[")):
        first -= 1
    return "".join(lines[first : number + 1])


def _is_command(value: str, context: str) -> bool:
    first_argument = rf"""[(\[]\s*[fr]?["']+{re.escape(value[:20])}"""
    is_named = re.search(r"(?i)\b\w*(?:cmd|command|argv)\w*\s*=", context)
    started = _STARTS_PROCESS.search(context) and re.search(first_argument, context)
    return bool(started or is_named)


def _search_value(index: MentionIndex, value: str, at: Location, selects: bool) -> None:
    if packages := index.by_word(value):
        index.note(packages, "setting" if selects else "string", at)
    elif (dotted := _DOTTED.fullmatch(value)) and value.rpartition(".")[2] not in _FILE_SUFFIXES:
        names_object = ":" in value or value.rpartition(".")[2][:1].isupper()
        index.note(index.by_module(dotted[1]), "setting" if selects or names_object else "string", at)
    elif selects and (packages := index.by_word(value.partition("-")[0])):  # "lxml-xml"
        index.note(packages, "string", at)
    else:
        index.note(index.by_command(value), "string", at)
