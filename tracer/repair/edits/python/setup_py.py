"""The literal lists that a setup.py hands to `setup()`, directly or through variables."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from depgap.static.formats.spans import Span
from depgap.static.python.manifests.requirement import extra_scope
from depgap.static.python.manifests.setup_values import called_name
from depgap.static.python_syntax import parse_python
from depgap.static.records import Scope
from depgap.tracer.repair.edits.document import Document
from depgap.tracer.repair.edits.layouts import Commas, Unwritten
from depgap.tracer.repair.edits.python.listing import Listing
from depgap.tracer.repair.edits.python.strings import Item, StringListing
from depgap.tracer.repair.edits.toml_editor import quoted

_Display = ast.List | ast.Tuple | ast.Set


class _Source(NamedTuple):
    """An expression that goes into a value."""

    node: ast.expr
    certain: bool = True  # False under a condition


_Table = dict[str | None, list[_Source]]  # None holds the parts whose keys are unknown


def setup_py_listings(document: Document) -> Iterator[Listing]:
    try:
        module = parse_python(document.legible)
    except SyntaxError:  # written for another Python, so there are no positions to go by
        return
    script = _Script(document, module)
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and called_name(node) == "setup" and node.keywords:
            yield from script.listings(node)


class _Script:
    def __init__(self, document: Document, module: ast.Module) -> None:
        self._document = document
        self._lines = document.legible.split("\n")
        self._quote = "'" if document.text.count("'") > document.text.count('"') else '"'
        self._assigned: dict[str, list[_Source]] = {}  # by the source of the target, as `extras['dev']`
        self._listed: set[ast.expr] = set()
        self._note_assignments(module.body, certain=True)

    def listings(self, call: ast.Call) -> Iterator[Listing]:
        arguments = self._table([_Source(call)], is_setup=True)
        extras = self._table(arguments.get("extras_require", []))
        yield from self._lists(arguments.get("install_requires", []), "runtime", None)
        for key, sources in sorted(extras.items(), key=lambda item: not (item[0] or "").startswith(":")):
            extra, _, marker = (key or "unknown").partition(":")  # the older way to write a marker
            held = [_Source(source.node, source.certain and not marker) for source in sources]
            yield from self._lists(held, extra_scope(extra) if extra else "runtime", extra)
        yield from self._lists(arguments.get("tests_require", []), "dev", "test")

        key = quoted("dev", self._quote)
        if "install_requires" not in arguments and None not in arguments:
            yield self._unwritten(call, "install_requires=[{}]", "runtime")
        if "extras_require" not in arguments and None not in arguments:
            yield self._unwritten(call, f"extras_require={{{{{key}: [{{}}]}}}}", "dev")
        elif "dev" not in extras and None not in extras:
            for node, certain in self._parts(arguments.get("extras_require", [])):
                if certain and isinstance(node, ast.Dict) and None not in node.keys:
                    yield self._unwritten(node, key + ": [{}]", "dev")

    def _note_assignments(self, body: list[ast.stmt], *, certain: bool) -> None:
        for statement in body:
            match statement:
                case (
                    ast.Assign(targets=[target, *_], value=value)
                    | ast.AnnAssign(target=target, value=ast.expr() as value)
                ):
                    earlier = self._assigned.get(name := ast.unparse(target), [])
                    is_kept = not certain or any(ast.unparse(node) == name for node in ast.walk(value))
                    # Where a branch gives another value, neither is sure to be used.
                    kept = [_Source(one.node, one.certain and certain) for one in earlier] if is_kept else []
                    self._assigned[name] = [*kept, _Source(value, certain)]
                case (
                    ast.AugAssign(target=target, value=value)
                    | ast.Expr(value=ast.Call(func=ast.Attribute(value=target, attr="extend" | "update"), args=[value]))
                ):
                    self._assigned.setdefault(ast.unparse(target), []).append(_Source(value, certain))
                case ast.With(body=inner) | ast.FunctionDef(body=inner):
                    self._note_assignments(inner, certain=certain)
                case ast.If(test=test, body=inner, orelse=other):
                    self._note_assignments(inner + other, certain=certain and "__name__" in ast.unparse(test))
                case ast.Try(body=inner, handlers=handlers, orelse=other):
                    rescue = [line for handler in handlers for line in handler.body]
                    self._note_assignments(inner + rescue + other, certain=False)

    def _parts(self, sources: list[_Source], seen: set[str] | None = None) -> Iterator[_Source]:
        """What is left when variables, sums and conversions are followed."""
        seen = set() if seen is None else seen
        for node, certain in sources:
            match node:
                case ast.Name() | ast.Subscript() if (name := ast.unparse(node)) in self._assigned:
                    inner = [] if name in seen else self._assigned[name]
                    seen.add(name)
                case ast.BinOp(left=left, op=ast.Add() | ast.BitOr(), right=right):
                    inner = [_Source(left), _Source(right)]
                case ast.IfExp(body=left, orelse=right):
                    inner = [_Source(left, False), _Source(right, False)]
                case ast.Call(func=ast.Name(id="list" | "tuple" | "set" | "sorted"), args=[only]):
                    inner = [_Source(only)]
                case _:
                    yield _Source(node, certain)
                    inner = [_Source(one.value) for one in getattr(node, "elts", ()) if isinstance(one, ast.Starred)]
            yield from self._parts([_Source(one.node, one.certain and certain) for one in inner], seen)

    def _table(self, sources: list[_Source], *, is_setup: bool = False, depth: int = 0) -> _Table:
        table: _Table = {}
        for node, certain in self._parts(sources):
            pairs: list[tuple[object, ast.expr]] = [(node, node)]
            if isinstance(node, ast.Dict):
                keys = (key.value if isinstance(key, ast.Constant) else key for key in node.keys)
                pairs = list(zip(keys, node.values, strict=True))
            elif isinstance(node, ast.Call) and (is_setup or called_name(node) == "dict"):
                pairs = [*((None, spread) for spread in node.args), *((one.arg, one.value) for one in node.keywords)]
            for key, value in pairs:
                found: _Table = {key if isinstance(key, str) else None: [_Source(value, certain)]}
                if key is None and depth < 3:
                    found = self._table([_Source(value, certain)], depth=depth + 1)
                for name, held in found.items():
                    table.setdefault(name, []).extend(held)
        for prefix in (f"{ast.unparse(source.node)}['" for source in sources):
            for target, held in self._assigned.items():
                if target.startswith(prefix) and "[" not in target[len(prefix) :]:
                    table.setdefault(target[len(prefix) : -2], []).extend(held)
        return table

    def _lists(self, sources: list[_Source], scope: Scope, group: str | None) -> Iterator[Listing]:
        """A list that serves several arguments counts for the first."""
        for node, certain in self._parts(sources):
            if not isinstance(node, _Display) or node in self._listed:
                continue
            self._listed.add(node)
            span = self._span(node)
            if self._document.text[span.start] in "[({":
                items = [Item(self._span(item), _requirement(item)) for item in node.elts]
                spans, is_tuple = [item.span for item in items], isinstance(node, ast.Tuple)
                layout = Commas(self._document, self._document.text, span, spans, None, is_tuple=is_tuple)
                listing = StringListing(self._document, layout, items, scope, group, quote=self._quote)
                listing.takes_additions = certain
                yield listing

    def _unwritten(self, holder: ast.Call | ast.Dict, template: str, scope: Scope) -> Listing:
        span, text = self._span(holder), self._document.text
        if isinstance(holder, ast.Call):
            spans = sorted([*map(self._span, holder.args), *map(self._span, holder.keywords)])
            span = Span(text.index("(", self._span(holder.func).end), span.end)
        else:
            pairs = zip(holder.keys, holder.values, strict=True)
            spans = [Span(self._span(key or value).start, self._span(value).end) for key, value in pairs]
        outer = Commas(self._document, text, span, spans, None)
        layout = Unwritten(lambda item: outer.insert(len(spans), template.format(item)))
        listing = StringListing(self._document, layout, [], scope, scope, quote=self._quote)
        listing.exists = False
        return listing

    def _span(self, node: ast.expr | ast.keyword) -> Span:
        start = self._offset(node.lineno, node.col_offset)
        return Span(start, self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0))

    def _offset(self, line: int, column: int) -> int:
        """ast counts a column in bytes."""
        above = sum(map(len, self._lines[: line - 1])) + line - 1
        return above + len(self._lines[line - 1].encode()[:column].decode())


def _requirement(node: ast.expr) -> str | None:
    text = node.value.strip() if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
    return text if text and "\n" not in text and " #" not in f" {text}" else None
