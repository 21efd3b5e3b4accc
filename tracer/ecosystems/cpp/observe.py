"""The C and C++ ecosystem: install the claims on a bare compiler, build, and run without the compiler."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from depgap.static import paths
from depgap.static.cpp.declared import MANAGERS, Declared, declared
from depgap.static.cpp.providers import Providers
from depgap.static.cpp.reading import Built, reading_of
from depgap.static.cpp.wants import Want
from depgap.static.debian.development import TOOLCHAIN
from depgap.static.findings import STAND_IN, UNINSTALLABLE, Finding
from depgap.static.project import Reading
from depgap.tracer.ecosystems import signs
from depgap.tracer.ecosystems.cpp.attempt import attempt
from depgap.tracer.ecosystems.cpp.build import COMPILER, Made, build, may_download
from depgap.tracer.ecosystems.cpp.build_errors import Failure
from depgap.tracer.ecosystems.cpp.entry import candidates
from depgap.tracer.ecosystems.cpp.evidence import as_built
from depgap.tracer.ecosystems.cpp.image import Image, is_compilers_own
from depgap.tracer.ecosystems.launch import Launch, Stage
from depgap.tracer.ecosystems.outcome import met_limit, undecided
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.observation import PROJECT, Entry, Load, Observation, Verdict
from depgap.tracer.probes import untrusted
from depgap.tracer.rooms.step import NoSuchPackage

_MOST_LESSONS = 4
_MOST_LOG_LINES = 200_000
_IN_THE_COMPILER = {*COMPILER, "build-essential", "gcc", "binutils", "pkg-config"}


@dataclass(frozen=True, slots=True)
class _Workshop:
    """The build's image."""

    packages: tuple[str, ...]
    claimed: tuple[str, ...]  # those of them that meet a claim on a library
    image: Image
    refused: tuple[Finding, ...]


def observe(job: Job) -> Plan[tuple[Reading, Observation]]:
    switched_on = (*job.request.extras, *job.request.groups)
    learned: list[Want] = []
    while True:
        stated = declared(job.project, switched_on, learned)
        if hindrance := _hindrance(stated):
            return job.reading, Observation(undecided("incomplete", hindrance))
        shop = _workshop(job, stated)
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
        Verdict("ok"),
        language_version=f"gcc {version}",
        installer=f"apt, in place of {MANAGERS[stated.manager]}" if stated.manager else "apt",
        installed=shop.image.packages((*shop.claimed, *job.system_packages)),
    )
    if made.failure:
        verdict = failure.verdict() if failure else met_limit(made.failure.result, "the build")
        if shop.refused and verdict.outcome == "build-failed":
            verdict = undecided("incomplete", f"the room's Debian lacks {shop.refused[0].package}, and the build fails")
        known = replace(known, verdict=verdict, output=made.failure.result.output, log=made.failure.log)
    else:
        known = yield from _run(job, stated, shop, made, built, known)
    findings = (*known.verdict.findings, *shop.refused, *_stand_ins(stated, shop.image))
    return reading_of(job.project, stated, built), replace(known, verdict=replace(known.verdict, findings=findings))


def _hindrance(stated: Declared) -> str:
    if stated.tool is None:
        return "it has no CMakeLists.txt or Makefile, and rooms build with nothing else"
    for dependency in stated.dependencies:
        manager = MANAGERS.get(dependency.want.kind)
        if manager and dependency.from_debian and dependency.claim.scope == "runtime" and not dependency.debian:
            return f"rooms meet {manager} claims from Debian, which has no package for {dependency.claim.name}"
    return ""


def _workshop(job: Job, stated: Declared) -> _Workshop:
    wanted = [dependency for dependency in stated.dependencies if dependency.from_debian]
    # What a download supplies must not also come from Debian, where find_package would take it first.
    fetched = {d.claim.name for d in stated.dependencies if d.want.kind == "fetch" and d.want.reach.active}
    wanted = [dependency for dependency in wanted if dependency.claim.name not in fetched]
    # Documentation is not built, and its tools are huge.
    wanted = [d for d in wanted if d.debian != ("doxygen",) or (d.want.required and d.want.kind != "debian")]
    names = {package for dependency in wanted for package in dependency.debian} - _IN_THE_COMPILER
    names |= {"git"} if fetched and may_download(stated) else set()
    refused: list[Finding] = []
    while True:
        packages = tuple(sorted({*COMPILER, *names, *job.system_packages}))
        try:
            image = Image(job.supplies.system_root(packages))
            break
        except NoSuchPackage as error:
            if not (unknown := names.intersection(error.names)):
                raise
            names -= unknown
            claims = (dependency.claim for dependency in wanted if unknown.intersection(dependency.debian))
            refused += [Finding(UNINSTALLABLE, "warning", error.message, c.name, (c.location,)) for c in claims]
    libraries = {package for d in wanted if d.claim.scope != "build" for package in d.debian}
    return _Workshop(packages, tuple(sorted(libraries & names)), image, tuple(refused))


