"""The C and C++ ecosystem's way to a built program: the claims are installed beside a bare compiler."""

from collections.abc import Iterator

from depgap.static.cpp.analysis import analysis_of
from depgap.static.cpp.declared import MANAGERS, CppDeclarations, declared
from depgap.static.cpp.dependencies import TESTS, BuildDependency
from depgap.static.model.findings import STAND_IN, Finding
from depgap.tracer.ecosystems.cpp.build import BuildResult, build
from depgap.tracer.ecosystems.cpp.build_environment import BuildImage, build_image
from depgap.tracer.ecosystems.cpp.build_errors import BuildFailure
from depgap.tracer.ecosystems.cpp.evidence import as_built
from depgap.tracer.ecosystems.cpp.image import DebianImage
from depgap.tracer.ecosystems.cpp.program import NativeProgram
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.plugin import Installation
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import Observation, Verdict, met_limit, undecided

_MOST_RETRIES = 4
_MOST_LOG_LINES = 200_000


def install(job: Job) -> Plan[Installation]:
    request = job.request
    switched_on = (*request.extras, *request.groups, *([TESTS] if request.for_tests else []))
    learned: list[BuildDependency] = []
    while True:
        stated = declared(job.project, switched_on, learned)
        if cause := _why_unbuildable(stated):
            return Installation(job.analysis, Observation(undecided("incomplete", cause)))
        build_env = build_image(job, stated)
        job.progress(f"building {job.project.manifests[0]} with {', '.join(build_env.claimed) or 'the compiler alone'}")
        made = yield from build(job, stated, build_env.packages)
        failure = _failure(job, stated, build_env, made)
        want = failure and failure.undetected_want()
        if not want or want in learned or len(learned) == _MOST_RETRIES:
            break
        learned.append(want)

    built = as_built(made.evidence, job.project, stated, build_env.image, build_env.claimed)
    version = build_env.image.versions.get("g++", "").rpartition(":")[2].partition("-")[0]
    known = Observation(
        Verdict("ok", findings=(*build_env.refused, *_stand_ins(stated, build_env.image))),
        language_version=f"gcc {version}",
        installer=f"apt, in place of {MANAGERS[stated.manager]}" if stated.manager else "apt",
        installed=build_env.image.packages((*build_env.claimed, *job.system_packages)),
    )
    analysis = analysis_of(job.project, stated, built)
    if made.failure:
        verdict = failure.verdict() if failure else met_limit(made.failure.result.ending, "the build")
        if build_env.refused and verdict.outcome == "build-failed":
            verdict = undecided(
                "incomplete", f"the room's Debian lacks {build_env.refused[0].package}, and the build fails"
            )
        return Installation(analysis, known).stopped(verdict, made.failure)
    return Installation(analysis, known, NativeProgram(job, stated, build_env, made.evidence, built, analysis))


def _why_unbuildable(stated: CppDeclarations) -> str:
    if stated.tool is None:
        return "it has no CMakeLists.txt or Makefile, and rooms build with nothing else"
    for dependency in stated.dependencies:
        manager = MANAGERS.get(dependency.want.kind)
        if manager and dependency.from_debian and dependency.claim.scope == "runtime" and not dependency.debian:
            return f"rooms meet {manager} claims from Debian, which has no package for {dependency.claim.name}"
    return ""


def _failure(job: Job, stated: CppDeclarations, build_env: BuildImage, made: BuildResult) -> BuildFailure | None:
    if not made.failure or made.failure.result.ending != "exited":
        return None
    lines = output_patterns.output_lines(made.failure.whole_output())[-_MOST_LOG_LINES:]
    return BuildFailure(lines, job.project, stated, {*build_env.image.versions, *build_env.packages}, made.configured)


def _stand_ins(stated: CppDeclarations, image: DebianImage) -> Iterator[Finding]:
    for dependency in stated.dependencies:
        claim, manager = dependency.claim, MANAGERS.get(dependency.want.kind)
        if manager and dependency.from_debian and dependency.debian and (real := image.real(dependency.debian[0])):
            wanted = f"{claim.name} {claim.spec}".strip()
            message = f"Debian's {real} {image.versions[real]} stands in for {manager}'s {wanted}"
            yield Finding(STAND_IN, "note", message, claim.name, (claim.location,))
