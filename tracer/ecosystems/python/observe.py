"""The Python ecosystem: install the manifest, try the entry points, sweep."""

from dataclasses import replace

from depgap.static.discover import read
from depgap.static.findings import UNINSTALLABLE, Finding
from depgap.static.project import Reading
from depgap.static.python.declared import Declared
from depgap.static.python.manifests.combine import declared as declared_by
from depgap.static.records import Location
from depgap.tracer.ecosystems import signs
from depgap.tracer.ecosystems.outcome import undecided
from depgap.tracer.ecosystems.python import install_errors, interpreter
from depgap.tracer.ecosystems.python.attempt import Attempt, attempt
from depgap.tracer.ecosystems.python.entry import candidates
from depgap.tracer.ecosystems.python.hook_log import HookLog
from depgap.tracer.ecosystems.python.install import install
from depgap.tracer.ecosystems.python.installed import Installed, take_stock
from depgap.tracer.ecosystems.python.relock import relock
from depgap.tracer.ecosystems.python.sources import Sources
from depgap.tracer.ecosystems.python.sweep import sweep
from depgap.tracer.ecosystems.python.variation import as_requested, at_lowest
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.join.missing import Supply
from depgap.tracer.observation import Observation, Verdict
from depgap.tracer.rooms.step import NoSuchPackage

__all__ = ["observe", "relock"]

_MOST_ATTEMPTS = 4


def observe(job: Job) -> Plan[tuple[Reading, Observation]]:
    declared = as_requested(job, declared_by(job.project))
    versions = interpreter.versions_for(declared, job.request.as_of)
    if not versions:
        asked = declared.python_version or declared.requires_python
        cause = f"the project asks for Python {asked}, and rooms have {interpreter.SUPPORTED[-1]} and later"
        return job.reading, Observation(undecided("incomplete", cause))

    job.progress(f"installing {', '.join(job.project.manifests)} on Python {versions[0]}")
    try:
        return (yield from _install_and_run(job, declared, versions))
    except NoSuchPackage as error:
        if not declared.conda_specs:
            raise
        return job.reading, Observation(_unsolvable_conda(job, error), installer="conda")


def _install_and_run(job: Job, declared: Declared, versions: list[str]) -> Plan[tuple[Reading, Observation]]:
    if job.request.lowest:
        declared = yield from at_lowest(job, declared, versions[0])
    done = yield from install(job, declared, versions)
    known = Observation(Verdict("ok"), language_version=done.venv.version, installer=done.installer)
    if done.failure:
        result = done.failure.result
        verdict = install_errors.explain(result, job.reading, declared.name, declared.requirement_lines)
        return job.reading, replace(known, verdict=verdict, output=result.output, log=done.failure.log)
    installed = take_stock(job, declared, done.venv)
    return (yield from _run(job, declared, installed, replace(known, installed=installed.packages)))


def _run(job: Job, declared: Declared, installed: Installed, known: Observation) -> Plan[tuple[Reading, Observation]]:
    tried, warnings = yield from _try_entries(job, declared, installed)
    if tried is None:
        reading = read(job.project, installed.seen)
        sought = "test suite" if job.request.for_tests else "entry point"
        verdict = undecided("incomplete", f"no {sought} was found", "give a command: depgap run -- python FILE")
        known = replace(known, verdict=replace(verdict, findings=(*verdict.findings, *warnings)))
    else:
        reading, known = tried.reading, tried.added_to(known, tried.runtime, warnings)
    verdict = known.verdict
    if not job.request.for_tests:
        verdict = yield from sweep(job, installed, reading, tried.hook if tried else HookLog(), verdict)
    return reading, replace(known, verdict=verdict)


def _try_entries(job: Job, declared: Declared, installed: Installed) -> Plan[tuple[Attempt | None, list[Finding]]]:
    sources = Sources(job.reading)
    names = {package.name for package in installed.packages}
    attempts: list[Attempt] = []
    warnings: list[Finding] = []
    for candidate in candidates(job, declared, sources, names, installed.own):
        if isinstance(candidate, Finding):
            warnings.append(candidate)
            continue
        if len(attempts) >= _MOST_ATTEMPTS and not candidate.shallow:
            continue
        tried = yield from attempt(job, installed, candidate)
        if not _needs_an_extra(tried):
            return tried, warnings
        attempts.append(tried)
    return next(iter(attempts), None), warnings


def _needs_an_extra(tried: Attempt) -> bool:
    features = Supply(tried.reading).features
    return bool(tried.verdict.lacks) and all(lack.package in features for lack in tried.verdict.lacks)


def _unsolvable_conda(job: Job, error: NoSuchPackage) -> Verdict:
    blamed = [claim for claim in job.reading.claims if signs.names(claim.name, error.message) is not None]
    place = blamed[0].location if blamed else Location(job.project.manifests[0])
    finding = Finding(UNINSTALLABLE, "error", error.message, blamed[0].name if blamed else None, (place,))
    return Verdict("install-failed", "conda-forge cannot meet the environment", findings=(finding,))
