"""The copy of the project that a room works on. The user's folder is only ever read."""

import os
import re
import shutil
from pathlib import Path

from depgap.static.project import Project, Tree
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.seam import COPY
from depgap.tracer.rooms.step import Mount, RoomError

_OBJECTS = "/opt/depgap/git-objects"
# Not `config`, which may hold a token, and not hooks or logs.
_GIT_FILES = ("HEAD", "packed-refs", "shallow", "index")
_VERSION_FROM_GIT = re.compile(
    r"[-_.]scm\b|\bscm[-_]|[\"']scm[\"']|[-_]vcs\b|version(eer|ingit)|dunamai|dynamic-versioning|git[-_]version|\bpbr\b"
    r"|git\W+describe|miniver",
    re.IGNORECASE,
)


def copy_tree(tree: Tree, target: Path, most_bytes: int) -> None:
    size = sum(os.lstat(tree.root / path).st_size for path in tree.files)
    if size > most_bytes:
        raise RoomError(
            f"the project's files take {size / 1024**3:.1f} GiB, above the room's limit on disk",
            "raise --max-disk, or gitignore the data that the run does not need",
        )
    try:
        _copy_files(tree, target)
    except OSError as error:
        raise RoomError(f"could not copy the project: {error}", "check the free space in the cache") from error


def _copy_files(tree: Tree, target: Path) -> None:
    for folder in sorted({os.path.dirname(path) for path in (*tree.files, *tree.folder_links)}):
        (target / folder).mkdir(parents=True, exist_ok=True)
    for path in (*tree.files, *tree.folder_links):
        source = tree.root / path
        if source.is_symlink():
            # Relative, so that it points into the copy.
            (target / path).symlink_to(os.path.relpath(source.resolve(), source.parent))
        else:
            shutil.copy2(source, target / path)


def lend_history(project: Project, root: Path, copy: Path) -> tuple[Mount, ...]:
    """Give the copy enough of a repository for a build that takes its version from git."""
    git = root / ".git"
    if not _is_own_folder(git) or not _is_own_folder(git / "objects"):
        return ()
    if not any(_VERSION_FROM_GIT.search(text_or_nothing(root, manifest)) for manifest in project.manifests):
        return ()
    refs = [Path(folder, name) for folder, _, names in os.walk(git / "refs") for name in names]
    for source in (*(git / name for name in _GIT_FILES), *(refs if _is_own_folder(git / "refs") else ())):
        if source.is_file() and not source.is_symlink() and source.name != "stash":
            target = copy / source.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    for folder in ("refs", "objects/info"):
        (copy / ".git" / folder).mkdir(parents=True, exist_ok=True)
    (copy / ".git/objects/info/alternates").write_text(f"{_OBJECTS}\n")
    (copy / ".git/config").write_text(f"[core]\nrepositoryformatversion = 0\nworktree = {COPY}\n")
    return (Mount(git / "objects", _OBJECTS),)


def _is_own_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
