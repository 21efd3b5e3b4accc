"""Lists the string literals of a Python text."""

import re

from depgap.static.lines import LineCounter
from depgap.static.python.scanner.lexer import closed_string_end, line_end, string_prefix

_OPENER = re.compile(r"""["']|#.*""")
_ESCAPE = re.compile(
    r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^}\n]+\}|[0-3]?[0-7]{1,2}|.)", re.DOTALL
)
_STATEMENT_END = re.compile(r"[ \t]*(?:[\n#;]|\Z)")
_HEADER = re.compile(r"[ \t]*(?:async +)?(?:def|class) ")


def string_literals(text: str) -> list[tuple[str, int]]:
    """Values with their first lines. Adjacent literals are joined, and an f-string's fields stay as written.

    A string that is a whole statement is documentation, wherever it stands, and is left out.
    """
    found: list[tuple[str, int]] = []
    position, depth, lines = 0, 0, LineCounter(text)
    follows_string = False
    while opener := _OPENER.search(text, position):
        is_comment = opener[0][0] == "#"
        prefix = "" if is_comment else string_prefix(text, opener.start())
        start = opener.start() - len(prefix)
        code = text[position:start]
        depth = max(depth + sum(map(code.count, "([{")) - sum(map(code.count, ")]}")), 0)
        unbroken = code.replace("\\\n", "")
        follows_string = follows_string and not unbroken.strip() and (depth > 0 or "\n" not in unbroken)
        end = None if is_comment else closed_string_end(text, opener.start())
        if end is None:
            position = line_end(text, start)
            continue
        position = end
        value = _value(text[opener.start() : end], prefix)
        if follows_string:
            found[-1] = (found[-1][0] + value, found[-1][1])
        elif depth or not _is_statement(text, start, end):
            found.append((value, lines.at(start)))
            follows_string = True
    return found


def _is_statement(text: str, start: int, end: int) -> bool:
    if not _STATEMENT_END.match(text, end):
        return False
    line_start = text.rfind("\n", 0, start) + 1
    before = text[line_start:start].rstrip()
    if before:
        return before.endswith(":") and bool(_HEADER.match(before))
    return not text.endswith("\\\n", 0, line_start)


def _value(literal: str, prefix: str) -> str:
    width = 3 if literal.startswith(literal[0] * 3) else 1
    body = literal[width:-width]
    return body if "r" in prefix or "\\" not in body else _ESCAPE.sub(_unescape, body)


def _unescape(escape: re.Match[str]) -> str:
    # The codec warns about escapes that Python does not know, and Python keeps those as they are.
    if escape[0][1] not in "\n\\'\"abfnrtv01234567xuUN":
        return escape[0]
    try:
        return escape[0].encode("ascii").decode("unicode_escape")
    except UnicodeError:
        return escape[0]
