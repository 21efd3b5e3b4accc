"""Where the walk through a project's CMake files stands."""

from dataclasses import dataclass, replace

from depgap.static import paths
from depgap.static.cpp.cmake.variables import ROOT, UNKNOWN, Variables
from depgap.static.cpp.dependencies import Reach


@dataclass(frozen=True, slots=True)
class Frame:
    path: str
    folder: str  # CMAKE_CURRENT_SOURCE_DIR, in the tree
    variables: Variables
    outer: Variables  # for PARENT_SCOPE
    reach: Reach
    certain: bool = True
    depth: int = 0
    open: frozenset[str] = frozenset()  # the files and routines that lead here, which are not entered again

    def deeper(self) -> "Frame":
        return replace(self, depth=self.depth + 1)

    def in_tree(self, text: str) -> str | None:
        """The path in the tree that an argument names."""
        path = paths.join(ROOT, self.folder, text)
        return (path[len(ROOT) + 1 :] or ".") if paths.is_within(path, ROOT) and UNKNOWN not in path else None
