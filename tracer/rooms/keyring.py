"""The keys that verify the base image's packages.

An older system, such as Ubuntu 22.04, has no key that signs the image's release. Debian signs each release with the key
of the one before too, so such a keyring can still verify the previous release, whose own keyring has the newer keys.
"""

from contextlib import suppress
from pathlib import Path

from depgap.tracer.rooms import recipe
from depgap.tracer.rooms.step import RoomError

PACKAGE = "debian-archive-keyring"
FOLDER = Path("/usr/share/keyrings")
BRIDGE = "bookworm"  # the release before the image's
_BEFORE_BRIDGE = "bullseye"


def file_in(folder: Path) -> Path | None:
    return min(folder.glob(f"{PACKAGE}.*"), default=None)


def is_current() -> bool:
    return _knows(recipe.SUITE) or _knows(BRIDGE)


def check() -> None:
    """Raise RoomError unless the machine's keys lead to the image's, directly or through the bridge."""
    if not (is_current() or _knows(_BEFORE_BRIDGE)):
        raise RoomError(
            f"this machine's {PACKAGE} is too old to verify Debian {recipe.SUITE}", f"install a newer {PACKAGE}"
        )


def _knows(suite: str) -> bool:
    """Each key's user id names its release, as in "(12/bookworm)"."""
    with suppress(OSError):
        if file := file_in(FOLDER):
            return f"/{suite})".encode() in file.read_bytes()
    return False
