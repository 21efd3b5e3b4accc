"""Reads the `[tool.poetry]` tables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from depgap.static import paths
from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.records import SCOPES, Claim, Scope
from depgap.static.python.manifests.entry_points import add_entry_point, add_entry_points
from depgap.static.python.manifests.manifest import DependencyList, ListItem, PythonManifest
from depgap.static.python.manifests.requirement import extra_scope, is_exact, normalise, source_in_table

_POETRY = ("tool", "poetry")
_CLAUSE = re.compile(r"(\^|~=?|[<>!=]=|[<>=])?\s*v?(\d[\w.*+!-]*)")


def read_poetry(toml: TomlFile, manifest: PythonManifest) -> None:
    manifest.name = manifest.name or normalise(toml.string(*_POETRY, "name")) or None
    main = (*_POETRY, "dependencies")
    if isinstance(python := toml.get(*main, "python"), str):
        manifest.requires_python = manifest.requires_python or standard_range(python) or None
    # Beside PEP 621 dependencies, Poetry's own table only says where they come from.
    if manifest.states_dependencies:
        _add_table(toml, own := manifest.blank(), main, "runtime", None)
        sources = {claim.name: claim.source for claim in own.claims}
        manifest.claims = [replace(claim, source=claim.source or sources.get(claim.name)) for claim in manifest.claims]
    else:
        manifest.states_dependencies = toml.get(*main) is not None
        _add_table(toml, manifest, main, "runtime", None)
    _add_table(toml, manifest, (*_POETRY, "dev-dependencies"), "dev", "dev")
    for group in toml.table(*_POETRY, "group"):
        scope: Scope = "runtime" if group == "main" else "dev"
        _add_table(toml, manifest, (*_POETRY, "group", group, "dependencies"), scope, group)
    if toml.array(*_POETRY, "source") or any(claim.source for claim in manifest.claims if claim.scope == "runtime"):
        manifest.tool = "poetry"

    for name, value in toml.table(*_POETRY, "scripts").items():
        if isinstance(value, dict):
            value = f"{value.get('callable') or value.get('reference')}[{','.join(_strings(value.get('extras')))}]"
        if ":" in str(value):  # otherwise it names a file to copy
            add_entry_point(manifest, "console_scripts", name, str(value), toml.locate(*_POETRY, "scripts", name))
    for group in toml.table(*_POETRY, "plugins"):
        add_entry_points(toml, manifest, group, (*_POETRY, "plugins", group))


def standard_range(constraint: str) -> str:
    """Poetry's constraint in PEP 440 form. That has no "or", so alternatives become the range that spans them."""
    first, *others = (_clauses(part) for part in re.split(r"\|\|?", constraint))
    if others:
        floor = [">=" + clause[2:].removesuffix(".*") for clause in first if clause.startswith((">=", "=="))]
        first = floor + [clause for clause in others[-1] if clause.startswith("<")]
    return ",".join(first)


def _clauses(constraint: str) -> list[str]:
    clauses = []
    for operator, version in _CLAUSE.findall(constraint):
        if operator not in ("^", "~"):
            clauses.append(("==" if operator in ("", "=") else operator) + version)
            continue
        version = version.removesuffix(".*")
        numbers = [int(part) for part in re.findall(r"\d{1,100}", re.split(r"[^\d.]", version)[0])]
        last = len(numbers) - 1
        bumped = min(1, last) if operator == "~" else next((n for n, part in enumerate(numbers) if part), last)
        ceiling = [*numbers[:bumped], numbers[bumped] + 1]
        clauses += [f">={version}", "<" + ".".join(map(str, ceiling))]
    return clauses


def _add_table(
    toml: TomlFile, manifest: PythonManifest, keys: tuple[str, ...], scope: Scope, group: str | None
) -> None:
    extras: dict[str, dict[str, Scope]] = {}  # by package, those that name it
    for extra in toml.table(*_POETRY, "extras") if group is None else ():
        for name in toml.strings(*_POETRY, "extras", extra):
            extras.setdefault(normalise(name), {})[normalise(extra)] = extra_scope(extra)
    items = []
    for name, entry, entry_keys in _entries(toml, keys):
        claims = [_claim(toml, (*keys, name), entry, scope, group)]
        if entry.get("optional") and group is None:
            holders = extras.get(normalise(name), {"optional": "extra"})
            claims = [replace(claims[0], scope=holders[extra], group=extra) for extra in holders]
        manifest.claims += claims
        claim = min(claims, key=lambda claim: SCOPES.index(claim.scope))
        items.append(ListItem(toml.place(*entry_keys).span, str(entry.get("version", "*")), claim, entry_keys))
    if toml.get(*keys) is not None:
        manifest.lists.append(DependencyList("poetry", scope, group, keys, items))


def _entries(toml: TomlFile, keys: tuple[str, ...]) -> Iterator[tuple[str, dict[str, Any], tuple[str, ...]]]:
    """Each package's name, fields and keys. One package may have a value for each platform."""
    for name, value in toml.table(*keys).items():
        variants = {(name, str(n)): one for n, one in enumerate(value)} if isinstance(value, list) else {(name,): value}
        for tail, variant in variants.items() if name.lower() != "python" else ():
            if not isinstance(variant, str | dict):
                raise toml.wrong((*keys, name), "a version in quotes, or a table")
            yield name, {"version": variant} if isinstance(variant, str) else variant, (*keys, *tail)


def _claim(toml: TomlFile, keys: tuple[str, ...], entry: dict[str, Any], scope: Scope, group: str | None) -> Claim:
    spec = standard_range(str(entry.get("version", "*")))
    pythons = _CLAUSE.findall(standard_range(str(entry.get("python", ""))))
    markers = [f'python_version {operator} "{version}"' for operator, version in pythons]
    if "platform" in entry:
        markers.append(f'sys_platform == "{entry["platform"]}"')
    if "markers" in entry:
        markers.append(f"({entry['markers']})" if markers else str(entry["markers"]))
    return Claim(
        normalise(keys[-1]),
        scope,
        toml.locate(*keys),
        spec,
        group,
        tuple(sorted(map(normalise, _strings(entry.get("extras"))))),
        " and ".join(markers) or None,
        source_in_table(entry, paths.parent(toml.path)),
        is_exact(spec),
    )


def _strings(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else []
