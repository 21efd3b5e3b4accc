"""The copy of the project that a room works on. The user's folder is only ever read."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from depgap.static import paths
from depgap.static.model.project import Project, Tree
from depgap.tracer.rooms.step import Mount, RoomError
from depgap.tracer.run.workspace import history
from depgap.tracer.run.workspace.withheld import Withheld

_OBJECTS = "/opt/depgap/git-objects"


def copy_for_room(project: Project, origin: Path, target: Path, most_bytes: int) -> Withheld:
    """`origin` is the user's folder, of which the project's tree may be an edited copy."""
    tree = project.tree
    manifests = {*project.manifests, *(path for listed in project.neighbours.values() for path in listed)}
    withheld = Withheld.of(tree, origin, manifests)
    copy_tree(withheld.rest_of(tree), target, most_bytes, withheld.rewritten)
    return withheld


def copy_tree(tree: Tree, target: Path, most_bytes: int, rewritten: Mapping[str, bytes] | None = None) -> None:
    size = sum(os.lstat(tree.root / path).st_size for path in tree.files)
    if size > most_bytes:
        raise RoomError(
            f"the project's files take {size / 1024**3:.1f} GiB, above the room's limit on disk",
            "raise --max-disk, or gitignore the data that the run does not need",
        )
    try:
        _copy_files(tree, target, rewritten or {})
    except OSError as error:
        raise RoomError(f"could not copy the project: {error}", "check the free space in the cache") from error


def _copy_files(tree: Tree, target: Path, rewritten: Mapping[str, bytes]) -> None:
    for folder in sorted({os.path.dirname(path) for path in (*tree.files, *tree.folder_links)}):
        (target / folder).mkdir(parents=True, exist_ok=True)
    for path in (*tree.files, *tree.folder_links):
        source = tree.root / path
        if source.is_symlink():
            # Relative, so that it points into the copy.
            (target / path).symlink_to(os.path.relpath(source.resolve(), source.parent))
        elif path in rewritten:
            (target / path).write_bytes(rewritten[path])
        else:
            shutil.copy2(source, target / path)


def lend_history(project: Project, origin: Path, copy: Path, objects: Path, withheld: Withheld) -> tuple[Mount, ...]:
    """For a build that takes its version from git. `objects` is an empty folder."""
    top = history.top_of(project, origin)
    hidden = {paths.relative(path, top) for path in withheld.paths if paths.is_within(path, top)}
    if not history.is_wanted(project, origin) or not history.lend(origin / top, copy / top, objects, hidden):
        return ()
    (copy / top / ".git/objects/info/alternates").write_text(f"{_OBJECTS}\n")
    return (Mount(objects, _OBJECTS),)
