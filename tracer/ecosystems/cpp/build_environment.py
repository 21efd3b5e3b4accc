"""The build's image: the bare compiler, and the Debian packages that meet the claims."""

import re
from dataclasses import dataclass

from depgap.static.cpp.declared import CppDeclarations
from depgap.static.model.findings import UNINSTALLABLE, Finding
from depgap.tracer.ecosystems.cpp.build import COMPILER
from depgap.tracer.ecosystems.cpp.image import DebianImage
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.rooms.step import NoSuchPackage

_CLONES = re.compile(r"(?i)GIT\w*_REPOSITORY|CPM\w*Package")
_IN_THE_COMPILER = {*COMPILER, "build-essential", "gcc", "binutils", "pkg-config"}


@dataclass(frozen=True, slots=True)
class BuildImage:
    """The build's image."""

    packages: tuple[str, ...]
    claimed: tuple[str, ...]  # those of them that meet a claim on a library
    image: DebianImage
    refused: tuple[Finding, ...]


def build_image(job: Job, stated: CppDeclarations) -> BuildImage:
    wanted = [dependency for dependency in stated.dependencies if dependency.from_debian]
    # What a download supplies must not also come from Debian, where find_package would take it first.
    fetched = {d.claim.name for d in stated.dependencies if d.want.kind == "fetch" and d.want.reach.active}
    wanted = [dependency for dependency in wanted if dependency.claim.name not in fetched]
    # Documentation is not built, and its tools are huge.
    wanted = [d for d in wanted if d.debian != ("doxygen",) or (d.want.required and d.want.kind != "debian")]
    names = {package for dependency in wanted for package in dependency.debian} - _IN_THE_COMPILER
    names |= {"git"} if fetched and any(_CLONES.search(text) for text in stated.build.texts.values()) else set()
    refused: list[Finding] = []
    while True:
        packages = tuple(sorted({*COMPILER, *names, *job.system_packages}))
        try:
            image = DebianImage(job.resources.system_root(packages))
            break
        except NoSuchPackage as error:
            if not (unknown := names.intersection(error.names)):
                raise
            names -= unknown
            claims = (dependency.claim for dependency in wanted if unknown.intersection(dependency.debian))
            refused += [Finding(UNINSTALLABLE, "warning", error.message, c.name, (c.location,)) for c in claims]
    libraries = {package for d in wanted if d.claim.scope != "build" for package in d.debian}
    return BuildImage(packages, tuple(sorted(libraries & names)), image, tuple(refused))
