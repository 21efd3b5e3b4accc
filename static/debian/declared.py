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
_INSTALL = re.compile(r"\bapt(?:-get)?\s+(?:-\S+\s+(?:\S+=\S+\s+)?)*install\b((?:\\\n|[^\n;&|>])*)")
_WORD = re.compile(r"(?:-[ot]\s+)?[^\s\\]+")
_PACKAGE = re.compile(r"([a-z0-9][a-z0-9+.-]+)(?::\w+)?(?:[=/]\S+)?")
_TOOLCHAINS = Names("debian/packages", "language-toolchains")
BUILD_TOOLS = Names("debian/packages", "build-tools")


@dataclass(frozen=True, slots=True)
class SystemClaim:
    name: str
    location: Location


def is_development(package: str) -> bool:
    return package.endswith(("-dev", "-dev-compat", "-headers"))


def system_claims(project: Project) -> list[SystemClaim]:
    """What the run step has. A C or C++ project's compilers and -dev packages are for its build alone."""
    claims = listed_packages(project)
    if not descriptor_of(project.ecosystem).builds_with_debian:
        return claims
    return [claim for claim in claims if not is_development(claim.name) and claim.name not in BUILD_TOOLS]


def listed_packages(project: Project) -> list[SystemClaim]:
    claims = [
        SystemClaim(name, Location((*project.manifests, project.path)[0])) for name in project.settings.system_packages
    ]
    for name in (*_LISTS, *_DOCKERFILES):
        path = paths.join(project.path, name)
        if paths.holds(project.tree.files, path):
            text = read_text(project.tree.root, path)
            found = _listed(text) if name in _LISTS else _installed_by_dockerfile(text)
            claims += [SystemClaim(name, Location(path, line)) for name, line in found if name not in _TOOLCHAINS]
    return claims


def _listed(text: str) -> Iterator[tuple[str, int]]:
    for number, line in enumerate(text.split("\n"), 1):
        for word in line.partition("#")[0].lower().split():
            if package := _PACKAGE.fullmatch(word):
                yield package[1], number


def _installed_by_dockerfile(text: str) -> Iterator[tuple[str, int]]:
    from depgap.static.formats.dockerfile import instructions_in

    for instruction in instructions_in(text):
        # A heredoc keeps its comments. Spaces in their place keep the offsets true.
        script = re.sub(r"(?m)^[ \t]*#.*\n", lambda comment: " " * len(comment[0]), instruction.text)
        for command in _INSTALL.finditer(script):
            for word in _WORD.finditer(script, *command.span(1)):
                if package := _PACKAGE.fullmatch(word[0].strip("\"'")):
                    yield package[1], instruction.line_at(word.start())
