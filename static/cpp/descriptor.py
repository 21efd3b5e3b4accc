"""The C and C++ ecosystem."""

import re
from collections.abc import Mapping, Sequence

from depgap.static import paths
from depgap.static.model.descriptor import Descriptor, PackageUrl, Words, lazy
from depgap.static.model.project import Project, Tree
from depgap.static.text import text_or_nothing

CMAKE = "CMakeLists.txt"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks for them
PACKAGE_LISTS = ("conanfile.txt", "conanfile.py", "vcpkg.json")
MANIFESTS = (CMAKE, *MAKEFILES, *PACKAGE_LISTS)
SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".cppm", ".ixx")
HEADERS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".tcc")
MAIN = r"\b(?:int|auto|void)\s+main\s*\("

_projects_among = lazy("depgap.static.cpp.find", "projects_among")


def find_manifests(tree: Tree) -> Mapping[str, tuple[str, ...]]:
    # A Python source distribution's C code is built by its own back end.
    if paths.holds(tree.files, "PKG-INFO"):
        return {}
    candidates = [file for file in tree.files if file.endswith(MANIFESTS) and paths.name_of(file) in MANIFESTS]
    code = [file for file in tree.files if file.endswith(SOURCES + HEADERS)] if candidates else []
    return _projects_among(tree, candidates, code) if code else {}


def folder_of(manifest: str) -> str | None:
    return paths.parent(manifest) if paths.name_of(manifest) in MANIFESTS else None


def _is_fragment(project: Project) -> bool:
    """A CMakeLists.txt for add_subdirectory, which has no project() and uses what the folders above have found."""
    if not project.manifests or paths.name_of(project.manifests[0]) != CMAKE:
        return False
    text = text_or_nothing(project.tree.root, project.manifests[0])
    return not re.search(r"(?im)^\s*(project|cmake_minimum_required)\s*\(", text)


def normalise(name: str) -> str:
    return name.lower()


def _package_url(name: str, manifests: Sequence[str]) -> PackageUrl | None:
    if any("vcpkg" in path for path in manifests):
        return None
    is_conans = any("conanfile" in path for path in manifests)
    return PackageUrl("conan", "", name) if is_conans else PackageUrl("deb", "debian", name)


DESCRIPTOR = Descriptor(
    words=Words("C or C++", named="included", loaded="linked against", stopped="build"),
    suffixes=SOURCES + HEADERS,
    find_manifests=find_manifests,
    build_files=("CMakeLists.txt",),
    is_fragment=_is_fragment,
    folder_of=folder_of,
    read=lazy("depgap.static.cpp.analysis", "read_project"),
    standalone=lazy("depgap.static.cpp.find", "standalone"),
    other_builds=(
        *("meson.build", "configure.ac", "SConstruct", "xmake.lua", "premake5.lua", "BUILD.gn", "platformio.ini"),
        *(".vcxproj", ".ino", ".pro"),
    ),
    program=MAIN,
    normalise=normalise,
    package_url=_package_url,
    vouches_for=lambda name, guessed: not guessed,  # any other name is Debian's
    builds_with_debian=True,
    runner="depgap.tracer.ecosystems.cpp.plugin",
    editor="depgap.static.cpp.edits.plan",
    options=frozenset({"test", "extra", "group", "trace strace"}),
)
