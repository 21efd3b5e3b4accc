"""Turns one change into the new content of the files that it touches. Nothing is written."""

import os
import re

from depgap.static import paths
from depgap.static.debian.edits import add_system
from depgap.static.editor import editor_of
from depgap.static.formats.document import Documents
from depgap.static.model.changes import Add, AddExtra, AddSystem, CannotEdit, Cap, Change, UseRuntime
from depgap.static.model.errors import InputError
from depgap.static.model.project import Analysis, Project, Tree
from depgap.static.model.registry import descriptors
from depgap.static.shipping import non_production_kinds


def edit(analysis: Analysis, change: Change) -> dict[str, bytes]:
    """The new content of each file that changes, by tree path. Raises CannotEdit where there is no safe place."""
    _require_plain_words(change)
    documents = Documents(analysis.project.tree)
    try:
        if isinstance(change, AddSystem):
            add_system(analysis.project, documents, change.name)
        elif isinstance(change, UseRuntime):
            _name_runtime(analysis.project, documents, change.version)
        else:
            editor_of(analysis.project).edit(analysis, documents, change)
    except InputError as error:
        raise CannotEdit(error.message) from error
    return documents.changed()


def empty_manifests(tree: Tree, ecosystems: tuple[str, ...] = ()) -> dict[str, bytes]:
    """Manifests that claim nothing, for a folder that has source and no manifest."""
    editable = [one for name, one in descriptors().items() if one.empty_manifest and name in (ecosystems or (name,))]
    code = [path for path in tree.files if any(path.endswith(descriptor.suffixes) for descriptor in editable)]
    shipped = [path for path in code if not non_production_kinds(paths.parent(path))] or code
    found: dict[str, bytes] = {}
    for descriptor in editable:
        sources = [path for path in shipped if path.endswith(descriptor.suffixes)]
        # What one application serves to browsers, for instance, does not make it a second project.
        if descriptor.empty_manifest and (descriptor.standalone(tree, ".", sources) if found else sources):
            found.update([descriptor.empty_manifest])
    return {path: content for path, content in found.items() if not os.path.lexists(tree.root / path)}


def _name_runtime(project: Project, documents: Documents, version: str) -> None:
    document = documents.open(paths.join(project.path, editor_of(project).runtime_file))
    if document.text.strip() not in ("", version):
        raise CannotEdit(f"{document.path} already names a version")
    document.splice(0, len(document.text), f"{version}\n")


def _require_plain_words(change: Change) -> None:
    """Names and versions may come out of a room, and must not bring a line or an option of their own."""
    match change:
        case Add(version=str(detail)) | AddExtra(extra=detail) | Cap(below=detail):
            words = [change.name, detail]
        case _:
            words = [change.name]
    for word in words:
        if not re.fullmatch(r"[\w@][\w@/:.+!~-]*", word, re.ASCII):
            raise CannotEdit(f"{word!r} is neither a package's name nor a version")
