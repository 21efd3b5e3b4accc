"""The two shapes of a list in a text file, and how an item goes in or out of each.

A layout is good for one edit: after that its offsets are stale, and the file is scanned again.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from depgap.static.formats.document import Document
from depgap.static.formats.spans import Span
from depgap.static.model.changes import CannotEdit

_COMMA = re.compile(r"(?:\s|#.*\n)*,")
_GAP = re.compile(r"(?:[\s,]|#.*\n)*")
_REST_OF_LINE = re.compile(r"(?:[ \t]*,)?([ \t]*#.*)?[ \t]*$", re.M)


class ListLayout(ABC):
    @abstractmethod
    def insert(self, index: int, text: str, comment: str = "") -> None:
        """The comment is written only where the item gets a line of its own."""

    def remove(self, index: int) -> None:
        raise IndexError(index)

    def comment(self, index: int) -> str:
        """What follows the item on its line, with the space before it."""
        return ""


def place(names: Sequence[str], new: str, *orders: Callable[[str], Any]) -> int:
    """The alphabetical position if the names are sorted in one of the usual orders, and otherwise the end."""
    for key in (*orders, str.lower, str):
        if all(key(left) <= key(right) for left, right in pairwise(names)):
            return sum(key(name) <= key(new) for name in names)
    return len(names)


@dataclass(frozen=True)
class RowLayout(ListLayout):
    """An item on each line, or on several."""

    document: Document
    items: Sequence[Span]
    below: int | None = None  # an offset on the line that a first item follows; None for the end of the file
    prefix: str = ""  # what stands before a first item

    def insert(self, index: int, text: str, comment: str = "") -> None:
        document = self.document
        if index and document.text[: self.items[index - 1].end].rstrip("\n").endswith("\\"):
            index -= 1  # the backslash would join the new line to that item
        if not self.items and self.below is None:
            document.append(self.prefix + text + comment)
        elif not self.items:
            document.insert_below(self.below or 0, self.prefix + text + comment)
        else:
            model = self.items[max(index - 1, 0)]
            line = document.text[document.line_start(model.start) : model.start] + text + comment
            if index:
                document.insert_below(self._last_line(model), line)
            else:
                document.insert_above(_above_comments(document, document.text, model.start), line)

    def remove(self, index: int) -> None:
        self.document.remove_lines(*self.items[index])

    def comment(self, index: int) -> str:
        return _comment(self.document.text, self.items[index].end)

    def _last_line(self, item: Span) -> int:
        """Comments that are indented beneath an item go on about it."""
        deeper = re.compile(rf"(?:\n{self.document.indent_at(item.start)}[ \t]+#.*)*")
        found = deeper.match(self.document.text, self.document.line_end(item.end))
        return found.end() if found else item.end


@dataclass(frozen=True)
class Commas(ListLayout):
    """Items between brackets."""

    document: Document
    view: str  # the text, with anything that is not of this syntax blanked out
    brackets: Span
    items: Sequence[Span]
    indent: str | None = "    "  # one level, for opening up an empty list; None keeps that on its line
    final_comma: str = ","  # after the first item of a list that is opened up
    is_tuple: bool = False  # a lone item needs its comma
    separator: str = ", "  # on one line, where the list has no example of its own

    def insert(self, index: int, text: str, comment: str = "") -> None:
        self._require_plain_gaps()
        if not self.items:
            self._insert_first(text, comment)
        elif index:
            self._insert_after(index - 1, text, comment)
        elif self._starts_line(first := self.items[0].start):
            above = _above_comments(self.document, self.view, first)
            self.document.insert_above(above, f"{self._margin(first)}{text},{comment}")
        else:
            self.document.splice(first, first, text + self._separator())

    def remove(self, index: int) -> None:
        self._require_plain_gaps()
        document, (start, end), comma = self.document, self.items[index], self._comma(index)
        leaves_lone_item = self.is_tuple and len(self.items) == 2
        # A last item without a comma takes the one before it along.
        spare = self._comma(index - 1) if index and comma is None and not leaves_lone_item else comma
        before = self.view[self.items[index - 1].end : start] if index else "#"
        after = self.view[end : self.items[index + 1].start] if index + 1 < len(self.items) else "#"
        if self._starts_line(start) and self._ends_line(end):
            if spare is not None and spare > document.line_end(end):
                document.splice(spare, spare + 1, "")
            document.remove_lines(start, end)
            if spare is not None and spare < start:
                document.splice(spare, spare + 1, "")
        elif "#" not in after and (index == 0 or self._starts_line(start) or "#" in before):
            document.splice(start, end + len(after), "")
        elif "#" not in before:
            document.splice(start - len(before), end, "," if spare is None else "")
        else:
            for span in sorted([(start, end), *([] if spare is None else [(spare, spare + 1)])], reverse=True):
                document.splice(*span, "")

    def comment(self, index: int) -> str:
        start, end = self.items[index]
        return _comment(self.view, end) if self._starts_line(start) else ""

    def _insert_first(self, text: str, comment: str) -> None:
        opening, closing = self.brackets.start, self.brackets.end - 1
        margin = self._margin(opening)
        line = f"{margin}{'    ' if self.indent is None else self.indent}{text}{self.final_comma}{comment}"
        if "\n" in self.view[opening:closing]:
            self.document.insert_above(closing, line)
        elif self.indent is None:
            self.document.splice(opening + 1, closing, text + "," * self.is_tuple)
        else:
            self.document.splice(opening + 1, closing, f"\n{line}\n{margin}")

    def _insert_after(self, index: int, text: str, comment: str) -> None:
        end, comma = self.items[index].end, self._comma(index)
        model = next((item.start for item in self.items[index : index + 2] if self._starts_line(item.start)), None)
        if model is not None and self._ends_line(end) and (comma is None or comma < self.document.line_end(end)):
            self.document.insert_below(end, f"{self._margin(model)}{text}{'' if comma is None else ','}{comment}")
            if comma is None:
                self.document.splice(end, end, ",")
        else:
            self.document.splice(end, end, self._separator() + text)

    def _separator(self) -> str:
        if len(self.items) < 2:
            return self.separator
        between = self.view[self.items[-2].end : self.items[-1].start]
        if re.fullmatch(r" *, *", between):
            return between
        return ",\n" + self._margin(self.items[-1].start) if self._starts_line(self.items[-1].start) else self.separator

    def _comma(self, index: int) -> int | None:
        found = _COMMA.match(self.view, self.items[index].end)
        return found.end() - 1 if found else None

    def _starts_line(self, offset: int) -> bool:
        return not self.view[self.document.line_start(offset) : offset].strip()

    def _ends_line(self, offset: int) -> bool:
        return _REST_OF_LINE.match(self.view, offset) is not None

    def _margin(self, offset: int) -> str:
        start = self.document.line_start(offset)
        line = self.view[start : offset + 1]
        return self.document.text[start : start + len(line) - len(line.lstrip())]

    def _require_plain_gaps(self) -> None:
        edges = [self.brackets.start + 1, *(edge for item in self.items for edge in item), self.brackets.end - 1]
        if not all(_GAP.fullmatch(self.view, *gap) for gap in zip(edges[::2], edges[1::2], strict=True)):
            line = self.document.line_number(self.brackets.start)
            raise CannotEdit(f"{self.document.path}:{line}: the list holds more than items and commas")


@dataclass(frozen=True)
class Unwritten(ListLayout):
    """A list that the file does not have yet."""

    create: Callable[[str], None]  # writes it with its first item

    def insert(self, index: int, text: str, comment: str = "") -> None:
        self.create(text)


def _comment(view: str, offset: int) -> str:
    found = _REST_OF_LINE.match(view, offset)
    return found[1] or "" if found else ""


def _above_comments(document: Document, view: str, offset: int) -> int:
    """Comments right above an item stay with it, unless they head the whole file."""
    start = document.line_start(offset)
    while start and view[document.line_start(start - 1) : start].lstrip().startswith("#"):
        start = document.line_start(start - 1)
    return start or offset
