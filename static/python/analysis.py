"""Puts a Python project's claims, imports and mentions together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.model.project import Analysis, Project, RuntimeFacts
from depgap.static.model.records import Claim, Import, Mention, Requirement, in_order
from depgap.static.python import stdlib
from depgap.static.python.brings import framework_api, with_incidental_members
from depgap.static.python.catalog import PythonCatalog
from depgap.static.python.context import PythonContext
from depgap.static.python.imports import PythonImports
from depgap.static.python.kept_claims import is_for_an_older_python, reasons_to_keep
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.mistakes import with_mistakes
from depgap.static.python.needs.find import ImpliedNeeds
from depgap.static.python.resolve import STDLIB
from depgap.static.python.unproven import find_unproven
from depgap.static.python.unsure_imports import (
    Doubts,
    absent_own_modules,
    from_python_2,
    likely_providers,
    may_be_for_python_2,
)


def read_project(project: Project, facts: RuntimeFacts) -> Analysis:
    context = PythonContext(project, facts)
    stated, claims, catalog = context.declared, context.declared.claims, context.catalog
    sources, shipped = context.sources, context.shipped
    imports = PythonImports(context)

    imported = {site.package for site in imports.found if site.package}
    packages = catalog.closure([*claims, *map(Requirement, sorted(imported))])
    for name in (packages.keys() & stated.opaque) - imported:
        packages[name] = replace(packages[name], modules=None)
    if any(claim.extras for claim in claims):
        packages = {name: with_incidental_members(package) for name, package in packages.items()}
    implied = ImpliedNeeds(context, imports.found, imports.roles.reach).find()
    unused = [claim for claim in claims if claim.scope != "build" and claim.name not in imported]
    remarks = dict(_remarks(context, unused, imports.found))
    mentions: list[Mention] = list(imports.twins.values())
    ignores = sources.ignores(
        project, sources.own, [path for path in stated.sources if paths.holds(project.tree.files, path)]
    )
    # Only --strict judges the other scopes, and only an ignore can tell what it would find.
    every_scope = facts.every_site or project.settings.strict or ignores or project.settings.ignores
    doubts: dict[str, str] = {}
    unproven: dict[str, str] = {}
    if unused and (every_scope or _any_unexplained(claims, imported, catalog)):
        from depgap.static.python.indirect_use import IndirectUse

        sought = [claim for claim in unused if claim.name not in remarks and claim.name not in imports.twins]
        if not every_scope:
            sought = _relevant_to_run_time(sought, unused, catalog)
        hidden = remarks.keys() & context.resolver.shadows.keys()
        indirect = IndirectUse(context, imported)
        indirect.search(sought)
        for name in indirect.used_despite_a_namesake(hidden) if hidden else ():
            del remarks[name]
        mentions += indirect.mentions.values()
        doubts = dict(reasons_to_keep(context, sought, imported, packages)) | indirect.doubts
        if not facts.installed:
            used = imported.union(mention.package for mention in mentions if mention.kind != "string")
            found = find_unproven(context, used, packages)
            unproven = {name: why for name, why in found.items() if name not in remarks}

    suspects = dict(likely_providers(imports.found, unused))
    doubts |= {name: f"it may provide {module}, which is imported" for module, name in suspects.items()}
    for name, file in context.resolver.shadows.items():
        doubts.setdefault(name, f"the project's own {file} may be imported in its place")
        if "/" in file:  # which folders are on the path depends on how it is started
            unproven[name] = "it may be declared for what it brings, or for another way to start"
    unproven |= {
        one.name: "its marker may keep it to older Pythons" for one in unused if one.marker and one.name in remarks
    }
    old = dict(from_python_2(imports.found))
    if remarks and (old or may_be_for_python_2(context)):
        unproven |= dict.fromkeys(remarks, "the project may still run on Python 2")
    unsure = Doubts(context, imports.found)
    analysis = Analysis(
        project,
        claims,
        tuple(unsure.on_imports(suspects, old)),
        in_order(mentions),
        dict(sorted(packages.items())),
        (*stated.findings, *sources.findings(sources.own, shipped.__contains__)),
        ignores,
        remarks,
        undeclarable=old | dict(absent_own_modules(imports.found)),
        doubts=doubts,
        unproven=unproven,
        shipped_files=tuple(file for file in sources.own if file in shipped),
        claims_complete=stated.complete,
        language_version=stated.python_version or stated.requires_python,
        oldest_version=stdlib.supported_versions(stated.requires_python, context.pinned_version)[0],
        implied=tuple(unsure.on_needs(implied)),
        framework_api=framework_api(imported - {claim.name for claim in claims if claim.scope == "runtime"}, claims),
    )
    return with_mistakes(context, analysis)


def _any_unexplained(claims: Sequence[Claim], imported: set[str], catalog: PythonCatalog) -> bool:
    """Whether a run-time claim is neither imported nor the pin of one that is."""
    runtime = [claim for claim in claims if claim.scope == "runtime"]
    pinned = catalog.closure(claim for claim in runtime if claim.name in imported)
    return any(claim.name not in imported and claim.name not in pinned for claim in runtime)


def _relevant_to_run_time(sought: list[Claim], unused: list[Claim], catalog: PythonCatalog) -> list[Claim]:
    """The unused run-time claims, and the others whose use could explain one."""
    names = {claim.name for claim in unused if claim.scope == "runtime"}
    related = {subject for name in names if (package := catalog.get(name)) for subject in package.serves} | names

    def may_explain(claim: Claim) -> bool:
        if claim.scope == "dev":  # its requirements come with it, and its backends do not
            return (package := catalog.get(claim.name)) is not None and not names.isdisjoint(package.backends)
        brought = catalog.closure([claim])
        return not related.isdisjoint(brought) or any(names.intersection(one.backends) for one in brought.values())

    return [claim for claim in sought if claim.name in names or (claim.scope != "runtime" and may_explain(claim))]


def _remarks(context: PythonContext, unused: list[Claim], imports: list[Import]) -> Iterator[tuple[str, str]]:
    """Why a declared package can never load."""
    spelled = {normalise(site.module) for site in imports if site.origin == "stdlib"} if unused else set()
    for claim in unused:
        # conda's zlib and readline are C libraries.
        if is_for_an_older_python(context, claim) or claim.name in context.declared.opaque:
            continue
        package = context.catalog.get(claim.name)
        modules = (package and package.modules) or (claim.name.replace("-", "_"),)
        is_shadowed = all(context.resolver.standard(module.partition(".")[0]) is STDLIB for module in modules)
        if claim.name in spelled or (is_shadowed and not claim.marker and not (package and package.start_up_file)):
            what = claim.name if claim.name in spelled or len(modules) > 1 else modules[0]
            yield claim.name, f"{what} is part of the standard library, which is always imported first"
        elif (file := context.resolver.shadows.get(claim.name)) and not context.local.may_be_in_namespace(file):
            yield claim.name, f"the project's own {file} is imported in its place"
