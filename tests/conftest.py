"""Fixtures that tests in several folders share."""

import os

import pytest
from cases import REPOSITORY, write_project

from depgap.static.discover import discover
from depgap.static.model.registry import ECOSYSTEMS
from depgap.tracer.cache import Cache
from depgap.tracer.rooms.choose import open_room
from depgap.tracer.rooms.step import RoomError

# Without an engine of their own the tests have none, and leave the machine's default socket alone.
os.environ.setdefault("DOCKER_HOST", f"unix://{os.path.dirname(__file__)}/no-engine.sock")


@pytest.fixture(scope="session", params=[pytest.param(n, marks=pytest.mark.room) for n in ("bubblewrap", "docker")])
def room_name(request):
    """Each room in turn. `scripts/docker-engine pytest` supplies an engine."""
    try:
        open_room(request.param, Cache.default(), print)
    except RoomError as error:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{error.message}: {error.remedy}")
    return request.param


@pytest.fixture
def toy(monkeypatch):
    """Registers the ecosystem of tests/toy, here and in the processes that the test starts."""
    monkeypatch.setitem(ECOSYSTEMS, "toy", "toy.descriptor")
    folders = [f"{REPOSITORY}/tests/toy/site", f"{REPOSITORY}/tests"]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(folders), prepend=os.pathsep)


@pytest.fixture
def project_of(tmp_path):
    """A C project with these files."""

    def make(files):
        projects = discover(write_project(tmp_path, {"main.c": "int main(void) {}\n", **files}))
        return next(project for project in projects if project.ecosystem == "cpp")

    return make
