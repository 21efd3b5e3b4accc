"""The list in a requirements file."""

import re
from dataclasses import dataclass

from depgap.static import paths
from depgap.static.formats.spans import Span
from depgap.static.python.manifests.requirements_txt import logical_lines
from depgap.static.records import Scope
from depgap.tracer.repair.edits.document import Document
from depgap.tracer.repair.edits.layouts import Rows
from depgap.tracer.repair.edits.python.strings import Item, StringListing

_LOGICAL_LINE = re.compile(r"^[ \t]*(?=[^\s#])(?P<item>(?:(?![ \t]*#).*\\\n)*.*)", re.M)


@dataclass(frozen=True)
class _Lines(Rows):
    def insert(self, index: int, text: str, comment: str = "") -> None:
        # A backslash on the last line would join the new line to it.
        if index and self.document.text[: self.items[index - 1].end].rstrip("\n").endswith("\\"):
            index -= 1
        super().insert(index, text, comment)


def requirements_listing(document: Document, scope: Scope, folder: str) -> StringListing:
    items = []
    for line in _LOGICAL_LINE.finditer(document.text):
        written = re.sub(r"[ \t]+#.*\Z|[ \t]+\Z", "", line["item"]).removesuffix(
            "\n" * (line.end() == len(document.text))
        )
        text = next((text for _, text in logical_lines(line["item"])), "")
        items.append(Item(Span(line.start("item"), line.start("item") + len(written)), requirement_in(text)))
    layout = _Lines(document, [item.span for item in items])
    return StringListing(document, layout, items, scope, paths.relative(document.path, folder), pip_folder=folder)


def requirement_in(line: str) -> str | None:
    """None for a line that is one of pip's options."""
    return None if re.match(r"-(?!e|-editable)", line) else line
