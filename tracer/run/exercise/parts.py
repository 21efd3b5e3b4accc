"""The verdict on a run that got made-up input, and on its parts: answers, tool calls, pages and cells."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from depgap.tracer.compare.missing import DeclaredPackages
from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.run.diagnosis import absence_in, symptoms_of
from depgap.tracer.run.exercise.faults import is_dependency_fault
from depgap.tracer.run.exercise.values import is_made_up
from depgap.tracer.trace.observation import Exercise, Verdict, failed_by_itself, shortened, undecided

_MOST_ERRORS = 50
# "Missing encoding" is about the input, although a library has just looked for a package of that name.
_ABOUT_A_PACKAGE = re.compile(
    r"(?im)^(?=\S).*(install|import|module|package|librar|dependenc|class|driver|provider|implementation|not found)"
)
_WORST_FIRST = ("missing-dependency", "missing-system", "code-error")

Fault = tuple[Verdict, str]  # with the error's own text


def fault_in(program: Program, run: Run, error: str, where: str = "") -> Verdict | None:
    """The ecosystem reads the error as it would a crash, and is then held to what no input could have caused."""
    launch, prefix = run.launch, f"{where} failed: " if where else ""
    # What else the program swallowed is in the run's own verdict.
    hook = replace(launch.hook, failures=[one for one in launch.hook.failures if one.module.partition(".")[0] in error])
    result = replace(launch.result, ending="exited", status=1, output=error)
    run = replace(run, launch=replace(launch, result=result, failed=True, hook=hook))
    symptoms = symptoms_of(program, run.launch, run.analysis)
    if absence := absence_in(symptoms, failed=True):
        counts = _is_truly_absent(run, absence) and (not absence.missing_packages or _ABOUT_A_PACKAGE.search(error))
        places = dict(run.imports)
        missing = (replace(one, location=one.location or places.get(one.module)) for one in absence.missing_packages)
        cause = shortened(prefix + absence.cause)
        return replace(absence, cause=cause, missing_packages=tuple(missing)) if counts else None
    if (crash := symptoms.crash) and program.lacks_api(error, crash, run.analysis):
        return failed_by_itself(prefix + crash.headline, replace(crash, is_fault=True, in_dependency=True))
    return None


def fault_of(program: Program, run: Run) -> Verdict | None:
    """The same for the way in which a whole run ended."""
    verdict, launch = run.verdict, run.launch
    if verdict.outcome in ("missing-dependency", "missing-system"):
        return verdict if _is_truly_absent(run, verdict) else None
    if launch.failed:
        return fault_in(program, run, launch.result.output)
    return verdict if is_dependency_fault(verdict) else None  # one of its parts met it


def with_faults(run: Run, faults: Sequence[Fault]) -> Run:
    """The worst gives the outcome and the output."""
    verdicts, outputs = zip(*sorted(faults, key=lambda fault: _WORST_FIRST.index(fault[0].outcome)), strict=True)
    missing = {one.package: one for verdict in reversed(verdicts) for one in verdict.missing_packages}
    findings = {finding.message: finding for verdict in verdicts for finding in verdict.findings}
    verdict = replace(verdicts[0], missing_packages=tuple(missing.values()), findings=tuple(findings.values()))
    launch = replace(run.launch, result=replace(run.launch.result, output=outputs[0]))
    return replace(run, launch=launch, verdict=verdict)


def with_parts(program: Program, run: Run) -> Run:
    transcript = run.launch.transcript
    if not transcript:
        return run
    faults = [
        (fault, error)
        for error, where in list(transcript.errors.items())[:_MOST_ERRORS]
        if (fault := fault_in(program, run, error, where))
    ]
    if transcript.unit:
        errors = max(transcript.failed - len(faults), 0)
        run = replace(run, exercise=Exercise(transcript.unit, transcript.total, transcript.reached, errors))
    if fault := fault_of(program, run):
        faults.append((fault, run.launch.result.output))
    return with_faults(run, faults) if faults else replace(run, verdict=_without_blame(run))


def with_pages(server: Run, pages: Run) -> Run:
    """The server's verdict stands, unless a page met a fault of its dependencies."""
    if pages.exercise and is_dependency_fault(pages.verdict):
        return replace(pages, entry=server.entry)
    return replace(pages, entry=server.entry, launch=server.launch, verdict=server.verdict)


def _is_truly_absent(run: Run, verdict: Verdict) -> bool:
    """Whether neither the made-up input nor an optional feature explains it."""
    launch = run.launch
    names = [one.module for one in verdict.missing_packages] + [need.name for need in verdict.needs]
    if any(is_made_up(name) or name in launch.made_up for name in names):
        return False
    if verdict.missing_packages:
        features = DeclaredPackages(run.analysis).features
        return not all(one.package in features for one in verdict.missing_packages)
    # Made-up input is often "not found", so words alone do not show that a program is absent.
    sought = (*launch.syscalls.not_executed, *launch.hook.spawned, *launch.syscalls.absent)
    traced = {posixpath.basename(path) for path in (*sought, *(lookup.name for lookup in launch.hook.absent_files))}
    programs = [need.name for need in verdict.needs if need.kind == "program"]
    return all(name in traced or f": {name}: " in launch.result.output for name in programs)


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
