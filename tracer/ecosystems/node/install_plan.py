"""What to install and with which tool. Every install step takes its command line from here."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from depgap.static import paths
from depgap.static.node.descriptor import RUNTIME
from depgap.static.node.layout import Layout
from depgap.static.node.locks import Manager
from depgap.static.node.manifest import Manifest
from depgap.static.node.workspace import PNPM_WORKSPACE, manager_of
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.job import COPY

_PINNED_MANAGER = re.compile(r"(npm|pnpm|yarn)@(\d+\.\d+\.\d+(?:-[\w.]+)?)")
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_PNPM_10_SETTINGS = re.compile(r"onlyBuiltDependencies|allowBuilds|(?m:^(?!packages|catalog)\w+:)")


@dataclass(frozen=True)
class NodeInstallPlan:
    layout: Layout
    node: int
    with_dev: bool
    npm_options: tuple[str, ...] = ()  # these steer resolution, as --before=DATE does
    is_varied: bool = False  # the lock is set aside, and npm installs
    is_rewritten: bool = False  # the manifest is not as the project has it
    ignores_peers: bool = False  # a peer's range may be broken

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

    @cached_property
    def manager_package(self) -> str | None:
        """What to fetch. npm comes with Node."""
        pinned = _PINNED_MANAGER.match(self.root.string("packageManager"))
        version, lock = pinned[2] if pinned else "", self.layout.lock
        if self.manager == "pnpm":
            settings = self.root_file(PNPM_WORKSPACE) + "".join(re.findall("onlyBuiltDependencies", self.root.text))
            newest = "10" if _PNPM_10_SETTINGS.search(settings) else "9"
            return f"pnpm@{version or _PNPM_FOR_LOCK.get(lock.format[:1] if lock else '', newest)}"
        if self.manager == "npm":
            return None
        is_berry = lock.format == "berry" if lock and lock.format else bool(self.root_file(".yarnrc.yml"))
        if version.startswith("1.") or not (version or is_berry):
            return f"yarn@{version or 1}"
        # Before version 4, a production install takes a plug-in.
        return f"@yarnpkg/cli-dist@{version if version.startswith('4.') else 4}"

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
        manifests = (self.root, *self.members, *self.layout.workspace.members)
        return any(manifest.claims for manifest in manifests)

    def install_command(self) -> tuple[str, ...]:
        if self.manager == "npm":
            return ("npm", "install", *self._npm_scope, "--include=dev" if self.with_dev else "--omit=dev")
        if self.manager == "pnpm":
            lenient = ("--no-strict-peer-dependencies",) if self.ignores_peers else ()
            return ("pnpm", "install", "--no-frozen-lockfile", *lenient, *(() if self.with_dev else ("--prod",)))
        if self._is_berry:
            return ("yarn", "install") if self.with_dev else ("yarn", "workspaces", "focus", "--all", "--production")
        return ("yarn", "install", "--non-interactive", "--ignore-engines", f"--production={not self.with_dev}".lower())

    def prune_command(self) -> tuple[str, ...]:
        """Takes the development packages away again, and runs no script."""
        if self.manager == "npm":
            return ("npm", "prune", *self._npm_scope, "--omit=dev", "--ignore-scripts")
        production = replace(self, with_dev=False).install_command()
        return production if self._is_berry else (*production, "--ignore-scripts")

    def lock_command(self) -> tuple[str, ...]:
        if self.manager == "npm":
            return ("npm", "install", "--package-lock-only", "--package-lock", "--ignore-scripts", *self.npm_options)
        if self.manager == "pnpm":
            return (*self.install_command(), "--lockfile-only", "--ignore-scripts")
        return (*self.install_command(), "--mode=update-lockfile" if self._is_berry else "--ignore-scripts")

    @property
    def _is_berry(self) -> bool:
        return (self.manager_package or "").startswith("@yarnpkg/")

    @property
    def _npm_scope(self) -> tuple[str, ...]:
        # --legacy-peer-deps would leave out every peer, and the run would then lack them.
        options = (*self.npm_options, *(("--force",) if self.ignores_peers else ()))
        if self.layout.manifest not in self.layout.workspace.members:
            return options
        chosen = (f"--workspace=./{paths.relative(member.folder, self.root.folder)}" for member in self.members)
        return (*chosen, "--include-workspace-root", *options)
