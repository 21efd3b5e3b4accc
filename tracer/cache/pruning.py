"""What the cache holds, and removing the part of it that no audit is using."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from depgap.tracer.cache import LOG_GRACE_SECONDS, Cache, built_at, holds, label_of, marker, remove_unless_held
from depgap.tracer.cache.inventory import file_of
from depgap.tracer.cache.removal import remove_tree

Inode = tuple[int, int]


@dataclass(frozen=True, slots=True)
class CacheItem:
    folder: Path
    kind: str  # "shared", "logs", or the kind of an entry
    label: str
    last_use: float
    spent: bool  # half-built, or replaced by a newer build
    own_bytes: int
    linked_bytes: dict[Inode, int] = field(repr=False)  # files that other items may have too


class Tally:
    """Sizes in which a file with several links counts once, for the first item that has it."""

    def __init__(self) -> None:
        self.total = 0
        self._counted: set[Inode] = set()

    def cost(self, item: CacheItem) -> int:
        return item.own_bytes + sum(size for inode, size in item.linked_bytes.items() if inode not in self._counted)

    def add(self, item: CacheItem) -> int:
        cost = self.cost(item)
        self.total += cost
        self._counted.update(item.linked_bytes)
        return cost


def size_of(items: Sequence[CacheItem]) -> int:
    return sum(map(Tally().add, items))


def survey(cache: Cache, bytes_elsewhere: Callable[[Path], int]) -> list[CacheItem]:
    """The most recently used first. `bytes_elsewhere` is what an entry stands for outside the cache."""
    items = []
    for kind in _folders(cache.root / "entries"):
        succeeded = set()
        for folder in sorted(_folders(kind), key=built_at, reverse=True):
            stem, used = folder.name.partition("@")[0], built_at(marker(folder))
            label = label_of(marker(folder)) or stem.rpartition("-")[0]
            own, linked = _measure(folder)
            spent = used < 0 or stem in succeeded
            last_use = max(used, built_at(folder)) if spent else used
            items.append(CacheItem(folder, kind.name, label, last_use, spent, own + bytes_elsewhere(folder), linked))
            succeeded |= {stem} if used >= 0 else set()
    for section in ("shared", "logs"):
        for folder in _folders(cache.root / section):
            items.append(CacheItem(folder, section, folder.name, built_at(folder), False, *_measure(folder)))
    return sorted(items, key=lambda item: item.last_use, reverse=True)


def prune(cache: Cache, items: Sequence[CacheItem], most_bytes: int, keep_new_logs: bool = True) -> list[CacheItem]:
    """Keep the most recently used items that fit. Returns all that stay."""
    kept, tally = [], Tally()
    for item in items:
        # The report that was just printed points at its logs.
        is_new_log = item.kind == "logs" and time.time() - item.last_use < LOG_GRACE_SECONDS
        wanted = not item.spent and tally.total + tally.cost(item) < most_bytes
        if wanted or (is_new_log and keep_new_logs) or not _remove(cache, item.folder):
            kept.append(item)
            tally.add(item)
    return kept


def sweep(cache: Cache) -> None:
    """Remove what killed or failed audits have left."""
    for scratch in _folders(cache.root / "scratch"):
        remove_unless_held(scratch)
    for shared in _folders(cache.root / "shared"):
        # The fetch step moves a virtual environment here to fill it, under the name of its audit's scratch folder.
        for visitor in shared.glob("visitors/*"):
            with suppress(OSError):
                if not (cache.root / "scratch" / visitor.name.partition(".")[0]).exists():
                    remove_tree(visitor)
        # uv unpacks into these, and leaves them when it is stopped.
        if any(shared.glob("cache/.tmp*")):
            with suppress(OSError), holds.alone(shared) as unheld:
                for partial in shared.glob("cache/.tmp*") if unheld else ():
                    remove_tree(partial)


def _remove(cache: Cache, folder: Path) -> bool:
    with holds.alone(folder) as unheld:
        if not unheld:
            return not folder.exists()
        if is_entry := folder.parent.parent == cache.root / "entries":
            marker(folder).unlink(missing_ok=True)
        # Moved first, so that an interruption leaves no half of it where audits look. A full disk allows this too.
        (cache.root / "scratch").mkdir(mode=0o700, exist_ok=True)
        doomed = folder.rename(cache.root / "scratch" / f"pruned-{os.urandom(8).hex()}")
        if is_entry:
            file_of(folder).unlink(missing_ok=True)
            folder.with_name(f"{folder.name.partition('@')[0]}.lock").unlink(missing_ok=True)
        remove_tree(doomed)
    return True


def _folders(parent: Path) -> list[Path]:
    return [path for path in parent.glob("*") if path.is_dir() and not path.is_symlink()]


def _measure(top: Path) -> tuple[int, dict[Inode, int]]:
    own, linked = 0, {}
    for found, is_folder in _walk(top):
        if found.st_nlink > 1 and not is_folder:
            linked[found.st_dev, found.st_ino] = found.st_blocks * 512
        else:
            own += found.st_blocks * 512
    return own, linked


def _walk(top: Path) -> Iterator[tuple[os.stat_result, bool]]:
    pending = [str(top)]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as children:  # audits are changing them
            for child in children:
                if is_folder := child.is_dir(follow_symlinks=False):
                    pending.append(child.path)
                yield child.stat(follow_symlinks=False), is_folder
