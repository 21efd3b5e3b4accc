"""The development half of the Debian table: headers, pkg-config and CMake names, -l names, and the -dev graph."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import apt_lists

from depgap.static.debian.development import TOOLCHAIN

_ARCH = r"(?:x86_64-linux-gnu/)?"
_HEADER = re.compile(rf"usr/include/{_ARCH}([\w+./-]+)", re.ASCII)
_COMPILER_HEADER = re.compile(rf"usr/(?:include/{_ARCH}c\+\+/\d+|lib/gcc/x86_64-linux-gnu/\d+/include)/([\w+./-]+)")
_NAMED = {
    "pc": re.compile(rf"usr/(?:lib/{_ARCH}|share/)pkgconfig/([\w+.-]+)\.pc", re.ASCII),
    "l": re.compile(rf"usr/lib/(?:gcc/x86_64-linux-gnu/\d+/|{_ARCH})lib([\w+.-]+)\.(?:so|a)", re.ASCII),
    "cmake": re.compile(
        rf"usr/(?:lib/{_ARCH}|share/)(?:cmake/)?([^/]+)/(?:cmake/)?([\w+-]+?)(?:Config|-config)\.cmake"
    ),
}
_COMPILER = re.compile(r"libc6-dev|linux-libc-dev|libcrypt-dev|rpcsvc-proto|lib(stdc\+\+|gcc)-\d+-dev")
_DEVELOPMENT = re.compile(r".*-(dev|headers)(-.+)?|pybind11.*")
_OTHER_LANGUAGE = re.compile(
    r"(librust|libghc|golang|r-cran|node)-.*|.*(-ocaml-dev|-cil-dev|-cross|-doc)|lib(32|x32).*"
)
_VERSION = re.compile(r"-?\d+(?:\.\d+)+(?:-\d+)?")
# Debian's default among rivals, where counting dependents would pick another.
_PREFERRED = ("libcurl4-openssl-dev", "liblua5.4-dev", "qt6-base-dev", "libjpeg-dev", "libhdf5-dev", "libfftw3-dev")
# The name that people install, where it differs by more than a version.
_FRONTS = {
    "libgio-2.0-dev": "libglib2.0-dev",
    "libjpeg62-turbo-dev": "libjpeg-dev",
    "libpython3.13-dev": "libpython3-dev",
}
# Debian links these names at install time, so no file list has them.
_ALTERNATIVES = {
    "libblas-dev": ("h/cblas.h", "l/blas", "pc/blas"),
    "liblapack-dev": ("l/lapack", "pc/lapack"),
    "liblua5.4-dev": ("pc/lua",),
    "libopenblas-dev": ("h/cblas.h", "h/openblas_config.h", "l/openblas", "pc/openblas"),
    "libopenmpi-dev": ("h/mpi.h", "l/mpi", "pc/mpi"),
}
# The few layouts whose include folders lie on the second level.
_NESTED_ROOT = re.compile(r"(qt\d|hdf5)/[^/]+")
_MOST_LISTED_HEADERS = 400
_MOST_RIVALS = 6


@dataclass(frozen=True)
class Stanza:
    name: str
    source: str
    depends: tuple[str, ...]  # the first of each set of alternatives
    provides: tuple[str, ...]


def stanzas(packages: Iterable[Mapping[str, str]]) -> dict[str, Stanza]:
    found = {}
    for package in packages:
        name = package["Package"]
        depends, provides = (tuple(apt_lists.related(package, field)) for field in ("Depends", "Provides"))
        found[name] = Stanza(name, package.get("Source", name).split()[0], depends, provides)
    return found


class Development:
    """Gathers the lines of file lists, which may be those of neighbouring releases."""

    def __init__(self, packages: Mapping[str, Stanza], ranks: Mapping[str, int]) -> None:
        self._packages, self._ranks = packages, ranks
        self._owners: dict[str, set[str]] = defaultdict(set)
        self._cmake_spelling: dict[str, str] = {}
        self._fronts = _FRONTS | {
            name: front
            for name in packages
            if (front := _VERSION.sub("", name)) != name and front.endswith("-dev") and front in packages
            if name in packages[front].depends
        }
        self._general = set(self._fronts.values())
        for package, keys in _ALTERNATIVES.items():
            for key in keys:
                self._owners[key].add(package)

    def add(self, path: str, owners: Iterable[str]) -> None:
        for key in self._keys(path):
            for owner in owners:
                general = _VERSION.sub("", owner)
                if _COMPILER.fullmatch(owner):
                    self._owners[key].add(TOOLCHAIN)
                elif path.startswith("usr/lib/gcc/") or _OTHER_LANGUAGE.fullmatch(owner):
                    continue
                elif owner in self._packages and (key.startswith(("h/", "cmake/")) or _DEVELOPMENT.fullmatch(owner)):
                    self._owners[key].add(self._fronts.get(owner, owner))
                elif owner not in self._packages and general in self._general and not _VERSION.search(key):
                    self._owners[key].add(general)  # another release's version of the same library

    def _keys(self, path: str) -> Iterator[str]:
        if header := _COMPILER_HEADER.fullmatch(path) or _HEADER.fullmatch(path):
            yield f"h/{header[1]}"
            return
        for kind, pattern in _NAMED.items():
            if not (match := pattern.fullmatch(path)):
                continue
            if kind != "cmake":
                yield f"{kind}/{match[1]}"
            elif match[1].lower().startswith(match[2].lower()):  # CMake looks nowhere else
                self._cmake_spelling[match[2].lower()] = match[2]
                yield f"cmake/{match[2].lower()}"

    def records(self) -> dict[str, str]:
        owners = {key: self._ranked(names) for key, names in self._owners.items() if names}
        held: dict[str, list[str]] = defaultdict(list)
        for key, names in sorted(owners.items()):
            for name in names:
                held[name].append(key)
        records = {key: " ".join(names) for key, names in owners.items() if not key.startswith("h/")}
        records |= _folded({key: " ".join(names) for key, names in owners.items() if key.startswith("h/")})
        records |= {f"front/{name}": front for name, front in self._fronts.items()}

        known = {name for name in self._packages if name.endswith("-dev") and not _OTHER_LANGUAGE.fullmatch(name)}
        known = (known | held.keys()) - self._fronts.keys() - {TOOLCHAIN}
        known = {name for name in known if not _COMPILER.fullmatch(name)}
        virtual = {
            alias: self._fronts.get(name, name)
            for name in self._ranked(known | self._fronts.keys(), None)[::-1]
            for alias in self._packages[name].provides
            if alias not in self._packages and alias.endswith("-dev") and name not in _FRONTS.values()
        }
        records |= {f"front/{alias}": name for alias, name in virtual.items()}
        behind = {front: name for name, front in self._fronts.items()}
        for name in known:
            stanza = self._packages[name]
            depends = stanza.depends + (self._packages[behind[name]].depends if name in behind else ())
            needs = ({self._fronts.get(need) or virtual.get(need, need) for need in depends} & known) - {name}
            parts = {need for need in needs if self._packages[need].source == stanza.source}
            records[f"dev/{name}"] = self._describe(name, held[name], needs, parts)
        return records

    def _describe(self, name: str, keys: list[str], needs: set[str], parts: set[str]) -> str:
        def main(kind: str) -> str:
            """The name nearest to the package's own."""
            names = [key.partition("/")[2] for key in keys if key.startswith(f"{kind}/")]
            return min(names, key=lambda word: (word.lower() not in name, len(word), word), default="")

        headers = [key.split("/")[1:] for key in keys if key.startswith("h/")]
        folders = Counter("/".join(path[:depth]) for path in headers for depth in (1, 2) if depth < len(path))
        roots = [root for root, _ in folders.most_common() if "/" not in root or _NESTED_ROOT.fullmatch(root)][:24]
        fields = (
            "h" if headers else "",
            " ".join(sorted(needs - parts)),
            " ".join(sorted(parts)),
            " ".join(roots),
            self._cmake_spelling.get(main("cmake"), ""),
            main("pc"),
            main("l"),
        )
        return "|".join(fields)

    def _ranked(self, names: set[str], most: int | None = _MOST_RIVALS) -> list[str]:
        if TOOLCHAIN in names:
            return [TOOLCHAIN]

        def order(name: str) -> tuple[bool, bool, int, str]:
            stanza = self._packages[name]
            own = [n for n in stanza.depends if n in self._packages and self._packages[n].source == stanza.source]
            dependents = self._ranks[name] + max((self._ranks[need] for need in own), default=0)
            return name not in _PREFERRED, "-dev" not in name, -dependents, name

        return sorted(names, key=order)[:most]


