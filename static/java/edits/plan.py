"""Decides what a Java project declares for a missing artifact, and hands the change to its build tool's editor."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

from depgap.static.editor import Editor
from depgap.static.formats.document import Documents
from depgap.static.graph import reachable
from depgap.static.java import table
from depgap.static.java.catalog import closure, is_starter
from depgap.static.java.edits import gradle, pom, versions
from depgap.static.java.module import COMPILE_ONLY
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.versions import fitting_version
from depgap.static.model.changes import Add, CannotEdit, PackageChange, Remove
from depgap.static.model.project import Analysis, Project
from depgap.static.model.records import Package


def edit(analysis: Analysis, documents: Documents, change: PackageChange) -> None:
    if not isinstance(change, Add | Remove):
        raise CannotEdit("in a Java project, depgap only adds and removes dependencies")
    build = MultiModuleBuild(analysis.project)
    editor = (pom.PomEditor if build.own.tool == "maven" else gradle.GradleEditor)(analysis, build, documents)
    if isinstance(change, Remove):
        editor.remove(change.name)
        return
    if ":" not in change.name:
        raise CannotEdit(f"{change.name} is not of the form group:artifact")
    claims = [one for one in analysis.claims if one.name == change.name and one.scope in ("runtime", "dev")]
    is_compiled_against = any(site.package == change.name and site.shipped for site in analysis.imports)
    # The compiler does not see what is declared for the run alone.
    unseen = ("runtime", "runtimeOnly") if is_compiled_against else ()
    narrow = [one for one in claims if one.scope == "dev" or one.group in unseen]
    if not claims or (change.scope != "dev" and narrow == claims):
        editor.add(change, narrow)


def _choices(name: str, modules: Sequence[str], analysis: Analysis) -> Iterator[Add]:
    """A bare part of Spring compiles, and then runs without what its starter would have brought."""
    providers = [name, *(other for module in modules for other in table.providers(module))]
    further = [other for module in modules for other in table.further_providers(module)]
    # What only the tests bring in is as good as absent. What is declared for them is moved.
    present = {*closure((claim.name for claim in analysis.claims if claim.scope != "dev"), analysis.packages)}
    present.update(claim.name for claim in analysis.claims)
    if MultiModuleBuild(analysis.project).own.boot and name not in present:
        needed = {site.package for site in analysis.imports if site.package and site.shipped}
        needed.update(need.packages[0] for need in analysis.implied if present.isdisjoint(need.packages))
        if name in needed or name not in analysis.packages:
            starters = _starters_with(providers, {name, *needed} - present)
            # Another library may bring in all of a starter but the server, whose API alone is then missing.
            servers = [other for other in providers if other != name]
            yield from map(Add, (starters or _starters_with(servers, needed))[:1])
        yield from map(Add, filter(is_starter, further))
    if group := _group_of_hosts(name, analysis):
        yield Add(name, group=group)
    yield from map(Add, providers)
    yield from (Add(other) for other in further if not is_starter(other))


def _group_of_hosts(name: str, analysis: Analysis) -> str:
    """If only optional or compile-only artifacts bring it in, the ordinary scope would force it on every user."""
    claims = [claim for claim in analysis.claims if claim.scope == "runtime"]
    hosts = [claim for claim in claims if name in closure([claim.name], analysis.packages)]
    if not hosts or any(claim.name == name for claim in analysis.claims):
        return ""
    module = MultiModuleBuild(analysis.project).own
    # With Spring Boot, it is the development tools that are optional, and they bring in the framework itself.
    optional = () if module.boot else module.optional
    kept = [claim for claim in hosts if claim.group not in COMPILE_ONLY]
    if not kept:
        return hosts[0].group or ""
    return pom.OPTIONAL if all(claim.name in optional for claim in kept) else ""


def _starters_with(providers: Sequence[str], missing: Set[str]) -> list[str]:
    """The largest first, since a starter that another missing artifact calls for may bring this one too."""
    wanted = filter(None, map(table.starter_for, missing))
    contents = {one: reachable([one], lambda other: table.requires(other) or ()) for one in wanted}
    fitting = (one for one in contents if any(name in contents[one] for name in providers))
    return sorted(fitting, key=lambda one: (-len(contents[one]), one))


def _is_managed_from_outside(project: Project) -> bool:
    build = MultiModuleBuild(project)
    return pom.has_outside_manager(project) if build.own.tool == "maven" else gradle.has_platform(build)


def _to_verify(change: Add, analysis: Analysis, packages: Mapping[str, Package]) -> Add:
    return replace(change, version=fitting_version(change.name, analysis.claims, packages))


EDITOR = Editor(
    edit,
    choices=_choices,
    to_verify=_to_verify,
    for_good=versions.for_good,
    ranges=versions.ranges,
    is_managed_from_outside=_is_managed_from_outside,
    lock_names=r"lockfile\.json|dependencies-lock\.json|gradle\.lockfile",
)
