"""What a Python run's tracebacks and failed imports say about how it ended."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from depgap.static.findings import Finding
from depgap.static.records import Location
from depgap.tracer.ecosystems import signs, system
from depgap.tracer.ecosystems.launch import Launch
from depgap.tracer.ecosystems.outcome import WANTS_ARGUMENTS, Symptoms
from depgap.tracer.ecosystems.python.hook_log import Failure, HookLog
from depgap.tracer.ecosystems.python.lacks import Lacks, module_named_by
from depgap.tracer.ecosystems.python.tracebacks import Raised, last_chain
from depgap.tracer.ecosystems.python.venv import VENV
from depgap.tracer.join.missing import Supply
from depgap.tracer.observation import Lack

_ALWAYS_A_FAULT = ("SyntaxError", "IndentationError", "TabError", "NameError", "ImportError", "ModuleNotFoundError")
_REMOVED_API = re.compile(
    r"module '[\w.]+' has no attribute|unexpected keyword argument|missing \d+ required|was removed in"
)
_ABSENT_PROGRAM = re.compile(r"No such file or directory: '([\w.+-]+)'")
_ABSENT_PACKAGED_FILE = re.compile(rf"No such file or directory: '{VENV}/")


def examine(launch: Launch, failed: bool, hook: HookLog, lacks: Lacks) -> Symptoms:
    lines = signs.output_lines(launch.result.output)
    chain = last_chain(lines) if failed else []
    words = [line for raised in reversed(chain) for line in raised.lines] or signs.last_words(lines, failed)
    location = _own_frame(chain, lacks)
    # The toolchain's Tk links against X11, so it fails before it can ask for a display.
    if any("/tkinter/" in file for raised in chain for file, _ in raised.frames) and "libX11" in chain[0].lines[0]:
        return Symptoms(words, wants_display=True)
    last = chain[-1].lines if chain else words
    if chain and chain[-1].kind == "CalledProcessError":
        # It only says that a child failed. The child spoke before it.
        before = lines[: max((n for n, line in enumerate(lines) if "Traceback (most" in line), default=0)][-3:]
        words, last = [*words, *before], [*last, *before]

    found = list(_from_crash(chain, lacks, location))
    absent_system: list[Finding] = []
    for failure, place in _unguarded(hook.failures, lacks):
        found += filter(None, [lack_of_failure(failure, hook, lacks, place)])
        absent_system += library_findings([failure.text], hook, place)
    if not found and not absent_system:
        found += filter(
            None, [_from_words(last, hook, lacks, location, trust_text=failed or "hook" not in launch.tracers)]
        )
    if not found and not absent_system:
        absent_system += library_findings(words, hook, location)
    if not found and not absent_system:
        said = [*words, *system.shell_misses(lines, words, failed)]
        for program in system.absent_programs(said, _tried_programs(launch, hook, chain)):
            if lack := lacks.of_command(program, location):
                found.append(lack)
            else:
                absent_system.append(system.program_finding(program, location))

    symptoms = Symptoms(
        words,
        tuple({lack.package: lack for lack in found}.values()),
        tuple({finding.package: finding for finding in absent_system}.values()),
        endpoints=_unreached(hook, launch),
    )
    return _with_crash(symptoms, chain[-1], location, lacks) if chain else symptoms


def lack_of_failure(failure: Failure, hook: HookLog, lacks: Lacks, place: Location | None) -> Lack | None:
    if module := module_named_by(failure.text):
        return lacks.of_module(module, failure.origin, place)
    return lacks.pointed_to([failure.text], hook.misses, place)


def library_findings(words: Sequence[str], hook: HookLog, place: Location | None) -> list[Finding]:
    return [system.library_finding(name, place) for name in system.absent_libraries(words, hook.absent_libraries)]


def _own_frame(chain: Sequence[Raised], lacks: Lacks) -> Location | None:
    frames = (frame for raised in reversed(chain) for frame in reversed(raised.frames))
    return next(filter(None, (lacks.owners.locate(*frame) for frame in frames)), None)


def _from_crash(chain: Sequence[Raised], lacks: Lacks, location: Location | None) -> Iterator[Lack]:
    for raised in reversed(chain):
        if raised is not chain[-1] and not raised.is_cause:
            return
        if "Import" in raised.kind or raised.kind == "ModuleNotFoundError":
            module = module_named_by(raised.lines[0])
            files = [file for file, _ in raised.frames if lacks.owners.of(file)]
            place = _own_frame([raised], lacks) or location
            if module and (lack := lacks.of_module(module, files[-1] if files else "", place)):
                yield lack
                return


def _unguarded(failures: Sequence[Failure], lacks: Lacks) -> Iterator[tuple[Failure, Location]]:
    """The project's imports that failed with no fallback of their own, whoever swallowed the error later."""
    supply = Supply(lacks.reading)
    for failure in failures:
        place = lacks.owners.locate(failure.asker, failure.line)
        site = lacks.site(failure.module, place)
        if place and site and site.package and site.shipped and site.guard != "fallback":
            is_optional = site.package in supply.features and site.package not in supply.runtime
            if not is_optional:
                yield failure, place


