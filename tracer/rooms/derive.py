"""Images with added Debian packages, each made from the nearest image that is already there. Both rooms use this.

apt downloads in an ordinary step, into a folder that all images share. The room then installs with no network.
"""

import os
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from depgap.static.model.errors import DepgapError
from depgap.tracer.cache import DAY, Cache, built_at, integrity, inventory
from depgap.tracer.rooms import recipe
from depgap.tracer.rooms.ageing import renewed
from depgap.tracer.rooms.step import (
    MOST_ADDED_BYTES,
    SYSTEM_PATH,
    Limits,
    Mount,
    NoSuchPackage,
    Progress,
    Room,
    RoomError,
    Step,
)
from depgap.tracer.rooms.tether import JOB_SECONDS

MAX_AGE_SECONDS = 30 * DAY
BASE_LABEL = "the base"
_LISTS, _ARCHIVES = "/run/depgap/lists", "/run/depgap/archives"
_SETTINGS = (
    f"Dir::State::Lists={_LISTS}",
    f"Dir::Cache::SrcPkgCache={_LISTS}/partial/index.bin",  # apt clears strangers out of the folder above
    "Dir::Cache::PkgCache=",
    f"Dir::Cache::Archives={_ARCHIVES}",
    "Debug::NoLocking=true",  # the root is read-only
    "APT::Sandbox::User=root",  # there is no other user to change to
    "APT::Cmd::Pattern-Only=true",  # or an unknown name with a dot is read as a pattern
    "APT::Install-Recommends=false",
    "Acquire::Languages=none",
    "Acquire::Retries=3",
    "Dpkg::Use-Pty=false",
    "Dpkg::Options::=--force-unsafe-io",
)
_APT = ("apt-get", "--yes", "--quiet", *(f"--option={setting}" for setting in _SETTINGS))
_UNITS = {"k": 10**3, "M": 10**6, "G": 10**9}

Packages = tuple[str, ...]


class Builder(Protocol):
    """A room's way to make images. Each image is an entry of the cache."""

    @property
    def kind(self) -> str: ...

    def key(self, added: Packages) -> str: ...

    def exists(self, image: Path) -> bool:
        """False when something outside the cache has removed it."""

    def sources(self, base: Path) -> str:
        """Tells apart the bases whose apt reads different mirrors."""

    def build_base(self, image: Path) -> None: ...

    def build_on(self, parent: Path, image: Path, added: Packages, argv: Packages, mounts: Sequence[Mount]) -> None:
        """Make `image` from what `parent` is after root has run `argv` in it."""


class Images:
    def __init__(self, builder: Builder, room: Room, cache: Cache, progress: Progress) -> None:
        self._builder = builder
        self._room = room
        self._cache = cache
        self._progress = progress

    def provide(self, system_packages: Iterable[str]) -> Path:
        added = recipe.additions(system_packages)
        while not self._builder.exists(image := self._derived(added) if added else self._base()):
            self._cache.discard(image)
        return image

    def _base(self) -> Path:
        kind, key = self._builder.kind, self._builder.key(())
        return renewed(self._cache, kind, key, BASE_LABEL, MAX_AGE_SECONDS, self._builder.build_base, self._progress)

    def _derived(self, added: Packages) -> Path:
        def build(image: Path) -> None:
            self._progress(f"building {recipe.describe(added)} (once)")
            known = [set(label.split()) for label in self._cache.labels(kind) - {BASE_LABEL}]
            subsets = sorted((tuple(sorted(names)) for names in known if names < set(added)), key=len, reverse=True)
            parent = next((names for names in subsets if self._cache.find(kind, key(names), base_built)), ())
            mounts = self._download(parent, added)
            # What two images have in common, such as a compiler, the third is likely to want too.
            common = max((names.intersection(added) for names in known if not names >= set(added)), key=len, default=())
            if len(common) > len(parent) + 1:
                mounts = self._download(parent := tuple(sorted(common)), added)
            variables = ("env", f"PATH={SYSTEM_PATH}", "LC_ALL=C.UTF-8", "DEBIAN_FRONTEND=noninteractive")
            argv = (*variables, *_APT, "install", "--no-download", *added)
            self._builder.build_on(self.provide(parent), image, added, argv, mounts)

        # An image is as old as its base.
        kind, key, base_built = self._builder.kind, self._builder.key, built_at(self.provide(()))
        return self._cache.entry(kind, key(added), build, " ".join(added), base_built)

    def _download(self, parent: Packages, added: Packages) -> tuple[Mount, Mount]:
        from filelock import FileLock

        self.provide(parent)  # not under the lock, since it may have to download too
        archives, began = self._cache.folder("apt"), time.time()
        (archives / "partial").mkdir(exist_ok=True)
        while True:
            lists = self._lists(added)
            mounts = (Mount(lists, _LISTS), Mount(archives, _ARCHIVES, writable=True))
            try:
                with FileLock(archives / "download.lock"):
                    integrity.drop_damaged_files(archives, archives, (".deb",))  # apt compares only their sizes
                    self._apt(("install", "--download-only", *added), parent, mounts, added)
                    inventory.record(archives, (".deb",))
            except DepgapError as error:
                if isinstance(error, NoSuchPackage) or built_at(lists) >= began - 1:
                    raise
                self._cache.discard(lists)  # a mirror drops a version soon after it is superseded
            else:
                return Mount(lists, _LISTS), Mount(archives, _ARCHIVES)

    def _lists(self, added: Packages) -> Path:
        def update(lists: Path) -> None:
            (lists / "partial").mkdir()
            mounts = (Mount(lists, _LISTS, writable=True),)
            self._apt(("update", "--error-on=any"), (), mounts, added)
            self._apt(("check",), (), mounts, added)  # writes the index that later calls start from

        key = f"{recipe.SUITE} {os.uname().machine} {self._builder.sources(self.provide(()))}"
        return renewed(self._cache, "package-lists", key, key, DAY, update, self._progress)

    def _apt(self, arguments: Packages, image: Packages, mounts: tuple[Mount, ...], added: Packages) -> None:
        with self._cache.scratch() as scratch:
            limits, log = Limits(JOB_SECONDS), scratch / "log"
            result = self._room.execute(
                Step((*_APT, *arguments), "host", limits, log, mounts=mounts, system_packages=image)
            )
            size = re.search(r"After this operation, ([\d.]+) ([kMG])B of additional", log.read_text(errors="replace"))
        if size and float(size[1]) * _UNITS[size[2]] > MOST_ADDED_BYTES:
            raise RoomError(f"{recipe.describe(added)} would take {size[1]} {size[2]}B more, which is above the limit")
        if not result.succeeded:
            reason = "E: No space left" if result.ending == "disk" else result.output
            raise recipe.build_failure(added, reason)
