"""Lists the files that git tracks from its index file, since this package starts no process.

The format is described in gitformat-index(5).
"""

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from depgap.static.text import text_or_nothing

_INDEX_LIMIT = 200_000_000
_STAT_BYTES = 40
_EXTENDED_FLAG = 0x4000


def tracked_files(folder: Path) -> frozenset[str]:
    """Relative to `folder`. Empty outside git, and for an index that cannot be read."""
    top = next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)
    if top is None:
        return frozenset()
    git = top / ".git"
    prefix = "" if top == folder else folder.relative_to(top).as_posix() + "/"
    try:
        if git.is_file():  # a linked work tree or a submodule
            git = top / text_or_nothing(top, ".git").removeprefix("gitdir:").strip()
        index = git / "index"
        if not index.is_file() or index.stat().st_size > _INDEX_LIMIT:
            return frozenset()
        config = text_or_nothing(git, "config") or text_or_nothing(git, "../../config")
        hash_bytes = 32 if re.search(r"(?i)objectformat\s*=\s*sha256", config) else 20
        names = _names(index.read_bytes(), hash_bytes)
        return frozenset(name.removeprefix(prefix) for name in names if name.startswith(prefix))
    except (OSError, ValueError, IndexError, struct.error):
        return frozenset()


def _names(data: bytes, hash_bytes: int) -> Iterator[str]:
    signature, version, count = struct.unpack_from(">4sII", data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("not a git index")
    start, name = 12, b""
    for _ in range(count):
        at = start + _STAT_BYTES + hash_bytes
        (flags,) = struct.unpack_from(">H", data, at)
        at += 4 if flags & _EXTENDED_FLAG else 2
        shared = b""
        if version == 4:
            dropped, at = _offset(data, at)
            shared = name[: len(name) - dropped]
        end = data.index(b"\0", at)
        name = shared + data[at:end]
        start = end + 1 if version == 4 else start + (end - start + 8) // 8 * 8
        yield os.fsdecode(name)


def _offset(data: bytes, at: int) -> tuple[int, int]:
    value = data[at] & 0x7F
    while data[at] & 0x80:
        at += 1
        value = (value + 1) << 7 | data[at] & 0x7F
    return value, at + 1
