"""What an image holds, from its dpkg database."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from depgap.static.debian.declared import is_development
from depgap.static.debian.development import TOOLCHAIN, lookup, usual_name
from depgap.static.knowledge.tables import Names
from depgap.static.model.records import Package, Requirement
from depgap.tracer.rooms.debian import owners

_COMPILERS_OWN = Names("debian/packages", "compilers-own")
_SHARED_LIBRARY = re.compile(r"(?m)^/(usr/)?lib/.*/lib[^/]*\.so(\.[\d.]+)?$")


def is_compilers_own(package: str) -> bool:
    return package in _COMPILERS_OWN


class DebianImage:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.versions: dict[str, str] = {}
        self._relations: dict[str, list[str]] = {}
        self._providers: dict[str, str] = {}
        for stanza in (root / "var/lib/dpkg/status").read_text(errors="replace").split("\n\n"):
            fields = dict(re.findall(r"(?m)^(Package|Version|Depends|Pre-Depends|Provides): (.*)", stanza))
            if name := fields.get("Package"):
                self.versions[name] = fields.get("Version", "")
                self._relations[name] = f"{fields.get('Depends', '')},{fields.get('Pre-Depends', '')}".split(",")
                self._providers |= dict.fromkeys(_names(fields.get("Provides", "")), name)

    def real(self, name: str) -> str | None:
        """The installed package that goes by this name."""
        return name if name in self.versions else self._providers.get(name)

    def requires(self, name: str) -> list[str]:
        met = (next(filter(None, map(self.real, _names(choices))), None) for choices in self._relations[name])
        return sorted({need for need in met if need and not is_compilers_own(need)})

    def closure(self, names: Iterable[str], development_only: bool = False) -> list[str]:
        queue = sorted({real for name in names if (real := self.real(name)) and not is_compilers_own(real)})
        seen = set(queue)
        for name in queue:
            new = [need for need in self.requires(name) if need not in seen]
            seen.update(new)
            queue += [need for need in new if not development_only or _is_for_building(need)]
        return sorted(queue)

    def packages(self, names: Iterable[str]) -> tuple[Package, ...]:
        return tuple(
            Package(name, "installed", self.versions[name], requires=tuple(map(Requirement, self.requires(name))))
            for name in self.closure(names)
        )

    def libraries_of(self, names: Iterable[str]) -> dict[str, list[str]]:
        """The run-time libraries behind these development packages, each with those that depend on it directly."""
        found: dict[str, list[str]] = {}
        for name in self.closure(names, development_only=True):
            for need in self.requires(name):
                if not _is_for_building(need) and self._has_shared_library(need):
                    found.setdefault(need, []).append(usual_name(name))
        return found

    def owners(self, paths: Iterable[str]) -> dict[str, str]:
        """Under the names that people install, and with the compiler's own packages as one."""
        found = owners(self._root, paths)
        return {path: TOOLCHAIN if is_compilers_own(name) else usual_name(name) for path, name in found.items()}

    def owners_of_sonames(self, sonames: Iterable[str]) -> set[str]:
        folder = f"/usr/lib/{os.uname().machine}-linux-gnu"
        return set(owners(self._root, [f"{folder}/{soname}" for soname in sonames]).values())

    def _has_shared_library(self, name: str) -> bool:
        listings = (self._root / "var/lib/dpkg/info").glob(f"{name}:*.list")
        return any(_SHARED_LIBRARY.search(listing.read_text(errors="replace")) for listing in listings)


def _is_for_building(package: str) -> bool:
    return is_development(package) or ("-dev" in package and lookup(package) is not None)


def _names(relation: str) -> list[str]:
    return re.findall(r"(?:^|[,|])\s*([a-z0-9][a-z0-9+.-]+)", relation)
