"""From the end of a run to its outcome. The ecosystem says what only it can know; the rest is the same for all."""

import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass

from depgap.static.findings import CODE_ERROR, UNDECIDED, Finding
from depgap.static.records import Location
from depgap.tracer.ecosystems import signs
from depgap.tracer.ecosystems.launch import Launch
from depgap.tracer.ecosystems.seam import Job
from depgap.tracer.observation import Entry, Lack, Outcome, Verdict
from depgap.tracer.rooms.step import StepResult

WANTS_ARGUMENTS = "it wants arguments"
_GIVE_COMMAND = "give a full command after --, or set `command` in the project's depgap settings"
_HELP_FLAGS = {"--help", "-h", "help"}
_HOST_IN_TEXT = re.compile(
    r"host='([\w.-]+)', port=(\d+)|\"([\w.-]+)\".{0,30}port (\d+)|([\w.-]*[a-z\d]):(\d{2,5})\b|https?://([\w.-]+)()"
)
_SIGNALS = {128 + number: number.name for number in signal.Signals}
_LONGEST_CAUSE = 240


@dataclass(frozen=True, slots=True)
class Symptoms:
    words: Sequence[str]  # the lines that may say why it stopped
    lacks: tuple[Lack, ...] = ()
    absent_system: tuple[Finding, ...] = ()
    crash: str = ""  # the uncaught error, in one line
    crash_location: Location | None = None
    crash_is_fault: bool = False  # no input or service could have avoided it: syntax, a removed API
    wants: str = ""  # arguments or a key, where the crash itself shows it
    wants_display: bool = False
    room_limit: str = ""  # it needs something that no room has
    endpoints: tuple[tuple[str, int], ...] = ()  # as the hook saw them, by name


def has_failed(job: Job, result: StepResult) -> bool:
    return result.ending == "exited" and result.status != job.project.settings.exit_status


def decide(job: Job, entry: Entry, launch: Launch, symptoms: Symptoms) -> Verdict:
    result = launch.result
    if symptoms.lacks:
        cause = f"{symptoms.lacks[0].package} is not in the room"
        swallowed = "" if has_failed(job, result) else "; the program went on without doing that part"
        return Verdict("missing-dependency", cause + swallowed, symptoms.lacks, symptoms.absent_system)
    if symptoms.absent_system:
        return Verdict("missing-system", symptoms.absent_system[0].message, findings=symptoms.absent_system)
    if result.ending == "listening":
        return Verdict("serving", f"listens on port {', '.join(map(str, result.ports))}")
    if result.ending not in ("exited", "time"):
        return met_limit(result, "the run")
    if symptoms.room_limit:
        return undecided("incomplete", symptoms.room_limit)

    if symptoms.wants_display:
        return undecided("needs-service", "it wants a display")

    failed = has_failed(job, result)
    if not (failed and symptoms.crash_is_fault) and (waiting := _waiting(job, entry, launch, symptoms)):
        return waiting
    if result.ending == "time":
        cause = f"still running after {job.request.limits.seconds:g} s, and not listening"
        return undecided("timeout", cause, "raise --timeout if it only needs longer")
    if not failed:
        return Verdict("ok")
    cause = _short(symptoms.crash or _how_it_ended(result, symptoms.words))
    locations = (symptoms.crash_location,) if symptoms.crash_location else ()
    return Verdict("code-error", cause, findings=(Finding(CODE_ERROR, "error", cause, locations=locations),))


def undecided(outcome: Outcome, cause: str, hint: str = "") -> Verdict:
    cause = _short(cause)
    return Verdict(outcome, cause, findings=(Finding(UNDECIDED, "note", cause, hint=hint, blind=True),))


def met_limit(result: StepResult, what: str) -> Verdict:
    flag = "--install-timeout" if result.ending == "time" else f"--max-{result.ending}"
    hint = f"{flag} raises it" + (", unless the cache's disk is full" if result.ending == "disk" else "")
    return undecided("incomplete", f"{what} met the room's limit on {result.ending}", hint)


def _waiting(job: Job, entry: Entry, launch: Launch, symptoms: Symptoms) -> Verdict | None:
    """The verdict on a program that stopped for want of something from outside."""
    result, words = launch.result, symptoms.words
    failed = has_failed(job, result)
    endpoints = symptoms.endpoints or tuple(launch.syscalls.unreached)
    was_refused = bool(endpoints or launch.syscalls.looked_up_names) and not job.request.network

    lines = signs.output_lines(result.output)
    said = [*words, *signs.complaints(lines[-15:])] if was_refused else words
    if line := signs.first(signs.NETWORK, said) or (was_refused and signs.first(signs.ABOUT_NETWORK, said)):
        return _needs_network(job, endpoints, line)
    if line := signs.first(signs.OTHER_RELEASE, words):
        return undecided("incomplete", f"it does not support the room's Debian: {line}")
    if line := signs.first(signs.DEVICE, words):
        return undecided("needs-service", f"it wants a display or a device: {line}")
    if line := signs.first(signs.STDIN, words):
        return undecided("needs-input", f"it wants a terminal or stdin: {line}", _GIVE_COMMAND)
    if result.ending == "time":
        # Clients of brokers and databases retry without a word.
        return _needs_network(job, endpoints, "") if was_refused and endpoints else None
    if symptoms.wants:
        return undecided("needs-input", symptoms.wants, _GIVE_COMMAND)
    asked_for_help = not failed and _HELP_FLAGS.intersection(entry.argv)
    if not symptoms.crash and not asked_for_help and signs.shows_usage(lines):
        return undecided("needs-input", WANTS_ARGUMENTS, _GIVE_COMMAND)
    if line := signs.first(signs.KEY, words):
        return undecided("needs-input", f"it wants a key or a setting: {line}", _GIVE_COMMAND)
    # A download that fails quietly leads to any kind of crash later on.
    if failed and was_refused:
        return _needs_network(job, endpoints, "")
    if line := signs.first(signs.FILE, words):
        return undecided("needs-input", f"it wants a file: {line}", _GIVE_COMMAND)
    if not symptoms.crash and not asked_for_help and signs.first(signs.ARGUMENTS, words):
        return undecided("needs-input", WANTS_ARGUMENTS, _GIVE_COMMAND)
    if line := signs.first(signs.PRIVILEGE, words):
        return undecided("incomplete", f"it wants privileges that the room withholds: {line}")
    return None


def _needs_network(job: Job, endpoints: Sequence[tuple[str, int]], line: str) -> Verdict:
    if not endpoints and (match := _HOST_IN_TEXT.search(line)):
        host, port = (group for group in match.groups() if group is not None)
        endpoints = [(host, int(port or 0))]
    named = [endpoint for endpoint in endpoints if endpoint[0] in line] or endpoints
    where = ", ".join(f"{host}:{port}" if port else host for host, port in named[:3])
    cause = f"it wants to reach {where}" if where else f"it wants a network{f': {line}' if line else ''}"
    hint = "--allow-host opens a private address" if job.request.network else "--network lets the run reach other hosts"
    return undecided("needs-service", cause, hint)


def _how_it_ended(result: StepResult, words: Sequence[str]) -> str:
    if name := _SIGNALS.get(result.status or 0):
        return f"killed by {name}"
    said = signs.first(signs.COMPLAINT, words[::-1]) or (words[-1].strip() if words else "")
    return f"exited with status {result.status}{f': {said}' if said else ''}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_CAUSE else text[: _LONGEST_CAUSE - 3] + "..."
