"""Adds libraries to Gradle's version catalogs, and takes out those that no script uses any more."""

import re
from collections.abc import Sequence
from typing import Any

from depgap.static import paths
from depgap.static.formats.document import Documents
from depgap.static.formats.layouts import place
from depgap.static.formats.toml_editor import TomlEditor, quoted
from depgap.static.java.version_catalog import SUFFIX, dotted, read_catalogs
from depgap.static.model.project import Tree

_RESERVED = re.compile(r"^(bundles|versions|plugins)\b|\b(class|extensions|convention)\b")
_SCRIPT = re.compile(r"\.gradle(\.kts)?$|(^|/)(buildSrc|build-logic)/.*\.(kt|groovy|java)$")


class CatalogEditor:
    def __init__(self, tree: Tree, root_folder: str, documents: Documents) -> None:
        self._tree, self._folder, self._documents = tree, root_folder, documents
        self._accessors = read_catalogs(tree, root_folder)

    def exists(self, catalog: str) -> bool:
        return paths.holds(self._tree.files, self._path(catalog))

    def accessor_of(self, name: str) -> str | None:
        for accessor, values in self._accessors.items():
            is_library = accessor.split(".")[1] not in ("bundles", "versions", "plugins")
            if is_library and values[0].split(":")[:2] == name.split(":") and re.fullmatch(r"[\w.]+", accessor):
                return accessor
        return None

    def add(self, catalog: str, name: str, version: str, kin: Sequence[str]) -> str:
        """Returns the new accessor. The version is shared with `kin` where they take theirs from [versions]."""
        editor = TomlEditor(self._documents.open(self._path(catalog)))
        libraries, versions = editor.toml.table("libraries"), editor.toml.table("versions")
        group, _, artifact = name.partition(":")
        alias = _alias(artifact)
        if f"{catalog}.{dotted(alias)}" in self._accessors or _RESERVED.search(alias):
            alias = _alias(f"{group.rpartition('.')[2]}_{artifact}".replace("-", "_").title().replace("_", ""))
        entries = list(libraries.values())

        def text(value: str) -> str:
            return quoted(value, editor.quote)

        references = {_name(entry): _reference(entry) for entry in entries if _reference(entry)}
        reference = next((references[other] for other in kin if other in references), "") if version else ""
        is_usual = 2 * len(references) >= sum(isinstance(one, str) or "version" in one for one in entries)
        if version and not reference and references and is_usual and dotted(alias) not in map(dotted, versions):
            editor.put(("versions", reference := alias), text(version), place(list(versions), alias))
        if not reference and 2 * sum(isinstance(entry, str) for entry in entries) > len(entries) and version:
            literal = text(f"{name}:{version}")
        else:
            is_split = 2 * sum(isinstance(entry, dict) and "group" in entry for entry in entries) > len(entries)
            fields = {"group": group, "name": artifact} if is_split else {"module": name}
            fields |= {"version.ref": reference} if reference else {"version": version} if version else {}
            literal = editor.braces([f"{key} = {text(value)}" for key, value in fields.items()])
        editor.put(("libraries", alias), literal, place(list(libraries), alias))
        return f"{catalog}.{dotted(alias)}"

    def remove_if_unused(self, accessor: str) -> None:
        catalog, _, wanted = accessor.partition(".")
        if not self.exists(catalog):
            return
        editor = TomlEditor(self._documents.open(self._path(catalog)))
        alias = next((alias for alias in editor.toml.table("libraries") if dotted(alias) == wanted), None)
        bundled = {dotted(member) for members in editor.toml.table("bundles").values() for member in members}
        if alias is None or wanted in bundled or self._is_named(alias):
            return
        reference = _reference(editor.toml.get("libraries", alias))
        editor.delete(("libraries", alias))
        others = (*editor.toml.table("libraries").values(), *editor.toml.table("plugins").values())
        if reference and reference not in map(_reference, others) and not self._is_named(reference):
            editor.delete(("versions", reference))

    def _is_named(self, alias: str) -> bool:
        """As an accessor, or as the string that `findLibrary` takes."""
        word = re.compile(rf"""[."']{"[-_.]".join(map(re.escape, re.split(r"[-_.]", alias)))}\b""")
        scripts = (path for path in self._tree.files if _SCRIPT.search(path))
        return any(word.search(self._documents.open(path).text) for path in scripts)

    def _path(self, catalog: str) -> str:
        return paths.join(self._folder, f"gradle/{catalog}{SUFFIX}")


def _alias(artifact: str) -> str:
    """Each part becomes an identifier of the accessor, so none may start with a digit."""
    alias = re.sub(r"[-_.]+(?=\d)", "", artifact).replace(".", "-")
    return alias[:1].lower() + alias[1:]


def _name(entry: Any) -> str:
    return str(entry.get("module") or f"{entry.get('group')}:{entry.get('name')}")


def _reference(entry: Any) -> str:
    version = entry.get("version") if isinstance(entry, dict) else None
    return str(version.get("ref", "")) if isinstance(version, dict) else ""
