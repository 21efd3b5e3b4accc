"""depgap's folder on disk: shared downloads, entries built once, private scratch space and logs."""

import fcntl
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from depgap.static.errors import DepgapError

KEPT_LOGS = 100
LOG_GRACE_SECONDS = 24 * 3600  # a batch's reports point at more logs than KEPT_LOGS


class CacheError(DepgapError):
    """The cache cannot be written."""


@dataclass(frozen=True, slots=True)
class Cache:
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
        """A folder that all audits share. Whatever writes there does its own locking."""
        return self._made("shared", name)

    def entry(self, kind: str, key: str, build: Callable[[Path], None]) -> Path:
        """The folder for `key`, which `build` fills in place the first time. Any text can be a key."""
        folder = self._entry_folder(kind, key)
        done = Path(f"{folder}.done")  # its modification time is the entry's last use
        if not self.has(kind, key):
            from filelock import FileLock

            with self._explained(), FileLock(f"{folder}.lock"):
                if not self.has(kind, key):
                    _build(folder, done, build)
        with suppress(OSError):
            os.utime(done)
        return folder

    def has(self, kind: str, key: str) -> bool:
        folder = self._entry_folder(kind, key)
        return folder.is_dir() and Path(f"{folder}.done").exists()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder on the cache's file system, so that hard links reach it."""
        parent = self._made("scratch")
        _sweep(parent)
        claim = None
        with self._explained():
            while claim is None:  # another process's sweep can take the folder before we do
                folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=parent))
                claim = _claim(folder)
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
            with suppress(OSError):
                if time.time() - old.stat().st_mtime > LOG_GRACE_SECONDS:
                    remove_tree(old)
        with self._explained():
            return Path(tempfile.mkdtemp(prefix=f"{time.strftime('%Y%m%d-%H%M%S')}-{_slug(label)}-", dir=parent))

    def _entry_folder(self, kind: str, key: str) -> Path:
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


def remove_tree(top: Path) -> None:
    """Remove a folder that foreign code has written: links are not followed, and no mode or depth stops it."""
    with suppress(OSError, RecursionError):
        shutil.rmtree(top)
    if not top.exists():
        return
    top.chmod(0o700)
    pending = [top]
    while pending:
        folder = pending.pop()
        for child in list(os.scandir(folder)):
            if child.is_dir(follow_symlinks=False):
                os.chmod(child, 0o700)
                # Moving each folder up to the top keeps every path short.
                pending.append(Path(child).rename(top / os.urandom(8).hex()))
            else:
                os.unlink(child)
        if folder != top:
            folder.rmdir()
    top.rmdir()


def _build(folder: Path, done: Path, build: Callable[[Path], None]) -> None:
    done.unlink(missing_ok=True)
    remove_tree(folder)
    folder.mkdir()
    try:
        build(folder)
    except BaseException:
        with suppress(OSError):
            remove_tree(folder)
        raise
    done.touch()


def _claim(folder: Path) -> int | None:
    """Lock a scratch folder, unless it is in use or gone. The kernel drops the lock when its holder dies."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except FileNotFoundError:
        return None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        folder.stat()
    except (BlockingIOError, FileNotFoundError):
        os.close(descriptor)
        return None
    return descriptor


def _sweep(parent: Path) -> None:
    for folder in parent.iterdir():
        with suppress(OSError):
            if (claim := _claim(folder)) is not None:
                try:
                    remove_tree(folder)
                finally:
                    os.close(claim)


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]+", "-", text)[:40].strip("-.") or "x"
