"""Finds packages in configuration files. Prose never counts."""

import re

from depgap.static import paths
from depgap.static.knowledge.tables import Names
from depgap.static.lines import LineCounter
from depgap.static.model.records import Location
from depgap.static.python.mentions.index import MentionIndex
from depgap.static.python.needs.table import selected_modules

_CONFIGURATION = re.compile(
    r".*\.(?:json|json5|jsonc|ya?ml|toml|ini|cfg|conf|env|properties|zcml)|\.env\..*|\.\w+rc|\.flake8"
)
_LISTS_PACKAGES = Names("python/commands", "lists-packages")
_SECTION = re.compile(r"^\[+(?:tool[.:])?([\w-]+)", re.M)
_TOOL_TABLE = re.compile(r"^\[+tool\.([\w-]+)", re.M)
_VALUE = re.compile(r"""(?:^|["'=:\[,-])\s*([A-Za-z_][\w.-]*)(?::[\w.]+)?(?=\s*(?:$|["',\]:(]))""")
_IMPORT = re.compile(r"^[ \t]*(?:<%!?[ \t]*)?(?:from|c?import)\s+([\w.]+)", re.M)


def is_configuration(file_name: str) -> bool:
    name = file_name.lower()
    return _CONFIGURATION.fullmatch(name) is not None and name not in _LISTS_PACKAGES


def search_file_name(index: MentionIndex, path: str) -> None:
    """mkdocs.yml, alembic.ini, gunicorn.conf.py and .flake8 each configure the command that they are named after."""
    stem = re.sub(r"(?:rc|[-_]config)$", "", paths.name_of(path).lstrip(".").partition(".")[0])
    index.note(index.by_command(stem), "setting", Location(path))


def search_tool_tables(index: MentionIndex, path: str, text: str) -> None:
    lines = LineCounter(text)
    for found in (_TOOL_TABLE if path.endswith(".toml") else _SECTION).finditer(text):
        if packages := index.by_word(found[1]):
            index.note(packages, "setting", Location(path, lines.at(found.start())))


def search_urls(index: MentionIndex, path: str, text: str) -> None:
    for number, line in enumerate(text.split("\n") if "://" in text else (), 1):
        if not line.lstrip().startswith(("#", ";")):
            for module in selected_modules(line):
                index.note(index.by_module(module), "setting", Location(path, number))


def search_values(index: MentionIndex, path: str, text: str) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if not index.may_be_in(line) or line.lstrip().startswith(("#", ";", "//")):
            continue
        line = line.partition(" #")[0].strip()
        for found in _VALUE.finditer(line):
            word, at = found[1], Location(path, number)
            if re.search(r"\w\s+\w", line[: found.start() + 1].rpartition('"')[2].rpartition(":")[2]):
                continue  # the end of a sentence
            if packages := index.by_word(word):
                index.note(packages, "string", at)
            elif "." in word and (word.rpartition(".")[2][:1].isupper() or ":" in found[0][1:]):
                index.note(index.by_module(word), "setting", at)
            elif word.count(".") > 1 or re.fullmatch(r"\w+\.\w{5,}", word):
                index.note(index.by_module(word), "string", at)


def search_imports(index: MentionIndex, path: str, text: str) -> None:
    lines = LineCounter(text)
    for found in _IMPORT.finditer(text):
        if packages := index.by_module(found[1]):
            index.note(packages, "compile", Location(path, lines.at(found.start(1))))
