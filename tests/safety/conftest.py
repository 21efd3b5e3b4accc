import os

import pytest
from safety.bench import Bench, package_lists, seed
from safety.registry import Registry
from safety.server import Server
from safety.snooping import PLANTED, Snoop

from depgap.tracer.cache import Cache
from depgap.tracer.cache.removal import remove_tree
from depgap.tracer.ecosystems.python.interpreter import DEFAULT
from depgap.tracer.rooms import toolchains
from depgap.tracer.rooms.choose import open_room


@pytest.fixture(scope="session")
def room(room_name):
    return open_room(room_name, Cache.default(), print)


@pytest.fixture(scope="session")
def usual_entries(room):
    """The base, Docker's fence, Python and Debian's lists, from the cache that all tests share."""
    cache = Cache.default()
    images = [room.system_root(), room.system_root(("iproute2",)), open_room(None, cache, print).system_root()]
    python = toolchains.provide([f"python={DEFAULT}"], cache, print, room)
    return list(dict.fromkeys([*images, python, *package_lists()]))


@pytest.fixture(scope="session")
def session_cache(usual_entries, tmp_path_factory):
    yield (root := seed(tmp_path_factory.mktemp("cache"), usual_entries))
    remove_tree(root)


@pytest.fixture
def mark():
    """A duration by which one `sleep` can be told from every other process."""
    return f"600.{int.from_bytes(os.urandom(6), 'big')}"


@pytest.fixture
def registry():
    with Registry() as server:
        yield server


@pytest.fixture
def bystander():
    """A server on the host's loopback that no audit has a reason to call."""
    with Server() as server:
        yield server


@pytest.fixture
def host_folder(tmp_path, bench):
    (folder := tmp_path / "host").mkdir()
    (folder / "planted").write_text(PLANTED)
    bench.environment["PLANTED"] = PLANTED
    return folder


@pytest.fixture
def snoop(host_folder, bystander):
    return Snoop(host_folder, bystander)


@pytest.fixture
def bench(room_name, session_cache, registry, tmp_path):
    index = {"PIP_INDEX_URL": registry.url_with_password, "PIP_EXTRA_INDEX_URL": "", "PIP_CONFIG_FILE": "/dev/null"}
    return Bench(room_name, session_cache, tmp_path, index)
