"""What to install and with which tool. Every install step takes its command line from here."""

from dataclasses import dataclass, replace
from functools import cached_property

from depgap.static import paths
from depgap.static.node.descriptor import RUNTIME
from depgap.static.node.layout import Layout
from depgap.static.node.locks import Lock
from depgap.static.node.managers import Manager
from depgap.static.node.manifest import Manifest
from depgap.static.node.versions import AskedVersion, asked_version, satisfies
from depgap.static.node.workspace import manager_of
from depgap.static.text import text_or_nothing
from depgap.static.version_numbers import numbers
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.ecosystems.stand_ins import StandIn


@dataclass(frozen=True)
class NodeInstallPlan:
    layout: Layout
    node: str  # a major version or a release
    with_dev: bool
    npm_options: tuple[str, ...] = ()  # these steer resolution, as --before=DATE does
    is_varied: bool = False  # the lock is set aside, and npm installs
    is_rewritten: bool = False  # the manifest is not as the project has it
    ignores_peers: bool = False  # a peer's range may be broken
    manager_release: str = ""  # once it is fetched; empty for the npm that comes with Node
    node_stand_in: StandIn | None = None
    needs_bun: bool = False  # to build or start, whatever installs it

    @property
    def node_major(self) -> int:
        return numbers(str(self.node))[0]

    @property
    def toolchain(self) -> tuple[str, ...]:
        return (RUNTIME.spec(self.node),)

    @property
    def root(self) -> Manifest:
        return self.layout.workspace.root

    @property
    def cwd(self) -> str:
        return paths.join(COPY, self.folder_of(self.root))

    def folder_of(self, manifest: Manifest) -> str:
        """A manifest that the caller chose answers for the project's folder, wherever it lies."""
        return self.layout.project.path if manifest is self.layout.manifest else manifest.folder

    def root_file(self, name: str) -> str:
        tree, path = self.layout.project.tree, paths.join(self.folder_of(self.root), name)
        return text_or_nothing(tree.root, path) if paths.holds(tree.files, path) else ""

    @cached_property
    def manager(self) -> Manager:
        return "npm" if self.is_varied else manager_of(self.layout.project.tree, self.layout.workspace)

    def asked(self, tool: str) -> AskedVersion | None:
        """The release of Node or of a package manager that the project names, unless that is a tag or a URL."""
        found = asked_version(tool, self.layout.project, (self.layout.manifest, self.root))
        return found if found and satisfies("0.0.0", found.range) is not None else None

    @property
    def own_lock(self) -> Lock | None:
        lock = self.layout.lock
        return lock if lock and lock.manager == self.manager else None

    @property
    def manifests(self) -> tuple[Manifest, ...]:
        """All that the package manager reads."""
        everyone = (self.root, *self.layout.workspace.members, self.layout.manifest)
        return tuple({manifest.path: manifest for manifest in everyone}.values())

    @cached_property
    def members(self) -> tuple[Manifest, ...]:
        """The project, after the workspace's members that it needs, each after those that it needs in turn."""
        by_name = {member.name: member for member in self.layout.workspace.members}
        order: list[Manifest] = []
        visited = {self.layout.manifest.name}

        def visit(manifest: Manifest) -> None:
            for name in sorted(manifest.names & by_name.keys()):
                if name not in visited:
                    visited.add(name)
                    visit(by_name[name])
            order.append(manifest)

        visit(self.layout.manifest)
        return tuple(order)

    @property
    def has_claims(self) -> bool:
        return any(manifest.claims for manifest in self.manifests)

    @property
    def can_prune(self) -> bool:
        """Yarn 2 and 3 need a plug-in for that, and Bun leaves alone what is already there."""
        return self.manager != "bun" and not (self.is_berry and self._release < (4,))

    @property
    def can_omit_dev(self) -> bool:
        return self.can_prune or (self.manager == "bun" and self._release >= (1, 2))

    def install_command(self) -> tuple[str, ...]:
        if self.manager == "npm":
            return ("npm", "install", *self._npm_scope, "--include=dev" if self.with_dev else self._npm_without_dev)
        if self.manager == "pnpm":
            lenient = ("--no-strict-peer-dependencies",) if self.ignores_peers else ()
            return ("pnpm", "install", "--no-frozen-lockfile", *lenient, *(() if self.with_dev else ("--prod",)))
        if self.manager == "bun":  # --production would also refuse a stale lock
            return ("bun", "install", *(() if self.with_dev else ("--omit=dev",)))
        if self.is_berry:
            return ("yarn", "install") if self.with_dev else ("yarn", "workspaces", "focus", "--all", "--production")
        return ("yarn", "install", "--non-interactive", "--ignore-engines", f"--production={not self.with_dev}".lower())

    def prune_command(self) -> tuple[str, ...]:
        """Takes the development packages away again, and runs no script."""
        if self.manager == "npm":
            return ("npm", "prune", *self._npm_scope, self._npm_without_dev, "--ignore-scripts")
        production = replace(self, with_dev=False).install_command()
        return production if self.is_berry else (*production, "--ignore-scripts")

    def lock_command(self) -> tuple[str, ...]:
        if self.manager == "npm":
            return ("npm", "install", "--package-lock-only", "--package-lock", "--ignore-scripts", *self.npm_options)
        if self.is_berry:
            return (*self.install_command(), "--mode=update-lockfile" if self._release >= (3,) else "--skip-builds")
        has_option = self.manager == "pnpm" or (self.manager == "bun" and self._release >= (1, 2))
        return (*self.install_command(), *(["--lockfile-only"] if has_option else []), "--ignore-scripts")

    @property
    def is_berry(self) -> bool:
        return self.manager == "yarn" and self._release >= (2,)

    @property
    def _release(self) -> tuple[int, ...]:
        return numbers(self.manager_release)

    @property
    def _npm_without_dev(self) -> str:
        return "--production" if (0 < self._release[0] < 7 or self.node_major < 15) else "--omit=dev"

    @property
    def _npm_scope(self) -> tuple[str, ...]:
        # --legacy-peer-deps would leave out every peer, and the run would then lack them.
        options = (*self.npm_options, *(("--force",) if self.ignores_peers else ()))
        if self.layout.manifest not in self.layout.workspace.members:
            return options
        chosen = (f"--workspace=./{paths.relative(member.folder, self.root.folder)}" for member in self.members)
        return (*chosen, "--include-workspace-root", *options)
