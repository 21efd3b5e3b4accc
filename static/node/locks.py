"""The lock files of npm, pnpm and Yarn: what each package requires, and what the manifests said when it was written."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from depgap.static import paths
from depgap.static.memo import per_tree
from depgap.static.model.errors import InputError
from depgap.static.model.project import Tree
from depgap.static.model.records import Package
from depgap.static.node.installed import package_from
from depgap.static.node.manifest import SECTIONS, Manifest, read_json5, strings_in, table
from depgap.static.text import LOCK_LIMIT, read_text

Manager = Literal["npm", "pnpm", "yarn"]

LOCK_FILES: dict[str, Manager] = {
    "npm-shrinkwrap.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
}
# `key: value`, `key:` or Yarn 1's `key value`. A key may be quoted, or be a list of quoted parts.
_ENTRY = re.compile(r"""^( *)(?:([^\s#-].*): *|("[^"\n]*"|'[^'\n]*'|[^\s#-]\S*?):? (.*))$""", re.MULTILINE)
_NAME_AND_REST = re.compile(r"/?((?:@[^/@]+/)?[^/@]+)[@/]([^(]*)")


@dataclass(frozen=True, slots=True)
class Lock:
    path: str
    manager: Manager
    format: str = ""  # lockfileVersion; for Yarn, `1` or `berry`
    packages: dict[str, Package] = field(default_factory=dict)  # one copy of each
    specs: dict[str, dict[str, str]] = field(default_factory=dict)  # each manifest's claims, by its folder
    versions: dict[str, str] = field(default_factory=dict)  # npm: by install path
    copies: set[tuple[str, str]] = field(default_factory=set)  # the name and version of every copy
    descriptors: set[str] = field(default_factory=set)  # Yarn: every `name@range` that it answers
    overrides: tuple[str, ...] = ()  # pnpm: it records these in place of what a manifest says
    fault: str = ""

    @property
    def has_peers(self) -> bool:
        return bool(self.packages) and self.format != "1"


def lock_of(tree: Tree, root: Manifest) -> Lock | None:
    """Among several, the one of the package manager that the manifest names."""
    present = [name for name in LOCK_FILES if paths.holds(tree.files, paths.join(root.folder, name))]
    if not present:
        return None
    name = min(present, key=lambda name: not root.string("packageManager").startswith(f"{LOCK_FILES[name]}@"))
    return _read_lock(tree, paths.join(root.folder, name))


@per_tree
def bun_packages(tree: Tree, folder: str) -> dict[str, Package]:
    """What bun.lock says of each package. It has no part in an install, so it is no `Lock`."""
    found = {}
    for name, entry in table(read_json5(tree, paths.join(folder, "bun.lock"), LOCK_LIMIT).get("packages")).items():
        for facts in filter(table, entry if isinstance(entry, list) else ()):
            optional = {peer: {"optional": True} for peer in strings_in(facts.get("optionalPeers"))}
            found[name] = package_from(name, {**facts, "peerDependenciesMeta": optional}, "lock")
    return found


@per_tree
def _read_lock(tree: Tree, path: str) -> Lock:
    try:
        return parse_lock(path, read_text(tree.root, path, LOCK_LIMIT))
    except InputError as error:
        return Lock(path, LOCK_FILES[paths.name_of(path)], fault=error.message)


def parse_lock(path: str, text: str) -> Lock:
    manager = LOCK_FILES[paths.name_of(path)]
    if "\n<<<<<<< " in text:
        return Lock(path, manager, fault="it holds a merge conflict")
    if manager != "npm" and "\n\t" in text:
        return Lock(path, manager, fault="it is indented with tabs")
    if manager != "npm":
        return (_pnpm if manager == "pnpm" else _yarn)(path, _indented(text))
    try:
        return _npm(path, table(json.loads(text)))
    except (ValueError, RecursionError) as error:
        return Lock(path, manager, fault=f"it is not JSON: {error}")


def _npm(path: str, data: dict[str, Any]) -> Lock:
    lock = Lock(path, "npm", str(data.get("lockfileVersion", 1)))
    entries = table(data.get("packages")) or dict(_first_format(data, ""))
    for place in sorted(entries, key=lambda place: place.count("node_modules/")):
        entry = table(entries[place])
        _, is_installed, name = place.rpartition("node_modules/")
        if not is_installed:
            lock.specs[place or "."] = {
                name: str(spec) for section in SECTIONS for name, spec in table(entry.get(section)).items()
            }
            continue
        if entry.get("link"):
            entry = table(entries.get(str(entry.get("resolved"))))
        lock.versions[place] = str(entry.get("version", ""))
        lock.copies.add((name, lock.versions[place]))
        if name not in lock.packages:
            lock.packages[name] = package_from(name, entry, "lock")
    return lock


def _first_format(parent: dict[str, Any], prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, entry in table(parent.get("dependencies")).items():
        place = f"{prefix}node_modules/{name}"
        yield place, {"version": table(entry).get("version", ""), "dependencies": table(entry).get("requires")}
        yield from _first_format(table(entry), f"{place}/")


def _pnpm(path: str, data: dict[str, Any]) -> Lock:
    lock = Lock(path, "pnpm", str(data.get("lockfileVersion", "")), overrides=tuple(table(data.get("overrides"))))
    for folder, importer in (table(data.get("importers")) or {".": data}).items():
        listed = {name: entry for key in SECTIONS for name, entry in table(table(importer).get(key)).items()}
        older = table(table(importer).get("specifiers"))
        lock.specs[folder] = {
            name: str(table(entry).get("specifier", older.get(name, ""))) for name, entry in listed.items()
        }
    # Since format 9, what a package requires stands apart from what it declares.
    snapshots = {key.partition("(")[0]: entry for key, entry in table(data.get("snapshots")).items()}
    for key, entry in table(data.get("packages")).items():
        if match := _NAME_AND_REST.match(key):
            facts = {"version": match[2], **table(snapshots.get(key)), **table(entry)}
            peers = table(facts.get("peerDependencies"))
            for section in ("dependencies", "optionalDependencies"):  # they list the peers that were found too
                facts[section] = {name: "" for name in table(facts.get(section)) if name not in peers}
            lock.packages[match[1]] = package_from(match[1], facts, "lock")
            lock.copies.add((match[1], str(facts["version"]).partition("_")[0]))  # format 5 appends the peers
    return lock


def _yarn(path: str, data: dict[str, Any]) -> Lock:
    lock = Lock(path, "yarn", "berry" if "__metadata" in data else "1")
    for key, entry in data.items():
        for descriptor in key.replace('"', "").split(", "):
            if match := _NAME_AND_REST.match(descriptor):
                lock.descriptors.add(descriptor)
                lock.packages[match[1]] = package_from(match[1], table(entry), "lock")
                lock.copies.add((match[1], str(table(entry).get("version", ""))))
    return lock


def _indented(text: str) -> dict[str, Any]:
    """The nested maps of a machine-written file. Yarn 1's is not YAML, and a YAML parser takes ten times as long."""
    top: dict[str, Any] = {}
    stack = [(-1, top)]
    for indent, heading, key, value in _ENTRY.findall(text):
        while stack[-1][0] >= len(indent):
            stack.pop()
        if heading:
            child: dict[str, Any] = {}
            stack[-1][1][heading.strip("'\"")] = child
            stack.append((len(indent), child))
        else:
            stack[-1][1][key.strip("'\"")] = value.strip("'\" ")
    return top
