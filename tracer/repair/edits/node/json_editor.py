"""Puts members into the objects of a JSON document and takes them out."""

import json
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from depgap.static.formats.spans import Span
from depgap.tracer.repair.changes import CannotEdit
from depgap.tracer.repair.edits.document import Document
from depgap.tracer.repair.edits.layouts import Commas

Position = Callable[[Sequence[str], str], int]  # where a new key goes among the others

_PUNCTUATION = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str
    start: int
    value: Span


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
        holder = self._root()
        for depth, key in enumerate(keys, 1):
            literal = json.dumps(value, ensure_ascii=False) if depth == len(keys) else "{}"
            members = self._members(holder)
            found = _last(members, key)
            if found is None:
                index = position([member.key for member in members], key)
                self._layout(holder, members).insert(index, json.dumps(key) + self._colon + literal)
                holder = self._span_at(holder.start)
            elif depth == len(keys) or self._document.text[slice(*found.value)] in ("null", "[]"):
                self._document.splice(*found.value, literal)
                holder = self._span_at(holder.start)
            holder = [member.value for member in self._members(holder) if member.key == key][-1]

    def delete(self, section: str, key: str) -> None:
        while (holder := _last(self._members(self._root()), section)) and (
            found := _last(members := self._members(holder.value), key)
        ):
            if len(members) == 1:
                self._document.splice(*holder.value, "{}")
            else:
                self._layout(holder.value, members).remove(members.index(found))

    def _root(self) -> Span:
        return self._span_at(0)

    def _span_at(self, offset: int) -> Span:
        start = self._skip(offset)
        return Span(start, _DECODER.raw_decode(self._document.text, start)[1])

    def _skip(self, offset: int) -> int:
        found = _PUNCTUATION.match(self._document.text, offset)
        return found.end() if found else offset

    def _members(self, holder: Span) -> list[_Member]:
        text, members = self._document.text, []
        if text[holder.start] != "{":
            raise CannotEdit(f"{self._document.path}:{self._document.line_number(holder.start)}: expected an object")
        start = self._skip(holder.start + 1)
        while text[start] != "}":
            key, end = _DECODER.raw_decode(text, start)
            members.append(_Member(key, start, self._span_at(end)))
            start = self._skip(members[-1].value.end)
        return members

    def _layout(self, holder: Span, members: list[_Member]) -> Commas:
        spans = [Span(member.start, member.value.end) for member in members]
        separator = "," if self._colon == ":" else ", "
        return Commas(self._document, self._document.text, holder, spans, self._indent, "", separator=separator)


def _last(members: list[_Member], key: str) -> _Member | None:
    """Of a repeated key, the last one counts."""
    return next((member for member in reversed(members) if member.key == key), None)
