"""Debian roots: building one with mmdebstrap, and asking which package owns a file in it."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import keyring, recipe
from depgap.tracer.rooms.step import Progress, RoomError
from depgap.tracer.rooms.tether import run_tethered

KIND = "images"  # of the cache's entries
SOURCES = "mmdebstrap"
_CAP_SYS_ADMIN = 21

# Going through tar makes every file the caller's own, whichever users mmdebstrap worked as.
# Without --ignore-zeros tar leaves at the archive's end mark, and mmdebstrap fails to write the padding after it.
_UNPACK = (
    'set -o pipefail; "$@" | tar --extract --ignore-zeros --no-same-owner --no-same-permissions --exclude="./dev/*"'
)


def bootstrap(root: Path, added: tuple[str, ...], progress: Progress) -> None:
    """Fill an empty folder from nothing."""
    check()
    progress(f"building {recipe.describe(added)}{' from nothing' if added else ''} (once)")
    options = ["--variant=apt", f"--include={','.join(recipe.packages(added))}"]
    options += [f"--dpkgopt={option}" for option in recipe.lines("dpkg.cfg")]
    with _keys(progress) as keys:
        _unpack(recipe.SUITE, [*options, f"--keyring={keys}"], root, added)
    (root / "tmp").chmod(0o1777)  # unpacking applied the umask
    # mmdebstrap copies the first two from the host. Each step mounts its own over all three.
    for name in ("hostname", "resolv.conf", "hosts"):
        (root / "etc" / name).unlink(missing_ok=True)
        (root / "etc" / name).touch()


@contextmanager
def _keys(progress: Progress) -> Iterator[Path]:
    """A keyring that verifies the image's release."""
    own = keyring.file_in(keyring.FOLDER)
    assert own
    if keyring.is_current():
        yield own
        return
    progress(f"this machine's {keyring.PACKAGE} is old, so it verifies a newer one from Debian {keyring.BRIDGE} first")
    # Not in the cache: mmdebstrap works as another user, who may not enter the caller's home.
    with tempfile.TemporaryDirectory(prefix="depgap-keys-") as name:
        folder = Path(name)
        options = ["--variant=extract", f"--include={keyring.PACKAGE}", f"--keyring={own}"]
        _unpack(keyring.BRIDGE, options, folder, ())
        newer = shutil.copyfile(folder / f"usr/share/keyrings/{keyring.PACKAGE}.gpg", folder / "keys.gpg")
        newer.chmod(0o644)
        folder.chmod(0o755)
        yield newer


def _unpack(suite: str, options: list[str], root: Path, added: tuple[str, ...]) -> None:
    command = ["bash", "-c", _UNPACK, "depgap", *_mmdebstrap(), *options, suite, "-"]
    job = run_tethered("building the image", command, root)
    if job.returncode:
        raise recipe.build_failure(added, job.stdout)


def has_base(cache: Cache) -> bool:
    return any((cache.root / "entries" / KIND).glob(f"{recipe.image_key(())}-*.done"))


def check() -> None:
    """Raise RoomError unless this machine has what mmdebstrap needs."""
    present = {
        "mmdebstrap": shutil.which("mmdebstrap"),
        keyring.PACKAGE: keyring.file_in(keyring.FOLDER),
        "uidmap": os.geteuid() == 0 or shutil.which("newuidmap"),
    }
    if lacking := [package for package, found in present.items() if not found]:
        raise RoomError(
            f"building the room's image needs {' and '.join(lacking)}", f"sudo apt-get install {' '.join(lacking)}"
        )
    keyring.check()
    if os.geteuid() != 0 and not _has_subordinate_ids():
        raise RoomError(
            "building the room's image needs a range of user ids in /etc/subuid",
            'sudo usermod --add-subuids 100000-165535 --add-subgids 100000-165535 "$USER", or another free range',
        )


def _has_subordinate_ids() -> bool:
    import pwd  # Windows has none

    with suppress(OSError, KeyError):
        holders = {line.partition(":")[0] for line in Path("/etc/subuid").read_text().splitlines()}
        return str(os.geteuid()) in holders or pwd.getpwuid(os.geteuid()).pw_name in holders
    return False


def owners(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """The Debian package of each path in the room that has one. `root` is a `Room.system_root`."""
    asked = {path: _merged(path) for path in paths}
    wanted = set(asked.values())
    found: dict[str, str] = {}
    for listing in sorted((root / "var/lib/dpkg/info").glob("*.list")):
        for path in wanted.intersection(map(_merged, listing.read_text(errors="replace").splitlines())):
            found.setdefault(path, listing.stem.partition(":")[0])
    return {path: found[merged] for path, merged in asked.items() if merged in found}


def shipped_files(root: Path) -> Iterator[str]:
    for listing in (root / "var/lib/dpkg/info").glob("*.list"):
        yield from map(_merged, listing.read_text(errors="replace").splitlines())


def _merged(path: str) -> str:
    return f"/usr{path}" if path.startswith(("/bin/", "/sbin/", "/lib/", "/lib64/")) else path


def _mmdebstrap() -> list[str]:
    return [
        # Where mounts are shared, as under systemd, its unmounting of /sys would take the machine's cgroups with it.
        *(("unshare", "--mount", "--propagation", "private") if _may_mount() else ()),
        "mmdebstrap",
        # Root's default mode mounts /proc and /sys where the whole machine sees them.
        f"--mode={'unshare' if _may_mount() else 'auto'}",
        "--format=tar",
        '--aptopt=APT::Cmd::Pattern-Only "true"',  # or an unknown name with a dot is read as a pattern
        '--aptopt=Acquire::Retries "3"',
    ]


def _may_mount() -> bool:
    held = re.search(r"^CapEff:\s+(\w+)", Path("/proc/self/status").read_text(), re.MULTILINE)
    return os.geteuid() == 0 and held is not None and bool(int(held[1], 16) >> _CAP_SYS_ADMIN & 1)
