"""Compiler flags and pkg-config arguments, wherever they are written."""

import re

_LINKED = re.compile(r"""(?<![^\s"',;])-l ?(?::lib([\w.+-]+?)\.(?:a|so[\d.]*)|(\w[\w.+-]*))(?![^\s"',;`)])""", re.ASCII)
_DEFINED = re.compile(r"""(?<![^\s"';])-D ?([A-Za-z_]\w*)(?!\w|=0\b)""", re.ASCII)
_MODULE = re.compile(r"""(?<![^\s"',;])([A-Za-z][\w.+-]*)(?:\s*([<>=]=?)\s*(\d[\w.]*))?(?![^\s"',;])""", re.ASCII)


def linked_names(flags: str) -> list[str]:
    return [file or name for file, name in _LINKED.findall(flags)]


def defined_names(flags: str) -> list[str]:
    return _DEFINED.findall(flags)


def pkg_config_modules(arguments: str) -> list[tuple[str, str]]:
    """Each module with its version range."""
    found = _MODULE.findall(arguments)
    return [(name, f"{'==' if relation == '=' else relation}{version}") for name, relation, version in found]
