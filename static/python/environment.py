"""Reads the metadata of installed packages. Nothing is imported, and nothing in the folder is trusted."""

import csv
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from depgap.static.grouping import grouped
from depgap.static.model.errors import InputError
from depgap.static.model.records import Package
from depgap.static.python.brings import optional_backends
from depgap.static.python.catalog import stub_subject
from depgap.static.python.manifests.core_metadata import egg_claims, fields, metadata_claims
from depgap.static.python.manifests.entry_points import SCRIPT_GROUPS, host_of
from depgap.static.python.manifests.requirement import needs_of, normalise
from depgap.static.python.names import table
from depgap.static.text import LOCK_LIMIT, text_or_nothing

_SITES = ("lib/python*/site-packages", "lib64/python*/site-packages", "lib/pypy*/site-packages", "Lib/site-packages")
_MODULE_FILE = re.compile(r"((?:\w+/)*)(\w+)(?:\.py|\.pyc|(?:\.[\w-]+)?\.(?:so|pyd))")
# The other .pth files only extend the import path, or put setuptools' distutils on it.
_RUN_AT_START = re.compile(
    r"(?!__editable__|_editable_impl_|distutils-precedence)[^/]*(?<!-nspkg)\.pth|(?:site|user)customize(?:\.py|/__init__\.py)"
)
_PACKAGING_TOOLS = ("setuptools", "pipx")  # their entry points act on a build or an install, not on a run
_STRAYS = frozenset(
    {"test", "tests", "docs", "doc", "examples", "example", "setup", "conftest", "benchmarks", "scripts"}
)


def read_environment(path: Path) -> tuple[Package, ...]:
    """`path` is a virtual environment, a conda prefix or a site-packages folder."""
    found = {distribution.name: distribution for distribution in _distributions(path)}
    return tuple(found[name].package() for name in sorted(found))


def file_owners(path: Path) -> dict[str, str]:
    """Each installed file, relative to `path`, with the distribution that installed it."""
    return {
        posixpath.normpath(posixpath.join(distribution.site, file)): distribution.name
        for distribution in _distributions(path)
        for file in distribution.files()
    }


def offered_extras(path: Path) -> dict[str, list[str]]:
    """By distribution. An extra may bring nothing, so the requirements alone do not tell."""
    return {distribution.name: distribution.extras() for distribution in _distributions(path)}


def overwritten_files(path: Path) -> dict[tuple[str, str], list[str]]:
    """By pair of distributions: the modules that both install, with different contents."""
    first: dict[str, tuple[str, str]] = {}
    found: dict[tuple[str, str], list[str]] = {}
    for distribution in _distributions(path):
        for file, digest, *_ in (
            row for row in distribution.record() if len(row) > 1 and row[0].endswith((".py", ".so"))
        ):
            owner, known = first.setdefault(file, (distribution.name, digest))
            if owner != distribution.name and known != digest:
                found.setdefault((owner, distribution.name), []).append(file)
    return found


def _distributions(path: Path) -> Iterator["_Distribution"]:
    if not path.is_dir():
        raise InputError(f"no such environment: {path}", "Name a virtual environment or a site-packages folder.")
    root = path.resolve()
    sites = {Path(os.path.realpath(site)) for pattern in _SITES for site in root.glob(pattern)}
    for site in sorted(site for site in sites or [root] if site.is_relative_to(root)):
        folders = sorted([*site.glob("*.dist-info"), *site.glob("*.egg-info")])
        if not sites and not folders and not root.name.endswith("-packages"):
            raise InputError(f"{path} holds no Python environment", "Name the folder that has lib/ or the packages.")
        for folder in folders:
            distribution = _Distribution(root, site.relative_to(root).as_posix(), folder.name)
            if distribution.name:
                yield distribution


