"""Reads the jars and class folders of a class path. They come out of a room, so sizes and damage are expected."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

_MOST_ENTRIES = 200_000
_LARGEST_JAR = 1024**3
_LARGEST_CLASS = 1024**2
_MOST_UNPACKED = 512 * 1024**2
_DAMAGE = (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, slots=True)
class Contents:
    classes: frozenset[str]  # top-level classes and their packages
    resources: tuple[str, ...]

    @property
    def roots(self) -> tuple[str, ...]:
        """The packages that lie in no other of its packages."""
        packages = {name.rpartition(".")[0] for name in self.classes} & self.classes
        return tuple(sorted(one for one in packages if not any(above in packages for above in _above(one))))


def contents(files: Iterable[Path]) -> Contents:
    classes: set[str] = set()
    resources = []
    for entry in (entry for file in files for entry in islice(entries(file), _MOST_ENTRIES)):
        if not entry.endswith(".class"):
            resources.append(entry)
        elif "$" not in entry and not entry.endswith("module-info.class"):
            inner = entry.split("/", 3)[-1] if entry.startswith("META-INF/versions/") else entry
            name = inner.removesuffix(".class").replace("/", ".")
            classes.update((name, name.rpartition(".")[0] or name))
    return Contents(frozenset(classes), tuple(resources))


def entries(file: Path) -> Iterator[str]:
    if file.is_dir():
        with suppress(RecursionError):
            for folder, _, names in os.walk(file):
                yield from (os.path.relpath(f"{folder}/{name}", file) for name in names)
    elif _is_readable(file):
        with suppress(*_DAMAGE), zipfile.ZipFile(file) as jar:
            yield from (name for name in jar.namelist() if not name.endswith("/"))


def class_files(file: Path) -> Iterator[bytes]:
    budget = _MOST_UNPACKED
    if not _is_readable(file):
        return
    with suppress(*_DAMAGE), zipfile.ZipFile(file) as jar:
        for entry in jar.infolist():
            # The other methods unpack without bound, and a JVM does not read them.
            is_plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if is_plain and budget > 0 and entry.filename.endswith(".class"):
                with jar.open(entry) as stream:
                    data = stream.read(_LARGEST_CLASS)
                budget -= len(data)
                yield data


def _is_readable(file: Path) -> bool:
    return file.is_file() and file.stat().st_size <= _LARGEST_JAR


def _above(package: str) -> Iterator[str]:
    while package := package.rpartition(".")[0]:
        yield package
