import os

import psutil
import pytest

from depgap.tracer.cache import Cache
from depgap.tracer.rooms.choose import open_room
from depgap.tracer.rooms.step import Limits, Step


@pytest.fixture(scope="session")
def room(room_name):
    return open_room(room_name, Cache.default(), print)


@pytest.fixture
def run(room, tmp_path):
    """Runs a shell script, or an argv, as one step."""

    def run(command, network="loopback", limits=None, **settings):
        argv = ("sh", "-c", command) if isinstance(command, str) else command
        return room.execute(Step(argv, network, limits or Limits(120), tmp_path / "step.log", **settings))

    return run


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mounted").mkdir()
    return tmp_path / "mounted"


class Sleepers:
    """A `sleep` command that can be told from every other process on the machine."""

    def __init__(self):
        self.duration = f"600.{int.from_bytes(os.urandom(6), 'big')}"
        self.command = f"sleep {self.duration}"

    def alive(self):
        return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", self.duration]]


@pytest.fixture
def sleepers():
    return Sleepers()
