"""A project's parts, read once for both the static pass and a run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from depgap.static import paths
from depgap.static.knowledge.tables import Names
from depgap.static.model.project import Project
from depgap.static.node.calls import Call
from depgap.static.node.configuration import Configuration, find_tool_files, read_configurations
from depgap.static.node.local import LocalFiles
from depgap.static.node.locks import Lock, lock_of
from depgap.static.node.manifest import Manifest, read_manifest
from depgap.static.node.scanner.sites import Scan
from depgap.static.node.scripts import Script, calls_of, is_front_end, read_scripts
from depgap.static.node.shipped import ShippedScripts
from depgap.static.node.sources import SCRIPTS, is_source, node_sources
from depgap.static.node.tools import BUNDLERS, LAUNCHERS
from depgap.static.node.workspace import Workspace, lerna_members, workspace_of
from depgap.static.shipping import is_foreign
from depgap.static.source_cache import SourceCache

_KNOWN_TOOLCHAINS = Names("node/commands", "known-toolchains")
_HANDS_OVER = Names("node/commands", "hands-over")
_BUILDS_NO_CODE = Names("node/commands", "builds-no-code")


@dataclass(frozen=True)
class Layout:
    project: Project
    manifest: Manifest
    workspace: Workspace
    lock: Lock | None
    scripts: list[Script]
    configurations: list[Configuration]
    local: LocalFiles
    shipped: ShippedScripts

    @property
    def sources(self) -> SourceCache[Scan]:
        return node_sources(self.project.tree)

    @property
    def is_installed_by_others(self) -> bool:
        """Whether it is a published package, as opposed to an application that is started where it lies."""
        return self.manifest.is_published and not any(script.starts for script in self.scripts)

    @cached_property
    def is_library(self) -> bool:
        """As above, and plainly so: `npm init` gives any application a name and a version."""
        fields = ("files", "exports", "publishConfig", "peerDependencies", "types", "typings")
        data, project = self.manifest.data, self.project
        if not self.is_installed_by_others:
            return False
        if any(field in data for field in fields) or paths.named(project.files, [project.path], [".npmignore"]):
            return True
        return bool(data.get("keywords") and data.get("repository")) and self.only_exports

    @cached_property
    def is_a_part(self) -> bool:
        """Whether it lies in another project, outside any workspace, with no way of its own to be started or served.

        Builds put such parts together in ways that no manifest shows, as with a desktop application and its plug-ins.
        """
        above, calls = self.workspace.above, [call for one in self.scripts for call in one.calls]
        if not above or self.workspace.members or self.manifest.commands:
            return False
        if any(member.path == self.manifest.path for one in above for member in lerna_members(self.project, one)):
            return False
        is_started = any(one.starts or _runs_a_server(one) for one in self.scripts)
        is_started = is_started and all(call.program != "electron" for call in calls)
        return not is_started and not any(is_front_end(call) and call.program not in BUNDLERS for call in calls)

    @cached_property
    def unknown_tool(self) -> str:
        """The program that builds or starts the project, if it may load packages or answer for names in its own way."""
        own = self.manifest.scripts

        def counts(call: Call) -> bool:
            if call.program in _HANDS_OVER or call.program in _BUILDS_NO_CODE:
                return False
            # `yarn NAME` is mostly a script, here or in a member.
            return not call.fetched or (call.program not in own and any(call.program in n for n in self.manifest.names))

        def is_known(call: Call) -> bool:
            if call.program in _KNOWN_TOOLCHAINS:
                return not any("node_modules/" in word for word in call.arguments[:1])
            file = self.local.file_at(paths.join(self.project.path, call.program)) if "/" in call.program else None
            return bool(file and is_source(self.project.tree, file))

        for name in [name for name in ("build", "start") if name in own] or ("dev", "develop", "serve", "compile"):
            calls = list(filter(counts, calls_of(name, self.scripts)))
            if calls and not any(map(is_known, calls)):
                return calls[-1].arguments[0] if calls[-1].program in _KNOWN_TOOLCHAINS else calls[-1].program
        return ""

    @property
    def only_exports(self) -> bool:
        """Whether its main module exports something and starts no server."""
        main = self.local.file_at(paths.join(self.manifest.folder, self.manifest.string("main") or "index.js"))
        code = self.sources[main].code if main and main.endswith(SCRIPTS) else b""
        return bool(re.search(rb"(?m)^(?:module\.)?exports?\b", code)) and b".listen(" not in code

    def has_dev_packages(self, file: str) -> bool:
        """Whether the development packages are installed whenever this file's imports are resolved."""
        if self.shipped.is_built_in(file):
            return True
        name, others = self.manifest.name, (self.workspace.root, *self.workspace.members)
        scopes = {
            claim.scope for other in others if name in other.names for claim in other.claims if claim.name == name
        }
        # A private member that the others list only for development, such as their shared test settings.
        is_for_others = scopes == {"dev"} or (
            not scopes and bool(self.workspace.members) and "exports" in self.manifest.data
        )
        return is_for_others and not self.manifest.is_published and not any(one.starts for one in self.scripts)


def layout_of(project: Project, entry_files: Sequence[str] = ()) -> Layout:
    path = (*project.manifests, paths.join(project.path, "package.json"))[0]
    manifest = read_manifest(project.tree, path) if project.manifests else Manifest(path)
    workspace = workspace_of(project, manifest)
    scripts = read_scripts(project, manifest)
    found = find_tool_files(manifest, project.files)
    tool_files = {file: tool for file, tool in found.items() if not is_foreign(file, project.path)}
    configurations = read_configurations(project.tree, manifest, tool_files)
    local = LocalFiles(project, manifest, configurations)
    shipped = ShippedScripts(project, workspace, manifest, scripts, local, tool_files, entry_files)
    lock = lock_of(project.tree, workspace.root)
    return Layout(project, manifest, workspace, lock, scripts, configurations, local, shipped)


def _runs_a_server(script: Script) -> bool:
    """As `"dev": "nodemon server.js"` does, which is all that many new back ends have."""
    words = (word for call in script.calls if call.program in LAUNCHERS for word in call.arguments)
    stems = {paths.name_of(word).partition(".")[0] for word in words}
    return script.name in ("dev", "serve", "server") and not stems.isdisjoint(("server", "app", "index", "main"))
