"""Decides where a C or C++ project's library is declared."""

from depgap.static import paths
from depgap.static.cpp import debian_names
from depgap.static.cpp.cmake.syntax import parse
from depgap.static.cpp.declared import MANAGERS, CppDeclarations, declared
from depgap.static.cpp.descriptor import PACKAGE_LISTS
from depgap.static.cpp.edits import adding, package_lists, removing
from depgap.static.debian.cmake_names import declaration_of
from depgap.static.debian.declared import is_development
from depgap.static.debian.edits import add_system, remove_listed
from depgap.static.editor import Editor
from depgap.static.formats.document import Document, Documents
from depgap.static.model.changes import Add, CannotEdit, PackageChange, Remove
from depgap.static.model.project import Analysis
from depgap.static.shipping import non_production_kinds


def edit(analysis: Analysis, documents: Documents, change: PackageChange) -> None:
    if not isinstance(change, Add | Remove):
        raise CannotEdit("in a C or C++ project, depgap only adds and removes libraries")
    stated = declared(analysis.project)
    files = _cmake_files(analysis, stated, documents)
    if isinstance(change, Add):
        _add(analysis, stated, documents, files, change)
    else:
        _remove(stated, documents, files, change.name)
    for document in files:
        if document.content != document.original:
            parse(document.path, document.text)


def _cmake_files(analysis: Analysis, stated: CppDeclarations, documents: Documents) -> list[Document]:
    """The project's own, with the outermost first."""
    folder = analysis.project.path
    return [
        documents.open(path)
        for path in stated.build.texts
        if (paths.name_of(path) == "CMakeLists.txt" or path.endswith(".cmake"))
        and path not in stated.build.broken
        and paths.is_within(path, folder)
        and "vendored" not in non_production_kinds(paths.parent(paths.relative(path, folder)))
    ]


def _add(analysis: Analysis, stated: CppDeclarations, documents: Documents, files: list[Document], change: Add) -> None:
    if any(claim.name == change.name and claim.scope in ("runtime", change.scope) for claim in analysis.claims):
        return
    if stated.manager:
        _add_managed(analysis, stated, documents, files, change)
        return
    _require_cmake(stated)
    if declaration := declaration_of(change.name):
        adding.add(analysis, files, change, declaration)
    elif is_development(change.name):  # bare headers, for which CMake has no name
        add_system(analysis.project, documents, change.name)
    else:
        raise CannotEdit(f"CMake's name for {change.name} is not known")


def _add_managed(
    analysis: Analysis, stated: CppDeclarations, documents: Documents, files: list[Document], change: Add
) -> None:
    """The package manager's list brings the library, and CMake still has to find and link it."""
    manager = stated.manager or ""
    if not (package := debian_names.debian_name(change.name, manager)):
        raise CannotEdit(f"{MANAGERS[manager]}'s name for {change.name} is not known")
    listing = next(path for path in reversed(analysis.project.manifests) if paths.name_of(path) in PACKAGE_LISTS)
    package_lists.add(documents.open(listing), change)
    declaration = declaration_of(package)
    # Conan writes pkg-config's files only when it is asked to.
    if stated.tool == "cmake" and declaration and (declaration.how == "find_package" or manager == "vcpkg"):
        adding.add(analysis, files, change, declaration)


def _remove(stated: CppDeclarations, documents: Documents, files: list[Document], name: str) -> None:
    going = [one for one in stated.dependencies if one.claim.name == name and one.claim.scope == "runtime"]
    staying = [one for one in stated.dependencies if one not in going]
    listed = [one for one in going if one.want.kind == "debian"]
    managed = [one for one in going if one.want.kind in MANAGERS]
    for dependency in reversed(managed):
        package_lists.remove(documents.open(dependency.want.location.path), dependency.want.location, name)
    if in_build := [one for one in going if one not in (*listed, *managed)]:
        _require_cmake(stated)
        removing.remove(files, in_build, staying)
    for dependency in reversed(listed):
        remove_listed(documents, dependency.want.location, dependency.want.name)


def _require_cmake(stated: CppDeclarations) -> None:
    if stated.tool != "cmake":
        raise CannotEdit("depgap does not edit a Makefile")


EDITOR = Editor(edit, lock_names=r"package-lock\.cmake|conan\.lock")
