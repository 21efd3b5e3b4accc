"""Ties a failed look-up to a run's ending through the source lines that follow it, in any of the languages.

It goes by indentation and identifiers, since it has only to tell a guard that gives up from a fallback that goes on.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.shipping import non_production_kinds
from depgap.static.text import text_or_nothing
from depgap.tracer.trace.observation import Crash

_COMPILED_SOURCES = (".java", ".kt", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp")
_GETENV = re.compile(r'getenv\(\s*"(\w+)"')
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*")
_ASSIGNED = re.compile(
    r"([\w$]+)\s*(?::[^=\n]{1,60})?=(?!=)|\b(?:stream|File)\s+(\w+)\s*[({]|^\s*['\"]?([\w$]+)['\"]?:"
)
_DESTRUCTURED = re.compile(r"\{([^{}]*)\}\s*=")
_CONDITION = re.compile(r"\s*(?:\}\s*)?(?:else\s+|el)?if\b")
_HANDLER = re.compile(r"\s*(?:\}\s*)?(?:except|catch)\b")
_GIVES_UP = re.compile(r"\b(return|_?exit|quit|raise|throw|abort)\b")
_STRING = re.compile(r"""(["'`])((?:(?!\1).)*)\1""")
_PLACEHOLDER = re.compile(r"\$?\{[^}]*\}|%\w|\\.")
# How runtimes, whose words are never translated, speak of the value of an unset variable.
_NO_VALUE = re.compile(
    r"None|undefined|\bnull\b|NullPointer|(?i:\brequire[sd]\b|missing|must (be|have)|provided|empty|invalid)"
)
_GUARD_DISTANCE = 40
_HANDLER_DISTANCE = 15
_LONGEST_LINE = 500
_MOST_FILES = 2000


class SourceTies:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._texts: dict[str, list[str]] = {}

    def leads_to_crash(self, lookup: Location, crash: Crash) -> bool:
        """The crash is raised by a guard on the look-up's result, or comes of using the value that was not there."""
        place = crash.location
        if place is None or place.path != lookup.path:
            return False
        if self.is_in_guard(lookup, crash):
            return True
        is_near = 0 <= lookup.line - place.line < 6 and self._indent(lookup.path, lookup.line) > self._indent(
            place.path, place.line
        )
        uses_it = lookup.line == place.line or is_near or self._mentions(lookup, place.line)
        return uses_it and bool(_NO_VALUE.search(crash.headline))

    def is_in_guard(self, lookup: Location, crash: Crash) -> bool:
        place = crash.location
        return place is not None and place.path == lookup.path and any(place.line in b for b in self._giving_up(lookup))

    def leads_to_message(self, lookup: Location, closing: Sequence[str]) -> bool:
        """The program's closing words stand in a branch that the look-up's failure takes."""
        for branch in self._giving_up(lookup):
            for number in branch:
                for _, literal in _STRING.findall(self._line(lookup.path, number)):
                    longest = max(_PLACEHOLDER.split(literal), key=len).strip()
                    if len(longest) > 5 and any(longest in line for line in closing):
                        return True
        return False

    def variables(self) -> Iterator[tuple[str, Location]]:
        """Those that compiled code reads, which no hook reports."""
        for place, line in self._compiled_lines:
            for name in _GETENV.findall(line):
                yield name, place

    def place_of_literal(self, name: str) -> Location | None:
        """Where compiled code names a file."""
        return next((place for place, line in self._compiled_lines if f'"{name}"' in line or f'/{name}"' in line), None)

    def _giving_up(self, lookup: Location) -> Iterator[range]:
        """The lines of each handler around the look-up, and of each guard on its result that ends the work."""
        path, depth = lookup.path, self._indent(lookup.path, lookup.line)
        for number in range(lookup.line, lookup.line + _GUARD_DISTANCE):
            header = self._line(path, number)
            if _HANDLER.match(header):
                if number - lookup.line < _HANDLER_DISTANCE and self._indent(path, number) < depth:
                    yield self._block(path, number)
            elif _CONDITION.match(header) and (number == lookup.line or self._mentions(lookup, number)):
                block = self._block(path, number)
                if any(_GIVES_UP.search(self._line(path, inner)) for inner in block):
                    yield block

    def _block(self, path: str, header: int) -> range:
        end = header + 1
        while end < header + _HANDLER_DISTANCE and (
            self._line(path, end).strip() in ("", "{") or self._indent(path, end) > self._indent(path, header)
        ):
            end += 1
        return range(header, end)

    def _mentions(self, lookup: Location, number: int) -> bool:
        """Whether that line uses a name to which the look-up's line assigns."""
        text = self._line(lookup.path, lookup.line)
        names = {name for groups in _ASSIGNED.findall(text) for name in groups}
        names.update(_IDENTIFIER.findall(" ".join(_DESTRUCTURED.findall(text))))
        return not names.isdisjoint(_IDENTIFIER.findall(self._line(lookup.path, number)))

    @cached_property
    def _compiled_lines(self) -> list[tuple[Location, str]]:
        files = [file for file in self._project.files if file.endswith(_COMPILED_SOURCES)]
        shipped = [file for file in files if "tests" not in non_production_kinds(file)][:_MOST_FILES]
        return [
            (Location(file, number), line)
            for file in shipped
            for number, line in enumerate(self._lines(file), 1)
            if '"' in line
        ]

    def _indent(self, path: str, number: int) -> int:
        line = self._line(path, number)
        return len(line) - len(line.lstrip())

    def _line(self, path: str, number: int) -> str:
        return "".join(self._lines(path)[number - 1 : number])[:_LONGEST_LINE]

    def _lines(self, path: str) -> list[str]:
        if path not in self._texts:
            self._texts[path] = text_or_nothing(self._project.tree.root, path).split("\n")
        return self._texts[path]
