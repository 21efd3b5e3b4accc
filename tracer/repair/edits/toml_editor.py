"""Puts keys into a TOML document and takes them out."""

import json
import re
from collections import Counter

from depgap.static.formats.spans import Span
from depgap.static.formats.toml_file import TomlFile
from depgap.tracer.repair.edits.document import Document
from depgap.tracer.repair.edits.layouts import Commas, Layout, Rows, Unwritten
from depgap.tracer.repair.edits.toml_spans import Keys, Pair, Table, Value, scan_tables


def quoted(text: str, quote: str = '"') -> str:
    """A string literal that TOML, Python and YAML all read alike. Quotes within it, as in a marker, give way."""
    other = "'" if quote == '"' else '"'
    if "\\" in text or (quote in text and other in text):
        return json.dumps(text)
    return quote + text.replace(quote, other) + quote


class TomlEditor:
    """Each edit scans the document again, so layouts and pairs from before it are stale."""

    margin = ""  # what stands before each line

    def __init__(self, document: Document) -> None:
        self.document = document
        self.scan()

    def pair(self, keys: Keys) -> Pair | None:
        return next((pair for table in self.tables for pair in table.pairs if pair.keys == keys), None)

    def table(self, keys: Keys) -> Table | None:
        return next((table for table in self.tables if table.keys == keys), None)

    def source(self, span: Span) -> str:
        return self.document.text[span.start : span.end]

    @property
    def quote(self) -> str:
        values = (pair.value for table in self.tables for pair in table.pairs)
        strings = (item for value in values for item in value.items or [value] if item.string is not None)
        counts = Counter(self.view[string.span.start] for string in strings)
        return "'" if counts["'"] > counts['"'] else '"'

    def array(self, keys: Keys) -> tuple[Layout, list[Value]]:
        pair = self.pair(keys)
        if pair is None:
            return Unwritten(lambda item: self.put(keys, f"[\n{self._indent()}{item},\n]")), []
        items = pair.value.items or []
        return Commas(self.document, self.view, pair.value.span, [one.span for one in items], self._indent()), items

    def layout(self, table: Table) -> Layout:
        spans = [pair.span for pair in table.pairs]
        if table.inline:
            return Commas(self.document, self.view, table.span, spans, indent=None)
        return Rows(self.document, spans, table.span.end, self.margin)

    def put(self, keys: Keys, literal: str, index: int | None = None, comment: str = "") -> None:
        """Sets a value. A new key goes to `index` among the pairs of its table, or to the end."""
        literal = literal.replace("\n", "\n" + self.margin)
        if pair := self.pair(keys):
            self.document.splice(*pair.value.span, literal)
        elif table := self._home(keys[:-1]):
            equals = self._equals(table)
            line = self._dotted(keys[len(table.keys) :]) + equals + literal
            self._add_pair(table, len(table.pairs) if index is None else index, line, comment)
        else:
            self._add_table(keys[:-1], f"{self._dotted(keys[-1:])} = {literal}{comment}")
        self.scan()

    def delete(self, keys: Keys) -> None:
        """A key and all beneath it, be that written with dots, braces or headers."""
        while outer := [
            (table, index)
            for table in self.tables
            for index, pair in enumerate(table.pairs)
            if pair.keys[: len(keys)] == keys and not (table.inline and table.keys[: len(keys)] == keys)
        ]:
            table, index = outer[-1]
            self.layout(table).remove(index)
            self.scan()
        for table in reversed(self.tables):
            if table.keys[: len(keys)] == keys:
                self.document.remove_lines(*table.span)
        self.scan()

    def _visible(self) -> str:
        return self.document.legible

    def scan(self) -> None:
        self.view = self._visible()
        self.toml = TomlFile(self.document.path, self.view)
        self.tables = scan_tables(self.view)

    def _add_pair(self, table: Table, index: int, line: str, comment: str) -> None:
        if table.keys or table.pairs:
            self.layout(table).insert(index, line, comment)
        else:
            self.document.insert_above(self._top(), self.margin + line)

    def _top(self) -> int:
        return 0

    def _home(self, keys: Keys) -> Table | None:
        """The table in which a key of `keys` must be written; None when that needs a header of its own."""
        above = [table for table in self.tables if keys[: len(table.keys)] == table.keys]
        nearest = max(above, key=lambda table: len(table.keys))
        is_dotted = any(pair.keys[: len(keys)] == keys for pair in nearest.pairs)
        return nearest if nearest.keys == keys or nearest.inline or is_dotted else None

    def _add_table(self, keys: Keys, line: str) -> None:
        lines = f"\n[{self._dotted(keys)}]\n{line}"
        kin = [table for table in self.tables if not table.inline and table.keys[:2] == keys[:2]]
        if kin:
            self.document.insert_below((kin[-1].pairs[-1] if kin[-1].pairs else kin[-1]).span.end, lines)
        else:
            is_spaced = self.document.text.endswith("\n\n") or not self.document.text
            self.document.append(lines[1:] if is_spaced else lines)

    def _dotted(self, keys: Keys) -> str:
        return ".".join(key if re.fullmatch(r"[\w-]+", key) else quoted(key, self.quote) for key in keys)

    def _equals(self, table: Table) -> str:
        is_tight = table.pairs and all(pair.value.span.start == pair.key_end + 1 for pair in table.pairs)
        return "=" if is_tight else " = "

    def _indent(self) -> str:
        found = re.search(rf"\[[ \t]*\n {{{len(self.margin)}}}([ \t]+)\S", self.view)
        return found[1] if found else "    "
