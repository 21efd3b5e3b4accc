"""Keeps a package that the project does not declare below a version, in its package manager's own way."""

import json
import re
from collections.abc import Sequence

from yaml import Node

from depgap.static import paths
from depgap.static.formats.document import Document, Documents
from depgap.static.formats.json_editor import JsonEditor
from depgap.static.formats.layouts import RowLayout, place
from depgap.static.formats.untyped import as_dict
from depgap.static.formats.yaml_editor import layout_of
from depgap.static.formats.yaml_file import member, parse_yaml, span_of
from depgap.static.model.project import Tree
from depgap.static.node.edits.ranges import with_ceiling
from depgap.static.node.managers import PNPM_WORKSPACE
from depgap.static.node.manifest import Manifest
from depgap.static.node.workspace import Workspace, manager_of

_FIRST_WITHOUT_OWN_KEY = 11  # from this version on, pnpm ignores the `pnpm` key of package.json


def override(tree: Tree, workspace: Workspace, documents: Documents, name: str, below: str) -> None:
    """Every manager reads overrides only at the root of the workspace."""
    root, manager = workspace.root, manager_of(tree, workspace)
    if manager == "pnpm" and _has_settings_in_yaml(
        root, settings := documents.open(paths.join(root.folder, PNPM_WORKSPACE))
    ):
        _in_yaml(settings, name, below)
        return
    keys = {"pnpm": ["pnpm", "overrides", name], "yarn": ["resolutions", name]}.get(manager, ["overrides", name])
    present: object = root.data
    for key in keys:
        present = as_dict(present).get(key)
    if isinstance(present, dict):  # npm nests overrides, with the package's own under a dot
        keys, present = [*keys, "."], present.get(".")
    spec = with_ceiling(name, present if isinstance(present, str) else "", below)

    def position(others: Sequence[str], key: str) -> int:
        return place(others, key) if key == name else len(others)

    if spec != present:
        JsonEditor(documents.open(root.path)).put(keys, spec, position)


def _has_settings_in_yaml(root: Manifest, settings: Document) -> bool:
    version = re.match(r"pnpm@(\d+)", root.string("packageManager"))
    if _overrides_in(settings) or (version and int(version[1]) >= _FIRST_WITHOUT_OWN_KEY):
        return True
    # Before pnpm 10 that file held only the members and the catalogs.
    return "pnpm" not in root.data and re.search(r"(?m)^(?!packages|catalog)\w+:", settings.text) is not None


def _in_yaml(document: Document, name: str, below: str) -> None:
    if not _overrides_in(document):
        document.append("overrides:")
    found = _overrides_in(document)
    assert found, "it was just added"
    if present := member(found[1], name):
        if (spec := with_ceiling(name, str(present[1].value), below)) != present[1].value:
            document.splice(*span_of(present[1]), json.dumps(spec))
    else:
        layout = layout_of(document, found, "")
        names = [str(key.value) for key, _ in found[1].value or ()]
        key = name if isinstance(layout, RowLayout) and name[0].isalpha() else json.dumps(name)
        layout.insert(place(names, name), f'{key}: "<{below}"')
    _overrides_in(document)  # raises if the edit broke the file


def _overrides_in(document: Document) -> tuple[Node, Node] | None:
    return member(parse_yaml(document.path, document.legible), "overrides")
