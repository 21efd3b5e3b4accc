"""Keeps the text of a TOML lock file where a newer release of its tool has only reworded it."""

import re
from typing import Any

import tomli

_SECTION = re.compile(r"^(?=\[\[package\]\]$|\[metadata\]$)", re.MULTILINE)
_UPLOAD_TIME = re.compile(r', upload[-_]time = "[^"]*"')
_FORMAT_LINES = (r"^# This file is automatically @generated.*\n", r"^revision = \d+\n", r"^lock-version = .*\n")
# Poetry copies these from the release, so they cannot really differ for one version.
_OF_THE_RELEASE = ("description", "files", "extras", "dependencies", "python-versions", "category")
_SINCE_POETRY_2 = re.compile(r"^(groups|markers) = .*\n", re.MULTILINE)


def like_old_lock(path: str, old: str, new: str) -> str:
    if not path.endswith(("uv.lock", "poetry.lock")) or "[metadata.files]" in old or "[[package]]" not in old:
        return new
    is_poetry = path.endswith("poetry.lock")
    if not _UPLOAD_TIME.search(old):
        new = _UPLOAD_TIME.sub("", new)
    if is_poetry and not _SINCE_POETRY_2.search(old):
        new = _SINCE_POETRY_2.sub("", new)
    for pattern in _FORMAT_LINES:
        written = "".join(re.findall(pattern, old, re.MULTILINE)[:1])
        new = re.sub(pattern, written.replace("\\", r"\\"), new, count=1, flags=re.MULTILINE)
    try:
        kept = {_meaning(section, is_poetry): section.rstrip("\n") for section in _SECTION.split(old)}
        sections = [(_meaning(section, is_poetry), section) for section in _SECTION.split(new)]
    except tomli.TOMLDecodeError:
        return new
    return "".join(
        kept[meaning] + section[len(section.rstrip("\n")) :] if meaning in kept else section
        for meaning, section in sections
    )


def _meaning(section: str, is_poetry: bool) -> str:
    data: dict[str, Any] = tomli.loads(_UPLOAD_TIME.sub("", section))
    for package in data.get("package", ()) if is_poetry else ():
        for key in _OF_THE_RELEASE:
            package.pop(key, None)
    return repr(data)
