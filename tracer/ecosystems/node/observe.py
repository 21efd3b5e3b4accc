"""The Node ecosystem: install, build, take the development packages away, run, sweep."""

import re
from dataclasses import replace

from depgap.static.discover import read
from depgap.static.findings import Finding
from depgap.static.node.layout import layout_of
from depgap.static.project import Reading, Seen
from depgap.static.records import Location, Mention
from depgap.tracer.ecosystems import setbacks, signs
from depgap.tracer.ecosystems.node import install_errors, toolchain, variation
from depgap.tracer.ecosystems.node.attempt import Attempt, attempt, build, stage_of
from depgap.tracer.ecosystems.node.entry import Candidate, Entries
from depgap.tracer.ecosystems.node.fetch import fetch_tool
from depgap.tracer.ecosystems.node.install import Install, Installer, install, prepare, scripts_need_dev
from depgap.tracer.ecosystems.node.owners import Owners
from depgap.tracer.ecosystems.node.relock import relock
from depgap.tracer.ecosystems.node.sweep import sweep
from depgap.tracer.ecosystems.node.wanted import Wanted
from depgap.tracer.ecosystems.outcome import undecided
from depgap.tracer.ecosystems.seam import PROBES, Job, Logged, Plan
from depgap.tracer.observation import Observation, Verdict
from depgap.tracer.probes import untrusted

__all__ = ["observe", "relock"]

Result = tuple[Reading, Observation]

_TSX = "/opt/depgap/tsx"
# The report shows only the last lines, and these would crowd the error out of them.
_NODES_OWN_LINES = re.compile(rf"^(?: +at .*(?:\bnode:|{PROBES}/).*|Node\.js v[\d.]+)\n", re.MULTILINE)
_ENDINGS = ("", ".js", ".ts", ".json", "/index.js", "/index.ts")


def observe(job: Job) -> Plan[Result]:
    layout = layout_of(job.project)
    major = toolchain.major_for(job.reading.language_version)
    if major is None:
        cause = f"the project asks for Node {job.reading.language_version}, and rooms have {toolchain.OLDEST} and later"
        return job.reading, Observation(undecided("incomplete", cause))
    entries = Entries(layout, job.command, job.request.for_tests)
    wanted = plan_install(job, Wanted(layout, major, with_dev=False), entries)
    version = _exact_version(job, wanted)
    known = Observation(Verdict("ok"), language_version=version, installer=wanted.manager)

    job.progress(f"installing {layout.manifest.path} on Node {version}")
    is_varied = job.request.as_of or job.request.lowest
    if is_varied and not variation.can_vary(wanted):
        cause = f"--as-of and --lowest go through npm, which cannot install this {wanted.manager} workspace"
        return job.reading, replace(known, verdict=undecided("incomplete", cause))
    done = yield from (_install_varied if is_varied else install)(job, wanted)
    known = replace(known, installer=done.installer.wanted.manager)
    if done.failure:
        return job.reading, _stopped(known, done.failure, install_errors.explain(done.failure.result, job.reading))
    if failure := (yield from prepare(done)):
        return job.reading, _stopped(known, failure, _own_script_failed(job, failure))
    return (yield from _build_and_run(done.installer, entries, known))


def _install_varied(job: Job, wanted: Wanted) -> Plan[Install]:
    unreleased: set[str] = set()
    while True:
        done = yield from install(job, variation.varied(job, wanted, unreleased))
        name = install_errors.without_version(done.failure.result) if done.failure and job.request.lowest else None
        if not name or name in unreleased:
            return done
        unreleased.add(name)


def plan_install(job: Job, wanted: Wanted, entries: Entries) -> Wanted:
    builds_members = any("build" in member.scripts for member in wanted.members)
    with_dev = _keeps_dev(job) or entries.needs_dev or builds_members or scripts_need_dev(wanted)
    return variation.as_users_get_it(replace(wanted, with_dev=with_dev))


def _keeps_dev(job: Job) -> bool:
    return bool(job.request.groups) or job.request.for_tests


