"""The packages that are sought, under the words that may stand for them, and the best evidence for each."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from depgap.static.dotted import prefixes
from depgap.static.knowledge.selections import Selection
from depgap.static.model.records import Location, Mention, MentionKind
from depgap.static.python.catalog import PythonCatalog
from depgap.static.python.manifests.requirement import normalise


class MentionIndex:
    def __init__(self, names: Iterable[str], catalog: PythonCatalog, found: dict[str, Mention]) -> None:
        self.names = frozenset(names)
        self.found = found
        self.features: Sequence[Selection] = ()  # the patterns in code that select any of `names`
        self._by_module: dict[str, list[str]] = {}
        self._by_command: dict[str, list[str]] = {}
        for name in sorted(self.names):
            package = catalog.get(name)
            parts = [package] if package else []
            if package and package.modules == ():  # a metapackage goes by the names of its contents
                parts += filter(None, (catalog.get(need.name) for need in package.requires or ()))
            for module in [module for part in parts for module in part.modules or ()] or [name.replace("-", "_")]:
                self._by_module.setdefault(module, []).append(name)
            for command in {name, *(command for part in parts for command in part.commands)}:
                self._by_command.setdefault(command, []).append(name)

    def by_module(self, dotted: str) -> Sequence[str]:
        return next((self._by_module[name] for name in prefixes(dotted) if name in self._by_module), ())

    def by_command(self, command: str) -> Sequence[str]:
        return self._by_command.get(command, ())

    def by_word(self, word: str) -> Sequence[str]:
        """For a package's name, or one of its modules."""
        return [normalise(word)] if normalise(word) in self.names else self._by_module.get(word, ())

    def note(self, packages: Iterable[str], kind: MentionKind, at: Location) -> None:
        """Keeps the first use, or failing that the first string."""
        for package in packages:
            earlier = self.found.get(package)
            if earlier is None or (earlier.kind == "string" and kind != "string"):
                self.found[package] = Mention(package, kind, at)

    def note_features(self, path: str, text: str) -> None:
        for row in self.features:
            if found := re.search(row.pattern, text):
                at = Location.in_text(path, text, found.start())
                self.note(self.names.intersection(row.packages), "setting", at)

    @cached_property
    def words(self) -> frozenset[str]:
        return self.names.union(self._by_module)

    @cached_property
    def needles(self) -> tuple[str, ...]:
        """Lower-case text of which any mention holds one, to pass over most files cheaply."""
        words = {*self._by_module, *self._by_command}
        return tuple(sorted({max(re.split(r"[-_.]", word.lower()), key=len) for word in words}))

    def may_be_in(self, text: str) -> bool:
        lowered = text.lower()
        return any(needle in lowered for needle in self.needles)
