"""Finds the handlers that a function's callers have for an import that fails inside it."""

import ast
import re

from depgap.static.python.scanner.handlers import import_handler, is_broad
from depgap.static.python.scanner.trees import FUNCTIONS, is_try, last_name, statements


def handlers_around_calls(function: ast.FunctionDef, tree: ast.Module, text: str) -> list[ast.ExceptHandler]:
    """Those that name ImportError. Empty unless every use of the function in its file has one."""
    if not re.search("ImportError|ModuleNotFoundError", text):
        return []
    handler_by_call: dict[ast.Call, ast.ExceptHandler] = {}
    for statement in statements(tree.body, into_functions=True):
        if is_try(statement) and (handler := import_handler(statement)) and not is_broad(handler):
            handler_by_call |= dict.fromkeys(_calls(function.name, statement.body), handler)
    # Counted in the text, since the tree lacks the functions that have no handler.
    uses = len(re.findall(rf"\b{function.name}\b", text)) - 1 if handler_by_call else 0
    return list(handler_by_call.values()) if uses == len(handler_by_call) else []


def _calls(name: str, block: list[ast.stmt]) -> list[ast.Call]:
    """Without those in functions that the block only defines, which run when it is over."""
    calls = []
    pending: list[ast.AST] = list(block)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call) and last_name(node) == name:
            calls.append(node)
        if not isinstance(node, (*FUNCTIONS, ast.Lambda)):
            pending += ast.iter_child_nodes(node)
    return calls
