"""A manifest among its neighbours: the workspace that lists it, and the manifests in the folders above."""

import re
from dataclasses import dataclass
from functools import lru_cache

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.graph import reachable
from depgap.static.model.project import Project, Tree
from depgap.static.node.locks import lock_of
from depgap.static.node.managers import PNPM_WORKSPACE, Manager, likely_managers, named_managers
from depgap.static.node.manifest import Manifest, manifest_or_empty, read_json5, strings_in
from depgap.static.text import MEGABYTE, text_or_nothing

_HOISTS = re.compile(r"(?im)^(shamefully-?hoist\W+true|node-?linker\W+hoisted)")
_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")", ",": "|"}


@dataclass(frozen=True, slots=True)
class Workspace:
    root: Manifest  # where the package manager is run; the project's own manifest when it stands alone
    members: tuple[Manifest, ...]
    above: tuple[Manifest, ...]  # nearest first; Node looks in their node_modules too


def workspace_of(project: Project, manifest: Manifest) -> Workspace:
    tree, neighbours = project.tree, project.neighbours
    folders = (folder for folder in paths.ancestors(project.path) if folder in neighbours)
    above = tuple(manifest_or_empty(tree, neighbours[folder][0]) for folder in folders)
    # pnpm needs no manifest at the root.
    bare = (folder for folder in paths.ancestors(project.path) if folder not in neighbours)
    listing = (folder for folder in bare if paths.holds(tree.files, paths.join(folder, PNPM_WORKSPACE)))
    for root in (*reversed(above), *(Manifest(paths.join(folder, "package.json")) for folder in listing), manifest):
        members = _members(project, root)
        if root is manifest or any(member.path == manifest.path for member in members):
            break
    if root is manifest and above and not manifest.names and not members:
        return Workspace(above[0], _members(project, above[0]), above)
    return Workspace(root, members, above)


def root_of(project: Project) -> str:
    workspace = workspace_of(project, manifest_or_empty(project.tree, project.manifests[0]))
    is_member = any(member.folder == project.path for member in workspace.members)
    return workspace.root.folder if is_member else project.path


def users_of(member: Manifest, workspace: Workspace) -> list[Manifest]:
    """The other manifests that need it at run time, directly or through members."""
    users: dict[str, list[str]] = {}
    by_path = {one.path: one for one in (workspace.root, *workspace.members)}
    for one in by_path.values():
        for name in one.strings("dependencies"):
            users.setdefault(name, []).append(one.path)
    found = reachable(users.get(member.name, ()), lambda path: users.get(by_path[path].name, ()))
    return [by_path[path] for path in found]


def manager_of(tree: Tree, workspace: Workspace) -> Manager:
    root = workspace.root
    named, lock = named_managers(root), lock_of(tree, root)
    if lock and (lock.manager in named or not named):
        return lock.manager
    if stated := named or likely_managers(tree, root):
        return stated[0]
    specs = (claim.spec for manifest in (root, *workspace.members) for claim in manifest.claims)
    if not any(spec.startswith(("workspace:", "link:")) for spec in specs):
        return "npm"
    return "yarn" if "workspaces" in root.data else "pnpm"  # pnpm does not read that key


def hides_undeclared(tree: Tree, workspace: Workspace) -> bool:
    """pnpm lets a project import only what it declares, unless it is told to hoist."""
    settings = paths.named(tree.files, [workspace.root.folder], (".npmrc", PNPM_WORKSPACE))
    hoists = any(_HOISTS.search(text_or_nothing(tree.root, file)) for file in settings)
    return manager_of(tree, workspace) == "pnpm" and not hoists


def lerna_members(project: Project, root: Manifest) -> tuple[Manifest, ...]:
    """Lerna links these itself. They are no part of the workspace that the package manager installs."""
    if not paths.holds(project.tree.files, path := paths.join(root.folder, "lerna.json")):
        return ()
    globs = list(strings_in(read_json5(project.tree, path, MEGABYTE).get("packages")))
    return _listed(project, root, globs or ["packages/*"])


def _members(project: Project, root: Manifest) -> tuple[Manifest, ...]:
    tree = project.tree
    return tree.remembered(("node members", root.path), lambda: _listed(project, root, _globs(tree, root)))


def _listed(project: Project, root: Manifest, globs: list[str]) -> tuple[Manifest, ...]:
    return tuple(
        manifest_or_empty(project.tree, manifests[0])
        for folder, manifests in (sorted(project.neighbours.items()) if globs else ())
        if folder != root.folder
        and paths.is_within(folder, root.folder)
        and _is_listed(paths.relative(folder, root.folder), globs)
    )


def _globs(tree: Tree, root: Manifest) -> list[str]:
    listed = root.data.get("workspaces")
    globs = list(strings_in(as_dict(listed).get("packages") or (listed if isinstance(listed, list) else None)))
    if paths.holds(tree.files, path := paths.join(root.folder, PNPM_WORKSPACE)):
        import yaml

        try:
            settings = yaml.load(text_or_nothing(tree.root, path), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            globs += strings_in(as_dict(settings).get("packages"), depth=1)
        except (yaml.YAMLError, ValueError):
            pass  # pnpm says what is wrong with it in a run
    return globs


def _is_listed(folder: str, globs: list[str]) -> bool:
    matching = [glob for glob in globs if _compiled(glob.removeprefix("!")).fullmatch(folder)]
    return bool(matching) and not any(glob.startswith("!") for glob in matching)


@lru_cache
def _compiled(glob: str) -> re.Pattern[str]:
    parts = re.split(r"(\*\*/?|[*?{},])", paths.join(re.sub(r"\*{3,}", "**", glob)))
    try:
        return re.compile("".join(_GLOB_PARTS.get(part) or re.escape(part) for part in parts))
    except re.error:
        return re.compile(re.escape(glob))
