"""The names in a file that tell whether an optional module is there."""

import ast
import re
from copy import copy
from typing import NamedTuple

from depgap.static.python.scanner.handlers import (
    first_string,
    import_handler,
    imported_modules,
    is_broad,
    suppresses_import_error,
)
from depgap.static.python.scanner.trees import FUNCTIONS, is_try, last_name, statements

_PROBES = re.compile(
    r"find_spec|find_loader|find_module|import_module|import_optional\w*|(?:try|optional|safe|maybe)_import\w*"
    r"|\w*(?:module|package)_(?:available|installed|exists)|has_(?:module|package)|is_installed"
    r"|_?is_\w+_(?:available|installed)"
)
# A flag that another module sets can be known only by its name.
_CONVENTIONAL = re.compile(r"_*(?:(?:HAS|HAVE)_\w+|\w+_(?:AVAILABLE|INSTALLED))")
# A broad `try` with more statements than this is there for other errors, and what it sets says nothing of modules.
_MAX_BROAD_PROBE = 8


class Flag(NamedTuple):
    when_present: bool  # its truth when the module is there
    modules: frozenset[str]  # top-level names, as far as they are known


class Flags:
    def __init__(self, tree: ast.Module) -> None:
        self.values: dict[str, list[ast.expr]] = {}  # everything that is assigned to each name
        self.aliases: dict[str, str] = {}  # the original of each name bound by `from ... import ... as`
        self._flags: dict[str, Flag] = {}
        self._from_others: frozenset[str] = frozenset()
        self._imported: set[str] = set()
        everything = list(statements(tree.body, into_functions=True))
        for statement in everything:
            for name, value in _assignments(statement):
                self.values.setdefault(name, []).append(value)
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self._imported.update(alias.asname or alias.name.rpartition(".")[2] for alias in statement.names)
            if isinstance(statement, ast.ImportFrom):
                self.aliases.update({alias.asname: alias.name for alias in statement.names if alias.asname})
            elif is_try(statement) and (handler := import_handler(statement)):
                if not is_broad(handler) or len(list(statements(statement.body))) <= _MAX_BROAD_PROBE:
                    self._learn_guard([*statement.body, *statement.orelse], handler.body)
            elif isinstance(statement, ast.With) and suppresses_import_error(statement):
                self._learn_guard(statement.body, [])
        for statement in everything:
            if isinstance(statement, FUNCTIONS):
                self._learn_function(statement)
            elif isinstance(statement, ast.If) and (flag := self.read(statement.test)):
                arms = (statement.body, statement.orelse) if flag.when_present else (statement.orelse, statement.body)
                self._learn_guard(*arms)
            for name, value in _assignments(statement):
                if flag := self.read(value):
                    self._flags.setdefault(name, flag)

    def with_those_of(self, other: "Flags", module: str) -> "Flags":
        """These flags, and those that another file sets for `module`."""
        both = copy(self)
        theirs = {name: flag for name, flag in other._flags.items() if module in flag.modules}
        theirs |= {alias: theirs[name] for alias, name in self.aliases.items() if name in theirs}
        both._from_others = self._from_others.union(theirs)
        both._flags = {name: flag for name, flag in theirs.items() if name not in self.values} | self._flags
        return both

    def _is_foreign_attribute(self, node: ast.expr) -> bool:
        """`options.yaml` has nothing to do with a flag named `yaml`, but `compat.yaml` may be another file's."""
        if not isinstance(node, ast.Attribute) or node.attr.isupper():
            return False
        owner = last_name(node.value)
        return owner not in ("self", "cls") and not (node.attr in self._from_others and owner in self._imported)

    def _learn_guard(self, present: list[ast.stmt], absent: list[ast.stmt]) -> None:
        modules = frozenset(module.partition(".")[0] for module in imported_modules(present))
        if not modules:
            return
        for statement in statements(present):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                for alias in statement.names:
                    self._flags[alias.asname or alias.name.partition(".")[0]] = Flag(True, modules)
            for name, value in _assignments(statement):
                if isinstance(value, ast.Constant) and isinstance(value.value, bool | None):
                    self._flags[name] = Flag(bool(value.value), modules)
        for statement in statements(absent):
            for name, value in _assignments(statement):
                if isinstance(value, ast.Constant):
                    self._flags[name] = Flag(not value.value, modules)
                elif re.search(r"(?i)err|exc", name):
                    self._flags[name] = Flag(False, modules)

    def _learn_function(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        """A function such as `has_yaml()`, whose result says how a probe went."""
        for statement in function.body:
            if isinstance(statement, ast.Return) and statement.value and (flag := self.read(statement.value)):
                self._flags[function.name] = flag
            elif is_try(statement) and (handler := import_handler(statement)):
                modules = frozenset(module.partition(".")[0] for module in imported_modules([statement]))
                last = handler.body[-1]
                if modules and isinstance(last, ast.Return) and isinstance(last.value, ast.Constant | None):
                    self._flags[function.name] = Flag(not (last.value and last.value.value), modules)

    def read(self, test: ast.expr, module: str = "") -> Flag | None:
        """The flag that an expression amounts to. A name that spells out `module` counts as one for it."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return _negated(self.read(test.operand, module))
        if isinstance(test, ast.NamedExpr):
            return self.read(test.value, module)
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            return self._read_comparison(test.left, test.ops[0], test.comparators[0], module)
        if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
            found = [flag for value in test.values if (flag := self.read(value, module)) and flag.when_present]
            return Flag(True, frozenset().union(*(flag.modules for flag in found))) if found else None
        name = last_name(test)
        if isinstance(test, ast.Call):
            if name == "bool" and test.args:
                return self.read(test.args[0], module)
            named = frozenset({(first_string(test) or "").partition(".")[0]})
            if _PROBES.fullmatch(self.aliases.get(name, name)) or (name == "get" and "modules" in ast.dump(test.func)):
                return Flag(True, named)
            if (flag := self._flags.get(name)) and not self._is_foreign_attribute(test.func):
                return Flag(flag.when_present, flag.modules | named)
        elif name in self._flags and not self._is_foreign_attribute(test):
            return self._flags[name]
        if name and name not in self.values:
            spelled = rf"(?i)_*(?:(?:has|have)_?{module}|(?:is_)?{module}_(?:available|installed))"
            if module and re.fullmatch(spelled, name):
                return Flag(True, frozenset({module}))
            if _CONVENTIONAL.fullmatch(name):
                return Flag(True, frozenset())
        return None

    def _read_comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr, module: str) -> Flag | None:
        if isinstance(operator, ast.In | ast.NotIn):
            if last_name(right) == "modules" and isinstance(left, ast.Constant):
                return Flag(isinstance(operator, ast.In), frozenset({str(left.value).partition(".")[0]}))
        elif isinstance(right, ast.Constant) and isinstance(right.value, bool | None):
            flag = self.read(left, module)
            return flag if isinstance(operator, ast.Is | ast.Eq) == bool(right.value) else _negated(flag)
        return None


def _negated(flag: Flag | None) -> Flag | None:
    return Flag(not flag.when_present, flag.modules) if flag else None


def _assignments(statement: ast.stmt) -> list[tuple[str, ast.expr]]:
    if isinstance(statement, ast.AnnAssign) and statement.value:
        pairs: list[tuple[ast.expr, ast.expr]] = [(statement.target, statement.value)]
    elif isinstance(statement, ast.Assign):
        pairs = []
        for target in statement.targets:
            if isinstance(target, ast.Tuple) and isinstance(statement.value, ast.Tuple):
                pairs += zip(target.elts, statement.value.elts, strict=False)
            else:
                pairs.append((target, statement.value))
    else:
        return []
    return [(name, value) for target, value in pairs if (name := last_name(target))]
