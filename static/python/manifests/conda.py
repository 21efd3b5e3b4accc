"""Reads a conda environment file."""

import re

from yaml import MappingNode

from depgap.static import paths
from depgap.static.formats.spans import PlacedText
from depgap.static.formats.yaml_file import is_null, items_of, line_of, member, parse_yaml, span_of
from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.model.errors import InputError
from depgap.static.model.records import Claim, Location, Scope
from depgap.static.python.manifests.manifest import DependencyList, ListItem, PythonManifest
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.manifests.requirements_txt import add_lines
from depgap.static.python.names import table

_MATCH_SPEC = re.compile(r"(?:.*::)?(\w[\w.+-]*)\s*([^\[]*)(?:\[.*\])?")
_TOOLCHAIN = ("python", "pip", "python-abi")
_INDEX_NAMES = Lookup("python/conda", "index-names")
_NATIVE = Names("python/conda", "native")


def read(manifest: PythonManifest, text: str) -> None:
    path, scope = manifest.path, manifest.scope
    manifest.tool = "conda"
    if not (dependencies := member(parse_yaml(path, text), "dependencies")):
        return
    items: list[ListItem] = []
    manifest.lists.append(DependencyList("conda", scope, paths.name_of(path), (), items, dependencies))
    for index, entry in enumerate(items_of(path, dependencies[1])):
        spec = "" if isinstance(entry, MappingNode) or is_null(entry) else str(entry.value).strip()
        claim = add_spec(manifest, spec, Location(path, line_of(entry)), scope) if spec else None
        items.append(ListItem(span_of(entry), spec, claim))
        if pip := member(entry, "pip"):
            nodes = (node for node in items_of(path, pip[1]) if not is_null(node))
            before = len(manifest.claims)
            listed = add_lines(manifest, (PlacedText(line_of(one), span_of(one), str(one.value)) for one in nodes))
            manifest.lists.append(DependencyList("pip", scope, paths.name_of(path), (str(index), "pip"), listed, pip))
            manifest.pip_section += manifest.claims[before:]


def add_spec(manifest: PythonManifest, text: str, at: Location, scope: Scope) -> Claim | None:
    parts = _MATCH_SPEC.fullmatch(text)
    if parts is None:
        raise InputError(f"{at}: {text[:80]!r} is not a conda package", "Write it like `numpy=2.1`.")
    own_name, spec = normalise(parts[1]), _standard_range(parts[2].strip())
    if own_name == "python":
        if version := re.fullmatch(r"==(\d+\.\d+)[\d.*]*", spec):
            manifest.python_version = version[1]
        elif spec:
            manifest.requires_python = spec
    if own_name in _TOOLCHAIN:
        return None
    manifest.conda_specs.append(text)
    [name] = _INDEX_NAMES.get(own_name) or [own_name.removesuffix("-base").strip("-")]
    exact = re.fullmatch(r"==[^*,]+", spec) is not None
    manifest.claims.append(Claim(name, scope, at, spec, manifest.path, exact=exact))
    if own_name not in _INDEX_NAMES and (parts[1].lower() in _NATIVE or not table.is_well_known(name)):
        # It may be a program or a library, whose use leaves no import, so what it holds counts as unknown.
        manifest.opaque.append(name)
    return manifest.claims[-1]


def _standard_range(version: str) -> str:
    """conda's `=1.2` means any 1.2.x, and a build string may follow the version."""
    if plain := re.fullmatch(r"(==?)?\s*(\d[\w.]*?)(\.?\*)?(?:[= ](\S+))?", version):
        operator, number, star, build = plain.groups()
        return f"=={number}" if not star and (operator == "==" or build or number.count(".") > 1) else f"=={number}.*"
    return "" if "|" in version or version in ("*", "=*") else version.replace(" ", "")
