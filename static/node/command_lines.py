"""The unused packages that a line of shell runs or names."""

import re
from collections.abc import Iterator
from functools import cached_property

from depgap.static import paths
from depgap.static.model.records import Location, Mention
from depgap.static.node import tools
from depgap.static.node.calls import calls_in
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.layout import Layout
from depgap.static.node.plugins import short_name
from depgap.static.node.specifiers import package_of

_WORD = re.compile(r"[\w@][\w@/.-]*")


class CommandLines:
    def __init__(self, layout: Layout, catalog: NodeCatalog, unused: set[str]) -> None:
        self._layout, self._catalog, self._unused = layout, catalog, unused

    @cached_property
    def commands(self) -> dict[str, list[str]]:
        """The unused packages that each word on a command line may stand for."""
        among = frozenset(self._unused)
        words = {word for word, providers in tools.PROVIDERS.items() if not among.isdisjoint(providers)}
        for name in among:
            guesses = (name, paths.name_of(name), name.removesuffix("-cli"), name.removesuffix("/cli").lstrip("@"))
            words.update(guesses, self._catalog.get(name).commands)
        return {word: self._catalog.providers(word, among) for word in words}

    def mentions(self, line: str, place: Location, with_arguments: bool = True) -> Iterator[Mention]:
        if not with_arguments and not any(word in line for word in self.commands):
            return
        for call in calls_in(line):
            names = list(self.commands.get(call.program, ()))
            names += [name for short, name in self.short_names(call.program) if short in call.arguments]
            is_plain = call.program in ("echo", "npm", "rm", "mkdir", "cd", "git") or call.script
            for argument in (call.program, *call.arguments):
                for word in _WORD.findall(argument):
                    if "node_modules/" in word:
                        inner = word.rpartition("node_modules/")[2]
                        names += self.commands.get(inner.removeprefix(".bin/"), [package_of(inner) or ""])
                    elif with_arguments and not is_plain and not self._layout.local.has_top_level(word):
                        names.append(package_of(word) or "")
            yield from (Mention(name, "command", place) for name in names)

    def short_names(self, tool: str) -> list[tuple[str, str]]:
        """How this tool lets its unused plug-ins be called."""
        return [(short, name) for name in self._unused if tool in name and (short := short_name(name))]
