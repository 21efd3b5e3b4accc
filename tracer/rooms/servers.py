"""Database servers from conda-forge. Each has a prefix of its own, with the empty data folder that it starts from."""

import os
import shutil
from pathlib import Path

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import recipe, toolchains
from depgap.tracer.rooms.ageing import renewed
from depgap.tracer.rooms.step import Limits, Mount, Progress, Room, RoomError, Step

PREFIXES = "/opt/depgap/servers"
STATE = "/run/depgap/servers"  # a folder for each server, with its data and its log
SCRIPT = Mount(recipe.FILES / "servers.pl", "/run/depgap/servers.pl")
PERL = ("/usr/bin/perl", SCRIPT.target)

_REVISION = "1"  # raise it when a change here or in the script makes cached data folders wrong
_PREPARE_SECONDS = 600


def provide(name: str, specs: tuple[str, ...], cache: Cache, progress: Progress, room: Room) -> Path:
    """The server's prefix on the host. No project has a part in making it, and steps mount it read-only."""
    wanted = (*specs, "openssl")  # its command ends TLS for the server

    def build(prefix: Path) -> None:
        progress(f"installing {', '.join(specs)} from conda-forge (once)")
        toolchains.install(wanted, prefix, f"{PREFIXES}/{name}", cache)
        with cache.scratch() as scratch:
            (state := scratch / "state").mkdir()
            mounts = (SCRIPT, Mount(prefix, f"{PREFIXES}/{name}"), Mount(state, STATE, writable=True))
            argv = (*PERL, "prepare", name)
            result = room.execute(Step(argv, "loopback", Limits(_PREPARE_SECONDS), scratch / "log", mounts=mounts))
            if not result.succeeded:
                raise RoomError(f"could not make a data folder for {name}: {result.output[-200:].strip()}")
            shutil.move(state / name / "data", prefix / "empty")

    key = " ".join(["server", *wanted, recipe.SUITE, os.uname().machine, _REVISION])
    return renewed(cache, "toolchains", key, ", ".join(specs), toolchains.MAX_AGE_SECONDS, build, progress)
