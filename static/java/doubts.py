"""Why removing an artifact that nothing names could still break the build or the start."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from functools import partial

from depgap.static import paths
from depgap.static.extra_files import leaves_tree
from depgap.static.java import table
from depgap.static.java.catalog import closure, is_starter
from depgap.static.java.descriptor import SUFFIXES
from depgap.static.java.module import API, COMPILE_ONLY, FOR_THE_RUN_ALONE, Module
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.source import without_comments
from depgap.static.knowledge.tables import Names, Patterns
from depgap.static.model.records import Claim, Import, Location, Package

_USUAL_HOSTS = Names("java/packages", "usual-hosts")
_PACKS = Names("java/builds", "packing-plugins")
_LOADS_ANYTHING = Patterns("java/loaders", "loads-anything")
_LOADS_SERVICES = Patterns("java/loaders", "loads-services")
_SCANS = Patterns("java/loaders", "scans")
_IS_FOUND = Patterns("java/loaders", "found-by-scan")
_PACKAGE = re.compile(r"(?<![\w.])[a-z]\w*(?:\.[a-z]\w*)+")


def sole_suppliers(
    claims: Sequence[Claim], unused: Sequence[str], used: Set[str], packages: Mapping[str, Package]
) -> Iterator[tuple[str, str]]:
    """Unused themselves, but what they bring in is used, and comes with nothing else that is."""
    starters = {claim.name for claim in claims if claim.name in packages and packages[claim.name].modules == ()}
    kept = closure((c.name for c in claims if c.name in used | starters and c.scope != "dev"), packages)
    for name in unused:
        if needed := next((one for one in closure([name], packages) if one in used and one not in kept), None):
            yield name, f"not used itself, but it brings in {needed}, which is; declare that before removing it"


def possible_suppliers(
    unused: Iterable[str], unsettled: Location | None, packages: Mapping[str, Package]
) -> Iterator[tuple[str, str]]:
    """Those that bring in what is not known, where an import at `unsettled` has no known provider."""
    for name in unused if unsettled else ():
        if any(one not in packages or packages[one].requires is None for one in closure([name], packages)):
            yield name, f"it may bring in what {unsettled} imports"


def from_the_build(build: MultiModuleBuild, unused: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Code that this audit does not see may use it."""
    users = [*build.children, *build.dependents]
    generator = next(filter(None, (module.generator for module in (build.own, *build.children))), None)
    for name in unused:
        if generator:
            yield name, f"the source that {generator} generates may use it"
        elif is_starter(build.own.name):
            yield name, "a starter declares it for the projects that use the starter"
        elif users and not table.has_trait(name, "util"):
            yield name, f"{users[0].name} gets it from here, and may find it at run time"


def from_the_table(
    unused: Sequence[str], in_use: Iterable[str], present: Iterable[str], imports: Sequence[Import]
) -> Iterator[tuple[str, str]]:
    """Before a build, only the table can tell what may be found at run time. What it lacks may be a host."""
    if not unused:
        return
    hosts = [name for name in in_use if table.has_trait(name, "host")]
    host = min(hosts, key=lambda name: name not in _USUAL_HOSTS, default=None)
    host = host or next((name for name in present if name not in table.ARTIFACTS), None)
    uses_sql = any(site.module.startswith(("java.sql", "javax.sql")) for site in imports)
    for name in unused:
        artifact = table.ARTIFACTS.get(name)
        if artifact is None or "util" in artifact.traits:
            continue
        if (uses_sql or host) and table.DRIVERS.selecting([name]):
            yield name, "a JDBC driver, which a URL picks at run time"
        elif "found" in artifact.traits:
            yield name, "it is found at run time without being named"
        elif host:
            yield name, f"{host} may pick it up from the class path"


