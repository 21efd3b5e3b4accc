"""Source files, each read and scanned once, with their ignore comments and the reasons why some cannot be read."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from depgap.static.ignore_comments import MARK, ignores_in
from depgap.static.model.errors import InputError
from depgap.static.model.findings import UNREADABLE, Finding
from depgap.static.model.project import Ignore, Project, Tree
from depgap.static.model.records import Location
from depgap.static.model.registry import descriptor_of
from depgap.static.text import MANIFEST_LIMIT, read_listed, text_or_nothing

_Scan = TypeVar("_Scan")


class SourceCache(dict[str, _Scan]):
    """The scan of any file, by its path in the tree. A file that cannot be read is scanned as an empty one."""

    def __init__(self, tree: Tree, scan: Callable[[str, str], _Scan], limit: int = MANIFEST_LIMIT) -> None:
        """`scan` is given a file's path and text."""
        self.root, self._scan, self._limit = tree.root, scan, limit
        self.faults: dict[str, str] = {}  # why each unreadable file is so
        self.commented: dict[str, str] = {}  # the text of each file that may hold an ignore comment

    def __missing__(self, file: str) -> _Scan:
        try:
            self[file] = self.load(file)
        except InputError as error:
            self.faults[file], self[file] = error.message, self._scan(file, "")
        return self[file]

    def load(self, file: str) -> _Scan:
        text = read_listed(self.root, file, self._limit)
        if MARK in text:
            self.commented[file] = text
        return self._scan(file, text)

    def ignores(self, project: Project, sources: Iterable[str], manifests: Iterable[str] = ()) -> tuple[Ignore, ...]:
        """The ignore comments in these sources, which have been scanned, and in these manifests."""
        texts = {file: self.commented[file] for file in sources if file in self.commented}
        texts |= {file: text_or_nothing(self.root, file) for file in manifests if file not in self}
        normalise = descriptor_of(project.ecosystem).normalise
        return tuple(ignore for file, text in texts.items() for ignore in ignores_in(file, text, normalise))

    def findings(
        self, files: Iterable[str], is_shipped: Callable[[str], bool], lacking: str = "imports"
    ) -> Iterator[Finding]:
        """One for each of these files that could not be read."""
        for file in filter(self.faults.__contains__, files):
            message, shipped = f"its {lacking} are unknown: {self.faults[file]}", is_shipped(file)
            hint = "fix the file, or list it under `exclude` in the settings"
            yield Finding(UNREADABLE, "warning" if shipped else "note", message, None, (Location(file),), hint, shipped)

    def doubts(self, files: Iterable[str]) -> Iterator[str]:
        """Why these files leave any package in doubt."""
        for file in files:
            _ = self[file]  # a fault shows only once the file has been tried
            if file in self.faults:
                yield f"{file} cannot be read, and may use it"
