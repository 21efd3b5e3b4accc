"""Reads pyproject.toml: PEP 621, PEP 735, and the tables that uv, PDM, Hatch and Flit add."""

import re

from depgap.static import paths
from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.records import Location, Scope
from depgap.static.python.declared import Tool
from depgap.static.python.manifests.build_layout import read_layout
from depgap.static.python.manifests.entry_points import add_entry_points
from depgap.static.python.manifests.manifest import DependencyList, ListItem, PythonManifest
from depgap.static.python.manifests.requirement import (
    extra_scope,
    normalise,
    parse_requirement,
    with_source,
)
from depgap.static.python.manifests.requirements_txt import add_file

# With one of these, another installer would get other packages.
_INSTALL_SETTINGS: dict[Tool, tuple[str, ...]] = {
    "uv": ("index", "index-url", "extra-index-url", "find-links", "override-dependencies", "constraint-dependencies"),
    "pdm": ("source", "resolution"),
}
_MAIN_GROUPS = ("main", "prod", "production", "runtime")  # an application keeps its own list there, or a part of it


def read(manifest: PythonManifest, text: str) -> None:
    toml = TomlFile(manifest.path, text)
    manifest.is_metadata = True
    _read_project(toml, manifest)
    _read_dynamic(toml, manifest)
    _read_development(toml, manifest)
    _read_flit(toml, manifest)
    if toml.table("tool", "poetry"):
        from depgap.static.python.manifests.poetry import read_poetry

        read_poetry(toml, manifest)
    if toml.table("tool", "pixi"):
        from depgap.static.python.manifests.pixi import add_pixi_tables

        add_pixi_tables(toml, manifest)
    add_claims(toml, manifest, ("build-system", "requires"), "build")
    read_uv_sources(toml, manifest)
    if manifest.states_dependencies and not manifest.tool:
        told = (tool for tool, keys in _INSTALL_SETTINGS.items() if any(toml.get("tool", tool, key) for key in keys))
        manifest.tool = next(told, None)
    read_layout(toml, manifest)
    members = toml.strings("tool", "uv", "workspace", "members")
    manifest.members = [paths.join(manifest.folder, glob) for glob in members]

    switches = (("uv", "package"), ("poetry", "package-mode"), ("pdm", "distribution"))
    stated = [value for keys in switches if isinstance(value := toml.get("tool", *keys), bool)]
    if stated:
        manifest.buildable = all(stated)
    elif manifest.name and toml.table("build-system") and not toml.table("tool", "poetry"):
        manifest.buildable = True  # Poetry writes a build system into applications too, so there the layout decides


def add_claims(
    toml: TomlFile, manifest: PythonManifest, keys: tuple[str, ...], scope: Scope, group: str | None = None
) -> None:
    """From an array of requirements."""
    value = toml.get(*keys)
    is_hatch = keys[:2] == ("tool", "hatch")
    if isinstance(value, str) and not is_hatch:
        raise toml.wrong(keys, "an array of strings")
    items = []
    # A table in a dependency group includes another group, which is read in its own right.
    for index, text in enumerate(toml.array(*keys) if keys[0] == "dependency-groups" else toml.strings(*keys)):
        place, claim = toml.place(*keys, str(index)), None
        # Hatch fills in fields such as {matrix:django} itself.
        if isinstance(text, str) and not (is_hatch and re.search(r"\{(?!root:uri)", text)):
            at = Location(toml.path, place.line)
            claim = parse_requirement(text.removeprefix("-e "), at, scope, group, manifest.folder)
            manifest.claims.append(claim)
        items.append(ListItem(place.span, text if claim else "", claim))
    if isinstance(value, list):
        manifest.lists.append(DependencyList("pep508", scope, group, keys, items))


