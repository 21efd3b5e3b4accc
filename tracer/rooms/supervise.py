"""The host's side of `images/supervisor.pl`: gives it the step, keeps the log, and decides how the step ends."""

import os
import shlex
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, Protocol

from depgap.tracer.rooms import seccomp, step_setup
from depgap.tracer.rooms.disk import DiskMeter
from depgap.tracer.rooms.step import (
    MOST_RECEIVED_BYTES,
    MOST_SENT_BYTES,
    Connection,
    Console,
    Ending,
    Limits,
    Mount,
    RoomError,
    Step,
    StepResult,
)

LISTENING_SECONDS = 0.75
# A server's master process may listen while its workers are still importing the app, so a busy one gets longer.
BUSY_LISTENING_SECONDS = 5
QUIET_SECONDS = 0.25
START_SECONDS = 120
DRAIN_SECONDS = 30
TAIL_BYTES = 64 * 1024

Stream = Literal["output", "report"]


class Streams(Protocol):
    """The standard streams of a room's supervisor."""

    def send(self, data: bytes) -> None: ...

    def receive(self, seconds: float) -> list[tuple[Stream, bytes]] | None:
        """What arrives within `seconds`, as soon as it does; None once the room is gone."""

    def hang_up(self) -> None:
        """Close its stdin, which ends the room."""


class StartFailure(RoomError):
    """The room ended before its supervisor spoke. The message is the engine's own."""


def supervisor_argv(as_root: bool) -> list[str]:
    return ["/usr/bin/perl", step_setup.SUPERVISOR, str(seccomp.number("prctl")), seccomp.for_steps(as_root).hex()]


def task_cap(limits: Limits) -> int:
    """The kernel's cap leaves space for the supervisor, and for the excess to be seen after its parent has given up."""
    return limits.processes + 16


def supervise(step: Step, mounts: Iterable[Mount], line: Streams, when_ready: Callable[[], None]) -> StepResult:
    """`when_ready` runs once the room exists and before anything foreign does."""
    orders = _orders(step)
    with _writing(step.log):
        step.log.parent.mkdir(parents=True, exist_ok=True)
        log = step.log.open("w+b", buffering=0)
    with log:
        watch = _Watch(step, DiskMeter((m.source for m in mounts if m.writable), step.limits.disk_bytes), log)
        if not watch.follow(line, START_SECONDS, lambda: watch.ready):
            raise StartFailure(watch.complaint() or "it did not answer")
        when_ready()
        line.send(orders)
        began = watch.last_busy = time.monotonic()
        if step.dialogue:
            _Console(watch, line, step.limits.seconds).hold(step.dialogue)
        left = began + step.limits.seconds - time.monotonic()
        watch.follow(
            line, left, lambda: watch.ending is not None or step.has_run_enough(watch.last_busy >= watch.last_usage)
        )
        ports = watch.ports if watch.ending == "listening" else ()
        if ports and step.client:
            step.client(_Relay(watch, line, step.limits.seconds))
        seconds = time.monotonic() - began
        if watch.ending is None and watch.gone:
            raise RoomError(f"the room ended before its step did: {watch.complaint() or 'it was stopped from outside'}")
        watch.ending = watch.ending or "time"
        line.hang_up()
        watch.follow(line, DRAIN_SECONDS, lambda: False)
        watch.flush()
        log.seek(max(log.tell() - TAIL_BYTES, 0))
        status = watch.status if watch.ending == "exited" else None
        return StepResult(watch.ending, status, log.read().decode(errors="replace"), seconds, ports, watch.ended_early)


