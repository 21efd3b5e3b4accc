"""Puts a Python project's claims, imports and mentions together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.inline import inline_ignores
from depgap.static.model.findings import UNKNOWN_CLAIMS, Finding, unreadable_source
from depgap.static.model.project import Analysis, Ignore, Project, RuntimeFacts
from depgap.static.model.records import Claim, Import, Mention, Requirement, in_order
from depgap.static.python import stdlib
from depgap.static.python.catalog import PythonCatalog
from depgap.static.python.declared import Declarations
from depgap.static.python.imports import PythonImports
from depgap.static.python.local import LocalModules
from depgap.static.python.manifests.combine import declared
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.resolve import STDLIB, ModuleResolver
from depgap.static.python.shipped import ShippedModules
from depgap.static.python.sources import PythonSources
from depgap.static.text import text_or_nothing


def read_project(project: Project, seen: RuntimeFacts) -> Analysis:
    stated = declared(project)
    if seen.built_claims is not None:
        stated = _with_built_claims(stated, seen.built_claims)
    claims = stated.claims
    # An application runs on the interpreter that it names, and a library on all that it allows.
    pinned = None if stated.buildable and stated.requires_python else stated.python_version
    versions = stdlib.supported_versions(stated.requires_python, seen.language_version or pinned)

    local = LocalModules(project, stated)
    sources = PythonSources(project, local, seen.spread)
    shipped = ShippedModules(project, stated, local, sources.files, seen.entry_files)
    installed = [package for package in seen.installed if package.name != stated.name]
    catalog = PythonCatalog(stated.packages, installed, project.settings.modules)
    resolver = ModuleResolver(project, claims, catalog, local, versions, installed)
    imports = PythonImports(stated, claims, sources.files, local, resolver, shipped, versions, seen)
    imports.find()

    imported = {site.package for site in imports.found if site.package}
    packages = catalog.closure(
        [*(Requirement(claim.name, claim.extras) for claim in claims), *map(Requirement, sorted(imported))]
    )
    for name in (packages.keys() & stated.opaque) - imported:
        packages[name] = replace(packages[name], modules=None)
    idle = [claim for claim in claims if claim.scope != "build" and claim.name not in imported]
    remarks = dict(_remarks(idle, resolver, catalog, imports.found))
    mentions: list[Mention] = list(imports.twins.values())
    ignores = (*sources.ignores(), *_manifest_ignores(project, stated, sources))
    # Only --strict judges the other scopes, and only an ignore can tell what it would find.
    every_scope = seen.every_site or project.settings.strict or ignores or project.settings.ignores
    doubts: dict[str, str] = {}
    if idle and (every_scope or _any_unexplained(claims, imported, catalog)):
        from depgap.static.python.explain import Explainer

        sought = [claim for claim in idle if claim.name not in remarks and claim.name not in imports.twins]
        if not every_scope:
            sought = _bearing_on_run_time(sought, idle, catalog)
        hidden = {name for name in remarks if name in resolver.shadows}
        explainer = Explainer(project, stated, catalog, local, resolver, sources, shipped, imported)
        explainer.explain(sought)
        for name in explainer.used_despite_a_namesake(hidden) if hidden else ():
            del remarks[name]
        mentions += explainer.mentions.values()
        doubts = explainer.doubts

    return Analysis(
        project,
        claims,
        tuple(imports.found),
        in_order(mentions),
        dict(sorted(packages.items())),
        (*stated.findings, *_unreadable(project, sources, shipped)),
        ignores,
        remarks,
        undeclarable=dict(_from_python_2(imports.found)),
        doubts=doubts,
        shipped_files=tuple(file for file in sources.files if file in shipped),
        claims_complete=stated.complete,
        language_version=stated.python_version or stated.requires_python,
        oldest_version=stdlib.supported_versions(stated.requires_python, pinned)[0],
    )


def _from_python_2(imports: Sequence[Import]) -> Iterator[tuple[str, str]]:
    for site in imports:
        if site.origin == "missing" and site.package and stdlib.is_python_2_only(top := site.module.partition(".")[0]):
            yield site.package, f"{top} is a module of Python 2, so port this import to Python 3"


def _with_built_claims(stated: Declarations, built: Sequence[Claim]) -> Declarations:
    """The build's list settles a computed one. A claim that the files also show keeps its own line."""
    names = {claim.name for claim in built if claim.scope == "runtime"}
    kept = [
        replace(claim, scope="dev") if claim.scope == "runtime" and names and claim.name not in names else claim
        for claim in stated.claims
    ]
    known = {(claim.name, claim.scope) for claim in kept}
    added = [claim for claim in built if (claim.name, claim.scope) not in known and claim.name != stated.name]
    findings = tuple(finding for finding in stated.findings if finding.rule is not UNKNOWN_CLAIMS)
    return replace(stated, claims=(*kept, *added), complete=True, findings=findings)


def _any_unexplained(claims: Sequence[Claim], imported: set[str], catalog: PythonCatalog) -> bool:
    """Whether a run-time claim is neither imported nor the pin of one that is."""
    runtime = [claim for claim in claims if claim.scope == "runtime"]
    pinned = catalog.closure(Requirement(claim.name, claim.extras) for claim in runtime if claim.name in imported)
    return any(claim.name not in imported and claim.name not in pinned for claim in runtime)


def _bearing_on_run_time(sought: list[Claim], idle: list[Claim], catalog: PythonCatalog) -> list[Claim]:
    """The idle run-time claims, and the others whose use could explain one."""
    names = {claim.name for claim in idle if claim.scope == "runtime"}
    related = {subject for name in names if (package := catalog.get(name)) for subject in package.serves} | names

    def may_explain(claim: Claim) -> bool:
        if claim.scope == "dev":  # its requirements come with it, and its backends do not
            return (package := catalog.get(claim.name)) is not None and not names.isdisjoint(package.backends)
        brought = catalog.closure([Requirement(claim.name, claim.extras)])
        return not related.isdisjoint(brought) or any(names.intersection(one.backends) for one in brought.values())

    return [claim for claim in sought if claim.name in names or (claim.scope != "runtime" and may_explain(claim))]


def _remarks(
    idle: list[Claim], resolver: ModuleResolver, catalog: PythonCatalog, imports: list[Import]
) -> Iterator[tuple[str, str]]:
    """Why a declared package can never load."""
    spelled = {normalise(site.module) for site in imports if site.origin == "stdlib"} if idle else set()
    for claim in idle:
        package = catalog.get(claim.name)
        modules = (package and package.modules) or (claim.name.replace("-", "_"),)
        is_shadowed = all(resolver.standard(module.partition(".")[0]) is STDLIB for module in modules)
        if claim.name in spelled or (is_shadowed and not claim.marker and not (package and package.start_up_file)):
            what = claim.name if claim.name in spelled or len(modules) > 1 else modules[0]
            yield claim.name, f"{what} is part of the standard library, which is always imported first"
        elif file := resolver.shadows.get(claim.name):
            yield claim.name, f"the project's own {file} is imported in its place"


def _unreadable(project: Project, sources: PythonSources, shipped: ShippedModules) -> Iterator[Finding]:
    for file, reason in sources.faults.items():
        yield unreadable_source(file, reason, shipped=file in shipped)


def _manifest_ignores(project: Project, stated: Declarations, sources: PythonSources) -> Iterator[Ignore]:
    for path in stated.sources:
        if path not in sources.files and paths.holds(project.tree.files, path):
            yield from inline_ignores(path, text_or_nothing(project.tree.root, path), normalise)
