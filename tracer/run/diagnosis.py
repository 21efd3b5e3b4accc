"""From the end of an attempt to its verdict. Messages are rendered from the records, and never read back."""

import signal
from collections.abc import Sequence
from dataclasses import replace

from depgap.static.model.project import Analysis
from depgap.tracer.ecosystems import system
from depgap.tracer.ecosystems.plugin import Program, Symptoms
from depgap.tracer.run.needs import find_needs
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import (
    Entry,
    MissingPackage,
    Need,
    NeedKind,
    Outcome,
    Verdict,
    failed_by_itself,
    met_limit,
    undecided,
)

_SIGNALS = {128 + number: number.name for number in signal.Signals}
_GIVE_COMMAND = "give a full command after --, or set `command` in the project's depgap settings"
# The outcome, what it wants where that has a name, and what it wants otherwise.
_WORDING: dict[NeedKind, tuple[Outcome, str, str]] = {
    "arguments": ("needs-input", "", "it wants arguments"),
    "variable": ("needs-input", "it wants the environment variable {}", "it wants a key or a setting"),
    "file": ("needs-input", "it wants the file {}", "it wants a file"),
    "terminal": ("needs-input", "", "it wants a terminal or stdin"),
    "service": ("needs-service", "it wants to reach {}", "it wants a network"),
    "display": ("needs-service", "it wants {}", "it wants a display or a device"),
    "folder": ("incomplete", "it wants to write to {}, which is read-only in the room", ""),
    "unavailable": ("incomplete", "{}", ""),
}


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
        cause = f"{symptoms.withheld[0].package} is not in the room"
        return Verdict("missing-dependency", cause, findings=symptoms.withheld)
    if symptoms.missing_packages:
        swallowed = "" if failed else "; the program went on without doing that part"
        cause = f"{symptoms.missing_packages[0].package} is not in the room{swallowed}"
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
        return _waiting([Need("terminal")], request.network)
    if result.ending not in ("exited", "time"):
        return met_limit(result.ending, "the run")
    if needs := find_needs(program, entry, launch, symptoms):
        return _waiting(needs, request.network)
    if result.ending == "time":
        if launch.standing_work and not _ends_in_complaint(launch):
            return Verdict("serving", f"stays up without listening, {launch.standing_work}")
        seconds = min(request.limits.seconds, round(result.seconds) or request.limits.seconds)
        cause = f"still running after {seconds:g} s, and not listening"
        return undecided("timeout", cause, "raise --timeout if it only needs longer")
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


def _waiting(needs: Sequence[Need], has_network: bool) -> Verdict:
    """The first need words the verdict."""
    first = needs[0]
    outcome, named, unnamed = _WORDING[first.kind]
    names = [f"{need.name}:{need.port}" if need.port else need.name for need in needs if need.kind == first.kind]
    if first.name:
        cause = named.format(", ".join(list(dict.fromkeys(filter(None, names)))[:3]))
    else:
        cause = f"{unnamed}: {first.quote}" if first.quote else unnamed
    hint = _GIVE_COMMAND if outcome == "needs-input" else ""
    if first.kind == "variable":
        hint = "give it with --set NAME=VALUE or --set-file FILE"
    elif first.kind == "service":
        hint = "--allow-host opens a private address" if has_network else "--network lets the run reach other hosts"
    return replace(undecided(outcome, cause, hint), needs=tuple(needs))


def _how_it_ended(status: int | None, words: Sequence[str]) -> str:
    if name := _SIGNALS.get(status or 0):
        return f"killed by {name}"
    said = output_patterns.first(output_patterns.COMPLAINT, words[::-1]) or (words[-1].strip() if words else "")
    return f"exited with status {status}{f': {said}' if said else ''}"
