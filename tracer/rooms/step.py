"""The interface of a room: a step goes in and a result comes out. A room knows no ecosystem."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from depgap.static.model.errors import DepgapError
from depgap.tracer.rooms.redactor import Redactor

RoomName = Literal["bubblewrap", "docker"]

# host: the caller's own network, for steps that run no foreign code.
# outbound: a namespace of its own, without the host's own addresses or any private range.
# loopback: a namespace of its own with nothing but `lo`.
Network = Literal["host", "outbound", "loopback"]

Limit = Literal["time", "memory", "processes", "disk", "output"]
Ending = Literal["exited", "listening", "stopped"] | Limit  # stopped: by its dialogue

Progress = Callable[[str], None]

TOOLCHAIN = "/opt/toolchain"
HOME = "/home/room"
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
GIB = 1024**3
MOST_SENT_BYTES = 24 * 1024  # as hex it fits in a pipe, so sending never blocks
MOST_RECEIVED_BYTES = 4 * 1024**2  # a connection is closed after this much
MOST_ADDED_BYTES = 10 * GIB  # a project chooses Debian and conda packages, and must not fill the disk with them


class RoomError(DepgapError):
    """The room could not do its part. This is never the project's fault."""


class NoSuchPackage(RoomError):
    """The Debian packages or toolchain specs that a step asked for do not exist, or do not fit together."""

    def __init__(self, message: str, names: tuple[str, ...]) -> None:
        super().__init__(message)
        self.names = names

    def __reduce__(self) -> tuple[type["NoSuchPackage"], tuple[str, tuple[str, ...]]]:
        return type(self), (self.message, self.names)


@dataclass(frozen=True, slots=True)
class Mount:
    source: Path
    target: str  # never beneath another writable mount: set-up would follow the project's links
    writable: bool = False


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float
    memory_bytes: int = 8 * GIB
    processes: int = 2048
    disk_bytes: int = 20 * GIB
    output_bytes: int = 64 * 1024**2
    idle_seconds: float = float("inf")  # its time is also up when no process has been seen at work for this long


@dataclass(slots=True)
class Connection:
    """What a step has answered so far. None of it can be trusted."""

    number: int
    received: bytes = b""
    accepted: bool = False  # the step's port took the connection and the bytes
    closed: bool = False


class RunningStep(Protocol):
    """A step as its client sees it. Nothing here changes except during `send` and `wait`."""

    @property
    def ports(self) -> tuple[int, ...]:
        """Those that listen now; none once the step has ended."""

    @property
    def idle_seconds(self) -> float:
        """How long no process in the room has been seen at work, counted from the last `send` at most."""

    @property
    def log_bytes(self) -> int: ...

    def send(self, port: int, data: bytes) -> Connection:
        """Open a connection to one of `ports`, from inside the room, and write at most MOST_SENT_BYTES to it."""

    def close(self, connection: Connection) -> None: ...

    def wait(self, seconds: float, until: Callable[[], bool]) -> bool:
        """Whether `until` came true. The end of the step ends the wait too."""


class Console(Protocol):
    """A step's stdin and output, as its dialogue sees them. Nothing here changes except during `wait`."""

    unread: bytearray  # the latest output, unmasked. The dialogue removes what it has read.

    @property
    def is_over(self) -> bool:
        """The step has ended, listens, or is out of time."""

    @property
    def idle_seconds(self) -> float:
        """How long no process in the room has been seen at work, counted from the last `type` at most."""

    def type(self, data: bytes) -> None:
        """Write at most MOST_SENT_BYTES to its stdin."""

    def wait(self, seconds: float, until: Callable[[], bool]) -> bool:
        """Whether `until` came true. `is_over` ends the wait too."""


@dataclass(frozen=True, slots=True)
class Step:
    argv: tuple[str, ...]
    network: Network
    limits: Limits
    log: Path  # receives stdout and stderr together; lies outside every mount
    cwd: str = "/"
    mounts: tuple[Mount, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)  # over the room's PATH, HOME and LANG
    system_packages: tuple[str, ...] = ()  # Debian packages on top of the base
    toolchain: tuple[str, ...] = ()  # conda-forge specs, mounted read-only at TOOLCHAIN
    stop_when_listening: bool = False
    # Called once it listens, before it is stopped. It has `limits.seconds` anew.
    client: Callable[[RunningStep], None] | None = None
    # Called at the start. If it returns True the step is stopped; otherwise it runs on, with stdin at its end.
    dialogue: Callable[[Console], bool] | None = None
    # Asked often, and told whether a process was last seen at work. Once true, the step ends as if its time were up.
    has_run_enough: Callable[[bool], bool] = lambda is_busy: False
    terminal: bool = False  # its standard streams are a pseudo-terminal, on which the dialogue types
    ignored_ports: tuple[int, ...] = ()  # of servers in the room that are not the step's own
    ignored_programs: tuple[str, ...] = ()  # folders of programs whose ports are not the step's own either
    hosts: tuple[str, ...] = ()  # names and IPv4 addresses that lead to the room's own loopback
    allowed_hosts: tuple[str, ...] = ()  # names, addresses and ranges that an outbound step reaches though private
    redactor: Redactor = field(default_factory=Redactor)  # for the log and the output


@dataclass(frozen=True, slots=True)
class StepResult:
    ending: Ending
    status: int | None  # 128 + N after signal N, 127 when the program is absent; None unless it exited
    output: str  # the end of the log
    seconds: float
    ports: tuple[int, ...] = ()
    ended_early: Ending | None = None  # how a step that had been listening ended under its client

    @property
    def succeeded(self) -> bool:
        return self.status == 0


class Room(Protocol):
    @property
    def name(self) -> RoomName: ...

    def execute(self, step: Step) -> StepResult:
        """Run one step. Only a dialogue gives it input. Nothing that the step started outlives this call."""

    def system_root(self, system_packages: tuple[str, ...] = ()) -> Path:
        """A folder with the image's `var/lib/dpkg`, for `debian.owners`. It may hold nothing else."""
