"""Hard caps on memory and tasks for a bubblewrap room, where the caller is allowed to make cgroups."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

HIERARCHY = Path("/sys/fs/cgroup")
_CONTROLLERS = ("memory", "pids")
_PREFIX = "depgap-"
_STALE_SECONDS = 60


def parents() -> dict[str, Path]:
    """For each controller that can be used, the cgroup in which to make the room's."""
    found = {}
    with suppress(OSError):
        for membership in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, path = membership.split(":", 2)
            if controller in _CONTROLLERS:
                found[controller] = HIERARCHY / controller / path.lstrip("/")
            elif not controller and (HIERARCHY / "cgroup.controllers").exists():
                found = _unified_parents(HIERARCHY / path.lstrip("/"))
    return {name: parent for name, parent in found.items() if os.access(parent / "cgroup.procs", os.W_OK)}


def _unified_parents(own: Path) -> dict[str, Path]:
    # A cgroup with processes cannot have limited children, so the room's is a sibling.
    # That must never be a way out of a cap that the caller is under.
    if own != HIERARCHY and (own / "memory.max").exists() and (own / "memory.max").read_text().strip() != "max":
        return {}
    parent = own if own == HIERARCHY else own.parent
    enabled = (parent / "cgroup.subtree_control").read_text().split()
    return {name: parent for name in _CONTROLLERS if name in enabled}


@contextmanager
def capped(memory_bytes: int, tasks: int) -> Iterator[dict[str, Path]]:
    """New cgroups, each under the path at which the supervisor looks for its counters."""
    caps = {
        "memory.limit_in_bytes": memory_bytes,
        "memory.memsw.limit_in_bytes": memory_bytes,
        "memory.max": memory_bytes,
        "memory.swap.max": 0,
        "pids.max": tasks,
    }
    groups = {}
    with ExitStack() as cleanup:
        for parent in set(parents().values()):
            group = parent / f"{_PREFIX}{os.getpid()}-{os.urandom(4).hex()}"
            with suppress(OSError):  # the supervisor's own count is the fallback
                _sweep(parent)
                group.mkdir()
                cleanup.callback(_remove, group)
                for name, value in caps.items():
                    if (group / name).exists():
                        (group / name).write_text(str(value))
                unified = (group / "cgroup.controllers").exists()
                groups["/sys/fs/cgroup" + ("" if unified else f"/{group.relative_to(HIERARCHY).parts[0]}")] = group
        yield groups


def enter(groups: dict[str, Path], pid: int) -> None:
    for group in groups.values():
        with suppress(OSError):
            (group / "cgroup.procs").write_text(str(pid))


def _sweep(parent: Path) -> None:
    """SIGKILL leaves empty cgroups behind. The kernel refuses to remove one that is in use."""
    for group in parent.glob(f"{_PREFIX}*"):
        maker = group.name.split("-")[1]
        with suppress(OSError):
            if not os.path.exists(f"/proc/{maker}") or time.time() - group.stat().st_mtime > _STALE_SECONDS:
                group.rmdir()


def _remove(group: Path) -> None:
    with suppress(OSError):
        group.rmdir()
