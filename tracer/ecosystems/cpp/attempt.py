"""Running a built program and making sense of it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from depgap.static.cpp.declared import Declared
from depgap.static.cpp.reading import sources_of
from depgap.static.debian.declared import BUILD_TOOL
from depgap.static.records import Location
from depgap.tracer.ecosystems import signs, system
from depgap.tracer.ecosystems.attempts import Attempt, or_with_help
from depgap.tracer.ecosystems.launch import Stage, launch
from depgap.tracer.ecosystems.outcome import Symptoms, decide, has_failed
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.observation import Entry
from depgap.tracer.probes import untrusted

_SOUGHT_LIBRARY = re.compile(r'open\w*\(.*"/(?:usr/)?lib/[^"]*?/?(lib[\w.+-]+?\.so[\d.]*)".*ENOENT')
_UNCAUGHT = re.compile(r"terminate called after throwing an instance of '(.*)'")
_FAULT = re.compile(r"Assertion .* failed|stack smashing detected|double free|free\(\): invalid|Sanitizer: ")


def attempt(job: Job, declared: Declared, stage: Stage, entry: Entry) -> Plan[Attempt]:
    once = partial(_once, job, declared, stage)
    first = yield from once(entry)
    return (yield from or_with_help(first, once)) if len(entry.argv) == 1 else first


def _once(job: Job, declared: Declared, stage: Stage, entry: Entry) -> Plan[Attempt]:
    job.progress(f"running {entry.shown}")
    launched = yield from launch(job, stage, entry.argv, ("strace",))
    # There is no hook for native programs, so strace alone leaves nothing out.
    launched = replace(launched, unseen="") if launched.tracers else launched
    failed = has_failed(job, launched.result)
    opened = {path.rpartition("/")[2] for path in launched.syscalls.read}
    sought = unopened_libraries(untrusted.lines(launched.trace, "strace"), opened) if failed else []
    strings = sources_of(job.project, declared).library_strings
    symptoms = examine(launched.result.output, failed, sought, launched.syscalls.not_executed, strings)
    return Attempt(entry, launched, decide(job, entry, launched, symptoms))


def unopened_libraries(trace: Iterable[str], opened: Collection[str]) -> list[str]:
    """What the loader looked for and never found. It opens a link, and strace names the file behind it."""
    sought = dict.fromkeys(found[1] for line in trace if "ENOENT" in line and (found := _SOUGHT_LIBRARY.search(line)))
    stems = {name.partition(".so")[0] for name in opened if ".so" in name}
    return [name for name in sought if name.partition(".so")[0] not in stems]


def examine(
    output: str, failed: bool, sought: Collection[str], not_executed: Collection[str], strings: dict[str, Location]
) -> Symptoms:
    """`strings` are the shared libraries that the source names, without their versions."""
    lines = signs.output_lines(output)
    words = signs.last_words(lines, failed)

    def place(library: str) -> Location | None:
        return strings.get(library.rstrip(".0123456789"))

    # A program need not print what dlerror says; that it names the library and looked for it in vain will do.
    silent = [library for library in sought if place(library) and not signs.shows_usage(lines)]
    libraries = system.absent_libraries(words) or silent[-1:]
    programs = system.absent_programs(words, not_executed) if failed or words else []
    if tools := [name for name in programs if BUILD_TOOL.fullmatch(name) or name in ("ctest", "cc", "c++")]:
        return Symptoms(words, room_limit=f"it wants {tools[0]}, and build tools stay out of the run")
    absent = [system.library_finding(library, place(library)) for library in libraries]
    absent += [system.program_finding(program, None) for program in programs]

    crash = (signs.first(_FAULT, words) or "") if failed else ""
    is_fault = bool(crash) and "Assertion" not in crash
    if failed and (thrown := _UNCAUGHT.search("\n".join(words))):
        what = next((line.partition("what():")[2].strip() for line in words if "what():" in line), "")
        crash = f"uncaught {thrown[1]}{f': {what}' if what else ''}"
    return Symptoms(words, absent_system=tuple(absent), crash=crash, crash_is_fault=is_fault)
