"""Puts a Node project's claims, imports and mentions together."""

from dataclasses import replace

from depgap.static.model.project import Analysis, Project, RuntimeFacts
from depgap.static.model.records import Mention, in_order
from depgap.static.node.build_needs import BuildNeeds
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.doubts import find_doubts
from depgap.static.node.implied import find_implied
from depgap.static.node.imports import NodeImports
from depgap.static.node.layout import Layout, layout_of
from depgap.static.node.mentions import MentionSearch
from depgap.static.node.mistakes import with_mistakes
from depgap.static.node.other_code import OtherNodeCode
from depgap.static.node.sources import COMPONENTS, SCRIPTS, is_source
from depgap.static.node.specifiers import BUILT_INS, POLYFILLS, subject_of_types
from depgap.static.node.stale_lock import lock_findings
from depgap.static.node.tools import BUNDLERS
from depgap.static.node.unproven import find_unproven
from depgap.static.node.versions import asked_version
from depgap.static.node.workspace import manager_of


def read_project(project: Project, facts: RuntimeFacts) -> Analysis:
    layout = layout_of(project, facts.entry_files)
    manifest, catalog = layout.manifest, NodeCatalog(layout, facts.installed)
    imports = NodeImports(layout, catalog)
    for file in layout.shipped.files:
        imports.add_source(file)
    imports.doubt_guesses()
    imports.add_scripts()
    imports.add_configuration()
    imports.add_from_run(facts.imports)

    mentions = [mention for mention in imports.mentions if mention.package in manifest.names]
    # A peer states what the package works with, and an inherited claim is judged in the manifest that makes it.
    stated = [claim for claim in manifest.claims if claim.group == "peerDependencies"]
    mentions += [Mention(claim.name, "setting", claim.location) for claim in (*stated, *imports.inherited.values())]
    imported = {site.package for site in imports.found if site.package}
    implied = find_implied(layout, catalog, imports)
    used = imported | {mention.package for mention in mentions} | {name for need in implied for name in need.packages}
    unused = {name for name in manifest.names - used if subject_of_types(name) not in used}
    remarks, doubts = _about_built_ins(layout, unused)
    other = OtherNodeCode(layout)
    mentions += MentionSearch(layout, catalog, unused - remarks.keys()).mentions()
    used |= {mention.package for mention in mentions if mention.kind != "string"}
    mentions += _in_other_code(layout, other, catalog, unused - used - remarks.keys())
    used |= {mention.package for mention in mentions if mention.kind != "string"}
    unused -= used

    loaded = {site.package for site in imports.found if site.package and site.guard != "typing"}
    packages = catalog.with_relations(catalog.closure([*manifest.names, *imports.inherited, *imported]), loaded, unused)
    for name in imports.inherited:
        packages[name] = replace(packages[name], serves=tuple(filter(None, [subject_of_types(name)])))
    if unexplained := unused - remarks.keys():
        doubts.update(find_doubts(layout, other, catalog, imports, unexplained, used & manifest.names))
    # A run has seen what is installed and what loads.
    undoubted = set() if facts.installed else unexplained.intersection(manifest.strings("dependencies")) - doubts.keys()
    undoubted -= {mention.package for mention in mentions}
    undoubted = {name for name in undoubted if used.isdisjoint(packages[name].serves)}
    overridden = _overridden(layout)
    if overridden:
        running = (site for site in imports.found if site.shipped and site.guard != "typing")
        overridden &= {site.package for site in running if not layout.has_dev_packages(site.location.path)}
    claims = [claim for claim in manifest.claims if claim.name not in overridden or claim.scope == "dev"]
    scripts = (file for file in layout.shipped.files if file.endswith(SCRIPTS + COMPONENTS))
    judged = (file for file in scripts if file not in layout.shipped.foreign)
    node = asked_version("node", project, (manifest, layout.workspace.root))
    analysis = Analysis(
        project,
        (*claims, *imports.inherited.values()),
        tuple(imports.found),
        in_order(mentions),
        dict(sorted(packages.items())),
        (
            *layout.sources.findings(judged, layout.shipped.__contains__),
            *(lock_findings(layout.lock, manifest, layout.workspace) if layout.lock else ()),
        ),
        layout.sources.ignores(project, layout.shipped.files),
        remarks,
        {name: f"remove {name} from devDependencies, which npm lets override dependencies" for name in overridden},
        flat=False,
        language_version=node.range if node else None,
        doubts=doubts,
        unproven=dict(find_unproven(layout, catalog, undoubted, used & manifest.names)),
        implied=(*implied, *BuildNeeds(layout, catalog, imports.roles).find(imports.found)),
        framework_api=catalog.framework_api(imported - manifest.names),
    )
    return with_mistakes(analysis, layout, catalog)


def _in_other_code(layout: Layout, other: OtherNodeCode, catalog: NodeCatalog, unused: set[str]) -> list[Mention]:
    """Reads the project again with its excluded, linked and shared files, and keeps only their use of packages."""
    if not unused or not other.counted:
        return []
    project = layout.project
    wider = layout_of(replace(project, files=tuple(sorted((*project.files, *other.counted)))))
    imports = NodeImports(wider, catalog)
    for file in other.counted:
        if is_source(project.tree, file):
            imports.add_source(file)
    imported = {site.package: site.location for site in imports.found if site.package in unused and site.package}
    found = [Mention(name, "compile", place) for name, place in imported.items()]
    return found + MentionSearch(wider, catalog, unused - imported.keys()).mentions()


def _overridden(layout: Layout) -> set[str]:
    """Listed for run time and for development, so that `npm install --omit=dev` leaves it out."""
    manifest = layout.manifest
    twice = manifest.strings("dependencies").keys() & manifest.strings("devDependencies").keys()
    is_npms = twice and not layout.is_installed_by_others and manager_of(layout.project.tree, layout.workspace) == "npm"
    return twice if is_npms else set()


def _about_built_ins(layout: Layout, unused: set[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The remarks and the doubts on packages that have the name of one of Node's modules."""
    manifest = layout.manifest
    is_library = layout.is_installed_by_others and not manifest.commands
    has_components = any(file.endswith((*COMPONENTS, ".jsx", ".tsx")) for file in layout.shipped.files)
    has_bundler = layout.shipped.bundlers or layout.unknown_tool or not manifest.names.isdisjoint(BUNDLERS)
    for_browsers = is_library or "browser" in manifest.data or has_bundler or has_components
    polyfills = unused & POLYFILLS if for_browsers else set()
    shadowed = (unused & BUILT_INS) - polyfills
    return (
        {name: f"{name} is built into Node, whose own module is always loaded first" for name in shadowed},
        dict.fromkeys(polyfills, "Node has its own, but a build for the browser may take this one"),
    )
