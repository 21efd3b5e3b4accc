"""The run step, which has the base and the claimed libraries, and no compiler."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.cpp.built import Built
from depgap.static.cpp.declared import Declared
from depgap.static.cpp.providers import Providers
from depgap.static.debian.development import TOOLCHAIN
from depgap.static.findings import Finding
from depgap.tracer.ecosystems.cpp.attempt import attempt
from depgap.tracer.ecosystems.cpp.build import Made
from depgap.tracer.ecosystems.cpp.entry import candidates, test_suite
from depgap.tracer.ecosystems.cpp.image import Image, is_compilers_own
from depgap.tracer.ecosystems.cpp.workshop import Workshop
from depgap.tracer.ecosystems.launch import Launch, Stage
from depgap.tracer.ecosystems.outcome import undecided
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.observation import PROJECT, Entry, Load, Observation, Verdict


def run_program(
    job: Job, stated: Declared, shop: Workshop, made: Made, built: Built, known: Observation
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
    tried = yield from attempt(job, stated, stage, candidate)
    if links := _development_links(tried.verdict, shop):
        packages = tuple(sorted({*packages, *links}))
        tried = yield from attempt(job, stated, replace(stage, system_packages=packages), candidate)

    image = Image(job.supplies.system_root(packages))
    loads = _loads(tried.launch, image, libraries, needed, Providers(stated), built)
    return tried.added_to(known, loads if tried.launch.tracers else None, warnings)


def run_tests(job: Job, stated: Declared, shop: Workshop, known: Observation) -> Plan[Observation]:
    """In the build's image, since the test runner is a build tool."""
    if not (suite := test_suite(job, stated)):
        return replace(known, verdict=undecided("incomplete", "no test suite was found"))
    tried = yield from attempt(job, stated, Stage((), (), {}, shop.packages), suite)
    return tried.added_to(known, None, ())


def _development_links(verdict: Verdict, shop: Workshop) -> set[str]:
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
