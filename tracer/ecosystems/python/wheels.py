"""Finds damage in the wheels that uv keeps unpacked, which uv itself never checks again."""

import base64
import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from depgap.tracer.cache import integrity, inventory


def require_intact(shared: Path, pins: str) -> None:
    """Raises DamagedCache once the damaged wheels among `pins` are removed."""
    intact = True
    for archive in set(_archives(shared / "cache", pins)):
        evict = partial(_evict, shared, archive)
        if not inventory.file_of(archive).exists() and _is_suspect(shared, archive):
            evict([])
            intact = False
        elif not integrity.is_intact(archive, evict):
            intact = False
    if not intact:
        raise integrity.DamagedCache


def _archives(cache: Path, pins: str) -> Iterator[Path]:
    indexes = [*cache.glob("wheels-*/pypi"), *cache.glob("wheels-*/index/*")]
    for name, version in re.findall(r"(?m)^(\w[\w.-]*)==([\w.!]+)", pins):
        for link in (link for index in indexes for link in (index / name).glob(f"{version}[-+]*")):
            if link.is_symlink() and (archive := link.resolve()).parent.parent == cache.resolve() and archive.is_dir():
                yield archive


def _evict(shared: Path, archive: Path, _: list[str]) -> None:
    # uv would link a new download to the same damaged files, which it also keeps by their hashes.
    for folder in (*archive.parent.parent.glob("files-*"), archive):
        integrity.evict_shared(shared, folder)


def _is_suspect(shared: Path, archive: Path) -> bool:
    """Whether a wheel differs from its own RECORD. Some are published so, and those are fetched again only once."""
    records = list(archive.glob("*.dist-info/RECORD"))
    if records and _matches(archive, records[0]):
        return False
    excused = shared / "fetched-again" / (records[0].parent.name if records else archive.name)
    excused.parent.mkdir(exist_ok=True)
    with suppress(FileExistsError):
        excused.touch(exist_ok=False)
        return True
    return False


def _matches(archive: Path, record: Path) -> bool:
    try:
        rows = [row for row in csv.reader(record.read_text(encoding="utf-8").splitlines()) if row]
        for path, digest, *_ in rows:
            if digest.startswith("sha256=") and not path.startswith("/") and ".." not in path.split("/"):
                found = base64.urlsafe_b64encode(inventory.sha256_of(archive / path))
                if found.decode().rstrip("=") != digest.removeprefix("sha256=").rstrip("="):
                    return False
    except (OSError, ValueError, csv.Error):
        return False
    return bool(rows)
