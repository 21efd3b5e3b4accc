"""Why an artifact that nothing names may be in use: source that was not read, or classes that are found at run time."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

from depgap.static import paths
from depgap.static.java import table
from depgap.static.java.catalog import closure
from depgap.static.java.descriptor import SUFFIXES
from depgap.static.java.module import COMPILE_ONLY, Module
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.source import without_comments
from depgap.static.knowledge.tables import Patterns
from depgap.static.model.records import Claim, Location, Package
from depgap.static.unlisted import leaves_tree

_LOADS_ANYTHING = Patterns("java/loaders", "loads-anything")
_LOADS_SERVICES = Patterns("java/loaders", "loads-services")
_SCANS = Patterns("java/loaders", "scans")
_IS_FOUND = Patterns("java/loaders", "found-by-scan")
_PACKAGE = re.compile(r"(?<![\w.])[a-z]\w*(?:\.[a-z]\w*)+")


def doubts(
    family: MultiModuleBuild, idle: Sequence[Claim], packages: Mapping[str, Package], unbuilt: Collection[str]
) -> Iterator[tuple[str, str]]:
    """`unbuilt` are those whose jars no build has shown."""
    if not idle:
        return
    users = [family.own, *family.children]
    shipped = [file for module in users for file in _for_run_time(family, module)]
    unread = next((reason for module in users for reason in _unread(family, module)), None)
    anything, service, scan = (_first(family, shipped, signs) for signs in (_LOADS_ANYTHING, _LOADS_SERVICES, _SCANS))
    if family.siblings and not family.children and not family.all_sources(family.own):
        unread = unread or "a module with no source gathers it, as for a distribution or a report"
    scanned = _scanned_packages(family, shipped) if scan else ()
    for claim in idle:
        name = claim.name
        reasons = [unread]
        if claim.scope != "dev" and claim.group not in COMPILE_ONLY:
            reasons += [*_in_sibling(family, claim, packages), anything]
            if not table.has_trait(name, "util") and name not in family.namesakes:
                held = (packages[name].modules or ()) if name in packages else ()
                reasons.append(scan if any(f"{package}.".startswith(scanned) for package in held) else None)
                reasons.append(service if name in unbuilt else None)
        if reason := next(filter(None, reasons), None):
            yield name, reason


def _for_run_time(family: MultiModuleBuild, module: Module) -> list[str]:
    """The shipped source, and what an exclusion or a link keeps out of that."""
    tests = paths.join(module.folder, "src/test")
    unlisted = set(family.all_sources(module)).difference(family.sources(module))
    return [*family.shipped(module), *sorted(file for file in unlisted if not paths.is_within(file, tests))]


def _unread(family: MultiModuleBuild, module: Module) -> Iterator[str]:
    for file in family.all_sources(module):
        if family.scan(file).fault:
            yield f"{file} cannot be read, and may use it"
    for folder in module.other_folders:
        if leaves_tree(family.tree, folder):
            yield f"the build takes in {folder}, which is outside the audited folder and may use it"
        elif "$" in folder and not re.search("(?i)build|generated|target", folder):
            yield f"the build takes in {folder}, whose place is computed and which may use it"


def _in_sibling(family: MultiModuleBuild, claim: Claim, packages: Mapping[str, Package]) -> Iterator[str | None]:
    """What another module of the build adds to a program that names none of its classes."""
    if claim.name not in family.namesakes:
        return
    if claim.group in ("runtime", "runtimeOnly"):
        yield "a module that is declared for run time alone, where it is found without being named"
    for name in closure([claim.name], packages):
        for module in family.namesakes.get(name, ()):
            yield _first(family, _for_run_time(family, module), _IS_FOUND)
            for file in family.all_files(module):
                if "src/main/" in file and "src/main/java/" not in file and not file.endswith(SUFFIXES):
                    yield f"it puts {file} on the class path"
        if name not in family.namesakes and not table.has_trait(name, "util"):
            yield f"it brings in {name}, which may be found at run time"


def _scanned_packages(family: MultiModuleBuild, files: Sequence[str]) -> tuple[str, ...]:
    """The packages of the classes that start a scan, and those that they name, each with a closing dot."""
    found = []
    for file in files:
        if _first(family, [file], _SCANS):
            scanned = family.scan(file)
            found += [scanned.package, *(name for text, _ in scanned.strings for name in _PACKAGE.findall(text))]
    return tuple(f"{package}." for package in found)


def _first(family: MultiModuleBuild, files: Sequence[str], signs: Patterns) -> str | None:
    for file in files:
        if reason := family.tree.remembered((file, signs.name), partial(_sign_in, family, file, signs)):
            return reason
    return None


def _sign_in(family: MultiModuleBuild, file: str, signs: Patterns) -> str | None:
    text = family.text(file)
    for sign in signs:
        # Taking the comments out is slow, so only a file that seems to match pays for it.
        if re.search(sign.pattern, text) and (found := re.search(sign.pattern, without_comments(text))):
            return sign.reason.format(Location(file, found.string.count("\n", 0, found.start()) + 1))
    return None