def _build_and_run(installer: Installer, entries: Entries, known: Observation) -> Plan[Result]:
    job = installer.job

    def exists(path: str) -> bool:
        return any(untrusted.is_plain(job.copy, path + end) and (job.copy / (path + end)).is_file() for end in _ENDINGS)

    owners = Owners(job.project, job.copy, installer.folders)
    chosen, warnings = entries.choose(exists)
    if chosen is None and job.request.for_tests:
        return job.reading, replace(known, verdict=undecided("incomplete", "no test suite was found"))
    built = None
    if entries.build:
        built = yield from build(installer, owners, entries.build, is_judged=_is_only_built(chosen, installer))
        if built.verdict.outcome == "ok":
            chosen, warnings = entries.choose(exists)
        if built.verdict.outcome != "ok" or _is_only_built(chosen, installer):
            return _concluded(known, owners, built, built.verdict, warnings)
    if chosen is None or chosen.start.host or chosen.start.front_end:
        verdict = _cannot_start(chosen)
        verdict = replace(verdict, findings=(*verdict.findings, *warnings))
        return read(job.project, Seen(owners.packages)), replace(known, verdict=verdict, installed=owners.packages)

    in_production = not (_keeps_dev(job) or chosen.start.needs_dev)
    if in_production and installer.wanted.with_dev and installer.wanted.has_claims:
        pruned = yield from installer.take(installer.wanted.prune_command())
        if not pruned.result.succeeded:
            return job.reading, _stopped(known, pruned, _own_step_failed(pruned, "removing the dev dependencies"))
        owners = Owners(job.project, job.copy, installer.folders)
    if chosen.start.needs_tsx and not owners.has("tsx"):
        tool = yield from fetch_tool(job, installer.wanted, "tsx@4", _TSX)
        if isinstance(tool, Logged):
            return job.reading, _stopped(known, tool, _own_step_failed(tool, "fetching tsx"))
        installer = replace(installer, tools=(*installer.tools, tool))

    stage = stage_of(installer, in_production)
    tried = yield from attempt(job, stage, owners, chosen.entry)
    verdict = tried.verdict
    if not job.request.for_tests:
        verdict = yield from sweep(job, stage, owners, installer.wanted.layout.shipped, tried)
    return _concluded(known, owners, _with_build_inputs(tried, built), verdict, warnings)


def _is_only_built(chosen: Candidate | None, installer: Installer) -> bool:
    if chosen is None or chosen.start.front_end or chosen.start.host:
        return True
    return chosen.start.line == installer.wanted.layout.manifest.scripts.get("build") and not chosen.entry.given


def _with_build_inputs(tried: Attempt, built: Attempt | None) -> Attempt:
    """What the build loaded is in use, though it is no part of the runtime layer."""
    if built is None:
        return tried
    reading = tried.reading
    places = {claim.name: claim.location for claim in reading.claims}
    inputs = [load.name for load in built.runtime if load.counts_as_use and load.name in places]
    mentions = (*reading.mentions, *(Mention(name, "compile", places[name]) for name in inputs))
    return replace(tried, reading=replace(reading, mentions=mentions))


def _concluded(known: Observation, owners: Owners, tried: Attempt, verdict: Verdict, warnings: list[Finding]) -> Result:
    seen = replace(tried, verdict=verdict).added_to(known, tried.runtime, warnings)
    return tried.reading, replace(seen, installed=owners.packages, output=_NODES_OWN_LINES.sub("", seen.output))


def _cannot_start(chosen: Candidate | None) -> Verdict:
    hint = "give a command: depgap run -- node FILE"
    if chosen and chosen.start.host:
        return undecided("needs-service", f"it runs inside {chosen.start.host}, which wants a display", hint)
    return undecided("incomplete", "a front end with no build script" if chosen else "no entry point was found", hint)


def _stopped(known: Observation, step: Logged, verdict: Verdict) -> Observation:
    return replace(known, verdict=verdict, output=step.result.output, log=step.log)


def _own_script_failed(job: Job, step: Logged) -> Verdict:
    cause = f"the project does not build: {install_errors.complaint(signs.output_lines(step.result.output))}"
    return install_errors.not_the_projects(step.result) or setbacks.build_failed(
        cause, Location(job.project.manifests[0])
    )


def _own_step_failed(step: Logged, what: str) -> Verdict:
    said = install_errors.complaint(signs.output_lines(step.result.output))
    return install_errors.not_the_projects(step.result, what) or undecided("incomplete", f"{what} failed: {said}")


def _exact_version(job: Job, wanted: Wanted) -> str:
    records = (job.supplies.toolchain(wanted.toolchain) / "conda-meta").glob("nodejs-*.json")
    versions = (re.match(r"nodejs-([\d.]+)", record.name) for record in records)
    return next((version[1] for version in versions if version), str(wanted.node))
