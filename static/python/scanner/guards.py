"""Judges an import by the statements around it and before it."""

import ast
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from depgap.static.model.records import Guard
from depgap.static.python import stdlib
from depgap.static.python.scanner.callers import handlers_around_calls
from depgap.static.python.scanner.conditions import Conditions, Versions, strongest
from depgap.static.python.scanner.flags import Flags
from depgap.static.python.scanner.handlers import (
    Endings,
    answers_with_error,
    does_work,
    first_string,
    import_handler,
    imported_modules,
    is_broad,
    is_route,
    only_reports,
    suppresses_import_error,
)
from depgap.static.python.scanner.places import (
    PathStep,
    is_chosen_by_name,
    is_main_block,
    path_to,
    replaced_modules,
    returned_early,
)
from depgap.static.python.scanner.skim import RawImport
from depgap.static.python.scanner.trees import FUNCTIONS, is_try, last_name, parse_around

_ANY_PYTHON_3: Versions = tuple((3, minor) for minor in range(6, 20))
_MAIN_FUNCTIONS = frozenset({"main", "_main", "amain", "async_main", "cli"})
_MOST_PARSES = 20  # a file that nests the imports of more modules is parsed once for them all
_MOST_EXITS = 100  # the nearest before an import that are looked at

_Fact = TypeVar("_Fact")


class _Parsed(NamedTuple):
    text: str
    tree: ast.Module
    flags: Flags
    endings: Endings
    facts: dict[tuple[str, int], Any]  # about its nodes, whichever import asks
    earlier: dict[tuple[int, str, Versions], Guard]  # what an early exit says about a module


# Callers go file by file. Keeping every tree would cost more in garbage collection than parsing does.
@lru_cache(maxsize=8)
def _parse(file: "Guards", lines: frozenset[int]) -> _Parsed:
    tree = parse_around(file.text, sorted(lines))
    return _Parsed(file.text, tree, Flags(tree), Endings(tree, file.text), {}, {})


class Guards:
    def __init__(self, text: str, imports: Sequence[RawImport], is_plain: Callable[[RawImport], bool]) -> None:
        self.text = text
        by_root: dict[str, set[int]] = {}
        for raw in imports:
            by_root.setdefault(_root(raw.module), set()).add(raw.line)
        if len({_root(raw.module) for raw in imports if not is_plain(raw)}) > _MOST_PARSES:
            self._lines = dict.fromkeys(by_root, frozenset(raw.line for raw in imports))
        else:
            self._lines = {root: frozenset(lines) for root, lines in by_root.items()}

    def guard(self, raw: RawImport, versions: Versions, flag_sources: Sequence["Guards"]) -> Guard:
        try:
            parsed, path = self._locate(raw)
            is_conditional = flag_sources and any(
                isinstance(one, ast.If) for step in path for one in step.block[: step.at + 1]
            )
            for other in flag_sources if is_conditional else ():
                flags = parsed.flags.with_those_of(other._parsed(raw).flags, _root(raw.module))
                parsed = parsed._replace(flags=flags, earlier={})
            return _GuardFinder(parsed, path, raw, versions or _ANY_PYTHON_3).guard()
        except RecursionError:  # a generated expression, too deep to be a guard
            return "none"

    def under_main(self, raw: RawImport) -> bool:
        return any(map(is_main_block, self._locate(raw)[1]))

    def is_chosen_by_name(self, raw: RawImport) -> bool:
        return any(is_chosen_by_name(step, _root(raw.module)) for step in self._locate(raw)[1])

    def definitions_around(self, raw: RawImport) -> list[str]:
        return [name for step in self._locate(raw)[1] if (name := getattr(step.owner, "name", None))]

    def tried_first(self, raw: RawImport) -> tuple[str, ...]:
        path = self._locate(raw)[1]
        replaced = (module for step in path for module in (*replaced_modules(step), *returned_early(step)))
        return tuple(dict.fromkeys(module for module in replaced if module != "."))

    def _locate(self, raw: RawImport) -> tuple[_Parsed, list[PathStep]]:
        parsed = self._parsed(raw, raw.line)
        return parsed, path_to(parsed.tree, raw.line)

    def _parsed(self, raw: RawImport, *lines: int) -> _Parsed:
        """With every function that imports the same top-level module."""
        wanted = self._lines.get(_root(raw.module), frozenset())
        return _parse(self, wanted if wanted.issuperset(lines) else wanted.union(lines))


