"""Searches of a project's text, which spare the parsing of nearly all files."""

from functools import cached_property

from depgap.static.memo import per_instance
from depgap.static.python.context import PythonContext
from depgap.static.python.needs.variables import DeployedVariables


class ProjectText:
    def __init__(self, context: PythonContext) -> None:
        self._sources = context.sources.own
        self.variables = DeployedVariables(context.project)

    @per_instance
    def files_with(self, word: str) -> list[str]:
        return [file for file, source in self._sources.items() if word in source.text]

    @cached_property
    def whole(self) -> str:
        """All that a value could be read from."""
        return "\n".join([*(source.text for source in self._sources.values()), self.variables.text])

    @cached_property
    def has_parts_of_urls(self) -> bool:
        return any(word in self.whole for word in ("drivername=", "Dsn.build(", "Url.build("))
