"""What the names of one file stand for, as far as its imports, assignments and annotations tell."""

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple

from depgap.static.python.scanner.trees import FUNCTIONS, last_name
from depgap.static.python_syntax import try_parse

OWN = "<own>"  # the origin of a class that the file defines


class Binding(NamedTuple):
    kind: Literal["import", "value", "default", "type", "definition", "unknown"]
    node: ast.AST
    imported: str = ""  # the qualified name, with leading dots if it is relative


class Bindings:
    """Takes no account of order: a name may stand for anything that its scope binds it to."""

    def __init__(self, text: str) -> None:
        tree = try_parse(text)
        if tree is None:
            from depgap.static.python.scanner.recover import recover

            tree = recover(text)
        self.tree = tree
        self.parents: dict[ast.AST, ast.AST] = {}
        self.named: dict[str, list[ast.AST]] = {}  # each name, attribute, keyword and string, by what it spells
        self.constants: dict[str, list[ast.expr]] = {}  # what the module and its classes assign
        self._bound: dict[tuple[ast.AST, str], list[Binding]] = {}
        self._starred: list[str] = []
        self._aliases: dict[str, str] = {}
        pending: list[tuple[ast.AST, ast.AST]] = [(tree, tree)]
        for node, scope in pending:
            self._note(node, scope)
            inner = node if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Lambda)) else scope
            for child in ast.iter_child_nodes(node):
                if child._fields:  # the others, such as operators, are shared and say nothing
                    self.parents[child] = node
                    pending.append((child, inner))

    def above(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each node around it, the nearest first, with the child that leads there."""
        while parent := self.parents.get(node):
            yield parent, node
            node = parent

    def references(self, name: str) -> list[ast.expr]:
        """The names and attributes that may mean something of that name, under any alias."""
        spellings = [name, *(alias for alias, original in self._aliases.items() if original == name)]
        nodes = (node for spelling in spellings for node in self.named.get(spelling, ()))
        return [node for node in nodes if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)]

    def of(self, node: ast.expr) -> list[Binding]:
        """For a name, or an attribute of `self`."""
        if isinstance(node, ast.Attribute):
            return self._bound.get((self.tree, f"self.{node.attr}"), []) if last_name(node.value) == "self" else []
        in_function = False
        for scope, child in self.above(node):
            if isinstance(scope, FUNCTIONS) and not isinstance(child, ast.stmt):
                continue  # decorators, defaults and annotations are evaluated outside
            is_hidden = in_function and isinstance(scope, ast.ClassDef)
            if not is_hidden and (found := self._bound.get((scope, last_name(node)))):
                return found
            in_function = in_function or isinstance(scope, FUNCTIONS)
        return [Binding("import", node, f"{module}.{last_name(node)}") for module in self._starred]

    def origins(self, node: ast.AST | None, seen: set[int] | None = None) -> set[str]:
        """Where an expression comes from, without calls and subscripts: `pandas.read_csv.plot`. Empty if unknown."""
        seen = set() if seen is None else seen
        if isinstance(node, ast.Call):
            return self.origins(node.func, seen)
        if isinstance(node, ast.Subscript) and last_name(node.value) in ("Optional", "Annotated"):
            return self.origins(node.slice.elts[0] if isinstance(node.slice, ast.Tuple) else node.slice, seen)
        if isinstance(node, ast.Subscript | ast.Await):
            return self.origins(node.value, seen)
        if isinstance(node, ast.BinOp):
            return self.origins(node.left, seen)
        if not isinstance(node, ast.Name | ast.Attribute):
            return set()
        bindings = self.of(node)
        if not bindings and isinstance(node, ast.Attribute):
            return {f"{origin}.{node.attr}" for origin in self.origins(node.value, seen)}
        fresh = [binding for binding in bindings if binding.imported or id(binding) not in seen]
        seen.update(map(id, fresh))
        return {origin for binding in fresh for origin in self._origins_of(binding, seen)}

    def _origins_of(self, binding: Binding, seen: set[int]) -> set[str]:
        node = binding.node
        if binding.kind == "import":
            return {binding.imported}
        if isinstance(node, ast.ClassDef):
            return {OWN}
        if isinstance(node, FUNCTIONS):
            return {origin for one in (node.returns, *returned_by(node)) for origin in self.origins(one, seen)}
        return set() if binding.kind == "unknown" else self.origins(node, seen)

    def _bind(self, scope: ast.AST, target: ast.AST | str, binding: Binding) -> None:
        if isinstance(target, ast.Attribute) and last_name(target.value) == "self":
            scope, target = self.tree, f"self.{target.attr}"
        elif isinstance(target, ast.Name):
            target = target.id
            if binding.kind == "value" and isinstance(scope, ast.Module | ast.ClassDef):
                assert isinstance(binding.node, ast.expr)
                self.constants.setdefault(target, []).append(binding.node)
        if isinstance(target, str):
            self._bound.setdefault((scope, target), []).append(binding)
        for part in target.elts if isinstance(target, ast.Tuple | ast.List) else ():
            self._bind(scope, part, Binding("unknown", part))

    def _note(self, node: ast.AST, scope: ast.AST) -> None:
        if isinstance(node, ast.Name | ast.Attribute):
            self.named.setdefault(last_name(node), []).append(node)
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                self.named.setdefault(node.value, []).append(node)
        elif isinstance(node, ast.keyword):
            self.named.setdefault(node.arg or "**", []).append(node)
        elif isinstance(node, ast.Assign):
            for target in node.targets:
                self._bind(scope, target, Binding("value", node.value))
        elif isinstance(node, ast.AnnAssign | ast.AugAssign | ast.NamedExpr):
            if isinstance(node, ast.AnnAssign):
                self._bind(scope, node.target, Binding("type", node.annotation))
            if node.value:
                self._bind(scope, node.target, Binding("value", node.value))
        elif isinstance(node, ast.withitem) and node.optional_vars:
            self._bind(scope, node.optional_vars, Binding("value", node.context_expr))
        elif isinstance(node, ast.For | ast.AsyncFor | ast.comprehension):
            self._bind(scope, node.target, Binding("unknown", node))
        elif isinstance(node, ast.arg):
            self._bind(
                scope, node.arg, Binding("type", node.annotation) if node.annotation else Binding("unknown", node)
            )
        elif isinstance(node, ast.arguments):
            positional = zip(reversed([*node.posonlyargs, *node.args]), reversed(node.defaults), strict=False)
            for parameter, default in (*positional, *zip(node.kwonlyargs, node.kw_defaults, strict=True)):
                if default:
                    self._bind(scope, parameter.arg, Binding("default", default))
        elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            self._bind(scope, node.name, Binding("definition", node))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            self._note_import(node, scope)

    def _note_import(self, node: ast.Import | ast.ImportFrom, scope: ast.AST) -> None:
        source = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            if name == "*":
                self._starred.append(source)
                continue
            self._bind(scope, alias.asname or name, Binding("import", node, f"{source}.{name}" if source else name))
            if alias.asname and alias.asname != name:
                self._aliases[alias.asname] = name.rpartition(".")[2]


def returned_by(function: ast.AST) -> list[ast.expr]:
    return [node.value for node in ast.walk(function) if isinstance(node, ast.Return) and node.value]
