"""Tree paths as plain POSIX strings, with "." for the root. pathlib is too slow for every file of a large tree."""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Collection, Container, Iterable, Sequence
from functools import lru_cache

_PUBLIC_ENV_SUFFIXES = (".example", ".sample", ".template", ".dist")
_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": ".*", "?": "."}


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "."


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, *parts: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *parts))


def ancestors(path: str) -> tuple[str, ...]:
    """The folders that hold `path`, nearest first and ending with the root."""
    return () if path == "." else upwards(path.rpartition("/")[0] or ".")


def nearest_above(path: str, folders: Container[str]) -> str | None:
    """The innermost of `folders` that holds `path`."""
    return next((above for above in ancestors(path) if above in folders), None)


@lru_cache(maxsize=1024)  # sorted files ask about the same folder in a row
def upwards(folder: str) -> tuple[str, ...]:
    """The folder itself, then its ancestors."""
    folders = [folder]
    while folders[-1] != ".":
        folders.append(parent(folders[-1]))
    return tuple(folders)


def is_within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(folder + "/")


def relative(path: str, folder: str) -> str:
    return path.removeprefix(folder + "/")


def from_host(path: str | os.PathLike[str], root: str | os.PathLike[str]) -> str:
    """A path of the host, relative to `root` and with forward slashes on Windows too. It may lead out of `root`."""
    try:
        return os.path.relpath(path, root).replace(os.sep, "/")
    except ValueError:  # it is on another drive
        return join("..", os.fspath(path).replace(os.sep, "/"))


def is_file_as_spelled(folder: os.PathLike[str], name: str) -> bool:
    """Windows and macOS would take `Yaml.py` for `yaml.py`, which Python does not."""
    return os.path.isfile(os.path.join(folder, name)) and name in os.listdir(folder)


def is_hidden(path: str) -> bool:
    return path != "." and "/." in f"/{path}"


def is_private(path: str) -> bool:
    """Whether it is where people keep passwords: a `.env` file, or anything of git's own."""
    name = name_of(path)
    is_env = name == ".env" or (name.startswith(".env.") and not name.endswith(_PUBLIC_ENV_SUFFIXES))
    return is_env or "/.git/" in f"/{path}/"


def holds(sorted_paths: Sequence[str], path: str) -> bool:
    index = bisect_left(sorted_paths, path)
    return index < len(sorted_paths) and sorted_paths[index] == path


def named(sorted_paths: Sequence[str], folders: Iterable[str], names: Collection[str]) -> list[str]:
    """The files of these names that the folders hold, in the order of the folders and then of the names."""
    return [path for folder in folders for name in names if holds(sorted_paths, path := join(folder, name))]


def beneath(sorted_paths: Sequence[str], folder: str) -> Sequence[str]:
    return sorted_paths if folder == "." else starting_with(sorted_paths, folder + "/")


def starting_with(sorted_paths: Sequence[str], prefix: str) -> Sequence[str]:
    return sorted_paths[bisect_left(sorted_paths, prefix) : bisect_left(sorted_paths, prefix + "\U0010ffff")]


def matches(path: str, globs: tuple[str, ...]) -> bool:
    """Whether a glob matches the path or a folder above it. As in fnmatch, `*` crosses folders."""
    return bool(globs) and _compiled(globs).match(path) is not None


def wildcard_part(pattern: str, text: str, wildcard: str = "*") -> str | None:
    """What the pattern's one wildcard stands for in the text; None when the pattern does not match."""
    head, found, tail = pattern.partition(wildcard)
    if not found:
        return "" if pattern == text else None
    fits = text.startswith(head) and text[len(head) :].endswith(tail)
    return text[len(head) : len(text) - len(tail)] if fits else None


@lru_cache
def _compiled(globs: tuple[str, ...]) -> re.Pattern[str]:
    patterns = (
        "".join(_GLOB_PARTS.get(part) or re.escape(part) for part in re.split(r"(\*\*/?|[*?])", join(glob)))
        for glob in globs
    )
    return re.compile(f"(?:{'|'.join(patterns)})(?:/|$)")
