"""Declares a Debian package: in the project's `system-packages` setting if it has one, or else in its apt.txt."""

import re

from depgap.static import paths
from depgap.static.debian.declared import system_claims
from depgap.static.formats.document import Document, Documents
from depgap.static.formats.layouts import RowLayout, place
from depgap.static.formats.spans import Span
from depgap.static.formats.toml_editor import TomlEditor, quoted
from depgap.static.model.changes import CannotEdit
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.settings import find_settings


def add_system(project: Project, documents: Documents, name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name):
        raise CannotEdit(f"{name!r} is not the name of a Debian package")
    if any(claim.name == name for claim in system_claims(project)):
        return
    toml, table = find_settings(project.tree, project.path) or (None, ())
    if toml and toml.get(*table, "system-packages") is not None:
        _add_to_setting(TomlEditor(documents.open(toml.path)), (*table, "system-packages"), name)
    else:
        _add_to_list(documents.open(paths.join(project.path, "apt.txt")), name)


def remove_listed(documents: Documents, at: Location, name: str) -> None:
    """Takes a package out of apt.txt."""
    if paths.name_of(at.path) not in ("apt.txt", "Aptfile"):
        raise CannotEdit(f"{at}: depgap removes a Debian package only from apt.txt")
    document = documents.open(at.path)
    line = list(re.finditer(r"(?m)^[^#\n]*", document.text))[at.line - 1]
    words = re.findall(r"\S+", line[0])
    if len(words) == 1:
        document.remove_lines(*line.span())
    else:
        entry = rf"{re.escape(name)}(?:[:=/]\S+)?(?!\S)"
        document.splice(*line.span(), re.sub(rf"(?i)^{entry}[ \t]*|[ \t]+{entry}", "", line[0]))


def _add_to_setting(editor: TomlEditor, keys: tuple[str, ...], name: str) -> None:
    if isinstance(editor.toml.get(*keys), str):  # one string stands for an array of one
        editor.put(keys, f"[{editor.source(keys)}]")
    quote = editor.source((*keys, "0"))[:1] or editor.quote
    editor.array(keys).insert(place(editor.toml.strings(*keys), name), quoted(name, quote))


def _add_to_list(document: Document, name: str) -> None:
    lines = list(re.finditer(r"(?m)^[ \t]*([^\s#]+)", document.text))
    names = [re.split(r"[=/:]", line[1])[0] for line in lines]
    if name not in names:  # the reader passes over the toolchain's packages
        RowLayout(document, [Span(*line.span(1)) for line in lines]).insert(place(names, name), name)
