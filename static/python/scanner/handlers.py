"""What a `try` does about an import that fails in its body."""

import ast
import re
from collections.abc import Sequence
from typing import Literal

from depgap.static.python.scanner.trees import FUNCTIONS, last_name, statements

# How a block ends: it runs on, it leaves the function or loop, or it stops the program or its caller.
Ending = Literal["continues", "leaves", "stops"]

_IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
_CATCH_ALLS = frozenset({"Exception", "BaseException", "StandardError"})
_EXITS = frozenset({"exit", "_exit", "quit", "abort", "die", "fatal", "fail", "fail_json", "reraise", "raise_from"})
_RUNNERS = frozenset({"system", "run", "call", "check_call", "check_output", "Popen", "popen", "main", "pipmain"})
_SKIPS = frozenset({"skip", "skipTest", "SkipTest"})
_ROUTE_DECORATORS = frozenset({"route", "get", "post", "put", "patch", "delete", "api_route", "api_view"})
_REPORTS = frozenset(
    {"print", "write", "echo", "secho", "error", "exception", "critical", "print_exc", "print_exception", "input"}
)


def caught_names(caught: ast.expr | None) -> set[str]:
    if caught is None:
        return {"BaseException"}
    return {last_name(item) for item in (caught.elts if isinstance(caught, ast.Tuple) else [caught])}


def catches_import_error(caught: ast.expr | None) -> bool:
    return not caught_names(caught).isdisjoint(_IMPORT_ERRORS | _CATCH_ALLS)


def is_broad(handler: ast.ExceptHandler) -> bool:
    return caught_names(handler.type).isdisjoint(_IMPORT_ERRORS)


def import_handler(statement: ast.Try) -> ast.ExceptHandler | None:
    """The clause that a failed import would reach."""
    return next((handler for handler in statement.handlers if catches_import_error(handler.type)), None)


def suppresses_import_error(statement: ast.With) -> bool:
    for call in (item.context_expr for item in statement.items):
        if isinstance(call, ast.Call):
            name = last_name(call)
            if re.search(r"(?i)(try|optional|attempt)_?import", name):
                return True
            if re.search(r"(?i)suppress|ignor|raises", name) and any(map(catches_import_error, call.args)):
                return True
    return False


def imported_modules(block: Sequence[ast.stmt]) -> list[str]:
    """What a block imports when it runs. A relative or computed name is given as "."."""
    modules = []
    for statement in statements(block):
        if isinstance(statement, ast.Import):
            modules += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            modules.append("." if statement.level else statement.module or ".")
        elif isinstance(call := getattr(statement, "value", None), ast.Call) and is_import_call(call):
            modules.append(first_string(call) or ".")
    return modules


def is_import_call(call: ast.Call) -> bool:
    return last_name(call) in ("import_module", "__import__")


def first_string(call: ast.Call) -> str | None:
    first = call.args[0] if call.args else None
    return first.value if isinstance(first, ast.Constant) and isinstance(first.value, str) else None


class Endings:
    """Knows the file's own functions that exit or run pip, since handlers often call those."""

    def __init__(self, tree: ast.Module, text: str) -> None:
        self._may_install = "pip" in text and "install" in text
        self._functions = {node.name: node for node in tree.body if isinstance(node, FUNCTIONS)}

    def of(self, block: Sequence[ast.stmt], *, follow_calls: bool = True) -> Ending:
        for statement in block:
            ending = self._of_statement(statement, follow_calls)
            if ending != "continues":
                return ending
        return "continues"

    def _of_statement(self, statement: ast.stmt, follow_calls: bool) -> Ending:
        if isinstance(statement, ast.Raise):
            return "leaves" if last_name(statement.exc) in _SKIPS else "stops"
        if isinstance(statement, ast.Return | ast.Continue | ast.Break):
            return "leaves"
        if isinstance(statement, ast.Assert) and isinstance(statement.test, ast.Constant):
            return "continues" if statement.test.value else "stops"
        if isinstance(statement, ast.With):
            return self.of(statement.body, follow_calls=follow_calls)
        if isinstance(statement, ast.If):
            arms = {self.of(arm, follow_calls=follow_calls) for arm in (statement.body, statement.orelse)}
            return "continues" if "continues" in arms else "leaves" if "leaves" in arms else "stops"
        if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
            name = last_name(call)
            if name in _SKIPS:
                return "leaves"
            if follow_calls and self.of(self._body_called(call), follow_calls=False) == "stops":
                return "stops"
            receiver = last_name(call.func.value).lower() if isinstance(call.func, ast.Attribute) else ""
            if (name in _EXITS and "log" not in receiver) or (name == "error" and receiver.endswith("parser")):
                return "stops"
        return "continues"

    def installs(self, block: Sequence[ast.stmt], *, follow_calls: bool = True) -> bool:
        """Whether it runs pip, as opposed to telling the user to."""
        if not self._may_install:
            return False
        for call in (node for statement in block for node in ast.walk(statement) if isinstance(node, ast.Call)):
            if last_name(call) in _RUNNERS and re.search(r"(?s)pip.*\binstall\b", ast.dump(call)):
                return True
            if follow_calls and self.installs(self._body_called(call), follow_calls=False):
                return True
        return False

    def _body_called(self, call: ast.Call) -> list[ast.stmt]:
        function = self._functions.get(call.func.id) if isinstance(call.func, ast.Name) else None
        return function.body if function else []


def only_reports(block: Sequence[ast.stmt]) -> bool:
    """Whether a block does no more than print or log an error, and leave."""
    for statement in statements(block):
        if isinstance(statement, ast.Expr):
            if last_name(statement.value) not in _REPORTS | _EXITS:
                return False
        elif isinstance(statement, ast.Return):
            if not isinstance(statement.value, ast.Constant | ast.UnaryOp | None):
                return False
        elif not isinstance(statement, ast.Raise | ast.If | ast.Import):
            return False
    return True


def is_route(node: ast.AST) -> bool:
    decorators = node.decorator_list if isinstance(node, FUNCTIONS) else []
    return any(isinstance(one, ast.Call) and last_name(one) in _ROUTE_DECORATORS for one in decorators)


def answers_with_error(handler: ast.ExceptHandler) -> bool:
    """Whether it ends by raising, or by returning a server error's status or an `error` field."""
    last = handler.body[-1]
    if not isinstance(last, ast.Return):
        return isinstance(last, ast.Raise)
    values = (getattr(node, "attr", None) or getattr(node, "value", None) for node in ast.walk(last))
    return any(value in (500, "error", "HTTP_500_INTERNAL_SERVER_ERROR") for value in values)


def does_work(block: Sequence[ast.stmt]) -> bool:
    """Whether a block does more than import and take note of the result."""
    for statement in statements(block):
        if isinstance(statement, ast.For | ast.While | ast.With):
            return True
        value = getattr(statement, "value", None)
        if value and any(isinstance(node, ast.Call) and not is_import_call(node) for node in ast.walk(value)):
            return True
    return False