def _folded(headers: Mapping[str, str]) -> dict[str, str]:
    """Keeps the table small: a deep or very large folder is one record, and only other owners' files are listed."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for key, owners in headers.items():
        for folder in _folders(key):
            tallies[folder][owners] += 1
    direct = Counter(key[: key.rindex("/") + 1] for key in headers)
    records: dict[str, str] = {}

    def inherited(key: str) -> str | None:
        return next((records[folder] for folder in _folders(key)[::-1] if folder in records), None)

    for folder in sorted(tallies, key=lambda folder: (folder.count("/"), folder)):
        owners = min(tallies[folder].items(), key=lambda item: (-item[1], item[0]))[0]
        # An include folder is searched for bare names, and a record for all of it would match every one.
        is_searched = folder.count("/") == 2 or _NESTED_ROOT.fullmatch(folder[2:-1])
        is_huge = direct[folder] > _MOST_LISTED_HEADERS and owners != TOOLCHAIN and not folder.startswith("h/qt")
        if owners != inherited(folder[:-1]) and (is_huge or not is_searched):
            records[folder] = owners
    return records | {key: owners for key, owners in headers.items() if owners != inherited(key)}


def _folders(key: str) -> list[str]:
    return [key[: match.end()] for match in re.finditer("/", key)][1:]
