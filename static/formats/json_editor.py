"""Puts members into the objects of a JSON document and takes them out."""

import json
import re
from collections.abc import Callable, Sequence

from depgap.static.formats.document import Document
from depgap.static.formats.json_file import json_outline
from depgap.static.formats.layouts import Commas
from depgap.static.formats.outline import Outline
from depgap.static.model.changes import CannotEdit

Position = Callable[[Sequence[str], str], int]  # where a new key goes among the others


class JsonEditor:
    def __init__(self, document: Document) -> None:
        self._document = document
        text = document.text
        indented = re.match(r"\s*\{[ \t]*\n+([ \t]*)\S", text)
        has_members = '"' in text
        self._indent = indented[1] if indented and has_members else None if has_members else "  "
        colon = re.search(r'"([ \t]*:[ \t]*)', text)
        self._colon = colon[1] if colon else ": "

    def put(self, keys: Sequence[str], value: str, position: Position) -> None:
        """Sets a string, and makes the objects that lead to it."""
        for depth, key in enumerate(keys, 1):
            literal = json.dumps(value, ensure_ascii=False) if depth == len(keys) else "{}"
            holder = json_outline(self._document.text).trail(*keys[: depth - 1])[-1]
            if holder.kind != "braces":
                raise CannotEdit(f"{self._document.path}:{holder.line}: expected an object")
            found = holder.children.get(key)
            if found is None:
                index = position([member.key for member in holder.written], key)
                self._layout(holder).insert(index, json.dumps(key) + self._colon + literal)
            elif depth == len(keys) or self._document.text[slice(*found.span)] in ("null", "[]"):
                self._document.splice(*found.span, literal)

    def array(self, *keys: str) -> Commas:
        """The array that the keys lead to, which is made if only it is absent."""
        holder = json_outline(self._document.text).trail(*keys[:-1])[-1]
        if keys[-1] not in holder.children:
            self._layout(holder).insert(len(holder.written), f"{json.dumps(keys[-1])}{self._colon}[]")
        return self._layout(json_outline(self._document.text).trail(*keys)[-1])

    def delete(self, *keys: str) -> None:
        while (found := json_outline(self._document.text).find(*keys)) and (holder := found.holder):
            if len(holder.written) == 1:
                self._document.splice(*holder.span, "{}")
            else:
                self._layout(holder).remove(holder.written.index(found))

    def _layout(self, holder: Outline) -> Commas:
        spans = [member.with_key for member in holder.written]
        separator = "," if self._colon == ":" else ", "
        return Commas(self._document, self._document.text, holder.span, spans, self._indent, "", separator=separator)
