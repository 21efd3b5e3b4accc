"""Follows the imports between a project's own files."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from depgap.static import paths
from depgap.static.graph import reachable
from depgap.static.memo import per_instance
from depgap.static.python.context import PythonContext
from depgap.static.python.scanner.scan import RawImport, SourceFile


class Edge(NamedTuple):
    file: str  # the one that imports
    source: SourceFile
    raw: RawImport


class ImportGraph:
    def __init__(self, context: PythonContext) -> None:
        self._sources, self._shipped, self._local = context.sources.own, context.shipped, context.local

    def loaded_by(self, files: Iterable[str]) -> set[str]:
        """The files, and all that importing them is sure to import."""
        return set(reachable([file for file in files if file in self._sources and file in self._shipped], self._loads))

    def loading(self, files: Iterable[str]) -> set[str]:
        """The files, and all that cannot be imported without one of them."""

        def loaders(file: str) -> Iterator[str]:
            yield from (edge.file for edge in self.importers(file) if edge.source.is_top_level(edge.raw))
            yield from self._members(file)

        return set(reachable(files, loaders))

    @per_instance
    def importers(self, file: str) -> list[Edge]:
        """Where other shipped files import it."""
        name = paths.name_of(file.removesuffix("/__init__.py")).removesuffix(".py")
        edges = (edge for edge in self._edges_by_word.get(name, ()) if edge.file != file)
        return [edge for edge in edges if file in self.targets(edge.file, edge.raw)]

    def imports_of(self, module: str) -> list[Edge]:
        """Where shipped files import that module, or one beneath it, by its absolute name."""
        edges = self._edges_by_word.get(module.partition(".")[0], ())
        return [edge for edge in edges if f"{edge.raw.module}.".startswith(f"{module}.")]

    @cached_property
    def _edges_by_word(self) -> dict[str, list[Edge]]:
        """Each import of a shipped file, under every name in it."""
        found: dict[str, list[Edge]] = {}
        for path, source in self._sources.items():
            for raw in source.with_relative if path in self._shipped else ():
                edge = Edge(path, source, raw)
                for word in {*raw.module.split("."), *raw.names}:
                    found.setdefault(word, []).append(edge)
        return found

    def targets(self, file: str, raw: RawImport) -> list[str]:
        """The project's files that an import runs."""
        folder, local = paths.parent(file), self._local
        found = [target for target in local.files_behind(raw.module, raw.names, folder) if target in self._sources]
        # Inside a package, `import redis` does not load the `redis.py` beside the file.
        if found and not raw.module.startswith(".") and local.is_package(folder):
            return found if "." in raw.module or local.surely(raw.module, folder, shared=False) else []
        return found

    @per_instance
    def _loads(self, file: str) -> list[str]:
        source, folder = self._sources[file], paths.parent(file)
        found = [one for raw in source.with_relative if source.is_top_level(raw) for one in self.targets(file, raw)]
        package = paths.join(paths.parent(folder) if file.endswith("/__init__.py") else folder, "__init__.py")
        return [*found, package] if package in self._sources and package != "__init__.py" else found

    def _members(self, file: str) -> list[str]:
        """The modules of the package whose `__init__.py` this is."""
        if not file.endswith("/__init__.py"):
            return []
        folder = paths.parent(file)
        return [path for path in self._sources if paths.is_within(path, folder) and path in self._shipped]
