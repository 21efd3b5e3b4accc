"""Tells code from strings and comments, in any version of Python and without needing valid syntax."""

import re
from itertools import pairwise

# Like Python's tokenizer, take everything outside ASCII as part of a name.
NAME_CHARACTER = r"[^\x00-/:-@\[-^`{-\x7f]"

_FORMATTED_PREFIXES = frozenset({"f", "fr", "rf", "t", "tr", "rt"})
_PREFIXES = _FORMATTED_PREFIXES | {"r", "u", "b", "br", "rb", "ur"}
_MAX_NESTING = 150  # Python's own limit


def _plain(quote: str) -> str:
    """What follows the first quote of a string with no replacement fields."""
    text = rf"[^{quote}\\]*"
    line = rf"[^{quote}\\\n]*"
    return (
        rf"(?:(?!{quote * 2}){line}(?:\\.{line})*{quote}"
        rf"|{quote * 2}{text}(?:(?:\\.|{quote}(?!{quote * 2})){text})*{quote * 3})"
    )


def _latin_1_but(left_out: str) -> str:
    """The engine runs through this twice as fast as through a negated class."""
    edges = [-1, *sorted(map(ord, left_out)), 256]
    ranges = (rf"\x{low + 1:02x}-\x{high - 1:02x}" for low, high in pairwise(edges) if high - low > 1)
    return f"[{''.join(ranges)}]*"


def _usual(quote: str) -> str:
    """Most strings that end at the same place whether or not their prefix makes them f-strings."""
    line, outside_fields = _latin_1_but(quote + "\\\n"), rf"[^{quote}\\\n{{]*"
    short = rf"(?!{quote * 2}){line}(?:\\.{line})*{quote}"
    long = rf"{quote * 2}[^{quote}]*(?:{quote}(?!{quote * 2})[^{quote}]*)*(?<!\\){quote * 3}"
    simple_fields = rf"""(?!{quote * 2}){outside_fields}(?:\{{[^"'\\\n{{}}#]*\}}{outside_fields})*{quote}"""
    return rf"{quote}(?:(?<![fFtT].)(?<![fFtT][rR].)(?:{short}|{long})|{simple_fields})"


_CODE = _latin_1_but("\"'#")
# Bounded, because the engine keeps a frame for each repeat.
_RUN = re.compile(rf"""{_CODE}(?:(?:{_usual('"')}|{_usual("'")}|#[^\n]*\n|[^\0-\xff]){_CODE}){{0,2000}}""", re.DOTALL)
_PLAIN = {quote: quote + _plain(quote) for quote in "\"'"}  # compiled on first use
_PREFIX = rf"(?<!{NAME_CHARACTER})[a-zA-Z]{{1,2}}\Z"
# A line that cannot lie inside brackets, so an unclosed one ends before it.
_STATEMENT = r"[ \t]*(?:(?:import|def|class|try|except|finally|elif|while|with|return|raise)\b|from [\w.]+ import\b)"


def skip_to(text: str, position: int, target: int) -> int:
    """Advance from a position in code: to `target` if that is code too, else past what encloses it."""
    while position < target:
        position = _RUN.match(text, position, target).end()  # type: ignore[union-attr]  # it can match nothing
        if position < target and text[position] in "\"'#":
            position = line_end(text, position) if text[position] == "#" else string_end(text, position)
    return position


def line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def string_prefix(text: str, quote_at: int) -> str:
    """The lower-cased prefix of the string that opens at `quote_at`."""
    if not text[quote_at - 1 : quote_at].isalpha():
        return ""
    word = re.compile(_PREFIX).search(text, max(quote_at - 2, 0), quote_at)
    return word[0].lower() if word and word[0].lower() in _PREFIXES else ""


def is_formatted(prefix: str) -> bool:
    return prefix in _FORMATTED_PREFIXES


def string_end(text: str, quote_at: int) -> int:
    """The end of the string that opens at `quote_at`. An unclosed one ends with its line."""
    return closed_string_end(text, quote_at) or line_end(text, quote_at)


def closed_string_end(text: str, quote_at: int, nesting: int = 0) -> int | None:
    if is_formatted(string_prefix(text, quote_at)):
        end = _formatted_end(text, quote_at, nesting)
        if end or nesting:
            return end
    plain = re.compile(_PLAIN[text[quote_at]], re.DOTALL).match(text, quote_at)
    return plain.end() if plain else None


def _formatted_end(text: str, quote_at: int, nesting: int) -> int | None:
    """Follows PEP 701: a field holds code, which may hold comments, line breaks and the same quotes."""
    if nesting > _MAX_NESTING:
        return None
    quote = text[quote_at] * 3 if text.startswith(text[quote_at] * 3, quote_at) else text[quote_at]
    in_text = re.compile(r"""\\[^{}]|\{\{?|[}"'\n]""")
    in_code = re.compile(r"""[][(){}"':]|#.*""")
    # What is open, innermost last: a field's "{", its format specification ":", or a bracket "(" in its code.
    opened: list[str] = []
    position = quote_at + len(quote)
    while True:
        is_code = bool(opened) and opened[-1] != ":"
        token = (in_code if is_code else in_text).search(text, position)
        if not token:
            return None
        found, position = token[0], token.end()
        if is_code:
            if found in "\"'":
                end = closed_string_end(text, token.start(), nesting + 1)
                if end is None:
                    return None
                position = end
            elif found in "([{":
                opened.append("(")
            elif found in ")]}":
                opened.pop()
            elif found == ":" and opened[-1] == "{":
                opened[-1] = ":"
        elif text.startswith(quote, token.start()):
            return None if opened else token.start() + len(quote)
        elif found == "\n" and len(quote) == 1 and not opened:
            return None
        elif found == "{" or (found == "{{" and opened):
            opened.append("{")
            position = token.start() + 1
        elif found == "}" and opened:
            opened.pop()


def logical_line_end(text: str, position: int) -> int:
    """Where the statement line that starts at `position` ends, past brackets, strings and backslashes."""
    tokens = re.compile(r"""[][(){}"'\n]|\\\n|#.*""")
    depth = 0
    while token := tokens.search(text, position):
        found, position = token[0], token.end()
        if found in "\"'":
            position = string_end(text, token.start())
        elif found in "([{":
            depth += 1
        elif found in ")]}":
            depth -= 1
        elif found == "\n" and (depth <= 0 or re.compile(_STATEMENT).match(text, position)):
            return token.start()
    return len(text)
