"""What the test of an `if` says about the imports in its arms."""

import ast
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any

from depgap.static.model.records import Guard
from depgap.static.python.scanner.flags import Flags
from depgap.static.python.scanner.trees import last_name

Versions = tuple[tuple[int, int], ...]

# From the guard that excuses an import least to the one that excuses it most.
_STRENGTH: tuple[Guard, ...] = ("none", "choice", "hosted", "aside", "raises", "branch", "debug", "typing", "fallback")
_UNKNOWN: Any = object()
_MAX_INDIRECTION = 4
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    # Tuples only: the rest of sys.version, as in `"PyPy" in sys.version`, is not known.
    ast.In: lambda item, container: tuple.__contains__(container, item),
    ast.NotIn: lambda item, container: not tuple.__contains__(container, item),
}
_MAJOR_FLAG = re.compile(r"(?i)_*(?:is_?)?py(?:thon)?_?([23])k?")
_MINOR_FLAG = re.compile(r"(?i)_*(?:is_?)?py(?:thon)?_?(?:[gl][te]_?)?[23]_?\d+\w*")
_PLATFORM_FLAG = re.compile(
    r"(?i)_*(?:(?:is|on)_?(?:platform_)?)?(?:win(?:32|64)?|(?:ms)?windows|linux|mac_?(?:os)?|osx|darwin|posix|unix|cygwin"
    r"|android|pypy|jython|cpython|ironpython|emscripten|pyodide|wasm)"
)
_DEBUG_FLAG = re.compile(
    r"(?i)_*(?:[a-z]+_)*?(?<!no_)(?<!disable_)(?:debug(?:ger|ging|py)?|dev|development|testing)"
    r"(?:_(?:mode|enabled|toolbar|env))*"
)
_DEBUG_STAGES = ("dev", "development", "local", "debug", "test", "testing")
_STAGE = re.compile(r"(?i)env|stage|profile")
_ENVIRONMENT = {
    "sys": {"platform", "version", "version_info", "hexversion", "implementation", "getwindowsversion"},
    "os": {"name", "uname"},
    "platform": {"system", "machine", "platform", "uname", "python_implementation", "python_version", "mac_ver"},
}


def strongest(guards: Iterable[Guard]) -> Guard:
    return max(guards, key=_STRENGTH.index, default="none")


class _Interpreter:
    def __init__(self, version: tuple[int, int, int], type_checking: bool) -> None:
        self._version = version
        self.type_checking = type_checking
        self.was_asked = False  # for its version; most tests never do, and need no second try

    def version(self) -> tuple[int, int, int]:
        self.was_asked = True
        return self._version


