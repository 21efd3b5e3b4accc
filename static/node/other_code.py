"""Code that is not among a project's own files, and that uses its packages or may do so."""

from collections.abc import Iterable, Iterator, Set
from functools import cached_property

from depgap.static import paths
from depgap.static.extra_files import extra_files
from depgap.static.graph import reachable
from depgap.static.memo import per_tree
from depgap.static.model.project import Project, Tree
from depgap.static.model.records import Location
from depgap.static.node import tools
from depgap.static.node.layout import Layout
from depgap.static.node.manifest import Manifest, manifest_or_empty
from depgap.static.node.sources import SUFFIXES, is_source, node_sources
from depgap.static.node.specifiers import package_of
from depgap.static.shipping import is_foreign


class OtherNodeCode:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._project, self._tree = layout, layout.project, layout.project.tree
        self._sources = layout.sources
        self._extra = extra_files(self._project)
        self._members = {member.name: member for member in layout.workspace.members}

    @cached_property
    def counted(self) -> list[str]:
        """The files whose imports count as use: excluded, linked, and imported ones that no other project owns."""
        shared = (file for file in self._reached if self._is_shared(file))
        return sorted({*self._extra, *shared}.difference(self._project.files))

    @cached_property
    def loaders(self) -> list[str]:
        """All the source whose imports may find this project's packages."""
        nested = (file for manifest in manifests_beneath(self._project) for file in own_files(self._project, manifest))
        return sorted({*self._reached, *(file for file in nested if file.endswith(SUFFIXES))})

    def doubts(self, unused: Set[str]) -> Iterator[tuple[str, str]]:
        for name, place in first_imports(self._tree, self._reached, unused).items():
            yield name, f"imported at {place}, which this project's code loads"
        for manifest in manifests_beneath(self._project):
            # Installing a workspace installs its members' lists too. Any other list may be left uninstalled.
            if manifest.name not in self._members:
                for name, place in first_imports(self._tree, own_files(self._project, manifest), unused).items():
                    yield name, f"imported at {place}, which finds this copy unless {manifest.path} is installed too"
        yield from self._in_shared_code(unused)

    def imported_by_members(self, wanted: Set[str]) -> dict[str, Location]:
        """npm and Yarn hoist each member's packages to where all the others find them."""
        layout, found = self._layout, dict[str, Location]()
        if not (layout.lock and layout.lock.manager == "pnpm") and layout.workspace.root is not layout.manifest:
            for member in layout.workspace.members:
                if member is not layout.manifest:
                    found = undeclared_imports(self._project, member, wanted) | found
        return found

    def _in_shared_code(self, unused: Set[str]) -> Iterator[tuple[str, str]]:
        """An alias, a copy in a Dockerfile or a computed path can take in code that no import leads to."""
        if self._project.path == "." or not self._project.shipped:
            return
        shared = [
            file for file in self._source_files if self._is_shared(file) and not is_foreign(file, self._project.path)
        ]
        shared = [file for file in shared if not paths.is_within(file, self._project.path)]
        undeclared = set(unused).difference(*(manifest.names for manifest in self._layout.workspace.above))
        if not first_imports(self._tree, shared, undeclared):
            return
        of_others = reachable((file for file in self._source_files if not self._is_shared(file)), self._imported_by)
        for name, place in first_imports(self._tree, [f for f in shared if f not in of_others], undeclared).items():
            yield name, f"imported at {place}, and no manifest above that file declares it"

    @cached_property
    def _source_files(self) -> list[str]:
        return [file for file in self._tree.files if file.endswith(SUFFIXES)]

    @cached_property
    def _reached(self) -> list[str]:
        """The project's own source, and all that it leads to."""
        shipped = self._layout.shipped
        roots = [*shipped.files, *shipped.named_by_manifest(), *(f for f in self._extra if is_source(self._tree, f))]
        return list(reachable(roots, self._imported_by))

    def _imported_by(self, file: str) -> Iterator[str]:
        resolve, bundled = self._layout.local.resolve, self._bundled_members
        for site in self._sources[file].sites_if(lambda named: resolve(named, file) or package_of(named) in bundled):
            if target := resolve(site.specifier, file):
                if target.endswith(SUFFIXES):
                    yield target
            else:
                member = self._members[package_of(site.specifier) or ""]
                yield from (own for own in own_files(self._project, member) if own.endswith(SUFFIXES))

    @cached_property
    def _bundled_members(self) -> set[str]:
        """A bundler can take a private member's code in, and leave what that imports for this project to install."""
        is_bundled = not tools.BUNDLERS.isdisjoint(self._layout.shipped.bundlers)
        declared = self._layout.manifest.strings("dependencies")
        return {name for name in self._members if is_bundled and name not in declared}

    def _is_shared(self, file: str) -> bool:
        """Whether it has no manifest nearer than this project's or one above that."""
        owner = paths.nearest_above(file, self._project.neighbours)
        return owner is None or paths.is_within(self._project.path, owner)


def manifests_beneath(project: Project) -> list[Manifest]:
    return [
        manifest_or_empty(project.tree, manifests[0])
        for folder, manifests in project.neighbours.items()
        if folder != project.path
        and paths.is_within(folder, project.path)
        and not is_foreign(manifests[0], project.path)
    ]


def undeclared_imports(project: Project, other: Manifest, wanted: Set[str]) -> dict[str, Location]:
    """Where another project imports these packages without declaring them."""
    if not (undeclared := wanted - other.names):
        return {}
    importers = _possible_importers(project.tree, own_files(project, other))
    files = {file for name in undeclared for file in importers.get(name, ())}
    return dict(sorted(first_imports(project.tree, sorted(files), undeclared).items()))


def first_imports(tree: Tree, files: Iterable[str], wanted: Set[str]) -> dict[str, Location]:
    """Where these files first import each of the wanted packages."""
    sources, places = node_sources(tree), dict[str, Location]()
    for file in files:
        for site in (
            sources[file].sites_if(lambda named: _package_in(named) in wanted) if file.endswith(SUFFIXES) else ()
        ):
            places.setdefault(_package_in(site.specifier) or "", Location(file, site.line))
    return places


def _package_in(specifier: str) -> str | None:
    """Also after webpack's inline loaders, or a stylesheet's tilde."""
    return package_of(specifier.rpartition("!")[2].removeprefix("~"))


@per_tree
def _possible_importers(tree: Tree, files: tuple[str, ...]) -> dict[str | None, list[str]]:
    """By package, without parsing any file."""
    sources, found = node_sources(tree), dict[str | None, list[str]]()
    for file in files:
        for site in (*sources[file].certain, *sources[file].candidates) if file.endswith(SUFFIXES) else ():
            found.setdefault(_package_in(site.specifier), []).append(file)
    return found


def own_files(project: Project, other: Manifest) -> tuple[str, ...]:
    """The files of another project, without its fixtures and vendored code."""

    def is_own(file: str) -> bool:
        return paths.nearest_above(file, project.neighbours) == other.folder and not is_foreign(file, other.folder)

    beneath = paths.beneath(project.tree.files, other.folder)
    return project.tree.remembered(("node files", other.path), lambda: tuple(filter(is_own, beneath)))
