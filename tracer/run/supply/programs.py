"""Programs that a package would download from outside the registries. Its switch points it at a registry's build."""

import posixpath
import re
from dataclasses import replace

from depgap.static.knowledge.tables import Rows
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.rooms.step import Mount, RoomError, Step
from depgap.tracer.run.supply.provisions import Provisions, SuppliedProgram
from depgap.tracer.run.supply.servers import SERVERS
from depgap.tracer.run.supply.service_steps import ServiceError

_STAND_INS = Rows("knowledge/programs", "stand-ins", SuppliedProgram)
_LAUNCHERS = "/opt/depgap/programs"


def with_stand_ins(program: Program, run: Run, given: Provisions) -> Provisions:
    if not program.job.request.may_make_up or all(need.kind != "unavailable" for need in run.verdict.needs):
        return given
    said = "\n".join(run.launch.lines[-80:])
    missed = (one for one in _STAND_INS if one not in given.programs and re.search(one.pattern, said))
    return replace(given, programs=(*given.programs, *missed))


def with_programs(job: Job, step: Step, provisions: Provisions) -> Step:
    if not provisions.programs:
        return step
    launchers = job.resources.scratch("programs")
    step = replace(step, mounts=(*step.mounts, Mount(launchers, _LAUNCHERS)))
    for one in provisions.programs:
        name = posixpath.basename(one.command.split()[0])
        (launchers / name).write_text(f'#!/bin/sh\nexec {one.command} "$@"\n')
        (launchers / name).chmod(0o755)
        try:
            step = _with_files(job, step, one, provisions)
        except RoomError as error:
            raise ServiceError(f"the room cannot have {one.title}: {error.message}", error.remedy) from error
        environment = {**step.environment, **one.switches, one.variable: f"{_LAUNCHERS}/{name}"}
        step = replace(step, environment=environment, ignored_programs=(*step.ignored_programs, one.folder))
    return step


def _with_files(job: Job, step: Step, program: SuppliedProgram, provisions: Provisions) -> Step:
    if program.debian:
        step = replace(step, system_packages=tuple(sorted({*step.system_packages, *program.debian})))
        job.resources.system_root(step.system_packages)
    running = [service.server for service in provisions.services]  # these are mounted already
    for server in SERVERS:
        if server.name == program.server and server not in running:
            prefix = job.resources.server(server.name, server.specs)
            step = replace(step, mounts=(*step.mounts, Mount(prefix, program.folder)))
    return step
