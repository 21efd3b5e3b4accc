"""What a file does when a package fails to load, and the flags in which it notes that."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from tree_sitter import Node

from depgap.static.model.records import Guard
from depgap.static.node.scanner.syntax import lineage, parse, text_of, token_at

_STOPS = re.compile(rb"\bthrow\b|process\.(exit\(\s*[^0\s)]|exitCode\s*=|abort)|\breject\(")
_EXPECTS_ABSENCE = re.compile(rb"MODULE_NOT_FOUND")
_REPORTS = re.compile(rb"console\.error|\.(error|fatal)\(|\bnext\(|status\(5|\b(e|err|error)\.(message|stack)")
_SHRUGS = re.compile(
    rb"(?i)optional|fall(ing|s)? ?back|skip|disabled|without|instead|not (available|installed)"
    rb"|continuing|using (an? |the )?(in.)?(memory|mock|default|local)"
)
_TRIES_TO_LOAD = re.compile(rb"try\s*\{[^{}]{0,300}?\b(?:require|import)(?:\.meta)?(?:\.resolve)?\s*\(")
_ASSIGNED = re.compile(rb"(?<!const )(?<!let )(?<![\w$])([\w$]+)\s*=(?![=>])")
_MOST_TRIES = 50
_SHORT_FUNCTION = 3  # statements


def guard_of_promise(call: Node) -> Guard:
    if handler := _rejection_handler(call):
        return "raises" if _STOPS.search(handler) else "fallback"
    return "none"


def _rejection_handler(call: Node) -> bytes:
    function, arguments = call.child_by_field_name("function"), call.child_by_field_name("arguments")
    method = text_of(function.child_by_field_name("property")) if function else b""
    handlers = arguments.named_children[method == b"then" :] if arguments and method in (b"catch", b"then") else []
    return text_of(handlers[0]) if handlers else b""


def guard_of_try(statement: Node, body: Node) -> Guard:
    handler = text_of(statement.child_by_field_name("handler"))
    if not handler:
        return "none"
    if _EXPECTS_ABSENCE.search(handler) and re.search(
        rb"!==?\s*['\"]\w*MODULE_NOT_FOUND|\belse\s*\{?\s*throw", handler
    ):
        return "fallback"  # it throws only the other errors
    steps = sum(child.type != "comment" for child in body.named_children)
    if _STOPS.search(handler):
        return "raises" if steps <= 3 or b"install" in handler else "none"
    # JavaScript's catch names no error. Around a whole job, one that reports a failure is a catch-all.
    return "none" if steps > 1 and _REPORTS.search(handler) and not _SHRUGS.search(handler) else "fallback"


@lru_cache(maxsize=8)
def presence_flags(code: bytes, grammar: str) -> frozenset[bytes]:
    """The variables and functions that say whether something could be loaded."""
    flags: set[bytes] = set()
    for match in islice(_TRIES_TO_LOAD.finditer(code), _MOST_TRIES):
        statement = token_at(parse(code, grammar), match.start()).parent
        body = statement.child_by_field_name("body") if statement and statement.type == "try_statement" else None
        if statement and body and guard_of_try(statement, body) == "fallback":
            flags.update(_ASSIGNED.findall(text_of(statement)), _names_of_result(statement))
    return frozenset(flags)


def _names_of_result(statement: Node) -> Iterator[bytes]:
    """Where a function does little but try: its name, or that of the variable which gets it or its answer."""
    if statement.parent and statement.parent.named_child_count <= _SHORT_FUNCTION:
        for parent, _ in lineage(statement):
            if parent.type in ("variable_declarator", "function_declaration", "method_definition"):
                yield text_of(parent.child_by_field_name("name"))
                return
