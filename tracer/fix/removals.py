"""Why a package that a run passed without may be needed all the same. A run takes only some of a program's paths."""

import re
from collections.abc import Iterable, Iterator, Set

from depgap.static import paths
from depgap.static.editor import editor_of
from depgap.static.model.project import Project
from depgap.static.model.records import Claim, Location, Package, Requirement
from depgap.static.text import text_or_nothing
from depgap.tracer.compare.graph import brought_in, needs_of
from depgap.tracer.repair.verifier import Verification

_HISTORY = re.compile(r"(?i)change(s|log)|history|news|licen[cs]e|notice|third.party")


def why_unsure(name: str, project: Project, before: Verification, after: Verification) -> str:
    """`after` is the run without it. If `before` did not install, the lock and the tables say what it would have."""
    analysis = before.audit.analysis
    installed = {package.name: package for package in before.packages}
    package = installed.get(name) or analysis.packages.get(name) or Package(name, "table")
    brought = brought_in([Requirement(name), *needs_of(one for one in analysis.claims if one.name == name)], installed)
    reasons = (
        *_started_from_outside(package, project),
        *_wanted_by_others(name, brought.keys(), before, after),
        *_named_in_files(package, project, analysis.claims),
    )
    return next(iter(reasons), "")


def _started_from_outside(package: Package, project: Project) -> Iterator[str]:
    if package.commands and not editor_of(project).is_library(package.name):
        yield f"people or a deployment may run its command {package.commands[0]}"


def _wanted_by_others(name: str, brought: Set[str], before: Verification, after: Verification) -> Iterator[str]:
    """It counts with all that goes with it, since it may be declared for the sake of that."""
    staying = {package.name: package for package in after.observation.installed or ()}
    gone = {name} | (brought - staying.keys())

    def called(other: str) -> str:
        return "it" if other == name else f"{other}, which only it brings in"

    analysis = before.audit.analysis
    if name in staying and analysis.flat and any(claim.name == name and claim.exact for claim in analysis.claims):
        needing = (host.name for host in staying.values() if any(need.name == name for need in host.requires or ()))
        yield from (f"it is the pin for {host}, which stays and requires it" for host in needing)
    loaded = {load.name for load in (*(before.observation.runtime or ()), *before.observation.further_use)}
    yield from (f"the run with it loaded {called(other)}" for other in sorted(gone & loaded - staying.keys()))
    for host in staying.values():
        required = {need.name for need in host.requires or ()} & staying.keys()
        yield from (f"{host.name} can use {called(one)}" for one in host.backends if one in gone - required)
    for other, host_name in after.observation.still_named:
        if other in gone:
            yield f"the code of {host_name} names {called(other)}"
    for package in before.packages:
        hosts = sorted(staying.keys() & package.serves) if package.name in gone else []
        yield from (f"{host} may find, as a plug-in, {called(package.name)}" for host in hosts)
    in_use = loaded | {site.package for site in analysis.imports}
    for other in sorted(brought - gone) if before.is_installed else ():
        old, new = before.versions.get(other), after.versions.get(other)
        if old != new and (other in in_use or analysis.flat):
            yield f"without it {other} goes from {old} to {new}"


def _named_in_files(package: Package, project: Project, claims: Iterable[Claim]) -> Iterator[str]:
    """In any file and any way, also those that no reader knows. Of a guide, only the blocks of code count."""
    editor = editor_of(project)
    lists = {*project.manifests, *editor.other_locks(project), *(claim.location.path for claim in claims)}
    lists.update(path for manifests in project.neighbours.values() for path in manifests)
    words = {package.name.rpartition(":")[2], *(package.modules or ())}
    pattern = re.compile(rf"(?i)(?<![\w-])(?:{'|'.join(map(re.escape, sorted(words)))})(?![\w-])")
    for path in project.files:
        file = paths.name_of(path)
        if path in lists or re.fullmatch(editor.lock_names, file) or _HISTORY.fullmatch(file.partition(".")[0]):
            continue
        text = text_or_nothing(project.tree.root, path)
        for found in pattern.finditer(text) if "\0" not in text else ():
            if not file.endswith(".md") or text.count("```", 0, found.start()) % 2:
                yield f"{Location.in_text(path, text, found.start())} names it"
                return
