"""What `fix` did and left, beside its diff."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

from depgap.static.grouping import grouped
from depgap.static.model.findings import NOT_JUDGED
from depgap.tracer.compare.audit import Audit
from depgap.tracer.fix.evidence import Evidence, confirms_removal
from depgap.tracer.fix.project import Fix
from depgap.tracer.repair.patch import FileChange, binary_diff_lines, diff_lines
from depgap.tracer.repair.progress import outcome_with_cause
from depgap.tracer.report.document import Document, finding_document, project_document
from depgap.tracer.report.lines import Line, without_commands
from depgap.tracer.report.rules import sentence

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def fix_document(fix: Fix) -> Document:
    """The patched project's audit, with what was done to it."""
    return {
        **project_document(fix.after.audit),
        "fix": {
            "outcome_before": fix.before.verdict.outcome,
            "changes": [evidence.change for evidence in fix.changes],
            "evidence": [asdict(evidence) for evidence in fix.changes],
            "suggestions": [asdict(evidence) for evidence in fix.suggestions],
            "moved": [asdict(moved) for moved in fix.moved],
            "stale_locks": fix.stale_locks,
            "left": [asdict(left) for left in fix.left],
            "unverified": fix.unverified,
        },
    }


def summary(fix: Fix) -> Iterator[str]:
    path = fix.before.audit.analysis.project.path
    where = "" if path == "." else f"{path}: "
    return (f"{where}{line}" for line in _summary(fix))


def out_of_reach(unrun: Sequence[Audit], fixes: Sequence[Fix]) -> Iterator[str]:
    """What keeps the folder from passing, in code that no patch was tried for."""
    findings = [
        finding
        for audit in unrun
        for finding in audit.findings
        if finding.severity == "error" or finding.makes_incomplete
    ]
    findings += [
        finding
        for fix in fixes
        for finding in fix.before.audit.findings
        if finding.rule is NOT_JUDGED and finding.makes_incomplete
    ]
    for finding in findings:
        place = f"{finding.locations[0]}: " if finding.locations else ""
        yield f"{place}not fixed: {sentence(finding_document(finding))}"


def _summary(fix: Fix) -> Iterator[str]:
    if fix.unverified:
        yield f"no patch, because this could not be verified: {fix.unverified}"
    elif not (fix.changes or fix.suggestions or fix.left or fix.after.files):
        yield "nothing to change"
    yield from _with_evidence(fix.changes, lambda one: "verified" if one.verified else "in the patch, unconfirmed")
    for moved in fix.moved:
        yield f"{moved.lock} moves {moved.name} from {', '.join(moved.old)} to {', '.join(moved.new)}"
    for path in fix.stale_locks:
        yield f"{path} is left stale; refresh it with the tool that wrote it"
    before, after = fix.before.verdict, fix.after.verdict
    yield f"run: {f'{before.outcome} -> ' if before.outcome != after.outcome else ''}{outcome_with_cause(after)}"
    yield from _with_evidence(fix.suggestions, lambda _: "suggested, not in the patch")
    if fix.suggestions and not confirms_removal(fix.after.observation):
        yield "a removal is applied once a command that does real work passes without it: depgap fix -- COMMAND"
    for left in fix.left:
        yield f"{left.name} is left alone: {left.reason}"


def _with_evidence(changes: Sequence[Evidence], label: Callable[[Evidence], str]) -> Iterator[str]:
    """Changes that share a check stand under one heading."""
    for heading, group in grouped(changes, lambda one: f"{label(one)}: {one.check}").items():
        yield heading
        yield from (f"  {evidence.change} ({evidence.reason})" for evidence in group)


def diff_without_commands(changes: Sequence[FileChange]) -> str:
    """An escaped line would not apply, so a CI runner's command is kept out: by less context, or else by encoding."""
    parts = []
    for change in changes:
        forms = ("".join(diff_lines(change, context)) for context in (3, 2, 1))
        safe = (form for form in forms if without_commands(seen := form.replace("\r", "\n")) == seen)
        parts.append(next(safe, None) or "".join(binary_diff_lines(change)))
    return "".join(parts)


def styled_diff(diff: str) -> Iterator[Line]:
    for line in diff.removesuffix("\n").split("\n") if diff else ():
        yield ((line.removesuffix("\r"), _DIFF_STYLES.get(line[:1], "")),)