def _failure(job: Job, stated: Declared, shop: _Workshop, made: Made) -> Failure | None:
    if not made.failure or made.failure.result.ending != "exited":
        return None
    log = made.failure.log
    lines = signs.output_lines("".join(untrusted.lines(log.parent, log.name)))[-_MOST_LOG_LINES:]
    return Failure(lines, job.project, stated, {*shop.image.versions, *shop.packages}, made.configured)


def _run(
    job: Job, stated: Declared, shop: _Workshop, made: Made, built: Built, known: Observation
) -> Plan[Observation]:
    binaries, libraries = made.evidence.binaries, shop.image.libraries_of(shop.claimed)
    needed = shop.image.owners_of_sonames(made.evidence.sonames)
    # Not what only CMake brought into the build's image: the project never claimed that.
    offered = set(shop.image.closure(shop.claimed))
    extra = {*libraries, *(package for package in needed if package in offered or is_compilers_own(package))}
    base = Image(job.supplies.system_root(()))
    packages = tuple(sorted({*job.system_packages, *(extra - base.versions.keys())}))
    # `make install` would put the project's own libraries on the loader's path.
    folders = dict.fromkeys(paths.parent(binary.path) for binary in binaries if not binary.is_program)
    stage = Stage((), (), {"TERM": "xterm", **({"LD_LIBRARY_PATH": ":".join(folders)} if folders else {})}, packages)

    warnings: list[Finding] = []
    for candidate in candidates(job, stated, binaries):
        if isinstance(candidate, Entry):
            break
        warnings.append(candidate)
    assert isinstance(candidate, Entry)
    entry, launch, verdict = yield from attempt(job, stated, stage, candidate)
    if links := _development_links(verdict, shop):
        packages = tuple(sorted({*packages, *links}))
        entry, launch, verdict = yield from attempt(job, stated, replace(stage, system_packages=packages), candidate)

    image = Image(job.supplies.system_root(packages))
    loads = _loads(launch, image, libraries, needed, Providers(stated), built)
    return replace(
        known,
        verdict=replace(verdict, findings=(*verdict.findings, *warnings)),
        entry=entry,
        exit_status=launch.result.status,
        runtime=tuple(loads) if launch.tracers else None,
        system=tuple(launch.system),
        tracers=launch.tracers,
        unseen=launch.unseen,
        output=launch.result.output,
        log=launch.log,
    )


def _development_links(verdict: Verdict, shop: _Workshop) -> set[str]:
    """The claimed packages that have a library which the run opens by its bare name, as in dlopen("libz.so")."""
    words = (
        word for finding in verdict.findings if verdict.outcome == "missing-system" for word in finding.message.split()
    )
    return shop.image.owners_of_sonames(word for word in words if word.endswith(".so")) & set(
        shop.image.closure(shop.claimed)
    )


def _loads(
    launch: Launch,
    image: Image,
    libraries: dict[str, list[str]],
    needed: set[str],
    providers: Providers,
    built: Built,
) -> Iterator[Load]:
    uses = {use.path: "import" if use.kind == "library" else "exec" for use in launch.system}
    how: dict[str, set[str]] = {}
    for path, package in image.owners(uses).items():
        if package != TOOLCHAIN and not (path.endswith("/true") and uses[path] == "exec"):
            how.setdefault(package, set()).add(uses[path])
    for package in sorted(how):
        halves = libraries.get(package, [package])
        claims = [name for half in halves for name in providers.claims_of(half)]
        askers: Sequence[str] = [name for name in sorted(how) if package in image.requires(image.real(name) or name)]
        yield Load(
            package,
            tuple(sorted(how[package])),
            (PROJECT, *askers) if package in needed or not askers else tuple(askers),
            counts_as_use=not built.overlinked.intersection(halves),
            declared_as=next(iter(claims), None),
        )


def _stand_ins(stated: Declared, image: Image) -> Iterator[Finding]:
    for dependency in stated.dependencies:
        claim, manager = dependency.claim, MANAGERS.get(dependency.want.kind)
        if manager and dependency.from_debian and dependency.debian and (real := image.real(dependency.debian[0])):
            wanted = f"{claim.name} {claim.spec}".strip()
            message = f"Debian's {real} {image.versions[real]} stands in for {manager}'s {wanted}"
            yield Finding(STAND_IN, "note", message, claim.name, (claim.location,))
