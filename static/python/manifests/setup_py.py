"""Reads the `setup()` call of a setup.py. What only running it would tell is recorded as computed."""

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from depgap.static import paths
from depgap.static.model.errors import InputError
from depgap.static.model.records import Location, Scope
from depgap.static.python.manifests.build_layout import add_found_packages, add_setuptools_layout
from depgap.static.python.manifests.entry_points import add_entry_point
from depgap.static.python.manifests.file_names import format_of
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.python.manifests.requirement import extra_scope, normalise, parse_requirement
from depgap.static.python.manifests.requirements_txt import add_file, logical_lines
from depgap.static.python.manifests.setup_values import (
    DISPLAYS,
    SPREAD,
    Display,
    Text,
    Unknown,
    Value,
    Values,
    called_name,
    leaves,
)
from depgap.static.python_syntax import parse_python

_PROSE = re.compile(r"(?i)version|readme|licen[cs]e|change|manifest")


def read(manifest: PythonManifest, text: str) -> None:
    path = manifest.path
    manifest.is_metadata = manifest.buildable = True
    try:
        module = _parse(path, text)
        values = Values(module)
    except RecursionError as error:
        raise InputError(f"{path} cannot be parsed: {error}", "Check that it is Python source.") from error
    if not values.setup_calls:
        manifest.deferred = Location(path)
    for _, arguments in values.setup_calls:
        _SetupCall(manifest, values, arguments).read()
    for call in (node for node in ast.walk(module) if isinstance(node, ast.Call)):
        if called_name(call).endswith("Extension"):
            named = call.args[:1] + [keyword.value for keyword in call.keywords if keyword.arg == "name"]
            manifest.modules += [name for node in named for name in _texts(values.of(node))]


def _parse(path: str, text: str) -> ast.Module:
    try:
        return parse_python(text)
    except SyntaxError as error:
        from depgap.static.python.scanner.recover import recover

        # It may be written for an older or a newer Python. That is no fault as long as the call itself can be read.
        module = recover(text)
        if Values(module).setup_calls:
            return module
        at = Location(path, error.lineno or 0)
        raise InputError(f"{at}: not valid Python: {error.msg}", "Fix that line.") from error


def requirement_lists(arguments: dict[str, Value]) -> Iterator[tuple[str, Value, Scope, str | None, str]]:
    """For each list that `setup()` is given: its argument, its value, its scope, its group and its marker."""
    yield "install_requires", arguments.get("install_requires", []), "runtime", None, ""
    yield "setup_requires", arguments.get("setup_requires", []), "build", None, ""
    yield "tests_require", arguments.get("tests_require", []), "dev", "test", ""
    for key, value in _table(arguments, "extras_require").items():
        extra, _, marker = key.partition(":")  # the older way to write a marker
        group = None if key == SPREAD else normalise(extra) or None
        yield "extras_require", value, extra_scope(extra) if extra else "runtime", group, marker


def _table(arguments: dict[str, Value], name: str) -> dict[str, Value]:
    value = arguments.get(name, {})
    return {key: value[key] for key in value if key != DISPLAYS} if isinstance(value, dict) else {SPREAD: value}


def _texts(value: Value) -> list[str]:
    return [leaf.value for leaf in leaves(value) if isinstance(leaf, Text)]


class _SetupCall:
    def __init__(self, manifest: PythonManifest, values: Values, arguments: dict[str, Value]) -> None:
        self._manifest = manifest
        self._values = values
        self._arguments = arguments
        self._folder = manifest.folder

    def read(self) -> None:
        manifest, arguments = self._manifest, self._arguments
        manifest.name = next(map(normalise, self._strings("name")), manifest.name)
        manifest.requires_python = next(iter(self._strings("python_requires")), None)
        if "install_requires" in arguments:
            manifest.states_dependencies = True
        elif SPREAD in arguments:
            line = next((leaf.line for leaf in leaves(arguments[SPREAD]) if isinstance(leaf, Unknown)), 0)
            manifest.deferred = Location(manifest.path, line)
        for _, value, scope, group, marker in requirement_lists(arguments):
            self._add_list(value, scope, group, marker)
        extras = _table(arguments, "extras_require")
        unknown = [one for one in leaves(extras.get(SPREAD, [])) if isinstance(one, Unknown)]
        if unknown and len(extras) == 1:
            manifest.computed_extras = Location(manifest.path, unknown[0].line)
        self._read_entry_points()
        self._read_layout()

    def _strings(self, key: str) -> list[str]:
        return _texts(self._arguments.get(key, []))

    def _lines(self, text: Text) -> list[tuple[Location, str]]:
        lines = logical_lines(text.value)
        return [(Location(self._manifest.path, text.line + number - 1), line) for number, _, line in lines]

    def _add_list(self, value: Value, scope: Scope, group: str | None, marker: str) -> None:
        manifest = self._manifest
        for leaf in leaves(value):
            if isinstance(leaf, Text):
                for at, line in self._lines(leaf):
                    claim = parse_requirement(line, at, scope, group, self._folder)
                    manifest.claims.append(replace(claim, marker=claim.marker or marker or None))
                continue
            at = Location(manifest.path, leaf.line if isinstance(leaf, Unknown) else 0)
            if isinstance(leaf, Unknown) and (file := self._file_behind(leaf)):
                add_file(manifest, file, at, scope, group)
            elif scope == "runtime" and not isinstance(leaf, Display):
                manifest.computed.append(at)

    def _file_behind(self, value: Unknown) -> str | None:
        """The requirements file that a computed list is made from, going by the literals that went into it."""
        root = self._manifest.root
        words = [word for word in value.strings if re.fullmatch(r"[\w./-]+", word)][:20]
        for word in words:
            is_whole = word.endswith((".txt", ".in", ".pip"))
            for folder in (*words, *map("/".join, permutations(words[:6], 2)), "."):
                path = paths.join(self._folder, folder, word if is_whole else f"{word}.txt")
                if (format_of(path) or (is_whole and not _PROSE.search(word))) and os.path.isfile(root / path):
                    return path
        return None

    def _read_entry_points(self) -> None:
        for group, value in _table(self._arguments, "entry_points").items():
            for text in (leaf for leaf in leaves(value) if isinstance(leaf, Text)):
                for at, line in self._lines(text):
                    name, _, target = line.partition("=")
                    if line.startswith("["):  # the whole argument is one string, laid out as an INI file
                        group = line.strip("[]")
                    elif target:
                        add_entry_point(self._manifest, group, name, target, at)

    def _read_layout(self) -> None:
        manifest = self._manifest
        package_dir = _table(self._arguments, "package_dir")
        folders = {name: text for name, value in package_dir.items() for text in _texts(value)}
        packages = leaves(self._arguments.get("packages", []))
        add_setuptools_layout(manifest, folders, _texts(packages) + self._strings("py_modules"))
        manifest.programs += [paths.join(self._folder, script) for script in self._strings("scripts")]
        for call in (leaf.call for leaf in packages if isinstance(leaf, Unknown) and leaf.call):
            if called_name(call) in ("find_packages", "find_namespace_packages"):
                given = dict(zip(("where", "exclude", "include"), call.args, strict=False))
                given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
                found = {key: _texts(self._values.of(node)) for key, node in given.items()}
                where = next(iter(found.get("where", ())), ".")
                add_found_packages(manifest, where, found.get("include", ()), found.get("exclude", ()))
