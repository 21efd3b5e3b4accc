"""Where the keys and values of a TOML or JSON text stand. tomli and json check a text, but keep no positions.

One scanner serves both, since JSON is laid out as TOML's inline values are.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from depgap.static.formats.spans import Span
from depgap.static.lines import LineCounter

Keys = tuple[str, ...]  # the way from the root; an array's index counts as a key
# A TOML table is `implied` when only a longer key or header names it. `headers` is an array of `[[tables]]`.
Kind = Literal["scalar", "array", "braces", "header", "headers", "implied"]

_ONE_LINE_STRING = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_GAP = re.compile(r"(?:[\s,]+|#.*)*")
_KEY = re.compile(rf"\s*([\w-]+|{_ONE_LINE_STRING})\s*([.=:\]])[ \t]*")
_SCALAR = re.compile(rf"{_ONE_LINE_STRING}|[^\s,\]}}#]+(?: \d[^\s,\]}}#]*)?")
_LONG_STRING = r'"""(?:[^\\]|\\[\s\S])*?"{3,5}' + r"|'''[\s\S]*?'{3,5}"  # rare, so it is compiled where it is met


class Outline:
    """One value, and those within it."""

    __slots__ = ("children", "holder", "key", "kind", "line", "span", "start", "written")

    def __init__(self, key: str, kind: Kind, line: int, start: int) -> None:
        self.key = key
        self.kind = kind
        self.line = line
        self.start = start  # of its key, where it has one
        self.span = Span(start, start)  # of the value, or of a table's header
        self.children: dict[str, Outline] = {}  # of a repeated key, the last
        self.written: list[Outline] = []  # the items or pairs that stand in it, in order, dotted keys included
        self.holder: Outline | None = None  # the value among whose `written` it stands

    @property
    def with_key(self) -> Span:
        return Span(self.start, self.span.end)

    def trail(self, *keys: str) -> list["Outline"]:
        """This value and each one on the way to `keys`, as far as they exist."""
        trail = [self]
        for key in keys:
            if key not in trail[-1].children:
                break
            trail.append(trail[-1].children[key])
        return trail

    def find(self, *keys: str) -> "Outline | None":
        trail = self.trail(*keys)
        return trail[-1] if len(trail) > len(keys) else None

    def walk(self) -> Iterator["Outline"]:
        pending = [self]
        while pending:
            yield (value := pending.pop())
            pending += value.children.values()


def scan_outline(text: str, root_kind: Kind, unescape: Callable[[str], str]) -> Outline:
    """The text must be valid. `unescape` gives the value of a string literal."""
    lines, position = LineCounter(text), 0
    root = Outline("", root_kind, 1, 0)
    stack = [root]

    def take(pattern: re.Pattern[str]) -> re.Match[str]:
        nonlocal position
        found = pattern.match(text, position)
        assert found, "the text is valid"
        position = found.end()
        return found

    def child(parent: Outline, key: str | None, start: int) -> Outline:
        key = str(len(parent.children)) if key is None else key
        parent.children[key] = Outline(key, "implied", lines.at(start), start)
        return parent.children[key]

    def take_keys(parent: Outline, start: int) -> Outline:
        while True:
            key, following = take(_KEY).groups()
            key = unescape(key) if "\\" in key else key[1:-1] if key[0] in "\"'" else key
            is_known = key in parent.children and following in ".]"
            parent = parent.children[key] if is_known else child(parent, key, start)
            if following != ".":
                return parent
            if parent.kind == "headers":
                parent = parent.children[str(len(parent.children) - 1)]

    while (start := take(_GAP).end()) < len(text):
        holder = stack[-1]
        if text[start] in "]}":
            position += 1
            stack.pop().span = Span(holder.span.start, position)
        elif text[start] == "[" and holder.kind == "header":
            is_array = text.startswith("[[", start)
            position += 1 + is_array
            table = take_keys(root, start)
            if is_array:
                table.kind, position = "headers", position + 1
                table = child(table, None, start)
            table.kind, table.line, table.span = "header", lines.at(start), Span(start, position)
            stack[-1] = table
        else:
            value = child(holder, None, start) if holder.kind == "array" else take_keys(holder, start)
            value.holder = holder
            holder.written.append(value)
            if text[(opening := take(_GAP).end())] in "[{":
                value.kind, position = "array" if text[opening] == "[" else "braces", opening + 1
                stack.append(value)
            else:
                value.kind = "scalar"
                take(re.compile(_LONG_STRING) if text.startswith(('"""', "'''"), opening) else _SCALAR)
            value.span = Span(opening, position)
    return root
