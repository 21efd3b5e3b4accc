"""A project's C and C++ files: what each includes, and which of them a default build compiles."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Set

from depgap.static import paths
from depgap.static.cpp.descriptor import HEADERS, SOURCES
from depgap.static.cpp.includes import Include, scan
from depgap.static.cpp.logic import Truth
from depgap.static.graph import reachable
from depgap.static.knowledge.tables import Names
from depgap.static.lines import LineCounter
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.shipping import kinds_above, non_production_kinds
from depgap.static.source_cache import SourceCache
from depgap.static.text import MEGABYTE

_GRAMMARS = (".y", ".yy", ".l", ".ll", ".cu", ".cuh", ".m", ".mm", ".h.in", ".hpp.in")
CODE = SOURCES + HEADERS + _GRAMMARS
_TEST_FILE = re.compile(
    r"(?i:(unit_?)?tests?([_.-].*)?|.*[_-](unit)?(tests?|bench(mark)?|fuzz(er)?)\..*)|.*[a-z]Tests?\..*"
)
_LIBRARY_STRING = re.compile(r'"(?:[\w/.-]*/)?(lib[\w.+-]+?\.so)[\d.]*"')
_HEADER_MACROS = Names("cpp/packages", "header-macros")
_COMPUTED = (
    re.compile(r"#[ \t]*include[ \t]+(?P<macro>[A-Za-z_]\w*)(\(.*\))?[ \t]*$", re.MULTILINE),
    re.compile(r'dlopen ?\(\s*[^\s")]'),
)
_LARGEST = 30 * MEGABYTE


class CppSources(SourceCache[list[Include]]):
    def __init__(self, project: Project, defines: Collection[str]) -> None:
        super().__init__(project.tree, self._includes_in, _LARGEST)
        self._project, self._defines = project, defines
        self.library_strings: dict[str, Location] = {}  # as dlopen would be given them
        self.computed: list[Location] = []  # where a header's or a library's name is not spelled out
        self._by_name: dict[str, list[str]] = {}
        for file in project.tree.files:
            self._by_name.setdefault(paths.name_of(file).removesuffix(".in").removesuffix(".cmake"), []).append(file)
        own = {file: self[file] for file in project.files if file.endswith(CODE)}
        self.includes = {file: own[file] for file in own if file not in self.faults}  # of the project's own files

    def _includes_in(self, file: str, text: str) -> list[Include]:
        """Also notes what the file may load at run time."""
        lines = LineCounter(text)
        for pattern in _COMPUTED:
            places = (one for one in pattern.finditer(text) if one.groupdict().get("macro", "") not in _HEADER_MACROS)
            if not self.is_non_production(file) and (found := next(places, None)):
                self.computed.append(Location(file, lines.at(found.start())))
        for string in _LIBRARY_STRING.finditer(text) if "dlopen" in text or '.so"' in text else ():
            self.library_strings.setdefault(string[1], Location(file, lines.at(string.start())))
        return list(scan(text, self._defines))

    def own_files(self, includer: str, include: Include) -> list[str]:
        """The project's files that an include may name. Its include path is not known, so any folder will do."""
        beside = paths.join(paths.parent(includer), include.header)
        if include.quoted and paths.holds(self._project.tree.files, beside):
            return [beside]
        tail = "/" + re.sub(r"^(\.\.?/)+", "", include.header)
        named = self._by_name.get(paths.name_of(include.header), ())
        return [file for file in named if f"/{file}".removesuffix(".in").endswith(tail) and file != includer]

    def is_non_production(self, file: str) -> bool:
        if paths.matches(file, self._project.settings.shipped):
            return False
        return bool(kinds_above(file, self._project.path) or _TEST_FILE.fullmatch(paths.name_of(file)))

    def is_vendored(self, file: str) -> bool:
        folder = paths.parent(paths.relative(file, self._project.path))
        is_copy = re.search(r"(?i)(^|/)(external|deps|contrib)(/|$)", folder)
        return bool(is_copy) or "vendored" in non_production_kinds(folder)

    def shipped(self, in_build: Mapping[str, Truth], compiled: Collection[str]) -> dict[str, bool]:
        """The shipped files, each with whether a default build surely reads it. `compiled` is what a build did."""
        named = {file: active for file, active in in_build.items() if file in self.includes}
        known = [file for file in compiled if file in self.includes]
        built = known + [file for file, active in named.items() if active and file.endswith(SOURCES)]
        roots = [file for file in built if not self.is_non_production(file)]
        if not roots:
            roots = [
                file for file in self.includes if not self.is_non_production(file) and named.get(file) is not False
            ]
            # A source file that another includes is compiled only as a part of that one.
            parts = {part for file in roots for part in self._perhaps_included(file)}
            roots = [file for file in roots if file.endswith(SOURCES) and file not in parts] or roots
        if not roots:
            # With nothing else, even test.c is the program.
            roots = [file for file in built if paths.parent(file) == self._project.path]
        if not roots and self._project.has_only_helpers:
            roots = [file for file in built if set(kinds_above(file, self._project.path)) == {"helpers"}]
        optional = [file for file in named if not self.is_non_production(file)]
        perhaps = reachable([*roots, *optional], self._perhaps_included)
        return dict.fromkeys(perhaps, False) | dict.fromkeys(reachable(roots, self._surely_included), True)

    def read_for(self, compiled: Iterable[str]) -> Set[str]:
        """The files that the compiler surely reads for these."""
        return reachable((file for file in compiled if file.endswith(SOURCES)), self._surely_included).keys()

    def _perhaps_included(self, file: str) -> Iterator[str]:
        for include in self.includes.get(file, ()):
            yield from self.own_files(file, include)

    def _surely_included(self, file: str) -> Iterator[str]:
        for include in self.includes.get(file, ()):
            targets = self.own_files(file, include) if include.reached else []
            if len(targets) > 1:
                targets = [target for target in targets if not self.is_non_production(target)]
            if len(targets) == 1:
                yield targets[0]
