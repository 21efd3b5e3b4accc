"""The one loop of every ecosystem: install, attempt, diagnose, supply and retry, exercise, sweep."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from depgap.static.model.findings import Finding
from depgap.static.model.project import Analysis
from depgap.tracer.compare.missing import DeclaredPackages
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.plugin import Ecosystem, Installation, Program, Run
from depgap.tracer.run.diagnosis import diagnose
from depgap.tracer.run.exercise import commands, parts
from depgap.tracer.run.exercise.faults import is_dependency_fault
from depgap.tracer.run.exercise.http.client import HttpClient
from depgap.tracer.run.exercise.http.verdict import before_requests, with_requests
from depgap.tracer.run.image_failures import without_image
from depgap.tracer.run.launch import launch
from depgap.tracer.run.migrator import Migrator
from depgap.tracer.run.supply import planner
from depgap.tracer.run.supply.provisions import Provisions
from depgap.tracer.run.supply.service_steps import ServiceError, without_service
from depgap.tracer.run.sweep import sweep
from depgap.tracer.run.workspace.snapshot import Snapshot
from depgap.tracer.trace.observation import PASSED, Attempt, Entry, Load, Observation, undecided

_MOST_ENTRY_POINTS = 4
_MOST_RETRIES = 10


def observe(job: Job, ecosystem: Ecosystem) -> Plan[tuple[Analysis, Observation]]:
    """The analysis comes back with what the room has added to it."""
    attempts: list[Attempt] = []
    installation = yield from ecosystem.install(job)
    while installation.program and installation.after_build:
        attempts.clear()
        built, _ = yield from Scenario(installation.program, attempts).play()
        assert built is not None
        installation = yield from installation.after_build(built)
    analysis, observation = installation.analysis, installation.observation
    versions = frozenset((package.name, package.version) for package in observation.installed or ())
    if installation.program and versions != job.request.locked_versions:
        attempts.clear()
        analysis, observation = yield from _run(installation, Scenario(installation.program, attempts))
    return analysis, replace(observation, attempts=(*observation.gone_past, *attempts))


def _run(installation: Installation, scenario: "Scenario") -> Plan[tuple[Analysis, Observation]]:
    run, warnings = yield from scenario.play()
    program = scenario.program
    for_tests = program.job.request.for_tests
    if run:
        if installation.stand_in and run.verdict.outcome == "code-error":
            run = replace(run, verdict=installation.stand_in.excuse(run.verdict))
        analysis, observation = run.analysis, run.added_to(installation.observation)
    else:
        cause = f"no {'test suite' if for_tests else 'entry point'} was found"
        stopped = installation.stopped(undecided("incomplete", cause, "give a command: depgap run -- COMMAND"))
        analysis, observation = program.read(None, (), ()), stopped.observation
    verdict = observation.verdict.with_findings(*warnings)
    if not for_tests:
        verdict = yield from sweep(program, analysis, run.launch if run else None, verdict)
        verdict = verdict.with_findings(*(yield from program.packaging_faults(run.launch if run else None)))
    present = {package.name for package in observation.installed or ()}
    if gone := [package for package in program.job.request.formerly_installed if package.name not in present]:
        observation = replace(observation, still_named=tuple(program.naming(gone)))
    return analysis, replace(observation, verdict=verdict, output=program.for_report(observation.output))


@dataclass
class Scenario:
    """The attempts at one program: its run, its build or its test suite."""

    program: Program
    attempts: list[Attempt] = field(default_factory=list)
    provisions: Provisions = field(default_factory=Provisions)
    snapshot: Snapshot | None = None
    migrator: Migrator = field(default_factory=Migrator)

    def play(self) -> Plan[tuple[Run | None, list[Finding]]]:
        """The deciding run, and the warnings about entry points. One that needs an optional feature is passed over."""
        passed_over: list[Run] = []
        failures: set[str] = set()
        warnings: list[Finding] = []
        for entry in self.program.entries():
            if isinstance(entry, Finding):
                warnings.append(entry)
            elif len(passed_over) < _MOST_ENTRY_POINTS or entry.shallow:
                run = yield from self._try_entry(entry)
                if excused := without_image(run):
                    failures.add(run.verdict.cause)
                    passed_over.append(excused)
                    continue
                if run.verdict.cause in failures:  # the same program, started in another way
                    break
                if not _needs_an_extra(run):
                    return run, warnings
                passed_over.append(run)
        return next(iter(passed_over), None), warnings

    def _try_entry(self, entry: Entry) -> Plan[Run]:
        self.provisions = planner.from_caller(self.program, entry)
        run = yield from self._supply(entry)
        # A shell would not pass the flag on.
        takes_flags = entry.purpose == "run" and not entry.given and entry.argv[0] not in ("sh", "bash")
        if takes_flags and not self.program.job.request.as_given:
            run = yield from self._try_commands(run)
        may_visit = run.verdict.outcome == "serving" and self.program.job.request.may_make_up
        if may_visit and (pages := self.program.pages(run)):
            run = parts.with_pages(run, (yield from self._exercise(pages, run)))
        return run

    def _try_commands(self, run: Run) -> Plan[Run]:
        may_make_up, wants_arguments = self.program.job.request.may_make_up, commands.wants_arguments(run)
        if not wants_arguments and not (may_make_up and commands.has_more_commands(self.program, run)):
            return run
        helped = yield from self.attempt(replace(commands.with_words(run.entry, ["--help"]), shallow=True), run)
        if wants_arguments and is_dependency_fault(self._record(helped).verdict):
            return helped
        base = helped if wants_arguments and helped.verdict.outcome == "ok" else run
        if not may_make_up:
            return base
        return (yield from commands.Commands(self.program, self._exercise, run, helped).exercise(base))

    def _exercise(self, entry: Entry, earlier: Run) -> Plan[Run]:
        """Its needs are met too, but these are no attempts at the entry point."""
        recorded, terminal = len(self.attempts), self.provisions.terminal
        run = yield from self._supply(entry, earlier)
        del self.attempts[recorded:]
        self.provisions = replace(self.provisions, terminal=terminal)  # the next may speak a protocol on stdio
        return run

    def _supply(self, entry: Entry, earlier: Run | None = None) -> Plan[Run]:
        """Attempts it again for as long as the room can meet what it lacks."""
        run = self._record((yield from self.attempt(entry, earlier)))
        for _ in range(_MOST_RETRIES):
            before, had = run, self.provisions
            if not (more := planner.next_provisions(self.program, run, had)):
                break
            self.provisions = more
            try:
                run = yield from self.attempt(entry, before)
            except ServiceError as error:
                self.provisions = had
                return without_service(before, error)
            run = self._record(replace(run, verdict=planner.without_false_blame(self.program, run, before, more)))
            is_setback = before.verdict.outcome in PASSED and run.verdict.outcome not in PASSED
            # It ran as given, and settings that are written for another machine may count on that one's libraries.
            if is_setback and (run.verdict.outcome == "missing-system" or not is_dependency_fault(run.verdict)):
                self.provisions = had
                return before
        return run

    def attempt(self, entry: Entry, earlier: Run | None = None) -> Plan[Run]:
        """On a fresh copy, with the provisions so far. What the `earlier` run loaded stays in the runtime layer."""
        program, job = self.program, self.program.job
        supplied = tuple(self.provisions.describe())
        job.progress(f"running {entry.shown} with {', '.join(supplied)}" if supplied else f"running {entry.shown}")
        if self.snapshot:
            self.snapshot.restore()
        elif not job.request.as_given:
            self.snapshot = Snapshot(job.copy, job.project.tree.root)
        provisions, migrated = yield from self.migrator.migrate(program, self.provisions)
        if migrated and migrated.verdict.outcome != "ok":
            loads = (load for one in (earlier, migrated) if one for load in one.runtime or ())
            return replace(migrated, entry=entry, runtime=merge_loads(loads), supplied=supplied)
        client = HttpClient(program)
        launched = before_requests((yield from launch(program, entry, provisions, client)), client)
        runtime, imports = (yield from program.loads(launched)), program.imports(launched)
        for other in filter(None, (earlier, migrated)):
            runtime = None if runtime is None else merge_loads((*(other.runtime or ()), *runtime))
            imports = tuple(dict.fromkeys((*other.imports, *imports)))
        analysis = program.read(entry, imports, runtime or ())
        verdict = diagnose(program, entry, launched, analysis)
        # The room's own economies are never the project's fault, so such an attempt does not count.
        if better := program.meeting(verdict.needs, launched):
            self.program = better
            return (yield from self.attempt(entry, earlier))
        run = Run(entry, launched, verdict, analysis, runtime, imports, supplied, notes=tuple(self.migrator.notes))
        return with_requests(program, parts.with_parts(program, run), client)

    def _record(self, run: Run) -> Run:
        self.attempts.append(Attempt(run.entry.shown, run.supplied, run.verdict))
        return run


def merge_loads(loads: Iterable[Load]) -> tuple[Load, ...]:
    merged: dict[str, Load] = {}
    for load in loads:
        known = merged.get(load.name, load)
        merged[load.name] = replace(
            load,
            how=tuple(sorted({*known.how, *load.how})),
            asked_by=tuple(sorted({*known.asked_by, *load.asked_by})),
            counts_as_use=known.counts_as_use or load.counts_as_use,
        )
    return tuple(merged[name] for name in sorted(merged))


def _needs_an_extra(run: Run) -> bool:
    missing_packages = run.verdict.missing_packages
    return bool(missing_packages) and all(
        absent.package in DeclaredPackages(run.analysis).features for absent in missing_packages
    )
