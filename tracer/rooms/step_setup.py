"""What a step finds in either room besides the image: its mounts, a user, a few files in /etc, its variables."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import host, recipe
from depgap.tracer.rooms.step import HOME, SYSTEM_PATH, TOOLCHAIN, Mount, RoomError, Step

HOSTNAME = "room"
SUPERVISOR = "/run/depgap/supervisor.pl"

# On disk rather than in memory, so that one limit covers all that a step writes and a large build fits.
_PRIVATE_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", HOME)


@contextmanager
def prepared_mounts(
    step: Step, cache: Cache, toolchain: Path | None, user: tuple[int, int], resolver: str | None
) -> Iterator[tuple[Mount, ...]]:
    """Every mount of the step, parents first. With no `resolver`, /etc/resolv.conf is left to the engine."""
    given = _checked([*step.mounts, *([Mount(toolchain, TOOLCHAIN)] if toolchain else [])])
    with cache.scratch() as scratch:
        own = []
        for number, (target, text) in enumerate(_files(step, user, resolver).items()):
            own.append(Mount(scratch / f"file-{number}", target))
            own[-1].source.write_text(text)
        for number, target in enumerate(_PRIVATE_FOLDERS):
            own.append(Mount(scratch / f"folder-{number}", target, writable=True))
            own[-1].source.mkdir()
            _make_mount_points(own[-1], given)
        kept = [mount for mount in own if not any(_within(mount.target, other.target) for other in given)]
        yield tuple(sorted([*kept, *given], key=lambda mount: mount.target))


def environment(step: Step) -> dict[str, str]:
    path = f"{TOOLCHAIN}/bin:{SYSTEM_PATH}" if step.toolchain else SYSTEM_PATH
    return {"PATH": path, "HOME": HOME, "LANG": "C.UTF-8", **host.variables(step.network), **step.environment}


def _files(step: Step, user: tuple[int, int], resolver: str | None) -> dict[str, str]:
    uid, gid = user
    users = {0: "root", 65534: "nobody"} | ({uid: "room"} if uid else {})
    groups = {0: "root", 65534: "nogroup"} | ({gid: "room"} if gid else {})
    others = "".join(f"127.0.0.1 {name}\n" for name in step.hosts) + host.known_hosts(step.network)
    files = {
        SUPERVISOR: (recipe.FILES / "supervisor.pl").read_text(),
        "/etc/passwd": "".join(f"{name}:x:{n}:{gid if n == uid else n}::{HOME}:/bin/sh\n" for n, name in users.items()),
        "/etc/group": "".join(f"{name}:x:{n}:\n" for n, name in groups.items()),
        "/etc/hostname": f"{HOSTNAME}\n",
        "/etc/hosts": f"127.0.0.1 localhost\n127.0.1.1 {HOSTNAME}\n::1 localhost\n{others}",
    }
    if resolver is not None:
        files["/etc/resolv.conf"] = resolver
    if step.network != "loopback" and (bundle := host.certificates()):
        files[host.CA_BUNDLE] = bundle
    return files


def _checked(mounts: list[Mount]) -> list[Mount]:
    mounts = [replace(m, source=m.source.absolute(), target=posixpath.normpath(m.target)) for m in mounts]
    for mount in mounts:
        if not mount.target.startswith("/") or not mount.target.strip("/"):
            raise RoomError(f"cannot mount at {mount.target!r}: a target is an absolute path beneath the root")
        if not os.path.exists(mount.source):
            raise RoomError(f"cannot mount {mount.source}: it does not exist")
        for other in mounts:
            clash = mount.target == other.target or (other.writable and _within(mount.target, other.target))
            if other is not mount and clash:
                raise RoomError(f"cannot mount at {mount.target}: it lies in the mount at {other.target}")
    return mounts


def _make_mount_points(private: Mount, given: list[Mount]) -> None:
    """Docker would make them as root, and the caller could not remove them."""
    for mount in given:
        if mount.target != private.target and _within(mount.target, private.target):
            point = private.source / PurePosixPath(mount.target).relative_to(private.target)
            point.parent.mkdir(parents=True, exist_ok=True)
            if mount.source.is_dir():
                point.mkdir(exist_ok=True)
            else:
                point.touch()


def _within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