class _GuardFinder:
    def __init__(self, parsed: _Parsed, path: list[PathStep], raw: RawImport, versions: Versions) -> None:
        self._parsed = parsed
        self._flags = parsed.flags
        self._endings = parsed.endings
        self._facts, self._earlier_guards = parsed.facts, parsed.earlier
        self._path = path
        self._raw = raw
        self._root = _root(raw.module)
        self._versions = versions
        self._conditions = Conditions(parsed.flags, versions, self._root)
        # A function's body runs later, when the `try` around its definition is over.
        self._innermost_function = max(
            (level for level, step in enumerate(path) if isinstance(step.owner, FUNCTIONS)), default=0
        )

    def guard(self) -> Guard:
        found = list(self._within_statement()) if self._raw.dynamic and self._path else []
        for level, step in enumerate(self._path):
            found.append(self._enclosing(level, step))
            found += self._before(level, step)
            if isinstance(step.owner, ast.ClassDef):
                found += self._in_constructor(step)
        guard = strongest(found)
        return "fallback" if guard == "none" and self._callers_go_on() else guard

    def _callers_go_on(self) -> bool:
        function = self._path[self._innermost_function].owner if self._path else None
        if not isinstance(function, ast.FunctionDef) or function.name in _MAIN_FUNCTIONS:
            return False
        tree, text = self._parsed.tree, self._parsed.text
        handlers = self._once("callers", function, lambda: handlers_around_calls(function, tree, text))
        for handler in handlers:
            path = path_to(tree, handler.body[0].lineno)
            if only_reports(handler.body) and any(map(is_main_block, path)):
                return False  # the function is the program
            if _GuardFinder(self._parsed, path, self._raw, self._versions)._gives_up(len(path), handler.body):
                return False
        return bool(handlers)

    def _once(self, question: str, node: object, answer: Callable[[], _Fact]) -> _Fact:
        """A block with many imports would otherwise be read again for each of them."""
        if (key := (question, id(node))) not in self._facts:
            self._facts[key] = answer()
        fact: _Fact = self._facts[key]
        return fact

    def _before(self, level: int, step: PathStep) -> Iterator[Guard]:
        block = step.block
        exits = self._once("exits", block, lambda: [at for at, one in enumerate(block) if self._may_exit(one)])
        end = bisect_left(exits, step.at)
        for at in exits[max(end - _MOST_EXITS, 0) : end]:
            if (key := (id(block[at]), self._root, self._versions)) not in self._earlier_guards:
                self._earlier_guards[key] = self._earlier(level, block[at])
            yield self._earlier_guards[key]

    def _may_exit(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            arms = [statement.body, statement.orelse]
        elif is_try(statement) and (handler := import_handler(statement)):
            arms = [handler.body]
        else:
            return isinstance(statement, ast.Assert)
        return any(self._endings.of(arm) != "continues" or self._installs(arm) for arm in arms)

    def _installs(self, block: list[ast.stmt]) -> bool:
        return self._once("installs", block, lambda: self._endings.installs(block))

    def _tried(self, statement: ast.Try) -> set[str]:
        return self._once("tried", statement, lambda: set(map(_root, imported_modules(statement.body))))

    def _in_constructor(self, step: PathStep) -> Iterator[Guard]:
        """No method runs on an object that refuses to be made without the module."""
        for method, test in self._once("refusals", step.block, lambda: list(self._refusals(step.block))):
            flag = self._flags.read(test, self._root)
            if method is not step.block[step.at] and flag and not flag.when_present and self._root in flag.modules:
                yield "raises"

    def _refusals(self, methods: list[ast.stmt]) -> Iterator[tuple[ast.stmt, ast.expr]]:
        for method in methods:
            if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                for check in method.body:
                    if isinstance(check, ast.If) and self._endings.of(check.body) == "stops":
                        yield method, check.test

    def _enclosing(self, level: int, step: PathStep) -> Guard:
        owner = step.owner
        if isinstance(owner, ast.If):
            return self._conditions.guard(owner.test, step.block is owner.body)
        if isinstance(owner, (*FUNCTIONS, ast.ClassDef)):
            return strongest(map(self._decorator, owner.decorator_list))
        if isinstance(owner, ast.Match):
            return "branch" if self._conditions.depends_on_platform(owner.subject, True) else "none"
        if isinstance(owner, ast.With) and suppresses_import_error(owner):
            return "fallback" if level > self._innermost_function else "none"
        if replaced := self._once("replaced", step.block, lambda: set(map(_root, replaced_modules(step)))):
            return self._replacement(step, replaced)
        if not is_try(owner) or not (handler := import_handler(owner)):
            return "none"
        if step.block is owner.body and level > self._innermost_function:
            is_catch_all = self._once("catch-all", owner, lambda: self._is_catch_all(level, step, handler))
            return "none" if is_catch_all else self._handled(level, handler)
        tried = self._tried(owner)
        if step.block is owner.orelse and tried and self._handled(level, handler) == "fallback":
            return "fallback"
        if (step.block is owner.orelse or step.block is owner.body) and self._root in tried:
            return self._handled(level, handler)
        return "none"

    def _handled(self, level: int, handler: ast.ExceptHandler) -> Guard:
        return "raises" if self._gives_up(level, handler.body) else "fallback"

    def _gives_up(self, level: int, block: list[ast.stmt]) -> bool:
        """Running pip is no fallback either: the code cannot go on without the package."""
        ending = self._once("ending", block, lambda: self._endings.of(block))
        if ending == "leaves" and isinstance(block[-1], ast.Return):
            return self._function_name(level) in _MAIN_FUNCTIONS
        return ending == "stops" or self._installs(block)

    def _function_name(self, level: int) -> str | None:
        owners = (step.owner for step in reversed(self._path[: level + 1]))
        return next((owner.name for owner in owners if isinstance(owner, FUNCTIONS)), None)

    def _is_catch_all(self, level: int, step: PathStep, handler: ast.ExceptHandler) -> bool:
        """A broad `try` around the work of a program or a route, which only words the crash differently."""
        if not (is_broad(handler) and does_work(step.block)):
            return False
        outer = self._path[level - 1]
        if is_route(outer.owner):
            return answers_with_error(handler)
        is_main_function = isinstance(outer.owner, FUNCTIONS) and outer.owner.name in _MAIN_FUNCTIONS
        is_program = isinstance(outer.owner, ast.Module) or is_main_block(outer) or is_main_function
        return is_program and only_reports(handler.body) and only_reports(outer.block[outer.at + 1 :])

    def _replacement(self, step: PathStep, roots: set[str]) -> Guard:
        """An import in the handler runs only where the first choice is absent.

        When that choice is a third-party module, only the manifest can tell, so this is left to `tried_first`.
        """
        if self._installs(step.block):
            return "raises"
        if self._root in roots:
            return "none"  # the same package under another layout, so it is needed either way
        present = [roots - {""} <= stdlib.modules_of(version) for version in self._versions]
        return "fallback" if all(present) else "branch" if any(present) else "none"

    def _decorator(self, decorator: ast.expr) -> Guard:
        name = last_name(decorator).lower()
        if not (isinstance(decorator, ast.Call) and decorator.args and ("skip" in name or "require" in name)):
            return "none"
        if _root(first_string(decorator) or "") == self._root:
            return "fallback"
        if name in ("skipif", "skipunless") and not isinstance(decorator.args[0], ast.Constant):
            return self._conditions.guard(decorator.args[0], name == "skipunless")
        return "none"

    def _earlier(self, level: int, statement: ast.stmt) -> Guard:
        """What a statement that comes first, and may leave or stop, says about the import."""
        if isinstance(statement, ast.Assert):
            return self._insisted(level, statement.test, True)
        if isinstance(statement, ast.If):
            for arm, truth in ((statement.body, False), (statement.orelse, True)):
                if self._gives_up(level, arm):
                    return self._insisted(level, statement.test, truth)
                if self._endings.of(arm) == "leaves":
                    return self._conditions.guard(statement.test, truth)
        elif is_try(statement) and (handler := import_handler(statement)):
            tried = self._tried(statement)
            if self._gives_up(level, handler.body):
                return "raises" if self._root in tried and not is_broad(handler) else "none"
            if self._endings.of(handler.body) == "leaves" and (
                self._root in tried or (tried and not is_broad(handler))
            ):
                return "fallback"
        return "none"

    def _insisted(self, level: int, test: ast.expr, truth: bool) -> Guard:
        """The code stops unless `test` has this truth. At the top of a program that excuses no other import."""
        is_local = self._function_name(level) not in (None, *_MAIN_FUNCTIONS)
        flag = self._flags.read(test, self._root)
        if flag and flag.when_present == truth:
            return "raises" if is_local or self._root in flag.modules else "none"
        guard = self._conditions.guard(test, truth)
        if guard == "fallback":
            return "raises" if is_local else "none"
        if guard == "branch" and self._conditions.depends_on_platform(test, truth):
            return "branch" if is_local or _singles_out_platform(test, truth) else "none"
        return "none"

    def _within_statement(self) -> Iterator[Guard]:
        """A call can also be guarded inside an expression, by `... if flag else ...` or `flag and ...`."""
        step = self._path[-1]
        for node in ast.walk(step.block[step.at]):
            if isinstance(node, ast.IfExp):
                for arm, truth in ((node.body, True), (node.orelse, False)):
                    if self._holds_call(arm):
                        yield self._conditions.guard(node.test, truth)
            elif isinstance(node, ast.BoolOp) and self._holds_call(node.values[-1]):
                yield from (self._conditions.guard(test, isinstance(node.op, ast.And)) for test in node.values[:-1])

    def _holds_call(self, expression: ast.expr) -> bool:
        return any(
            isinstance(node, ast.Call) and first_string(node) == self._raw.module for node in ast.walk(expression)
        )


def _singles_out_platform(test: ast.expr, truth: bool) -> bool:
    """Whether the code goes on for one platform only, rather than for all but one."""
    if isinstance(test, ast.UnaryOp):
        return _singles_out_platform(test.operand, not truth)
    return truth != (isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.NotEq | ast.NotIn))


def _root(module: str) -> str:
    return module.partition(".")[0]
