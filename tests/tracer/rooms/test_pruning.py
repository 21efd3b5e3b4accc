"""The cache's size limit, the renewal of old entries, and `depgap cache`."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from cases import depgap

from depgap.tracer.cache import DAY, Cache, holds, marker, pruning
from depgap.tracer.rooms import cache_gc, toolchains
from depgap.tracer.rooms.step import NoSuchPackage, RoomError

MIB = 1024**2


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPGAP_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("DEPGAP_CACHE_LIMIT", "10M")
    return Cache.default()


def add(cache, name, mebibytes, days_unused=0):
    with holds.scope():
        entry = cache.entry("things", name, lambda folder: (folder / "data").write_bytes(bytes(mebibytes * MIB)))
    os.utime(marker(entry), (0, time.time() - days_unused * DAY))
    return entry


def age(folder, days):
    os.utime(folder, (0, time.time() - days * DAY))


def test_the_command_shows_prunes_and_clears(cache):
    old, new = add(cache, "old", 4, days_unused=9), add(cache, "new", 3)
    with holds.scope():
        os.link(new / "data", cache.folder("uv") / "same-file")
        logs = cache.log_folder("project")
    (half_built := new.with_name("half@built")).mkdir()

    shown = depgap("cache", "-v").stdout
    assert "7.0 MiB of 10.0 MiB" in shown
    assert all(word in shown for word in ("shared/uv", "logs", "old", "new"))
    depgap("cache", "prune")
    assert (half_built.exists(), old.exists()) == (False, True)
    assert "freed 4.0 MiB" in depgap("cache", "prune", "--max-size", "5M").stdout
    assert (old.exists(), new.exists(), logs.exists()) == (False, True, True)
    depgap("cache", "clear")
    assert not [*cache.root.glob("entries/*/*"), *cache.root.glob("shared/*"), *cache.root.glob("logs/*")]


def test_a_wrong_limit_is_bad_usage(cache, monkeypatch):
    monkeypatch.setenv("DEPGAP_CACHE_LIMIT", "plenty")
    assert depgap("cache").returncode == 2


def test_one_item_above_the_limit_does_not_push_out_the_rest(cache):
    small, huge = add(cache, "small", 1, days_unused=9), add(cache, "huge", 11)
    cache_gc.prune(cache, cache_gc.survey(cache), cache_gc.limit())
    assert (small.exists(), huge.exists()) == (True, False)


def test_an_audit_that_ends_leaves_what_another_thread_is_using(cache):
    def audit():
        with cache_gc.cache_in_use(cache, print):
            return [cache.entry("things", name, pytest.fail) for name in ("both", "one")]

    add(cache, "both", 11), add(cache, "one", 11)
    with cache_gc.cache_in_use(cache, print), ThreadPoolExecutor() as pool:
        cache.entry("things", "both", pytest.fail)
        assert [entry.exists() for entry in pool.submit(audit).result()] == [True, False]


def test_the_cache_is_measured_only_when_audits_may_have_filled_it(cache, monkeypatch):
    surveys, disk = [], shutil.disk_usage(cache.root)
    monkeypatch.setattr(pruning, "survey", lambda *_: surveys.append(1) or [])
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    counts = []
    for written in (0, 0, 6, 6, 0):
        with cache_gc.cache_in_use(cache, print):
            disk = disk._replace(free=disk.free - written * MIB)
        counts.append(len(surveys))
    assert counts == [1, 1, 1, 2, 2]


def test_the_visitors_of_dead_audits_are_swept(cache):
    with cache.scratch() as living:
        for name in (living.name, "1-dead"):
            (cache.folder("uv") / "visitors" / f"{name}.venv").mkdir(parents=True)
        pruning.sweep(cache)
        assert os.listdir(cache.folder("uv") / "visitors") == [f"{living.name}.venv"]


@pytest.fixture
def provide(cache, monkeypatch):
    """One audit's toolchain, from an installer that does nothing or raises."""

    def provide(spec, failure=None):
        def install(*_):
            if failure:
                raise failure

        monkeypatch.setattr(toolchains, "install", install)
        with holds.scope():
            return toolchains.provide([spec], cache, print, room=None)

    return provide


@pytest.mark.parametrize(
    ("spec", "days", "renewed"), [("nodejs=22", 29, False), ("nodejs=22", 31, True), ("python-dateutil", 1, True)]
)
def test_toolchains_and_conda_environments_have_a_maximum_age(provide, spec, days, renewed):
    age(first := provide(spec), days)
    assert (provide(spec) != first) == renewed


def test_an_old_build_serves_while_the_network_is_down_but_hides_no_conflict(provide):
    age(first := provide("numpy"), 2)
    assert provide("numpy", RoomError("could not install")) == first
    with pytest.raises(NoSuchPackage):
        provide("numpy", NoSuchPackage("a conflict", ("numpy",)))


def test_a_running_audit_keeps_its_build_when_another_renews_it(cache, provide):
    first = provide("numpy")
    with holds.scope():
        toolchains.provide(["numpy"], cache, print, room=None)
        age(first, 2)
        second = provide("numpy")
        cache_gc.prune(cache, cache_gc.survey(cache), cache_gc.limit())
        assert toolchains.provide(["numpy"], cache, print, room=None) == first != second
    cache_gc.prune(cache, cache_gc.survey(cache), cache_gc.limit())
    assert (first.exists(), second.exists()) == (False, True)
