"""Compiler flags and pkg-config arguments, wherever they are written."""

import re
from collections.abc import Iterator

from depgap.static.cpp.dependencies import Kind

_LINKED = re.compile(r"""(?<![^\s"',;])-l ?(?::lib([\w.+-]+?)\.(?:a|so[\d.]*)|(\w[\w.+-]*))(?![^\s"',;`)])""", re.ASCII)
_DEFINED = re.compile(r"""(?<![^\s"';])-D ?([A-Za-z_]\w*)(?!\w|=0\b)""", re.ASCII)
_MODULE = re.compile(r"""(?<![^\s"',;])([A-Za-z][\w.+-]*)(?:\s*([<>=]=?)\s*(\d[\w.]*))?(?![^\s"',;])""", re.ASCII)
_PKG_CONFIG = re.compile(r"\bpkg-?conf(?:ig)?\s((?:>=|[^`()|&;>])*)")
_CONFIG_PROGRAM = re.compile(r"(?<![\w-])([\w+.-]{1,40}[-_]config)\s+--")


def linked_names(flags: str) -> list[str]:
    return [file or name for file, name in _LINKED.findall(flags)]


def defined_names(flags: str) -> list[str]:
    return _DEFINED.findall(flags)


def pkg_config_modules(arguments: str) -> list[tuple[str, str]]:
    """Each module with its version range."""
    found = _MODULE.findall(arguments)
    return [(name, f"{'==' if relation == '=' else relation}{version}") for name, relation, version in found]


def queried(text: str) -> Iterator[tuple[Kind, str, str]]:
    """What shell text asks pkg-config, or a program such as sdl2-config, for the flags of; with version ranges."""
    for arguments in _PKG_CONFIG.findall(text):
        if re.search("--(libs|cflags)", arguments):
            yield from (("pkg-config", name, spec) for name, spec in pkg_config_modules(arguments))
    yield from (("program", name, "") for name in _CONFIG_PROGRAM.findall(text) if not name.endswith("pkg-config"))
