"""Printable lines, plain or coloured, in which a project's text cannot control a terminal or a CI runner."""

import re
from collections.abc import Iterable, Sequence

Span = tuple[str, str]  # text and a rich style
Line = Sequence[Span]

# Control characters, bidirectional overrides, line separators, and the surrogates of undecodable file names.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# CI runners obey what they read in a log: GitHub's `::name::` at the start of a line and `##[name]` anywhere in it,
# Azure's `##vso[` and TeamCity's `##teamcity[`.
_COMMAND_INSIDE = re.compile(r"##(?=(?:vso|teamcity)?\[)", re.IGNORECASE)
_COMMAND_IN_FRONT = re.compile(r"^([^\S\n]*)::", re.MULTILINE)


def printable(text: str, most: int | None = None) -> str:
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.expandtabs(4))
    text = _COMMAND_INSIDE.sub("## ", text)
    return text if most is None or len(text) <= most else text[: most - 1] + "…"


def without_commands(text: str) -> str:
    """For a whole report, since pieces that are each printable can still form a command."""
    return _COMMAND_IN_FRONT.sub(r"\1: :", _COMMAND_INSIDE.sub("## ", text))


def json_without_commands(text: str) -> str:
    """The same JSON value. No line of JSON begins with a colon, and a `#` occurs only in a string."""
    return _COMMAND_INSIDE.sub(r"#\\u0023", text)


def json_text(value: object) -> str:
    import json

    return json_without_commands(json.dumps(value, indent=2)) + "\n"


def left_out(count: int) -> str:
    return f"and {count} more (--verbose lists them)" if count else ""


def last_lines(output: str, most: int) -> list[str]:
    return [line for line in as_shown(output).splitlines() if line.strip()][-most:]


def as_shown(output: str) -> str:
    """A program's output without its colours and cursor movements."""
    from depgap.tracer.trace.output_patterns import without_codes  # `check` has no output, and starts without it

    return without_codes(output)


def plain(lines: Iterable[Line]) -> str:
    texts = (printable("".join(text.expandtabs(4) for text, _ in line)).rstrip() for line in lines)
    return without_commands("".join(f"{text}\n" for text in texts))


def coloured(lines: Iterable[Line]) -> str:
    from rich.console import Console
    from rich.text import Text

    console = Console(force_terminal=True, soft_wrap=True)
    with console.capture() as capture:
        for line in lines:
            console.print(Text.assemble(*((without_commands(printable(text)), style) for text, style in line)))
    return capture.get()
