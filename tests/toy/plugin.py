"""The running half: how to install, what to start, who owns a file, and how to read a failure."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from depgap.static import paths
from depgap.static.model.findings import ENTRY_POINT, Finding
from depgap.static.model.records import Location, Package
from depgap.tracer.ecosystems import install_failures
from depgap.tracer.ecosystems.job import COPY, PROBES, Job, no_steps
from depgap.tracer.ecosystems.plugin import Installation, Program, Stage, Symptoms
from depgap.tracer.rooms.step import Mount
from depgap.tracer.trace.observation import PROJECT, Entry, Load, MissingPackage, Observation, Verdict

INSTALLED = "/opt/toy"
BUILD = "build.toy"


def install(job):
    names = [claim.name for claim in job.analysis.claims if claim.scope == "runtime"]
    folder = job.resources.scratch("packages")
    mounts = (Mount(Path(__file__).with_name("shelf"), "/shelf"), Mount(folder, INSTALLED, writable=True))
    script = f'for name; do cp "/shelf/$name" {INSTALLED} || {{ echo "no package $name"; exit 1; }}; done'
    done = yield from job.step("fetch", ("sh", "-c", script, "sh", *names), "loopback", mounts=mounts)
    installation = Installation(job.analysis, Observation(Verdict("ok"), installer="cp"))
    if not done.result.succeeded:
        absent = re.findall(r"no package (\w+)", done.result.output)
        return installation.stopped(install_failures.blame(absent, "not on the shelf", job.analysis), done)

    packages = tuple(Package(name, "installed", "1", requires=()) for name in names)
    scripts = [paths.name_of(file) for file in job.project.files if file.endswith(".toy")]
    entries = [_entry(name) for name in sorted(scripts, key=lambda name: name != "main.toy") if name != BUILD]
    if "main.toy" not in scripts:
        entries.insert(0, Finding(ENTRY_POINT, "warning", "there is no main.toy"))
    if job.command:
        entries = [Entry(job.command, "given", " ".join(job.command), given=True)]
    ready = Installation(job.analysis, replace(installation.observation, installed=packages), Toy(job, folder, entries))
    if BUILD not in scripts:
        return ready

    def after_build(built):
        failed = Installation(built.analysis, built.added_to(ready.observation))
        return no_steps(ready if built.verdict.outcome == "ok" else failed)

    return replace(ready, program=Toy(job, folder, [_entry(BUILD, "build")]), after_build=after_build)


def _entry(name, purpose="run"):
    return Entry(("/bin/bash", name), "a script", name, purpose=purpose)


@dataclass
class Toy(Program):
    job: Job
    folder: Path
    candidates: list

    full_tracers = ("hook",)
    sweep_command = ("bash", "-c", 'for name; do (LOG=sweep use "$name"); done; true', "sweep")

    def entries(self):
        return self.candidates

    def stage(self, tracers):
        mounts, environment = (Mount(self.folder, INSTALLED),), {"BASH_ENV": f"{PROBES}/toy/hook.bash"}
        return Stage(self.full_tracers, self.job.system_packages, mounts=mounts, environment=environment)

    def loads(self, launch):
        names = sorted({ask.module for ask in launch.hook.asks})
        return no_steps(tuple(Load(name, ("import",), (PROJECT,)) for name in names))

    def read(self, entry, imports, runtime):
        return self.job.analysis

    def locate(self, file, line):
        return Location(file.removeprefix(f"{COPY}/"), line)

    def examine(self, launch, analysis):
        failures = launch.hook.failures
        absent = (MissingPackage(one.module, one.module, self.locate(one.asker, one.line)) for one in failures)
        return Symptoms(launch.lines[-3:] if launch.failed else (), missing_packages=tuple(absent))

    def sweeps(self, site):
        return True

    def explain_import(self, failure, site, launch, analysis):
        return None if site.origin == "declared" else MissingPackage(site.package, site.module, site.location)
