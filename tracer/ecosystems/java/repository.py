"""Reuse of downloads between audits.

A build writes to a private repository, and reads the shared one through a read-only mount. Afterwards a new file is
copied to the shared one only if it has the checksum that the caller's own registry gives for that path. So the shared
repository holds nothing but the registry's releases, whatever a build did. Version lists and snapshots are never kept.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from depgap.static.logins import WITHHELD_URL
from depgap.tracer.cache import integrity, inventory
from depgap.tracer.ecosystems.java import registry
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.rooms.step import Mount, RoomError
from depgap.tracer.trace import untrusted

_DOWNLOADS = "/downloads"
_MOST_FILES = 5000
_DEEPEST = 16
_RELEASE = re.compile(r"(?:\w[\w.-]*/)+?(\w[\w.-]*)/(\w[\w.+-]*)/\1-\2[\w.-]*\.(?:jar|pom|module)", re.ASCII)
_SUFFIXES = (".jar", ".pom", ".module")
_GRADLE_FILES = "caches/modules-2/files-2.1"


def folder_name(address: str) -> str:
    """One for each registry, since two may disagree about a path."""
    return hashlib.sha256(address.encode()).hexdigest()[:12]


def shared_repository(job: Job) -> Path:
    folder = job.resources.shared("maven") / folder_name(registry.central().url)
    folder.mkdir(exist_ok=True)
    if integrity.drop_damaged_files(folder.parent, folder, _SUFFIXES):
        raise integrity.DamagedCache
    return folder


def maven_downloads(private: Path) -> dict[str, str]:
    """Each file's place in a repository, and where it lies. The names of other registries' files go to nobody."""
    origin = f">{registry.central().id}="
    return {
        path: path
        for record in _files(private, "")
        if record.endswith("/_remote.repositories")
        for line in islice(untrusted.lines(private, record), 100)
        if origin in line and (path := f"{record.rpartition('/')[0]}/{line.partition('>')[0]}")
    }


def gradle_downloads(home: Path) -> dict[str, str]:
    found = {}
    for path in _files(home, _GRADLE_FILES):
        match path.removeprefix(f"{_GRADLE_FILES}/").split("/"):
            case [group, artifact, version, _, name]:
                found[f"{group.replace('.', '/')}/{artifact}/{version}/{name}"] = path
    return found


def share(job: Job, private: Path, downloads: Mapping[str, str]) -> Plan[None]:
    """Failing to share costs only time, so no failure here reaches the verdict."""
    shared = shared_repository(job)
    releases = (path for path in downloads if len(path) < 500 and _RELEASE.fullmatch(path) and "SNAPSHOT" not in path)
    new = list(islice((path for path in releases if not os.path.exists(shared / path)), _MOST_FILES))
    if not (answers := (yield from download(job, [f"{path}.sha1" for path in new], 4096))):
        return
    for number, path in enumerate(new):
        checksum = next(untrusted.lines(answers, str(number)), "")[:40].lower()
        source = private / downloads[path]
        with suppress(OSError):
            if checksum and untrusted.is_plain(private, downloads[path]) and source.is_file():
                _copy_if_genuine(source, shared, path, checksum)
    inventory.record(shared, _SUFFIXES)


def fetch(job: Job, files: Sequence[str]) -> Plan[bool]:
    """Brings releases of depgap's own choosing into the shared repository. Whether they are all there."""
    shared = shared_repository(job)
    new = [path for path in files if not (shared / path).exists()]
    if folder := (yield from download(job, new, 50_000_000)):
        yield from share(job, folder, {path: str(number) for number, path in enumerate(new)})
    return all((shared / path).exists() for path in files)


def download(job: Job, files: Sequence[str], most_bytes: int) -> Plan[Path | None]:
    """A folder that has each file of the caller's registry under its position in the list."""
    if not files or registry.central().url == WITHHELD_URL:
        return None
    try:
        job.resources.toolchain(("curl",))
        base = registry.central().url or registry.default_address(job.resources.toolchain(("maven=3.9", "openjdk=17")))
    except RoomError:
        return None
    answers = job.resources.scratch("downloads")
    requests = (f'url = "{base}/{path}"\noutput = "{number}"\n' for number, path in enumerate(files))
    (answers / "requests").write_text("".join(requests))
    limits = ("--max-time", "30", "--max-filesize", str(most_bytes), "--parallel", "--parallel-max", "16")
    yield from job.step(
        "fetch",
        ("curl", "--no-progress-meter", "--fail", "--location", *limits, "--config", "requests"),
        "host",
        cwd=_DOWNLOADS,
        mounts=(Mount(answers, _DOWNLOADS, writable=True),),
        toolchain=("curl",),
    )
    return answers


def _copy_if_genuine(source: Path, shared: Path, path: str, checksum: str) -> None:
    """The copy is what gets hashed, and it appears whole or not at all."""
    digest = hashlib.sha1()
    with tempfile.TemporaryDirectory(dir=shared.parent) as folder:
        copy = Path(folder, "file")
        with source.open("rb") as reading, copy.open("wb") as writing:
            while (chunk := reading.read(1 << 20)) and writing.tell() < 1 << 30:
                digest.update(chunk)
                writing.write(chunk)
        if digest.hexdigest() == checksum:
            (shared / path).parent.mkdir(parents=True, exist_ok=True)
            copy.replace(shared / path)


def _files(root: Path, start: str) -> Iterator[str]:
    for folder, folders, names in os.walk(root / start) if untrusted.is_plain(root, start) else ():
        relative = os.path.relpath(folder, root)
        if relative.count("/") >= _DEEPEST:
            folders.clear()
        yield from (f"{relative}/{name}" for name in names)
