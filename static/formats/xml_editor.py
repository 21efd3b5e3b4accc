"""Puts elements into an XML document and takes them out."""

import re
from collections.abc import Sequence

from depgap.static.formats.document import Document
from depgap.static.formats.xml_file import Element

_REST_OF_LINE = re.compile(r"[ \t]*(?:<!--(?:(?!-->).)*-->[ \t]*)?$", re.M)


def insert(document: Document, parent: Element, index: int, lines: Sequence[str], unit: str) -> None:
    """An element among the parent's children. Each tab that starts one of its lines stands for a level."""
    text, siblings = document.text, parent.children
    model = siblings[max(index - 1, 0)] if siblings else None
    margin = document.indent_at(model.start) if model else document.indent_at(parent.start) + unit
    block = "\n".join(margin + line.replace("\t", unit) for line in lines)
    after = siblings[index - 1].end if index else parent.inner_start
    is_spaced = len(siblings) > 1 and re.search(r"\n[ \t]*\n", text[siblings[-2].end : siblings[-1].start]) is not None
    closing = f"\n{document.indent_at(parent.start)}"
    if parent.inner_start == parent.end:
        document.splice(parent.end - 2, parent.end, f">\n{block}{closing}</{parent.tag}>")
    elif (
        model is None
        and not text[parent.inner_start : parent.inner_end].strip(" \t")
        and document.starts_line(parent.start)
    ):
        document.splice(parent.inner_start, parent.inner_end, f"\n{block}{closing}")
    elif not _REST_OF_LINE.match(text, after):
        document.splice(after, after, "".join(line.strip() for line in lines))
    else:
        if model and model.children and "\n" not in text[model.start : model.end]:
            block = margin + "".join(line.strip() for line in lines)
        document.insert_below(after, "\n" * (is_spaced and index > 0) + block + "\n" * (is_spaced and index == 0))


def remove(document: Document, node: Element) -> None:
    if document.starts_line(node.start) and _REST_OF_LINE.match(document.text, node.end):
        document.remove_lines(node.start, node.end)
    else:
        document.splice(node.start, node.end, "")
