"""Lists the files of the audited folder, once."""

import os
import re
import stat
from pathlib import Path

import rignore

from depgap.static import paths
from depgap.static.git_index import tracked_files
from depgap.static.project import Tree

_NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".pixi", "node_modules", "site-packages", "dist-packages"}
    | {"__pycache__", "__pypackages__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"}
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta", "bin/activate_this.py")
_ENVIRONMENT_FOLDERS = ("/bin", "/Scripts", "/include", "/share", "/pyvenv.cfg")  # after `python -m venv .`


def walk(root: Path) -> Tree:
    """The tracked files, and the untracked ones that are not ignored. `root` must be resolved."""
    tracked = tracked_files(root)
    listed, faults = _unignored(root, in_git=bool(tracked))
    found = {path for path in listed if not paths.is_private(path)}
    environments = tuple(
        f"{path}/" for path in set(map(paths.parent, found)) - {"."} if _is_environment(f"{root}/{path}")
    )
    found.update(path for path in tracked - found if _is_reachable(root, path))

    files, folder_links, unfollowed = [], [], []
    for path in sorted(path for path in found if not path.startswith(environments)):
        try:
            mode = os.lstat(f"{root}/{path}").st_mode
        except OSError:  # tracked, but deleted
            continue
        if stat.S_ISREG(mode):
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
    return Tree(root, tuple(files), tuple(folder_links), tuple(unfollowed), tuple(faults))


def _unignored(root: Path, *, in_git: bool) -> tuple[list[str], list[str]]:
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
        read_parents_ignores=in_git,  # a folder unpacked inside somebody's repository owes it nothing
        require_git=in_git,
        overrides=[f"!{name}" for name in left_out],
        follow_links=False,
    )
    prefix = str(root).rstrip("/") + "/"
    found: list[str] = []
    faults: set[str] = set()
    while True:  # the walker carries on after an error
        try:
            found.extend(str(entry)[len(prefix) :] for entry in walker)
        except ValueError:
            faults.add("a file's name is not UTF-8")
        except OSError as error:
            faults.add(re.sub(r": IO error.*: ", ": ", str(error)).replace(prefix, ""))
        else:
            return [path for path in found if path], sorted(faults)


def _is_environment(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{mark}") for mark in _ENVIRONMENT_MARKS)


def _is_reachable(root: Path, path: str) -> bool:
    """Whether a name from git's index, which anybody can write, is one that the walk could have met."""
    if not _NEVER_ENTERED.union(("", ".", "..")).isdisjoint(path.split("/")):
        return False
    folders = (f"{root}/{folder}" for folder in paths.ancestors(path) if folder != ".")
    return not any(os.path.islink(folder) or _is_environment(folder) for folder in folders)
