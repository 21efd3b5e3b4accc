"""The literal values that can reach an expression: through names, settings classes and environment variables."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from depgap.static import paths
from depgap.static.deployed_variables import ONLY_AN_EXAMPLE
from depgap.static.memo import per_instance
from depgap.static.model.records import Location
from depgap.static.python.context import PythonContext
from depgap.static.python.needs.bindings import Bindings, returned_by
from depgap.static.python.needs.text import ProjectText
from depgap.static.python.scanner.handlers import first_string
from depgap.static.python.scanner.trees import FUNCTIONS, last_name

UNKNOWN = "{}"
_A_CHOICE = "only some settings choose it"
_MOST_STEPS = 2000  # for one expression; a longer search finds nothing more
_READS_VARIABLE = re.compile(r"(?:.*\.)?(?:getenv|environ\.get|env|env\.\w+|config|get_env\w*)")
_KEEPS_VALUE = frozenset({"str", "list", "tuple", "Path", "Field", "SecretStr", "PostgresDsn", "RedisDsn", "make_url"})
_KEEPS_RECEIVER = frozenset({"format", "strip", "rstrip", "get_secret_value", "unicode_string", "render_as_string"})
_SETTING_NAME = re.compile(r"[A-Z][A-Z0-9_]+|\w+_(?:url|uri|dsn|string|algorithm)")
_CLASS_FOR_TESTS = re.compile(r"Test")
_CLASS_FOR_DEVELOPMENT = re.compile(r"Dev(?![a-z])|Develop|Local|Debug")


class Value(NamedTuple):
    text: str  # with UNKNOWN for each part that is computed
    at: Location
    key: str = ""  # the position or keyword of its argument, or its nearest key in a dictionary
    is_item: bool = False  # of a list or a dictionary
    doubt: str = ""
    for_development: bool = False


class ProjectValues:
    def __init__(self, context: PythonContext, text: ProjectText) -> None:
        self._sources, self._shipped = context.sources.own, context.shipped
        self.text = text

    @per_instance
    def bindings(self, file: str) -> Bindings:
        return Bindings(self._sources[file].text)

    def defining(self, name: str) -> list[str]:
        """The shipped files that may give a setting its value."""
        defines = re.compile(rf"^[ \t]*(?:def {name}\(|{name}\s*[:=])", re.M)
        files = self.text.files_with(name) if _SETTING_NAME.fullmatch(name) else []
        return [file for file in files if file in self._shipped and defines.search(self._sources[file].text)]


class ValueSearch:
    """One question about one file. An `if` above `decided` is no reason for doubt."""

    def __init__(self, project: ProjectValues, decided: ast.AST | None = None) -> None:
        self._project, self._decided = project, decided
        self._open: set[ast.AST] = set()
        self._steps = 0

    def of_call(self, call: ast.Call, file: str) -> list[Value]:
        arguments = [(str(position), one) for position, one in enumerate(call.args)]
        arguments += [(keyword.arg or "", keyword.value) for keyword in call.keywords]
        return [value._replace(key=key or value.key) for key, one in arguments for value in self.of(one, file)]

    def of(self, node: ast.expr, file: str) -> list[Value]:
        self._steps += 1
        if node in self._open or self._steps > _MOST_STEPS:
            return []
        self._open.add(node)
        found = list(self._values(node, file))
        self._open.remove(node)
        return found or [Value(UNKNOWN, Location(file, node.lineno))]

    def _values(self, node: ast.expr, file: str) -> Iterator[Value]:
        if isinstance(node, ast.Constant):
            yield from self._literal(str(node.value), node, file)
        elif isinstance(node, ast.JoinedStr):
            parts = (str(part.value) if isinstance(part, ast.Constant) else UNKNOWN for part in node.values)
            yield from self._literal("".join(parts), node, file)
        elif isinstance(node, ast.List | ast.Tuple | ast.Set):
            yield from (value._replace(is_item=True) for item in node.elts for value in self.of(item, file))
        elif isinstance(node, ast.Dict):
            for key, item in zip(node.keys, node.values, strict=True):
                name = str(key.value) if isinstance(key, ast.Constant) else ""
                yield from (value._replace(key=value.key or name, is_item=True) for value in self.of(item, file))
        elif isinstance(node, ast.Starred):
            yield from self.of(node.value, file)
        elif isinstance(node, ast.IfExp):
            yield from _as_choices([*self.of(node.body, file), *self.of(node.orelse, file)])
        elif isinstance(node, ast.BoolOp):
            yield from (value for part in node.values for value in self.of(part, file))
        elif isinstance(node, ast.BinOp):
            yield from self._joined(node, file)
        elif isinstance(node, ast.Call):
            yield from self._returned(node, file)
        elif isinstance(node, ast.Subscript):
            if last_name(node.value) == "environ" and isinstance(node.slice, ast.Constant):
                yield from self._variable(str(node.slice.value), [])
        elif isinstance(node, ast.Name | ast.Attribute):
            yield from self._named(node, file)

    def _literal(self, text: str, node: ast.expr, file: str) -> Iterator[Value]:
        value, is_decided = Value(text, Location(file, node.lineno)), False
        for owner, child in self._project.bindings(file).above(node):
            is_decided = is_decided or owner is self._decided
            if isinstance(owner, ast.ClassDef):
                if _CLASS_FOR_TESTS.match(owner.name):
                    return
                value = value._replace(for_development=bool(_CLASS_FOR_DEVELOPMENT.match(owner.name)))
            elif not is_decided and _is_branch(owner, child):
                value = value._replace(doubt=_A_CHOICE)
        yield value

    def _joined(self, node: ast.BinOp, file: str) -> Iterator[Value]:
        left, right = self.of(node.left, file), self.of(node.right, file)
        if isinstance(node.op, ast.Mod):
            yield from left
        elif any(value.is_item for value in (*left, *right)):
            yield from (*left, *right)
        else:
            end = right[0].text if len(right) == 1 else UNKNOWN
            yield from (value._replace(text=value.text + end[-200:]) for value in left)

    def _returned(self, call: ast.Call, file: str) -> Iterator[Value]:
        name, keywords = last_name(call), {keyword.arg: keyword.value for keyword in call.keywords}
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
        spelled = f"{last_name(receiver)}.{name}".lstrip(".")
        if scheme := keywords.get("drivername") or keywords.get("scheme"):
            yield from self.of(scheme, file)
        elif (variable := first_string(call)) and _READS_VARIABLE.fullmatch(spelled):
            default = keywords.get("default") or next(iter(call.args[1:]), None)
            yield from self._variable(variable, self.of(default, file) if default else [])
        elif name in _KEEPS_VALUE or spelled == "URL.create":
            yield from (
                value
                for one in call.args[:1] or filter(None, [keywords.get("default")])
                for value in self.of(one, file)
            )
        elif spelled == "path.join" and call.args:
            yield from (value._replace(text=UNKNOWN + value.text) for value in self.of(call.args[-1], file))
        elif receiver and name in _KEEPS_RECEIVER:
            yield from self.of(receiver, file)
        elif name == "replace" and len(call.args) > 1:  # the usual way to give a URL its driver
            yield from (value for value in self.of(call.args[1], file) if "://" in value.text or "+" in value.text)
        elif name == "dict":
            yield from (value._replace(is_item=True) for value in self.of_call(call, file))
        elif isinstance(call.func, ast.Name | ast.Attribute):
            yield from self._named(call.func, file)

    def _named(self, node: ast.Name | ast.Attribute, file: str) -> list[Value]:
        bindings = self._project.bindings(file).of(node)
        found: list[Value] = []
        for kind, bound, _ in bindings:
            if kind in ("value", "default") and isinstance(bound, ast.expr):
                found += self.of(bound, file)
            elif isinstance(bound, FUNCTIONS):
                found += (value for one in returned_by(bound) for value in self.of(one, file))
        imported = [binding.imported.rpartition(".")[2] for binding in bindings if binding.imported]
        if imported or (isinstance(node, ast.Attribute) and not bindings):
            found += self._setting(imported[0] if imported else last_name(node), file)
        return _as_choices(found) if _disagree(found) else found

    def _setting(self, name: str, asker: str) -> list[Value]:
        """By its name alone, since settings reach their users through objects and factories."""
        files = self._project.defining(name)
        found: list[Value] = []
        is_field = False
        for file in _nearest(files, asker):
            bindings = self._project.bindings(file)
            is_field = is_field or "BaseSettings" in bindings.named
            properties = [node for node in ast.walk(bindings.tree) if isinstance(node, FUNCTIONS) and node.name == name]
            for one in (*bindings.constants.get(name, ()), *(one for node in properties for one in returned_by(node))):
                found += self.of(one, file)
        return self._variable(name.upper(), found) if is_field else found

    def _variable(self, name: str, defaults: list[Value]) -> list[Value]:
        variables = self._project.text.variables
        found = [Value(text, at) for text, at in variables.deployed(name)]
        if found:  # the default is then for a developer's machine
            return [*found, *(value._replace(doubt=value.doubt or _A_CHOICE) for value in defaults)]
        if any(value.text not in (UNKNOWN, "", "None", "Ellipsis") for value in defaults):
            return defaults
        return [Value(text, at, doubt=ONLY_AN_EXAMPLE) for text, at in variables.examples(name)]


def _is_branch(owner: ast.AST, child: ast.AST) -> bool:
    if isinstance(owner, ast.If):
        return child is not owner.test and "__main__" not in ast.dump(owner.test)
    return isinstance(owner, ast.match_case | ast.ExceptHandler)


def _as_choices(values: list[Value]) -> list[Value]:
    return [value._replace(doubt=value.doubt or _A_CHOICE) for value in values]


def _disagree(values: list[Value]) -> bool:
    certain = (value for value in values if not (value.is_item or value.doubt or value.for_development))
    return len({value.text.partition("://")[0] for value in certain} - {UNKNOWN, "", "None"}) > 1


def _nearest(files: list[str], asker: str) -> list[str]:
    """Those in the smallest folder around the asker that has any, so that unrelated programs are kept apart."""
    within = ([file for file in files if paths.is_within(file, folder)] for folder in paths.ancestors(asker))
    return next(filter(None, within), files)
