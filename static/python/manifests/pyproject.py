"""Reads pyproject.toml: PEP 621, PEP 735, and the tables that uv, PDM, Hatch and Flit add."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from depgap.static import paths
from depgap.static.formats.toml_file import TomlFile
from depgap.static.python.manifests.build_layout import read_layout
from depgap.static.python.manifests.entry_points import add_entry_point
from depgap.static.python.manifests.manifest import Manifest
from depgap.static.python.manifests.requirement import (
    WORKSPACE,
    extra_scope,
    normalise,
    parse_requirement,
    source_in_table,
)
from depgap.static.python.manifests.requirements_txt import add_file
from depgap.static.records import Claim, Scope


def read_pyproject(root: Path, path: str) -> Manifest:
    toml = TomlFile.read(root, path)
    manifest = Manifest(path, is_metadata=True)
    _read_project(toml, manifest)
    _read_dynamic(root, toml, manifest)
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
    read_layout(toml, manifest)
    members = toml.strings("tool", "uv", "workspace", "members")
    manifest.members = [paths.join(paths.parent(path), glob) for glob in members]

    switches = (("uv", "package"), ("poetry", "package-mode"), ("pdm", "distribution"))
    stated = [value for keys in switches if isinstance(value := toml.get("tool", *keys), bool)]
    if stated:
        manifest.buildable = all(stated)
    elif manifest.name and toml.table("build-system") and not toml.table("tool", "poetry"):
        manifest.buildable = True  # Poetry writes a build system into applications too, so there the layout decides
    return manifest


def add_claims(
    toml: TomlFile, manifest: Manifest, keys: tuple[str, ...], scope: Scope, group: str | None = None
) -> None:
    if isinstance(toml.get(*keys), str):
        raise toml.wrong(keys, "an array of strings")
    _add(toml, manifest, keys, toml.strings(*keys), scope, group)


def read_uv_sources(toml: TomlFile, manifest: Manifest) -> None:
    sources = {normalise(name): source for name, source in toml.table("tool", "uv", "sources").items()}
    if any(claim.name in sources for claim in manifest.claims if claim.scope == "runtime"):
        manifest.tool = "uv"
    folder = paths.parent(manifest.path)
    manifest.claims = [with_source(claim, sources.get(claim.name), folder) for claim in manifest.claims]


def with_source(claim: Claim, source: Any, folder: str) -> Claim:
    if isinstance(source, list) and source:  # one for each platform
        source = source[0]
    if not isinstance(source, dict):
        return claim
    if source.get("workspace"):
        return replace(claim, source=WORKSPACE)
    return replace(claim, source=source_in_table(source, folder) or claim.source)


def _add(
    toml: TomlFile, manifest: Manifest, keys: tuple[str, ...], texts: Iterable[str], scope: Scope, group: str | None
) -> None:
    indexes = {text: index for index, text in enumerate(toml.get(*keys) or ()) if isinstance(text, str)}
    for text in texts:
        at = toml.locate(*keys, str(indexes.get(text)))
        manifest.claims.append(parse_requirement(text.removeprefix("-e "), at, scope, group, paths.parent(toml.path)))


def _read_project(toml: TomlFile, manifest: Manifest) -> None:
    manifest.name = normalise(toml.string("project", "name")) or None
    manifest.requires_python = toml.string("project", "requires-python") or None
    manifest.states_dependencies = toml.get("project", "dependencies") is not None
    add_claims(toml, manifest, ("project", "dependencies"), "runtime")
    for extra in toml.table("project", "optional-dependencies"):
        add_claims(toml, manifest, ("project", "optional-dependencies", extra), extra_scope(extra), normalise(extra))
    tables: list[tuple[str, tuple[str, ...]]] = [("console_scripts", ("scripts",)), ("gui_scripts", ("gui-scripts",))]
    tables += [(group, ("entry-points", group)) for group in toml.table("project", "entry-points")]
    for group, keys in tables:
        for name, target in toml.table("project", *keys).items():
            add_entry_point(manifest, group, name, str(target), toml.locate("project", *keys, name))


def _read_dynamic(root: Path, toml: TomlFile, manifest: Manifest) -> None:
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
            path = paths.join(paths.parent(toml.path), file)
            scope = extra_scope(extra) if extra else "runtime"
            add_file(root, manifest, path, toml.locate(*keys), scope, normalise(extra) if extra else None)
            manifest.states_dependencies |= extra is None


def _read_development(toml: TomlFile, manifest: Manifest) -> None:
    for group in toml.table("dependency-groups"):
        keys = ("dependency-groups", group)
        # A table there includes another group, which is read in its own right.
        _add(toml, manifest, keys, (item for item in toml.array(*keys) if isinstance(item, str)), "dev", group)
    for tool in ("uv", "rye"):
        add_claims(toml, manifest, ("tool", tool, "dev-dependencies"), "dev", "dev")
    for group in toml.table("tool", "pdm", "dev-dependencies"):
        add_claims(toml, manifest, ("tool", "pdm", "dev-dependencies", group), "dev", group)
    for environment in toml.table("tool", "hatch", "envs"):
        for key in ("dependencies", "extra-dependencies"):
            listed = ("tool", "hatch", "envs", environment, key)
            # Hatch fills in fields such as {matrix:django} itself.
            texts = (text for text in toml.strings(*listed) if not re.search(r"\{(?!root:uri)", text))
            _add(toml, manifest, listed, texts, "dev", environment)


def _read_flit(toml: TomlFile, manifest: Manifest) -> None:
    """Flit's own table, from before PEP 621."""
    keys = ("tool", "flit", "metadata")
    if not toml.table(*keys):
        return
    manifest.name = normalise(toml.string(*keys, "dist-name") or toml.string(*keys, "module")) or None
    manifest.requires_python = toml.string(*keys, "requires-python") or None
    add_claims(toml, manifest, (*keys, "requires"), "runtime")
    for extra in toml.table(*keys, "requires-extra"):
        add_claims(toml, manifest, (*keys, "requires-extra", extra), extra_scope(extra), normalise(extra))
    for name, target in toml.table("tool", "flit", "scripts").items():
        add_entry_point(manifest, "console_scripts", name, str(target), toml.locate("tool", "flit", "scripts", name))
