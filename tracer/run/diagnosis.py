"""From the end of an attempt to its verdict. Messages are rendered from the records, and never read back."""

import signal
from collections.abc import Sequence
from dataclasses import replace

from depgap.static.model.project import Analysis
from depgap.tracer.ecosystems import system
from depgap.tracer.ecosystems.plugin import Program, Symptoms
from depgap.tracer.run.needs import find_needs
from depgap.tracer.run.waiting import waiting
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import (
    Entry,
    MissingPackage,
    Need,
    Verdict,
    failed_by_itself,
    met_limit,
    undecided,
)

_SIGNALS = {128 + number: number.name for number in signal.Signals}


def diagnose(program: Program, entry: Entry, launch: Launch, analysis: Analysis) -> Verdict:
    symptoms = symptoms_of(program, launch, analysis)
    return replace(_verdict(program, entry, launch, symptoms), crash=symptoms.crash)


def symptoms_of(program: Program, launch: Launch, analysis: Analysis) -> Symptoms:
    return _with_absent_system(program, launch, analysis, program.examine(launch, analysis))


def absence_in(symptoms: Symptoms, failed: bool) -> Verdict | None:
    """The verdict on a package, library or program that is not there."""
    absent = tuple(need for need in symptoms.needs if need.kind in ("library", "program"))
    findings = tuple({finding.package: finding for finding in map(system.finding_for, absent)}.values())
    if symptoms.withheld:
        cause = f"{symptoms.withheld[0].package} is not installed"
        return Verdict("missing-dependency", cause, findings=symptoms.withheld)
    if symptoms.missing_packages:
        swallowed = "" if failed else "; the program went on without doing that part"
        cause = f"{symptoms.missing_packages[0].package} is not installed{swallowed}"
        return Verdict("missing-dependency", cause, symptoms.missing_packages, findings, absent)
    return Verdict("missing-system", findings[0].message, (), findings, absent) if findings else None


def _verdict(program: Program, entry: Entry, launch: Launch, symptoms: Symptoms) -> Verdict:
    result, request = launch.result, program.job.request
    if absence := absence_in(symptoms, launch.failed):
        return absence
    if result.ending == "listening":
        return Verdict("serving", f"listens on port {', '.join(map(str, result.ports))}")
    if result.ending == "stopped":
        return Verdict("ok")
    # A loop that takes no notice of the end of input prints its question without end.
    if result.ending == "output" and not launch.transcript and (launch.hook.stdin or launch.syscalls.read_stdin):
        return waiting([Need("terminal")], request)
    if result.ending not in ("exited", "time"):
        return met_limit(result.ending, "the run")
    if needs := find_needs(program, entry, launch, symptoms):
        return waiting(needs, request)
    if result.ending == "time":
        if launch.standing_work and not _ends_in_complaint(launch):
            return Verdict("serving", f"stays up without listening, {launch.standing_work}")
        seconds = min(request.limits.seconds, round(result.seconds) or request.limits.seconds)
        cause = f"still running after {seconds:g} s, and not listening"
        return undecided("timeout", cause, "raise --timeout, or give a command after -- that ends by itself")
    if not launch.failed:
        return Verdict("ok")
    crash = symptoms.crash
    return failed_by_itself(crash.headline if crash else _how_it_ended(result.status, symptoms.words), crash)


def _ends_in_complaint(launch: Launch) -> bool:
    """A reloader or a scheduler's thread stays up after the program has crashed. A stack's frames are indented."""
    return bool(output_patterns.complaints([line for line in launch.lines if not line[0].isspace()][-5:]))


def _with_absent_system(program: Program, launch: Launch, analysis: Analysis, symptoms: Symptoms) -> Symptoms:
    """Adds the shared library or the programs that explain the ending, where nothing else does."""
    words, place = symptoms.words, symptoms.crash.location if symptoms.crash else None
    needs = list(symptoms.needs)
    if not symptoms.missing_packages and all(
        need.kind not in ("library", "program", "display", "unavailable") for need in needs
    ):
        libraries = system.absent_libraries(words, launch.hook.absent_libraries)
        said = [*words, *system.shell_misses(launch.lines, words, launch.failed)]
        programs = [] if libraries else system.absent_programs(said, launch.syscalls.not_executed)
        needs += [Need("library", name, location=place) for name in libraries]
        needs += [Need("program", name, location=place) for name in programs]
    explained = [program.explain_program(need, analysis) if need.kind == "program" else need for need in needs]
    missing_packages = {
        absent.package: absent
        for absent in (*symptoms.missing_packages, *explained)
        if isinstance(absent, MissingPackage)
    }
    return replace(
        symptoms,
        missing_packages=tuple(missing_packages.values()),
        needs=tuple(n for n in explained if isinstance(n, Need)),
    )


def _how_it_ended(status: int | None, words: Sequence[str]) -> str:
    if name := _SIGNALS.get(status or 0):
        return f"killed by {name}"
    said = output_patterns.first(output_patterns.COMPLAINT, words[::-1]) or (words[-1].strip() if words else "")
    return f"exited with status {status}{f': {said}' if said else ''}"