def read_uv_sources(toml: TomlFile, manifest: PythonManifest) -> None:
    sources = {normalise(name): source for name, source in toml.table("tool", "uv", "sources").items()}
    if any(claim.name in sources for claim in manifest.claims if claim.scope == "runtime"):
        manifest.tool = "uv"
    manifest.claims = [with_source(claim, sources.get(claim.name), manifest.folder) for claim in manifest.claims]


def _read_project(toml: TomlFile, manifest: PythonManifest) -> None:
    manifest.name = normalise(toml.string("project", "name")) or None
    manifest.requires_python = toml.string("project", "requires-python") or None
    manifest.states_dependencies = toml.get("project", "dependencies") is not None
    add_claims(toml, manifest, ("project", "dependencies"), "runtime")
    for extra in toml.table("project", "optional-dependencies"):
        add_claims(toml, manifest, ("project", "optional-dependencies", extra), extra_scope(extra), normalise(extra))
    add_entry_points(toml, manifest, "console_scripts", ("project", "scripts"))
    add_entry_points(toml, manifest, "gui_scripts", ("project", "gui-scripts"))
    for group in toml.table("project", "entry-points"):
        add_entry_points(toml, manifest, group, ("project", "entry-points", group))


def _read_dynamic(toml: TomlFile, manifest: PythonManifest) -> None:
    setuptools, hatch = ("tool", "setuptools", "dynamic"), ("tool", "hatch", "metadata", "hooks", "requirements_txt")
    lists: list[tuple[tuple[str, ...], str | None]] = []
    dynamic = toml.strings("project", "dynamic")
    if "dependencies" in dynamic:
        manifest.deferred = toml.locate("project", "dynamic")
        lists += [
            ((*setuptools, "dependencies", "file"), None),
            ((*hatch, "files"), None),
            ((*hatch, "filename"), None),
        ]
    for table, tail in ((setuptools, ("file",)), (hatch, ())):
        extras = toml.table(*table, "optional-dependencies")
        lists += [((*table, "optional-dependencies", extra, *tail), extra) for extra in extras]
    for keys, extra in lists:
        for file in toml.strings(*keys):
            path = paths.join(manifest.folder, file)
            scope = extra_scope(extra) if extra else "runtime"
            add_file(manifest, path, toml.locate(*keys), scope, normalise(extra) if extra else None)
            manifest.states_dependencies |= extra is None


def _read_development(toml: TomlFile, manifest: PythonManifest) -> None:
    # Those who install a package never get its groups.
    is_application = not toml.table("build-system") or toml.get("tool", "uv", "package") is False
    has_list = manifest.states_dependencies or manifest.deferred
    for keys in (("dependency-groups",), ("tool", "pdm", "dev-dependencies")):
        for group in toml.table(*keys):
            is_for_runtime = group in _MAIN_GROUPS and (is_application or not has_list)
            add_claims(toml, manifest, (*keys, group), "runtime" if is_for_runtime else "dev", group)
    for tool in ("uv", "rye"):
        add_claims(toml, manifest, ("tool", tool, "dev-dependencies"), "dev", "dev")
    for environment in toml.table("tool", "hatch", "envs"):
        for key in ("dependencies", "extra-dependencies"):
            add_claims(toml, manifest, ("tool", "hatch", "envs", environment, key), "dev", environment)


def _read_flit(toml: TomlFile, manifest: PythonManifest) -> None:
    """Flit's own table, from before PEP 621."""
    keys = ("tool", "flit", "metadata")
    if not toml.table(*keys):
        return
    manifest.name = normalise(toml.string(*keys, "dist-name") or toml.string(*keys, "module")) or None
    manifest.requires_python = toml.string(*keys, "requires-python") or None
    add_claims(toml, manifest, (*keys, "requires"), "runtime")
    for extra in toml.table(*keys, "requires-extra"):
        add_claims(toml, manifest, (*keys, "requires-extra", extra), extra_scope(extra), normalise(extra))
    add_entry_points(toml, manifest, "console_scripts", ("tool", "flit", "scripts"))
