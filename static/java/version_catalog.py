"""Gradle's version catalogs."""

import re
from collections.abc import Mapping
from typing import Any

from depgap.static import paths
from depgap.static.formats.toml_file import TomlFile
from depgap.static.memo import per_tree
from depgap.static.model.errors import InputError
from depgap.static.model.project import Tree

SUFFIX = ".versions.toml"


@per_tree
def read_catalogs(tree: Tree, root_folder: str) -> dict[str, list[str]]:
    """What each accessor, such as `libs.jackson.core`, stands for: coordinates, a version or a plug-in's id."""
    accessors: dict[str, list[str]] = {}
    for path in paths.beneath(tree.files, paths.join(root_folder, "gradle")):
        if path.endswith(SUFFIX):
            try:
                entries = _entries(TomlFile.read(tree.root, path).data)
            except (AttributeError, TypeError, KeyError) as error:
                raise InputError(f"{path} is not a version catalog: {error}", "Fix the file.") from error
            catalog = paths.name_of(path).removesuffix(SUFFIX)
            accessors |= {f"{catalog}.{dotted(alias)}": values for alias, values in entries.items()}
    return accessors


def _entries(catalog: Mapping[str, Any]) -> dict[str, list[str]]:
    versions = catalog.get("versions", {})

    def version(value: Any) -> str:
        if isinstance(value, dict) and "ref" in value:
            value = versions[value["ref"]]
        if isinstance(value, dict):
            value = value.get("strictly") or value.get("require") or value.get("prefer")
        return str(value or "")

    def coordinates(entry: Any) -> str:
        if isinstance(entry, str):
            return entry
        name = entry.get("module") or entry.get("id") or f"{entry['group']}:{entry['name']}"
        return f"{name}:{version(entry.get('version'))}"

    libraries = {dotted(alias): coordinates(entry) for alias, entry in catalog.get("libraries", {}).items()}
    return {
        **{alias: [library] for alias, library in libraries.items()},
        **{f"versions.{alias}": [version(value)] for alias, value in versions.items()},
        **{f"plugins.{alias}": [coordinates(entry)] for alias, entry in catalog.get("plugins", {}).items()},
        **{
            f"bundles.{alias}": [libraries[dotted(member)] for member in members]
            for alias, members in catalog.get("bundles", {}).items()
        },
    }


def dotted(alias: str) -> str:
    return re.sub(r"[-_]", ".", alias)
