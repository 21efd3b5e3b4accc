"""The lists in setuptools' setup.cfg."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from depgap.static.formats.document import Document
from depgap.static.formats.layouts import RowLayout, Unwritten
from depgap.static.python.manifests.edits.listing import Listing
from depgap.static.python.manifests.edits.strings import StringListing
from depgap.static.python.manifests.manifest import DependencyList, PythonManifest
from depgap.static.python.manifests.setup_cfg import SetupConfig

_EXPECTED = (
    DependencyList("pep508", "runtime", None, ("options", "install_requires")),
    DependencyList("pep508", "dev", "dev", ("options.extras_require", "dev")),
)


def setup_cfg_listings(document: Document, manifest: PythonManifest) -> Iterator[Listing]:
    config = SetupConfig(document.path, document.text)
    indented = re.search(r"[=:][ \t]*\n([ \t]+)\S", document.text)
    indent = indented[1] if indented else "    "

    def create(section: str, key: str, text: str) -> None:
        lines = f"{key} =\n{indent}{text}"
        if header := re.search(rf"(?m)^[ \t]*\[{re.escape(section)}\]", document.text):
            ends = (value[-1].span.end for value in config.options(section).values())
            document.insert_below(max(ends, default=header.start()), lines)
        else:
            document.append("\n" * (not document.text.endswith("\n\n")) + f"[{section}]\n{lines}")

    for listed in manifest.lists:
        first = config.options(listed.keys[0])[listed.keys[1]][0]
        after_key = len(document.text[: first.span.start].rstrip())
        spans = [item.span for item in listed.items or ()]
        yield StringListing(document, listed, _IniValue(document, spans, after_key, indent))
    for listed in _EXPECTED if "options" in config.sections or manifest.name else ():
        if listed.keys[1] not in config.options(listed.keys[0]):
            yield StringListing(document, listed, Unwritten(partial(create, *listed.keys)))


@dataclass(frozen=True)
class _IniValue(RowLayout):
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
