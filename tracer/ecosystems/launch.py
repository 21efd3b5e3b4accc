"""The run step: one command in the room, under the tracers that were asked for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from depgap.tracer import probes
from depgap.tracer.ecosystems.seam import PROBES, TRACE, Job, Plan, Tracer
from depgap.tracer.observation import SystemUse
from depgap.tracer.probes import strace, untrusted
from depgap.tracer.rooms.step import Mount, Step, StepResult

PROBES_MOUNT = Mount(Path(probes.__file__).parent, PROBES)

_SYSTEM_FOLDERS = ("/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/")
# The launcher's shell, and what `ctypes.util.find_library` and its like run to look around.
_NOT_DEPENDENCIES = {"sh", "env", "ldconfig", "ld", "objdump", "uname"}
_UNSEEN = {
    "hook": "the hook alone cannot see native programs, the files that they open, or children that skip the hook",
    "strace": "strace alone cannot see failed imports, who asked for a package, or the use of one already loaded",
}


@dataclass(frozen=True, slots=True)
class Stage:
    """An installed project, ready to run."""

    toolchain: tuple[str, ...]
    mounts: tuple[Mount, ...]
    environment: Mapping[str, str]
    system_packages: tuple[str, ...]
    hook_environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Launch:
    result: StepResult
    log: Path
    trace: Path  # untrusted
    tracers: tuple[Tracer, ...]
    syscalls: strace.Syscalls
    unseen: str

    @property
    def system(self) -> tuple[SystemUse, ...]:
        libraries = [path for path in self.syscalls.read if ".so" in path.rpartition("/")[2]]
        programs = [path for path in self.syscalls.executed if path.rpartition("/")[2] not in _NOT_DEPENDENCIES]
        uses = [SystemUse("library", path) for path in sorted(libraries)]
        uses += [SystemUse("program", path) for path in sorted(programs)]
        return tuple(use for use in uses if use.path.startswith(_SYSTEM_FOLDERS))


def launch(
    job: Job, stage: Stage, argv: Sequence[str], tracers: tuple[Tracer, ...], label: str = "run"
) -> Plan[Launch]:
    trace, log = job.supplies.scratch("trace"), job.supplies.log(label)
    result = yield Step(
        argv=strace.traced(argv, f"{TRACE}/strace") if "strace" in tracers else strace.untraced(argv),
        network="outbound" if job.request.network else "loopback",
        limits=job.request.install_limits if job.request.for_tests else job.request.limits,
        log=log,
        cwd=job.cwd,
        mounts=(
            job.copy_mount,
            Mount(trace, TRACE, writable=True),
            PROBES_MOUNT,
            *stage.mounts,
        ),
        environment={"PORT": "8000", **stage.environment, **(stage.hook_environment if "hook" in tracers else {})},
        system_packages=stage.system_packages,
        toolchain=stage.toolchain,
        stop_when_listening=label == "run" and not job.request.for_tests,
    )
    refused = "strace" in tracers and not os.path.lexists(trace / "strace")
    worked: tuple[Tracer, ...] = tuple(tracer for tracer in tracers if not (refused and tracer == "strace"))
    unseen = _UNSEEN[worked[0]] if len(worked) == 1 else ""
    if refused:
        unseen = f"ptrace is refused here; {unseen or 'nothing was traced'}"
    return Launch(result, log, trace, worked, strace.read_syscalls(untrusted.lines(trace, "strace")), unseen)
