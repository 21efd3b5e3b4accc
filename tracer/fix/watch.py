"""Notices that the user's folder changed while a patch was being checked."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from depgap.static.model.errors import DepgapError
from depgap.static.model.project import Tree
from depgap.static.walk import walk
from depgap.tracer.cache.inventory import sha256_of

# What a running program or an editor writes. Any other file may name a package.
_NEVER_SOURCE = (".log", ".db", ".sqlite", ".sqlite3", "-journal", "-wal", "-shm", ".swp", "~", ".patch", ".diff")


class ChangeDetector:
    def __init__(self, tree: Tree) -> None:
        self._root = tree.root
        self._digests = _digests(tree.root, tree.files)

    def require_unchanged(self) -> None:
        before, now = self._digests, _digests(self._root, walk(self._root).files)
        for path in sorted(before.keys() | now.keys()):
            if before.get(path) != now.get(path):
                event = "appeared" if path not in before else "vanished" if path not in now else "changed"
                raise DepgapError(f"{path} {event} during the check, so nothing was written", "run `depgap fix` again")


def _digests(root: Path, files: Iterable[str]) -> dict[str, bytes]:
    digests = {}
    for path in files:
        with suppress(OSError):
            if not path.endswith(_NEVER_SOURCE) and not _is_own_output(os.stat(root / path)):
                digests[path] = sha256_of(root / path)
    return digests


def _is_own_output(file: os.stat_result) -> bool:
    """The caller may have sent the progress messages to a file in the project."""
    try:
        return any(os.path.samestat(file, os.fstat(stream)) for stream in (1, 2))
    except OSError:  # a closed stream
        return False
