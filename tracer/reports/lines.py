"""Styled lines, and their two renderings. Whatever a project wrote stays text in both."""

import re
from collections.abc import Iterable, Sequence

Span = tuple[str, str]  # text and a rich style
Line = Sequence[Span]

# Control characters, bidirectional overrides, line separators, and the surrogates of undecodable file names.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.expandtabs(4))


def plain(lines: Iterable[Line]) -> str:
    return "".join("".join(printable(text) for text, _ in line).rstrip() + "\n" for line in lines)


def coloured(lines: Iterable[Line]) -> str:
    from rich.console import Console
    from rich.text import Text

    console = Console(force_terminal=True, soft_wrap=True)
    with console.capture() as capture:
        for line in lines:
            console.print(Text.assemble(*((printable(text), style) for text, style in line)))
    return capture.get()
