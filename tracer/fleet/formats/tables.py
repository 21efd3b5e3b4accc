"""Tables of plain cells, and their renderings for a terminal, Markdown and a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from depgap.tracer.reports.lines import Line, printable

_WIDEST_PADDING = 60
_FIGURE = re.compile(r"[-\d.%/ ]*")
_HARMLESS = re.compile(r"(?:[A-Za-z0-9 ,%/()+=?;'→-]|(?<=[A-Za-z0-9])_(?=[A-Za-z0-9])|(?<!www)\.|:(?= |\d))*", re.I)
# Where the semicolon is the separator, a cell begins after one, quoted or not.
_BEFORE_FORMULA = re.compile(r"(?:^|(?<=;))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    note: str = ""
    colour: str = ""

    def figure_columns(self) -> list[bool]:
        return [all(_FIGURE.fullmatch(row[index]) for row in self.rows) for index in range(len(self.head))]


def terminal_lines(tables: Iterable[Table]) -> Iterator[Line]:
    for number, table in enumerate(tables):
        if number:
            yield ()
        yield ((table.title, f"bold {table.colour}".strip()),)
        if table.rows:
            grid = [[printable(cell) for cell in row] for row in (table.head, *table.rows)]
            widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*grid, strict=True)]
            layout = list(zip(widths, table.figure_columns(), strict=True))
            for index, row in enumerate(grid):
                cells = (c.rjust(w) if right else c.ljust(w) for c, (w, right) in zip(row, layout, strict=True))
                if index or any(table.head):
                    yield (("  " + "  ".join(cells).rstrip(), "" if index else "dim"),)
        if table.note:
            yield ((f"  {table.note}", "dim"),)


def markdown(tables: Iterable[Table]) -> str:
    blocks = []
    for number, table in enumerate(tables):
        blocks.append(f"{'###' if number else '##'} {_inert(table.title)}")
        if table.rows:
            head, *body = ([_inert(c).replace("|", "\\|") for c in row] for row in (table.head, *table.rows))
            rule = ["--:" if right else "---" for right in table.figure_columns()]
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body)))
        if table.note:
            blocks.append(_inert(table.note))
    return "\n\n".join(blocks) + "\n"


def spreadsheet(rows: Iterable[Iterable[str | float | None]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows([_no_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return out.getvalue()


def _no_formula(text: str) -> str:
    return _BEFORE_FORMULA.sub("'", printable(text))


def _inert(text: str) -> str:
    """A code span, because backslashes do not stop a host from linking addresses and calling up @names."""
    text = printable(text)
    if _HARMLESS.fullmatch(text):
        return text
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    text = text.replace("\\|", "\\ |")  # renderers disagree on whether that pipe would end the cell
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"
