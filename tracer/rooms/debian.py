"""Debian roots: building one with mmdebstrap, and asking which package owns a file in it."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import recipe
from depgap.tracer.rooms.step import Progress, RoomError
from depgap.tracer.rooms.tether import run_tethered

INSTALL_BUILDER = "sudo apt-get install mmdebstrap debian-archive-keyring uidmap"
_CAP_SYS_ADMIN = 21

# Going through tar makes every file the caller's own, whichever users mmdebstrap worked as.
_UNPACK = 'set -o pipefail; "$@" | tar --extract --no-same-owner --no-same-permissions --exclude="./dev/*"'


def provide_root(system_packages: Iterable[str], cache: Cache, progress: Progress) -> Path:
    added = recipe.additions(system_packages)

    def build(root: Path) -> None:
        if not shutil.which("mmdebstrap"):
            raise RoomError("mmdebstrap, which builds the room's image, is not installed", INSTALL_BUILDER)
        progress(f"building {recipe.describe(added)} (once)")
        job = run_tethered("building the image", ["bash", "-c", _UNPACK, "depgap", *_mmdebstrap(added)], root)
        if job.returncode:
            raise recipe.build_failure(added, job.stdout)
        # mmdebstrap copies the first two from the host. Each step mounts its own over all three.
        for name in ("hostname", "resolv.conf", "hosts"):
            (root / "etc" / name).unlink(missing_ok=True)
            (root / "etc" / name).touch()

    return cache.entry("images", recipe.image_key(added), build)


def owners(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """The Debian package of each path in the room that has one. `root` is a `Room.system_root`."""
    asked = {path: _merged(path) for path in paths}
    wanted = set(asked.values())
    found: dict[str, str] = {}
    for listing in sorted((root / "var/lib/dpkg/info").glob("*.list")):
        for path in wanted.intersection(map(_merged, listing.read_text(errors="replace").splitlines())):
            found.setdefault(path, listing.stem.partition(":")[0])
    return {path: found[merged] for path, merged in asked.items() if merged in found}


def _merged(path: str) -> str:
    return f"/usr{path}" if path.startswith(("/bin/", "/sbin/", "/lib/", "/lib64/")) else path


def _mmdebstrap(added: tuple[str, ...]) -> list[str]:
    return [
        "mmdebstrap",
        # Root's default mode mounts /proc and /sys where the whole machine sees them.
        f"--mode={'unshare' if _may_mount() else 'auto'}",
        "--variant=apt",
        "--format=tar",
        f"--include={','.join(recipe.packages(added))}",
        '--aptopt=APT::Cmd::Pattern-Only "true"',  # or an unknown name with a dot is read as a pattern
        '--aptopt=Acquire::Retries "3"',
        *(f"--dpkgopt={option}" for option in recipe.lines("dpkg.cfg")),
        recipe.SUITE,
        "-",
    ]


def _may_mount() -> bool:
    held = re.search(r"^CapEff:\s+(\w+)", Path("/proc/self/status").read_text(), re.MULTILINE)
    return os.geteuid() == 0 and held is not None and bool(int(held[1], 16) >> _CAP_SYS_ADMIN & 1)
