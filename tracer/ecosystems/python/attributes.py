"""The attributes that a file reads from a module and cannot do without."""

import ast
import re
from collections.abc import Iterator

from depgap.static.dotted import prefixes

_CHOOSES_BY_RELEASE = re.compile(r"(?i)hasattr|getattr|version|TYPE_CHECKING")
_CATCHES_ABSENCE = re.compile(r"AttributeError|ImportError")
_ANNOTATIONS = ("annotation", "returns")


def attributes_read(tree: ast.Module, module: str, line: int) -> list[str]:
    """For the `import MODULE` at that line. None if the file also uses that name for something else."""
    nodes = list(ast.walk(tree))
    aliases = [alias for node in nodes if isinstance(node, ast.Import) and node.lineno == line for alias in node.names]
    spelled = next((alias.asname or module for alias in aliases if alias.name == module), "")
    if not spelled or any(_rebinds(node, spelled.partition(".")[0], module) for node in nodes):
        return []
    read: set[str] = set()
    written: set[str] = set()
    for node in _surely_run(tree):
        if isinstance(node, ast.Attribute) and _dotted(node.value) == spelled:
            (read if isinstance(node.ctx, ast.Load) else written).add(node.attr)
    return sorted(read - written)


def _rebinds(node: ast.AST, name: str, module: str) -> bool:
    match node:
        case ast.Name(id=bound, ctx=ast.Store()) | ast.arg(arg=bound) | ast.FunctionDef(name=bound):
            return bound == name
        case ast.ClassDef(name=bound) | ast.AsyncFunctionDef(name=bound):
            return bound == name
        case ast.ImportFrom(names=aliases):
            return any((alias.asname or alias.name) == name for alias in aliases)
        case ast.alias(name=other, asname=bound):
            return bound == name and other not in prefixes(module)
    return False


def _surely_run(tree: ast.Module) -> Iterator[ast.AST]:
    """Without annotations, and without code that allows for other releases."""
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        if _allows_for_absence(node):
            continue
        yield node
        for field, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            waiting += [child for child in children if isinstance(child, ast.AST) and field not in _ANNOTATIONS]


def _allows_for_absence(node: ast.AST) -> bool:
    if isinstance(node, ast.If | ast.IfExp):
        return bool(_CHOOSES_BY_RELEASE.search(_words_in(node.test)))
    handlers = node.handlers if isinstance(node, ast.Try) else ()
    return any(handler.type and _CATCHES_ABSENCE.search(_words_in(handler.type)) for handler in handlers)


def _words_in(node: ast.AST) -> str:
    return " ".join(getattr(one, "id", None) or getattr(one, "attr", "") for one in ast.walk(node))


def _dotted(node: ast.AST) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join((node.id, *reversed(parts))) if isinstance(node, ast.Name) else ""
