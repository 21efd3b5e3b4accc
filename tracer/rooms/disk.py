"""Measures what a step has written, without walking its folders until free space says that it may be too much."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 16 * 1024**2  # a disk with less than this is full
_CLOCK_SLACK_NS = 20_000_000  # file times come from a coarser clock


class DiskMeter:
    def __init__(self, folders: Iterable[Path], limit: int) -> None:
        self._folders = list(folders)
        self._limit = limit
        self._since = time.time_ns() - _CLOCK_SLACK_NS
        self._disks = list({folder.stat().st_dev: folder for folder in self._folders}.values())
        self._free = self._free_at_first = self._free_bytes()
        self._at_most = 0

    def full(self) -> bool:
        return any(free < RESERVE_BYTES for free in self._free)

    def exceeded(self, unlinked_bytes: int) -> bool:
        before, self._free = self._free, self._free_bytes()
        # Other programs write to the same disk, so a fall in free space is only a reason to look.
        self._at_most += sum(max(old - new, 0) for old, new in zip(before, self._free, strict=True))
        if self._at_most <= self._limit:
            return False
        try:
            written = {(s.st_dev, s.st_ino): s.st_blocks * 512 for s in self._files() if s.st_ctime_ns >= self._since}
        except OSError:
            # A folder that is locked or too deep to measure is charged with all that the disk has lost.
            self._at_most = sum(self._free_at_first) - sum(self._free)
            return self._at_most > self._limit
        self._at_most = sum(written.values()) + unlinked_bytes
        return self._at_most > self._limit

    def _free_bytes(self) -> list[int]:
        disks = map(os.statvfs, self._disks)
        # Some file systems report no size at all.
        return [disk.f_bavail * disk.f_frsize if disk.f_blocks else RESERVE_BYTES for disk in disks]

    def _files(self) -> Iterator[os.stat_result]:
        pending = [str(folder) for folder in self._folders]
        while pending:
            path = pending.pop()
            with suppress(FileNotFoundError, NotADirectoryError):  # the step is still changing them
                found = os.lstat(path)
                yield found
                if stat.S_ISDIR(found.st_mode):
                    pending += [f"{path}/{name}" for name in os.listdir(path)]
