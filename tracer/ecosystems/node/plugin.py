"""The Node ecosystem's way to an installed program: install, build, and take the development packages away."""

import re
from dataclasses import replace
from functools import partial

from depgap.static.model.records import Location
from depgap.static.node.layout import layout_of
from depgap.static.node.workspace import manager_of
from depgap.tracer.ecosystems import install_failures
from depgap.tracer.ecosystems.containers import container_commands
from depgap.tracer.ecosystems.job import Job, Logged, Plan
from depgap.tracer.ecosystems.node import build_errors, bun, install_errors, lock_use, toolchain, variation
from depgap.tracer.ecosystems.node.entry import Candidate, Entries
from depgap.tracer.ecosystems.node.fetch import fetch_tool
from depgap.tracer.ecosystems.node.install import Installer, NodeInstall, prepare, prune, scripts_need_dev
from depgap.tracer.ecosystems.node.install import install as install_manifest
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan
from depgap.tracer.ecosystems.node.owners import NodeOwners
from depgap.tracer.ecosystems.node.packaged import users_lack_lock
from depgap.tracer.ecosystems.node.program import NodeProgram
from depgap.tracer.ecosystems.node.relock import relock
from depgap.tracer.ecosystems.plugin import Installation, Run
from depgap.tracer.trace.observation import Entry, Observation, Verdict, undecided

__all__ = ["install", "relock"]

_TSX = "/opt/depgap/tsx"


def install(job: Job) -> Plan[Installation]:
    layout = layout_of(job.project)
    is_varied = job.request.sets_lock_aside
    manager = "npm" if is_varied else manager_of(layout.project.tree, layout.workspace)
    entries = Entries(layout, job.command, job.request.for_tests, container_commands(job.project, job.copy), manager)
    needs_bun = entries.uses_bun or bun.is_called(layout, job.command, job.request.for_tests)
    plan = toolchain.with_node(job, NodeInstallPlan(layout, "", with_dev=False, needs_bun=needs_bun))
    plan = plan_install(job, plan, entries)
    version = toolchain.installed_release(job.resources, plan.toolchain) or plan.node
    known = Observation(Verdict("ok"), language_version=version, installer=plan.manager)
    known = replace(known, users_lack_lock=users_lack_lock(plan) and not job.request.sets_lock_aside)

    job.progress(f"installing {layout.manifest.path} on Node {version}")
    if is_varied and not variation.can_vary(plan):
        cause = f"--as-of and --lowest go through npm, which cannot install this {plan.manager} workspace"
        return Installation(job.analysis, replace(known, verdict=undecided("incomplete", cause)))
    install_as_asked = _install_varied if is_varied else install_manifest
    done = yield from install_as_asked(job, plan)
    if done.failure and not job.request.as_given and install_errors.is_peer_conflict(done.failure.result):
        job.progress("a peer's range is broken, so installing in spite of it")
        forced = yield from install_as_asked(job, replace(plan, ignores_peers=True))
        if not forced.failure:
            conflict = install_errors.explain(done.failure.result, job.analysis)
            known, done = known.going_past(f"{plan.manager} install", conflict), forced
    installer = done.installer
    stand_ins = installer.stand_ins
    notes = [*(stand_in.note for stand_in in stand_ins), *lock_use.unused_locks(installer.plan)]
    known = replace(known, installer=installer.plan.manager, verdict=known.verdict.with_findings(*notes))
    installation = Installation(job.analysis, known)
    if done.failure:
        verdict = install_errors.explain(done.failure.result, job.analysis)
        if stand_ins and not install_errors.is_confirmed(done.failure.result, stand_ins[0] is plan.node_stand_in):
            verdict = stand_ins[0].excuse(verdict)
        return installation.stopped(verdict, done.failure)
    if failure := (yield from prepare(done)):
        verdict = _own_script_failed(job, failure)
        if verdict.outcome == "build-failed":  # the packages are there, and their releases may be the cause
            packages = NodeOwners(job.project, job.copy, installer.folders).packages
            installation = Installation(job.analysis, replace(known, installed=packages))
        return installation.stopped(stand_ins[0].excuse(verdict) if stand_ins else verdict, failure)

    program = NodeProgram(job, installer, NodeOwners(job.project, job.copy, installer.folders), ())
    notes = [download.finding(job.analysis.claims) for download in program.lacking_downloads]
    notes += lock_use.unfollowed_lock(installer.plan, program.owners.packages)
    known = installation.observation
    installation = replace(installation, observation=replace(known, verdict=known.verdict.with_findings(*notes)))
    chosen, _ = entries.choose_in(job.copy)
    if not (line := entries.build) or (chosen is None and job.request.for_tests):
        return (yield from _ready_to_run(installation, program, entries))
    line = re.sub("^npm run ", f"{installer.plan.manager} run ", line)
    build = Entry(("sh", "-c", line), "the project is judged by its build", line, purpose="build")
    hook_only = not (_is_only_built(chosen, installer) or needs_bun)  # no hook sees what Bun's bundler reads
    builder = replace(program, candidates=(build,), hook_only=hook_only)
    return _building(installation, builder, entries)


def _building(installation: Installation, builder: NodeProgram, entries: Entries) -> Installation:
    return replace(installation, program=builder, after_build=partial(_after_build, installation, builder, entries))


