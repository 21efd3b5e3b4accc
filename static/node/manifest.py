"""package.json."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from depgap.static import paths
from depgap.static.formats.json_file import json_outline, parse_json, parse_jsonc
from depgap.static.formats.outline import Outline
from depgap.static.formats.untyped import as_dict
from depgap.static.logins import without_login
from depgap.static.memo import per_tree
from depgap.static.model.errors import InputError
from depgap.static.model.project import Tree
from depgap.static.model.records import Claim, Location, Scope
from depgap.static.text import read_text, text_or_nothing

SECTIONS = ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies")
BUNDLED = ("bundleDependencies", "bundledDependencies")

_EXACT = re.compile(r"(npm:.+@)?[=v]?\d+\.\d+\.\d+([-+][\w.+-]+)?")
_PATH = re.compile(r"(?:file|link|portal):(.*)|((?:\.{1,2}|~)?/.*|\.{1,2}|[^:]*\.(?:tgz|tar(?:\.gz)?))")


def strings_in(value: object, depth: int = 8) -> Iterator[str]:
    """The strings of a JSON value, at any likely depth."""
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from strings_in(member, depth - 1)


def read_json5(tree: Tree, file: str, limit: int) -> dict[str, Any]:
    """JSON with comments and trailing commas. Empty for a file that is absent or does not parse."""
    if not paths.holds(tree.files, file):
        return {}
    return as_dict(parse_jsonc(text_or_nothing(tree.root, file, limit)))


@dataclass(frozen=True)
class Manifest:
    path: str
    text: str = ""
    data: dict[str, Any] = field(default_factory=dict)

    @property
    def folder(self) -> str:
        return paths.parent(self.path)

    @property
    def name(self) -> str:
        return self.string("name")

    @property
    def is_published(self) -> bool:
        return bool(self.name and self.string("version")) and not self.data.get("private")

    def string(self, key: str) -> str:
        value = self.data.get(key)
        return value if isinstance(value, str) else ""

    def strings(self, key: str) -> dict[str, str]:
        return {name: value for name, value in as_dict(self.data.get(key)).items() if isinstance(value, str)}

    @cached_property
    def scripts(self) -> dict[str, str]:
        return self.strings("scripts")

    @property
    def commands(self) -> dict[str, str]:
        return {paths.name_of(self.name): self.string("bin")} if self.string("bin") else self.strings("bin")

    @cached_property
    def claims(self) -> tuple[Claim, ...]:
        return tuple(
            self._claim(section, name, spec) for section in SECTIONS for name, spec in self.strings(section).items()
        )

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name for section in SECTIONS for name in self.strings(section))

    def is_optional_peer(self, name: str) -> bool:
        return bool(as_dict(as_dict(self.data.get("peerDependenciesMeta")).get(name)).get("optional"))

    def locate(self, *keys: str) -> Location:
        found = self._outline.find(*keys)
        return Location(self.path, found.line if found else 0)

    def _claim(self, section: str, name: str, spec: str) -> Claim:
        scope: Scope = "dev" if section == "devDependencies" else "runtime"
        if section == "peerDependencies" and self.is_optional_peer(name):
            scope = "extra"
        source = None
        if path := _PATH.fullmatch(spec):
            source = paths.join(self.folder, path[1] or path[2] or ".")
        elif not is_from_registry(spec) and not spec.startswith("catalog:"):
            source = without_login(spec)
            spec = source
        group = None if section == "dependencies" else section
        exact = bool(_EXACT.fullmatch(spec))
        return Claim(name, scope, self.locate(section, name), spec, group, source=source, exact=exact)

    @cached_property
    def _outline(self) -> Outline:
        return json_outline(self.text or "{}")


def is_from_registry(spec: str) -> bool:
    """A range, a tag or an `npm:` alias, as opposed to a path, a URL or a git repository."""
    version = re.sub(r"^npm:(@[\w.-]+/)?[\w.-]+@?", "", spec)
    return not re.search(r"[:/\\]|^\.|\.(tgz|tar|tar\.gz)$", version, re.IGNORECASE)


@per_tree
def read_manifest(tree: Tree, path: str) -> Manifest:
    return parse_manifest(path, read_text(tree.root, path))


def manifest_or_empty(tree: Tree, path: str) -> Manifest:
    """For a neighbour, whose faults are reported when its own turn comes."""
    try:
        return read_manifest(tree, path)
    except InputError:
        return Manifest(path)


def parse_manifest(path: str, text: str) -> Manifest:
    data = parse_json(path, text, "npm reads strict JSON: no comments, no trailing commas, double quotes only.")
    example = 'Write it as {"dependencies": {"express": "^5.1.0"}}.'
    if not isinstance(data, dict):
        raise InputError(f"{path} is not a JSON object", example)
    manifest = Manifest(path, text, data)
    for section in SECTIONS:
        if data.get(section) and not isinstance(data[section], dict):
            raise InputError(f"{manifest.locate(section)}: {section} is not an object", example)
        for name, spec in as_dict(data.get(section)).items():
            if not isinstance(spec, str):
                raise InputError(f"{manifest.locate(section, name)}: the version of {name} is not a string", example)
    return manifest
