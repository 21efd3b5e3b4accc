"""Splits a Gradle script, Groovy or Kotlin, into statements that know the blocks around them."""

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)"""
    r"""|"(?:\$\{[^{}\n]{0,200}\}|\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|[^"'/{}()\[\];\n]+|.""",
    re.DOTALL,
)
_DEEPEST = 30


@dataclass(frozen=True, slots=True)
class Statement:
    text: str  # on one line, without comments or its block
    line: int
    within: tuple[str, ...]  # the heads of the enclosing blocks, outermost first


def statements(script: str) -> list[Statement]:
    found: list[Statement] = []
    heads: list[str] = []
    pieces: list[str] = []
    line = first_line = 1
    brackets = 0

    def finish() -> str:
        text = "".join(pieces).strip()
        if text:
            found.append(Statement(text, first_line, tuple(heads[:_DEEPEST])))
        pieces.clear()
        return text

    for match in _TOKEN.finditer(script):
        token = match[0]
        if token == "{":
            heads.append(finish())
            brackets = 0
        elif token == "}":
            finish()
            del heads[-1:]
            brackets = 0
        elif token == ";" or (token == "\n" and not brackets and not (pieces and pieces[-1].endswith((",", "=")))):
            finish()
        elif not match["comment"] and token.strip():
            brackets = max(brackets + (token in "([") - (token in ")]"), 0)
            first_line = first_line if pieces else line
            pieces.append(token.rstrip() if token.rstrip().endswith((",", "=")) else token)
        line += token.count("\n")
    finish()
    return found
