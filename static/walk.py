"""Lists the files of the audited folder, once."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

import rignore

from depgap.static import paths
from depgap.static.git_index import EntryKind, index_entries, repository_of
from depgap.static.model.project import SkippedPath, Tree
from depgap.static.text import text_or_nothing

_NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".pixi", "node_modules", "site-packages", "dist-packages"}
    | {"__pycache__", "__pypackages__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"}
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta", "bin/activate_this.py")
_ENVIRONMENT_FOLDERS = ("/bin", "/Scripts", "/include", "/share", "/pyvenv.cfg")  # after `python -m venv .`
_LONGEST_TARGET = 4096


def walk(root: Path) -> Tree:
    """The tracked files, and the untracked ones that are not ignored. `root` must be resolved."""
    index = index_entries(root)
    tracked = index or {}
    listed, skipped = _unignored(root, in_git=bool(tracked) or _is_new_in_repository(root))
    if index is None:
        skipped.append(SkippedPath(".", "git's index cannot be read, so tracked files may be absent"))
    found = {path for path in listed if not paths.is_private(path)}
    environments = tuple(
        f"{path}/" for path in set(map(paths.parent, found)) - {"."} if _is_environment(f"{root}/{path}")
    )
    found.update(path for path in tracked.keys() - found if _is_reachable(root, path))

    files, folder_links, unfollowed = [], [], []
    for path in sorted(path for path in found if not path.startswith(environments)):
        try:
            mode = os.lstat(f"{root}/{path}").st_mode
        except PermissionError:
            skipped.append(SkippedPath(paths.parent(path), "Permission denied"))
            continue
        except OSError:  # tracked, and either deleted or never checked out
            if (kind := tracked.get(path)) in ("sparse file", "sparse folder"):
                skipped.append(
                    SkippedPath(path, "a sparse checkout leaves it out", kind == "sparse folder", is_own=True)
                )
            continue
        if tracked.get(path) == "link" and stat.S_ISREG(mode) and _holds_a_target(root, path):
            reason = "git saved this link as a plain file, since core.symlinks is off"
            skipped.append(SkippedPath(path, reason, not path.endswith((".md", ".rst"))))
        elif stat.S_ISREG(mode):
            files.append(path)
        elif stat.S_ISLNK(mode):
            target = Path(os.path.realpath(root / path))
            inside = target.is_relative_to(root) and not paths.is_private(target.relative_to(root).as_posix())
            if inside and os.path.isfile(target):
                files.append(path)
            elif inside and os.path.isdir(target):
                folder_links.append(path)
            else:
                unfollowed.append(path)
    skipped += _absent_submodules(root, tracked, files)
    skipped += _behind_links(root, unfollowed)
    return Tree(root, tuple(files), tuple(folder_links), tuple(unfollowed), tuple(sorted(set(skipped))))


def _holds_a_target(root: Path, path: str) -> bool:
    """Without the right to make links, as is usual on Windows, git writes a link's target into a file."""
    target = text_or_nothing(root, path, _LONGEST_TARGET)
    return target.isprintable() and target != "" and os.path.exists(root / paths.parent(path) / target)


def _absent_submodules(root: Path, tracked: Mapping[str, EntryKind], files: list[str]) -> Iterator[SkippedPath]:
    folders = [path for path, kind in tracked.items() if kind == "submodule"]
    if not tracked:  # an archive of a repository still says where they belong
        folders = re.findall(r"(?m)^\s*path *= *(.*\S)", text_or_nothing(root, ".gitmodules"))
    for folder in folders:
        if _is_reachable(root, folder) and not paths.beneath(files, folder):
            yield SkippedPath(folder, "a submodule that is not checked out")


def _behind_links(root: Path, links: list[str]) -> Iterator[SkippedPath]:
    for link in links:
        if not _is_environment(f"{root}/{link}"):
            may_be_folder = os.path.isdir(root / link) or not (
                os.path.exists(root / link) or "." in paths.name_of(link)
            )
            yield SkippedPath(link, "a link that dangles, loops or leaves the audited folder", may_be_folder)


def _is_new_in_repository(root: Path) -> bool:
    """Whether `git add` would take the folder. One that its repository ignores, such as a download, owes it nothing."""
    top = repository_of(root)
    if top is None or os.path.isfile(root / "PKG-INFO"):
        return False
    for folder in (root, *root.parents)[: len(root.parts) - len(top.parts)]:
        siblings = rignore.walk(
            folder.parent, ignore_hidden=False, read_ignore_files=False, read_global_git_ignore=False, max_depth=1
        )
        try:
            if folder not in siblings:
                return False
        except (OSError, ValueError):
            return False
    return True


def _unignored(root: Path, *, in_git: bool) -> tuple[list[str], list[SkippedPath]]:
    """The files and folders, and what kept the walk from listing others."""
    # A source distribution was released whole, generated files that its .gitignore names included.
    released = not in_git and os.path.isfile(root / "PKG-INFO")
    left_out = [*sorted(_NEVER_ENTERED), *(_ENVIRONMENT_FOLDERS if _is_environment(str(root)) else ())]
    walker = rignore.walk(
        root,
        ignore_hidden=False,
        read_ignore_files=False,
        read_git_ignore=not released,
        read_global_git_ignore=False,  # the result must not depend on whose machine it is
        read_git_exclude=in_git,
        read_parents_ignores=in_git,
        require_git=in_git,
        overrides=[f"!{name}" for name in left_out],
        follow_links=False,
    )
    prefix = os.path.join(root, "")
    found: list[str] = []
    skipped: list[SkippedPath] = []
    while True:  # the walker carries on after an error
        try:
            found.extend(str(entry)[len(prefix) :].replace(os.sep, "/") for entry in walker)
        except ValueError:
            skipped.append(SkippedPath(".", "a file's name is not UTF-8"))
        except OSError as error:
            folder = str(error).partition(": IO error")[0]
            reason = str(error).rpartition(": ")[2].partition(" (os error")[0]
            skipped.append(SkippedPath(paths.from_host(folder, root) if folder.startswith(prefix) else ".", reason))
        else:
            return [path for path in found if path], skipped


def _is_environment(folder: str) -> bool:
    return any(os.access(f"{folder}/{mark}", os.F_OK) for mark in _ENVIRONMENT_MARKS)


def _is_reachable(root: Path, path: str) -> bool:
    """Whether a name from git's index, which anybody can write, is one that the walk could have met."""
    if not _NEVER_ENTERED.union(("", ".", "..")).isdisjoint(path.split("/")):
        return False
    folders = (f"{root}/{folder}" for folder in paths.ancestors(path) if folder != ".")
    return not any(os.path.islink(folder) or _is_environment(folder) for folder in folders)
