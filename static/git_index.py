"""Lists the files that git tracks from its index file, since this package starts no process.

The format is described in gitformat-index(5).
"""

import os
import re
import struct
from pathlib import Path
from typing import Literal

from depgap.static.text import text_or_nothing

# sparse: a sparse checkout leaves it out. In a sparse index it may be a whole folder.
EntryKind = Literal["file", "link", "sparse file", "sparse folder", "submodule"]
_Entry = tuple[str, EntryKind]

_INDEX_LIMIT = 200_000_000
_MODE_AT, _STAT_BYTES = 24, 40
_EXTENDED_FLAG = _SKIP_WORKTREE_FLAG = 0x4000
_FOLDER_MODE = 0o040000
_KINDS: dict[int, EntryKind] = {0o120000: "link", 0o160000: "submodule"}


def repository_of(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def index_entries(folder: Path) -> dict[str, EntryKind] | None:
    """By path, relative to `folder`. Empty outside git, and None for an index that cannot be read."""
    top = repository_of(folder)
    if top is None:
        return {}
    git = top / ".git"
    prefix = "" if top == folder else folder.relative_to(top).as_posix() + "/"
    try:
        if git.is_file():  # a linked work tree or a submodule
            git = top / text_or_nothing(top, ".git").removeprefix("gitdir:").strip()
        if not (git / "index").exists():
            return {}
        config = text_or_nothing(git, "config") or text_or_nothing(git, "../../config")
        hash_bytes = 32 if re.search(r"(?i)objectformat\s*=\s*sha256", config) else 20
        entries, link = _read(git / "index", hash_bytes)
        if any(link[:hash_bytes]):
            shared, _ = _read(git / f"sharedindex.{link[:hash_bytes].hex()}", hash_bytes)
            entries = _merge(shared, entries, link[hash_bytes:])
    except (OSError, ValueError, IndexError, struct.error):
        return None
    return {name.removeprefix(prefix): kind for name, kind in entries if name.startswith(prefix)}


def _read(index: Path, hash_bytes: int) -> tuple[list[_Entry], bytes]:
    """The entries, and the `link` extension that a split index has."""
    if not index.is_file() or index.stat().st_size > _INDEX_LIMIT:
        raise ValueError("not a git index")
    data = index.read_bytes()
    signature, version, count = struct.unpack_from(">4sII", data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("not a git index")
    entries: list[_Entry] = []
    start, name = 12, b""
    head = struct.Struct(f">{_MODE_AT}xI{_STAT_BYTES - _MODE_AT - 4 + hash_bytes}xHH")
    for _ in range(count):
        mode, flags, more_flags = head.unpack_from(data, start)
        at = start + head.size - (0 if flags & _EXTENDED_FLAG else 2)
        shared = b""
        if version == 4:
            dropped, at = _offset(data, at)
            shared = name[: len(name) - dropped]
        end = data.index(b"\0", at)
        name = shared + data[at:end]
        start = end + 1 if version == 4 else start + (end - start + 8) // 8 * 8
        kind = _KINDS.get(mode, "file")
        if flags & _EXTENDED_FLAG and more_flags & _SKIP_WORKTREE_FLAG and kind != "submodule":
            kind = "sparse folder" if mode == _FOLDER_MODE else "sparse file"
        entries.append((os.fsdecode(name).rstrip("/"), kind))

    while start + 8 <= len(data) - hash_bytes:
        signature, size = struct.unpack_from(">4sI", data, start)
        start += 8 + size
        if signature == b"link":
            return entries, data[start - size : start]
    return entries, b""


def _offset(data: bytes, at: int) -> tuple[int, int]:
    value = data[at] & 0x7F
    while data[at] & 0x80:
        at += 1
        value = (value + 1) << 7 | data[at] & 0x7F
    return value, at + 1


def _merge(shared: list[_Entry], changes: list[_Entry], bitmaps: bytes) -> list[_Entry]:
    """A split index says which entries of the shared one are deleted, and which its own first entries replace."""
    deleted, rest = _set_bits(bitmaps, len(shared))
    replaced, _ = _set_bits(rest, len(shared))
    for position, (_, kind) in zip(sorted(replaced), changes, strict=False):
        shared[position] = (shared[position][0], kind)
    return [entry for position, entry in enumerate(shared) if position not in deleted] + changes[len(replaced) :]


def _set_bits(data: bytes, most: int) -> tuple[set[int], bytes]:
    """The positions in an EWAH bitmap, and the data after it. A marker word gives a run and a count of literals."""
    if not data:
        return set(), b""
    (count,) = struct.unpack_from(">4xI", data)
    found: set[int] = set()
    position = literals = 0
    for word in struct.unpack_from(f">{count}Q", data, 8):
        if literals:
            found.update(position + bit for bit in range(64) if word >> bit & 1)
            position, literals = position + 64, literals - 1
        else:
            end = position + (word >> 1 & 0xFFFFFFFF) * 64
            found.update(range(position, min(end, most)) if word & 1 else ())
            position, literals = end, word >> 33
    return found, data[12 + 8 * count :]
