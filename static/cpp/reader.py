"""The static half of the C and C++ ecosystem. Every check imports this, so the work is imported only when needed."""

from collections.abc import Mapping

from depgap.static import paths
from depgap.static.project import Project, Reading, Seen, Tree

CMAKE = "CMakeLists.txt"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks for them
PACKAGE_LISTS = ("conanfile.txt", "conanfile.py", "vcpkg.json")
MANIFESTS = (CMAKE, *MAKEFILES, *PACKAGE_LISTS)
SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".cppm", ".ixx")
HEADERS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".tcc")


def find_manifests(tree: Tree) -> Mapping[str, tuple[str, ...]]:
    # A Python source distribution's C code is built by its own back end.
    if paths.holds(tree.files, "PKG-INFO"):
        return {}
    candidates = [file for file in tree.files if file.endswith(MANIFESTS) and paths.name_of(file) in MANIFESTS]
    code = [file for file in tree.files if file.endswith(SOURCES + HEADERS)] if candidates else []
    if not code:
        return {}
    from depgap.static.cpp.find import projects_among

    return projects_among(tree, candidates, code)


def folder_of(manifest: str) -> str | None:
    return paths.parent(manifest) if paths.name_of(manifest) in MANIFESTS else None


def normalise(name: str) -> str:
    return name.lower()


def read(project: Project, seen: Seen) -> Reading:
    from depgap.static.cpp.declared import declared
    from depgap.static.cpp.reading import reading_of

    return reading_of(project, declared(project))
