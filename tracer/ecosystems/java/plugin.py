"""The Java ecosystem's way to a built program."""

import re
from dataclasses import dataclass, replace

from depgap.static.java import jdk
from depgap.static.java.analysis import read_module
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.knowledge.tables import Names
from depgap.static.model.findings import BUILD_FAILED, SKIPPED_DOWNLOAD, Finding
from depgap.static.model.project import Analysis
from depgap.static.model.records import Location
from depgap.tracer.ecosystems.java import build_errors, build_tools, entry, gradle, maven, maven_release, servlet
from depgap.tracer.ecosystems.java.artifacts import Artifacts, read_artifacts
from depgap.tracer.ecosystems.java.build_environment import BuildEnvironment
from depgap.tracer.ecosystems.java.build_tools import BuildTools, Jdk
from depgap.tracer.ecosystems.java.program import JavaProgram
from depgap.tracer.ecosystems.java.symptoms import ANNOUNCEMENT
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.plugin import Installation
from depgap.tracer.ecosystems.stand_ins import StandIn
from depgap.tracer.rooms.step import RoomError
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import Entry, Observation, Verdict, undecided

_PACKS_PROVIDED = Names("java/running", "packs-provided")
_COMPILER_CHATTER = re.compile(r"(\[\w+\] )?\[(loading|parsing|checking|wrote|search path|total)\b")


@dataclass(frozen=True, slots=True)
class _BuildResult:
    build_env: BuildEnvironment
    installed: Artifacts | None  # None when the graph did not resolve
    analysis: Analysis
    observation: Observation
    may_be_the_tools: bool  # it failed, and another release of Maven or Gradle might not
    level_refused: int  # by a JDK that is too old for it

    def with_verdict(self, verdict: Verdict) -> "_BuildResult":
        return replace(self, observation=replace(self.observation, verdict=verdict))

    @property
    def outcome(self) -> str:
        return self.observation.verdict.outcome


def install(job: Job) -> Plan[Installation]:
    if refusal := _cannot_try(job):
        return Installation(job.analysis, Observation(refusal))
    modules, command = MultiModuleBuild(job.project), entry.from_command(job)
    is_war = not command and not job.command and servlet.is_served(modules)
    build = yield from _build_on_a_fitting_jdk(job, modules, packaged=command is not None or is_war)
    if build.installed is None:
        return Installation(build.analysis, build.observation)
    program = JavaProgram(job, build.build_env, build.installed, build.analysis)
    if build.outcome != "ok":
        return Installation(program.read(None, (), ()), build.observation)

    if is_war and (served := (yield from servlet.serving(build.build_env, build.installed, build.analysis))):
        program = replace(program, candidates=[served], scopes=("runtime", "provided"))
        return Installation(build.analysis, build.observation, program)
    found = [command] if command else list(entry.from_classes(build.build_env, modules, build.installed.graph))
    if start := next((one for one in found if isinstance(one, Entry)), None):
        # A library's user is the one who provides what is `provided`.
        has_provided = start.shallow or not _PACKS_PROVIDED.isdisjoint(modules.own.plugins)
        scopes = ("runtime", "provided") if has_provided else ("runtime",)
        return Installation(build.analysis, build.observation, replace(program, candidates=found, scopes=scopes))
    verdict = Verdict("ok", "it builds, and has no code of its own to run")
    if not modules.children and not modules.dependents:
        verdict = undecided("incomplete", "the build compiled no class", "put the source under src/main/java")
    verdict = verdict.with_findings(*(one for one in found if isinstance(one, Finding)))
    return Installation(program.read(None, (), ()), build.observation).stopped(verdict)


def _cannot_try(job: Job) -> Verdict | None:
    request = job.request
    # Without a range, the lowest version is the one that the manifest names.
    if request.lowest and (ranged := next((claim for claim in job.analysis.claims if not claim.exact), None)):
        return undecided("incomplete", f"--lowest is not supported for Java's ranges, and {ranged.name} has one")
    if entry.is_build_command(job) and not entry.is_launcher(job):
        cause = f"{job.command[0]} needs a registry, and the run has none"
        return undecided("incomplete", cause, "depgap builds by itself; give a java command")
    return None


def _build_on_a_fitting_jdk(job: Job, modules: MultiModuleBuild, packaged: bool) -> Plan[_BuildResult]:
    """A language level is not quite a JDK: much that is set to Java 8 has only ever been built on a later one."""
    chosen = build_tools.jdk_for(modules, job.resources)
    first = yield from _build_with_the_nearest_tool(job, modules, chosen, packaged)
    if first.level_refused > first.build_env.release and not chosen.stand_in:
        chosen = build_tools.jdk_for(modules, job.resources, first.level_refused)
        first = yield from _build_with_the_nearest_tool(job, modules, chosen, packaged)
    release = first.build_env.release
    if first.outcome != "build-failed" or release >= jdk.DEFAULT or chosen.is_toolchain:
        return first
    second = yield from _build_with_the_nearest_tool(job, modules, Jdk(jdk.DEFAULT), packaged)
    if second.outcome != "ok":
        return first
    message = (
        f"it asks for Java {release} and builds only on a later JDK; on {release}, {first.observation.verdict.cause}"
    )
    warning = Finding(
        BUILD_FAILED, "warning", message, None, (Location(modules.own.manifest),), "raise the Java version"
    )
    return second.with_verdict(second.observation.verdict.with_findings(warning))


