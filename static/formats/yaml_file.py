"""YAML as PyYAML's nodes, which keep their positions, and keep `3.10` from becoming a number."""

import yaml
from yaml import CollectionNode, MappingNode, Node, SequenceNode

from depgap.static.formats.spans import Span
from depgap.static.model.errors import InputError
from depgap.static.model.records import Location


def parse_yaml(path: str, text: str) -> Node | None:
    try:
        node: Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        at = Location(path, error.problem_mark.line + 1 if error.problem_mark else 0)
        raise InputError(f"{at}: not valid YAML: {error.problem}", "Fix that line.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML", "Save it as UTF-8, without control characters.") from error
    return node


def member(node: Node | None, key: str) -> tuple[Node, Node] | None:
    """The key and its value."""
    pairs = node.value if isinstance(node, MappingNode) else []
    return next(((name, value) for name, value in pairs if name.value == key), None)


def items_of(path: str, node: Node) -> list[Node]:
    """A key without a value counts as an empty list."""
    if not isinstance(node, SequenceNode) and not is_null(node):
        raise InputError(f"{path}:{line_of(node)}: expected a list", "Start each entry with `- `.")
    return node.value if isinstance(node, SequenceNode) else []


def is_null(node: Node) -> bool:
    return node.tag.endswith(":null")


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def span_of(node: Node) -> Span:
    last = node
    # A block's own end lies at the next token, past any comments. An alias leads back up, and may form a cycle.
    while isinstance(last, CollectionNode) and not last.flow_style:
        inner = last.value[-1][1] if isinstance(last, MappingNode) else last.value[-1]
        if inner.start_mark.index <= last.start_mark.index:
            break
        last = inner
    return Span(node.start_mark.index, last.end_mark.index)
