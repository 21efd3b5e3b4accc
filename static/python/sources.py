"""Reads a project's source files."""

import io
import re
from functools import partial

from depgap.static import paths
from depgap.static.ignore_comments import MARK
from depgap.static.model.project import ParallelMap, Project
from depgap.static.python.local import LocalModules
from depgap.static.python.manifests.file_names import SOURCE_SUFFIXES
from depgap.static.python.scanner.scan import RawImport, SourceFile, scan_file
from depgap.static.source_cache import SourceCache

_PYTHON_START = re.compile(rb"#![^\n]*python|(?!#!)(?:#.*\n|\r?\n)*(?:import [\w.]+\r?\n|from [\w.]+ import )")
_WORTH_FORKING = 3_000_000  # characters; skimming these takes as long as two forks


class PythonSources(SourceCache[SourceFile]):
    def __init__(self, project: Project, local: LocalModules, parallel_map: ParallelMap) -> None:
        super().__init__(project.tree, lambda file, text: SourceFile(text))
        self._tree, self._is_reading_own = project.tree, True
        self.own: dict[str, SourceFile] = {}  # the project's files; the cache also gets those of other code
        pending = [path for path in project.files if path.endswith(SOURCE_SUFFIXES) or self._is_program(path)]
        for path in pending:
            if path not in self.own:
                self.own[path] = source = self[path]
                # A script's manifest also answers for the modules that it imports.
                for raw in source.with_relative if project.script else ():
                    found = local.files_behind(raw.module, raw.names, paths.parent(path))
                    pending += [file for file in found if file.endswith(".py")]
        self._is_reading_own = False
        self._skim_in_bulk(parallel_map)
        for path in project.tree.unfollowed:
            owner = paths.nearest_above(path, project.neighbours)
            is_ours = owner == project.path and not project.script and not paths.matches(path, project.settings.exclude)
            if is_ours and path.endswith(SOURCE_SUFFIXES):
                self[path] = self.own[path] = SourceFile("")
                self.faults[path] = "a link that dangles, loops or leaves the audited folder"

    def load(self, file: str) -> SourceFile:
        scan = partial(scan_file, f"{self.root}/{file}")
        # Many projects of a tree may search the same shared code.
        source = scan() if self._is_reading_own else self._tree.remembered(("python source", file), scan)
        if MARK in source.text:
            self.commented[file] = _without_strings(source.text)
        return source

    def _skim_in_bulk(self, parallel_map: ParallelMap) -> None:
        sources = sorted(self.own.values(), key=lambda source: len(source.text))
        if sum(len(source.text) for source in sources) > _WORTH_FORKING:
            found = parallel_map(lambda source: list(map(tuple, source.imports)), sources)
            for source, rows in zip(sources, found, strict=True):
                if "imports" not in vars(source):
                    source.imports = tuple(map(RawImport._make, rows))

    def _is_program(self, path: str) -> bool:
        if "." in paths.name_of(path):
            return False
        try:
            with open(f"{self.root}/{path}", "rb") as file:
                return _PYTHON_START.match(file.read(2000)) is not None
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
