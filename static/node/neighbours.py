"""What other projects of the tree import without declaring it, and so may take from this one."""

from collections.abc import Set

from depgap.static import paths
from depgap.static.node.layout import Layout, is_sample
from depgap.static.node.manifest import Manifest, manifest_or_empty
from depgap.static.node.sources import SUFFIXES, Sources
from depgap.static.node.specifiers import package_of
from depgap.static.project import Project
from depgap.static.records import Location
from depgap.static.shipping import aside_kinds


def manifests_beneath(project: Project) -> list[Manifest]:
    return [
        manifest_or_empty(project.tree, manifests[0])
        for folder, manifests in project.neighbours.items()
        if folder != project.path and paths.is_within(folder, project.path) and not is_sample(manifests[0], project)
    ]


def imported_by_members(layout: Layout, wanted: Set[str]) -> dict[str, Location]:
    """npm and Yarn hoist each member's packages to where all the others find them."""
    found: dict[str, Location] = {}
    if wanted and not (layout.lock and layout.lock.manager == "pnpm") and layout.workspace.root is not layout.manifest:
        for member in layout.workspace.members:
            if member is not layout.manifest:
                found = undeclared_imports(layout.project, member, wanted) | found
    return found


def undeclared_imports(project: Project, other: Manifest, wanted: Set[str]) -> dict[str, Location]:
    tree, key = project.tree, ("node imports", other.path)
    if wanted <= other.names:
        return {}
    if key not in tree.memo:
        sources, places = Sources.of(tree), dict[str | None, Location]()
        for file in own_files(project, other):
            if file.endswith(SUFFIXES):
                for site in sources[file].sites:
                    if (name := package_of(site.specifier)) not in places:
                        places[name] = Location(file, site.line)
        tree.memo[key] = places
    return {name: tree.memo[key][name] for name in sorted(wanted - other.names) if name in tree.memo[key]}


def own_files(project: Project, other: Manifest) -> list[str]:
    return [file for file in paths.beneath(project.tree.files, other.folder) if _is_own(file, other, project)]


def _is_own(file: str, manifest: Manifest, project: Project) -> bool:
    owner = next((folder for folder in paths.ancestors(file) if folder in project.neighbours), None)
    kinds = aside_kinds(paths.parent(paths.relative(file, manifest.folder)))
    return owner == manifest.folder and {"data", "vendored"}.isdisjoint(kinds)
