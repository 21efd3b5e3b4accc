"""Adds and removes the entries of vcpkg.json and conanfile.txt."""

import json
import re

from depgap.static import paths
from depgap.static.cpp.dependencies import FOR_DEVELOPMENT
from depgap.static.formats.document import Document
from depgap.static.formats.json_editor import JsonEditor
from depgap.static.formats.json_file import json_outline
from depgap.static.formats.layouts import RowLayout, place
from depgap.static.formats.spans import Span
from depgap.static.model.changes import Add, CannotEdit
from depgap.static.model.records import Location

_ANY_VERSION = "[*]"  # rooms build with Debian's release, so none of Conan's has been seen to work


def add(document: Document, change: Add) -> None:
    if _is_vcpkg(document):
        _add_port(document, change)
    else:
        _add_reference(document, "test_requires" if change.scope == "dev" else "requires", change.name)


def remove(document: Document, at: Location, name: str) -> None:
    if not _is_vcpkg(document):
        document.remove_lines(*list(re.finditer(r"(?m)^.*$", document.text))[at.line - 1].span())
        return
    manifest = json.loads(document.legible)
    for keys in [(), *(("features", feature) for feature in manifest.get("features", {}))]:
        listed = json_outline(document.legible).find(*keys, "dependencies")
        for index, entry in enumerate(listed.written if listed else ()):
            named = entry.trail("name")[-1]
            if named.line == at.line and document.text[slice(*named.span)].strip('"').lower() == name:
                JsonEditor(document).array(*keys, "dependencies").remove(index)
                return


def _is_vcpkg(document: Document) -> bool:
    if paths.name_of(document.path) == "conanfile.py":
        raise CannotEdit(f"{document.path} is a program, and depgap does not edit it")
    return paths.name_of(document.path) == "vcpkg.json"


def _add_port(document: Document, change: Add) -> None:
    owner = json.loads(document.legible)
    keys: tuple[str, ...] = ()
    if change.scope == "dev":
        if not (feature := next(filter(FOR_DEVELOPMENT.search, owner.get("features", {})), None)):
            raise CannotEdit(f"{document.path} has no feature for tests")
        keys, owner = ("features", feature), owner["features"][feature]
    names = [entry["name"] if isinstance(entry, dict) else entry for entry in owner.get("dependencies", ())]
    JsonEditor(document).array(*keys, "dependencies").insert(place(names, change.name), json.dumps(change.name))


def _add_reference(document: Document, section: str, name: str) -> None:
    reference = f"{name}/{_ANY_VERSION}"
    found = re.search(rf"(?m)^[ \t]*\[{section}\].*((?:\n(?![ \t]*\[).*)*)", document.text)
    if found is None:
        gap = "" if not document.text or document.text.endswith("\n\n") else "\n"
        document.append(f"{gap}[{section}]\n{reference}")
        return
    lines = list(re.compile(r"(?m)^[ \t]*([^\s#/]+)").finditer(document.text, *found.span(1)))
    layout = RowLayout(document, [Span(*line.span(1)) for line in lines], found.start())
    layout.insert(place([line[1] for line in lines], name), reference)
