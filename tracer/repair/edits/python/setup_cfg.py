"""The lists in setuptools' setup.cfg."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from depgap.static.formats.spans import Span
from depgap.static.python.manifests.requirement import extra_scope
from depgap.static.records import Scope
from depgap.tracer.repair.edits.document import Document
from depgap.tracer.repair.edits.layouts import Rows, Unwritten
from depgap.tracer.repair.edits.python.listing import Listing
from depgap.tracer.repair.edits.python.strings import Item, StringListing

_EXTRAS = "options.extras_require"
_SECTION = re.compile(r"^\[(.+)\].*((?:\n(?!\[).*)*)", re.M)
# A value goes on over indented lines, with blank lines and comments between them.
_OPTION = re.compile(r"^([^\s#;\[][^=:\n]*?)[ \t]*[=:](.*(?:(?:\n[ \t]*(?:[#;].*)?)*\n[ \t]+[^\s#;].*)*)", re.M)
_LINE = re.compile(r"[ \t]*([^\s#;].*?)(?:[ \t]+#.*|[ \t]*)$")
# On one line a semicolon separates requirements, unless a marker follows it.
_PART = re.compile(r"""[^\s;](?:[^;]|;(?=[^;]*["']))*""")


def setup_cfg_listings(document: Document) -> Iterator[Listing]:
    config = _Config(document)
    is_setuptools = "options" in config.sections or "name" in config.options("metadata")
    wanted: list[tuple[str, str, Scope, str | None]] = [("options", "install_requires", "runtime", None)]
    wanted += [(_EXTRAS, extra, extra_scope(extra), extra) for extra in {**config.options(_EXTRAS), "dev": None}]
    wanted += [("options", "tests_require", "dev", "test")] if "tests_require" in config.options("options") else []
    for section, key, scope, group in wanted:
        option = config.options(section).get(key)
        if option is None and is_setuptools:
            listing = StringListing(document, Unwritten(partial(config.create, section, key)), [], scope, group)
            listing.exists = False
            yield listing
        elif option and not option[2].strip().startswith("file:"):
            items = list(_items(document, option.start(2), option[2]))
            layout = _Value(document, [item.span for item in items], option.start(2), config.indent)
            yield StringListing(document, layout, items, scope, group)


def _items(document: Document, start: int, value: str) -> Iterator[Item]:
    for line in value.split("\n"):
        if content := _LINE.match(document.text, start, start + len(line)):
            for part in _PART.finditer(document.text, *content.span(1)):
                text = part[0].rstrip()
                yield Item(Span(part.start(), part.start() + len(text)), None if text.startswith("%(") else text)
        start += len(line) + 1


class _Config:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.sections = {found[1]: found for found in _SECTION.finditer(document.text)}
        indented = re.search(r"[=:][ \t]*\n([ \t]+)\S", document.text)
        self.indent = indented[1] if indented else "    "

    def options(self, section: str) -> dict[str, re.Match[str]]:
        found = (
            _OPTION.finditer(self._document.text, *self.sections[section].span(2)) if section in self.sections else ()
        )
        return {(one[1].replace("-", "_") if section == "options" else one[1]).lower(): one for one in found}

    def create(self, section: str, key: str, text: str) -> None:
        lines = f"{key} =\n{self.indent}{text}"
        if section in self.sections:
            last = max(
                (option.end() for option in self.options(section).values()), default=self.sections[section].start()
            )
            self._document.insert_below(last, lines)
        else:
            self._document.append("\n" * (not self._document.text.endswith("\n\n")) + f"[{section}]\n{lines}")


@dataclass(frozen=True)
class _Value(Rows):
    """An item may share its line with the key, or with other items."""

    def insert(self, index: int, text: str, comment: str = "") -> None:
        if not self.items or not self._shares_line(max(index - 1, 0)):
            super().insert(index, text, comment)
        elif len(self.items) > 1 and "\n" not in self.document.text[self.items[0].start : self.items[-1].end]:
            offset, joined = (self.items[index - 1].end, f"; {text}") if index else (self.items[0].start, f"{text}; ")
            self.document.splice(offset, offset, joined)
        elif index:
            self.document.insert_below(self.items[index - 1].end, self._indent() + text + comment)
        else:
            self.document.splice(self.items[0].start, self.items[0].start, f"{text}{comment}\n{self._indent()}")

    def remove(self, index: int) -> None:
        document, (start, end) = self.document, self.items[index]
        if self._on_one_line(index, index + 1):
            document.splice(start, self.items[index + 1].start, "")
        elif self._on_one_line(index - 1, index):
            document.splice(self.items[index - 1].end, end, "")
        elif self._shares_line(index):
            document.splice(self.below or 0, document.line_end(end), "")
        else:
            super().remove(index)
            first = self.items[0]
            # setuptools would split a value of one line at the semicolon of its marker.
            if (
                len(self.items) == 2
                and index
                and self._shares_line(0)
                and ";" in document.text[first.start : first.end]
            ):
                document.splice(self.below or 0, first.start, "\n" + self.prefix)

    def _shares_line(self, index: int) -> bool:
        return not self.document.starts_line(self.items[index].start)

    def _on_one_line(self, left: int, right: int) -> bool:
        if left < 0 or right >= len(self.items):
            return False
        return "\n" not in self.document.text[self.items[left].end : self.items[right].start]

    def _indent(self) -> str:
        return self.document.indent_at(self.items[-1].start) or self.prefix
