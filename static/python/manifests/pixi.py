"""Reads Pixi's tables, in pixi.toml or under [tool.pixi]."""

from dataclasses import replace
from typing import Any

from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.records import Scope
from depgap.static.python.manifests.conda import add_spec
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.python.manifests.requirement import extra_scope, normalise, parse_requirement, with_source


def read(manifest: PythonManifest, text: str) -> None:
    _read(TomlFile(manifest.path, text), manifest, ())


def add_pixi_tables(toml: TomlFile, manifest: PythonManifest) -> None:
    """They describe an environment around the package, so they yield to a list in its metadata."""
    _read(toml, pixi := manifest.blank(), ("tool", "pixi"))
    metadata_rules = any(claim.scope == "runtime" for claim in manifest.claims)
    for claim in pixi.claims:
        is_aside = claim.scope == "runtime" and (metadata_rules or claim.name in pixi.opaque)
        manifest.claims.append(replace(claim, scope="extra", group="pixi") if is_aside else claim)
    manifest.opaque += pixi.opaque


def _read(toml: TomlFile, manifest: PythonManifest, top: tuple[str, ...]) -> None:
    manifest.tool = "conda"
    _add_tables(toml, manifest, top, "runtime", None)
    # Other features and platforms meet imports, but the default environment on Linux does not install them.
    optional = manifest.blank()
    for target in toml.table(*top, "target"):
        is_ours = target in ("linux", "linux-64", "unix")
        _add_tables(
            toml, manifest if is_ours else optional, (*top, "target", target), "runtime" if is_ours else "extra", target
        )
    for feature in toml.table(*top, "feature"):
        keys = (*top, "feature", feature)
        for table in (keys, *((*keys, "target", target) for target in toml.table(*keys, "target"))):
            _add_tables(toml, optional, table, extra_scope(feature), normalise(feature))
    manifest.claims += optional.claims
    manifest.opaque += optional.opaque


def _add_tables(
    toml: TomlFile, manifest: PythonManifest, keys: tuple[str, ...], scope: Scope, group: str | None
) -> None:
    first = len(manifest.claims)
    for name, value in toml.table(*keys, "dependencies").items():
        add_spec(manifest, f"{name} {_version(value)}".strip(), toml.locate(*keys, "dependencies", name), scope)
    manifest.claims[first:] = [replace(claim, group=group) for claim in manifest.claims[first:]]
    for name, value in toml.table(*keys, "pypi-dependencies").items():
        extras = toml.strings(*keys, "pypi-dependencies", name, "extras")
        text = f"{name}[{','.join(extras)}]" if extras else name
        claim = parse_requirement(text + _version(value), toml.locate(*keys, "pypi-dependencies", name), scope, group)
        claim = with_source(claim, value, manifest.folder)
        manifest.claims.append(claim)
        manifest.pip_section.append(claim)


def _version(value: Any) -> str:
    version = str(value.get("version", "") if isinstance(value, dict) else value).strip()
    return "" if version == "*" else version
