"""Finds damage in what an audit takes from the cache, and removes it so that it is fetched again.

Sizes and times are compared at each use. Contents are compared by `recheck`, before a failure is reported.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from depgap.static.model.errors import DepgapError
from depgap.tracer.cache import holds, inventory
from depgap.tracer.cache.removal import remove_tree

_STAMP = "repaired"

Evict = Callable[[list[str]], None]


class DamagedCache(DepgapError):
    """Something that the audit has used was damaged. It is gone now, so the audit can start again."""

    def __init__(self) -> None:
        super().__init__("the cache is damaged", "run `depgap cache clear`, and check its disk")


def is_intact(folder: Path, evict: Evict, suffixes: tuple[str, ...] = ("",)) -> bool:
    """For a folder that never changes. One that is seen for the first time is recorded as it is."""

    def check(thorough: bool) -> bool:
        if damaged := inventory.damaged(folder, thorough):
            evict(damaged)
        return not damaged

    if not inventory.file_of(folder).exists():
        inventory.record(folder, suffixes)
    elif not check(False):
        return False
    holds.checks()[folder] = check
    return True


def drop_damaged_files(shared: Path, folder: Path, suffixes: tuple[str, ...]) -> bool:
    """For a growing folder of downloads in `shared`, whose tool fetches what is absent. True if any was damaged."""

    def evict(paths: list[str]) -> None:
        for file in (folder / path for path in paths if (folder / path).is_file()):
            _announce_repair(shared)
            file.unlink(missing_ok=True)
        inventory.forget(folder, paths)

    intact = is_intact(folder, evict, suffixes)
    inventory.record(folder, suffixes)
    return not intact


def evict_shared(shared: Path, folder: Path) -> None:
    """Remove a part of `shared`, a folder from `Cache.folder`."""
    _announce_repair(shared)
    with suppress(FileNotFoundError):  # another audit was first
        doomed = folder.rename(folder.with_name(f".tmp{os.urandom(8).hex()}"))
        inventory.file_of(folder).unlink(missing_ok=True)
        remove_tree(doomed)


def last_repair(root: Path) -> bytes:
    """Changes whenever a damaged download is removed from the cache at `root`."""
    try:
        return (root / "shared" / _STAMP).read_bytes()
    except OSError:
        return b""


def recheck() -> bool:
    """Whether all that this audit has used is intact, byte for byte."""
    results = [check(True) for check in holds.checks().values()]
    return all(results)


def _announce_repair(shared: Path) -> None:
    """Tells concurrent audits to start again: they may have used the damaged files, which will now be gone."""
    (shared.parent / _STAMP).write_bytes(os.urandom(8))
