"""The standard library of the Python versions that a project supports."""

import re
from functools import cache
from typing import Literal, NamedTuple

import stdlibs

from depgap.static.knowledge.tables import Names, Records

Version = tuple[int, int]


class Removal(NamedTuple):
    since: str
    backport: str | None = None


REMOVED_MODULES = Records("python/deploying", "removed-modules", Removal)
_KNOWN: tuple[Version, ...] = tuple(
    sorted((int(version[0]), int(version[2:])) for version in stdlibs.KNOWN_VERSIONS if version not in ("2", "3"))
)
_REUSED_NAMES = Names("python/packages", "reused-names")
_OLDEST_ASSUMED = (3, 8)  # for a project that names no version
_NOT_IN_A_FILE = frozenset({"__main__", "__mp_main__", "__future__", "_typeshed", "sitecustomize", "usercustomize"})


def supported_versions(requires_python: str | None, exact: str | None) -> tuple[Version, ...]:
    """`exact` wins. A version newer than the known ones counts as the newest."""
    if exact and (named := re.match(r"(\d)\.(\d{1,3})", exact)):
        return (max((v for v in _KNOWN if v <= (int(named[1]), int(named[2]))), default=_KNOWN[0]),)
    if not requires_python:
        return tuple(version for version in _KNOWN if version >= _OLDEST_ASSUMED)
    # The usual shape, without the cost of importing packaging.
    if usual := re.fullmatch(r">=(\d)\.(\d{1,3})(?:\.\d+)?(?:,<4(?:\.0)*)?", requires_python.replace(" ", "")):
        return tuple(version for version in _KNOWN if version >= (int(usual[1]), int(usual[2]))) or _KNOWN[-1:]
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        allowed = SpecifierSet(requires_python)
    except InvalidSpecifier:
        return supported_versions(None, None)
    patches = {"0", "99", *re.findall(r"\d+\.\d+\.(\d+)", requires_python)}
    found = tuple(v for v in _KNOWN if any(allowed.contains(f"{v[0]}.{v[1]}.{patch}") for patch in patches))
    return found or _KNOWN[-1:]


def presence(top: str, versions: tuple[Version, ...]) -> Literal["always", "sometimes", "never"]:
    """Whether the standard library has a top-level module in those versions."""
    if top in _NOT_IN_A_FILE or (top in modules_of(versions[0]) and top in modules_of(versions[-1])):
        return "always"
    return "sometimes" if any(top in modules_of(version) for version in versions) else "never"


def was_ever_standard(top: str) -> bool:
    return top in stdlibs.stdlib_module_names(stdlibs.ALL)


def is_python_2_only(top: str) -> bool:
    """Python 3 renamed or dropped it."""
    return top in modules_of((2, 7)) and top not in modules_of((3, 4)) and top not in _REUSED_NAMES


@cache
def modules_of(version: Version) -> frozenset[str]:
    """A version newer than the known ones counts as the newest."""
    version = min(version, _KNOWN[-1])
    return stdlibs.stdlib_module_names(f"{version[0]}.{version[1]}")
