"""The imports that TypeScript drops from its output, because their names are used only as types."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from depgap.static.node.scanner.sites import Scan, is_type_clause
from depgap.static.node.scanner.syntax import parse, text_of

_TYPE_PLACES = {"nested_type_identifier", "type_query", "implements_clause", "type_annotation", "type_arguments"}


def erased_imports(scan: Scan) -> set[str]:
    root = parse(scan.code, scan.grammar)
    statements: dict[str, list[Node]] = {}
    for statement in root.children:
        if source := statement.child_by_field_name("source"):
            statements.setdefault(text_of(source)[1:-1].decode(errors="replace"), []).append(statement)
    as_types, as_values = _names_used(root)
    bound = {specifier: _names_bound(own) for specifier, own in statements.items()}
    return {specifier for specifier, names in bound.items() if names & as_types and not names & as_values}


def _names_bound(statements: Sequence[Node]) -> set[bytes]:
    """Empty when one of them is kept whatever the file uses: a re-export, or an import for its side effects."""
    names: set[bytes] = set()
    for statement in statements:
        clause = text_of(statement).rpartition(b"from")[0][len(b"import") :]
        if is_type_clause(clause):
            continue
        if statement.type != "import_statement" or not clause:
            return set()
        names.update(re.findall(rb"(?<![\w$])([\w$]+)\s*(?:[,}]|$)", clause))
    return names


def _names_used(root: Node) -> tuple[set[bytes], set[bytes]]:
    """As types, and as values."""
    as_types: set[bytes] = set()
    as_values: set[bytes] = set()
    stack = [(node, False) for node in root.named_children if node.type != "import_statement"]
    while stack:
        node, in_type = stack.pop()
        kind = node.type
        if kind in ("type_identifier", "identifier", "shorthand_property_identifier"):
            (as_types if in_type or kind == "type_identifier" else as_values).add(text_of(node))
        else:
            in_type = in_type or kind in _TYPE_PLACES
            stack += [(child, in_type) for child in node.named_children]
    return as_types, as_values
