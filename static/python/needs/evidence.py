"""Finds the places in a file that fit a row of the table."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from depgap.static.knowledge.tables import matches
from depgap.static.model.records import Location
from depgap.static.python.needs.bindings import OWN, Bindings
from depgap.static.python.needs.table import NeedRow
from depgap.static.python.needs.values import ProjectValues, Value, ValueSearch
from depgap.static.python.scanner.handlers import is_broad
from depgap.static.python.scanner.trees import FUNCTIONS, is_try, last_name

_HOLDS_DATA = re.compile(r"(?i)df|frame|fig|table")


class Trigger(NamedTuple):
    what: str  # the function or the setting
    at: Location
    value: Value | None = None
    # What a broad `try` around it does about a failure: it has another way, or it only reports the error.
    is_retried: bool = False
    is_only_caught: bool = False
    is_base_class: bool = False


class EvidenceSearch:
    def __init__(self, values: ProjectValues, is_foreign: Callable[[str], bool]) -> None:
        """`is_foreign` tells a top-level module that is not the project's own."""
        self._values, self._is_foreign = values, is_foreign

    def uses(self, row: NeedRow, name: str, file: str, *, imports_host: bool) -> Iterator[Trigger]:
        bindings = self._values.bindings(file)
        for node in bindings.references(name):
            parent = bindings.parents[node]
            call = parent if isinstance(parent, ast.Call) and parent.func is node else None
            is_used = call or (name[0].isupper() and _is_instantiated(node, bindings, row))
            if not is_used or not self._is_meant(row, name, node, bindings, imports_host):
                continue
            found = Trigger(name, Location(file, node.end_lineno or node.lineno), None, *_handling(node, bindings))
            found = found._replace(is_base_class=isinstance(parent, ast.ClassDef))
            if call and not _given(call).isdisjoint((*row.absent, "**") if row.absent else ()):
                continue
            # A method's object may have been given the argument when it was made.
            receiver = node.value if isinstance(node, ast.Attribute) else None
            if row.absent and receiver and _is_made_with(receiver, row.absent, bindings):
                continue
            if row.is_async and not isinstance(bindings.parents.get(parent), ast.AsyncFunctionDef):
                continue
            if not (row.arguments or row.values or row.schemes):
                yield found
            elif call:
                # A URL under an `if` is one choice among several, while a parser is needed once its call is reached.
                values = ValueSearch(self._values, None if row.schemes else call).of_call(call, file)
                yield from (found._replace(value=value) for value in _fitting(row, values))

    def settings(self, row: NeedRow, name: str, file: str) -> Iterator[Trigger]:
        bindings = self._values.bindings(file)
        for node in bindings.named.get(name, ()):
            for key, given in _assigned(node, bindings):
                found = Trigger(name, Location(file, given.lineno))
                values = [one._replace(key=one.key or key) for one in ValueSearch(self._values).of(given, file)]
                yield from (found._replace(value=value) for value in _fitting(row, values))

    def _is_meant(self, row: NeedRow, name: str, node: ast.expr, bindings: Bindings, imports_host: bool) -> bool:
        origins = bindings.origins(node)
        if any(matches(origin, row.uses) for origin in origins):
            return True
        if f".{name}" not in row.uses or not isinstance(node, ast.Attribute):
            return False
        roots = {origin.partition(".")[0] for origin in origins}
        if not roots.isdisjoint(row.hosts):
            return True
        if OWN in roots or any(map(self._is_foreign, roots)) or self._values.text.files_with(f"def {name}("):
            return False
        return imports_host or _HOLDS_DATA.search(last_name(node.value)) is not None


def _is_made_with(receiver: ast.expr, arguments: Sequence[str], bindings: Bindings) -> bool:
    assigned = (given for node in bindings.named.get(last_name(receiver), ()) for _, given in _assigned(node, bindings))
    return any(isinstance(one, ast.Call) and not _given(one).isdisjoint(arguments) for one in (receiver, *assigned))


def _fitting(row: NeedRow, values: list[Value]) -> list[Value]:
    values = [value for value in values if not row.arguments or value.key in row.arguments]
    later = [value for value in values if value.is_item][1:] if row.is_first else []
    fitting = [value for value in values if value not in later and row.fits(value.text)]
    is_any_choice = len(fitting) == len(values) > 1 and not any(value.is_item for value in values)
    if row.arguments and (is_any_choice or row.values[:1] == ("*",)):
        return [value._replace(doubt="") for value in fitting]
    return fitting


def _given(call: ast.Call) -> set[str]:
    return {*map(str, range(len(call.args))), *(keyword.arg or "**" for keyword in call.keywords)}


def _is_instantiated(node: ast.expr, bindings: Bindings, row: NeedRow) -> bool:
    """Whether a class is a base class, is handed to a function, or annotates what a framework will make."""
    for owner, child in bindings.above(node):
        if isinstance(owner, ast.Call):
            return child is not owner.func and last_name(owner) not in ("isinstance", "issubclass", "cast")
        if isinstance(owner, ast.ClassDef):
            return True
        if isinstance(owner, ast.arg | ast.AnnAssign):
            return row.is_type and child is owner.annotation
        if isinstance(owner, ast.Subscript) and last_name(owner.value) == "Annotated":
            return row.is_type
        if not isinstance(owner, ast.Subscript | ast.Tuple | ast.BinOp | ast.keyword):
            break
    return False


def _assigned(node: ast.AST, bindings: Bindings) -> Iterator[tuple[str, ast.expr]]:
    """What a setting is given where its name is spelled, with the key beneath it that is set, if any."""
    if isinstance(node, ast.keyword):
        yield "", node.value
        return
    key = ""
    for owner, child in bindings.above(node):
        if isinstance(owner, ast.Subscript):
            key = str(owner.slice.value) if child is owner.value and isinstance(owner.slice, ast.Constant) else ""
            continue
        if isinstance(owner, ast.Attribute) and owner.attr in ("append", "extend", "insert", "update"):
            call = bindings.parents[owner]
            yield from ((key, one) for one in (call.args[-1:] if isinstance(call, ast.Call) else ()))
        elif isinstance(owner, ast.Assign | ast.AnnAssign | ast.AugAssign) and owner.value not in (child, None):
            assert owner.value
            yield key, owner.value
        elif isinstance(owner, ast.Dict):
            yield from (("", value) for name, value in zip(owner.keys, owner.values, strict=True) if name is child)
        return


def _handling(node: ast.expr, bindings: Bindings) -> tuple[bool, bool]:
    verb = last_name(node).partition("_")[0]
    for owner, child in bindings.above(node):
        if isinstance(owner, FUNCTIONS):
            break
        if is_try(owner) and child in owner.body and owner.handlers:
            inside = [
                one for handler in owner.handlers for one in ast.walk(handler) if isinstance(one, ast.Call | ast.Raise)
            ]
            if any(last_name(one).partition("_")[0] == verb for one in inside):
                return True, False
            return False, bool(inside) and all(map(is_broad, owner.handlers))
    return False, False
