"""Reads manifests and configuration as text, within a size limit."""

import os
import re
import stat
from pathlib import Path

import webencodings

from depgap.static import paths
from depgap.static.model.errors import InputError, NotFetched

MEGABYTE = 1_000_000
MANIFEST_LIMIT = 5 * MEGABYTE
LOCK_LIMIT = 50 * MEGABYTE

# A saved report or bill of materials names every package, which is no use of any.
_REPORT = re.compile(r'\s*\{\s*(?:"schema":\s*\d+,(?s:.*)"projects":|"\$schema":\s*"[^"]*(?:sarif|cyclonedx))')
_LFS_POINTER = re.compile(r"version \S+\noid sha256:[0-9a-f]{64}\nsize \d+")


def read_text(root: Path, path: str, limit: int = MANIFEST_LIMIT) -> str:
    # A manifest can name any file, and what it names reaches the report and the room.
    if paths.is_private(paths.from_host(os.path.realpath(root / path), root)):
        raise InputError(f"{path} may hold secrets, so it is not read as a manifest", "Give the list another name.")
    text = read_listed(root, path, limit)
    if _LFS_POINTER.match(text):
        raise NotFetched(f"{path} is only a Git LFS pointer", "Run `git lfs pull`.")
    return text


def read_listed(root: Path, path: str, limit: int) -> str:
    """For a path that the walk listed, and so has already checked. Resolving it again takes longer than reading."""
    file = os.path.join(root, path)
    try:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not a regular file", "Put the file itself there.")
        if status.st_size > limit:
            raise InputError(
                f"{path} is too large: {status.st_size / MEGABYTE:.1f} MB, and the limit is {limit // MEGABYTE} MB",
                "If it is not what its name suggests, rename it or list it under `exclude` in the settings.",
            )
        with open(file, "rb", buffering=0) as opened:
            return decode(opened.read())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}", "Check the path and its permissions.") from error


def decode(data: bytes) -> str:
    """UTF-8, or UTF-16 with a byte-order mark, with every line ending turned into a newline."""
    text: str = webencodings.decode(data, "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def text_or_nothing(root: Path, path: str, limit: int = MANIFEST_LIMIT) -> str:
    """For files that are only searched for hints, where one that cannot be read simply holds none."""
    try:
        text = read_listed(root, path, limit)
    except InputError:
        return ""
    return "" if _REPORT.match(text) else text
