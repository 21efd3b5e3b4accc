"""What is known about packages: from the room, else the lock file, else the workspace, else the bundled tables."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from functools import cached_property

from depgap.static import paths
from depgap.static.graph import gathered, reachable
from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.memo import per_instance
from depgap.static.model.records import Package, Requirement
from depgap.static.node import tools
from depgap.static.node.installed import PEERS, package_from
from depgap.static.node.layout import Layout
from depgap.static.node.manifest import manifest_or_empty
from depgap.static.node.specifiers import subject_of_types
from depgap.static.node.workspace import hides_undeclared

_PEERS = Lookup("node/packages", "peers")
_USUAL_PEERS = Names("node/packages", "usual-peers")
_BACKENDS = Lookup("node/packages", "backends")
_BRINGS = Lookup("node/packages", "brings")
_API = Lookup("node/packages", "api")
_LOADED_BY_PREFIX = Lookup("node/packages", "loaded-by-prefix")


class NodeCatalog:
    def __init__(self, layout: Layout, installed: Sequence[Package]) -> None:
        self._layout = layout
        self._locked = layout.lock.packages if layout.lock else {}
        self._installed = {package.name: package for package in installed}
        self._members = {member.name: member for member in layout.workspace.members}
        self.declared = layout.manifest.names

    @per_instance
    def get(self, name: str) -> Package:
        if known := self._installed.get(name):
            return known
        if member := self._members.get(name):
            return package_from(name, member.data, "project")
        if known := self._locked.get(name):
            return known
        if linked := self._linked.get(name):
            return package_from(name, manifest_or_empty(self._layout.project.tree, linked).data, "project")
        brings = (*_BRINGS.get(name, ()), *_API.get(name, ()))
        return Package(name, "table", modules=(name,), requires=tuple(map(Requirement, brings)) if brings else None)

    @cached_property
    def _linked(self) -> dict[str, str]:
        """The manifest of each package that is declared by its path in the tree."""
        neighbours, claims = self._layout.project.neighbours, self._layout.manifest.claims
        return {claim.name: path for claim in claims for path in neighbours.get(claim.source or "", ())}

    def knows_peers(self, name: str) -> bool:
        origin, lock = self.get(name).known_from, self._layout.lock
        return bool(lock and lock.has_peers) if origin == "lock" else origin != "table"

    def closure(self, roots: Iterable[str]) -> dict[str, Package]:
        return {name: self.get(name) for name in reachable(roots, self._required)}

    @cached_property
    def brought_in(self) -> frozenset[str]:
        above = (name for manifest in self._layout.workspace.above for name in manifest.names)
        return frozenset(self.closure([*self.declared, *above]))

    def framework_api(self, imported: Set[str]) -> dict[str, str]:
        """Each of these that a declared package documents as its own API, with that package."""
        found = {name: host for name in imported for host in _API.keys_with(name) if host in self.declared}
        return {} if found and hides_undeclared(self._layout.project.tree, self._layout.workspace) else found

    def providers(self, command: str, among: frozenset[str]) -> list[str]:
        """The packages whose command this is."""
        names = [*tools.PROVIDERS.get(command, ()), command, f"{command}-cli", f"@{command}/cli"]
        names += [name for name in sorted(among) if command in self.get(name).commands]
        names += [name for name in sorted(among) if name.endswith(f"/{command}") and not name.startswith("@types/")]
        return [name for name in dict.fromkeys(names) if name in among]

    def with_relations(self, packages: dict[str, Package], loaded: set[str], unused: set[str]) -> dict[str, Package]:
        """The packages, with whom each declared one serves and which backends it has."""
        serves: dict[str, set[str]] = {name: set() for name in self.declared}
        unmet = self._unmet_peers(self.declared | loaded) if unused else {}
        for host in self.declared | loaded:
            for peer in self.declared.intersection((*self._peers(host), *_PEERS.get(host, ()), *unmet.get(host, ()))):
                serves[peer].add(host)
        for host in self.declared:
            if subject := subject_of_types(host):
                serves[host].add(subject)
            for prefix, loaders in _LOADED_BY_PREFIX.items():
                if host.startswith(prefix):
                    serves[host].update(self.declared.intersection(loaders))
        for name, hosts in serves.items():
            backends = sorted({*packages[name].backends, *_BACKENDS.get(name, ())})
            packages[name] = replace(packages[name], serves=tuple(sorted(hosts - {name})), backends=tuple(backends))
        return packages

    def goes_with(self, name: str) -> set[str]:
        """What it may load from the project that installs it."""
        return {*self._peers(name), *self.get(name).backends, *_PEERS.get(name, ()), *_BACKENDS.get(name, ())}

    def _peers(self, name: str) -> set[str]:
        return {need.name for need in self.get(name).extras.get(PEERS, ())}

    def _unmet_peers(self, hosts: Set[str]) -> dict[str, list[str]]:
        """The declared peers of each host and of its dependencies, except those that it installs itself."""
        peers = {name: self._peers(name) for name in self.closure(hosts)}
        bits = {name: 1 << place for place, name in enumerate(self.declared & set().union(*peers.values()))}
        if not bits:
            return {}

        def mask(names: Set[str]) -> int:
            return sum(bits.get(name, 0) for name in names)

        wanted = gathered({name: mask(own) for name, own in peers.items()}, self._required)
        met = gathered({name: mask(set(self._required(name)) - own) for name, own in peers.items()}, self._required)
        unmet = {host: wanted[host] & ~met[host] for host in hosts}
        return {host: [name for name, bit in bits.items() if bit & held] for host, held in unmet.items() if held}

    def _required(self, name: str) -> list[str]:
        return [need.name for need in self.get(name).requires or ()]

    def likely_host(self, name: str, used: Iterable[str]) -> str | None:
        """A used package whose peers are unknown, and whose name suggests that it extends this one."""
        # An integration of a tool may have the tool's plug-ins as peers too.
        tool, is_plugin, _ = paths.name_of(name).partition("-plugin-")
        word = re.escape(re.sub(r"\.?js$", "", tool))
        extends = re.compile(rf"(^|[@/-]){word}(\.?js)?($|[/.-])")
        scope = name.partition("/")[0] + "/" if name.startswith("@") else None
        for host in sorted(used, key=lambda host: (not extends.search(host), host)):
            is_core = scope and host.startswith(scope) and paths.name_of(name) in ("core", "common", "api")
            fits = is_core or (not scope and extends.search(host))
            if is_plugin and (host.startswith(tool) or "plugin" in host):
                continue
            fits = fits or name in _USUAL_PEERS
            if fits and not self.knows_peers(host) and not host.startswith("@types/"):
                return host
        return None
