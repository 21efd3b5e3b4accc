"""The verdict on a run that got made-up input, and on its parts: answers, tool calls, pages and cells."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from depgap.tracer.compare.missing import DeclaredPackages
from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.run.diagnosis import diagnose
from depgap.tracer.run.exercise.faults import is_dependency_fault
from depgap.tracer.run.exercise.values import is_made_up
from depgap.tracer.trace.observation import Exercise, Verdict, undecided

_MOST_ERRORS = 50


def is_blamed(run: Run, verdict: Verdict | None = None) -> bool:
    """Whether it is a fault of its dependencies that neither the made-up input nor an optional feature explains."""
    verdict, launch = verdict or run.verdict, run.launch
    names = [one.module for one in verdict.missing_packages] + [need.name for need in verdict.needs]
    if not is_dependency_fault(verdict) or any(map(is_made_up, names)):
        return False
    if verdict.missing_packages:
        features = DeclaredPackages(run.analysis).features
        return not all(one.package in features for one in verdict.missing_packages)
    # Made-up input is often "not found", so words alone do not show that a program is absent.
    sought = (*launch.syscalls.not_executed, *launch.hook.spawned, *launch.syscalls.absent)
    traced = {posixpath.basename(path) for path in (*sought, *(lookup.name for lookup in launch.hook.absent_files))}
    programs = [need.name for need in verdict.needs if need.kind == "program"]
    return all(name in traced or f": {name}: " in launch.result.output for name in programs)


def combined(faults: Sequence[Verdict]) -> Verdict:
    """The first gives the outcome."""
    missing = {one.package: one for fault in reversed(faults) for one in fault.missing_packages}
    findings = {finding.message: finding for fault in faults for finding in fault.findings}
    return replace(faults[0], missing_packages=tuple(missing.values()), findings=tuple(findings.values()))


def with_parts(program: Program, run: Run) -> Run:
    """Each part's error is read as if it had ended the program."""
    transcript = run.launch.transcript
    if not transcript:
        return run
    faults = []
    for text in transcript.errors[:_MOST_ERRORS]:
        alone = as_crashed(run, text)
        if is_blamed(alone, verdict := diagnose(program, run.entry, alone.launch, run.analysis)):
            faults.append(verdict)
    if transcript.unit:
        errors = max(transcript.failed - len(faults), 0)
        run = replace(run, exercise=Exercise(transcript.unit, transcript.total, transcript.reached, errors))
    faults += [run.verdict] * is_blamed(run)
    return replace(run, verdict=combined(faults) if faults else _without_blame(run))


def with_pages(server: Run, pages: Run) -> Run:
    """The server's verdict stands, unless a page met a fault of its dependencies."""
    if is_blamed(pages):
        return replace(pages, entry=server.entry)
    return replace(pages, entry=server.entry, launch=server.launch, verdict=server.verdict)


def as_crashed(run: Run, error: str) -> Run:
    """As if this error alone had ended it. What the program swallowed is in the verdict already."""
    launch = run.launch
    failures = [failure for failure in launch.hook.failures if failure.module.partition(".")[0] in error]
    result = replace(launch.result, ending="exited", status=1, output=error)
    return replace(
        run, launch=replace(launch, result=result, failed=True, hook=replace(launch.hook, failures=failures))
    )


def _without_blame(run: Run) -> Verdict:
    verdict, transcript = run.verdict, run.launch.transcript
    assert transcript is not None
    if transcript.serves:
        return Verdict("serving", f"answers {transcript.serves}")
    is_about_answer = any(need.kind == "file" and (not need.name or is_made_up(need.name)) for need in verdict.needs)
    is_failure = verdict.outcome in ("code-error", "missing-dependency", "missing-system")
    if not (is_failure or is_about_answer or transcript.was_cut_off):
        return verdict
    if run.launch.result.ending == "listening":
        return Verdict("serving", f"listens on port {', '.join(map(str, run.launch.result.ports))}")
    if transcript.was_cut_off or not run.launch.failed:
        return Verdict("ok")
    if transcript.unit:
        return undecided("incomplete", f"most {transcript.unit} fail: {verdict.cause}")
    cause = f"with made-up answers it stops: {verdict.cause}"
    return replace(undecided("needs-input", cause, "give a command that pipes the real ones in"), crash=verdict.crash)
