"""The Python ecosystem's way from a manifest to an installed program."""

from dataclasses import replace

from depgap.static.model.findings import UNINSTALLABLE, Finding
from depgap.static.model.records import Location
from depgap.static.python.manifests.combine import declared as declared_by
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.plugin import Installation
from depgap.tracer.ecosystems.python import install_errors, interpreter
from depgap.tracer.ecosystems.python.after_install import install_faults
from depgap.tracer.ecosystems.python.deployed import as_deployed
from depgap.tracer.ecosystems.python.environment import inspect_environment
from depgap.tracer.ecosystems.python.install import install as install_manifest
from depgap.tracer.ecosystems.python.packaged import Wheel, is_publishable
from depgap.tracer.ecosystems.python.program import PythonProgram
from depgap.tracer.ecosystems.python.project_settings import has_own_resolution
from depgap.tracer.ecosystems.python.relock import relock
from depgap.tracer.ecosystems.python.variation import as_requested, at_lowest, unused_locks
from depgap.tracer.ecosystems.stand_ins import StandIn
from depgap.tracer.rooms.step import NoSuchPackage
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import Observation, Verdict, undecided

__all__ = ["install", "relock"]


def install(job: Job) -> Plan[Installation]:
    stated = declared_by(job.project)
    job, declared = as_deployed(job, stated)
    declared = as_requested(job, declared)
    versions, other_python = interpreter.choose(job, declared)
    if not versions:
        asked = declared.python_version or declared.requires_python
        cause = f"the project asks for Python {asked}, and rooms have {interpreter.OLDEST} and later"
        return Installation(job.analysis, Observation(undecided("incomplete", cause)))

    job.progress(f"installing {', '.join(job.project.manifests)} on Python {versions[0]}")
    try:
        if job.request.lowest:
            declared = yield from at_lowest(job, declared, versions[0])
        done = yield from install_manifest(job, declared, versions)
    except NoSuchPackage as error:
        if not declared.conda_specs:
            raise
        return Installation(job.analysis, Observation(_unsolvable_conda(job, error), installer="conda"))

    stand_ins = [one for one in (other_python, done.stand_in) if one]
    notes = (*(one.note for one in stand_ins), *unused_locks(job, stated, declared), *done.notes)
    known = Observation(Verdict("ok", findings=notes), language_version=done.venv.version, installer=done.installer)
    if done.failure:
        verdict = install_errors.explain(
            done.failure.result, job.analysis, declared.name, declared.requirement_lines, done.is_confirmed
        )
        if declared.lock_file:
            verdict = install_errors.at_lock(verdict, done.failure.result, declared.lock_file, declared.tool)
        if stated.tool != declared.tool and not stated.deployment and has_own_resolution(job.project, stated):
            stand_ins.append(StandIn(done.installer, stated.tool))
        return Installation(job.analysis, known).stopped(
            stand_ins[0].excuse(verdict) if stand_ins else verdict, done.failure
        )
    installed = inspect_environment(job, declared, done.venv)
    is_for_others = is_publishable(job, declared)
    faults = install_faults(job.analysis, installed)
    faults += Wheel(job, declared, installed.owners).faults() if is_for_others and installed.own else ()
    # A tool of its own follows the lock, and may link to the source where its users get a wheel.
    users_lack_lock = is_for_others and declared.tool not in ("pip", "conda")
    known = replace(known, installed=installed.packages, users_lack_lock=users_lack_lock)
    known = replace(known, verdict=known.verdict.with_findings(*faults))
    # Another release of the same minor version has the same language and library.
    is_far = other_python and not other_python.asked.count(f"{done.venv.version}.")
    program = PythonProgram(job, declared, installed)
    return Installation(job.analysis, known, program, stand_in=other_python if is_far else None)


def _unsolvable_conda(job: Job, error: NoSuchPackage) -> Verdict:
    blamed = [claim for claim in job.analysis.claims if output_patterns.names(claim.name, error.message) is not None]
    place = blamed[0].location if blamed else Location(job.project.manifests[0])
    finding = Finding(UNINSTALLABLE, "error", error.message, blamed[0].name if blamed else None, (place,))
    return Verdict("install-failed", "conda-forge cannot meet the environment", findings=(finding,))
