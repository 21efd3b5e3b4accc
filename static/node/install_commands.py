"""Reads a package manager's install command: which packages it names, and where it puts them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from depgap.static.node.specifiers import package_of

_INSTALL = re.compile(
    r"(?:npm|pnpm|yarn) (?:-\S+ )*(?:ci|install|i|add|global add|prune|workspaces focus)(?: |$)|yarn(?: -\S+)*$"
)
_GLOBAL = re.compile(r" (?:-g|--global|global|--location=global)\b")
_TAKES_A_VALUE = re.compile(r"--(?:omit|include|only|prefix|registry|cache|loglevel|filter|network-timeout)")


class InstallCommand(NamedTuple):
    packages: dict[str, int]  # each with its place among the command's words
    is_global: bool


def read_install(words: Sequence[str]) -> InstallCommand | None:
    line = " ".join(words)
    if not (install := _INSTALL.match(line)):
        return None
    packages: dict[str, int] = {}
    for number in range(len(install[0].split()), len(words)):
        if words[number].startswith(("-", ".")) or _TAKES_A_VALUE.fullmatch(words[number - 1]):
            continue
        if name := package_of(re.sub(r"(?<=.)@.*", "", words[number])):
            packages.setdefault(name, number)
    return InstallCommand(packages, bool(_GLOBAL.search(line)))
