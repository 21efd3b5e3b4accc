"""The environment variables that a project's own files set for it."""

import re
from collections.abc import Iterator
from functools import cached_property

from depgap.static import paths
from depgap.static.deployed_commands import main_image
from depgap.static.memo import per_instance
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.text import MEGABYTE, text_or_nothing

_EXAMPLE = re.compile(r"\.?env[._-](?:example|sample|template|dist)")
_COMPOSE = re.compile(r"(?:docker-)?compose(?:\.prod(?:uction)?)?\.ya?ml")

ONLY_AN_EXAMPLE = "only an example gives this value"


class DeployedVariables:
    def __init__(self, project: Project) -> None:
        self._project = project

    @property
    def text(self) -> str:
        return "\n".join(self._files.values())

    def deployed(self, name: str) -> list[tuple[str, Location]]:
        return [found for file in self._files if not _is_example(file) for found in self._values(name, file)]

    def examples(self, name: str) -> list[tuple[str, Location]]:
        return [found for file in self._files if _is_example(file) for found in self._values(name, file)]

    @per_instance
    def likely(self, name: str) -> list[tuple[str, Location, str]]:
        """The deployed values, or else the examples, each with the doubt about it."""
        found = [(value, at, "") for value, at in self.deployed(name)]
        return found or [(value, at, ONLY_AN_EXAMPLE) for value, at in self.examples(name)]

    @cached_property
    def _files(self) -> dict[str, str]:
        tree, folders = self._project.tree, paths.upwards(self._project.path)
        found = {image.file: image.text} if (image := main_image(self._project)) else {}
        for file in tree.files:
            folder, name = paths.parent(file), paths.name_of(file)
            is_near = folder == self._project.path or ("compose" in name and folder in folders)
            if is_near and (_COMPOSE.fullmatch(name) or _is_example(file)):
                found[file] = text_or_nothing(tree.root, file, MEGABYTE)
        return found

    def _values(self, name: str, file: str) -> Iterator[tuple[str, Location]]:
        text = self._files[file]
        if line := re.search(rf"^[^#\n]*\b{re.escape(name)}\b", text, re.M):
            at = Location.in_text(file, text, line.start())
            yield from ((variables[name], at) for variables in self._read(file) if variables.get(name))

    def _read(self, file: str) -> list[dict[str, str]]:
        from depgap.static.formats import compose, dotenv_file

        text = self._files[file]
        if (image := main_image(self._project)) and file == image.file:
            return [image.final.environment]
        if file.endswith("ml"):
            services = compose.services_in(file, text, {})
            return [service.environment for service in services if compose.builds(service, self._project)]
        return [dotenv_file.variables_in(text)]


def _is_example(file: str) -> bool:
    return _EXAMPLE.fullmatch(paths.name_of(file)) is not None
