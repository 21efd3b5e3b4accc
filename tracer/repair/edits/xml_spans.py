"""Where the elements of an XML document stand, and how one goes in or out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from depgap.tracer.repair.edits.document import Document

_MARKUP = re.compile(
    r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<![^>]*>"
    r"""|<(?P<closes>/?)(?P<tag>[^\s/>]+)(?:"[^"]*"|'[^']*'|[^>"'])*?(?P<empty>/?)>""",
    re.DOTALL,
)
_REST_OF_LINE = re.compile(r"[ \t]*(?:<!--(?:(?!-->).)*-->[ \t]*)?$", re.M)


@dataclass
class Node:
    tag: str
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    text: str = ""
    children: list["Node"] = field(default_factory=list)

    def all(self, path: str) -> list["Node"]:
        found = [self]
        for tag in path.split("/"):
            found = [child for node in found for child in node.children if child.tag == tag]
        return found

    def value(self, tag: str) -> str:
        return next((node.text for node in self.all(tag)), "")


def scan(text: str) -> Node:
    """The root element. The text must be well-formed."""
    stack = [Node("", 0, 0)]
    for markup in (found for found in _MARKUP.finditer(text) if found["tag"]):
        if not markup["closes"]:
            stack[-1].children.append(Node(markup["tag"].rpartition(":")[2], *markup.span()))
            stack.append(stack[-1].children[-1])
        if markup["closes"] or markup["empty"]:
            node = stack.pop()
            node.inner_end, node.end = markup.start() if markup["closes"] else markup.end(), markup.end()
            if not node.children:
                node.text = re.sub(r"(?s)<!--.*?-->", "", text[node.inner_start : node.inner_end]).strip()
    return stack[0].children[0]


def insert(document: Document, parent: Node, index: int, lines: Sequence[str], unit: str) -> None:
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


def remove(document: Document, node: Node) -> None:
    if document.starts_line(node.start) and _REST_OF_LINE.match(document.text, node.end):
        document.remove_lines(node.start, node.end)
    else:
        document.splice(node.start, node.end, "")
