"""The C and C++ ecosystem's way to a built program: the claims are installed beside a bare compiler."""

from collections.abc import Iterator

from depgap.static.cpp.declared import MANAGERS, Declared, declared
from depgap.static.cpp.reading import reading_of
from depgap.static.cpp.wants import TESTS, Want
from depgap.static.findings import STAND_IN, Finding
from depgap.tracer.ecosystems.cpp.build import Made, build
from depgap.tracer.ecosystems.cpp.build_errors import Failure
from depgap.tracer.ecosystems.cpp.evidence import as_built
from depgap.tracer.ecosystems.cpp.image import Image
from depgap.tracer.ecosystems.cpp.program import NativeProgram
from depgap.tracer.ecosystems.cpp.workshop import Workshop, workshop
from depgap.tracer.ecosystems.plugin import Installation
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.observation import Observation, Verdict, met_limit, undecided
from depgap.tracer.trace import output_patterns

_MOST_LESSONS = 4
_MOST_LOG_LINES = 200_000


def install(job: Job) -> Plan[Installation]:
    request = job.request
    switched_on = (*request.extras, *request.groups, *([TESTS] if request.for_tests else []))
    learned: list[Want] = []
    while True:
        stated = declared(job.project, switched_on, learned)
        if hindrance := _hindrance(stated):
            return Installation(job.reading, Observation(undecided("incomplete", hindrance)))
        shop = workshop(job, stated)
        job.progress(f"building {job.project.manifests[0]} with {', '.join(shop.claimed) or 'the compiler alone'}")
        made = yield from build(job, stated, shop.packages)
        failure = _failure(job, stated, shop, made)
        lesson = failure and failure.lesson()
        if not lesson or lesson in learned or len(learned) == _MOST_LESSONS:
            break
        learned.append(lesson)

    built = as_built(made.evidence, job.project, stated, shop.image, shop.claimed)
    version = shop.image.versions.get("g++", "").rpartition(":")[2].partition("-")[0]
    known = Observation(
        Verdict("ok", findings=(*shop.refused, *_stand_ins(stated, shop.image))),
        language_version=f"gcc {version}",
        installer=f"apt, in place of {MANAGERS[stated.manager]}" if stated.manager else "apt",
        installed=shop.image.packages((*shop.claimed, *job.system_packages)),
    )
    reading = reading_of(job.project, stated, built)
    if made.failure:
        verdict = failure.verdict() if failure else met_limit(made.failure.result.ending, "the build")
        if shop.refused and verdict.outcome == "build-failed":
            verdict = undecided("incomplete", f"the room's Debian lacks {shop.refused[0].package}, and the build fails")
        return Installation(reading, known).stopped(verdict, made.failure)
    return Installation(reading, known, NativeProgram(job, stated, shop, made.evidence, built, reading))


def _hindrance(stated: Declared) -> str:
    if stated.tool is None:
        return "it has no CMakeLists.txt or Makefile, and rooms build with nothing else"
    for dependency in stated.dependencies:
        manager = MANAGERS.get(dependency.want.kind)
        if manager and dependency.from_debian and dependency.claim.scope == "runtime" and not dependency.debian:
            return f"rooms meet {manager} claims from Debian, which has no package for {dependency.claim.name}"
    return ""


def _failure(job: Job, stated: Declared, shop: Workshop, made: Made) -> Failure | None:
    if not made.failure or made.failure.result.ending != "exited":
        return None
    lines = output_patterns.output_lines(made.failure.whole_output())[-_MOST_LOG_LINES:]
    return Failure(lines, job.project, stated, {*shop.image.versions, *shop.packages}, made.configured)


def _stand_ins(stated: Declared, image: Image) -> Iterator[Finding]:
    for dependency in stated.dependencies:
        claim, manager = dependency.claim, MANAGERS.get(dependency.want.kind)
        if manager and dependency.from_debian and dependency.debian and (real := image.real(dependency.debian[0])):
            wanted = f"{claim.name} {claim.spec}".strip()
            message = f"Debian's {real} {image.versions[real]} stands in for {manager}'s {wanted}"
            yield Finding(STAND_IN, "note", message, claim.name, (claim.location,))
