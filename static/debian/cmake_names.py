"""How CMake names Debian's development packages, in both directions."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from depgap.static.debian import development
from depgap.static.knowledge.tables import Lookup, Records, Strings


class Findable(NamedTuple):
    packages: Strings  # the first is its name; the others come with it
    link: str  # what target_link_libraries takes


_COMPONENTS = Lookup("debian/cmake", "components")
FINDABLE = Records("debian/cmake", "findable", Findable)  # by the name for find_package


@dataclass(frozen=True, slots=True)
class Declaration:
    """How a CMakeLists.txt declares one Debian package."""

    how: Literal["find_package", "pkg-config", "library"]
    name: str
    commands: tuple[str, ...]  # to add before the target
    link: str  # to add to its target_link_libraries; empty where the package file's target is not known


def declaration_of(package: str) -> Declaration | None:
    """None for a package that CMake has no name for, such as bare headers. apt.txt declares those."""
    for name, findable in FINDABLE.items():
        if findable.packages[0] == package:
            return Declaration("find_package", name, (f"find_package({name} REQUIRED)",), findable.link)
    if not (known := development.lookup(package)):
        return None
    for prefix, (name,) in _COMPONENTS.items():
        if known.cmake_name.startswith(prefix):
            component = known.cmake_name.removeprefix(prefix)
            command = f"find_package({name} REQUIRED COMPONENTS {component})"
            return Declaration("find_package", name, (command,), f"{name}::{component}")
    if module := known.pkg_config_name:
        prefix = "".join(letter if letter.isalnum() else "_" for letter in module).upper()
        check = f"pkg_check_modules({prefix} REQUIRED IMPORTED_TARGET {module})"
        return Declaration("pkg-config", module, ("find_package(PkgConfig REQUIRED)", check), f"PkgConfig::{prefix}")
    if known.link_name:
        return Declaration("library", known.link_name, (), known.link_name)
    if known.cmake_name:
        return Declaration("find_package", known.cmake_name, (f"find_package({known.cmake_name} REQUIRED)",), "")
    return None


def found_as(target: str) -> str:
    """The name for find_package that makes an imported target."""
    namespace = target.partition("::")[0]
    return next((name for name, found in FINDABLE.items() if found.link.startswith(f"{namespace}::")), namespace)
