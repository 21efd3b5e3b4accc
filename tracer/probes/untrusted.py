"""Reading and writing in folders that foreign code has had its hands on. No step is running at the time."""

import json
from collections.abc import Iterator
from pathlib import Path

_LONGEST_LINE = 64 * 1024
_MOST_BYTES = 512 * 1024**2


def is_plain(root: Path, relative: str) -> bool:
    """Whether the path lies in `root` with no link on the way."""
    path = root.resolve() / relative
    try:
        return path.resolve() == path
    except (OSError, RuntimeError, ValueError):
        return False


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


def events(root: Path, relative: str) -> Iterator[tuple[str, ...]]:
    """The distinct lines of a hook's log, each a JSON array of strings. Damaged ones are left out."""
    seen: set[str] = set()
    for line in lines(root, relative):
        if line in seen:
            continue
        seen.add(line)
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(event, list) and event and all(isinstance(field, str) for field in event):
            yield tuple(event)
