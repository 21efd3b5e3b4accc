"""Opens the room that works on this machine, and says what works and what does not."""

from collections.abc import Callable
from dataclasses import dataclass

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import bubblewrap, cgroups, debian, host, keyring, recipe, slirp
from depgap.tracer.rooms.bubblewrap import BubblewrapRoom
from depgap.tracer.rooms.step import Limits, Progress, Room, RoomError, RoomName


@dataclass(frozen=True, slots=True)
class Probe:
    name: str
    works: bool
    detail: str
    remedy: str  # empty when it works
    required: bool  # `depgap run` cannot work on this machine, as it is, without this


def open_room(name: RoomName | None, cache: Cache, progress: Progress) -> Room:
    """With no name: bubblewrap, or Docker where bubblewrap cannot work."""
    host.require_linux()
    if name == "bubblewrap":
        return BubblewrapRoom(cache, progress)
    if name == "docker":
        return _docker_room(cache, progress)
    try:
        room = BubblewrapRoom(cache, progress)
        if not debian.has_base(cache):
            debian.check()
            if not keyring.is_current():
                room.system_root()  # only building it shows whether old keys will do
    except RoomError as refusal:
        try:
            fallback = _docker_room(cache, progress)
        except RoomError as error:
            raise RoomError(
                f"no room is available: {refusal.message}, and {error.message}", f"{refusal.remedy}; or {error.remedy}"
            ) from None
        progress(f"using Docker, since {refusal.message}")
        return fallback
    return room


def _docker_room(cache: Cache, progress: Progress) -> Room:
    from depgap.tracer.rooms.docker import DockerRoom

    return DockerRoom(cache, progress)


def diagnose() -> list[Probe]:
    """Downloads nothing and builds nothing."""
    if not (system := _probe("system", _system, required=True)).works:
        return [system]
    docker = _probe("Docker engine", _docker, required=False)
    required = not docker.works
    return [
        _probe("bubblewrap", _bubblewrap, required),
        _probe("mmdebstrap", _builder, required),
        _probe("Debian's keys", _keys, required=False),
        _probe("build network", _network, required=False),
        docker,
        _probe("memory limit", _memory_limit, required=False),
        _probe("process limit", _process_limit, required=False),
    ]


def _probe(name: str, examine: Callable[[], str], required: bool) -> Probe:
    try:
        return Probe(name, True, examine(), "", required)
    except RoomError as error:
        return Probe(name, False, error.message, error.remedy, required)


def _system() -> str:
    host.require_linux()
    return "Linux"


def _bubblewrap() -> str:
    bubblewrap.check()
    return f"version {'.'.join(map(str, bubblewrap.version()))} makes user, process and network namespaces"


def _builder() -> str:
    debian.check()
    return "installed"


def _keys() -> str:
    if not keyring.is_current():
        raise RoomError(
            f"this machine has no key that signs Debian {recipe.SUITE}, the room's base",
            f"install a newer {keyring.PACKAGE}; with an old one depgap tries to verify a newer one itself",
        )
    return f"they verify Debian {recipe.SUITE}"


def _network() -> str:
    slirp.check()
    return "slirp4netns, iproute2 and /dev/net/tun let bubblewrap build packages from source"


def _docker() -> str:
    from depgap.tracer.rooms.docker_engine import Engine

    engine = Engine.find()
    uncapped = [name for name, capped in (("memory", engine.caps_memory), ("tasks", engine.caps_tasks)) if not capped]
    notes = ["rootless"] * engine.rootless + [f"no hard cap on {name}" for name in uncapped]
    return ", ".join([f"version {engine.version} at {engine.address}", *notes])


def _memory_limit() -> str:
    if "memory" in cgroups.parents():
        return "a cgroup caps bubblewrap's memory"
    return "bubblewrap's memory is sampled ten times a second, since this user may make no cgroup"


def _process_limit() -> str:
    if (most := bubblewrap.most_tasks()) < Limits(0).processes:
        raise RoomError(
            f"this user's hard limit leaves a run {most} processes and threads", "raise it (`ulimit -Hu` shows it)"
        )
    if "pids" in cgroups.parents():
        return "a cgroup caps bubblewrap's processes"
    if bubblewrap.counts_tasks_by_room():
        return "RLIMIT_NPROC caps bubblewrap's processes"
    raise RoomError(
        "bubblewrap's processes are only sampled, which a fork bomb can outrun",
        "run depgap as a user other than root on Linux 5.14 or later, or use `--room docker`",
    )
