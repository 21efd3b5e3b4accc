"""What to do about a stored result. It is worked out from the document, so old stores get it too."""

from collections.abc import Iterable

from depgap.static.model.findings import Finding, Rule
from depgap.tracer.batch.results import ResultRow
from depgap.tracer.report.document import Document
from depgap.tracer.report.next_steps import next_steps, pressing

_WITHOUT_DOCUMENT = {
    "no-manifest": "add a manifest; `depgap fix` writes one",
    "bad-manifest": "correct the file, so that it parses",
    "incomplete": "audit it alone, which shows the details",
}


def steps_for(row: ResultRow, document: Document | None) -> list[str]:
    if document is None:
        return [_WITHOUT_DOCUMENT[row.outcome]] if row.outcome in _WITHOUT_DOCUMENT else []
    # What stopped the run comes first, and the DG3 codes are the run's.
    findings = sorted(document["findings"], key=lambda one: (one["message"] != row.cause, one["code"][:3] != "DG3"))
    return steps_of(findings, document.get("strict", False))


def steps_of(findings: Iterable[Document], strict: bool) -> list[str]:
    return next_steps(pressing(map(_finding, findings), strict))


def _finding(document: Document) -> Finding:
    return Finding(
        Rule(document["code"], document["kind"]),
        document["severity"],
        document["message"],
        document["package"],
        hint=document.get("hint", ""),
        makes_incomplete=document.get("incomplete", False),
    )
