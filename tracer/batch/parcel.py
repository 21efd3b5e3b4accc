"""A project's files, packed for a machine that cannot see this one's disk."""

import os
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from depgap.static.discover import discover
from depgap.static.model.errors import DepgapError, InputError
from depgap.static.model.project import SkippedPath
from depgap.static.walk import walk
from depgap.tracer.batch.git import git, start_repository
from depgap.tracer.cache import Cache
from depgap.tracer.run.workspace import history
from depgap.tracer.run.workspace.credential_files import is_secret, is_source
from depgap.tracer.run.workspace.withheld import Withheld

MOST_BYTES = 512 * 1024**2  # a parcel passes through the scheduler's memory


@dataclass(frozen=True, slots=True)
class Parcel:
    name: str
    files: tuple[tuple[str, int, bytes], ...]  # path, mode and compressed content
    links: tuple[tuple[str, str], ...]
    audited: tuple[str, ...]  # the files that an audit sees on the sending machine
    skipped: tuple[SkippedPath, ...]  # source that the sender lacks, or keeps back
    withheld: Withheld


def pack(folder: Path) -> Parcel:
    """Just what a room would be given: no ignored file, no environment, no credential, no `.git/config`."""
    if not folder.is_dir():
        raise DepgapError(f"{folder.name} is a file, and only folders are sent to a cluster")
    tree = walk(folder.resolve())
    projects = []
    with suppress(InputError):  # the worker's audit reports it
        projects = discover(tree.root)
    withheld = Withheld.of(tree, tree.root, {path for project in projects for path in project.manifests})
    tree = withheld.rest_of(tree)
    inner = [path for path in (*tree.files, *tree.folder_links) if (tree.root / path).is_symlink()]
    links = [(path, os.path.relpath((tree.root / path).resolve(), (tree.root / path).parent)) for path in inner]
    links += [(path, os.path.basename(path) + ".absent") for path in tree.unfollowed]
    with Cache.default().scratch() as scratch:
        plain = [(path, tree.root / path) for path in sorted(set(tree.files).difference(inner))]
        if any(history.is_wanted(project, tree.root) for project in projects):
            history.lend(tree.root, scratch, scratch / ".git/objects", withheld.paths)
            plain += [
                (file.relative_to(scratch).as_posix(), file) for file in scratch.glob(".git/**/*") if file.is_file()
            ]
        if sum(file.stat().st_size for _, file in plain) > MOST_BYTES:
            raise DepgapError(f"its files take more than {MOST_BYTES >> 20} MiB, too much to send to a worker")
        contents = ((path, file, withheld.rewritten.get(path)) for path, file in plain)
        files = tuple(
            (path, file.stat().st_mode & 0o777, zlib.compress(file.read_bytes() if public is None else public, 1))
            for path, file, public in contents
        )
    unsent = (SkippedPath(path, "git ignores it, so no worker gets it", False) for path in withheld.ignored)
    # An empty module takes the place of one with secrets, or its name would be taken for a missing package's.
    emptied = list(filter(is_source, withheld.credentials))
    files += tuple((path, 0o644, zlib.compress(b"")) for path in emptied)
    unread = (SkippedPath(path, "it holds a credential, so no worker gets it", False) for path in emptied)
    audited = tuple(sorted((*tree.files, *emptied)))
    return Parcel(tree.root.name, files, tuple(links), audited, (*tree.skipped, *unsent, *unread), withheld)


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
    has_committed_secret = not (root / ".git").exists() and any(is_secret(root, path) for path in parcel.audited)
    if has_committed_secret or walk(root.resolve()).files != parcel.audited:
        # Some files are audited, or copied into a room, only because git tracks them.
        start_repository(root)
        git(root, "add", "--force", "--all")
    return root
