"""Reading and writing in folders that foreign code has had its hands on. No step is running at the time."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

_LONGEST_LINE = 64 * 1024
_MOST_BYTES = 512 * 1024**2
_MOST_KEPT_BYTES = 64 * 1024**2  # about 300,000 distinct paths
_ENTRY_BYTES = 128
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

MOST_CLUES = 2000  # of each kind that is later held against the program's last words, one by one


class ReadBudget:
    """Bounds the memory that one trace can take. What comes after it is spent counts as not observed."""

    def __init__(self) -> None:
        self._left = _MOST_KEPT_BYTES

    def add(self, kept: set[str], text: str) -> bool:
        """Whether the text is new, and was kept."""
        if text in kept or self._left <= 0:
            return False
        self._left -= len(text) + _ENTRY_BYTES
        kept.add(text)
        return True


def storable(text: str) -> str:
    """Without the characters that no path and no UTF-8 file can hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def is_plain(root: Path, relative: str) -> bool:
    """Whether the path lies in `root` with no link on the way."""
    path = root.resolve() / relative
    try:
        return path.resolve() == path
    except (OSError, RuntimeError, ValueError):
        return False


def is_file(root: Path, relative: str) -> bool:
    return is_plain(root, relative) and os.path.isfile(root / relative)


def names(folder: Path, most: int) -> list[str]:
    """What a mounted folder holds, sorted. A step can take away the permission to list it."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.name for entry in islice(entries, most))
    except OSError:
        return []


def lines(root: Path, relative: str) -> Iterator[str]:
    """The lines of a regular file, up to a limit. Anything else has none."""
    path = root / relative
    try:
        if not is_plain(root, relative) or not path.is_file():
            return
        with path.open("rb") as file:
            while file.tell() < _MOST_BYTES and (line := file.readline(_LONGEST_LINE)):
                yield line.decode(errors="replace")
    except OSError:
        return


def content(root: Path, relative: str) -> bytes | None:
    """None for anything but a regular file within the limit."""
    path = root / relative
    try:
        fits = is_plain(root, relative) and path.is_file() and path.stat().st_size <= _MOST_BYTES
        return path.read_bytes() if fits else None
    except OSError:
        return None


def write(root: Path, relative: str, data: bytes) -> None:
    """Does nothing where foreign code has left a link or a folder in the way."""
    path = root / relative
    if is_plain(root, os.path.dirname(relative)):
        with suppress(OSError):
            mode = path.lstat().st_mode & 0o111 if os.path.lexists(path) else 0
            path.unlink(missing_ok=True)
            path.write_bytes(data)
            path.chmod(0o644 | mode)


def events(root: Path, relative: str) -> Iterator[tuple[str, ...]]:
    """The distinct lines of a hook's log, each a JSON array of strings. Damaged ones are left out."""
    seen: set[str] = set()
    budget = ReadBudget()
    for line in lines(root, relative):
        if not budget.add(seen, line):
            continue
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(event, list) and event and all(isinstance(field, str) for field in event):
            yield tuple(map(storable, event))
