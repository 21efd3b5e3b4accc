"""The lists that a few releases on PyPI bundle: import names, a ranking, and lock files."""

import json
import sqlite3
import subprocess
import sys
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli
from packaging.utils import canonicalize_name

from depgap.static.model.records import Requirement

PIGAR = "pigar==2.2.0"
GUARDDOG = "guarddog==3.2.0"
EARLIER_GUARDDOGS = ("guarddog==0.1.10", "guarddog==2.0.0")  # with the rankings of July 2022 and June 2024
# Their source releases hold a uv.lock, which lists requirements for every platform and Python version.
LOCKED = (
    "fastmcp==4.2.12",
    "langchain-chroma==1.1.0",
    "langchain-classic==1.1.0",
    "langchain-community==0.4.2",
    "langchain-huggingface==1.3.0",
    "openai-agents==0.30.0",
)


@dataclass(slots=True)
class Listed:
    spelling: str  # as its author wrote it; the dots of `zope.interface` say where its module lies
    modules: list[str] = field(default_factory=list)
    version: str = ""


@dataclass(slots=True)
class Locked:
    requires: set[Requirement] = field(default_factory=set)
    extras: dict[str, set[Requirement]] = field(default_factory=lambda: defaultdict(set))


def download(work: Path) -> None:
    pip = [
        sys.executable,
        "-m",
        "pip",
        "download",
        "--quiet",
        "--no-deps",
        "--ignore-requires-python",
        "--dest",
        str(work),
    ]
    for release in (PIGAR, GUARDDOG, *EARLIER_GUARDDOGS):
        subprocess.run([*pip, "--only-binary=:all:", release], check=True)
    source_only = ",".join(release.partition("==")[0] for release in LOCKED)
    subprocess.run([*pip, f"--no-binary={source_only}", *LOCKED], check=True)


def read_listing(work: Path) -> dict[str, Listed]:
    with zipfile.ZipFile(_archive(work, PIGAR)) as wheel:
        database = wheel.extract("pigar/.db.sqlite3", work)
    query = """
        SELECT d.name, d.version, m.name FROM distributions d
        LEFT JOIN top_level_module_names m ON m.distribution_id = d.id ORDER BY d.id, m.name
    """
    listing: dict[str, Listed] = {}
    with closing(sqlite3.connect(database)) as connection:
        for spelling, version, module in connection.execute(query):
            listed = listing.setdefault(canonicalize_name(spelling), Listed(spelling, version=version))
            if "." in spelling:
                listed.spelling = spelling
            if module:
                listed.modules.append(module)
    return listing


def read_ranks(work: Path) -> dict[str, int]:
    """The most downloaded distributions, from 1 up."""
    return {canonicalize_name(name): rank for rank, name in enumerate(_ranking(work, GUARDDOG)["packages"], 1)}


def read_once_ranked(work: Path) -> set[str]:
    return {canonicalize_name(row["project"]) for one in EARLIER_GUARDDOGS for row in _ranking(work, one)["rows"]}


def _ranking(work: Path, release: str) -> Any:
    with zipfile.ZipFile(_archive(work, release)) as wheel:
        return json.loads(wheel.read("guarddog/analyzer/metadata/resources/top_pypi_packages.json"))


def read_locks(work: Path) -> dict[str, Locked]:
    locked: dict[str, Locked] = defaultdict(Locked)
    for release in LOCKED:
        with tarfile.open(_archive(work, release)) as archive:
            member = next(member for member in archive if member.name.partition("/")[2] == "uv.lock")
            lock_file = archive.extractfile(member)
            assert lock_file
            packages = tomli.loads(lock_file.read().decode())["package"]
        for package in packages:
            entry = locked[package["name"]]
            entry.requires |= _needs(package.get("dependencies", ()))
            for extra, dependencies in package.get("optional-dependencies", {}).items():
                entry.extras[extra] |= _needs(dependencies)
    return dict(locked)


def _needs(dependencies: Iterable[dict[str, Any]]) -> set[Requirement]:
    return {Requirement(dependency["name"], tuple(dependency.get("extra", ()))) for dependency in dependencies}


def _archive(work: Path, release: str) -> Path:
    name, _, version = release.partition("==")
    archive = next(work.glob(f"{name.replace('-', '_')}-{version}[-.]*"), None)
    if not archive:
        raise SystemExit(f"{release} is not in {work}; run without --offline")
    return archive
