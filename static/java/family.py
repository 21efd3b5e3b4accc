"""A module among the others of its build: its files, its siblings, and who inherits from it or depends on it."""

from contextlib import suppress
from functools import cached_property

from depgap.static import paths
from depgap.static.errors import InputError
from depgap.static.java import source
from depgap.static.java.module import Module
from depgap.static.project import Project, Tree
from depgap.static.text import text_or_nothing

_OUTPUT = ("target/", "build/", "out/", "bin/", "buildSrc/", "build-logic/", ".mvn/", ".gradle/")


def module_of(tree: Tree, manifest: str) -> Module:
    if manifest.endswith((".gradle", ".kts")):
        from depgap.static.java.gradle import read_gradle as read
    else:
        from depgap.static.java.maven import read_pom as read
    return tree.remembered(("java module", manifest), lambda: read(tree, manifest))


class Family:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.tree = project.tree
        self.own = module_of(self.tree, project.manifests[0])

    @cached_property
    def others(self) -> list[Module]:
        found = []
        for (manifest,) in self.project.neighbours.values():
            with suppress(InputError):  # its own project reports it
                found.append(module_of(self.tree, manifest))
        return [module for module in found if module.manifest != self.own.manifest]

    @cached_property
    def siblings(self) -> dict[str, Module]:
        return {module.name: module for module in self.others if module.root == self.own.root}

    @cached_property
    def heirs(self) -> list[Module]:
        return [module for module in self.others if self.own.manifest in module.parents]

    @cached_property
    def dependents(self) -> list[Module]:
        reached = [self.own]
        waiting = list(self.siblings.values())
        for module in reached:
            needing = [other for other in waiting if any(claim.name == module.name for claim in other.claims)]
            waiting = [other for other in waiting if all(other is not one for one in needing)]
            reached += needing
        return reached[1:]

    def files(self, module: Module) -> list[str]:
        return self.tree.remembered(("java files", module.manifest), lambda: self._list_files(module))

    def sources(self, module: Module) -> list[str]:
        return [file for file in self.files(module) if file.endswith(source.SUFFIXES)]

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
        loose = [file for file in sources if "test" not in paths.relative(file, module.folder).lower()]
        named = [file for file in sources if paths.matches(file, self.project.settings.shipped)]
        return sorted({*(usual or ([] if self.heirs else loose)), *named})

    def scan(self, file: str) -> source.Source:
        return self.tree.remembered(("java source", file), lambda: source.scan_file(self.tree.root, file))

    def text(self, file: str) -> str:
        return text_or_nothing(self.tree.root, file)

    def classes(self, module: Module) -> set[str]:
        """Its packages, and the classes that its files are named after."""
        return self.tree.remembered(("java classes", module.manifest), lambda: self._list_classes(module))

    def _list_classes(self, module: Module) -> set[str]:
        named = [(self.scan(file).package, paths.name_of(file).partition(".")[0]) for file in self.sources(module)]
        return {name for package, stem in named for name in (package, f"{package}.{stem}".strip("."))}

    def _list_files(self, module: Module) -> list[str]:
        folders = self.project.neighbours.keys() | {module.folder}
        beneath = [
            file
            for file in paths.beneath(self.tree.files, module.folder)
            if paths.nearest_above(file, folders) == module.folder
            and not paths.relative(file, module.folder).startswith(_OUTPUT)
        ]
        elsewhere = (file for folder in module.source_folders for file in paths.beneath(self.tree.files, folder))
        return sorted(file for file in {*beneath, *elsewhere} if not paths.matches(file, self.project.settings.exclude))
