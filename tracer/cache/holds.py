"""Who is using a folder of the cache. A hold is a lock on the folder itself, which the kernel drops with its holder."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(slots=True)
class _Holds:
    locks: dict[Path, int] = field(default_factory=dict)
    pinned: set[Path] = field(default_factory=set)
    checks: dict[Path, Callable[[bool], bool]] = field(default_factory=dict)


_UNTIL_EXIT = _Holds()
_CURRENT = ContextVar("holds", default=_UNTIL_EXIT)


@contextmanager
def scope() -> Iterator[None]:
    """What this thread comes to hold inside the block is released at its end."""
    held = _Holds()
    token = _CURRENT.set(held)
    try:
        yield
    finally:
        _CURRENT.reset(token)
        for descriptor in held.locks.values():
            os.close(descriptor)


def hold(folder: Path) -> bool:
    """Share the folder with its other users. False when it has gone."""
    locks = _CURRENT.get().locks
    if folder in locks and _is_still(locks[folder], folder):
        return True
    if (descriptor := _lock(folder, shared=True)) is None:
        return False
    locks[folder] = descriptor
    return True


def pin(entry: Path) -> None:
    """All the steps of one audit get the same build of an entry."""
    _CURRENT.get().pinned.add(entry)


def is_pinned(entry: Path) -> bool:
    return entry in _CURRENT.get().pinned


def checks() -> dict[Path, Callable[[bool], bool]]:
    """For each folder that this audit has used, a way to check it again."""
    return _CURRENT.get().checks


def claim(folder: Path) -> int | None:
    """A lock that shuts out all others, to be closed by the caller. None when the folder is in use or gone."""
    return _lock(folder, shared=False)


@contextmanager
def alone(folder: Path) -> Iterator[bool]:
    descriptor = claim(folder)
    try:
        yield descriptor is not None
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _lock(folder: Path, shared: bool) -> int | None:
    import fcntl  # Windows has none, and must get as far as being told that a room needs Linux

    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return None
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX | fcntl.LOCK_NB)
        if _is_still(descriptor, folder):
            return descriptor
    os.close(descriptor)
    return None


def _is_still(descriptor: int, folder: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), folder.stat())
    except FileNotFoundError:
        return False
