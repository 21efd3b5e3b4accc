"""Finds where each table, key and value of a TOML text stands. No TOML library tells that."""

import re
from dataclasses import dataclass, field

import tomli

from depgap.static.formats.spans import Span

Keys = tuple[str, ...]

_BLANK = re.compile(r"(?:\s|#.*)*")
_ONE_LINE_STRING = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_KEY = re.compile(rf"[ \t]*([\w-]+|{_ONE_LINE_STRING})[ \t]*")
_STRING = re.compile(r'"""(?:[^\\]|\\[\s\S])*?"{3,5}' + rf"|'''[\s\S]*?'{{3,5}}|{_ONE_LINE_STRING}")
_SCALAR = re.compile(r"[^\s,\]}#]+(?: \d[^\s,\]}#]*)?")


@dataclass(frozen=True)
class Value:
    span: Span
    string: str | None = None
    items: "list[Value] | None" = None


@dataclass(frozen=True)
class Pair:
    keys: Keys  # from the root; an array's index counts as a key
    span: Span
    key_end: int
    value: Value


@dataclass
class Table:
    keys: Keys
    span: Span  # its header, or its braces
    inline: bool = False
    pairs: list[Pair] = field(default_factory=list)


def scan_tables(text: str) -> list[Table]:
    """Every table that has a header or braces, after the root. The text must be valid TOML."""
    return _Scanner(text).tables


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        table = Table((), Span(0, 0))
        self.tables = [table]
        while self._next():
            if self._next() != "[":
                self._pair(table)
                continue
            start, depth = self._at, 2 if text.startswith("[[", self._at) else 1
            self._at += depth
            keys = self._keys() + (str(start),) * (depth - 1)
            self._at += depth
            table = Table(keys, Span(start, self._at))
            self.tables.append(table)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = pattern.match(self._text, self._at)
        assert found, "the text was checked by tomli"
        self._at = found.end()
        return found

    def _next(self) -> str:
        self._take(_BLANK)
        return self._text[self._at : self._at + 1]

    def _keys(self) -> Keys:
        keys = [self._take(_KEY)[1]]
        while self._text[self._at] == ".":
            self._at += 1
            keys.append(self._take(_KEY)[1])
        return tuple(_decoded(key) if key[0] in "\"'" else key for key in keys)

    def _pair(self, table: Table) -> None:
        start = self._at
        keys = table.keys + self._keys()
        key_end = start + len(self._text[start : self._at].rstrip())
        self._at += 1
        value = self._value(keys)
        table.pairs.append(Pair(keys, Span(start, self._at), key_end, value))

    def _value(self, keys: Keys) -> Value:
        first, start = self._next(), self._at
        if first in "\"'":
            string = _decoded(self._take(_STRING)[0])
            return Value(Span(start, self._at), string)
        if first not in "[{":
            return Value(Span(*self._take(_SCALAR).span()))
        items: list[Value] = []
        table = Table(keys, Span(start, start), inline=True)
        self._at += 1
        while (following := self._next()) not in "]}":
            if following == ",":
                self._at += 1
            elif first == "[":
                items.append(self._value((*keys, str(len(items)))))
            else:
                self._pair(table)
        self._at += 1
        table.span = Span(start, self._at)
        if first == "{":
            self.tables.append(table)
        return Value(table.span, items=items if first == "[" else None)


def _decoded(literal: str) -> str:
    return str(tomli.loads(f"string = {literal}")["string"])
