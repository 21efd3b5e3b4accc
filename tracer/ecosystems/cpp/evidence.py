"""What the probes saw of a build: depfiles, the link map's cross references, and DT_NEEDED. All of it is untrusted."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from depgap.static.cpp.built import NativeBuildFacts
from depgap.static.cpp.declared import CppDeclarations
from depgap.static.debian.development import TOOLCHAIN
from depgap.static.model.project import Project
from depgap.static.paths import holds
from depgap.tracer.ecosystems.cpp.image import DebianImage
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.trace import untrusted

_PREREQUISITE = re.compile(r"(?:\\.|[^\s\\])+")
_DOWNLOADED = re.compile(r"/_deps/([^/]+)-(?:src|build)/|/([^/]+)-prefix/")
_MOST_RECORDS = 50_000
_MOST_PATHS = 500_000


@dataclass(frozen=True, slots=True)
class Binary:
    path: str  # in the room
    is_program: bool
    needs: list[str] = field(default_factory=list)


@dataclass(slots=True)
class BuildTrace:
    read: set[str] = field(default_factory=set)  # by the compiler
    linked: set[str] = field(default_factory=set)  # libraries that define a symbol which the project's objects use
    saw_links: bool = False
    binaries: list[Binary] = field(default_factory=list)

    @property
    def sonames(self) -> set[str]:
        return {soname for binary in self.binaries for soname in binary.needs}


def read_evidence(trace: Path) -> BuildTrace:
    evidence = BuildTrace(binaries=list(_binaries(untrusted.lines(trace, "binaries"))))
    for name in untrusted.names(trace, _MOST_RECORDS):
        lines = islice(untrusted.lines(trace, name), _MOST_PATHS)
        folder = next(lines, "").rstrip("\n")
        if len(evidence.read) + len(evidence.linked) > _MOST_PATHS:
            break
        if name.startswith("collect2."):
            evidence.saw_links = True
            evidence.linked.update(line.rstrip("\n") for line in lines)
        elif name.startswith("cc1"):
            evidence.read.update(islice(prerequisites(lines, folder), _MOST_PATHS))
    return evidence


def prerequisites(depfile: Iterable[str], folder: str) -> Iterator[str]:
    for line in depfile:
        for word in _PREREQUISITE.findall(line):
            if not word.endswith(":"):
                path = re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")
                yield posixpath.normpath(posixpath.join(folder, path))


def _binaries(lines: Iterable[str]) -> Iterator[Binary]:
    binary = None
    for line in islice(lines, _MOST_RECORDS):
        kind, _, name = line.rstrip("\n").partition(" ")
        if kind in ("program", "library") and name.startswith(f"{COPY}/") and name.isprintable():
            yield (binary := Binary(name, kind == "program"))
        elif kind == "needs" and binary:
            binary.needs.append(name)


def as_built(
    evidence: BuildTrace, project: Project, declared: CppDeclarations, image: DebianImage, claimed: Iterable[str]
) -> NativeBuildFacts:
    """`claimed` are the Debian packages that were installed for the claims."""
    inside = {path for path in evidence.read if path.startswith(f"{COPY}/")}
    own = {path for path in inside if holds(project.tree.files, path[len(COPY) + 1 :])}
    fetched = {dependency.claim.name for dependency in declared.dependencies if dependency.want.kind == "fetch"}

    def download_of(path: str) -> str | None:
        folder = _DOWNLOADED.search(path)
        name = folder and (folder[1] or folder[2]).lower()
        return name if name in fetched else None

    libraries = image.libraries_of(claimed)

    def development(packages: Iterable[str]) -> set[str]:
        return {name for package in packages for name in libraries.get(package, [package])} - {TOOLCHAIN}

    headers = image.owners(evidence.read - inside)
    needed = development(image.owners_of_sonames(evidence.sonames))
    # Another compiler's links are not seen, so all that it linked has to count.
    used = development(image.owners(evidence.linked).values()) if evidence.saw_links else needed
    used |= set(headers.values()) - {TOOLCHAIN}
    return NativeBuildFacts(
        compiled=frozenset(path[len(COPY) + 1 :] for path in own),
        debian_headers=headers,
        brought_headers={path: download_of(path) for path in inside - own},
        used=frozenset(used),
        overlinked=frozenset(needed - used),
    )