class Conditions:
    def __init__(self, flags: Flags, versions: Versions, module: str) -> None:
        self._flags = flags
        self._versions = versions
        self._module = module  # the top-level name of the import in question

    def guard(self, test: ast.expr, truth: bool) -> Guard:
        """The guard on code that runs only when `test` has this truth."""
        reached = self._reached(test, truth, type_checking=False)
        if not any(reached):
            is_for_checkers = isinstance(test, ast.Constant) or any(self._reached(test, truth, type_checking=True))
            return "typing" if is_for_checkers else "fallback"
        return strongest([self._undecided(test, truth), "none" if all(reached) else "branch"])

    def depends_on_platform(self, test: ast.expr, truth: bool) -> bool:
        return self._undecided(test, truth) == "branch" and not self._flags.read(test, self._module)

    def _reached(self, test: ast.expr, truth: bool, *, type_checking: bool) -> list[bool]:
        return [value is _UNKNOWN or bool(value) == truth for value in self._values(test, type_checking)]

    def _values(self, test: ast.expr, type_checking: bool) -> list[Any]:
        """Its value under the first and a late release of each supported version."""
        first = _Interpreter((*self._versions[0], 0), type_checking)
        value = self._value(test, first, 0)
        if not first.was_asked:
            return [value]
        interpreters = (_Interpreter((*minor, micro), type_checking) for minor in self._versions for micro in (0, 99))
        return [self._value(test, interpreter, 0) for interpreter in interpreters]

    def _undecided(self, test: ast.expr, truth: bool) -> Guard:
        """The guard that comes from what the Python version does not settle: flags and the platform."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return self._undecided(test.operand, not truth)
        if _UNKNOWN not in self._values(test, False):
            return "none"
        if isinstance(test, ast.BoolOp):
            if isinstance(test.op, ast.And) == truth:
                return strongest(self._undecided(value, truth) for value in test.values)
            # Any one part is enough to get here, so the least guarded part counts.
            return min((self.guard(value, truth) for value in test.values), key=_STRENGTH.index)
        if flag := self._flags.read(test, self._module):
            return "fallback" if flag.when_present == truth else "branch"
        if _debugging_when(test) == truth:
            return "debug"
        return "branch" if self._mentions_environment(test, 0) else "none"

    def _mentions_environment(self, test: ast.expr, depth: int) -> bool:
        for node in ast.walk(test):
            if not isinstance(node, ast.Name | ast.Attribute):
                continue
            name = self._original(node)
            if isinstance(node, ast.Attribute) and name in _ENVIRONMENT.get(last_name(node.value).lstrip("_"), ()):
                return True
            if definition := self._definition(node, depth):
                if self._mentions_environment(definition, depth + 1):
                    return True
            elif _MINOR_FLAG.fullmatch(name) or (_PLATFORM_FLAG.fullmatch(name) and _reads_as_flag(name)):
                return True
        # After `from sys import platform`, only what it is compared with tells.
        constants = (node.value for node in ast.walk(test) if isinstance(node, ast.Constant))
        names = {last_name(node) for node in ast.walk(test)}
        return not names.isdisjoint({"platform", "system"}) and any(
            isinstance(constant, str) and _PLATFORM_FLAG.fullmatch(constant) for constant in constants
        )

    def _original(self, node: ast.expr) -> str:
        name = last_name(node)
        return self._flags.aliases.get(name, name)

    def _definition(self, node: ast.expr, depth: int) -> ast.expr | None:
        """The one expression that a name stands for. A constant is a setting, which anyone may change."""
        values = self._flags.values.get(last_name(node), [])
        if len(values) == 1 and depth < _MAX_INDIRECTION and not isinstance(values[0], ast.Constant):
            return values[0]
        return None

    def _value(self, node: ast.expr, interpreter: _Interpreter, depth: int) -> Any:
        def value_of(part: ast.expr | None) -> Any:
            return part and self._value(part, interpreter, depth)

        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name | ast.Attribute):
            return self._named_value(node, interpreter, depth)
        if isinstance(node, ast.BoolOp):
            decisive = isinstance(node.op, ast.Or)
            values = [value_of(part) for part in node.values]
            if any(value is not _UNKNOWN and bool(value) == decisive for value in values):
                return decisive
            return _UNKNOWN if _UNKNOWN in values else not decisive
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return _apply(operator.not_, value_of(node.operand))
        if isinstance(node, ast.Tuple):
            return _apply(lambda *items: items, *map(value_of, node.elts))
        if isinstance(node, ast.Slice):
            return _apply(slice, value_of(node.lower), value_of(node.upper))
        if isinstance(node, ast.Subscript):
            return _apply(operator.getitem, value_of(node.value), value_of(node.slice))
        if isinstance(node, ast.Compare) and all(type(op) in _COMPARISONS for op in node.ops):
            sides = [value_of(side) for side in (node.left, *node.comparators)]
            results = [_apply(_COMPARISONS[type(op)], *sides[i : i + 2]) for i, op in enumerate(node.ops)]
            return _apply(lambda *parts: all(parts), *results)
        return _UNKNOWN

    def _named_value(self, node: ast.Name | ast.Attribute, interpreter: _Interpreter, depth: int) -> Any:
        name = self._original(node)
        owner = last_name(node.value).lstrip("_") if isinstance(node, ast.Attribute) else None
        if name.lstrip("_") in ("TYPE_CHECKING", "MYPY", "MYPY_CHECK_RUNNING"):
            return interpreter.type_checking
        if owner == "cython" and name == "compiled":  # what it guards is read by the compiler, and never imported
            return False
        if name == "version_info" and (owner == "sys" or (owner is None and name not in self._flags.values)):
            return (*interpreter.version(), "final", 0)
        if owner == "sys" and name == "hexversion":
            major, minor, micro = interpreter.version()
            return major << 24 | minor << 16 | micro << 8 | 0xF0
        if owner == "sys" and name == "version":
            return ".".join(map(str, interpreter.version()))
        if isinstance(node, ast.Attribute) and name in ("major", "minor", "micro"):
            index = ("major", "minor", "micro").index(name)
            return _apply(operator.getitem, self._value(node.value, interpreter, depth), index)
        if flag := _MAJOR_FLAG.fullmatch(name):
            return int(flag[1]) == interpreter.version()[0]
        definition = self._definition(node, depth) if owner is None else None
        # A list or tuple that is spelled out says nothing about the interpreter.
        if definition and any(isinstance(part, ast.Name) for part in ast.walk(definition)):
            return self._value(definition, interpreter, depth + 1)
        return _UNKNOWN


def _debugging_when(test: ast.expr) -> bool | None:
    """The truth that a test has in a debugging mode, where it asks about that: `settings.DEBUG`, `ENV != "dev"`."""
    if not isinstance(test, ast.Compare):
        return True if _DEBUG_FLAG.fullmatch(_setting_read(test)) else None
    agrees = isinstance(test.ops[0], ast.Eq | ast.Is | ast.In)
    subject, other = _setting_read(test.left), test.comparators[0]
    if last_name(other) == "INSTALLED_APPS" and "debug" in subject:
        return agrees
    values = [str(node.value).lower() for node in ast.walk(other) if isinstance(node, ast.Constant)]
    if _DEBUG_FLAG.fullmatch(subject) and {"true", "1"}.intersection(values):
        return agrees
    if not values or not _STAGE.search(subject):
        return None
    if all(value in _DEBUG_STAGES for value in values):
        return agrees
    return not agrees if "production" in values or "prod" in values else None


def _setting_read(node: ast.expr) -> str:
    """`DEBUG` for `settings.DEBUG`, `config["DEBUG"]` and `os.getenv("DEBUG", "").lower()`."""
    if isinstance(node, ast.Subscript):
        return _setting_read(node.slice)
    if isinstance(node, ast.Call):
        keys = [one for one in node.args if isinstance(one, ast.Constant)]
        if last_name(node) in ("lower", "strip") and isinstance(node.func, ast.Attribute):
            return _setting_read(node.func.value)
        return _setting_read(keys[0]) if keys else last_name(node)
    return str(node.value) if isinstance(node, ast.Constant) else last_name(node)


def _reads_as_flag(name: str) -> bool:
    """`WINDOWS` and `is_windows` do; `windows` may be a list of them."""
    return name.isupper() or name.lstrip("_").lower().startswith(("is", "on", "mswin"))


def _apply(function: Callable[..., Any], *arguments: Any) -> Any:
    if any(argument is _UNKNOWN for argument in arguments):
        return _UNKNOWN
    try:
        return function(*arguments)
    except (TypeError, IndexError):
        return _UNKNOWN
