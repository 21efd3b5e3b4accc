"""The terminal report: the verdict, then the findings, then what to do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from depgap.static.model.findings import Finding
from depgap.static.model.project import Project
from depgap.tracer.compare.audit import Audit
from depgap.tracer.report.lines import Line, Span, last_lines, left_out, some

if TYPE_CHECKING:
    from depgap.tracer.trace.observation import Exercise, Observation, Outcome

_OUTCOMES: dict[Outcome, str] = {
    "ok": "ok",
    "serving": "serving",
    "install-failed": "the manifest does not install",
    "build-failed": "the project does not build",
    "missing-dependency": "failed on a missing package",
    "missing-system": "failed on a missing system package",
    "code-error": "crashed",
    "needs-input": "undecided, needs input",
    "needs-service": "undecided, needs a service",
    "timeout": "undecided, timed out",
    "incomplete": "incomplete",
}
_HEADINGS = {
    "missing": "missing (needed, not declared)",
    "phantom": "phantom (declared, unused)",
    "unconfirmed": "unconfirmed (no evidence of use; deleting it could break something)",
    "missing-system": "missing from the system",
    "stand-in": "stand-in (the room has another version)",
    "stale-lock": "lock file disagrees with the manifest",
    "entry-point": "entry point",
    "unknown-claims": "unknown claims",
    "backport": "backport (the standard library has it)",
    "not-judged": "not judged",
    "unsupported-option": "options not honoured",
    "not-allowed": "not allowed",
    "unused-ignore": "unused ignores",
    "removed-module": "removed from the standard library",
    "wrong-package": "wrong package",
    "look-alike": "close to a well-known name",
    "not-packaged": "left out of the package",
    "unknown-extra": "extra that does not exist",
    "shared-files": "packages that write the same files",
    "incompatible": "versions that do not work together",
    "manifests-disagree": "manifests that disagree",
}
_ABOUT_THE_MANIFEST = frozenset(
    {"missing", "phantom", "uninstallable", "removed-module", "wrong-package", "look-alike", "not-packaged"}
    | {"unknown-extra", "shared-files", "incompatible", "manifests-disagree"}
)
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_ROWS = {"error": 12, "warning": 5, "note": 3}
_OUTPUT_LINES = 8
_OUTPUT_WIDTH = 200
_HINTS = 4
_NAMES = 4


def report_lines(audits: Sequence[Audit], verbose: bool = False, repeat: str = "") -> Iterator[Line]:
    """`repeat` is the command that ran this audit."""
    shown = [audit for audit in audits if verbose or audit.analysis.project.shipped or audit.findings] or audits[:1]
    for index, audit in enumerate(shown):
        if index:
            yield ()
        yield from _project(audit, verbose, repeat)


def _project(audit: Audit, verbose: bool, repeat: str) -> Iterator[Line]:
    yield _headline(audit)
    yield from _facts(audit)
    cause = audit.observation and audit.observation.verdict.cause
    listed = [finding for finding in audit.findings if finding.package or finding.message != cause]
    known = [finding for finding in listed if finding.baselined]
    if listed:
        yield ()
        yield from _findings([finding for finding in listed if not finding.baselined], verbose)
    if known:
        where = f"already in {audit.since}" if audit.since else "in the baseline"
        yield ((f"  {len(known)} {where}{'' if verbose else ' (--verbose lists them)'}", "dim"),)
        yield from _findings(known if verbose else (), verbose)
    if audit.observation and not audit.observation.verdict.passed:
        yield from _failure(audit.observation, repeat)
    hints = list(dict.fromkeys(f.hint for f in audit.findings if f.hint and (verbose or _is_urgent(f, audit))))
    if hints:
        yield ()
        for hint in hints if verbose else hints[:_HINTS]:
            yield (("  hint: ", "dim"), (hint, ""))


def _is_urgent(finding: Finding, audit: Audit) -> bool:
    return finding.severity == "error" or finding.makes_incomplete or (audit.strict and finding.severity == "warning")


def _headline(audit: Audit) -> Line:
    project, observation = audit.analysis.project, audit.observation
    name = project.tree.root.name if project.path == "." else project.path
    version = observation and observation.language_version
    spans = [(name, "bold"), (f"  {project.ecosystem}{f' {version}' if version else ''}  ", ""), _manifest_word(audit)]
    if observation:
        verdict = observation.verdict
        colour = "green" if verdict.passed else "yellow" if verdict.is_undecided else "red"
        spans += [("  run: ", ""), (_OUTCOMES[verdict.outcome], f"bold {colour}")]
    return spans


def _manifest_word(audit: Audit) -> Span:
    about_manifest = [f for f in audit.findings if f.rule.kind in _ABOUT_THE_MANIFEST]
    if any(finding.severity == "error" for finding in about_manifest):
        return "manifest wrong" if audit.analysis.project.manifests else "manifest missing", "bold red"
    if any(finding.rule.kind == "not-allowed" and finding.severity == "error" for finding in audit.findings):
        return "packages not allowed", "bold red"
    if any(finding.makes_incomplete and finding.rule.kind != "undecided" for finding in audit.findings):
        return "not fully read", "bold yellow"
    if any(not finding.baselined for finding in about_manifest):
        return "manifest has warnings", "bold red" if audit.strict else "bold yellow"
    if any(finding.baselined for finding in audit.findings):
        return "nothing new", "bold green"
    return "manifest right" if audit.analysis.project.manifests else "nothing undeclared", "bold green"


def _row(label: str, text: str) -> Line:
    return ((f"  {label:<9}", "dim"), (text, ""))


def _facts(audit: Audit) -> Iterator[Line]:
    analysis, observation = audit.analysis, audit.observation
    counts = [f"{len({claim.name for claim in analysis.claims if claim.scope == 'runtime'})} claimed"]
    counts.append(f"{len({site.package for site in analysis.imports if site.package and site.shipped})} imported")
    if observation:
        if entry := observation.entry:
            yield _row("entry", f"{entry.shown} ({entry.reason}{'; a shallow run' if entry.shallow else ''})")
        if observation.supplied:
            yield _row("supplied", "; ".join(observation.supplied))
        if observation.depth:
            yield _row("depth", ", ".join((observation.depth, *_exercised(observation.exercise))))
        if cause := observation.verdict.cause:
            places = [f.locations[0] for f in audit.findings if f.message == cause and f.locations and not f.package]
            yield _row("cause", f"{places[0]}: {cause}" if places else cause)
        if observation.installed is not None:
            counts.append(f"{len(observation.installed)} installed")
        if observation.runtime is not None:
            counts.append(f"{len(observation.runtime)} loaded")
            counts.append(f"({len(audit.hidden or ())} hidden, {len(audit.bloat or ())} bloat)")
    else:
        yield _row("manifest", ", ".join(analysis.project.manifests) or _in_place_of_manifest(analysis.project))
    yield _row("layers", "   ".join(counts))

    gap = [f"{audit.metrics.gap}, coverage {audit.metrics.coverage:.0%}"]
    if difference := audit.difference:
        for label, names in (
            ("only the source shows", difference.source_only),
            ("only the run shows", difference.run_only),
            ("the run clears", difference.cleared),
        ):
            if names:
                gap.append(f"{label} {some(names, _NAMES)}")
    yield _row("gap", "; ".join(gap))
    if observation:
        yield from _further_runs(observation, audit.metrics.completeness_gap)


def _exercised(exercise: Exercise | None) -> Iterator[str]:
    if exercise:
        yield f"{exercise.reached} of {exercise.total} {exercise.unit} reached"
        if exercise.errors:
            yield f"{exercise.errors} failed on made-up input"


def _in_place_of_manifest(project: Project) -> str:
    theirs = [importer.manifests[0] for importer in project.importers]
    return f"none; held to {some(theirs, _NAMES)}" if theirs else "none, so it is read and not run"


def _further_runs(observation: Observation, completeness_gap: int | None) -> Iterator[Line]:
    if repair := observation.repair:
        for number, step in enumerate(repair.steps, 1):
            result = _OUTCOMES[step.outcome] + (f" ({step.cause})" if step.cause else "")
            yield _row("repair" if number == 1 else "", f"{number}. with {', '.join(step.added)}: {result}")
        yield _row("" if repair.steps else "repair", repair.gave_up or f"completeness gap {completeness_gap}")
    if tests := observation.tests:
        result = _OUTCOMES[tests.outcome].replace("crashed", "failed") + (f" ({tests.cause})" if tests.cause else "")
        yield _row("tests", f"{tests.command}: {result}" if tests.command else result)
    if observation.unseen:
        yield _row("unseen", observation.unseen)


def _findings(findings: Sequence[Finding], verbose: bool) -> Iterator[Line]:
    for (severity, kind), members in groupby(findings, key=lambda finding: (finding.severity, finding.rule.kind)):
        group = list(members)
        shown = group if verbose else group[: _ROWS[severity]]
        suffix = "" if severity == "error" or kind in ("unconfirmed", "backport") else f": {severity}s"
        yield ((f"  {_HEADINGS.get(kind, kind)}{suffix}", _COLOURS[severity]),)
        name_width = max(len(finding.package or "") for finding in shown)
        place_width = max(len(_place(finding)) for finding in shown)
        for finding in shown:
            cells = (
                (finding.rule.code, "dim"),
                ((finding.package or "").ljust(name_width), "bold"),
                (_place(finding).ljust(place_width), ""),
                (finding.message, ""),
            )
            yield (("  ", ""), *((f"  {text}", style) for text, style in cells if text))
            if verbose:
                yield from (((f"      also at {location}", "dim"),) for location in finding.locations[1:])
        if rest := group[len(shown) :]:
            yield ((f"    {left_out(len(rest))}", "dim"),)


def _place(finding: Finding) -> str:
    if not finding.locations:
        return ""
    others = len(finding.locations) - 1
    return f"{finding.locations[0]}{f' +{others}' if others else ''}"


def _failure(observation: Observation, repeat: str) -> Iterator[Line]:
    tail = last_lines(observation.output, _OUTPUT_LINES)
    if tail or observation.log:
        yield ()
    for line in tail:
        yield (("  | ", "dim"), (line[:_OUTPUT_WIDTH], ""))
    if observation.log:
        yield _row("log", str(observation.log))
        if repeat:
            yield _row("repeat", repeat)
