"""Reads lock files, for the versions and the dependency graph. The declaring manifest stays the claim."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from depgap.static.formats.toml_file import TomlFile
from depgap.static.formats.untyped import as_dict
from depgap.static.model.errors import InputError
from depgap.static.model.records import Package, Requirement
from depgap.static.python.declared import Tool
from depgap.static.python.manifests.requirement import normalise
from depgap.static.text import LOCK_LIMIT, read_text

Entry = dict[str, Any]
_Record = TypeVar("_Record")


def read_lock(root: Path, path: str, tool: Tool) -> list[Package]:
    read_entry = {"uv": _uv, "poetry": _poetry, "pdm": _pdm, "pylock": _pylock, "pipenv": _pipenv}[tool]
    packages = read_entries(path, read_text(root, path, LOCK_LIMIT), tool, lambda entry, _: read_entry(entry))
    # The edges are optional in pylock.toml, so a file without any says nothing about them.
    if any(package.requires is not None for package in packages):
        packages = [one if one.requires is not None else replace(one, requires=()) for one in packages]
    return _merged(packages)


def read_entries(path: str, text: str, tool: Tool, read: Callable[[Entry, Entry], _Record]) -> list[_Record]:
    """`read` is given each package's entry and the whole lock."""
    try:
        if tool == "pipenv":
            lock = json.loads(text)
            entries = list(_pipenv_entries(lock))
        else:
            toml = TomlFile(path, text)
            lock, entries = toml.data, toml.array("packages" if tool == "pylock" else "package")
        return [read(entry, lock) for entry in entries]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a lock file as {tool} writes it: {error}", "Lock the project again."
        ) from error


def _pipenv_entries(lock: Entry) -> Iterator[Entry]:
    for category, entries in lock.items():
        for name, entry in entries.items() if category != "_meta" else ():
            yield {**entry, "name": name, "version": entry.get("version", "").lstrip("=")}


def _package(
    entry: Entry, requires: Iterable[Requirement] | None, extras: dict[str, tuple[Requirement, ...]]
) -> Package:
    needs = None if requires is None else tuple(requires)
    version = str(entry["version"]) if "version" in entry else None
    return Package(normalise(entry["name"]), "lock", version, requires=needs, extras=extras)


def _need(name: str, extras: Iterable[str] = ()) -> Requirement:
    return Requirement(normalise(name), tuple(sorted(normalise(extra.strip()) for extra in extras)))


def _need_from_text(text: str) -> Requirement:
    name, extras = re.findall(r"([\w.-]+)\s*(?:\[([^\]]*)\])?", text)[0]
    return _need(name, filter(None, extras.split(",")))


def _uv(entry: Entry) -> Package:
    def needs(listed: list[Entry]) -> tuple[Requirement, ...]:
        return tuple(_need(item["name"], item.get("extra", ())) for item in listed)

    extras = {normalise(extra): needs(listed) for extra, listed in entry.get("optional-dependencies", {}).items()}
    return _package(entry, needs(entry.get("dependencies", [])), extras)


def _poetry(entry: Entry) -> Package:
    requires = [
        _need(name, variant.get("extras", ()))
        for name, value in entry.get("dependencies", {}).items()
        for variant in (value if isinstance(value, list) else [as_dict(value)])
        if not variant.get("optional")
    ]
    extras = {normalise(name): tuple(map(_need_from_text, listed)) for name, listed in entry.get("extras", {}).items()}
    return _package(entry, requires, extras)


def _pdm(entry: Entry) -> Package:
    """PDM lists a package once more for each set of extras."""
    needs = tuple(_need_from_text(text.rpartition("#egg=")[2]) for text in entry.get("dependencies", ()))
    extras = {normalise(extra): needs for extra in entry.get("extras", ())}
    return _package(entry, () if extras else needs, extras)


def _pylock(entry: Entry) -> Package:
    requires = [_need(item["name"]) for item in entry["dependencies"]] if "dependencies" in entry else None
    return _package(entry, requires, {})


def _pipenv(entry: Entry) -> Package:
    return Package(normalise(entry["name"]), "lock", entry["version"] or None)


def _merged(packages: Iterable[Package]) -> list[Package]:
    """A package that is locked at several versions, for several platforms, needs what any of them needs."""
    by_name: dict[str, Package] = {}
    for package in packages:
        if (earlier := by_name.get(package.name)) and package.requires is not None:
            requires = tuple(dict.fromkeys((*(earlier.requires or ()), *package.requires)))
            version = package.version if package.version == earlier.version else None
            package = replace(package, version=version, requires=requires, extras={**earlier.extras, **package.extras})
        by_name[package.name] = package
    return list(by_name.values())
