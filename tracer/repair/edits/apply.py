"""Turns one change into the new content of the files that it touches. Nothing is written."""

import os
import re
from importlib import import_module

from depgap.static import paths
from depgap.static.errors import InputError
from depgap.static.model.registry import descriptor_of
from depgap.static.node.sources import SCRIPTS
from depgap.static.project import Reading, Tree
from depgap.static.python.manifests.file_names import SOURCE_SUFFIXES
from depgap.static.shipping import aside_kinds
from depgap.tracer.repair.changes import Add, AddExtra, AddSystem, CannotEdit, Cap, Change
from depgap.tracer.repair.edits import system
from depgap.tracer.repair.edits.document import Documents

_BROWSER_FOLDERS = frozenset({"static", "assets", "public", "www"})
_EMPTY_PACKAGE = b'{\n  "private": true\n}\n'


def edit(reading: Reading, change: Change) -> dict[str, bytes]:
    """The new content of each file that changes, by tree path. Raises CannotEdit where there is no safe place."""
    _require_plain_words(change)
    documents = Documents(reading.project.tree)
    try:
        if isinstance(change, AddSystem):
            system.add_system(reading.project, documents, change.name)
        elif editor := descriptor_of(reading.project.ecosystem).editor:
            import_module(editor).edit(reading, documents, change)
        else:
            raise CannotEdit(f"depgap does not edit {reading.project.manifests[0]}")
    except InputError as error:
        raise CannotEdit(error.message) from error
    return documents.changed()


def empty_manifests(tree: Tree) -> dict[str, bytes]:
    """Manifests that claim nothing, for a folder that has source and no manifest."""
    shipped = [path for path in tree.files if not aside_kinds(paths.parent(path))]
    sources = shipped if any(path.endswith(SOURCE_SUFFIXES + SCRIPTS) for path in shipped) else tree.files
    found = {}
    if any(path.endswith(SOURCE_SUFFIXES) for path in sources):
        found["requirements.txt"] = b""
        # What a Python application serves to browsers does not make it a Node project.
        sources = [path for path in sources if _BROWSER_FOLDERS.isdisjoint(path.split("/"))]
    if any(path.endswith(SCRIPTS) and not path.endswith(".min.js") for path in sources):
        found["package.json"] = _EMPTY_PACKAGE
    return {path: content for path, content in found.items() if not os.path.lexists(tree.root / path)}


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
