"""Takes back what an attempt did to the copy, which costs far less than another copy with its installed packages."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from depgap.tracer.cache.removal import remove_tree
from depgap.tracer.trace import untrusted

_NOT_WATCHED = ("node_modules", ".git")


class Snapshot:
    def __init__(self, copy: Path, original: Path) -> None:
        self._copy, self._original = copy, original
        self._entries = dict(_entries(copy))

    def restore(self) -> None:
        """Removes what is new, and brings back the project's own files. What a build made and it changed stays so."""
        now = dict(_entries(self._copy))
        for path in sorted(now.keys() - self._entries.keys()):
            if untrusted.is_plain(self._copy, os.path.dirname(path)):
                remove_tree(self._copy / path)
        for path, stamp in self._entries.items():
            # The stamp shows that the copy had this very file, and not one that was withheld or rewritten.
            with suppress(OSError):
                if stamp and now.get(path) != stamp and _stamp(os.lstat(self._original / path)) == stamp:
                    untrusted.write(self._copy, path, (self._original / path).read_bytes())
                    os.utime(self._copy / path, ns=(stamp[1], stamp[1]), follow_symlinks=False)


def _entries(root: Path) -> Iterator[tuple[str, tuple[int, int] | None]]:
    folders = [""]
    for folder in folders:
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in entries:
                yield folder + entry.name, _stamp(entry.stat(follow_symlinks=False))
                if entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_WATCHED:
                    folders.append(f"{folder}{entry.name}/")


def _stamp(status: os.stat_result) -> tuple[int, int] | None:
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None