def _install_varied(job: Job, plan: NodeInstallPlan) -> Plan[NodeInstall]:
    unreleased: set[str] = set()
    while True:
        done = yield from install_manifest(job, variation.varied(job, plan, unreleased))
        name = install_errors.without_version(done.failure.result) if done.failure and job.request.lowest else None
        if not name or name in unreleased:
            return done
        unreleased.add(name)


def plan_install(job: Job, plan: NodeInstallPlan, entries: Entries) -> NodeInstallPlan:
    builds_members = any("build" in member.scripts for member in plan.members)
    with_dev = _keeps_dev(job) or entries.needs_dev or builds_members or scripts_need_dev(plan)
    return variation.as_users_get_it(replace(plan, with_dev=with_dev))


def _keeps_dev(job: Job) -> bool:
    return bool(job.request.groups or job.analysis.deploys_development) or job.request.for_tests


def _after_build(installation: Installation, builder: NodeProgram, entries: Entries, built: Run) -> Plan[Installation]:
    program = replace(builder, hook_only=False, ignores_types=False)
    verdict = build_errors.explain(built, program.owners)
    known = installation.observation
    chosen, warnings = entries.choose_in(program.job.copy)
    ends_here = verdict.outcome != "ok" or _is_only_built(chosen, program.installer)
    if builder.ignores_types and ends_here and not verdict.missing_packages:
        # The first build is the one to fix. Its findings are in the observation already.
        failure = replace(known.gone_past[-1].verdict, findings=known.verdict.findings)
        seen = replace(known, verdict=failure, runtime=built.runtime, installed=program.owners.packages)
        return Installation(built.analysis, seen)
    if verdict.outcome == "build-failed" and _may_ignore_types(program.job, built):
        program.job.progress("the type check fails, so building without it")
        seen = replace(built.added_to(known), verdict=known.verdict, depth=None).going_past(built.entry.shown, verdict)
        return _building(replace(installation, observation=seen), replace(builder, ignores_types=True), entries)
    if ends_here:
        far = next((stand_in for stand_in in program.installer.stand_ins if stand_in.is_far), None)
        verdict = far.excuse(verdict) if far and not verdict.missing_packages else verdict
        seen = replace(built, verdict=verdict.with_findings(*warnings)).added_to(installation.observation)
        seen = replace(seen, installed=program.owners.packages, output=program.for_report(seen.output))
        return Installation(built.analysis, seen)
    inputs = tuple(load.name for load in built.runtime or () if load.counts_as_use)
    return (yield from _ready_to_run(installation, replace(program, build_inputs=inputs), entries))


def _may_ignore_types(job: Job, built: Run) -> bool:
    return not job.request.as_given and build_errors.fails_on_types(built.launch.lines)


def _ready_to_run(installation: Installation, program: NodeProgram, entries: Entries) -> Plan[Installation]:
    job, installer, owners = program.job, program.installer, program.owners
    chosen, warnings = entries.choose_in(job.copy)
    if chosen and (chosen.start.host or chosen.start.front_end):
        known = replace(installation.observation, installed=owners.packages)
        return Installation(program.read(None, (), ()), known).stopped(_cannot_start(chosen).with_findings(*warnings))

    in_production = chosen is not None and not (_keeps_dev(job) or chosen.start.needs_dev)
    if in_production and installer.plan.with_dev and installer.plan.has_claims:
        pruned = yield from prune(installer)
        if not pruned.result.succeeded:
            return installation.stopped(_own_step_failed(pruned, "removing the dev dependencies"), pruned)
        owners = NodeOwners(job.project, job.copy, installer.folders)
    if chosen and chosen.start.needs_tsx and not owners.has("tsx"):
        tool = yield from fetch_tool(job, installer.plan, "tsx@4", _TSX)
        if isinstance(tool, Logged):
            return installation.stopped(_own_step_failed(tool, "fetching tsx"), tool)
        installer = replace(installer, tools=(*installer.tools, tool))
    candidates = [*warnings, *([chosen.entry] if chosen else ())]
    if chosen and chosen.entry.image:
        candidates += (entry for entry in entries.fallback_in(job.copy) if entry.argv != chosen.entry.argv)
    program = replace(program, installer=installer, owners=owners, candidates=candidates, in_production=in_production)
    return Installation(job.analysis, replace(installation.observation, installed=owners.packages), program)


def _is_only_built(chosen: Candidate | None, installer: Installer) -> bool:
    if chosen is None or chosen.start.front_end or chosen.start.host:
        return True
    return chosen.start.line == installer.plan.layout.manifest.scripts.get("build") and not chosen.entry.given


def _cannot_start(chosen: Candidate) -> Verdict:
    hint = "give a command: depgap run -- node FILE"
    if chosen.start.host:
        return undecided("needs-service", f"it runs inside {chosen.start.host}, which wants a display", hint)
    return undecided("incomplete", "a front end with no build script", hint)


def _own_script_failed(job: Job, step: Logged) -> Verdict:
    cause = f"the project does not build: {install_errors.complaint_of(step.result)}"
    return install_errors.not_the_projects(step.result) or install_failures.build_failed(
        cause, Location(job.project.manifests[0])
    )


def _own_step_failed(step: Logged, what: str) -> Verdict:
    said = install_errors.complaint_of(step.result)
    return install_errors.not_the_projects(step.result, what) or undecided("incomplete", f"{what} failed: {said}")
