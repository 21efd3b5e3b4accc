"""Reads Pipenv's Pipfile."""

import re
from dataclasses import replace
from typing import Any

from depgap.static import paths
from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.records import Scope
from depgap.static.python.manifests.manifest import DependencyList, ListItem, PythonManifest
from depgap.static.python.manifests.requirement import normalise, parse_requirement, source_in_table

_NOT_CATEGORIES = ("source", "requires", "scripts", "pipenv", "pipfile")
_MARKER_KEYS = ("sys_platform", "os_name", "platform_system", "platform_machine", "python_version")


def read(manifest: PythonManifest, text: str) -> None:
    toml = TomlFile(manifest.path, text)
    for category in dict.fromkeys(["packages", "dev-packages", *toml.data]):
        if category not in _NOT_CATEGORIES:
            scope: Scope = "runtime" if category == "packages" else "dev"
            items = [_item(toml, category, *entry, scope) for entry in toml.table(category).items()]
            manifest.claims += [item.claim for item in items if item.claim]
            written = items if category in toml.data else None
            manifest.lists.append(DependencyList("pipfile", scope, category, (category,), written))
    python = toml.get("requires", "python_version") or toml.get("requires", "python_full_version")
    if version := re.match(r"\d+\.\d+", str(python)):
        manifest.python_version = version[0]
    indexes = [str(source.get("url", "")) for source in toml.array("source") if isinstance(source, dict)]
    if any(not re.search(r"//pypi\.(?:python\.)?org/", url) for url in indexes):
        manifest.tool = "pipenv"


def _item(toml: TomlFile, category: str, name: str, value: Any, scope: Scope) -> ListItem:
    entry = {"version": value} if isinstance(value, str) else value
    if not isinstance(entry, dict) or not isinstance(entry.get("extras", []), list):
        raise toml.wrong((category, name), "a version in quotes, or a table")
    version = str(entry.get("version", "*")).strip()
    spec = "" if version == "*" else f"=={version}" if version[:1].isdigit() else version
    markers = [f"{key} {entry[key]}" for key in _MARKER_KEYS if key in entry]
    markers += [str(entry["markers"])] if "markers" in entry else []
    claim = parse_requirement(name + spec, toml.locate(category, name), scope, None if scope == "runtime" else category)
    claim = replace(
        claim,
        extras=claim.extras or tuple(sorted(normalise(str(extra)) for extra in entry.get("extras", ()))),
        marker=" and ".join(markers) or None,
        source=source_in_table(entry, paths.parent(toml.path)) or claim.source,
    )
    return ListItem(toml.place(category, name).span, version, claim, (category, name))
