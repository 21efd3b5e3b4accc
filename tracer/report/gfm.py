"""Prose, code and tables in GitHub-flavoured Markdown, in which a project's text cannot become markup."""

import re
from collections.abc import Iterable, Sequence

from depgap.tracer.report.lines import printable

_WORD = re.compile(r"(?:`(?P<quoted>[^`]+)`|(?P<bare>\S+?))(?P<stop>[.,;:]?)(?=\s|$)")
_PLAIN = re.compile(
    r"\(?(?:(?!GH-)[a-z0-9]+(?:['-][a-z0-9]+)*|[0-9.]+%?|\d\d:\d\d)\)?|[-+/→]", re.IGNORECASE | re.ASCII
)


def prose(text: str, most: int | None = None) -> str:
    """All but plain words become code, since a backslash does not stop GitHub's mentions, links and references."""
    return " ".join(
        (bare if _PLAIN.fullmatch(bare) else code(quoted or bare)) + stop
        for quoted, bare, stop in _WORD.findall(printable(text, most))
    )


def code(text: str, most: int | None = None) -> str:
    text = printable(text, most).strip()
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    return text and f"{fence}{padding}{text}{padding}{fence}"


def table(head: Sequence[str], rows: Iterable[Sequence[str]], to_the_right: Sequence[bool] = ()) -> str:
    """The cells are Markdown already."""
    rule = ["--:" if right else "---" for right in to_the_right or [False] * len(head)]
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in (head, rule, *rows))


def _cell(markdown: str) -> str:
    # Renderers disagree on whether a pipe after an escaped backslash ends the cell.
    return markdown.replace("\\|", "\\ |").replace("|", "\\|")
