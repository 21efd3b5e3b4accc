"""Gives a step its database servers. `images/servers.pl` starts them before the tracers, so they are never traced."""

import posixpath
from dataclasses import replace
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from depgap.static.model.errors import DepgapError
from depgap.static.model.findings import DATABASE_NOT_READY, Finding
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.plugin import Run
from depgap.tracer.rooms.servers import PERL, PREFIXES, SCRIPT, STATE
from depgap.tracer.rooms.step import Mount, RoomError, Step, StepResult
from depgap.tracer.run.supply.provisions import Provisions, Service
from depgap.tracer.run.supply.servers import MONGODB
from depgap.tracer.run.supply.service_settings import ServiceSettings
from depgap.tracer.trace import output_patterns, untrusted
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import PASSED, shortened, undecided

_START_SECONDS = 10  # on top of the program's own time
_MOST_LOGINS = 20


class ServiceError(DepgapError):
    """A server cannot be had, or does not start. This is never the project's fault."""


def take_with_services(job: Job, step: Step, provisions: Provisions) -> Plan[StepResult]:
    services = provisions.services
    if not services:
        return (yield step)
    state = provisions.folder(job, "servers")
    folders = {posixpath.dirname(path).removeprefix("/var") for one in services for path in one.sockets} - {"/tmp"}
    folders = {folder if folder.startswith("/run/") else f"/var{folder}" for folder in folders} - set(
        provisions.folders
    )
    hosts = tuple(dict.fromkeys(host for one in services for host, _ in one.addresses if host != "localhost"))
    orders: list[tuple[str, ...]] = [("host", host) for host in hosts]
    orders += [("listen", one.server.name, str(place)) for one in services for place in (*one.ports, *one.sockets)]
    if any(one.server is MONGODB for one in services):
        logins = ServiceSettings(job, provisions.environment).mongodb_logins()
        orders += [("login", *login) for login in islice(logins, _MOST_LOGINS)]
    result = yield replace(
        step,
        argv=(*PERL, "run", *step.argv),
        limits=replace(step.limits, seconds=step.limits.seconds + _START_SECONDS),
        mounts=(
            *step.mounts,
            SCRIPT,
            Mount(state, STATE, writable=True),
            *(Mount(_prefix(job, one), f"{PREFIXES}/{one.server.name}") for one in services),
            *(Mount(job.resources.scratch("sockets"), folder, writable=True) for folder in sorted(folders)),
        ),
        environment={**step.environment, "DEPGAP_SERVICES": "\n".join(" ".join(map(quote, order)) for order in orders)},
        ignored_ports=(*step.ignored_ports, *(port for one in services for port in one.ports)),
        hosts=hosts,
    )
    for service in services:
        if not untrusted.is_file(state, f"{service.server.name}/ready"):
            raise ServiceError(f"the room's {service.server.title} did not start: {_why_not(state, service, result)}")
    return result


def as_served(job: Job, launch: Launch, provisions: Provisions) -> Launch:
    """With what the servers know. The trace shows where a connection went, and often not how it ended."""
    if not provisions.services:
        return launch
    hosts = {"localhost", "127.0.0.1", "::1", *(host for one in provisions.services for host, _ in one.addresses)}
    served = {(host, port) for host in hosts for one in provisions.services for port in (0, *one.ports)}
    unreached = {endpoint: None for endpoint in launch.syscalls.unreached if endpoint not in served}
    hook = replace(
        launch.hook,
        endpoints=[endpoint for endpoint in launch.hook.endpoints if endpoint not in served],
        unreached=[endpoint for endpoint in launch.hook.unreached if endpoint not in served],
    )
    state, names = provisions.folder(job, "servers"), (one.server.name for one in provisions.services)
    lacking = {name: next(untrusted.lines(state, f"{name}/lacks-tables"), "") for name in names}
    return replace(launch, syscalls=replace(launch.syscalls, unreached=unreached), hook=hook, lacking_tables=lacking)


def without_service(run: Run, error: ServiceError) -> Run:
    """A program that did without the server has still passed."""
    if run.verdict.outcome in PASSED:
        return replace(
            run, notes=(*run.notes, Finding(DATABASE_NOT_READY, "note", shortened(error.message), hint=error.remedy))
        )
    return replace(run, verdict=undecided("needs-service", error.message, error.remedy))


def _prefix(job: Job, service: Service) -> Path:
    try:
        return job.resources.server(service.server.name, service.specs)
    except RoomError as error:
        raise ServiceError(f"the room cannot have {service.server.title}: {error.message}", error.remedy) from error


def _why_not(state: Path, service: Service, result: StepResult) -> str:
    if result.ending != "exited":
        return f"it met the limit on {result.ending}"
    lines = output_patterns.output_lines("".join(islice(untrusted.lines(state, f"{service.server.name}/log"), 500)))
    return output_patterns.first(output_patterns.COMPLAINT, lines) or "".join(lines[-1:]) or "it gave no reason"
