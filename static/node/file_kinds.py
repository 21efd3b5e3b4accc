"""What a file's path and looks say about it, before any import is followed."""

from functools import cached_property

from depgap.static import paths
from depgap.static.knowledge.tables import Names, Patterns
from depgap.static.model.project import Project
from depgap.static.node.sources import is_generated, node_sources
from depgap.static.shipping import is_foreign, non_production_kinds

_TEST_FILES = Patterns("node/paths", "test-files")
_TEST_FOLDERS = Patterns("node/paths", "test-folders")
_OUTPUT_FOLDERS = Patterns("node/paths", "output-folders")
_OTHER_RUNTIME_FILES = Names("node/paths", "other-runtime-files")
_OTHER_RUNTIME_FOLDERS = Names("node/paths", "other-runtime-folders")


class FileKinds:
    def __init__(self, project: Project) -> None:
        self._project, self._sources = project, node_sources(project.tree)

    def is_set_aside(self, file: str) -> bool:
        """Whether its path alone shows that it is not shipped."""
        folder = self._folder_of(file)
        return bool(non_production_kinds(folder)) or _TEST_FOLDERS.search(folder) or is_named_as_a_test(file)

    def is_output(self, file: str) -> bool:
        return _OUTPUT_FOLDERS.search(self._folder_of(file))

    def is_built(self, file: str) -> bool:
        return self.is_output(file) or is_generated(file, self._sources[file])

    def is_read(self, file: str) -> bool:
        """A committed build repeats the source, but its declarations show which types a user needs."""
        return not self.is_output(file) or file.endswith(".d.ts")

    def is_foreign(self, file: str) -> bool:
        return is_foreign(file, self._project.path) or self.is_built(file) or file.startswith(self._run_by_others)

    @cached_property
    def _run_by_others(self) -> tuple[str, ...]:
        """The folders whose code another runtime runs, which finds its packages without package.json."""
        endings = tuple(f"/{name}" for name in _OTHER_RUNTIME_FILES)
        folders = {paths.parent(file) for file in self._project.files if file.endswith(endings)}
        folders.update(paths.join(self._project.path, folder) for folder in _OTHER_RUNTIME_FOLDERS)
        return tuple(f"{folder}/" for folder in folders - {self._project.path})

    def _folder_of(self, file: str) -> str:
        return paths.parent(paths.relative(file, self._project.path))


def is_named_as_a_test(file: str) -> bool:
    return _TEST_FILES.search(paths.name_of(file))
