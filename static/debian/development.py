"""Debian's development packages: which one has a header, a pkg-config or CMake name or a -l name, and what it needs."""

from dataclasses import dataclass
from functools import cache

from depgap.static.debian.contents import store

TOOLCHAIN = "(toolchain)"  # stands among package names for the compiler's own headers and libraries

_DEEPEST = 16  # parts of an include path; the table has no folder so deep


@dataclass(frozen=True, slots=True)
class Development:
    name: str
    has_headers: bool
    needs: tuple[str, ...]  # the development packages of other libraries that it installs
    parts: tuple[str, ...]  # those that it installs from its own source package
    include_folders: tuple[str, ...]  # beneath /usr/include
    cmake_name: str
    pkg_config_name: str
    link_name: str


def usual_name(package: str) -> str:
    """What people install: libboost-dev for libboost1.83-dev, and the real package for a virtual one."""
    return store().get(f"front/{package}") or package


@cache
def lookup(package: str) -> Development | None:
    if (record := store().get(f"dev/{package}")) is None:
        return None
    headers, needs, parts, folders, cmake, pkg_config, link = record.split("|")
    lists = (tuple(needs.split()), tuple(parts.split()), tuple(folders.split()))
    return Development(package, bool(headers), *lists, cmake, pkg_config, link)


def with_header(path: str, beneath: str = "") -> tuple[str, ...]:
    """The packages that have this header in /usr/include, or in a folder there. The best known comes first."""
    if found := _packages(f"h/{beneath}/{path}" if beneath else f"h/{path}"):
        return found
    path = "/".join(path.split("/", _DEEPEST)[:_DEEPEST])
    while path := path.rpartition("/")[0]:
        if found := _packages(f"h/{beneath}/{path}/" if beneath else f"h/{path}/"):
            return found
    return ()


def with_folder(folder: str) -> tuple[str, ...]:
    """The owners of an include folder that is too large for the table to list its files."""
    return _packages(f"h/{folder}/")


def with_pkg_config(name: str) -> tuple[str, ...]:
    return _packages(f"pc/{name}")


def with_cmake_config(name: str) -> tuple[str, ...]:
    return _packages(f"cmake/{name.lower()}")


def with_library(name: str) -> tuple[str, ...]:
    """`name` as it follows -l."""
    return _packages(f"l/{name}")


def _packages(key: str) -> tuple[str, ...]:
    return tuple((store().get(key) or "").split())
