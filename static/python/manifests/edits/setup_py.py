"""The literal lists that a setup.py hands to `setup()`, directly or through variables."""

import ast
from collections.abc import Iterator

from depgap.static import paths
from depgap.static.formats.document import Document
from depgap.static.formats.layouts import Commas, Unwritten
from depgap.static.formats.spans import Span
from depgap.static.model.records import Location, Scope
from depgap.static.python.manifests.edits.listing import Listing
from depgap.static.python.manifests.edits.strings import StringListing
from depgap.static.python.manifests.manifest import DependencyList, ListItem
from depgap.static.python.manifests.requirement import parse_requirement
from depgap.static.python.manifests.setup_py import requirement_lists
from depgap.static.python.manifests.setup_values import DISPLAYS, SPREAD, Display, Value, Values, leaves
from depgap.static.python_syntax import parse_python


def setup_py_listings(document: Document) -> Iterator[Listing]:
    try:
        values = Values(parse_python(document.legible))
    except SyntaxError:  # written for another Python, so there are no positions to go by
        return
    script = _SetupScript(document)
    for call, arguments in values.setup_calls:
        yield from script.written(arguments)
        if call.keywords and SPREAD not in arguments:
            yield from script.unwritten(call, arguments)


class _SetupScript:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._lines = document.legible.split("\n")
        self._quote = "'" if document.text.count("'") > document.text.count('"') else '"'
        self._listed: set[ast.expr] = set()

    def written(self, arguments: dict[str, Value]) -> Iterator[Listing]:
        """A list that serves several arguments counts for run time, or else for the first extra."""
        lists = sorted(requirement_lists(arguments), key=lambda one: (one[2] != "runtime", one[0] == "tests_require"))
        for argument, value, scope, group, marker in (one for one in lists if one[2] != "build"):
            for node, certain in (leaf for leaf in leaves(value) if isinstance(leaf, Display)):
                span = self._span(node)
                if isinstance(node, ast.Dict) or node in self._listed or self._document.text[span.start] not in "[({":
                    continue
                self._listed.add(node)
                items = [self._item(item, scope) for item in node.elts]
                spans, is_tuple = [item.span for item in items], isinstance(node, ast.Tuple)
                layout = Commas(self._document, self._document.text, span, spans, None, is_tuple=is_tuple)
                listed = DependencyList("pep508", scope, group, (argument,), items)
                listing = StringListing(self._document, listed, layout, self._quote)
                listing.takes_additions = certain and not marker
                yield listing

    def unwritten(self, call: ast.Call, arguments: dict[str, Value]) -> Iterator[Listing]:
        key, extras = f"{self._quote}dev{self._quote}", arguments.get("extras_require")
        if "install_requires" not in arguments:
            yield self._added_to(call, "install_requires=[%s]", "runtime")
        if extras is None:
            yield self._added_to(call, f"extras_require={{{key}: [%s]}}", "dev")
        elif isinstance(extras, dict) and not extras.keys() & {"dev", SPREAD}:
            for node, certain in (leaf for leaf in leaves(extras.get(DISPLAYS, [])) if isinstance(leaf, Display)):
                if certain and isinstance(node, ast.Dict) and None not in node.keys:
                    yield self._added_to(node, f"{key}: [%s]", "dev")

    def _added_to(self, holder: ast.Call | ast.Dict, template: str, scope: Scope) -> Listing:
        span, text = self._span(holder), self._document.text
        if isinstance(holder, ast.Call):
            spans = sorted([*map(self._span, holder.args), *map(self._span, holder.keywords)])
            span = Span(text.index("(", self._span(holder.func).end), span.end)
        else:
            pairs = zip(holder.keys, holder.values, strict=True)
            spans = [Span(self._span(key or value).start, self._span(value).end) for key, value in pairs]
        outer = Commas(self._document, text, span, spans, None)
        layout = Unwritten(lambda item: outer.insert(len(spans), template % item))
        return StringListing(self._document, DependencyList("pep508", scope, scope, ()), layout, self._quote)

    def _item(self, node: ast.expr, scope: Scope) -> ListItem:
        text = node.value.strip() if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
        if not text or "\n" in text or " #" in f" {text}":
            return ListItem(self._span(node))
        at = Location(self._document.path, node.lineno)
        return ListItem(self._span(node), text, parse_requirement(text, at, scope, None, paths.parent(at.path)))

    def _span(self, node: ast.expr | ast.keyword) -> Span:
        start = self._offset(node.lineno, node.col_offset)
        return Span(start, self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0))

    def _offset(self, line: int, column: int) -> int:
        """ast counts a column in bytes."""
        above = sum(map(len, self._lines[: line - 1])) + line - 1
        return above + len(self._lines[line - 1].encode()[:column].decode())
