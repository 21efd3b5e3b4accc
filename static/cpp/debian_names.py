"""From a name in a build file to the Debian packages that would meet it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from depgap.static.cpp.dependencies import BuildDependency
from depgap.static.debian import contents, development
from depgap.static.debian.cmake_names import FINDABLE
from depgap.static.debian.development import TOOLCHAIN
from depgap.static.knowledge.tables import Lookup, Names, Records

# Each offer is one library: its package, then any that come with it.
Offer = tuple[str, ...]


class ManagedName(NamedTuple):
    conan: str
    vcpkg: str


TOOLS = Lookup("cpp/packages", "tools")
_WITH_THE_COMPILER = Names("cpp/packages", "with-the-compiler")
_EMPTY_ON_LINUX = Names("cpp/packages", "empty-on-linux")
_ALIASES = Lookup("cpp/packages", "aliases")
_FAMILIES = Lookup("cpp/packages", "families")
_LIBRARIES_OF_TOOLS = Lookup("cpp/packages", "libraries-of-tools")
_MANAGED_NAMES = Records("cpp/packages", "managed-names", ManagedName)


def offers(want: BuildDependency) -> list[Offer]:
    """The libraries that would each meet the request, the best known first. Empty when Debian has none."""
    return next((found for name in (want.name, *want.alternatives) if (found := _offers(want, name))), [])


def component_packages(want: BuildDependency) -> Iterator[str]:
    """The components that Debian packages apart, as it does those of Boost and Qt."""
    for component in want.components if want.kind == "find_package" else ():
        spellings = (f"{want.name}{component}", f"{want.name}_{component}")
        yield from next((found[:1] for name in spellings if (found := development.with_cmake_config(name))), ())


def managed_name(package: str, manager: str) -> str | None:
    """What Conan or vcpkg calls a well-known Debian package."""
    return _MANAGED_NAMES[package][manager == "vcpkg"] if package in _MANAGED_NAMES else None


def debian_name(name: str, manager: str) -> str | None:
    return next((package for package in _MANAGED_NAMES if managed_name(package, manager) == name), None)


@cache
def _findable_in_lower_case() -> dict[str, Offer]:
    return {name.lower(): findable.packages for name, findable in FINDABLE.items()}


def _offers(want: BuildDependency, name: str) -> list[Offer]:
    if want.kind == "find_package":
        return _found_by_cmake(name.lower(), want.components)
    if want.kind in ("conan", "vcpkg") and name in _EMPTY_ON_LINUX:
        return [(TOOLCHAIN,)]
    if want.kind in ("conan", "vcpkg", "fetch", "submodule"):
        return next((found for word in (name, *source_words(want)[-1:]) if (found := _by_upstream_name(word))), [])
    if want.kind == "program":
        package = contents.package_of_program(name)
        return [(development.usual_name(package),)] if package else []
    if want.kind == "debian":
        return [(development.usual_name(name),)]
    search = {"pkg-config": development.with_pkg_config, "library": development.with_library}
    return [(package,) for package in search.get(want.kind, development.with_header)(name)]


def _found_by_cmake(name: str, components: tuple[str, ...]) -> list[Offer]:
    if name in _WITH_THE_COMPILER:
        return [(TOOLCHAIN,)]
    for key in (name, *(f"{name}:{component.partition('.')[0]}" for component in components)):
        if key in _LIBRARIES_OF_TOOLS:
            return [_LIBRARIES_OF_TOOLS[key]]
    if name in TOOLS:
        return [TOOLS[name]]
    if packages := _findable_in_lower_case().get(name):
        known = development.lookup(packages[0])
        rivals = development.with_library(known.link_name) if known and known.link_name else ()
        return [packages, *((rival,) for rival in rivals if rival != packages[0])]
    return [(package,) for package in development.with_cmake_config(name)]


def _by_upstream_name(name: str) -> list[Offer]:
    name = name.lower()
    bare = name.removeprefix("lib")
    spellings = dict.fromkeys((name, name.replace("-", "_"), name.replace("_", "-"), bare))
    if name in _ALIASES:
        return [_ALIASES[name]]
    for spelling in spellings:
        if packages := _findable_in_lower_case().get(spelling):
            return [packages]
    for spelling in spellings:
        named = (development.usual_name(package) for package in (f"lib{spelling}-dev", f"{spelling}-dev"))
        found = development.with_cmake_config(spelling) or tuple(filter(development.lookup, named))
        if found := found or development.with_pkg_config(spelling) or development.with_pkg_config(f"lib{spelling}"):
            return [found[:1]]
    return [packages for prefix, packages in _FAMILIES.items() if name.startswith(prefix)]


def source_words(want: BuildDependency) -> list[str]:
    """The owner and the repository in a download's address."""
    address = re.sub(r"^\w+://[^/]*|^git@[^:]*:|/(archive|releases|-)/.*|\.git$", "", want.source or "")
    return [word for word in address.split("/") if word][-2:] if want.kind == "fetch" else []
