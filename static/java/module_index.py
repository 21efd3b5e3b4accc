"""Every module of a tree, indexed once for all of them."""

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress

from depgap.static import paths
from depgap.static.grouping import grouped
from depgap.static.java.module import Module
from depgap.static.memo import per_instance, per_tree
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project, Tree


@per_tree
def module_of(tree: Tree, manifest: str) -> Module:
    if manifest.endswith((".gradle", ".kts")):
        from depgap.static.java.gradle import read_gradle as read
    else:
        from depgap.static.java.maven import read_pom as read
    return read(tree, manifest)


class ModuleIndex:
    """A `root` is the manifest that a build starts from."""

    def __init__(self, project: Project) -> None:
        self._tree, self._neighbours = project.tree, project.neighbours
        modules = []
        for (manifest,) in project.neighbours.values():
            with suppress(InputError):  # its own project reports it
                modules.append(module_of(project.tree, manifest))
        self._builds = grouped(modules, lambda module: module.root)
        self.children: dict[str, list[Module]] = {}
        for module in modules:
            for parent in module.parents:
                self.children.setdefault(parent, []).append(module)

    @staticmethod
    def of(project: Project) -> "ModuleIndex":
        # The projects of a tree share this mapping, and the index keeps it alive.
        return project.tree.remembered(("java modules", id(project.neighbours)), lambda: ModuleIndex(project))

    @per_instance
    def by_name(self, root: str) -> dict[str, list[Module]]:
        scriptless = [module for modules in self.without_script(root).values() for module in modules]
        modules = [module for module in scriptless if module.root == root] + self._builds.get(root, [])
        return grouped(modules, lambda module: module.name)

    @per_instance
    def without_script(self, root: str) -> dict[str | None, list[Module]]:
        """Gradle subprojects that a script above them configures, by that script's folder, which owns their files."""
        if root.endswith(".xml"):
            return {}
        from depgap.static.java.gradle_settings import source_holders

        folders = (folder for folder in source_holders(self._tree, root) if folder not in self._neighbours)
        modules = (module_of(self._tree, f"{folder}/build.gradle") for folder in folders)
        return grouped(modules, lambda module: paths.nearest_above(module.folder, self._neighbours))

    @per_instance
    def claimants(self, root: str) -> dict[str, list[Module]]:
        found: dict[str, list[Module]] = {}
        for module in self._builds.get(root, ()):
            for claim in module.claims:
                found.setdefault(claim.name, []).append(module)
        return found


class Namesakes(Mapping[str, list[Module]]):
    """A build's modules by name, less some. A copy for each module would grow with the square of the build."""

    def __init__(self, by_name: Mapping[str, Sequence[Module]], hidden: Set[Module]) -> None:
        self._by_name, self._hidden = by_name, hidden

    def __getitem__(self, name: str) -> list[Module]:
        if modules := [module for module in self._by_name[name] if module not in self._hidden]:
            return modules
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        """Mapping's own would raise and catch an error for each outside artifact."""
        return name in self._by_name and any(one not in self._hidden for one in self._by_name[str(name)])

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._by_name if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
