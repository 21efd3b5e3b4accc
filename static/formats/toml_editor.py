"""Puts keys into a TOML document and takes them out."""

import json
import re
from collections import Counter

from depgap.static.formats.document import Document
from depgap.static.formats.layouts import Commas, ListLayout, RowLayout, Unwritten
from depgap.static.formats.outline import Keys, Outline
from depgap.static.formats.toml_file import TomlFile


def quoted(text: str, quote: str = '"') -> str:
    """A string literal that TOML, Python and YAML all read alike. Quotes within it, as in a marker, give way."""
    other = "'" if quote == '"' else '"'
    if "\\" in text or (quote in text and other in text):
        return json.dumps(text)
    return quote + text.replace(quote, other) + quote


class TomlEditor:
    """Each edit scans the document again, so layouts and outlines from before it are stale."""

    margin = ""  # what stands before each line

    def __init__(self, document: Document) -> None:
        self.document = document
        self.scan()

    def scan(self) -> None:
        self.toml = TomlFile(self.document.path, self.document.legible)

    def source(self, keys: Keys) -> str:
        """A value as it is written. One that is spread over dotted keys or stands under a header gets braces."""
        value = self.toml.outline.find(*keys)
        if value is None or value.holder:
            return self.document.text[slice(*value.span)] if value else ""
        return self.braces([f"{key} = {self.source((*keys, key))}" for key in value.children])

    def braces(self, pairs: list[str]) -> str:
        space = " " if re.search(r"= *\{ ", self.toml.text) else ""
        return f"{{{space}{', '.join(pairs)}{space}}}"

    @property
    def quote(self) -> str:
        counts = Counter(self.toml.text[one.span.start] for one in self.toml.outline.walk() if one.kind == "scalar")
        return "'" if counts["'"] > counts['"'] else '"'

    def array(self, keys: Keys) -> ListLayout:
        if array := self.toml.outline.find(*keys):
            return self.layout(array)
        return Unwritten(lambda item: self.put(keys, f"[\n{self._indent()}{item},\n]"))

    def layout(self, holder: Outline) -> ListLayout:
        spans = [one.with_key for one in holder.written]
        if holder.kind == "header":
            return RowLayout(self.document, spans, holder.span.end, self.margin)
        indent = self._indent() if holder.kind == "array" else None
        return Commas(self.document, self.toml.text, holder.span, spans, indent)

    def put(self, keys: Keys, literal: str, index: int | None = None, comment: str = "") -> None:
        """Sets a value. A new key goes to `index` among the pairs of its table, or to the end."""
        literal = literal.replace("\n", "\n" + self.margin)
        trail = self.toml.outline.trail(*keys)
        depth = max(depth for depth, one in enumerate(trail) if one.kind in ("header", "braces"))
        table = trail[depth]
        is_dotted = len(trail) == len(keys) and any(one.holder is table for one in trail[-1].walk())
        if len(trail) > len(keys):
            self.document.splice(*trail[-1].span, literal)
        elif depth == len(keys) - 1 or table.kind == "braces" or is_dotted:
            line = self._dotted(keys[depth:]) + self._equals(table) + literal
            if depth or table.written:
                self.layout(table).insert(len(table.written) if index is None else index, line, comment)
            else:
                self.document.insert_above(self._top(), self.margin + line)
        else:
            self._add_table(keys[:-1], f"{self._dotted(keys[-1:])} = {literal}{comment}")
        self.scan()

    def delete(self, keys: Keys) -> None:
        """A key and all beneath it, be that written with dots, braces or headers."""
        while value := self.toml.outline.find(*keys):
            while not value.holder and value.children:
                value = list(value.children.values())[-1]
            if value.holder:
                self.layout(value.holder).remove(value.holder.written.index(value))
            else:
                self.document.remove_lines(*value.span)
            self.scan()

    def _top(self) -> int:
        return 0

    def _add_table(self, keys: Keys, line: str) -> None:
        lines = f"\n[{self._dotted(keys)}]\n{line}"
        top = self.toml.outline.find(*keys[:2])
        if kin := [one for one in top.walk() if one.kind == "header"] if top else []:
            self.document.insert_below(max(one.span.end for table in kin for one in (table, *table.written)), lines)
        else:
            is_spaced = self.document.text.endswith("\n\n") or not self.document.text
            self.document.append(lines[1:] if is_spaced else lines)

    def _dotted(self, keys: Keys) -> str:
        return ".".join(key if re.fullmatch(r"[\w-]+", key) else quoted(key, self.quote) for key in keys)

    def _equals(self, table: Outline) -> str:
        is_tight = all(re.fullmatch(r".*\S=", self.toml.text[one.start : one.span.start]) for one in table.written)
        return "=" if table.written and is_tight else " = "

    def _indent(self) -> str:
        found = re.search(rf"\[[ \t]*\n {{{len(self.margin)}}}([ \t]+)\S", self.toml.text)
        return found[1] if found else "    "
