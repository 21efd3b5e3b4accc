"""A summary as one HTML page that needs nothing else and may fetch nothing."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from depgap.static.grouping import grouped
from depgap.tracer.batch.advice import steps_for
from depgap.tracer.batch.formats import data, figures, sections
from depgap.tracer.batch.formats.tables import ReportTable
from depgap.tracer.batch.results import STANDINGS, STATES, ResultRow, unpack
from depgap.tracer.batch.summary import Summary
from depgap.tracer.report.document import Document

_SCRIPTS = ("elements", "address", "content", "filters", "charts", "graph", "project", "list", "page")


def render_page(summary: Summary) -> str:
    """Documents go in as the store holds them, and the browser unpacks one when it is opened."""
    packages: dict[str, int] = {}
    projects = [_project(row, summary.packed(row), packages) for row in summary.rows]
    by_kind = grouped(summary.changes, lambda change: change.kind).values()
    content = {
        "run": summary.run.id,
        "heading": sections.heading(summary),
        "scope": list(sections.scope_of(summary)),
        "overall": summary.overall,
        "outcomes": list(STANDINGS),
        "states": STATES,
        "by": [name for groups in summary.groupings[:1] for name in groups[0].labels],
        "changes": [
            _table(table.with_steps_as_column(), [change.ecosystem for change in changes])
            for table, changes in zip(sections.change_tables(summary, None), by_kind or [[]], strict=False)
        ],
        "study": [_table(table) for table in figures.study_tables(summary, None)],
        "trend": data.trend_of(summary),
        "projects": projects,
        "packages": list(packages),
    }
    style, script = _asset("page.css"), '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_asset("page.html")).substitute(
        policy=f"default-src 'none'; img-src data:; style-src '{_hash(style)}'; script-src '{_hash(script)}'",
        run=summary.run.id,
        style=style,
        script=script,
        content=data.to_json(content).replace("<", "\\u003c"),  # so that nothing can close its element
    )


def _project(row: ResultRow, packed: bytes | None, packages: dict[str, int]) -> dict[str, object]:
    """With what the filters need. Projects share most packages, so each is a number in `packages`."""
    document = unpack(packed) if packed else None
    findings, run = (document["findings"], document["run"]) if document else ([], None)
    names = sorted(_package_names(document)) if document else []
    return {
        **data.row_document(row),
        "why": "" if row.state == "fine" else sections.why(row.outcome, row.cause, row.problems, None),
        "next": steps_for(row, document),
        "findings": [(finding["code"], finding["kind"], finding["package"]) for finding in findings],
        "packages": [packages.setdefault(name, len(packages)) for name in names],
        "depth": run.get("depth") or "none" if run else "not run",
        "attempts": len(run.get("attempts", ())) if run else 0,
        "packed": base64.b64encode(packed or b"").decode(),
    }


def _package_names(document: Document) -> set[str]:
    layers = document["layers"]
    imported = (one for one in layers["imported"] if one["origin"] in ("declared", "missing"))
    listed = (*layers["claimed"], *imported, *(layers["installed"] or ()), *(layers["runtime"] or ()))
    return {one["name"] for one in listed} | {one["package"] for one in document["findings"] if one["package"]}


def _table(table: ReportTable, ecosystems: Sequence[str] = ()) -> dict[str, object]:
    """`ecosystems` has one for each row that names a project, since two may share a name."""
    return {"table": table, "figures": table.figure_columns(), "ecosystems": ecosystems}


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
