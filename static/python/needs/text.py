"""Searches of a project's text, which spare the parsing of nearly all files."""

import re
from collections.abc import Collection
from functools import cached_property

from depgap.static.deployed_variables import DeployedVariables
from depgap.static.memo import per_instance
from depgap.static.python.context import PythonContext
from depgap.static.python.needs.table import schemes_in


class ProjectText:
    def __init__(self, context: PythonContext, methods: Collection[str]) -> None:
        """`methods` are all that `files_calling` may be asked about."""
        self._sources, self._shipped, self._methods = context.sources.own, context.shipped, methods
        self.variables = DeployedVariables(context.project)

    @per_instance
    def files_with(self, word: str) -> list[str]:
        return [file for file, source in self._sources.items() if word in source.text]

    def files_calling(self, method: str) -> list[str]:
        return [file for file, called in self._calls.items() if method in called]

    def may_spell(self, word: str, file: str) -> bool:
        """Whether a value that this file uses could hold the word."""
        return word in self._sources[file].text or self._is_in_settings(word)

    def may_hold_url(self, schemes: Collection[str], file: str) -> bool:
        return not self._schemes_for(file).isdisjoint(schemes) or self._may_build_url(file)

    @per_instance
    def _schemes_for(self, file: str) -> set[str]:
        return {*schemes_in(self._sources[file].text), *self._schemes_in_settings}

    @per_instance
    def _may_build_url(self, file: str) -> bool:
        return any(self.may_spell(word, file) for word in ("drivername=", "Dsn.build(", "Url.build("))

    @cached_property
    def _calls(self) -> dict[str, list[str]]:
        """One pass finds them all in the time of a search for one."""
        call = re.compile(rf"\.({'|'.join(self._methods)})\(")
        return {file: found for file, source in self._sources.items() if (found := call.findall(source.text))}

    @cached_property
    def _settings(self) -> list[str]:
        """All that a value could be read from, apart from the file that uses it."""
        return [*(source.text for file, source in self._sources.items() if file in self._shipped), self.variables.text]

    @per_instance
    def _is_in_settings(self, word: str) -> bool:
        return any(word in text for text in self._settings)

    @cached_property
    def _schemes_in_settings(self) -> set[str]:
        return {scheme for text in self._settings for scheme in schemes_in(text)}