def from_the_source(
    build: MultiModuleBuild, unused: Sequence[Claim], packages: Mapping[str, Package], unbuilt: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Unread source, and code that finds classes at run time. `unbuilt` are those whose jars no build has shown."""
    if not unused:
        return
    users = [build.own, *build.children]
    shipped = [file for module in users for file in _for_run_time(build, module)]
    unread = next((reason for module in users for reason in _unread(build, module)), None)
    anything, service, scan = (
        _first(build, shipped, patterns) for patterns in (_LOADS_ANYTHING, _LOADS_SERVICES, _SCANS)
    )
    if not build.children and not build.all_sources(build.own):
        unread = unread or "a module with no source gathers it, as for a distribution or a report"
    scanned = _scanned_packages(build, shipped) if scan else ()
    for claim in unused:
        name = claim.name
        reasons = [unread]
        if claim.scope != "dev" and claim.group not in COMPILE_ONLY:
            if claim.group in FOR_THE_RUN_ALONE and not table.DRIVERS.selecting([name]):
                reasons.append("it is declared for run time alone, where it is found without being named")
            if claim.group == API and build.siblings:
                reasons.append("it is declared as `api`, for the modules that use this one")
            reasons += [*_in_sibling(build, claim, packages), anything]
            if not table.has_trait(name, "util") and name not in build.namesakes:
                held = (packages[name].modules or ()) if name in packages else ()
                reasons.append(scan if any(f"{package}.".startswith(scanned) for package in held) else None)
                reasons.append(service if name in unbuilt else None)
        if reason := next(filter(None, reasons), None):
            yield name, reason


def _for_run_time(build: MultiModuleBuild, module: Module) -> list[str]:
    """The shipped source, and what an exclusion or a link keeps out of that."""
    tests = paths.join(module.folder, "src/test")
    return [*build.shipped(module), *(file for file in build.extra_sources(module) if not paths.is_within(file, tests))]


def _unread(build: MultiModuleBuild, module: Module) -> Iterator[str]:
    yield from build.scans.doubts(build.all_sources(module))
    for folder in module.other_folders:
        if leaves_tree(build.tree, folder):
            yield f"the build takes in {folder}, which is outside the audited folder and may use it"
        elif "$" in folder and not re.search("(?i)build|generated|target", folder):
            yield f"the build takes in {folder}, whose place is computed and which may use it"


def _in_sibling(build: MultiModuleBuild, claim: Claim, packages: Mapping[str, Package]) -> Iterator[str | None]:
    """What another module of the build adds to a program that names none of its classes."""
    if claim.name not in build.namesakes:
        return
    yield from (f"{plugin} packs it for code that is loaded later" for plugin in build.own.plugins if plugin in _PACKS)
    for name in closure([claim.name], packages):
        for module in build.namesakes.get(name, ()):
            if not module.is_wholly_read:
                yield f"it may bring in more than {module.manifest} shows"
            yield _first(build, _for_run_time(build, module), _IS_FOUND)
            for file in build.all_files(module):
                if "src/main/" in file and "src/main/java/" not in file and not file.endswith(SUFFIXES):
                    yield f"it puts {file} on the class path"
        if name not in build.namesakes and not table.has_trait(name, "util"):
            yield f"it brings in {name}, which may be found at run time"


def _scanned_packages(build: MultiModuleBuild, files: Sequence[str]) -> tuple[str, ...]:
    """The packages of the classes that start a scan, and those that they name, each with a closing dot."""
    found = []
    for file in files:
        if _first(build, [file], _SCANS):
            scanned = build.scan(file)
            found += [scanned.package, *(name for text, _ in scanned.strings for name in _PACKAGE.findall(text))]
    return tuple(f"{package}." for package in found)


def _first(build: MultiModuleBuild, files: Sequence[str], patterns: Patterns) -> str | None:
    for file in files:
        if reason := build.tree.remembered((file, patterns.name), partial(_reason_in, build, file, patterns)):
            return reason
    return None


def _reason_in(build: MultiModuleBuild, file: str, patterns: Patterns) -> str | None:
    text = build.text(file)
    for row in patterns:
        # Taking the comments out is slow, so only a file that seems to match pays for it.
        if re.search(row.pattern, text) and (found := re.search(row.pattern, without_comments(text))):
            return row.reason.format(Location.in_text(file, found.string, found.start()))
    return None
