"""Runs the SQL files and the migrations that an attempt is to get, each in a step with no network."""

import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from depgap.static.model.findings import DATABASE_NOT_READY, Finding
from depgap.static.model.project import Analysis
from depgap.tracer.cache.removal import remove_tree
from depgap.tracer.ecosystems.job import COPY, Job, Plan
from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.rooms.servers import PREFIXES
from depgap.tracer.rooms.step import Step
from depgap.tracer.run.diagnosis import diagnose
from depgap.tracer.run.exercise.faults import is_dependency_fault
from depgap.tracer.run.launch import launch
from depgap.tracer.run.supply.provisions import Provisions, Service, SqlFiles
from depgap.tracer.run.supply.service_steps import take_with_services
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import Verdict, shortened

_NO_SUCH_COMMAND = 127


@dataclass
class Migrator:
    """Migrates before each attempt, since each has an empty database."""

    notes: list[Finding] = field(default_factory=list)  # about the latest attempt
    _state: Path | None = None
    _program: Program | None = None  # with what only its migrations need

    def migrate(self, program: Program, provisions: Provisions) -> Plan[tuple[Provisions, Run | None]]:
        """The provisions with their new state, and the migrations' run: `ok` unless a dependency is at fault."""
        self.notes = []
        if not provisions.has_empty_database:
            return provisions, None
        if self._state:
            remove_tree(self._state)
        self._state = program.job.resources.scratch("state")
        provisions = replace(provisions, state=self._state)
        for service in provisions.services:
            if service.sql and (complaint := (yield from _load(program.job, service, service.sql, provisions))):
                self.notes.append(_note(f"{service.sql.shown} did not load whole: {complaint}"))
        if provisions.migration is None:
            return provisions, None
        entry, prepare = provisions.migration
        program = self._program or program
        program.job.progress(f"migrating with {entry.shown}")
        launched = yield from launch(program, entry, provisions)
        if launched.failed and prepare and not self._program:  # that takes another install, which many do without
            program = self._program = yield from prepare()
            launched = yield from launch(program, entry, provisions)
        runtime = yield from program.loads(launched)
        analysis = program.read(None, (), runtime or ())
        verdict = diagnose(program, entry, launched, analysis)
        if (
            launched.failed
            and launched.result.status != _NO_SUCH_COMMAND
            and _is_fault_of_dependency(verdict, analysis)
        ):
            verdict = replace(verdict, cause=shortened(f"{entry.shown} fails: {verdict.cause}"))
        else:
            if not launched.result.succeeded:
                self.notes.append(_note(f"{entry.shown} failed: {verdict.cause or launched.result.ending}"))
            verdict = Verdict("ok")
        return provisions, Run(entry, launched, verdict, analysis, runtime, ())


def _is_fault_of_dependency(verdict: Verdict, analysis: Analysis) -> bool:
    """Migrations are often run from a developer's machine, with its programs, packages and import path."""
    if verdict.outcome == "missing-system":
        return all(need.kind == "library" for need in verdict.needs)
    if verdict.outcome == "missing-dependency":
        declared = {claim.name for claim in analysis.claims}
        own = {part for file in analysis.project.files for part in file.rpartition(".")[0].split("/")}
        absent = verdict.missing_packages
        return bool(absent) and all(
            one.package not in declared and not (one.guessed and one.module in own) for one in absent
        )
    return is_dependency_fault(verdict) and not re.search(
        rf"{COPY}/(?!node_modules)|module named|find module", verdict.cause
    )


def _note(message: str) -> Finding:
    return Finding(
        DATABASE_NOT_READY, "note", shortened(message), hint="the run went on, and its database may lack tables"
    )


def _load(job: Job, service: Service, sql: SqlFiles, provisions: Provisions) -> Plan[str | None]:
    """The client's first complaint. It goes on after a statement that fails, as a grant to an absent account does."""
    client, *options = service.server.client
    command = shlex.join((f"{PREFIXES}/{service.server.name}/bin/{client}", *options, sql.user, sql.database))
    argv = ("sh", "-c", f'for file; do {command} <"$file" >/dev/null; done', "sh", *(f"{COPY}/{f}" for f in sql.files))
    step = Step(argv, "loopback", job.request.install_limits, job.resources.log("migrate"), COPY, (job.copy_mount,))
    result = yield from take_with_services(job, step, replace(provisions, services=(service,)))
    errors = [line for line in output_patterns.output_lines(result.output) if "ERROR" in line]
    return next((line for line in errors if not re.search("skip-grant-tables|exists$", line)), None)
