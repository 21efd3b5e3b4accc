"""depgap's folder on disk: shared downloads, entries built once, private scratch space and logs."""

import hashlib
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from depgap.static.model.errors import DepgapError
from depgap.tracer.cache import holds, integrity
from depgap.tracer.cache.removal import remove_tree

DAY = 24 * 3600
KEPT_LOGS = 100
LOG_GRACE_SECONDS = DAY  # a batch's reports point at more logs than KEPT_LOGS


class CacheError(DepgapError):
    """The cache cannot be written."""


@dataclass(frozen=True, slots=True)
class Cache:
    """Every folder that it hands out is held, and so safe from pruning, until `holds.scope` or the process ends."""

    root: Path

    @classmethod
    def default(cls) -> "Cache":
        if chosen := os.environ.get("DEPGAP_CACHE_DIR"):
            root = Path(chosen).expanduser()
        else:
            import platformdirs

            root = platformdirs.user_cache_path("depgap")
        cache = cls(root.resolve())
        cache._made()
        return cache

    def folder(self, name: str) -> Path:
        """A folder that all audits share. Whatever writes there does its own locking, and pruning takes it whole."""
        while not holds.hold(folder := self._made("shared", name)):
            pass
        with suppress(OSError):
            os.utime(folder)
        return folder

    def entry(self, kind: str, key: str, build: Callable[[Path], None], label: str = "", not_before: float = 0) -> Path:
        """The folder for `key`, which `build` fills the first time. Any text can be a key.

        One built before `not_before` is built again in a new folder, since other audits may be using the old one.
        """
        if not (folder := self.find(kind, key, not_before)):
            from filelock import FileLock

            stem = self._stem(kind, key)
            with self._explained(), FileLock(f"{stem}.lock"):
                folder = self.find(kind, key, not_before) or self._build(stem, build, label or key)
        with suppress(OSError):
            os.utime(marker(folder))
            if not marker(folder).stat().st_size:
                marker(folder).write_bytes(os.fsencode(label or key))
        return folder

    def find(self, kind: str, key: str, not_before: float = 0) -> Path | None:
        """The build that this audit has been using, whatever its age, or else the newest that is intact."""
        stem = self._stem(kind, key)
        names = [name for name in os.listdir(stem.parent) if name.startswith(stem.name) and name.endswith(".done")]
        builds = [stem.with_name(name.removesuffix(".done")) for name in names]
        for folder in sorted(builds, key=lambda folder: (holds.is_pinned(folder), built_at(folder)), reverse=True):
            if holds.is_pinned(folder) and holds.hold(folder):
                return folder
            if built_at(folder) >= not_before and holds.hold(folder) and self._is_intact(folder):
                holds.pin(folder)
                return folder
        return None

    def kept(self, kind: str, key: str, not_before: float) -> Path | None:
        """As `find`, and it counts as a use."""
        if folder := self.find(kind, key, not_before):
            with suppress(OSError):
                os.utime(marker(folder))
        return folder

    def labels(self, kind: str) -> set[str]:
        return set(map(label_of, self._made("entries", kind).glob("*.done"))) - {""}

    def discard(self, entry: Path) -> None:
        """No audit gets this build again. Its files stay until nothing holds them."""
        marker(entry).unlink(missing_ok=True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder on the cache's file system, so that hard links reach it."""
        if sys.platform == "win32":  # it cannot lock a folder, and needs one only to check out a revision
            with tempfile.TemporaryDirectory(prefix="depgap-") as name:
                yield Path(name)
            return
        parent = self._made("scratch")
        for left in parent.iterdir():
            remove_unless_held(left)
        claim = None
        with self._explained():
            while claim is None:  # another process's sweep can take the folder before we do
                folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=parent))
                claim = holds.claim(folder)
        try:
            yield folder
        finally:
            with suppress(OSError):  # the next sweep tries again
                remove_tree(folder)
            os.close(claim)

    def log_folder(self, label: str) -> Path:
        """A fresh folder that outlives the audit."""
        parent = self._made("logs")
        for old in sorted(parent.iterdir(), reverse=True)[KEPT_LOGS - 1 :]:
            if time.time() - built_at(old) > LOG_GRACE_SECONDS:
                remove_unless_held(old)
        return self._fresh(parent / f"{time.strftime('%Y%m%d-%H%M%S')}-{_slug(label)}-")

    def _build(self, stem: Path, build: Callable[[Path], None], label: str) -> Path:
        # Never the folder of an earlier try: a job that a killed audit started may write there for a moment more.
        folder = self._fresh(Path(f"{stem}@"))
        folder.chmod(0o755)
        try:
            build(folder)
        except BaseException:
            with suppress(OSError):
                remove_tree(folder)
            raise
        os.utime(folder)
        self._is_intact(folder)  # records its files
        marker(folder).write_bytes(os.fsencode(label))
        holds.pin(folder)
        return folder

    def _is_intact(self, entry: Path) -> bool:
        return integrity.is_intact(entry, lambda _: self.discard(entry))

    def _fresh(self, prefix: Path) -> Path:
        with self._explained():
            while not holds.hold(folder := Path(tempfile.mkdtemp(prefix=prefix.name, dir=prefix.parent))):
                pass
        return folder

    def _stem(self, kind: str, key: str) -> Path:
        return self._made("entries", kind) / f"{_slug(key)}-{hashlib.sha256(os.fsencode(key)).hexdigest()[:16]}"

    def _made(self, *parts: str) -> Path:
        folder = self.root.absolute().joinpath(*parts)
        if not folder.is_dir():
            with self._explained():
                self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
                # The section is private even when the caller chose a root that others can enter.
                self.root.joinpath(*parts[:1]).mkdir(mode=0o700, exist_ok=True)
                folder.mkdir(parents=True, exist_ok=True)
        return folder

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CacheError(
                f"cannot write to the cache at {self.root}: {error}",
                "free some space there, or set DEPGAP_CACHE_DIR to a folder that you can write",
            ) from error


def marker(entry: Path) -> Path:
    """An entry counts only with this file, which holds its label. The file's time is the entry's last use."""
    return Path(f"{entry}.done")


def label_of(marker_file: Path) -> str:
    try:
        return os.fsdecode(marker_file.read_bytes())
    except OSError:
        return ""


def built_at(folder: Path) -> float:
    try:
        return folder.stat().st_mtime
    except OSError:  # pruned this moment
        return -1


def remove_unless_held(folder: Path) -> None:
    with suppress(OSError), holds.alone(folder) as unheld:
        if unheld:
            remove_tree(folder)


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]+", "-", text)[:40].strip("-.") or "x"
