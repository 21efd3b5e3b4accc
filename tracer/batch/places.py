"""Where a project lies, in the terms by which a store knows it again."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from depgap.static.git_index import repository_of
from depgap.static.model.errors import InputError
from depgap.static.text import text_or_nothing
from depgap.tracer.batch.git import Remote, remote_of

_REMOTE = re.compile(r'^\s*\[remote "([^"]*)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE)
_FETCHED = re.compile(r"^[0-9a-f]+\t\t(?:.* of )?(.+)")


@dataclass(frozen=True, slots=True)
class Place:
    path: str = ""  # a folder's real path, or a URL with its revision and folder
    from_store: str = ""  # the same folder, seen from the store's
    remote: str = ""  # its repository's origin, without a scheme or a login
    top: str = ""  # the real path of that repository
    first_commit: str = ""  # the first that this copy of the repository had checked out
    folder: str = ""  # within the repository. It is all that a version 1 store recorded.


def place_of(source: Path | Remote, store: Path) -> Place:
    if isinstance(source, Remote):
        return Place(f"{source.name}//{source.folder}")
    path = Path(os.path.realpath(source))
    from_store = os.path.relpath(path, store.resolve().parent)
    top = repository_of(path)
    if top is None:
        return Place(str(path), from_store)
    # git itself is not asked: it refuses another user's checkout, and would obey the project's settings.
    own = top / ".git"
    if own.is_file():
        own = top / _text(own).removeprefix("gitdir:").strip()
    common = own / _text(own / "commondir").strip()
    first = re.match(r"0+ ([0-9a-f]+) ", _text(common / "logs/HEAD"))
    folder = path.relative_to(top).as_posix()
    remote = _remote(top, common)
    return Place(str(path), from_store, remote, str(top), first[1] if first else "", folder)


def _remote(top: Path, git: Path) -> str:
    urls = dict(_REMOTE.findall(_text(git / "config")))
    # Some CI systems fetch from a URL without naming a remote.
    found = [urls["origin"]] if "origin" in urls else [*urls.values()] or _FETCHED.findall(_text(git / "FETCH_HEAD"))
    if not found:
        return ""
    url = found[0].strip()
    if "://" not in url:
        url = re.sub(r"^(?:[^@/:]+@)?([^/:]+):", r"ssh://\1/", url)
    try:
        remote = remote_of(url.partition("?")[0])
    except InputError:
        return ""
    if remote is None or url.startswith("file:"):
        return os.path.realpath(top / (remote.name if remote else url)).removesuffix(".git").rstrip("/")
    return re.sub(r"^([^/:]*):\d+", r"\1", remote.name).lower()  # ssh and https use different ports


def _text(file: Path) -> str:
    return text_or_nothing(file.parent, file.name).replace("\0", "")
