"""The Debian packages that a dependency's failed build from source lacked."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from depgap.static.debian import contents, development
from depgap.static.debian.declared import system_claims
from depgap.static.knowledge.tables import Lookup, Names, Patterns, Rows
from depgap.static.model.findings import FailedBuild
from depgap.static.model.project import Project
from depgap.tracer.trace.observation import Verdict


class Complaint(NamedTuple):
    reason: str
    kind: str
    pattern: str


_COMPILERS = Names("debian/builds", "compilers")
_COMPLAINTS = Rows("debian/builds", "complaints", Complaint)
_LIBRARY_TOO_OLD = Patterns("debian/builds", "library-too-old")
_OTHER_PLATFORMS = Patterns("debian/builds", "other-platforms")
_PROGRAMS = Lookup("debian/builds", "programs")
_LAST_LINES = 400


def with_build_packages(
    verdict: Verdict, lines: Sequence[str], project: Project, table: Mapping[str, Sequence[str]]
) -> Verdict:
    """`verdict` blames the one package whose build printed the lines. `table` has what well-known ones need."""
    finding, lines = verdict.findings[0], lines[-_LAST_LINES:]
    if any(map(_OTHER_PLATFORMS.search, lines)):
        return replace(verdict, findings=(replace(finding, hint="it is for another platform than the room's Linux"),))
    declared = {claim.name for claim in system_claims(project)}
    lacking = [name for name in table.get(finding.package or "", ()) if name not in declared]
    # Builds also look for optional libraries in vain. The one that stopped it comes last.
    lacking = lacking or [name for name in _complained_of(lines) if name not in declared][-1:]
    if lacking:
        lacking += [name for name in _COMPILERS if name not in declared]
        finding = replace(
            finding,
            message=f"{finding.message.rstrip('.')}; the build needs the Debian packages {', '.join(lacking)}",
            hint=f"add {' '.join(lacking)} to apt.txt, or to `system-packages` in the settings",
        )
    if below := _first_release_too_new(lines):
        finding = replace(finding, hint=f"require {finding.package}<{below}, which fits Debian's library")
    return replace(verdict, findings=(replace(finding, detail=FailedBuild(tuple(lacking), below)),))


def _complained_of(lines: Sequence[str]) -> Iterator[str]:
    for line in lines:
        for row in _COMPLAINTS:
            if found := re.search(row.pattern, line[:500]):
                owners = map(development.usual_name, _owners(row.kind, found[1])[:1])
                yield from filter(contents.is_package, owners)


def _owners(kind: str, name: str) -> Sequence[str]:
    if kind == "program":
        package = contents.package_of_program(name) if contents.names_a_program(name) else None
        return _PROGRAMS.get(name) or ([package] if package else [])
    search: dict[str, Callable[[str], Sequence[str]]] = {
        "header": development.with_header,
        "library": development.with_library,
        "pkg-config": development.with_pkg_config,
        "cmake": development.with_cmake_config,
    }
    return search[kind](name)


def _first_release_too_new(lines: Sequence[str]) -> str:
    found = next(filter(None, (re.search(row.pattern, line) for row in _LIBRARY_TOO_OLD for line in lines)), None)
    return f"{found[1]}.{int(found[2]) + 1}" if found else ""
