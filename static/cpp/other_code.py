"""Code that a build takes in from beyond the project's own files, and why some of it could not be read."""

import re
from collections.abc import Iterator

from depgap.static import paths
from depgap.static.cpp.declared import CppDeclarations
from depgap.static.cpp.globs import matching
from depgap.static.cpp.resolve import HeaderResolver
from depgap.static.cpp.sources import CODE, CppSources
from depgap.static.extra_files import extra_files, leaves_tree, real_path
from depgap.static.graph import reachable
from depgap.static.model.project import Project
from depgap.static.model.records import Location, Mention

_UPWARD_PATH = re.compile(r"(?<!\.)(?:\.\./)+[\w*%][\w.*%/+-]*")
# A line about source, as opposed to where the output or a prebuilt library lies.
_TAKES_CODE = re.compile(r"(?i:subdirectory|include|vpath|src|sources\b)|-[IC] ?\S*\.\./|\.(c|cc|cpp|cxx|o)\b")
_FINDS_SOURCES = re.compile(r"(shell|`)\s*find\b")


class OtherCppCode:
    def __init__(self, project: Project, declared: CppDeclarations, sources: CppSources) -> None:
        self._project, self._tree, self._build, self._sources = project, project.tree, declared.build, sources
        self._upward = list(self._upward_paths())
        others = [*extra_files(project), *self._named_by_the_build()]
        roots = [*sources.includes, *(file for file in others if file.endswith(CODE))]
        self._files = list(reachable(roots, self._included_by)) if declared.claims else []

    def mentions(self, resolver: HeaderResolver) -> Iterator[Mention]:
        for file in self._files:
            for include in () if file in self._sources.includes else self._sources[file]:
                site = resolver.site(file, include, {})
                if site.package and site.origin == "declared":
                    yield Mention(site.package, "compile", site.location)
        yield from resolver.mentions

    def doubts(self) -> Iterator[str]:
        """Why any library may be in use."""
        yield from self._sources.doubts(self._sources.faults)
        for place, path in self._upward:
            if leaves_tree(self._tree, path):
                yield f"{place} takes in {path}, which is outside the audited folder and may use it"
        for file in self._files:
            for include in self._sources[file]:
                path = paths.join(paths.parent(file), include.header)
                if include.quoted and leaves_tree(self._tree, path) and not self._sources.own_files(file, include):
                    yield f"{file}:{include.line} includes {include.header}, which is outside the audited folder"
        for place in self._sources.computed:
            yield f"may be the computed name at {place}"

    def _included_by(self, file: str) -> Iterator[str]:
        for include in self._sources[file]:
            targets = self._sources.own_files(file, include)
            # A neighbouring project may have a header of the same name.
            yield from [target for target in targets if paths.is_within(target, self._project.path)] or targets

    def _upward_paths(self) -> Iterator[tuple[Location, str]]:
        for file, text in self._build.texts.items():
            for number, line in enumerate(text.split("\n"), 1) if "../" in text else ():
                code = line.partition("#")[0]
                for path in _UPWARD_PATH.findall(code) if _TAKES_CODE.search(code) else ():
                    yield Location(file, number), paths.join(paths.parent(file), path)

    def _named_by_the_build(self) -> Iterator[str]:
        files = self._tree.files
        named = (real_path(self._tree, file) for file in self._build.sources)
        yield from (file for file in named if paths.holds(files, file))
        for _, path in self._upward:
            if not paths.is_within(path, self._project.path) and not paths.is_within(self._project.path, path):
                # A Makefile may name a source by its object, or by a pattern.
                pattern = re.sub(r"\.o$", ".c*", path).replace("%", "*")
                yield from (*paths.beneath(files, path), *matching(files, pattern))
        if any(_FINDS_SOURCES.search(text) for text in self._build.texts.values()):
            yield from paths.beneath(files, self._project.path)
