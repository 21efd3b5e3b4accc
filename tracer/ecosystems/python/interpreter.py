"""Which Python versions a project may run on, in order of preference."""

from datetime import date

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from depgap.static.python.declared import Declarations
from depgap.static.python.descriptor import RUNTIME

DEFAULT = RUNTIME.default
SUPPORTED = ("3.14", "3.13", "3.12", "3.11", "3.10", "3.9", "3.8")
_PATCHES = range(40)


def versions_for(declared: Declarations, as_of: date | None = None) -> list[str]:
    """The first is used, unless the pinned packages have wheels only for a later entry. Empty when none will do."""
    if declared.python_version:
        return [declared.python_version] if _minor(declared.python_version) >= _minor(SUPPORTED[-1]) else []
    allowed = [version for version in SUPPORTED if admits(declared.requires_python, version)]
    if as_of:
        # Python 3.8 came out in October 2019, and one follows each year. Wheels take until about the next spring.
        allowed = [version for version in allowed if date(2012 + _minor(version)[1], 4, 1) <= as_of] or allowed[-1:]
    nearest = sorted(allowed, key=lambda version: abs(_minor(version)[1] - _minor(DEFAULT)[1]))[:1]
    return [*nearest, *(version for version in allowed if version not in nearest)]


def admits(requires_python: str | None, version: str) -> bool:
    """Whether any release of this minor version is in the range. pip ignores a range that does not parse."""
    try:
        allowed = SpecifierSet(requires_python or "")
    except InvalidSpecifier:
        return True
    return any(allowed.contains(f"{version}.{patch}") for patch in _PATCHES)


def _minor(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))
