"""Code that is not among a project's own files, and that uses its packages or may do so."""

from collections.abc import Iterator, Set
from functools import cached_property

from depgap.static import paths
from depgap.static.extra_files import extra_files
from depgap.static.graph import reachable
from depgap.static.node import tools
from depgap.static.node.layout import Layout, is_sample
from depgap.static.node.neighbours import first_imports, manifests_beneath, own_files
from depgap.static.node.sources import SUFFIXES, NodeSources, is_source
from depgap.static.node.specifiers import package_of


class ExternalCode:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._project, self._tree = layout, layout.project, layout.project.tree
        self._sources = NodeSources.of(self._tree)
        self._members = {member.name: member for member in layout.workspace.members}

    @cached_property
    def adopted(self) -> list[str]:
        """What counts as use: excluded and linked files, and imported ones that lie in no project beside or beneath."""
        shared = (file for file in self._reached if self._is_shared(file))
        return sorted({*self._unlisted, *shared}.difference(self._project.files))

    @cached_property
    def loaders(self) -> list[str]:
        """All the source whose imports may find this project's packages."""
        nested = (file for manifest in manifests_beneath(self._project) for file in own_files(self._project, manifest))
        return sorted({*self._reached, *(file for file in nested if file.endswith(SUFFIXES))})

    def doubts(self, idle: Set[str]) -> Iterator[tuple[str, str]]:
        for name, place in first_imports(self._tree, self._reached, idle).items():
            yield name, f"imported at {place}, which this project's code loads"
        for manifest in manifests_beneath(self._project):
            # Installing a workspace installs its members' lists too. Any other list may be left uninstalled.
            if manifest.name not in self._members:
                for name, place in first_imports(self._tree, own_files(self._project, manifest), idle).items():
                    yield name, f"imported at {place}, which finds this copy unless {manifest.path} is installed too"
        yield from self._in_shared_code(idle)

    def _in_shared_code(self, idle: Set[str]) -> Iterator[tuple[str, str]]:
        """An alias, a copy in a Dockerfile or a computed path can take in code that no import leads to."""
        if self._project.path == "." or not self._project.shipped:
            return
        shared = [file for file in self._source_files if self._is_shared(file) and not is_sample(file, self._project)]
        shared = [file for file in shared if not paths.is_within(file, self._project.path)]
        undeclared = set(idle).difference(*(manifest.names for manifest in self._layout.workspace.above))
        if not first_imports(self._tree, shared, undeclared):
            return
        of_others = reachable((file for file in self._source_files if not self._is_shared(file)), self._imported_by)
        for name, place in first_imports(self._tree, [f for f in shared if f not in of_others], undeclared).items():
            yield name, f"imported at {place}, and no manifest above that file declares it"

    @cached_property
    def _source_files(self) -> list[str]:
        return self._tree.remembered("node sources", lambda: [f for f in self._tree.files if f.endswith(SUFFIXES)])

    @cached_property
    def _unlisted(self) -> list[str]:
        return extra_files(self._project)

    @cached_property
    def _reached(self) -> list[str]:
        """The project's own source, and all that it leads to."""
        shipped = self._layout.shipped
        roots = [*shipped.files, *shipped.named_by_manifest(), *(f for f in self._unlisted if is_source(self._tree, f))]
        return list(reachable(roots, self._imported_by))

    def _imported_by(self, file: str) -> Iterator[str]:
        for site in self._sources[file].sites:
            if target := self._layout.local.resolve(site.specifier, file):
                if target.endswith(SUFFIXES):
                    yield target
            elif package_of(site.specifier) in self._bundled_members:
                member = self._members[package_of(site.specifier) or ""]
                yield from (file for file in own_files(self._project, member) if file.endswith(SUFFIXES))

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
