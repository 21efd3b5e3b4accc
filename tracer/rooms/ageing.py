"""Entries of the cache that are built again once they are old."""

import time
from collections.abc import Callable
from pathlib import Path

from depgap.static.model.errors import DepgapError
from depgap.tracer.cache import Cache
from depgap.tracer.rooms.step import NoSuchPackage, Progress


def renewed(
    cache: Cache, kind: str, key: str, label: str, max_age: float, build: Callable[[Path], None], progress: Progress
) -> Path:
    """An old build still serves while a new one cannot be had, as on a machine that is off the network."""
    try:
        return cache.entry(kind, key, build, label, time.time() - max_age)
    except NoSuchPackage:
        raise
    except DepgapError as error:
        if not (old := cache.find(kind, key)):
            raise
        progress(f"keeping the old build of {label}, since depgap {error.message}")
        return old
