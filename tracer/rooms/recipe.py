"""What goes into an image, read from the files in `images/`. Both rooms build from this."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import depgap.images
from depgap.tracer.rooms.step import NoSuchPackage, RoomError

SUITE = "trixie"
GLIBC = "2.41"  # the suite's; toolchains are solved for it
FILES = Path(depgap.images.__file__).parent

# Debian's rule for names, less a final hyphen, which tells apt to remove the package.
_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+]")
_UNKNOWN = re.compile(r"E: (?:Unable to locate package (\S+)|Package '(\S+)' has no installation candidate)")
_CONFLICT = re.compile(r"held broken packages|unmet dependencies|Unable to satisfy dependencies")


@cache
def lines(name: str) -> tuple[str, ...]:
    return tuple(line for line in (FILES / name).read_text().splitlines() if line and not line.startswith("#"))


def additions(system_packages: Iterable[str]) -> tuple[str, ...]:
    """The packages to add to the base, checked and in a fixed order."""
    names = sorted(set(system_packages) - set(lines("packages.txt")))
    if invalid := tuple(name for name in names if not _NAME.fullmatch(name)):
        raise NoSuchPackage(f"not a Debian package name: {', '.join(map(repr, invalid))}", invalid)
    return tuple(names)


def packages(added: tuple[str, ...]) -> tuple[str, ...]:
    return (*lines("packages.txt"), *added)


def image_key(added: tuple[str, ...]) -> str:
    recipe = (os.uname().machine, *packages(added), *lines("dpkg.cfg"), *lines("Dockerfile"))
    return "-".join((SUITE, *added, hashlib.sha256("\n".join(recipe).encode()).hexdigest()[:16]))


def describe(added: tuple[str, ...]) -> str:
    return f"a Debian {SUITE} image with {', '.join(added)}" if added else f"the Debian {SUITE} base image"


def build_failure(added: tuple[str, ...], output: str) -> RoomError:
    """Tell a wrong list of packages from a failure of this machine or its network."""
    # With an index missing, apt calls a good name unknown.
    if re.search(r"Failed to fetch|Could not resolve|Temporary failure resolving", output):
        remedy = "check that this machine reaches Debian's package mirror"
    elif unknown := tuple(name for name in added if any(name in found for found in _UNKNOWN.findall(output))):
        return NoSuchPackage(f"Debian {SUITE} has no package named {', '.join(unknown)}", unknown)
    elif added and _CONFLICT.search(output):
        return NoSuchPackage(f"these Debian packages cannot be installed together: {', '.join(added)}", added)
    elif re.search(r"NO_PUBKEY|is not signed|keyring", output):
        remedy = "install or upgrade debian-archive-keyring"
    elif re.search(r"No space left|enough free space", output):
        remedy = "free some space in the cache and in the temporary folder"
    else:
        remedy = "`depgap doctor` checks what building an image needs"
    said = output.strip().splitlines()
    errors = [line for line in said if line.startswith(("E: ", "tar: "))][:3] or said[-3:]
    return RoomError(f"could not build {describe(added)}: {'; '.join(errors)}", remedy)