def _build_with_the_nearest_tool(
    job: Job, modules: MultiModuleBuild, chosen: Jdk, packaged: bool
) -> Plan[_BuildResult]:
    """With the first release that is not itself in the way. If all fail, the nearest one's failure counts."""
    if modules.own.tool == "maven":
        choices = build_tools.maven_choices(modules, chosen)
    else:
        choices = build_tools.gradle_choices(modules, chosen, job.resources)
    results: list[_BuildResult] = []
    for choice in choices:
        tools = (yield from _with_own_maven(job, choice)) if modules.own.tool == "maven" else choice
        if tools:
            results.append((yield from _build(BuildEnvironment.open(job, tools), modules, packaged)))
            if not results[-1].may_be_the_tools:
                break
    if not results:
        raise RoomError("conda-forge has no Gradle for this machine")
    result = results[0] if results[-1].may_be_the_tools else results[-1]

    tools, verdict = result.build_env.tools, result.observation.verdict
    if tools.stand_in and result.may_be_the_tools:
        verdict = tools.stand_in.excuse(verdict)
    if tools.jdk.stand_in and verdict.outcome == "build-failed":
        verdict = tools.jdk.stand_in.excuse(verdict)
    notes = (stand_in.note for stand_in in (tools.stand_in, tools.jdk.stand_in) if stand_in)
    return result.with_verdict(verdict.with_findings(*notes))


def _with_own_maven(job: Job, tools: BuildTools) -> Plan[BuildTools | None]:
    if not tools.version:
        return tools
    if not (home := (yield from maven_release.provide(job, tools.version))):
        return None
    version = maven_release.version_in(home)
    is_other = version != tools.version and "." in tools.version
    stand_in = StandIn(f"Maven {version}", f"Maven {tools.version}") if is_other else tools.stand_in
    return replace(tools, version=version, home=home, stand_in=stand_in)


def _build(build_env: BuildEnvironment, modules: MultiModuleBuild, packaged: bool) -> Plan[_BuildResult]:
    job, tool = build_env.job, maven if modules.own.tool == "maven" else gradle
    job.progress(f"building {modules.own.manifest} on Java {build_env.release}")
    done, graph = yield from tool.build(build_env, modules, packaged)
    log = output_patterns.output_lines(done.whole_output())
    succeeded = done.result.succeeded
    installed = (
        read_artifacts(build_env, modules, graph, tool.own_part(modules, log), succeeded) if graph.is_resolved else None
    )
    analysis = read_module(job.project, installed.built) if installed else job.analysis

    verdict = Verdict("ok") if succeeded else build_errors.explain(done.result, log, analysis, graph)
    if succeeded and not installed and modules.shipped(modules.own):
        verdict = undecided("incomplete", "the build's own settings kept it from writing the dependency graph")
    if maven.skips_front_end(job, modules):
        verdict = _without_front_end(verdict, log, modules)
    if verdict.outcome in ("install-failed", "incomplete"):
        installed, analysis = None, job.analysis
    observation = Observation(
        verdict,
        language_version=str(build_env.run_release if succeeded else build_env.release),
        installer=modules.own.tool,
        installed=installed.layer if installed else None,
        output="" if succeeded else _gist(log),
        log=done.log,
    )
    level_refused = 0 if succeeded else build_errors.later_jdk_wanted(log)
    has_failed = done.result.ending == "exited" and not succeeded and not level_refused
    may_be_the_tools = has_failed and build_errors.may_be_the_tools(verdict, log)
    return _BuildResult(build_env, installed, analysis, observation, may_be_the_tools, level_refused)


def _without_front_end(verdict: Verdict, log: list[str], modules: MultiModuleBuild) -> Verdict:
    """A later plug-in may copy what that would have built."""
    if verdict.outcome == "build-failed" and not any("COMPILATION ERROR" in line for line in log):
        verdict = undecided("incomplete", f"it failed without its front end: {verdict.cause}")
    message = "frontend-maven-plugin downloads Node from outside the registries, and the audit went on without that"
    place, hint = Location(modules.own.manifest), "--network lets it download"
    return verdict.with_findings(Finding(SKIPPED_DOWNLOAD, "note", message, None, (place,), hint))


def _gist(log: list[str]) -> str:
    """The build's output up to its closing advice, which would fill the few lines that a report shows."""
    text = ANNOUNCEMENT.sub("", "\n".join(line for line in log if not _COMPILER_CHATTER.match(line)))
    return re.split(r"(?m)^(?:\[ERROR\] (?:-> \[Help|To see the full)|\* Try:)", text)[0][-20_000:]
