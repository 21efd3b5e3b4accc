"""A project's files, packed for a machine that cannot see this one's disk."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from depgap.static import paths
from depgap.static.discover import discover
from depgap.static.errors import DepgapError, InputError
from depgap.static.walk import walk
from depgap.tracer import workspace
from depgap.tracer.cache import Cache
from depgap.tracer.fleet.git import git, start_repository

MOST_BYTES = 512 * 1024**2  # a parcel passes through the scheduler's memory


@dataclass(frozen=True, slots=True)
class Parcel:
    name: str
    files: tuple[tuple[str, int, bytes], ...]  # path, mode and compressed content
    links: tuple[tuple[str, str], ...]
    audited: tuple[str, ...]  # the files that an audit sees at home


def pack(folder: Path) -> Parcel:
    """Just what a room would be given: no ignored file, no environment, no untracked `.env`, no `.git/config`."""
    if not folder.is_dir():
        raise DepgapError(f"{folder.name} is a file, and only folders are sent to a cluster")
    tree = walk(folder.resolve())
    inner = [path for path in (*tree.files, *tree.folder_links) if (tree.root / path).is_symlink()]
    links = [(path, os.path.relpath((tree.root / path).resolve(), (tree.root / path).parent)) for path in inner]
    # A dangling link tells the worker that source may be absent in that folder.
    stand_ins = {
        paths.join(paths.parent(gap.path), "not-listed")
        for gap in tree.unlisted
        if gap.path not in tree.unfollowed and not paths.is_hidden(gap.path)
    }
    links += [(path, os.path.basename(path) + ".absent") for path in (*tree.unfollowed, *sorted(stand_ins))]
    with Cache.default().scratch() as scratch:
        plain = [(path, tree.root / path) for path in sorted(set(tree.files).difference(inner))]
        plain += _history(tree.root, scratch)
        if sum(file.stat().st_size for _, file in plain) > MOST_BYTES:
            raise DepgapError(f"its files take more than {MOST_BYTES >> 20} MiB, too much to send to a worker")
        files = tuple((path, file.stat().st_mode & 0o777, zlib.compress(file.read_bytes(), 1)) for path, file in plain)
    return Parcel(tree.root.name, files, tuple(links), tree.files)


def unpack(parcel: Parcel, parent: Path) -> Path:
    root = parent / parcel.name
    root.mkdir()
    for path, mode, content in parcel.files:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(zlib.decompress(content))
        (root / path).chmod(mode)
    for path, destination in parcel.links:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).symlink_to(destination)
    if walk(root.resolve()).files != parcel.audited:
        # Some are seen at home only because git tracks them.
        start_repository(root)
        git(root, "add", "--force", "--all")
    return root


def _history(root: Path, scratch: Path) -> Iterator[tuple[str, Path]]:
    """What a room is lent of the repository, for a build that takes its version from git."""
    if not (root / ".git").is_dir():
        return
    with suppress(InputError):  # the worker's audit reports it
        if any(workspace.lend_history(project, root, scratch) for project in discover(root)):
            for base, top in ((scratch, ".git"), (root, ".git/objects")):
                for file in (base / top).rglob("*"):
                    if file.is_file() and not file.is_symlink() and file.name not in ("config", "alternates"):
                        yield file.relative_to(base).as_posix(), file
