"""What other projects of the tree import without declaring it, and so may take from this one."""

from collections.abc import Iterable, Set

from depgap.static import paths
from depgap.static.model.project import Project, Tree
from depgap.static.model.records import Location
from depgap.static.node.layout import Layout, is_sample
from depgap.static.node.manifest import Manifest, manifest_or_empty
from depgap.static.node.sources import SUFFIXES, NodeSources
from depgap.static.node.specifiers import package_of
from depgap.static.shipping import non_production_kinds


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
    if wanted <= other.names:
        return {}
    key = ("node imports", other.path)
    places = project.tree.remembered(key, lambda: first_imports(project.tree, own_files(project, other)))
    return {name: places[name] for name in sorted(wanted - other.names) if name in places}


def first_imports(tree: Tree, files: Iterable[str], wanted: Set[str] | None = None) -> dict[str, Location]:
    """Where these files first import each package, or each of the wanted ones."""
    sources, places = NodeSources.of(tree), dict[str, Location]()
    for file in files:
        for site in sources[file].sites if file.endswith(SUFFIXES) else ():
            if (name := package_of(site.specifier)) and name not in places and (wanted is None or name in wanted):
                places[name] = Location(file, site.line)
    return places


def own_files(project: Project, other: Manifest) -> list[str]:
    def find() -> list[str]:
        return [file for file in paths.beneath(project.tree.files, other.folder) if _is_own(file, other, project)]

    return project.tree.remembered(("node files", other.path), find)


def _is_own(file: str, manifest: Manifest, project: Project) -> bool:
    owner = paths.nearest_above(file, project.neighbours)
    kinds = non_production_kinds(paths.parent(paths.relative(file, manifest.folder)))
    return owner == manifest.folder and {"data", "vendored"}.isdisjoint(kinds)
