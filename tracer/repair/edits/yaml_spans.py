"""Where the parts of a YAML document stand."""

import yaml

from depgap.static.formats.spans import Span
from depgap.tracer.repair.changes import CannotEdit
from depgap.tracer.repair.edits.document import Document
from depgap.tracer.repair.edits.layouts import Commas, Layout, Rows


def compose(document: Document) -> yaml.Node | None:
    try:
        node: yaml.Node | None = yaml.compose(document.legible, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise CannotEdit(f"{document.path} is not valid YAML, or would not be after the edit") from error
    return node


def member(node: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    """The key and its value."""
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next(((name, value) for name, value in pairs if name.value == key), None)


def span_of(node: yaml.Node) -> Span:
    last = node
    # A block's own end lies at the next token, past any comments.
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    return Span(node.start_mark.index, last.end_mark.index)


def layout_of(document: Document, key: yaml.Node, value: yaml.Node, bullet: str) -> Layout:
    """For the sequence or mapping under a key, which may have no value yet."""
    parts = value.value if isinstance(value, yaml.CollectionNode) else []
    pairs = parts if isinstance(value, yaml.MappingNode) else [(part, part) for part in parts]
    spans = [Span(span_of(first).start, span_of(last).end) for first, last in pairs]
    is_shared = any(span.start < key.end_mark.index for span in spans) or document.text.startswith(
        "&", value.start_mark.index
    )
    if is_shared or (isinstance(value, yaml.ScalarNode) and value.value):
        raise CannotEdit(f"{document.path}:{key.start_mark.line + 1}: `{key.value}` is not written out in its place")
    if isinstance(value, yaml.CollectionNode) and value.flow_style:
        return Commas(document, document.text, span_of(value), spans, indent=None)
    return Rows(document, spans, key.end_mark.index, " " * (key.start_mark.column + 2) + bullet)
