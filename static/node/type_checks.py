"""Which files the build type-checks. An import of an absent package fails there, even if nothing loads the file."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from depgap.static import paths
from depgap.static.formats.untyped import as_dict, as_list
from depgap.static.graph import reachable
from depgap.static.knowledge.tables import Names
from depgap.static.node.calls import Call
from depgap.static.node.layout import Layout
from depgap.static.node.manifest import read_json5, strings_in
from depgap.static.node.scripts import calls_of
from depgap.static.node.sources import TYPESCRIPT
from depgap.static.text import MEGABYTE

_CHECKS_TYPES = Names("node/commands", "checks-types")
_IGNORES_TYPES = re.compile(rb"(?m)^[^/\n]*\bignoreBuildErrors['\"]? *: *true")
_COMMENT = re.compile(rb"\s*(?://[^\n]*|/\*(?s:.*?)\*/)")
_NO_CHECK = re.compile(rb"\s*///?\s*@ts-nocheck")
_EXCUSED = re.compile(rb"@ts-(?:ignore|expect-error)")


class _Inputs(NamedTuple):
    """Globs from the top of the tree."""

    included: tuple[str, ...]
    excluded: tuple[str, ...]


class TypeChecks:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def reads(self, file: str) -> bool:
        if not file.endswith(TYPESCRIPT) or _opts_out(self._layout.sources[file].code):
            return False
        globs = (glob for one in self._inputs if not paths.matches(file, one.excluded) for glob in one.included)
        return any(_includes(glob, file) for glob in globs)

    def fails_without(self, specifier: str, file: str) -> bool:
        """The compiler passes over `require`, an import that takes no names, and a line that a comment excuses."""
        if not self.reads(file):
            return False
        code = self._layout.sources[file].code
        found = re.search(
            rb"""(?:from\s*|import\(\s*|import \w+ *= *require\()['"]""" + re.escape(specifier.encode()), code
        )
        line_above = code[: found.start()].rsplit(b"\n", 2)[-2:-1] if found else []
        return bool(found) and not any(map(_EXCUSED.search, line_above))

    @cached_property
    def _inputs(self) -> list[_Inputs]:
        layout = self._layout
        checkers = [call for call in calls_of("build", layout.scripts) if call.program in _CHECKS_TYPES]
        for_next = (file for file in layout.shipped.tool_files if paths.name_of(file).startswith("next.config."))
        if checkers and any(_IGNORES_TYPES.search(layout.sources[file].code) for file in for_next):
            checkers = [call for call in checkers if call.program != "next"]
        checkers = [call for call in checkers if "--noCheck" not in call.arguments]
        return [self._inputs_of(file) for call in checkers for file in self._settings_of(call)]

    def _settings_of(self, checker: Call) -> list[str]:
        """Only a build with `-b` follows `references`."""
        folder, words = self._layout.project.path, checker.arguments
        given = [word for flag, word in pairwise(words) if flag in ("-p", "--project", "-b", "--build")]
        named = [word for word in given if not word.startswith("-")]
        if checker.program == "nest" and self._layout.local.file_at(paths.join(folder, "tsconfig.build.json")):
            named = named or ["tsconfig.build.json"]
        first = [_settings_at(paths.join(folder, word)) for word in named or ["."]]
        return list(reachable(first, self._referred_to)) if "-b" in words or "--build" in words else first

    def _referred_to(self, file: str) -> Iterator[str]:
        for reference in as_list(self._read(file).get("references")):
            for path in strings_in(as_dict(reference).get("path")):
                yield _settings_at(paths.join(paths.parent(file), path))

    def _extended(self, file: str) -> list[str]:
        parents = (paths.join(paths.parent(file), path) for path in strings_in(self._read(file).get("extends")))
        return list(filter(None, map(self._layout.local.file_at, parents)))

    def _inputs_of(self, file: str) -> _Inputs:
        lists: dict[str, list[str]] = {}
        for one in reachable([file], self._extended):
            settings = self._read(one)
            for key in settings.keys() & {"files", "include", "exclude"}:
                lists.setdefault(key, [paths.join(paths.parent(one), glob) for glob in strings_in(settings[key])])
        included = lists.get("files", []) + lists.get("include", [] if "files" in lists else [paths.parent(file)])
        return _Inputs(tuple(included), tuple(lists.get("exclude", ())))

    def _read(self, file: str) -> dict[str, Any]:
        return read_json5(self._layout.project.tree, file, MEGABYTE)


def _settings_at(path: str) -> str:
    return path if path.endswith(".json") else paths.join(path, "tsconfig.json")


def _includes(glob: str, file: str) -> bool:
    """The compiler's `*` stays within one folder."""
    is_flat = "*" in paths.name_of(glob) and "**" not in glob
    return glob == "." or (paths.matches(file, (glob,)) and not (is_flat and file.count("/") != glob.count("/")))


def _opts_out(code: bytes) -> bool:
    """`@ts-nocheck` counts only in a line comment above all code."""
    at = 0
    while comment := _COMMENT.match(code, at):
        if _NO_CHECK.match(comment[0]):
            return True
        at = comment.end()
    return False
