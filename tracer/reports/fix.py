"""What `fix` did and left, beside its diff."""

from collections.abc import Iterator
from dataclasses import asdict

from depgap.tracer.repair.fixing import Fix
from depgap.tracer.repair.remedies import describe
from depgap.tracer.reports.document import Document, project_document
from depgap.tracer.reports.lines import Line

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def fix_document(fix: Fix) -> Document:
    """The patched project's audit, with what was done to it."""
    return {
        **project_document(fix.after.audit),
        "fix": {
            "outcome_before": fix.before.verdict.outcome,
            "changes": [describe(change) for change in fix.changes],
            "left": [asdict(left) for left in fix.left],
            "unverified": fix.unverified,
        },
    }


def summary(fix: Fix) -> Iterator[str]:
    path = fix.before.audit.reading.project.path
    where = "" if path == "." else f"{path}: "
    verdict = fix.after.verdict
    if fix.unverified:
        yield f"{where}no patch, because this could not be verified: {fix.unverified}"
    elif fix.changes:
        yield f"{where}verified in a fresh room: {', '.join(map(describe, fix.changes))}"
    elif not fix.left and not fix.after.files:
        yield f"{where}nothing to change"
    change = f"{fix.before.verdict.outcome} -> " if fix.before.verdict.outcome != verdict.outcome else ""
    yield f"{where}run: {change}{verdict.outcome}{f' ({verdict.cause})' if verdict.cause else ''}"
    for left in fix.left:
        yield f"{where}{left.name} is left alone: {left.reason}"


def styled_diff(diff: str) -> Iterator[Line]:
    for line in diff.removesuffix("\n").split("\n") if diff else ():
        yield ((line.removesuffix("\r"), _DIFF_STYLES.get(line[:1], "")),)
