"""Evidence that selects a package with no import of it: a URL, a setting, a call or a kind of file."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from depgap.static.knowledge.tables import Rows, Strings


class Selection(NamedTuple):
    reason: str
    keys: Strings = ()  # the evidence as it is spelled...
    pattern: str = ""  # ...or as a regular expression
    packages: Strings = ()  # what it selects, the usual one first...
    modules: Strings = ()  # ...or their modules, where several packages provide the same one
    hosts: Strings = ()  # it holds only beside one of these

    def holds_beside(self, present: Collection[str]) -> bool:
        return not self.hosts or any(host in present for host in self.hosts)


class Selections(Rows[Selection]):
    """The rows for one kind of evidence, which is the table's name."""

    def __init__(self, file: str, name: str) -> None:
        super().__init__(file, name, Selection)

    def packages(self, key: str, present: Collection[str] = ()) -> list[str]:
        return [name for row in self._by_key.get(key, ()) if row.holds_beside(present) for name in row.packages]

    def modules(self, key: str) -> list[str]:
        return [name for row in self._by_key.get(key, ()) for name in row.modules]

    def selecting(self, packages: Collection[str]) -> list[Selection]:
        """The reverse look-up: the rows that select any of these."""
        if not any(name in self.text for name in packages):
            return []
        return [row for row in self if any(name in packages for name in row.packages)]

    def matching(self, text: str) -> list[Selection]:
        return [row for row in self if row.pattern and re.search(row.pattern, text)]

    def for_files(self, files: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Where the keys are suffixes: each package that one selects, with the first file that has it."""
        first = {"." + file.rpartition(".")[2]: file for file in reversed(files)}
        for suffix in self._by_key:
            if suffix in first:
                yield from ((name, first[suffix]) for name in self.packages(suffix))

    @cached_property
    def _by_key(self) -> dict[str, list[Selection]]:
        found: dict[str, list[Selection]] = {}
        for row in self:
            for key in row.keys:
                found.setdefault(key, []).append(row)
        return found
