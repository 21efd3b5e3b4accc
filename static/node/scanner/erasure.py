"""The imports that TypeScript drops from its output, because their names are used only as types."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from tree_sitter import Node

from depgap.static.node.scanner.sites import Scan, is_type_clause
from depgap.static.node.scanner.syntax import parse, text_of
from depgap.static.node.specifiers import package_of

_TYPE_PLACES = {"nested_type_identifier", "type_query", "implements_clause", "type_annotation", "type_arguments"}


def erased_imports(scan: Scan) -> set[str]:
    root = parse(scan.code, scan.grammar)
    statements: dict[str, list[Node]] = {}
    for statement in root.children:
        if source := statement.child_by_field_name("source"):
            statements.setdefault(text_of(source)[1:-1].decode(errors="replace"), []).append(statement)
    bound = {specifier: _names_bound(own) for specifier, own in statements.items() if package_of(specifier)}
    as_types, as_values = _names_used(root, scan.code, set().union(*bound.values()))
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


def _names_used(root: Node, code: bytes, names: set[bytes]) -> tuple[set[bytes], set[bytes]]:
    """As types, and as values. Only the parts of the tree whose text holds one of `names` are visited."""
    offsets = [word.start() for word in re.finditer(rb"[\w$]+", code) if word[0] in names]
    as_types: set[bytes] = set()
    as_values: set[bytes] = set()
    stack = [(node, False) for node in root.named_children if node.type != "import_statement"]
    while stack:
        node, in_type = stack.pop()
        kind = node.type
        if kind in ("type_identifier", "identifier", "shorthand_property_identifier"):
            (as_types if in_type or kind == "type_identifier" else as_values).add(text_of(node))
        elif bisect_left(offsets, node.start_byte) < bisect_left(offsets, node.end_byte):
            in_type = in_type or kind in _TYPE_PLACES
            stack += [(child, in_type) for child in node.named_children]
    return as_types, as_values
