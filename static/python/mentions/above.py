"""Finds the files outside a project's folder that may start it: compose files, task files and workflows."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from depgap.static import paths
from depgap.static.project import Project, Tree
from depgap.static.python.mentions import commands

_DEPLOYMENT_FOLDERS = frozenset(
    {".github", ".circleci", ".devcontainer", "bin", "ci", "compose", "deploy", "deployment", "deployments", "docker"}
    | {"infra", "k8s", "kubernetes", "ops", "scripts", "systemd"}
)
_LEVELS_ABOVE_THE_TREE = 2  # as from services/api to the top of its repository


def files_above(project: Project) -> Iterator[str]:
    """Those in the tree."""
    for folder in paths.ancestors(project.path):
        for path in project.tree.remembered(("starters", folder), partial(_in_or_beside, project.tree, folder)):
            owner = paths.nearest_above(path, project.neighbours)
            if owner is None or (owner != project.path and paths.is_within(project.path, owner)):
                yield path


def folders_above_the_tree(root: Path) -> Iterator[Path]:
    """For a project that is audited by its own path: the nearest folders above it, within its repository."""
    for folder in (root, *root.parents)[:_LEVELS_ABOVE_THE_TREE]:
        if folder == folder.parent or os.path.lexists(folder / ".git"):
            return
        yield folder.parent


def files_above_the_tree(root: Path) -> Iterator[str]:
    """Their paths are relative to `root`."""
    for level, folder in enumerate(folders_above_the_tree(root), 1):
        try:
            names = sorted(entry.name for entry in os.scandir(folder) if entry.is_file(follow_symlinks=False))
        except OSError:
            return
        yield from ("../" * level + name for name in names if _may_hold_commands(name))


def _in_or_beside(tree: Tree, folder: str) -> list[str]:
    found = []
    for path in paths.beneath(tree.files, folder):
        first, _, rest = paths.relative(path, folder).partition("/")
        if (not rest or first in _DEPLOYMENT_FOLDERS) and _may_hold_commands(paths.name_of(path)):
            found.append(path)
    return found


def _may_hold_commands(name: str) -> bool:
    return commands.runs_things(name) or (name.endswith((".yml", ".yaml", ".toml", ".conf")) and "lock" not in name)