@contextmanager
def _writing(log: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RoomError(f"cannot write the log {log}: {error.strerror}", "check the free space there") from error


def _orders(step: Step) -> bytes:
    """They go by stdin so that no credential shows in a process list or in the engine's records."""
    variables = [f"{name}={value}" for name, value in step_setup.environment(step).items()]
    whose_ports = "none" if not step.stop_when_listening else "own" if step.network == "host" else "all"
    fields = [step.cwd, str(step.limits.memory_bytes), whose_ports, ":".join(step.ignored_programs)]
    fields += ["1" if step.dialogue else "", str(len(variables))]
    fields += [*variables, *(_on_terminal(step.argv) if step.terminal else step.argv)]
    if not step.argv or any("\0" in field for field in fields):
        raise RoomError("a step needs a command, with no NUL character in it or in its variables")
    return b"".join(os.fsencode(field) + b"\0" for field in [str(len(fields)), *fields])


def _on_terminal(argv: tuple[str, ...]) -> tuple[str, ...]:
    """util-linux's `script` is in every Debian. The terminal is wide, so that no line of a traceback is folded."""
    return ("script", "--quiet", "--return", "-c", f"stty cols 250 rows 50; exec {shlex.join(argv)}", "/dev/null")


class _Watch:
    def __init__(self, step: Step, disk: DiskMeter, log: BinaryIO) -> None:
        self.ready = False
        self.gone = False
        self.ending: Ending | None = None
        self.status: int | None = None
        self.ended_early: Ending | None = None
        self.connections: dict[int, Connection] = {}  # the open ones
        self.unread: bytearray | None = None  # during a dialogue
        self.last_busy = 0.0
        self.last_usage = 0.0
        self._listening_since: dict[int, float] = {}
        self._ignored_ports = step.ignored_ports
        self._has_client = step.client is not None
        self._limits = step.limits
        self._disk = disk
        self._log = log
        self._log_path = step.log
        self._redactor = step.redactor
        self._unwritten = b""
        self._partial_report = b""
        self._complaints: list[str] = []
        self._was_over_memory = False

    @property
    def ports(self) -> tuple[int, ...]:
        return tuple(sorted(self._listening_since))

    @property
    def log_bytes(self) -> int:
        return self._log.tell()

    def follow(self, line: Streams, seconds: float, until: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + seconds
        while not until() and not self.gone and (left := deadline - time.monotonic()) > 0:
            received = line.receive(min(left, 3600))
            self.gone = received is None
            for stream, data in received or ():
                if stream == "output":
                    if self.unread is not None:
                        self.unread += data
                        del self.unread[:-MOST_RECEIVED_BYTES]
                    masked, self._unwritten = self._redactor.split(self._unwritten + data)
                    self._keep(masked)
                else:
                    *reports, self._partial_report = (self._partial_report + data).split(b"\n")
                    for report in reports:
                        self._note(report.decode(errors="replace"))
        return until()

    def flush(self) -> None:
        self._keep(self._redactor.for_log(self._unwritten))

    def complaint(self) -> str:
        return "; ".join(self._complaints[-3:])

    def _keep(self, data: bytes) -> None:
        space = self._limits.output_bytes - self._log.tell()
        with _writing(self._log_path):
            self._log.write(data[:space])
        # The last of the output can arrive after the exit status.
        if len(data) > space and self.ending == "exited":
            self.ending = "output"
        elif len(data) > space:
            self._end("output")

    def _end(self, ending: Ending | None) -> None:
        if self.ending == "listening" and self._has_client:
            self.ended_early = self.ended_early or ending
        self.ending = self.ending or ending

    def _note(self, report: str) -> None:
        match report.split():
            case ["ready"]:
                self.ready = True
            case ["usage", *fields]:
                pairs = [(name, int(value)) for name, _, value in (field.partition("=") for field in fields)]
                ports = [value for name, value in pairs if name == "port" and value not in self._ignored_ports]
                self._end(self._limit_met(dict(pairs)))
                serving = self._serving(ports, dict(pairs)["running"])
                has_idled = self.last_usage - self.last_busy > self._limits.idle_seconds
                self.ending = self.ending or serving or ("time" if has_idled else None)
            case ["exited", status]:
                self.status = int(status)
                # The supervisor may see the exit before it sees the last connections close.
                while self.connections:
                    self.connections.popitem()[1].closed = True
                # Even after exit 0, since a full disk may have cut the trace short.
                self._end("disk" if self._disk.full() else "exited")
            case ["sent" | "received" | "closed" as event, number, *data]:
                if connection := self.connections.get(int(number)):
                    connection.accepted |= event == "sent"
                    connection.received += bytes.fromhex("".join(data))
                    if event == "closed":
                        self.connections.pop(connection.number).closed = True
            case _:
                self._complaints.append(report)

    def _limit_met(self, usage: dict[str, int]) -> Ending | None:
        # Twice in a row, since a process counts double for the moment between vfork and exec.
        over_memory = usage["memory"] > self._limits.memory_bytes
        stayed_over, self._was_over_memory = over_memory and self._was_over_memory, over_memory
        if usage["oom_kills"] or stayed_over:
            return "memory"
        if usage["refused_forks"] or usage["tasks"] > self._limits.processes:
            return "processes"
        if self._disk.exceeded(usage["unlinked"]) or (usage["tasks"] and self._disk.full()):
            return "disk"
        return None

    def _serving(self, ports: list[int], running: int) -> Ending | None:
        now = self.last_usage = time.monotonic()
        if running:
            self.last_busy = now
        enough = LISTENING_SECONDS if now - self.last_busy >= QUIET_SECONDS else BUSY_LISTENING_SECONDS
        self._listening_since = {port: self._listening_since.get(port, now) for port in ports}
        return "listening" if any(now - since >= enough for since in self._listening_since.values()) else None


class _Channel:
    """Commands to the supervisor of a running step."""

    def __init__(self, watch: _Watch, line: Streams, seconds: float) -> None:
        self._watch = watch
        self._line = line
        self._deadline = time.monotonic() + seconds

    @property
    def idle_seconds(self) -> float:
        return max(self._watch.last_usage - self._watch.last_busy, 0)

    def _command(self, text: str) -> None:
        with suppress(OSError):  # the step has just ended, and the room with it
            self._line.send(f"{text}\n".encode())


class _Console(_Channel):
    unread: bytearray

    def hold(self, dialogue: Callable[[Console], bool]) -> None:
        watch = self._watch
        self.unread = watch.unread = bytearray()
        # The supervisor takes commands only after its first report.
        if self.wait(START_SECONDS, lambda: watch.last_usage > 0):
            if dialogue(self):
                watch.ending = watch.ending or "stopped"
            elif not self.is_over:
                self._command("eof")
        watch.unread = None

    @property
    def is_over(self) -> bool:
        return self._watch.gone or self._watch.ending is not None or time.monotonic() >= self._deadline

    def type(self, data: bytes) -> None:
        self._watch.last_busy = time.monotonic()
        if len(data) <= MOST_SENT_BYTES:
            self._command(f"type {data.hex()}")

    def wait(self, seconds: float, until: Callable[[], bool]) -> bool:
        self._watch.follow(self._line, min(seconds, self._deadline - time.monotonic()), lambda: until() or self.is_over)
        return until()


class _Relay(_Channel):
    """A `RunningStep`. The supervisor makes the connections, so the room needs no way in from the host."""

    _opened = 0

    @property
    def ports(self) -> tuple[int, ...]:
        return () if self._is_over() else self._watch.ports

    @property
    def log_bytes(self) -> int:
        return self._watch.log_bytes

    def send(self, port: int, data: bytes) -> Connection:
        self._opened += 1
        if port not in self.ports or len(data) > MOST_SENT_BYTES:
            return Connection(self._opened, closed=True)
        connection = self._watch.connections[self._opened] = Connection(self._opened)
        self._watch.last_busy = time.monotonic()
        self._command(f"send {connection.number} {port} {data.hex()}")
        self.wait(DRAIN_SECONDS, lambda: connection.accepted or connection.closed)
        return connection

    def close(self, connection: Connection) -> None:
        connection.closed = True
        if self._watch.connections.pop(connection.number, None):
            self._command(f"close {connection.number}")

    def wait(self, seconds: float, until: Callable[[], bool]) -> bool:
        def has_waited_enough() -> bool:
            for connection in list(self._watch.connections.values()):
                if len(connection.received) >= MOST_RECEIVED_BYTES:
                    self.close(connection)
            return until() or self._is_over()

        self._watch.follow(self._line, min(seconds, self._deadline - time.monotonic()), has_waited_enough)
        return until()

    def _is_over(self) -> bool:
        return self._watch.gone or self._watch.ended_early is not None or time.monotonic() >= self._deadline
