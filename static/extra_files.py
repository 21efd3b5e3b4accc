"""Excluded and linked files. They get no findings in a project, but a package that they import is in use."""

import os

from depgap.static import paths
from depgap.static.model.project import Project, Tree


def extra_files(project: Project) -> list[str]:
    return [*_excluded(project), *linked_files(project.tree, project.path)]


def _excluded(project: Project) -> list[str]:
    if project.script or not project.settings.exclude:
        return []
    return [
        file
        for file in paths.beneath(project.tree.files, project.path)
        if paths.matches(file, project.settings.exclude)
        and paths.nearest_above(file, project.neighbours) == project.path
    ]


def linked_files(tree: Tree, folder: str) -> list[str]:
    """The files in the folders that the links beneath this one lead to."""
    found: list[str] = []
    links = list(paths.beneath(tree.folder_links, folder))
    for link in links:  # the list grows
        target = real_path(tree, link)
        if not paths.is_within(link, target):  # a link to a folder above it would take in the whole tree
            found += paths.beneath(tree.files, target)
            links += [inner for inner in paths.beneath(tree.folder_links, target) if inner not in links]
    return found


def real_path(tree: Tree, path: str) -> str:
    """Where the tree lists a path that may lead through a linked folder."""
    if not any(paths.is_within(path, link) for link in tree.folder_links):
        return path
    return paths.from_host(os.path.realpath(tree.root / path), tree.root)


def leaves_tree(tree: Tree, path: str) -> bool:
    """Whether a path leads out of the audited folder, directly or through a link."""
    return any(paths.is_within(path, way_out) for way_out in ("..", *tree.unfollowed))
