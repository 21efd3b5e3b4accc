"""What a patch does to lock files: the versions that it moves, and the files that it leaves out of date."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from depgap.static import paths
from depgap.static.editor import editor_of
from depgap.static.model.project import Project


@dataclass(frozen=True, slots=True)
class Moved:
    """A lock may hold several versions of a package. These are the ones that went and came."""

    lock: str
    name: str
    old: tuple[str, ...]
    new: tuple[str, ...]


def moved_versions(project: Project, path: str, old: bytes, new: bytes) -> Iterator[Moved]:
    before, after = _versions(project, path, old), _versions(project, path, new)
    for name in sorted(before.keys() & after.keys()):
        went, came = before[name] - after[name], after[name] - before[name]
        if went and came:
            yield Moved(path, name, tuple(sorted(went)), tuple(sorted(came)))


def stale_locks(project: Project, refreshed: Collection[str]) -> tuple[str, ...]:
    """The project's other lock files, once its manifest has changed."""
    folders = {project.path, *map(paths.parent, refreshed)}
    editor = editor_of(project)
    found = set(editor.other_locks(project))
    if not project.script:
        names = re.compile(editor.lock_names)
        beside = (path for path in project.tree.files if paths.parent(path) in folders)
        found.update(path for path in beside if names.fullmatch(paths.name_of(path)))
    return tuple(sorted(found.difference(refreshed)))


def _versions(project: Project, path: str, content: bytes) -> dict[str, set[str]]:
    versions = defaultdict(set)
    for name, version in editor_of(project).locked_versions(path, content.decode("utf-8-sig", "replace")):
        versions[name].add(version)
    return versions
