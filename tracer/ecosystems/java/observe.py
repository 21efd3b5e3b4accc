"""The Java ecosystem: build, find the entry point, run it, and settle what nothing used."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace

from depgap.static.findings import BUILD_FAILED, Finding
from depgap.static.java import jdk
from depgap.static.java.family import Family
from depgap.static.java.reading import read_module
from depgap.static.project import Reading
from depgap.static.records import Location
from depgap.tracer.ecosystems import signs
from depgap.tracer.ecosystems.java import backends, build_errors, entry, gradle, maven
from depgap.tracer.ecosystems.java.attempt import attempt
from depgap.tracer.ecosystems.java.class_log import runtime_layer
from depgap.tracer.ecosystems.java.installed import Installed, take_stock
from depgap.tracer.ecosystems.java.symptoms import without_announcement
from depgap.tracer.ecosystems.java.workshop import Workshop
from depgap.tracer.ecosystems.outcome import undecided
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.join.unused import find_unused
from depgap.tracer.observation import Entry, Observation, Verdict

_COMPILER_CHATTER = re.compile(r"(\[\w+\] )?\[(loading|parsing|checking|wrote|search path|total)\b")


@dataclass(frozen=True, slots=True)
class _Build:
    shop: Workshop
    installed: Installed | None  # None when the graph did not resolve
    reading: Reading
    observation: Observation

    @property
    def outcome(self) -> str:
        return self.observation.verdict.outcome


def observe(job: Job) -> Plan[tuple[Reading, Observation]]:
    if refusal := _cannot_try(job):
        return job.reading, Observation(refusal)
    family, command = Family(job.project), entry.from_command(job)
    build = yield from _build_on_a_fitting_jdk(job, family, packaged=command is not None)
    if build.installed is None:
        return build.reading, build.observation
    if build.outcome != "ok":
        return _settled(job, build.installed, build.reading, set()), build.observation
    return (yield from _run(build, build.installed, family, command))


def _cannot_try(job: Job) -> Verdict | None:
    request = job.request
    if request.as_of or request.for_tests:
        return undecided("incomplete", f"{'--as-of' if request.as_of else '--test'} is not supported for Java")
    # Without a range, the lowest version is the one that the manifest names.
    if request.lowest and (ranged := next((claim for claim in job.reading.claims if not claim.exact), None)):
        return undecided("incomplete", f"--lowest is not supported for Java's ranges, and {ranged.name} has one")
    if entry.is_build_command(job) and not entry.is_launcher(job):
        cause = f"{job.command[0]} needs a registry, and the run has none"
        return undecided("incomplete", cause, "depgap builds by itself; give a java command")
    return None


def _build_on_a_fitting_jdk(job: Job, family: Family, packaged: bool) -> Plan[_Build]:
    """A language level is not quite a JDK: much that is set to Java 8 has only ever been built on a later one."""
    tool = maven if family.own.tool == "maven" else gradle
    levels = [module.java for module in (family.own, *family.siblings.values()) if module.java]
    release = jdk.release_for(max(levels, default=None))
    shop = Workshop.open(job, release, tool.toolchain(family, release))
    first = yield from _build(shop, family, packaged)
    if first.outcome != "build-failed" or release >= jdk.DEFAULT:
        return first
    later = replace(shop, release=jdk.DEFAULT, toolchain=tool.toolchain(family, jdk.DEFAULT))
    second = yield from _build(later, family, packaged)
    if second.outcome != "ok":
        return first
    message = (
        f"it asks for Java {release} and builds only on a later JDK; on {release}, {first.observation.verdict.cause}"
    )
    warning = Finding(
        BUILD_FAILED, "warning", message, None, (Location(family.own.manifest),), "raise the Java version"
    )
    return replace(second, observation=replace(second.observation, verdict=Verdict("ok", findings=(warning,))))


def _build(shop: Workshop, family: Family, packaged: bool) -> Plan[_Build]:
    job, tool = shop.job, maven if family.own.tool == "maven" else gradle
    job.progress(f"building {family.own.manifest} on Java {shop.release}")
    done, graph = yield from tool.build(shop, family, packaged)
    log = signs.output_lines(done.whole_output())
    succeeded = done.result.succeeded
    installed = take_stock(shop, family, graph, tool.own_part(family, log), succeeded) if graph.is_resolved else None
    reading = read_module(job.project, installed.built) if installed else job.reading

    verdict = Verdict("ok") if succeeded else build_errors.explain(done.result, log, reading, graph)
    if succeeded and not installed and family.shipped(family.own):
        verdict = undecided("incomplete", "the build's own settings kept it from writing the dependency graph")
    if verdict.outcome in ("install-failed", "incomplete"):
        installed, reading = None, job.reading
    observation = Observation(
        verdict,
        language_version=str(shop.release),
        installer=family.own.tool,
        installed=installed.layer if installed else None,
        output="" if succeeded else _gist(log),
        log=done.log,
    )
    return _Build(shop, installed, reading, observation)


def _run(
    build: _Build, installed: Installed, family: Family, command: Entry | None
) -> Plan[tuple[Reading, Observation]]:
    job, known = build.shop.job, build.observation
    found = [command] if command else list(entry.from_classes(build.shop, family, installed.graph))
    warnings = (*known.verdict.findings, *(one for one in found if isinstance(one, Finding)))
    start = next((one for one in found if isinstance(one, Entry)), None)
    if start is None:
        verdict = Verdict("ok", "it builds, and has no code of its own to run")
        if not family.heirs and not family.dependents:
            verdict = undecided("incomplete", "the build compiled no class", "put the source under src/main/java")
        verdict = replace(verdict, findings=(*verdict.findings, *warnings))
        return _settled(job, installed, build.reading, set()), replace(known, verdict=verdict)

    tried = yield from attempt(build.shop, family, installed, build.reading, start)
    reading = _settled(job, installed, build.reading, tried.loaded)
    return reading, tried.added_to(known, runtime_layer(tried.loaded, reading), warnings)


def _settled(job: Job, installed: Installed, reading: Reading, loaded: Set[str]) -> Reading:
    """The reading with all the evidence. Jars are searched only for the claims that would be called phantom."""
    unused = find_unused(reading, runtime_layer(loaded, reading))
    suspects = {finding.package for finding, _ in unused if finding.package and finding.rule.kind == "phantom"}
    doubts = backends.find_doubts(installed, reading, suspects) if suspects else {}
    return read_module(job.project, replace(installed.built, doubts=doubts), loaded)


def _gist(log: list[str]) -> str:
    """The build's output up to its closing advice, which would fill the few lines that a report shows."""
    text = without_announcement("\n".join(line for line in log if not _COMPILER_CHATTER.match(line)))
    return re.split(r"(?m)^(?:\[ERROR\] (?:-> \[Help|To see the full)|\* Try:)", text)[0][-20_000:]
