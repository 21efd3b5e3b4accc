"""Declares a Debian package: in the project's `system-packages` setting if it has one, or else in its apt.txt."""

import re

from depgap.static import paths
from depgap.static.debian.declared import system_claims
from depgap.static.formats.spans import Span
from depgap.static.project import Project
from depgap.static.records import Location
from depgap.tracer.repair.changes import CannotEdit
from depgap.tracer.repair.edits.document import Document, Documents
from depgap.tracer.repair.edits.layouts import Rows, place
from depgap.tracer.repair.edits.toml_editor import TomlEditor, quoted

_SETTING = "system-packages"
_SETTINGS = (
    ("depgap.toml", (_SETTING,)),
    ("depgap.toml", ("tool", "depgap", _SETTING)),
    ("pyproject.toml", ("tool", "depgap", _SETTING)),
)


def add_system(project: Project, documents: Documents, name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name):
        raise CannotEdit(f"{name!r} is not the name of a Debian package")
    if any(claim.name == name for claim in system_claims(project)):
        return
    for file, keys in _SETTINGS:
        path = paths.join(project.path, file)
        if paths.holds(project.tree.files, path) and _SETTING in (document := documents.open(path)).text:
            editor = TomlEditor(document)
            if editor.pair(keys):
                _add_to_setting(editor, keys, name)
                return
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
    if (pair := editor.pair(keys)) and pair.value.items is None:  # one string stands for an array of one
        editor.put(keys, f"[{editor.source(pair.value.span)}]")
    layout, items = editor.array(keys)
    quote = editor.view[items[0].span.start] if items else editor.quote
    layout.insert(place([item.string or "" for item in items], name), quoted(name, quote))


def _add_to_list(document: Document, name: str) -> None:
    lines = list(re.finditer(r"(?m)^[ \t]*([^\s#]+)", document.text))
    names = [re.split(r"[=/:]", line[1])[0] for line in lines]
    if name not in names:  # the reader passes over the toolchain's packages
        Rows(document, [Span(*line.span(1)) for line in lines]).insert(place(names, name), name)
