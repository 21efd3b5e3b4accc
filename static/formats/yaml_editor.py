"""Puts items into the sequences and mappings of a YAML document and takes them out."""

import yaml

from depgap.static.formats.document import Document
from depgap.static.formats.layouts import Commas, ListLayout, RowLayout
from depgap.static.formats.spans import Span
from depgap.static.formats.yaml_file import line_of, span_of
from depgap.static.model.changes import CannotEdit


def layout_of(document: Document, pair: tuple[yaml.Node, yaml.Node], bullet: str) -> ListLayout:
    """For the sequence or mapping under a key, which may have no value yet."""
    key, value = pair
    parts = value.value if isinstance(value, yaml.CollectionNode) else []
    pairs = parts if isinstance(value, yaml.MappingNode) else [(part, part) for part in parts]
    spans = [Span(span_of(first).start, span_of(last).end) for first, last in pairs]
    is_shared = any(span.start < key.end_mark.index for span in spans) or document.text.startswith(
        "&", value.start_mark.index
    )
    if is_shared or (isinstance(value, yaml.ScalarNode) and value.value):
        raise CannotEdit(f"{document.path}:{line_of(key)}: `{key.value}` is not written out in its place")
    if isinstance(value, yaml.CollectionNode) and value.flow_style:
        return Commas(document, document.text, span_of(value), spans, indent=None)
    return RowLayout(document, spans, key.end_mark.index, " " * (key.start_mark.column + 2) + bullet)
