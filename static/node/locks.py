"""The lock files of npm, pnpm, Yarn and Bun: what each package requires, and what the manifests said at the time."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from depgap.static import paths
from depgap.static.formats.json_file import parse_jsonc
from depgap.static.formats.untyped import as_dict, as_list
from depgap.static.memo import per_tree
from depgap.static.model.errors import InputError
from depgap.static.model.project import Tree
from depgap.static.model.records import Package
from depgap.static.node.installed import package_from
from depgap.static.node.managers import Manager, likely_managers, named_managers
from depgap.static.node.manifest import SECTIONS, Manifest, strings_in
from depgap.static.text import LOCK_LIMIT, read_text

LOCK_FILES: dict[str, Manager] = {
    "npm-shrinkwrap.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
# `key: value`, `key:` or Yarn 1's `key value`. A key may be quoted, or be a list of quoted parts.
_ENTRY = re.compile(r"""^( *)(?:([^\s#-].*): *|("[^"\n]*"|'[^'\n]*'|[^\s#-]\S*?):? (.*))$""", re.MULTILINE)
_NAME_AND_REST = re.compile(r"/?((?:@[^/@]+/)?[^/@]+)[@/]([^(]*)")


@dataclass(frozen=True, slots=True)
class Lock:
    path: str
    manager: Manager
    format: str = ""  # lockfileVersion; for Yarn, `1` or `berry N`; `binary` for bun.lockb, which is not read
    packages: dict[str, Package] = field(default_factory=dict)  # one copy of each
    specs: dict[str, dict[str, str]] = field(default_factory=dict)  # each manifest's claims, by its folder
    versions: dict[str, str] = field(default_factory=dict)  # npm: by install path
    copies: set[tuple[str, str]] = field(default_factory=set)  # the name and version of every copy
    descriptors: set[str] = field(default_factory=set)  # Yarn: every `name@range` that it answers
    overrides: tuple[str, ...] = ()  # pnpm: it records these in place of what a manifest says
    written_by: str = ""  # the release of pnpm, which records that since 11
    fault: str = ""

    @property
    def has_peers(self) -> bool:
        return bool(self.packages) and (self.manager, self.format) not in (("npm", "1"), ("yarn", "1"))


def locks_beside(tree: Tree, root: Manifest) -> list[str]:
    return paths.named(tree.files, [root.folder], LOCK_FILES)


def lock_of(tree: Tree, root: Manifest) -> Lock | None:
    """Among several, the one of the package manager that the manifest names or is written for."""
    present = locks_beside(tree, root)
    if len(present) > 1:
        preferred = (*named_managers(root), *likely_managers(tree, root))
        present = [path for tool in preferred for path in present if LOCK_FILES[paths.name_of(path)] == tool] or present
    return _read_lock(tree, present[0]) if present else None


@per_tree
def _read_lock(tree: Tree, path: str) -> Lock:
    try:
        return parse_lock(path, "" if path.endswith(".lockb") else read_text(tree.root, path, LOCK_LIMIT))
    except InputError as error:
        return Lock(path, LOCK_FILES[paths.name_of(path)], fault=error.message)


def parse_lock(path: str, text: str) -> Lock:
    manager = LOCK_FILES[paths.name_of(path)]
    if "\n<<<<<<< " in text:
        return Lock(path, manager, fault="it holds a merge conflict")
    if manager == "bun":
        return Lock(path, manager, "binary") if path.endswith(".lockb") else _bun(path, text)
    if manager != "npm" and "\n\t" in text:
        return Lock(path, manager, fault="it is indented with tabs")
    if manager != "npm":
        return _pnpm(path, text) if manager == "pnpm" else _yarn(path, _indented(text))
    try:
        return _npm(path, as_dict(json.loads(text)))
    except (ValueError, RecursionError) as error:
        return Lock(path, manager, fault=f"it is not JSON: {error}")


def _npm(path: str, data: dict[str, Any]) -> Lock:
    lock = Lock(path, "npm", str(data.get("lockfileVersion", 1)))
    entries = as_dict(data.get("packages")) or dict(_first_format(data, ""))
    for place in sorted(entries, key=lambda place: place.count("node_modules/")):
        entry = as_dict(entries[place])
        _, is_installed, name = place.rpartition("node_modules/")
        if not is_installed:
            lock.specs[place or "."] = _specs_in(entry)
            continue
        if entry.get("link"):
            entry = as_dict(entries.get(str(entry.get("resolved"))))
        lock.versions[place] = str(entry.get("version", ""))
        lock.copies.add((name, lock.versions[place]))
        if name not in lock.packages:
            lock.packages[name] = package_from(name, entry, "lock")
    return lock


def _specs_in(manifest: dict[str, Any]) -> dict[str, str]:
    return {name: str(spec) for section in SECTIONS for name, spec in as_dict(manifest.get(section)).items()}


def _bun(path: str, text: str) -> Lock:
    if not isinstance(data := parse_jsonc(text), dict):
        return Lock(path, "bun", fault="it is not JSON")
    lock = Lock(path, "bun", str(data.get("lockfileVersion", "")))
    for folder, manifest in as_dict(data.get("workspaces")).items():
        lock.specs[folder or "."] = _specs_in(as_dict(manifest))
    # A nested copy's key is its path, such as `parent/name`, so the hoisted copy has the shortest.
    for key, entry in sorted(as_dict(data.get("packages")).items(), key=lambda item: len(item[0])):
        name = "".join(re.findall(r"(?:@[^/]+/)?[^/]+$", key))
        version = next(strings_in(entry), "").rpartition("@")[2]
        facts: dict[str, Any] = next(filter(as_dict, as_list(entry)), {})
        optional = {peer: {"optional": True} for peer in strings_in(facts.get("optionalPeers"))}
        facts = {**facts, "version": version, "peerDependenciesMeta": optional}
        lock.packages.setdefault(name, package_from(name, facts, "lock"))
        lock.copies.add((name, version))
    return lock


def _first_format(parent: dict[str, Any], prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, entry in as_dict(parent.get("dependencies")).items():
        place = f"{prefix}node_modules/{name}"
        yield place, {"version": as_dict(entry).get("version", ""), "dependencies": as_dict(entry).get("requires")}
        yield from _first_format(as_dict(entry), f"{place}/")


def _pnpm(path: str, text: str) -> Lock:
    # Since pnpm 11, a first document may lock pnpm itself.
    tools, _, project = text.rstrip().removesuffix("---").rpartition("\n---")
    data, own_release = _indented(project), re.search(r"(?m)^  pnpm@(\d[\w.-]*):", tools)
    written_by = own_release[1] if own_release else ">=11" if "lockfileVersion" in tools else ""
    overrides = tuple(as_dict(data.get("overrides")))
    lock = Lock(path, "pnpm", str(data.get("lockfileVersion", "")), overrides=overrides, written_by=written_by)
    for folder, importer in (as_dict(data.get("importers")) or {".": data}).items():
        listed = {name: entry for key in SECTIONS for name, entry in as_dict(as_dict(importer).get(key)).items()}
        older = as_dict(as_dict(importer).get("specifiers"))
        lock.specs[folder] = {
            name: str(as_dict(entry).get("specifier", older.get(name, ""))) for name, entry in listed.items()
        }
    # Since format 9, what a package requires stands apart from what it declares.
    snapshots = {key.partition("(")[0]: entry for key, entry in as_dict(data.get("snapshots")).items()}
    for key, entry in as_dict(data.get("packages")).items():
        if match := _NAME_AND_REST.match(key):
            facts = {"version": match[2], **as_dict(snapshots.get(key)), **as_dict(entry)}
            peers = as_dict(facts.get("peerDependencies"))
            for section in ("dependencies", "optionalDependencies"):  # they list the peers that were found too
                facts[section] = {name: "" for name in as_dict(facts.get(section)) if name not in peers}
            lock.packages[match[1]] = package_from(match[1], facts, "lock")
            lock.copies.add((match[1], str(facts["version"]).partition("_")[0]))  # format 5 appends the peers
    return lock


def _yarn(path: str, data: dict[str, Any]) -> Lock:
    berry = as_dict(data.get("__metadata"))
    lock = Lock(path, "yarn", f"berry {berry.get('version', '')}" if berry else "1")
    for key, entry in data.items():
        for descriptor in key.replace('"', "").split(", "):
            if match := _NAME_AND_REST.match(descriptor):
                lock.descriptors.add(descriptor)
                lock.packages[match[1]] = package_from(match[1], as_dict(entry), "lock")
                lock.copies.add((match[1], str(as_dict(entry).get("version", ""))))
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
