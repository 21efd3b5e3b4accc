"""Works out the values in a setup.py from its syntax tree. Nothing is executed.

Both arms of a condition are taken, so a list holds everything that it could hold on some machine.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from depgap.static.graph import reachable


class Text(NamedTuple):
    value: str
    line: int


class Unknown(NamedTuple):
    """Only running the file would tell. `strings` are the literals that went into it, such as a file's name."""

    line: int
    strings: tuple[str, ...] = ()
    call: ast.Call | None = None


class Display(NamedTuple):
    """A literal list or dict that went into a value, which is where an editor can change that value."""

    node: ast.List | ast.Tuple | ast.Set | ast.Dict
    certain: bool = True  # False when it is used only under a condition


Value: TypeAlias = "Text | Unknown | Display | list[Value] | dict[str, Value]"
SPREAD = "**"  # the key under which a dict keeps the part of it that is unknown
DISPLAYS = "{}"  # and the one under which it keeps its own displays

_SAME_ITEMS = ("list", "tuple", "set", "sorted", "frozenset")
_SAME_TEXT = ("split", "splitlines", "strip", "copy")
_MOST_ITEMS = 5000  # a few lines of `a += a` would otherwise fill the memory


class Values:
    def __init__(self, module: ast.Module) -> None:
        self._names: dict[str, Value] = {}
        self._functions = {node.name: node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)}
        self._calling: set[str] = set()
        self._aliases = {"setup"} | {
            node.asname for node in ast.walk(module) if isinstance(node, ast.alias) and node.name == "setup"
        }
        self.setup_calls: list[tuple[ast.Call, dict[str, Value]]] = []  # each with its keyword arguments
        self._is_certain = True
        self._run(module.body, conditional=False)
        for function in self._functions.values():
            if not self.setup_calls:
                self._run(function.body, conditional=False)

    def of(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value=str(value)):
                return Text(value, node.lineno)
            case ast.Constant(value=None):
                return []
            case ast.Name(id=name) if name in self._names:
                return self._names[name]
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return [Display(node), *(leaf for item in items for leaf in leaves(self.of(item)))][:_MOST_ITEMS]
            case ast.Starred(value=inner):
                return self.of(inner)
            case ast.Dict(keys=keys, values=values):
                return self._dict([self._key(key) if key else None for key in keys], values) | {DISPLAYS: Display(node)}
            case ast.IfExp(body=left, orelse=right):
                return _uncertain(_merged(self.of(left), self.of(right)))
            case ast.BinOp(left=left, op=ast.Add() | ast.BitOr(), right=right):
                return self._sum(self.of(left), self.of(right), node)
            case ast.Subscript(value=holder, slice=key):
                table = self.of(holder)
                if isinstance(table, dict) and self._key(key) in table:
                    return table[self._key(key)]
            case ast.Call():
                return self._call(node)
        return self._unknown(node)

    def _run(self, body: list[ast.stmt], *, conditional: bool) -> None:
        for statement in body:
            match statement:
                case ast.Assign(targets=targets, value=value):
                    for target in targets:
                        self._assign(target, self._as_reached(self.of(value)), merge=conditional)
                case ast.AnnAssign(target=target, value=ast.expr() as value):
                    self._assign(target, self._as_reached(self.of(value)), merge=conditional)
                case ast.AugAssign(target=target, value=value):
                    self._extend(target, self.of(value))
                case ast.Expr(
                    value=ast.Call(
                        func=ast.Attribute(value=target, attr="append" | "extend" | "insert" | "add"), args=[*_, value]
                    )
                ):
                    self._extend(target, self.of(value))
                case ast.Expr(value=ast.Call(func=ast.Attribute(value=target, attr="update")) as call):
                    self._extend(target, self._arguments(call))
                case ast.Expr(value=ast.Call() as call) | ast.Return(value=ast.Call() as call):
                    self._call(call)
                case ast.With(items=items, body=inner):
                    for item in items:
                        if item.optional_vars:
                            self._assign(item.optional_vars, self._unknown(item.context_expr), merge=False)
                    self._run(inner, conditional=conditional)
                case ast.For(target=target, iter=source, body=inner):
                    self._assign(target, self._unknown(source), merge=False)
                    self._branch(inner)
                case ast.If(test=test, body=inner, orelse=other):
                    self._branch(inner + other, is_taken=getattr(getattr(test, "left", None), "id", "") == "__name__")
                case ast.Try(body=inner, handlers=handlers, orelse=other, finalbody=last):
                    rescue = [line for handler in handlers for line in handler.body]
                    self._branch(inner + rescue + other + last)

    def _branch(self, body: list[ast.stmt], *, is_taken: bool = False) -> None:
        outer, self._is_certain = self._is_certain, self._is_certain and is_taken
        self._run(body, conditional=True)
        self._is_certain = outer

    def _as_reached(self, value: Value) -> Value:
        return value if self._is_certain else _uncertain(value)

    def _extend(self, target: ast.expr, value: Value) -> None:
        self._assign(target, _merged(self.of(target), self._as_reached(value)), merge=False)

    def _assign(self, target: ast.expr, value: Value, *, merge: bool) -> None:
        if isinstance(target, ast.Name):
            table, key = self._names, target.id
        elif isinstance(target, ast.Subscript) and isinstance(holder := self.of(target.value), dict):
            table, key = holder, self._key(target.slice)
            value = dict(value) if isinstance(value, dict) else value  # so that no table comes to hold itself
        else:
            return
        # Where a branch gives another value, neither is sure to be used.
        table[key] = _merged(_uncertain(table[key]), value) if merge and key in table else value

    def _key(self, node: ast.expr) -> str:
        key = self.of(node)
        return key.value if isinstance(key, Text) else SPREAD

    def _dict(self, keys: list[str | None], values: list[ast.expr]) -> dict[str, Value]:
        table: dict[str, Value] = {}
        for key, node in zip(keys, values, strict=True):
            value = self.of(node)
            table |= value if key is None and isinstance(value, dict) else {SPREAD if key is None else key: value}
        return table

    def _arguments(self, call: ast.Call) -> dict[str, Value]:
        keys = [None] * len(call.args) + [keyword.arg for keyword in call.keywords]
        return self._dict(keys, call.args + [keyword.value for keyword in call.keywords])

    def _sum(self, left: Value, right: Value, node: ast.expr) -> Value:
        if isinstance(left, Text) and isinstance(right, Text) and len(left.value) < _MOST_ITEMS:
            return Text(left.value + right.value, left.line)
        return self._unknown(node) if isinstance(left, Text) or isinstance(right, Text) else _merged(left, right)

    def _call(self, call: ast.Call) -> Value:
        name = called_name(call)
        if name in self._aliases and name not in self._functions:
            self.setup_calls.append((call, self._arguments(call)))
        elif name == "dict":
            return self._arguments(call)
        elif name in _SAME_ITEMS and len(call.args) == 1:
            return self.of(call.args[0])
        elif name in _SAME_TEXT and isinstance(call.func, ast.Attribute):
            value = self.of(call.func.value)
            if name == "split" and not call.args and isinstance(value, Text):
                return Text("\n".join(value.value.split()), value.line)
            return value
        elif name in self._functions and not call.args and not call.keywords and name not in self._calling:
            return self._result(self._functions[name], call)
        return self._unknown(call)

    def _result(self, function: ast.FunctionDef, call: ast.Call) -> Value:
        self._calling.add(function.name)  # never removed: one pass through each function bounds the work
        self._run(function.body, conditional=False)
        returned = [node.value for node in ast.walk(function) if isinstance(node, ast.Return) and node.value]
        if not returned or any(isinstance(node, ast.Call) and called_name(node) in self._aliases for node in returned):
            return self._unknown(call)
        result = self.of(returned[0])
        for node in returned[1:]:
            result = _uncertain(_merged(result, self.of(node)))
        return result

    def _called_by(self, function: str) -> list[str]:
        calls = (node for node in ast.walk(self._functions[function]) if isinstance(node, ast.Call))
        return [name for name in map(called_name, calls) if name in self._functions]

    def _unknown(self, node: ast.expr) -> Unknown:
        strings: list[str] = []
        defaults: list[str] = []  # from the functions that it calls, which count for less than their arguments
        for part in _in_order(node):
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                strings.append(part.value)
            elif isinstance(part, ast.Name) and part.id in self._names:
                known = self._names[part.id]
                strings += known.strings if isinstance(known, Unknown) else known[:1] if isinstance(known, Text) else ()
            elif isinstance(part, ast.Name) and part.id in self._functions:
                bodies = (_in_order(self._functions[name]) for name in reachable([part.id], self._called_by))
                inner = (leaf.value for body in bodies for leaf in body if isinstance(leaf, ast.Constant))
                defaults += [value for value in inner if isinstance(value, str)]
        return Unknown(
            node.lineno, tuple(dict.fromkeys(strings + defaults)), node if isinstance(node, ast.Call) else None
        )


def called_name(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def leaves(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [value]


def _merged(left: Value, right: Value) -> Value:
    if isinstance(left, dict) and isinstance(right, dict):
        shared = {key: _merged(left[key], right[key]) for key in left if key in right}
        return left | right | shared
    if isinstance(left, dict) or isinstance(right, dict):
        return _merged({SPREAD: left}, right) if isinstance(right, dict) else _merged(left, {SPREAD: right})
    return (leaves(left) + leaves(right))[:_MOST_ITEMS]


def _uncertain(value: Value, depth: int = 2) -> Value:
    """A dict is changed in place, since it may have other names."""
    if isinstance(value, dict) and depth:
        value.update({key: _uncertain(inner, depth - 1) for key, inner in value.items()})
    elif isinstance(value, list):
        return [_uncertain(leaf, 0) for leaf in value]
    return Display(value.node, False) if isinstance(value, Display) else value


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _in_order(child)
