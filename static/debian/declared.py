"""The Debian packages that a project declares: in its settings, in apt.txt or in its Dockerfile."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from depgap.static import paths
from depgap.static.knowledge.tables import Names
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.model.registry import descriptor_of
from depgap.static.text import read_text

_LISTS = ("apt.txt", "Aptfile")
_DOCKERFILES = ("Dockerfile", "Containerfile")
_PACKAGE = re.compile(r"([a-z0-9][a-z0-9+.-]+)(?::\w+)?(?:[=/]\S+)?")
_TOOLCHAINS = Names("debian/packages", "language-toolchains")
BUILD_TOOLS = Names("debian/packages", "build-tools")


@dataclass(frozen=True, slots=True)
class SystemClaim:
    name: str
    location: Location
    for_builder: bool = False  # an earlier stage of a Dockerfile installs it, and the image lacks it


def is_development(package: str) -> bool:
    return package.endswith(("-dev", "-dev-compat", "-headers"))


def system_claims(project: Project) -> list[SystemClaim]:
    """What the install has. A C or C++ project's compilers and -dev packages are for its build alone."""
    claims = listed_packages(project)
    if not descriptor_of(project.ecosystem).builds_with_debian:
        return claims
    return [claim for claim in claims if not is_development(claim.name) and claim.name not in BUILD_TOOLS]


def listed_packages(project: Project) -> list[SystemClaim]:
    claims = [
        SystemClaim(name, Location((*project.manifests, project.path)[0])) for name in project.settings.system_packages
    ]
    for path in _present(project, _LISTS):
        claims += [
            SystemClaim(name, Location(path, line)) for name, line in _listed(read_text(project.tree.root, path))
        ]
    if any("erfile" in file for file in project.tree.files):
        from depgap.static.debian.dockerfile import installed_by_dockerfiles

        claims += [
            SystemClaim(package[1], at, for_builder)
            for word, at, for_builder in installed_by_dockerfiles(project, _present(project, _DOCKERFILES))
            if (package := _PACKAGE.fullmatch(word))
        ]
    return [
        claim for claim in claims if claim.name not in _TOOLCHAINS or claim.name in project.settings.system_packages
    ]


def only_for_builder(project: Project) -> set[str]:
    """What only a Dockerfile's earlier stages have, so that the program runs without it."""
    claims = listed_packages(project)
    return {claim.name for claim in claims} - {claim.name for claim in claims if not claim.for_builder}


def _present(project: Project, names: tuple[str, ...]) -> list[str]:
    return paths.named(project.tree.files, [project.path], names)


def _listed(text: str) -> Iterator[tuple[str, int]]:
    for number, line in enumerate(text.split("\n"), 1):
        for word in line.partition("#")[0].lower().split():
            if package := _PACKAGE.fullmatch(word):
                yield package[1], number
