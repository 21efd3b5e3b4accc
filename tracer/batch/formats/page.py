"""A summary as one HTML page that needs nothing else and may fetch nothing."""

import base64
import hashlib
from importlib.resources import files
from string import Template

from depgap.tracer.batch.formats import data, figures, sections
from depgap.tracer.batch.formats.tables import ReportTable
from depgap.tracer.batch.results import STANDINGS, ResultRow
from depgap.tracer.batch.summary import Summary

_SCRIPTS = ("elements.js", "charts.js", "graph.js", "project.js", "page.js")


def render_page(summary: Summary) -> str:
    """Documents go in as the store holds them, and the browser unpacks one when it is opened."""
    content = {
        "heading": sections.heading(summary),
        "overall": summary.overall,
        "standings": STANDINGS,
        "by": [name for groups in summary.groupings[:1] for name in groups[0].labels],
        "changes": list(map(_table, sections.change_tables(summary, None))),
        "study": list(map(_table, figures.study_tables(summary))),
        "trend": data.trend_of(summary),
        "projects": [_project(row, summary.packed(row)) for row in summary.rows],
    }
    style, script = _asset("page.css"), '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS))
    return Template(_asset("page.html")).substitute(
        policy=f"default-src 'none'; img-src data:; style-src '{_hash(style)}'; script-src '{_hash(script)}'",
        run=summary.run.id,
        style=style,
        script=script,
        content=data.to_json(content).replace("<", "\\u003c"),  # so that nothing can close its element
    )


def _project(row: ResultRow, packed: bytes | None) -> dict[str, object]:
    why = sections.why(row.outcome, row.cause, row.problems)
    return {**data.row_document(row), "why": why, "packed": base64.b64encode(packed or b"").decode()}


def _table(table: ReportTable) -> dict[str, object]:
    return {"table": table, "figures": table.figure_columns()}


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