class _Distribution:
    def __init__(self, root: Path, site: str, folder: str) -> None:
        self._root = root
        self._folder = folder
        self.site = site
        self._metadata = self._read("METADATA") or self._read("PKG-INFO") or self._read("")
        self.name = normalise(self._field("Name") or "")

    def record(self) -> list[list[str]]:
        try:
            return [row for row in csv.reader(self._read("RECORD").split("\n")) if row]
        except csv.Error:
            return []

    def extras(self) -> list[str]:
        stated = (normalise(value) for _, value in fields(self._metadata, "Provides-Extra"))
        return sorted({*stated, *(claim.group for claim in metadata_claims("", self._metadata) if claim.group)})

    def files(self) -> list[str]:
        """Relative to site-packages."""
        recorded = [row[0] for row in self.record()]
        listed = filter(None, self._read("installed-files.txt").split("\n"))
        return recorded or [posixpath.normpath(f"{self._folder}/{file}") for file in listed]

    def package(self) -> Package:
        claims = metadata_claims("METADATA", self._metadata) or egg_claims("requires.txt", self._read("requires.txt"))
        groups = sorted({claim.group for claim in claims if claim.group})
        required = [claim for claim in claims if not claim.group]
        markers = {
            name: " or ".join(f"({claim.marker})" for claim in lines)
            for name, lines in grouped(required, lambda claim: claim.name).items()
            if all(claim.marker for claim in lines)
        }
        files, entry_points = self.files(), list(self._entry_points())
        offered = {group for group, _ in entry_points if group not in SCRIPT_GROUPS}
        hosts = set(map(host_of, offered)) - {"setuptools", self.name}
        subject = stub_subject(self.name)
        programs = (file.rpartition("/")[2] for file in files if re.match(r"(?:\.\./)+(?:bin|Scripts)/[^/]+$", file))
        return Package(
            self.name,
            "installed",
            self._field("Version"),
            self._modules(files),
            needs_of(required),
            {group: needs_of(claim for claim in claims if claim.group == group) for group in groups},
            tuple(sorted(optional_backends(claims) - {self.name})),
            tuple(sorted(hosts | ({subject} if subject else set()))),
            tuple(sorted({*programs, *(name for group, name in entry_points if group in SCRIPT_GROUPS)})),
            tuple(sorted(group for group in offered if host_of(group) not in _PACKAGING_TOOLS)),
            next(filter(_RUN_AT_START.fullmatch, files), None),
            markers,
            self._field("Requires-Python") or "",
        )

    def _read(self, name: str) -> str:
        path = posixpath.join(self.site, self._folder, name).rstrip("/")
        if not Path(os.path.realpath(self._root / path)).is_relative_to(self._root):
            return ""
        return text_or_nothing(self._root, path, LOCK_LIMIT)

    def _field(self, name: str) -> str | None:
        return next((value for _, value in fields(self._metadata, name)), None)

    def _entry_points(self) -> Iterator[tuple[str, str]]:
        group = ""
        for line in map(str.strip, self._read("entry_points.txt").split("\n")):
            if line.startswith("["):
                group = line.strip("[]")
            elif group and "=" in line:
                yield group, line.partition("=")[0].strip()

    def _modules(self, files: list[str]) -> tuple[str, ...] | None:
        found = _modules_in(file for file in files if not file.startswith("__editable__"))
        if found:
            return tuple(sorted(found - _STRAYS or found))
        stated = [value.partition(";")[0].strip() for _, value in fields(self._metadata, "Import-Name")]
        if not files or any(file.endswith(".pth") for file in files):  # its code lies elsewhere, as when editable
            listed = stated or self._read("top_level.txt").split()
            return tuple(sorted(name.replace("/", ".") for name in listed if name)) or None
        return ()


def _modules_in(files: Iterable[str]) -> set[str]:
    dotted = {(found[1] + found[2]).replace("/", ".") for file in files if (found := _MODULE_FILE.fullmatch(file))}
    packages = {name.removesuffix(".__init__") for name in dotted if name.endswith(".__init__")}
    shared = {name for name in packages if name.count(".") < 2 and table.is_namespace(name)}
    modules = set()
    for name in dotted:
        parts = name.split(".")
        prefixes = (".".join(parts[:end]) for end in range(1, len(parts)))
        # Some old namespace members ship an __init__.py for the namespace too.
        modules.add(next((prefix for prefix in prefixes if prefix in packages and prefix not in shared), name))
    return {name for name in modules if not name.endswith("__init__") and "__pycache__" not in name} or shared
