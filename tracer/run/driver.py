"""The one loop of every ecosystem: install, attempt, diagnose, retry, sweep."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from depgap.static.model.findings import Finding
from depgap.static.model.project import Analysis
from depgap.tracer.compare.missing import DeclaredPackages
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.plugin import Ecosystem, Installation, Program, Run
from depgap.tracer.run.diagnosis import diagnose
from depgap.tracer.run.launch import launch
from depgap.tracer.run.sweep import sweep
from depgap.tracer.trace.observation import Attempt, Entry, Load, Observation, undecided

_MOST_ENTRY_POINTS = 4


def observe(job: Job, ecosystem: Ecosystem) -> Plan[tuple[Analysis, Observation]]:
    """The reading comes back with what the room has added to it."""
    attempts: list[Attempt] = []
    installation = yield from ecosystem.install(job)
    if installation.program and installation.after_build:
        built, _ = yield from Scenario(installation.program, attempts).play()
        assert built is not None
        installation = yield from installation.after_build(built)
    analysis, observation = installation.analysis, installation.observation
    if installation.program:
        attempts.clear()
        analysis, observation = yield from _run(installation, Scenario(installation.program, attempts))
    return analysis, replace(observation, attempts=tuple(attempts))


def _run(installation: Installation, scenario: "Scenario") -> Plan[tuple[Analysis, Observation]]:
    run, warnings = yield from scenario.play()
    program = scenario.program
    for_tests = program.job.request.for_tests
    if run:
        analysis, observation = run.analysis, run.added_to(installation.observation)
    else:
        cause = f"no {'test suite' if for_tests else 'entry point'} was found"
        stopped = installation.stopped(undecided("incomplete", cause, "give a command: depgap run -- COMMAND"))
        analysis, observation = program.read(None, (), ()), stopped.observation
    verdict = observation.verdict.with_findings(*warnings)
    if not for_tests:
        verdict = yield from sweep(program, analysis, run.launch if run else None, verdict)
    return analysis, replace(observation, verdict=verdict, output=program.for_report(observation.output))


@dataclass
class Scenario:
    """The attempts at one program: its run, its build or its test suite."""

    program: Program
    attempts: list[Attempt] = field(default_factory=list)

    def play(self) -> Plan[tuple[Run | None, list[Finding]]]:
        """The deciding run, and the warnings about entry points. One that needs an optional feature is passed over."""
        passed_over: list[Run] = []
        warnings: list[Finding] = []
        for entry in self.program.entries():
            if isinstance(entry, Finding):
                warnings.append(entry)
            elif len(passed_over) < _MOST_ENTRY_POINTS or entry.shallow:
                run = yield from self._try_entry(entry)
                if not _needs_an_extra(run):
                    return run, warnings
                passed_over.append(run)
        return next(iter(passed_over), None), warnings

    def _try_entry(self, entry: Entry) -> Plan[Run]:
        run = yield from self._attempt(entry)
        # A shell would not pass the flag on.
        takes_flags = entry.purpose == "run" and not entry.given and entry.argv[0] not in ("sh", "bash")
        if takes_flags and any(need.kind == "arguments" for need in run.verdict.needs):
            with_help = replace(entry, argv=(*entry.argv, "--help"), shown=f"{entry.shown} --help", shallow=True)
            second = yield from self._attempt(with_help, run)
            if second.verdict.outcome in ("ok", "missing-dependency", "missing-system"):
                return second
        return run

    def _attempt(self, entry: Entry, earlier: Run | None = None) -> Plan[Run]:
        program = self.program
        program.job.progress(f"running {entry.shown}")
        launched = yield from launch(program, entry)
        runtime, imports = (yield from program.loads(launched)), program.imports(launched)
        if earlier:
            runtime = None if runtime is None else merge_loads((*(earlier.runtime or ()), *runtime))
            imports = tuple(dict.fromkeys((*earlier.imports, *imports)))
        analysis = program.read(entry, imports, runtime or ())
        verdict = diagnose(program, entry, launched, analysis)
        # The room's own economies are never the project's fault, so such an attempt does not count.
        if better := program.meeting(verdict.needs, launched):
            self.program = better
            return (yield from self._attempt(entry, earlier))
        self.attempts.append(Attempt(entry.shown, (), verdict))
        return Run(entry, launched, verdict, analysis, runtime, imports)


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
