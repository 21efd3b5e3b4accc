"""The releases that a lock names, with their files' checksums and the index that they come from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from depgap.static.model.errors import InputError
from depgap.static.python.declared import Tool
from depgap.static.python.manifests.locks import Entry, read_entries
from depgap.static.python.manifests.requirement import normalise
from depgap.static.text import decode
from depgap.static.version_numbers import numbers

_PUBLIC = "https://pypi.org/simple"
_NOT_FROM_AN_INDEX = frozenset({"git", "hg", "svn", "bzr", "path", "url", "file"})
_PLAIN = re.compile(r"\w[\w.!+-]*")


@dataclass(frozen=True, slots=True)
class LockedRelease:
    name: str
    version: str
    index: str | None  # None for a folder, a repository or an archive. Empty where the lock does not say which.
    hashes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # empty where the lock does not name them

    @property
    def line(self) -> str:
        return " --hash=".join((f"{self.name}=={self.version}", *self.hashes))

    def has_wheel_for(self, python: str, machine: str) -> bool:
        own = numbers(python)[1]
        for file in self.files:
            tags, abi, platforms = ("", "", *file.removesuffix(".whl").split("-"))[-3:]
            if file.endswith(".whl") and (platforms == "any" or ("manylinux" in platforms and machine in platforms)):
                needed = [int(number) for number in re.findall(r"cp3(\d+)", tags)]
                if (
                    "py3" in tags
                    or (own in needed and abi[-1:] != "t")
                    or (abi == "abi3" and min(needed, default=99) <= own)
                ):
                    return True
        return not self.files


def read_releases(content: bytes | None, tool: Tool) -> list[LockedRelease]:
    """Empty for a lock that cannot be read, which is then left to its own tool."""
    read_entry = {"uv": _uv, "poetry": _poetry, "pdm": _pdm, "pipenv": _pipenv}[tool]
    try:
        found = read_entries("", decode(content or b""), tool, read_entry)
    except InputError:
        return []
    # The fetch step reads these words, and must meet no option or URL among them.
    return [one for one in found if _PLAIN.fullmatch(one.name) and (one.index is None or _PLAIN.fullmatch(one.version))]


def _release(entry: Entry, index: str | None, files: Sequence[Entry]) -> LockedRelease:
    hashes = (str(file.get("hash")) for file in files)
    names = (str(file.get("file") or file.get("url", "")).rpartition("/")[2] for file in files)
    return LockedRelease(
        normalise(entry["name"]),
        str(entry.get("version", "")),
        None if index is None else str(index),
        tuple(one for one in hashes if re.fullmatch(r"(sha\d+|md5):[0-9a-f]+", one)),
        tuple(filter(None, names)),
    )


def _uv(entry: Entry, lock: Entry) -> LockedRelease:
    files = [*entry.get("wheels", ()), *([entry["sdist"]] if "sdist" in entry else ())]
    return _release(entry, entry["source"].get("registry"), files)


def _poetry(entry: Entry, lock: Entry) -> LockedRelease:
    source = entry.get("source", {"type": "legacy", "url": _PUBLIC})
    files = entry.get("files") or lock["metadata"].get("files", {}).get(entry["name"], ())
    return _release(entry, source["url"] if source.get("type", "legacy") == "legacy" else None, files)


def _pdm(entry: Entry, lock: Entry) -> LockedRelease:
    return _release(entry, "" if _NOT_FROM_AN_INDEX.isdisjoint(entry) else None, entry.get("files", ()))


def _pipenv(entry: Entry, lock: Entry) -> LockedRelease:
    sources = {source["name"]: source["url"] for source in lock.get("_meta", {}).get("sources", ())}
    first = next(iter(sources.values()), _PUBLIC)
    index = sources.get(entry.get("index"), first) if _NOT_FROM_AN_INDEX.isdisjoint(entry) else None
    return _release(entry, index, [{"hash": one} for one in entry.get("hashes", ())])
