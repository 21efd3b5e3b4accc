"""Tables of plain cells, and their renderings for a terminal, Markdown and a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from depgap.tracer.report import gfm
from depgap.tracer.report.lines import Line, printable, without_commands

_WIDEST_PADDING = 60
_FIGURE = re.compile(r"[-\d.%/ ]*")
# Some locales split CSV at semicolons, quoted or not, so a formula can also begin after one.
_BEFORE_FORMULA = re.compile(r"(?:^|(?<=;))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


@dataclass(frozen=True, slots=True)
class ReportTable:
    title: str
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    note: str = ""
    colour: str = ""
    steps: Sequence[str] = ()  # what to do about each row

    def with_steps_as_column(self) -> "ReportTable":
        if not any(self.steps):
            return self
        rows = [(*row, step) for row, step in zip(self.rows, self.steps, strict=True)]
        return replace(self, head=(*self.head, "next"), rows=rows, steps=())

    def figure_columns(self) -> list[bool]:
        return [all(_FIGURE.fullmatch(row[index]) for row in self.rows) for index in range(len(self.head))]


def terminal_lines(tables: Iterable[ReportTable]) -> Iterator[Line]:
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
                if index and table.steps and table.steps[index - 1]:
                    yield (("    next: ", "dim"), (table.steps[index - 1], ""))
        if table.note:
            yield ((f"  {table.note}", "dim"),)


def markdown(tables: Iterable[ReportTable]) -> str:
    blocks = []
    for number, table in enumerate(map(ReportTable.with_steps_as_column, tables)):
        blocks.append(f"{'###' if number else '##'} {gfm.prose(table.title)}")
        if table.rows:
            head, *body = (list(map(gfm.prose, row)) for row in (table.head, *table.rows))
            blocks.append(gfm.table(head, body, table.figure_columns()))
        if table.note:
            blocks.append(gfm.prose(table.note))
    return "\n\n".join(blocks) + "\n"


def spreadsheet(rows: Iterable[Iterable[str | float | None]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows([_no_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return without_commands(out.getvalue())


def _no_formula(text: str) -> str:
    return _BEFORE_FORMULA.sub("'", printable(text))
