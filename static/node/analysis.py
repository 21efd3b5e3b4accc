"""Puts a Node project's claims, imports and mentions together."""

import re
from collections.abc import Iterator
from dataclasses import replace

from depgap.static import paths
from depgap.static.knowledge.plugins import PluginRow, find_host
from depgap.static.knowledge.tables import Names, Rows
from depgap.static.ignore_comments import ignores_in
from depgap.static.model.findings import Finding, unreadable_source
from depgap.static.model.project import Analysis, Project, RuntimeFacts
from depgap.static.model.records import Mention, in_order
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.imports import NodeImports
from depgap.static.node.layout import Layout, layout_of
from depgap.static.node.mentions import Search
from depgap.static.node.neighbours import imported_by_members
from depgap.static.node.outside import ExternalCode
from depgap.static.node.sources import COMPONENTS, SCRIPTS, NodeSources, is_source
from depgap.static.node.specifiers import BUILT_INS, subject_of_types
from depgap.static.node.stale_lock import lock_findings
from depgap.static.node.unseen import unseen_use
from depgap.static.node.versions import node_version
from depgap.static.node.workspace import manager_of
from depgap.static.text import text_or_nothing

_POLYFILLS = Names("node/packages", "polyfills")
_PLUGINS = Rows("node/plugins", "plugins", PluginRow)


def read_project(project: Project, seen: RuntimeFacts) -> Analysis:
    layout = layout_of(project, seen.entry_files)
    manifest, catalog = layout.manifest, NodeCatalog(layout, seen.installed)
    imports = NodeImports(layout, catalog)
    for file in layout.shipped.files:
        imports.add_source(file)
    imports.add_scripts()
    imports.add_configuration()
    imports.add_seen(seen.imports)

    mentions = [mention for mention in imports.mentions if mention.package in manifest.names]
    # A peer states what the package works with, and an inherited claim is judged in the manifest that makes it.
    stated = [claim for claim in manifest.claims if claim.group == "peerDependencies"]
    mentions += [Mention(claim.name, "setting", claim.location) for claim in (*stated, *imports.inherited.values())]
    imported = {site.package for site in imports.found if site.package}
    used = imported | {mention.package for mention in mentions}
    idle = {name for name in manifest.names - used if subject_of_types(name) not in used}
    remarks, doubts = _about_built_ins(layout, idle)
    outside = ExternalCode(layout)
    mentions += Search(layout, catalog, idle - remarks.keys()).mentions()
    used |= {mention.package for mention in mentions if mention.kind != "string"}
    mentions += _in_adopted_files(layout, outside, catalog, idle - used - remarks.keys())
    used |= {mention.package for mention in mentions if mention.kind != "string"}
    idle -= used

    loaded = {site.package for site in imports.found if site.package and site.guard != "typing"}
    packages = catalog.with_relations(catalog.closure([*manifest.names, *imports.inherited, *imported]), loaded, idle)
    for name in imports.inherited:
        packages[name] = replace(packages[name], serves=tuple(filter(None, [subject_of_types(name)])))
    if unexplained := idle - remarks.keys():
        doubts.update(_doubts(layout, outside, catalog, imports, unexplained, used & manifest.names))
    overridden = _overridden(layout) & {site.package for site in imports.found if site.shipped}
    claims = [claim for claim in manifest.claims if claim.name not in overridden or claim.scope == "dev"]
    sources = NodeSources.of(project.tree)
    commented = sorted(sources.commented.intersection(layout.shipped.files))
    return Analysis(
        project,
        (*claims, *imports.inherited.values()),
        tuple(imports.found),
        in_order(mentions),
        dict(sorted(packages.items())),
        (
            *_unreadable(layout, sources),
            *(lock_findings(layout.lock, manifest, layout.workspace) if layout.lock else ()),
        ),
        tuple(found for f in commented for found in ignores_in(f, text_or_nothing(project.tree.root, f), str)),
        remarks,
        {name: f"remove {name} from devDependencies, which npm lets override dependencies" for name in overridden},
        flat=False,
        language_version=node_version(project, (manifest, layout.workspace.root)),
        doubts=doubts,
    )


