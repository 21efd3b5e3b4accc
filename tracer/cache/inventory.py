"""What a folder of the cache held when it was new, kept in a file beside it."""

import hashlib
import json
import os
import stat
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

Status = tuple[int, int, int]  # type, size and time
Records = dict[str, list[Any]]  # by relative path: the status and a checksum
_ABSENT = (0, 0, 0)


def file_of(folder: Path) -> Path:
    return Path(f"{folder}.files")


def record(folder: Path, suffixes: tuple[str, ...] = ("",)) -> None:
    """Add the files that are not listed yet."""
    records = _read(folder) or {}
    new = [path for path in _paths(folder) if path not in records and path.endswith(suffixes)]
    for path, status in zip(new, _statuses(folder, new), strict=True):
        if status != _ABSENT:
            records[path] = [*status, _checksum(f"{folder}/{path}")]
    if new:
        _write(folder, records)


def damaged(folder: Path, thorough: bool = False) -> list[str]:
    """The listed files that have changed or gone. Unless `thorough`, only a file with another time is read."""
    records = _read(folder)
    if records is None:
        return list(_paths(folder))
    found, retimed = [], False
    for (path, (kind, size, time, checksum)), now in zip(records.items(), _statuses(folder, records), strict=True):
        if now == (kind, size, time) and not thorough:
            continue
        if now[:2] != (kind, size) or _checksum(f"{folder}/{path}") != checksum:
            found.append(path)
        elif now[2] != time:  # a copy of the cache may have new times
            records[path][2], retimed = now[2], True
    if retimed and not found:
        _write(folder, records)
    return found


def forget(folder: Path, paths: list[str]) -> None:
    gone = set(paths)
    _write(folder, {path: values for path, values in (_read(folder) or {}).items() if path not in gone})


def sha256_of(path: Path) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            digest.update(block)
    return digest.digest()


def _statuses(folder: Path, paths: Iterable[str]) -> list[Status]:
    try:
        descriptor = os.open(folder, os.O_RDONLY)  # spares the kernel the way there for each of many files
    except FileNotFoundError:
        return [_ABSENT for _ in paths]
    try:
        return [_status(path, descriptor) for path in paths]
    finally:
        os.close(descriptor)


def _status(path: str, folder: int) -> Status:
    try:
        found = os.lstat(path, dir_fd=folder)
    except OSError:
        return _ABSENT
    if stat.S_ISDIR(found.st_mode):
        return stat.S_IFDIR, 0, 0
    return found.st_mode & (0o170000 | stat.S_IXUSR), found.st_size, found.st_mtime_ns


def _checksum(path: str) -> int | None:
    """A CRC is enough against accidents, and no foreign code writes here."""
    try:
        mode, checksum = os.lstat(path).st_mode, 0
        if stat.S_ISLNK(mode):
            return zlib.crc32(os.fsencode(os.readlink(path)))
        if stat.S_ISREG(mode):
            with open(path, "rb", buffering=0) as file:
                while block := file.read(1 << 18):
                    checksum = zlib.crc32(block, checksum)
    except OSError:
        return None
    return checksum


def _paths(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            yield f"{parent}/{name}".removeprefix(f"{folder}/")


def _read(folder: Path) -> Records | None:
    """None when the list itself is damaged."""
    try:
        return dict(json.loads(zlib.decompress(file_of(folder).read_bytes())))
    except FileNotFoundError:
        return {}
    except (OSError, zlib.error):
        return None


def _write(folder: Path, records: Records) -> None:
    with suppress(OSError), tempfile.TemporaryDirectory(prefix=".tmp", dir=folder.parent) as scratch:
        Path(scratch, "list").write_bytes(zlib.compress(json.dumps(records).encode(), 1))
        Path(scratch, "list").replace(file_of(folder))
