"""A module among the others of its build: its files, its siblings, and who inherits from it or depends on it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from depgap.static import paths
from depgap.static.extra_files import linked_files, real_path
from depgap.static.graph import reachable
from depgap.static.java import source
from depgap.static.java.descriptor import MANIFESTS, SUFFIXES
from depgap.static.java.module import Module, names_tests
from depgap.static.java.module_index import ModuleIndex, Namesakes, module_of
from depgap.static.memo import per_instance
from depgap.static.model.project import Project
from depgap.static.text import text_or_nothing

_OUTPUT = ("target/", "build/", "out/", "bin/", "buildSrc/", "build-logic/", ".mvn/", ".gradle/")


def _without_build(project: Project) -> Module:
    manifest = paths.join(project.path, MANIFESTS[0])
    has_jars = any(file.endswith(".jar") for file in paths.beneath(project.tree.files, project.path))
    project.tree.remembered(("java files", manifest), lambda: list(project.files))
    return Module("maven", manifest, "", manifest, (), local_jars=has_jars)


class MultiModuleBuild:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.tree = project.tree
        self.scans = source.java_sources(self.tree)
        self.own = module_of(self.tree, project.manifests[0]) if project.manifests else _without_build(project)

    @cached_property
    def _index(self) -> ModuleIndex:
        return ModuleIndex.of(self.project)

    @cached_property
    def namesakes(self) -> Mapping[str, list[Module]]:
        """The other modules of the build by name, which Gradle's `:cart:api` and `:user:api` share."""
        own_parts = self._index.without_script(self.own.root).get(self.own.folder, ())
        return Namesakes(self._index.by_name(self.own.root), {self.own, *own_parts})

    @cached_property
    def siblings(self) -> dict[str, Module]:
        return {name: modules[-1] for name, modules in self.namesakes.items()}

    def siblings_with(self, class_or_package: str) -> list[str]:
        holders = self.tree.remembered(("java holders", self._index, self.own.root), self._holders)
        others = (one for one in holders.get(class_or_package, ()) if one in self.namesakes.get(one.name, ()))
        return list(dict.fromkeys(module.name for module in others))

    def _holders(self) -> dict[str, list[Module]]:
        found: dict[str, list[Module]] = {}
        for modules in self._index.by_name(self.own.root).values():
            for module in modules:
                for name in self.classes(module):
                    found.setdefault(name, []).append(module)
        return found

    @property
    def children(self) -> list[Module]:
        return self._index.children.get(self.own.manifest, [])

    @cached_property
    def dependents(self) -> list[Module]:
        claimants = self._index.claimants(self.own.root)
        return list(reachable([self.own], lambda module: claimants.get(module.name, ())))[1:]

    def files(self, module: Module) -> list[str]:
        return self.tree.remembered(("java files", module.manifest), lambda: self._list_files(module))

    def sources(self, module: Module) -> list[str]:
        return [file for file in self.files(module) if file.endswith(SUFFIXES)]

    def all_files(self, module: Module) -> list[str]:
        """With the excluded and linked ones and those in other source sets, whose use of an artifact counts too."""
        return self.tree.remembered(("all java files", module.manifest), lambda: self._list_all_files(module))

    def all_sources(self, module: Module) -> list[str]:
        return [file for file in self.all_files(module) if file.endswith(SUFFIXES)]

    def extra_sources(self, module: Module) -> list[str]:
        return sorted(set(self.all_sources(module)).difference(self.sources(module)))

    @per_instance
    def shipped(self, module: Module) -> list[str]:
        """What the build compiles for run time. With nothing there, the source that lies loose in the module."""
        sources = self.sources(module)
        main = paths.join(module.folder, "src/main")
        resources = (f"{main}/resources/", f"{main}/webapp/")
        usual = [
            file
            for file in sources
            if any(paths.is_within(file, folder) for folder in (main, *module.source_folders))
            and not file.startswith(resources)
            and not paths.is_within(file, paths.join(module.folder, "src/test"))
        ]
        loose = [file for file in sources if not names_tests(paths.relative(file, module.folder))]
        named = [file for file in sources if paths.matches(file, self.project.settings.shipped)]
        return sorted({*(usual or ([] if self.children else loose)), *named})

    def scan(self, file: str) -> source.Source:
        return self.scans[file]

    def text(self, file: str) -> str:
        return text_or_nothing(self.tree.root, file)

    def classes(self, module: Module) -> set[str]:
        """Its packages, and the classes that its files are named after."""
        return self.tree.remembered(("java classes", module.manifest), lambda: self._list_classes(module))

    def _list_classes(self, module: Module) -> set[str]:
        named = [(self.scan(file).package, paths.name_of(file).partition(".")[0]) for file in self.sources(module)]
        return {name for package, stem in named for name in (package, f"{package}.{stem}".strip("."))}

    def _list_files(self, module: Module) -> list[str]:
        files = self._files_in(module, module.source_folders)
        return sorted(file for file in files if not paths.matches(file, self.project.settings.exclude))

    def _list_all_files(self, module: Module) -> list[str]:
        # Resources may be taken from the module's own folder or the build's, which hold other modules too.
        named = (real_path(self.tree, folder) for folder in module.other_folders)
        folders = [folder for folder in named if not paths.is_within(module.folder, folder)]
        linked = linked_files(self.tree, paths.join(module.folder, "src"))
        return sorted({*self._files_in(module, (*module.source_folders, *folders)), *linked})

    def _files_in(self, module: Module, named_folders: Sequence[str]) -> set[str]:
        files = paths.beneath(self.tree.files, module.folder)
        builds = (file for file in files if paths.name_of(file) in MANIFESTS and "src/main/resources/" not in file)
        folders = {module.folder, *map(paths.parent, builds)}
        beneath = [
            file
            for file in files
            if paths.nearest_above(file, folders) == module.folder
            and not paths.relative(file, module.folder).startswith(_OUTPUT)
        ]
        elsewhere = (file for folder in named_folders for file in paths.beneath(self.tree.files, folder))
        return {*beneath, *elsewhere}
