"""Decides which entries of a package.json a change touches."""

import re
from collections.abc import Sequence

from depgap.static import paths
from depgap.static.editor import Editor
from depgap.static.formats.document import Documents
from depgap.static.formats.json_editor import JsonEditor
from depgap.static.formats.layouts import place
from depgap.static.knowledge.tables import Names
from depgap.static.model.changes import Add, AddExtra, CannotEdit, Cap, Deploy, PackageChange, Remove
from depgap.static.model.project import Analysis, Project, Tree
from depgap.static.node.edits.overrides import override
from depgap.static.node.edits.ranges import range_like, with_ceiling
from depgap.static.node.edits.versions import for_good, to_verify
from depgap.static.node.layout import layout_of
from depgap.static.node.locks import LOCK_FILES, parse_lock
from depgap.static.node.manifest import SECTIONS, Manifest, read_manifest
from depgap.static.node.workspace import Workspace, manager_of, workspace_of

_RUNTIME, _DEV = "dependencies", "devDependencies"
_LIBRARIES = Names("node/fixes", "libraries")


def edit(analysis: Analysis, documents: Documents, change: PackageChange) -> None:
    project, name = analysis.project, change.name
    manifest = read_manifest(project.tree, project.manifests[0])
    workspace = workspace_of(project, manifest)
    editor = JsonEditor(documents.open(manifest.path))
    claims = {claim.group or _RUNTIME: claim.scope for claim in manifest.claims if claim.name == name}
    match change:
        case AddExtra():
            raise CannotEdit("an npm package has no extras")
        case Deploy():
            raise CannotEdit(f"depgap does not edit {change.manifest}")
        case Add() if not {"runtime", change.scope}.intersection(claims.values()):
            section = _DEV if change.scope == "dev" else _RUNTIME
            spec = next((manifest.strings(other)[name] for other in reversed(claims)), None)
            if spec is None:
                spec = _new_range(project.tree, manifest, workspace, section, change)
            editor.put((section, name), spec, _position)
            if section == _RUNTIME and _DEV in claims:
                editor.delete(_DEV, name)
        case Add() if change.scope == "runtime" and _RUNTIME in claims and _DEV in claims:
            editor.delete(_DEV, name)  # npm lets it override the other
        case Remove():
            if not claims and any(claim.name == name and claim.scope == "runtime" for claim in analysis.claims):
                raise CannotEdit(f"{name} is declared above {manifest.path}, where others may rely on it")
            for section in (section for section, scope in claims.items() if scope == "runtime"):
                editor.delete(section, name)
        case Cap() if claims:  # npm refuses an override of what the project declares, in any section
            for section in claims:
                spec = manifest.strings(section)[name]
                if (capped := with_ceiling(name, spec, change.below)) != spec:
                    editor.put((section, name), capped, _position)
        case Cap():
            override(project.tree, workspace, documents, name, change.below)


def _new_range(tree: Tree, manifest: Manifest, workspace: Workspace, section: str, change: Add) -> str:
    everywhere = [spec for one in SECTIONS for spec in manifest.strings(one).values()]
    if any(member.name == change.name for member in workspace.members):
        linked = next((spec for spec in everywhere if spec in ("workspace:*", "workspace:^", "workspace:~")), None)
        return linked or ("workspace:*" if manager_of(tree, workspace) in ("pnpm", "bun") else "*")
    return change.spec or range_like(manifest.strings(section).values() or everywhere, change.version)


def _position(others: Sequence[str], key: str) -> int:
    if key == _RUNTIME and _DEV in others:
        return others.index(_DEV)
    if key in (_RUNTIME, _DEV):
        return others.index(_RUNTIME) + 1 if _RUNTIME in others else len(others)
    # npm sorts by locale, where `_` comes before `-` and both before letters and digits.
    return place(others, key, lambda name: name.lower().translate(str.maketrans("_-.@/", "\1\2\3\4\5")))


def _workspace_locks(project: Project) -> list[str]:
    folder = layout_of(project).workspace.root.folder
    return paths.named(project.tree.files, [folder], _LOCKS)


_LOCKS = (*LOCK_FILES, "deno.lock")
EDITOR = Editor(
    edit,
    to_verify=to_verify,
    for_good=for_good,
    is_library=lambda name: name in _LIBRARIES,
    lock_names="|".join(map(re.escape, _LOCKS)),
    other_locks=_workspace_locks,
    locked_versions=lambda path, text: parse_lock(path, text).copies if paths.name_of(path) in LOCK_FILES else (),
)
