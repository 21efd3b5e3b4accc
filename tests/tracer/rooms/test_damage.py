"""A damaged entry of the cache is built again, and no failure is reported before the contents were compared."""

import os

import pytest

from depgap.static.model.errors import DepgapError
from depgap.tracer.cache import Cache, holds, integrity, inventory
from depgap.tracer.rooms.cache_gc import with_intact_cache


def build(folder):
    (folder / "tool").write_text("whole")
    (folder / "link").symlink_to("tool")


def provide(cache):
    with holds.scope():
        return cache.entry("tools", "one", build)


def rot(file):
    """Other bytes, with the same size and time."""
    before = file.stat()
    file.write_bytes(b"?" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def alter(file):
    rot(file)
    os.utime(file, (1, 1))


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: os.truncate(entry / "tool", 2),
        lambda entry: alter(entry / "tool"),
        lambda entry: (entry / "tool").unlink(),
        lambda entry: (entry / "link").unlink(),
        lambda entry: os.truncate(inventory.file_of(entry), 0),
    ],
)
def test_a_damaged_entry_is_built_again_before_it_is_used(cache, damage):
    damage(first := provide(cache))
    assert provide(cache) != first
    assert (provide(cache) / "link").read_text() == "whole"


def test_new_times_alone_are_no_damage(cache):
    os.utime((first := provide(cache)) / "tool", (1, 1))
    assert provide(cache) == first


@pytest.mark.parametrize("raises", [False, True])
def test_a_failure_on_damaged_contents_is_tried_again(cache, raises):
    def audit():
        text = (cache.entry("tools", "one", build) / "tool").read_text()
        if raises and text != "whole":
            raise DepgapError("the room does not start")
        return text

    rot(provide(cache) / "tool")
    assert with_intact_cache(cache, print, audit, lambda text: text == "whole") == "whole"


def test_a_failure_on_an_intact_cache_stands(cache):
    tries = []
    with_intact_cache(cache, print, lambda: tries.append(cache.entry("tools", "one", build)), lambda _: False)
    assert len(tries) == 1


def test_an_audit_starts_again_when_another_removes_what_it_may_have_copied(cache):
    def audit():
        tries.append(shared := cache.folder("tool"))
        if len(tries) == 1:
            integrity.evict_shared(shared, shared / "download")

    tries = []
    with_intact_cache(cache, print, audit, lambda _: True)
    assert len(tries) == 2


def test_a_folder_of_downloads_loses_only_its_damaged_files(cache):
    with holds.scope():
        shared = cache.folder("maven")
        for name in ("a.jar", "b.jar", "c.jar"):
            (shared / name).write_text(name)
            assert not integrity.drop_damaged_files(shared, shared, (".jar",))
        rot(shared / "a.jar")
        assert not integrity.recheck()
        os.truncate(shared / "b.jar", 1)
        assert integrity.drop_damaged_files(shared, shared, (".jar",))
        assert [file.name for file in shared.iterdir()] == ["c.jar"]
