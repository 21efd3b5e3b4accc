"""Reads a project's source files."""

import io
import re
from collections.abc import Iterator

from depgap.static import paths
from depgap.static.inline import MARK, inline_ignores
from depgap.static.model.project import Ignore, ParallelMap, Project
from depgap.static.python.local import LocalModules
from depgap.static.python.manifests.file_names import SOURCE_SUFFIXES
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.source.scan import RawImport, SourceFile, Unreadable, scan_file

_SHEBANG = re.compile(rb"#![^\n]*python")
_WORTH_SPREADING = 3_000_000  # characters; skimming these takes as long as two forks


class PythonSources:
    def __init__(self, project: Project, local: LocalModules, spread: ParallelMap) -> None:
        self._root = project.tree.root
        self.files: dict[str, SourceFile | None] = {}  # None for one that cannot be read
        self.faults: dict[str, str] = {}
        pending = [path for path in project.files if path.endswith(SOURCE_SUFFIXES) or self._is_program(path)]
        for path in pending:
            if path in self.files:
                continue
            source = self._scan(path)
            if project.script and source:  # its manifest also answers for the modules that it imports
                found = (local.files_behind(raw.module, raw.names, paths.parent(path)) for raw in source.with_relative)
                pending += [file for files in found for file in files if file.endswith(".py")]
        self._skim_in_bulk(spread)
        for path in project.tree.unfollowed:
            owner = paths.nearest_above(path, project.neighbours)
            is_ours = owner == project.path and not project.script and not paths.matches(path, project.settings.exclude)
            if is_ours and path.endswith(SOURCE_SUFFIXES):
                self.files[path] = None
                self.faults[path] = "a link that dangles, loops or leaves the audited folder"

    def ignores(self) -> Iterator[Ignore]:
        for path, source in self.files.items():
            if source and MARK in source.text:
                yield from inline_ignores(path, _without_strings(source.text), normalise)

    def _scan(self, path: str) -> SourceFile | None:
        try:
            self.files[path] = scan_file(f"{self._root}/{path}")
        except Unreadable as error:
            self.files[path], self.faults[path] = None, error.reason
        return self.files[path]

    def _skim_in_bulk(self, spread: ParallelMap) -> None:
        sources = sorted(filter(None, self.files.values()), key=lambda source: len(source.text))
        if sum(len(source.text) for source in sources) > _WORTH_SPREADING:
            found = spread(lambda source: list(map(tuple, source.imports)), sources)
            for source, rows in zip(sources, found, strict=True):
                if "imports" not in vars(source):
                    source.imports = tuple(map(RawImport._make, rows))

    def _is_program(self, path: str) -> bool:
        if "." in paths.name_of(path):
            return False
        try:
            with open(f"{self._root}/{path}", "rb") as file:
                return _SHEBANG.match(file.read(200)) is not None
        except OSError:
            return False


def _without_strings(text: str) -> str:
    """Only the comments, each in its place, so that a string that quotes an ignore is not taken for one."""
    import tokenize

    lines = [""] * (text.count("\n") + 2)
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT:
                row, column = token.start
                lines[row - 1] = ("code " if token.line[:column].strip() else "") + token.string
    except (tokenize.TokenError, SyntaxError):
        return text
    return "\n".join(lines)
