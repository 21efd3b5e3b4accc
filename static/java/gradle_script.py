"""Splits a Gradle script, Groovy or Kotlin, into statements that know the blocks around them."""

import re
from dataclasses import dataclass, replace

from depgap.static.formats.spans import Span

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)"""
    r"""|"(?:\$\{[^{}\n]{0,200}\}|\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|[^"'/{}()\[\];\n]+|.""",
    re.DOTALL,
)
_IMPLICIT_RECEIVER = re.compile(r"^(project|this)\.(?=(dependencies|subprojects|allprojects|apply)\b)")
_DEEPEST = 30


@dataclass(frozen=True, slots=True)
class Statement:
    text: str  # on one line, without comments or its block
    line: int
    within: tuple[str, ...]  # the heads of the enclosing blocks, outermost first
    span: Span  # without its block
    block: Span | None = None  # with the braces


def statements(script: str) -> list[Statement]:
    found: list[Statement] = []
    heads: list[str] = []
    opened: list[tuple[int | None, int]] = []  # of each open block: its statement's index, and its brace's offset
    pieces: list[str] = []
    line = first_line = 1
    brackets = start = end = 0

    def finish() -> str:
        text = _IMPLICIT_RECEIVER.sub("", "".join(pieces).strip())
        if text:
            found.append(Statement(text, first_line, tuple(heads[:_DEEPEST]), Span(start, end)))
        pieces.clear()
        return text

    for match in _TOKEN.finditer(script):
        token = match[0]
        if token == "{":
            heads.append(finish())
            opened.append((len(found) - 1 if heads[-1] else None, match.start()))
            brackets = 0
        elif token == "}":
            finish()
            del heads[-1:]
            index, brace = opened.pop() if opened else (None, 0)
            if index is not None:
                found[index] = replace(found[index], block=Span(brace, match.end()))
            brackets = 0
        elif token == ";" or (token == "\n" and not brackets and not (pieces and pieces[-1].endswith((",", "=")))):
            finish()
        elif not match["comment"] and token.strip():
            brackets = max(brackets + (token in "([") - (token in ")]"), 0)
            if not pieces:
                first_line, start = line, match.end() - len(token.lstrip())
            end = match.start() + len(token.rstrip())
            pieces.append(token.rstrip() if token.rstrip().endswith((",", "=")) else token)
        line += token.count("\n")
    finish()
    return found
