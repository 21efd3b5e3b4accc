"""Decides where a C or C++ project's library is declared."""

from depgap.static import paths
from depgap.static.cpp.cmake.syntax import parse
from depgap.static.cpp.declared import MANAGERS, CppDeclarations, declared
from depgap.static.cpp.edits import adding, removing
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
    _require_cmake_alone(stated)
    if declaration := declaration_of(change.name):
        adding.add(analysis, files, change, declaration)
    elif is_development(change.name):  # bare headers, for which CMake has no name
        add_system(analysis.project, documents, change.name)
    else:
        raise CannotEdit(f"CMake's name for {change.name} is not known")


def _remove(stated: CppDeclarations, documents: Documents, files: list[Document], name: str) -> None:
    going = [one for one in stated.dependencies if one.claim.name == name and one.claim.scope == "runtime"]
    staying = [one for one in stated.dependencies if one not in going]
    listed = [one for one in going if one.want.kind == "debian"]
    if in_build := [one for one in going if one not in listed]:
        _require_cmake_alone(stated)
        removing.remove(files, in_build, staying)
    for dependency in reversed(listed):
        remove_listed(documents, dependency.want.location, dependency.want.name)


def _require_cmake_alone(stated: CppDeclarations) -> None:
    if stated.manager:
        raise CannotEdit(f"the libraries come from {MANAGERS[stated.manager]}, whose files depgap does not edit")
    if stated.tool != "cmake":
        raise CannotEdit("depgap does not edit a Makefile")


EDITOR = Editor(edit, lock_names=r"package-lock\.cmake")