def _in_adopted_files(layout: Layout, outside: ExternalCode, catalog: NodeCatalog, idle: set[str]) -> list[Mention]:
    """Reads the project again with its excluded, linked and shared files, and keeps only their use of packages."""
    if not idle or not outside.adopted:
        return []
    project = layout.project
    wider = layout_of(replace(project, files=tuple(sorted((*project.files, *outside.adopted)))))
    imports = NodeImports(wider, catalog)
    for file in outside.adopted:
        if is_source(project.tree, file):
            imports.add_source(file)
    imported = {site.package: site.location for site in imports.found if site.package in idle and site.package}
    found = [Mention(name, "compile", place) for name, place in imported.items()]
    return found + Search(wider, catalog, idle - imported.keys()).mentions()


def _overridden(layout: Layout) -> set[str]:
    """Listed for run time and for development, so that `npm install --omit=dev` leaves it out."""
    manifest = layout.manifest
    twice = manifest.strings("dependencies").keys() & manifest.strings("devDependencies").keys()
    is_npms = twice and not layout.is_installed_by_others and manager_of(layout.project.tree, layout.workspace) == "npm"
    return twice if is_npms else set()


def _about_built_ins(layout: Layout, idle: set[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The remarks and the doubts on packages that have the name of one of Node's modules."""
    manifest = layout.manifest
    is_library = layout.is_installed_by_others and not manifest.commands
    for_browsers = is_library or "browser" in manifest.data or layout.shipped.bundlers
    polyfills = idle & _POLYFILLS if for_browsers else set()
    shadowed = (idle & BUILT_INS) - polyfills
    return (
        {name: f"{name} is built into Node, whose own module is always loaded first" for name in shadowed},
        dict.fromkeys(polyfills, "Node has its own, but a build for the browser may take this one"),
    )


def _doubts(
    layout: Layout, outside: ExternalCode, catalog: NodeCatalog, imports: NodeImports, idle: set[str], used: set[str]
) -> Iterator[tuple[str, str]]:
    for_runtime = idle.intersection(layout.manifest.strings("dependencies"))
    hoisted = imported_by_members(layout, for_runtime)
    beneath = {
        need: name for name in sorted(imports.built_in if for_runtime else ()) for need in catalog.closure([name])
    }
    elsewhere = dict(outside.doubts(idle))
    members = {member.name for member in layout.workspace.members if layout.workspace.root is layout.manifest}
    unseen = unseen_use(layout, outside)
    for name in sorted(idle):
        subject = subject_of_types(name)
        if name in layout.manifest.strings("optionalDependencies"):
            yield name, "an optional dependency, which another package may load where it installs"
        elif place := next((place for stem, place in imports.stems if name.startswith(stem)), None):
            yield name, f"may be the computed name at {place}"
        elif name in hoisted:
            yield name, f"imported at {hoisted[name]}, which does not declare it and may find this copy"
        elif name in elsewhere:
            yield name, elsewhere[name]
        elif name in members:
            yield name, "a member of this workspace, which the root lists to link it and its commands"
        elif reason := _picked_up(name, used, layout.manifest.name):
            yield name, reason
        elif name in for_runtime and name in beneath:
            yield name, f"required by {beneath[name]}, which the build takes in"
        elif subject and subject not in layout.manifest.names:
            yield name, "types that the compiler includes without an import"
        elif host := catalog.likely_host(name, used):
            yield name, f"may be a peer of {host}; a lock file or `depgap run` would tell"
        elif unseen:
            yield name, unseen


def _picked_up(name: str, used: set[str], own_name: str) -> str | None:
    own = re.escape(paths.name_of(own_name))
    if own and re.search(rf"(^|[@/]){own}[-/](plugin|theme|addon|extension|adapter|preset|contrib)s?-", name):
        return "named as one of this project's plug-ins, which it may find by that prefix"
    found = find_host(_PLUGINS, name, used)
    return " ".join(found) if found else None


def _unreadable(layout: Layout, sources: NodeSources) -> Iterator[Finding]:
    for file in sorted(sources.faults.keys() & set(layout.shipped.files)):
        if file.endswith(SCRIPTS + COMPONENTS) and file not in layout.shipped.borrowed:
            yield unreadable_source(file, sources.faults[file], shipped=file in layout.shipped)
