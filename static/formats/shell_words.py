"""The words of a command line: quotes, options and variables, without running a shell."""

import re
from collections.abc import Container, Mapping, Sequence

_VARIABLE = r"\$(?P<name>\w+)|\$\{(?P<braced>\w+)(?:(?P<operator>:?[-+?])(?P<word>(?:[^{}]|\{[^{}]*\})*))?\}"
_LONGEST_VALUE = 32_768  # a few lines of `A=$A$A` would otherwise fill the memory


def quoted_words(line: str, escape: str = "\\") -> list[str]:
    """The words as they are written, with their quotes."""
    escaped = re.escape(escape) + "."
    return re.findall(rf"""(?:{escaped}|"(?:{escaped}|[^"])*"?|'[^']*'?|\S)+""", line)


def after_options(words: Sequence[str], take_a_value: Container[str]) -> tuple[str, ...]:
    """The words from the first one that is neither an option nor an option's value."""
    position = 0
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in take_a_value else 1
    return tuple(words[position:])


def fill_in(text: str, variables: Mapping[str, str]) -> str:
    """Fills in the variables of a text in which quotes mean nothing, as compose does. `$$` is one dollar sign."""
    pieces = re.finditer(rf"\$\$|{_VARIABLE}|[^$]+|\$", text[:_LONGEST_VALUE])
    filled = (expand(piece[0], variables) if piece["name"] or piece["braced"] else piece[0] for piece in pieces)
    return "".join("$" if piece == "$$" else piece for piece in filled)[:_LONGEST_VALUE]


def expand(word: str, variables: Mapping[str, str], escape: str = "\\") -> str:
    """Removes quotes and escapes, and fills in `$NAME`, `${NAME}`, `${NAME:-default}` and `${NAME:+other}`."""
    value, quote = "", ""
    for piece in re.finditer(rf"{re.escape(escape)}.|{_VARIABLE}|.", word, re.DOTALL):
        text = piece[0]
        if text == quote or (text in "\"'" and not quote):
            quote, text = "" if quote else text, ""
        elif quote == "'":  # where an escape means nothing, so the quote after one ends the string
            quote, text = ("", escape) if text == escape + quote else (quote, text)
        elif name := piece["name"] or piece["braced"]:
            text, operator = variables.get(name, ""), piece["operator"] or "?"
            is_set = bool(text) if operator[0] == ":" else name in variables
            if operator[-1] == ("+" if is_set else "-"):
                text = expand(piece["word"], variables, escape)
        elif len(text) == 2 and (not quote or text[1] in f'"${escape}'):
            text = text[1]
        value += text[: _LONGEST_VALUE - len(value)]
    return value
