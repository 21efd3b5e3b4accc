"""Keeps the cache intact and, with the Docker images that belong to it, within a size limit."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from depgap.static.model.errors import DepgapError, InputError
from depgap.tracer.cache import DAY, Cache, holds, integrity, pruning
from depgap.tracer.cache.pruning import CacheItem, size_of

DEFAULT_LIMIT = "20G"
_AFTER_PRUNING = 0.8  # of the limit, so that the next audit need not prune again
_RETRY_SECONDS = 300
_LEDGER = "size.json"
_MOST_TRIES = 4

T = TypeVar("T")


def limit() -> int:
    text = os.environ.get("DEPGAP_CACHE_LIMIT") or DEFAULT_LIMIT
    if not (match := re.fullmatch(r"([1-9]\d*)([KMGT])(?:i?B)?", text, re.IGNORECASE)):
        raise InputError(f"DEPGAP_CACHE_LIMIT is {text!r}, which is not a size", "give one such as 500M or 20G")
    return int(match[1]) << 10 * " KMGT".index(match[2].upper())


@contextmanager
def cache_in_use(cache: Cache, progress: Callable[[str], None]) -> Iterator[None]:
    """Around one audit. Nothing that it uses is pruned meanwhile, and afterwards the cache is within its limit."""
    most = limit()
    free = _free_bytes(cache)
    with holds.scope():
        yield
    with suppress(OSError, DepgapError):  # the verdict stands whatever becomes of this
        pruning.sweep(cache)
        if _is_due(cache, most, max(free - _free_bytes(cache), 0)):
            with holds.alone(cache.root) as nobody_else_is_measuring:
                if nobody_else_is_measuring:
                    _enforce(cache, most, progress)


def with_intact_cache(
    cache: Cache, progress: Callable[[str], None], audit: Callable[[], T], passed: Callable[[T], bool]
) -> T:
    """Tends the cache around `audit`, and repeats the audit if anything that it took from there was damaged."""
    for _ in range(_MOST_TRIES):
        with cache_in_use(cache, progress):
            repair = integrity.last_repair(cache.root)
            try:
                result = audit()
            except integrity.DamagedCache:
                pass
            except DepgapError:
                if integrity.recheck():
                    raise
            else:
                if (passed(result) or integrity.recheck()) and repair == integrity.last_repair(cache.root):
                    return result
        progress("a part of the cache was damaged; fetching it again")
    raise integrity.DamagedCache


def _enforce(cache: Cache, most: int, progress: Callable[[str], None]) -> None:
    items = survey(cache)
    before, after = size_of(items), size_of(prune(cache, items, most))
    if before > most and after < before:
        progress(f"pruned the cache from {shown(before)} to {shown(after)}; its limit is {shown(most)}")


def survey(cache: Cache) -> list[CacheItem]:
    from depgap.tracer.rooms import docker_pruning

    pruning.sweep(cache)
    return pruning.survey(cache, docker_pruning.bytes_in_engine)


def prune(cache: Cache, items: Sequence[CacheItem], most: int) -> list[CacheItem]:
    """With a limit of 0, new logs go too. Returns what stays."""
    from depgap.tracer.rooms import docker_pruning

    over = size_of([item for item in items if not item.spent]) > most
    engines = docker_pruning.engines_of(cache)
    kept = pruning.prune(cache, items, int(most * _AFTER_PRUNING) if over else most, keep_new_logs=most > 0)
    if len(kept) < len(items):
        docker_pruning.remove_orphans(cache, engines)
    ledger = {"time": time.time(), "bytes": size_of(kept), "grown": 0, "limit": most}
    _write_ledger(cache, ledger)
    return kept


def shown(size: int) -> str:
    return f"{size / 1024**3:.1f} GiB" if size >= 1024**3 else f"{size / 1024**2:.1f} MiB"


def _is_due(cache: Cache, most: int, grown: int) -> bool:
    """Measuring takes seconds. It waits until audits have taken enough of the disk to matter, or for a week."""
    try:
        ledger = json.loads((cache.root / _LEDGER).read_text())
        if grown:
            ledger["grown"] += grown
            _write_ledger(cache, ledger)
        age = time.time() - ledger["time"]
        if ledger["bytes"] > ledger["limit"] == most:  # the excess was in use
            return bool(age > _RETRY_SECONDS)
        return bool(age > 7 * DAY or ledger["bytes"] + ledger["grown"] > most)
    except (OSError, ValueError, LookupError, TypeError):
        return True


def _write_ledger(cache: Cache, ledger: dict[str, float]) -> None:
    with suppress(OSError, DepgapError), cache.scratch() as scratch:
        (scratch / _LEDGER).write_text(json.dumps(ledger))
        (scratch / _LEDGER).replace(cache.root / _LEDGER)


def _free_bytes(cache: Cache) -> int:
    return shutil.disk_usage(cache.root).free if cache.root.exists() else 0
