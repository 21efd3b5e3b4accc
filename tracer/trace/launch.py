"""One traced step: how it ended, what it printed, and what the tracers saw."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from depgap.tracer.rooms.step import StepResult
from depgap.tracer.trace import output_patterns, untrusted
from depgap.tracer.trace.hook_log import HookLog
from depgap.tracer.trace.observation import SystemUse, Tracer
from depgap.tracer.trace.strace import Syscalls

_SYSTEM_FOLDERS = ("/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/")
# The launcher's shell, and what `ctypes.util.find_library` and its like run to look around.
_NOT_DEPENDENCIES = {"sh", "env", "ldconfig", "ld", "objdump", "uname"}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(slots=True)
class Transcript:
    """What a step was given to do while it ran: answers to take, tools to call, pages or cells to execute."""

    unit: str = ""  # as in `Exercise`; empty for answers
    total: int = 0
    reached: int = 0
    failed: int = 0
    errors: dict[str, str] = field(default_factory=dict)  # the name of the part, by the words of each failure
    answers: set[str] = field(default_factory=set)  # those that the program did not offer
    serves: str = ""  # the protocol that it answered on stdio
    was_cut_off: bool = False  # it took its answers, and was then stopped or given the end of input


@dataclass(frozen=True)
class Launch:
    result: StepResult
    failed: bool  # it exited, with another status than the expected one
    log: Path
    trace: Path  # the folder of the tracers' logs, which the program could write to
    tracers: tuple[Tracer, ...]  # those that worked
    syscalls: Syscalls
    hook: HookLog
    unseen: str = ""
    transcript: Transcript | None = None
    made_up: frozenset[str] = frozenset()  # the arguments and answers that it was given, and had not offered
    lacking_tables: Mapping[str, str] = field(default_factory=dict)  # by server: a database where a query missed one
    standing_work: str = ""  # what kept it up until it was stopped, if it is a worker

    @cached_property
    def lines(self) -> list[str]:
        return output_patterns.output_lines(self.result.output)

    @cached_property
    def logged_lines(self) -> list[str]:
        """The log's last lines. Unlike `lines`, they include what a server printed under made-up requests."""
        return output_patterns.output_lines("".join(deque(untrusted.lines(self.log.parent, self.log.name), 2000)))

    @property
    def system(self) -> tuple[SystemUse, ...]:
        libraries = [path for path in self.syscalls.read if ".so" in path.rpartition("/")[2]]
        programs = [path for path in self.syscalls.executed if path.rpartition("/")[2] not in _NOT_DEPENDENCIES]
        uses = [SystemUse("library", path) for path in sorted(libraries)]
        uses += [SystemUse("program", path) for path in sorted(programs)]
        return tuple(use for use in uses if use.path.startswith(_SYSTEM_FOLDERS))

    @cached_property
    def unreached(self) -> list[tuple[str, int]]:
        """The hosts and ports that it could not reach. The hook knows their names, and strace knows what failed."""
        ports = {port for _, port in self.syscalls.unreached}
        named = list(self.hook.unreached)
        # Names first, since an address is usually what a name resolved to.
        for host, port in sorted(self.hook.endpoints, key=lambda endpoint: not endpoint[0].strip("0123456789.")):
            if "strace" not in self.tracers:
                has_failed = bool(port)  # a look-up of the room's own name has no port, and reaches for nothing
            else:
                has_failed = port in ports or (self.syscalls.looked_up_names and host not in _LOOPBACK)
            if has_failed:
                named.append((host, port))
        return list(dict.fromkeys(named or self.syscalls.unreached))
