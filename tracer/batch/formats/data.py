"""A summary as JSON and as CSV, for other programs. Fields may be added and never change shape."""

import json
from dataclasses import fields
from typing import Any

from depgap.tracer.batch.formats.tables import spreadsheet
from depgap.tracer.batch.results import ResultRow
from depgap.tracer.batch.study import METRICS, SIZES
from depgap.tracer.batch.summary import Summary
from depgap.tracer.report.lines import json_without_commands

SCHEMA = 1
_PLAIN = ("run", "project", "ecosystem", "outcome", "standing", "exit", "cause")
_LISTS = ("problems", "claimed", "missing", "phantom")
_FIGURES = (*SIZES, *METRICS, "static_gap", "source_only", "run_only")


def render_json(summary: Summary) -> str:
    document = {
        "schema": SCHEMA,
        "run": summary.run,
        "previous": summary.previous,
        "changes": summary.changes if summary.previous else [],
        "overall": summary.overall,
        "groupings": summary.groupings,
        "overlaps": summary.overlaps,
        "unnecessary": summary.unnecessary,
        "trend": trend_of(summary),
        "projects": list(map(row_document, summary.rows)),
    }
    # One entry a line: `indent` would leave the encoder that is written in C, and take five times as long.
    members = []
    for key, value in document.items():
        many = isinstance(value, list) and value
        text = "[\n    " + ",\n    ".join(map(to_json, many)) + "\n  ]" if many else to_json(value)
        members.append(f'  "{key}": {text}')
    return "{\n" + ",\n".join(members) + "\n}\n"


def render_csv(summary: Summary) -> str:
    labels = sorted({name for row in summary.rows for name in row.labels})
    figures = [f"{name}_count" if name in SIZES else name for name in _FIGURES]
    own = [*_PLAIN, *_LISTS, *figures, "seconds", "commit"]
    lines: list[list[Any]] = [[*own, *(f"label_{name}" if name in own else name for name in labels)]]
    for row in summary.rows:
        document = row_document(row)
        lines.append(
            [
                *(document[name] for name in _PLAIN),
                *(", ".join(document[name] or ()) for name in _LISTS),
                *map(row.figures.get, _FIGURES),
                row.seconds,
                row.commit,
                *map(row.labels.get, labels),
            ]
        )
    return spreadsheet(lines)


def row_document(row: ResultRow) -> dict[str, Any]:
    return {
        "run": row.run,
        "project": row.name,
        "target": row.target,
        "labels": row.labels,
        "ecosystem": row.ecosystem or None,
        "outcome": row.outcome,
        "standing": row.standing,
        "state": row.state,
        "exit": row.exit,
        "cause": row.cause,
        **{name: getattr(row, name) for name in _LISTS},
        "figures": row.figures,
        "seconds": row.seconds,
        "commit": row.commit,
    }


def trend_of(summary: Summary) -> list[dict[str, Any]]:
    return [{"run": run.id, "started": run.started, "outcomes": outcomes} for run, outcomes in summary.trend]


def to_json(value: object) -> str:
    return json_without_commands(_ENCODER.encode(value))


_ENCODER = json.JSONEncoder(default=lambda one: {field.name: getattr(one, field.name) for field in fields(one)})