def _from_words(
    words: Sequence[str], hook: HookLog, lacks: Lacks, location: Location | None, trust_text: bool
) -> Lack | None:
    if lack := lacks.pointed_to(words, hook.misses, location):
        return lack
    # Printed by a child that had no hook, or by `python -m`.
    module = module_named_by("\n".join(words)) if trust_text else None
    return lacks.of_module(module, "", location) if module else None


def _tried_programs(launch: Launch, hook: HookLog, chain: Sequence[Raised]) -> set[str]:
    tried = set(launch.syscalls.not_executed)
    if "strace" not in launch.tracers:
        spawned = {posixpath.basename(program) for program in hook.spawned}
        tried |= spawned & {name for raised in chain for name in _ABSENT_PROGRAM.findall(raised.lines[0])}
    return tried


def _unreached(hook: HookLog, launch: Launch) -> tuple[tuple[str, int], ...]:
    """The hook knows the names and strace knows what failed. A look-up of the room's own name reaches for nothing."""
    if "strace" not in launch.tracers:
        return tuple(endpoint for endpoint in hook.named_endpoints if endpoint[1])
    ports = {port for _, port in launch.syscalls.unreached}
    return tuple(
        (host, port)
        for host, port in hook.named_endpoints
        if port in ports or (launch.syscalls.looked_up_names and host not in ("localhost", "127.0.0.1", "::1"))
    )


def _with_crash(symptoms: Symptoms, crash: Raised, location: Location | None, lacks: Lacks) -> Symptoms:
    headline = crash.lines[0]
    innermost = crash.frames[-1][0] if crash.frames else ""
    wants = room_limit = ""
    if crash.kind == "KeyError" and (innermost == "<frozen os>" or innermost.endswith("/os.py")):
        wants = f"it wants the environment variable {crash.message[0]}"
    elif crash.kind in ("IndexError", "ValueError") and any("argv" in line for line in crash.source):
        wants = WANTS_ARGUMENTS
    elif (module := module_named_by(headline)) and "." not in module and lacks.is_standard(module):
        room_limit = f"it needs the standard module {module}, which this platform's Python lacks"
    is_fault = crash.kind in _ALWAYS_A_FAULT and not signs.DEVICE.search("\n".join(crash.lines))
    is_fault = is_fault or bool(_REMOVED_API.search(headline) or _ABSENT_PACKAGED_FILE.search(headline))
    # A faulty handler for a refused connection would never have run with the service up.
    is_fault = is_fault and not signs.first(signs.NETWORK, symptoms.words[len(crash.lines) :])
    return replace(
        symptoms, crash=headline, crash_location=location, crash_is_fault=is_fault, wants=wants, room_limit=room_limit
    )
