"""Which package provides a header, preferring what the project declares."""

from collections.abc import Mapping
from functools import cache

from depgap.static import paths
from depgap.static.cpp import debian_names
from depgap.static.cpp.declared import CppDeclarations, squeezed
from depgap.static.debian import development
from depgap.static.graph import reachable
from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.model.records import Package, Requirement

_USUAL_FOLDERS = Names("cpp/packages", "include-folders")
PORTS_BRING = Lookup("cpp/packages", "ports-bring")
OUTSIDE_DEBIAN = Lookup("cpp/packages", "outside-debian")
OFTEN_BROUGHT = Names("cpp/packages", "often-brought")
_BACKENDS = Lookup("cpp/packages", "backends")
_PARTS = Lookup("cpp/packages", "parts")
_USED_WITHOUT_HEADERS = Names("cpp/packages", "used-without-headers")


@cache
def members_of(package: str) -> frozenset[str]:
    """The packages that declaring this one amounts to."""
    return frozenset(reachable([package], _parts))


def _parts(package: str) -> tuple[str, ...]:
    parts = _PARTS.get(package, ())
    if (known := development.lookup(package)) is None:
        return parts
    is_metapackage = not known.has_headers and not known.link_name
    return (*parts, *known.parts, *(known.needs if is_metapackage else ()))


def installed_with(package: str) -> tuple[str, ...]:
    known = development.lookup(package)
    return (*known.parts, *known.needs) if known else ()


class Providers:
    def __init__(self, declared: CppDeclarations) -> None:
        self._declared = declared
        self._direct: dict[str, list[str]] = {}
        self._through: dict[str, list[str]] = {}
        self._words: dict[str, set[str]] = {}
        for dependency in declared.dependencies:
            name, want = dependency.claim.name, dependency.want
            for package in dependency.debian:
                self._direct.setdefault(package, []).append(name)
                for member in members_of(package):
                    self._through.setdefault(member, []).append(name)
            if not dependency.debian or name not in dependency.debian:
                words = (name, *debian_names.source_words(want))
                self._words.setdefault(name, set()).update(map(squeezed, words))
        self._installed = reachable(sorted(self._through), installed_with)
        roots = (development.lookup(package) for package in self._installed)
        folders = dict.fromkeys(folder for known in roots if known for folder in known.include_folders)
        # json/json.h is in jsoncpp's folder, which builds add to the include path, although Boost's has a json too.
        self._folders = sorted(folders, key=lambda folder: folder not in _USUAL_FOLDERS)

    def claims_of(self, package: str) -> list[str]:
        """The claims that a Debian package belongs to."""
        return list(dict.fromkeys((*self._direct.get(package, ()), *self._through.get(package, ()))))

    def name_of(self, package: str) -> str:
        """What findings call a Debian package."""
        manager = self._declared.manager
        return next(iter(self.claims_of(package)), manager and debian_names.managed_name(package, manager)) or package

    def owner(self, header: str, quoted: bool) -> str | None:
        """The Debian package of a header that is not the project's own."""
        plain = development.with_header(header)
        if development.TOOLCHAIN in plain:
            return development.TOOLCHAIN
        found = [*plain]
        if not any(package in self._through for package in plain):
            beneath = (package for folder in self._folders for package in development.with_header(header, folder))
            found += [package for package in beneath if package in self._installed]
        if not found and (not quoted or "/" in header):
            found += [package for folder in _USUAL_FOLDERS for package in development.with_header(header, folder)][:1]
        if not found and "/" not in header:
            # Only a declared library is given the benefit of a folder whose files the table does not list.
            unlisted = (package for folder in self._folders for package in development.with_folder(folder))
            found += [package for package in unlisted if package in self._through and not quoted][:1]
        return min(found, key=lambda name: (name not in self._through, name not in self._installed), default=None)

    def named_like(self, header: str) -> list[str]:
        """The claims from outside Debian whose name the header has."""
        stems = [part.partition(".")[0] for part in header.split("/")[:2]]
        parts = {*map(squeezed, stems), squeezed(stems[0].partition("_")[0])} - {""}
        return [
            name
            for name, words in self._words.items()
            if any(p == w or (min(len(p), len(w)) > 3 and (p in w or p.startswith(w))) for p in parts for w in words)
        ]

    def packages(self, imported: Mapping[str, str]) -> dict[str, Package]:
        """`imported` gives the Debian package of each undeclared name."""
        members: dict[str, set[str]] = {name: {package} for name, package in imported.items()}
        for dependency in self._declared.dependencies:
            members.setdefault(dependency.claim.name, set()).update(dependency.debian)
        for package in self._installed:
            members.setdefault(self.name_of(package), {package})
        return {name: self._package(name, packages) for name, packages in sorted(members.items())}

    def _package(self, name: str, debian: set[str]) -> Package:
        known = list(filter(None, map(development.lookup, sorted(set().union(*map(members_of, debian))))))
        needs = {self.name_of(need) for package in known for need in package.needs} - {name}
        has_headers = any(package.has_headers for package in known)
        judgeable = has_headers and _USED_WITHOUT_HEADERS.isdisjoint(debian)
        modules = tuple(sorted(debian)) if judgeable else None
        optional = {one for package in debian for table in (_BACKENDS, PORTS_BRING) for one in table.get(package, ())}
        requires, backends = tuple(map(Requirement, sorted(needs))), tuple(sorted(map(self.name_of, optional)))
        return Package(name, "table", modules=modules, requires=requires, backends=backends)


def guessed_name(header: str) -> str:
    return header.partition("/")[0].partition(".")[0].lower() or paths.name_of(header).lower()
