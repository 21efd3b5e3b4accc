"""The terminal report: the verdict, then what to do, then the evidence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from depgap.static.model.findings import Finding
from depgap.static.model.project import Project
from depgap.static.wording import some
from depgap.tracer.compare.audit import CLEAN, VERDICTS, Audit
from depgap.tracer.compare.baseline import stopped_the_run
from depgap.tracer.report.headline import OUTCOMES, headline
from depgap.tracer.report.lines import Line, last_lines, left_out
from depgap.tracer.report.names import folder_name
from depgap.tracer.report.next_steps import next_steps, pressing

if TYPE_CHECKING:
    from depgap.tracer.trace.observation import Exercise, Observation

_HEADINGS = {
    "missing": "missing (needed, not declared)",
    "optional": "optional (left to users, and in no extra)",
    "phantom": "phantom (declared, unused)",
    "unconfirmed": "unconfirmed (no evidence of use; deleting it could break something)",
    "missing-system": "missing from the system",
    "stand-in": "stand-in (the room has another version)",
    "stale-lock": "lock file disagrees with the manifest or the run",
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
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_ROWS = {"error": 12, "warning": 5, "note": 3}
_OUTPUT_LINES = 8
_OUTPUT_WIDTH = 200
_STEPS = 3
_NAMES = 4


def report_lines(audits: Sequence[Audit], verbose: bool = False, repeat: str = "") -> Iterator[Line]:
    """The gravest project first. `repeat` is the command that ran this audit."""
    shown = [audit for audit in audits if verbose or audit.analysis.project.shipped or audit.findings] or [audits[0]]
    if len(shown) == 1:
        yield from _project(shown[0], verbose, repeat)
        return
    shown.sort(key=lambda audit: (list(VERDICTS).index(audit.exit_code), not audit.findings))
    yield _overview(shown)
    quiet = [] if verbose else [audit for audit in shown if not audit.findings and not audit.observation]
    for audit in shown:
        if verbose or audit.findings or audit.observation:
            yield ()
            yield from _project(audit, verbose, repeat)
    if quiet:
        yield ()
        yield from map(headline, quiet)


def _overview(audits: Sequence[Audit]) -> Line:
    parts = []
    for code, members in groupby(audits, key=lambda audit: audit.exit_code):
        paths = [_short_name(audit.analysis.project) for audit in members]
        parts.append(f"{len(paths)} {VERDICTS[code]}" + (f" ({some(paths, _NAMES)})" if code != CLEAN else ""))
    name = folder_name(audits[0].analysis.project.tree.root)
    return ((name, "bold"), (f"  {len(audits)} projects: {', '.join(parts)}", ""))


def _short_name(project: Project) -> str:
    return project.script or (f"{project.ecosystem} at the top" if project.path == "." else project.path)


def _project(audit: Audit, verbose: bool, repeat: str) -> Iterator[Line]:
    observation = audit.observation
    cause = observation.verdict.cause if observation else ""
    of_cause = [finding for finding in audit.findings if finding.message == cause and not finding.package][:1]
    yield headline(audit)
    if of_cause:
        place = f"{_place(of_cause[0])}  " if of_cause[0].locations else ""
        yield _row("cause", f"{of_cause[0].rule.code}  {place}{cause}")
    elif observation and cause and not observation.verdict.passed:
        yield _row("cause", cause)
    for number, step in enumerate(_steps(audit, verbose)):
        yield _row("" if number else "next", step)
    yield from _facts(audit)

    listed = [finding for finding in audit.findings if finding not in of_cause]
    stoppers = {(f.severity, f.rule.kind) for f in listed if stopped_the_run(f, audit)}
    listed.sort(key=lambda finding: (finding.severity, finding.rule.kind) not in stoppers)
    known = [finding for finding in listed if finding.baselined]
    if listed:
        yield ()
        yield from _findings([finding for finding in listed if not finding.baselined], verbose)
    if known:
        where = f"already in {audit.since}" if audit.since else "in the baseline"
        yield ((f"  {len(known)} {where}{'' if verbose else ' (--verbose lists them)'}", "dim"),)
        yield from _findings(known if verbose else (), verbose)
    if observation and not observation.verdict.passed:
        yield from _failure(observation, repeat)


def _steps(audit: Audit, verbose: bool) -> list[str]:
    """For what decides the exit code, with what stopped the run first; failing that, for the warnings."""
    findings = [finding for finding in audit.findings if not finding.baselined]
    urgent = pressing(findings, audit.strict)
    urgent.sort(key=lambda finding: not stopped_the_run(finding, audit))
    if verbose:
        return next_steps([*urgent, *(finding for finding in findings if finding.hint)], None)
    steps = next_steps(urgent or [finding for finding in findings if finding.severity == "warning"])
    if len(steps) > _STEPS + 1:
        steps[_STEPS:] = [left_out(len(steps) - _STEPS)]
    if audit.analysis.project.shipped and any(map(_can_be_patched, urgent)):
        steps.append("`depgap fix` prints a patch and tries it in a fresh room")
    if not steps and any(finding.rule.kind == "unconfirmed" for finding in findings):
        ran_tests = audit.observation and audit.observation.tests
        evidence = "" if ran_tests else f"; `depgap run{' --test' if audit.observation else ''}` may show them in use"
        steps.append(f"nothing has to change: keep the unconfirmed packages unless you know better{evidence}")
    return steps


def _can_be_patched(finding: Finding) -> bool:
    return finding.severity == "error" and (finding.rule.kind in ("missing", "phantom") or finding.detail is not None)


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
        ending = observation.verdict.cause if observation.verdict.passed else ""
        if reach := [part for part in (observation.depth, ending, *_exercised(observation.exercise)) if part]:
            yield _row("depth", ", ".join(reach))
        if observation.installed is not None:
            counts.append(f"{len(observation.installed)} installed")
        if observation.runtime is not None:
            counts.append(f"{len(observation.runtime)} loaded")
            counts.append(f"({len(audit.hidden or ())} hidden, {len(audit.bloat or ())} bloat)")
    else:
        yield _row("manifest", some(analysis.project.manifests, _NAMES) or _in_place_of_manifest(analysis.project))
    if not analysis.failure:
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
    if audit.metrics.gap or len(gap) > 1:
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
            result = OUTCOMES[step.outcome] + (f" ({step.cause})" if step.cause else "")
            yield _row("repair" if number == 1 else "", f"{number}. with {', '.join(step.added)}: {result}")
        yield _row("" if repair.steps else "repair", repair.gave_up or f"completeness gap {completeness_gap}")
    if tests := observation.tests:
        result = OUTCOMES[tests.outcome].replace("crashed", "failed") + (f" ({tests.cause})" if tests.cause else "")
        yield _row("tests", f"{tests.command}: {result}" if tests.command else result)
    if observation.unseen:
        yield _row("unseen", observation.unseen)


def _findings(findings: Sequence[Finding], verbose: bool) -> Iterator[Line]:
    for (severity, kind), members in groupby(findings, key=lambda finding: (finding.severity, finding.rule.kind)):
        group = list(members)
        shown = group if verbose else group[: _ROWS[severity]]
        suffix = "" if severity == "error" or kind in ("unconfirmed", "backport", "optional") else f": {severity}s"
        yield ((f"  {_HEADINGS.get(kind, kind.replace('-', ' '))}{suffix}", _COLOURS[severity]),)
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
            codes = ", ".join(dict.fromkeys(finding.rule.code for finding in rest))
            yield ((f"    {codes}  {left_out(len(rest))}", "dim"),)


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
        yield (("  | ", "dim"), (line if len(line) <= _OUTPUT_WIDTH else f"{line[: _OUTPUT_WIDTH - 1]}…", ""))
    if observation.log:
        yield _row("log", str(observation.log))
        if repeat:
            yield _row("repeat", repeat)
