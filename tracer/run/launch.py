"""The traced step: one command in the room, under the tracers that were asked for."""

import os
from collections.abc import Callable
from dataclasses import replace

from depgap.static.debian.declared import only_for_builder
from depgap.tracer.ecosystems.job import TRACE, Plan
from depgap.tracer.ecosystems.plugin import Program
from depgap.tracer.rooms.step import Mount, RunningStep, Step
from depgap.tracer.run.conversation import Conversation
from depgap.tracer.run.supply.files import put_in_place
from depgap.tracer.run.supply.programs import with_programs
from depgap.tracer.run.supply.provisions import Provisions
from depgap.tracer.run.supply.retrying import Retrying
from depgap.tracer.run.supply.service_steps import as_served, take_with_services
from depgap.tracer.trace import strace, untrusted
from depgap.tracer.trace.hook_log import read_hook_log
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import Entry
from depgap.tracer.trace.workers import WorkerWatch

_SWEEP_SECONDS = 120
_MIGRATION_SECONDS = 180
_UNSEEN = {
    "hook": "the hook alone cannot see native programs, the files that they open, or children that skip the hook",
    "strace": "strace alone cannot see failed imports, who asked for a package, or the use of one already loaded",
}


def launch(
    program: Program, entry: Entry, provisions: Provisions, client: Callable[[RunningStep], None] | None = None
) -> Plan[Launch]:
    job, purpose = program.job, entry.purpose
    request = job.request
    stage = program.stage(("hook",) if purpose in ("sweep", "migrate") else request.tracers)
    limits = {"run": request.limits, "sweep": replace(request.limits, seconds=_SWEEP_SECONDS)}
    limits["migrate"] = replace(request.limits, seconds=max(request.limits.seconds, _MIGRATION_SECONDS))
    # Migrations must never reach a real database.
    has_network = purpose == "build" or (request.network and purpose != "migrate")
    trace, log = job.resources.scratch("trace"), job.resources.log("run" if purpose == "test" else purpose)
    argv = strace.untraced(entry.argv)
    if "strace" in stage.tracers:
        argv = strace.traced(entry.argv, f"{TRACE}/strace", with_lookups=not program.logs_lookups)
    withheld = only_for_builder(job.project) if purpose in ("run", "sweep") else ()
    step = Step(
        argv=argv,
        network="outbound" if has_network else "loopback",
        limits=limits.get(purpose, request.install_limits),
        log=log,
        cwd=job.cwd,
        mounts=(
            job.copy_mount,
            Mount(trace, TRACE, writable=True),
            job.probes,
            *stage.mounts,
            *put_in_place(job, provisions),
        ),
        environment={"PORT": "8000", **stage.environment, **provisions.environment},
        system_packages=tuple(name for name in stage.system_packages if name not in withheld),
        toolchain=stage.toolchain,
        stop_when_listening=purpose == "run",
        client=client if request.may_make_up else None,
    )
    worker = WorkerWatch(trace, log)
    if purpose == "run":
        is_retrying, may_supply = Retrying(trace, provisions), request.may_make_up and not has_network
        step = replace(step, has_run_enough=lambda is_busy: worker.look(is_busy) or (may_supply and is_retrying()))
    talk = Conversation(program, entry, provisions)
    result = yield from take_with_services(job, with_programs(job, talk.added_to(step), provisions), provisions)
    result = replace(result, output=talk.without_codes(result.output))
    if stage.noise:
        result = replace(result, output=stage.noise.sub("", result.output))
    expected = 0 if purpose in ("build", "migrate") else job.project.settings.exit_status

    refused = "strace" in stage.tracers and not os.path.lexists(trace / "strace")
    worked = tuple(tracer for tracer in stage.tracers if not (refused and tracer == "strace"))
    unseen = _UNSEEN[worked[0]] if len(worked) == 1 and worked != program.full_tracers else ""
    launched = Launch(
        result,
        result.ending == "exited" and result.status != expected,
        log,
        trace,
        worked,
        strace.read_syscalls(untrusted.lines(trace, "strace"), job.cwd),
        read_hook_log(untrusted.events(trace, "hook")),
        f"ptrace is refused here; {unseen or 'nothing was traced'}" if refused else unseen,
        standing_work=worker.standing_work if result.ending == "time" else "",
    )
    return as_served(job, talk.recorded_in(launched), provisions)
