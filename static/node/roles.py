"""What the rest of the project says about an import that nothing in its file guards.

A missing package is an error only where its file is seen to load, and nothing else could answer for the name.
"""

import re
from functools import cached_property
from typing import NamedTuple

from depgap.static import paths
from depgap.static.intent import HABIT, is_left_to_users, is_named_for
from depgap.static.knowledge.tables import Names
from depgap.static.memo import per_tree
from depgap.static.model.project import Tree
from depgap.static.model.records import Guard
from depgap.static.node.calls import calls_in
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.layout import Layout
from depgap.static.node.manifest import Manifest
from depgap.static.node.reach import Loading, ScriptReach, loading_at
from depgap.static.node.scanner.sites import Site
from depgap.static.node.scripts import START_SCRIPTS, calls_of
from depgap.static.node.sources import SCRIPTS
from depgap.static.node.specifiers import is_built_in, package_of
from depgap.static.node.suppliers import OtherSuppliers
from depgap.static.node.tools import COMPILING_PRELOADS, FRONT_ENDS
from depgap.static.node.type_checks import TypeChecks
from depgap.static.node.well_known import PLAIN_LIBRARIES, is_well_known
from depgap.static.node.workspace import users_of
from depgap.static.text import text_or_nothing

_DEVELOPMENT_AIDS = Names("node/packages", "development-aids")
_DEVELOPMENT_TOOLS = Names("node/packages", "development-tools")
_BUNDLING_APIS = Names("node/commands", "bundling-apis")
_KEEPS_IMPORTS = Names("node/commands", "keeps-imports")
_BUILDS_NO_CODE = Names("node/commands", "builds-no-code")
_PACKS_FOR_DEPLOYMENT = Names("node/packages", "packs-for-deployment")
_HOST_SETTINGS = (".npmrc", "app.json", "nixpacks.toml")
_KEEPS_DEV = r"(?im)^include *= *dev|(?:^|NPM_CONFIG_|YARN_)production\W+(?:value\W+)?false"
_SCAFFOLD = r"(?:assets|blueprints?|boilerplates?|scaffolds?|skeletons?|starters?|stubs)/"
_SMALL_TREE = 30  # scripts


class Role(NamedTuple):
    guard: Guard = "none"
    doubt: str = ""


class ScriptRoles:
    def __init__(self, layout: Layout, catalog: NodeCatalog) -> None:
        self._layout, self._catalog = layout, catalog
        self._reach, self.type_checks = ScriptReach(layout), TypeChecks(layout)
        self._suppliers = OtherSuppliers(layout, self._reach)
        manifests = (layout.manifest, *layout.workspace.above)
        self._for_development = {name for manifest in manifests for name in manifest.strings("devDependencies")}

    def of(self, file: str, site: Site, name: str) -> Role:
        """For a package that is no run-time dependency."""
        layout = self._layout
        if layout.manifest.is_optional_peer(name):  # npm needs no entry in peerDependencies for that
            return Role("choice")
        if supplier := self._suppliers.of(site.specifier, name, file):
            return Role("hosted", supplier)
        is_scaffold = layout.manifest.commands and re.match(_SCAFFOLD, paths.relative(file, layout.project.path))
        if is_scaffold and not self._reach.is_loaded_at_once(file):
            return Role("aside", "it may be a template that the command copies")
        if layout.unknown_tool and file not in layout.shipped.loaded_unbuilt and not self._is_surely_absent(name):
            return Role("hosted", f"{layout.unknown_tool} may supply it or build it in")
        if name in self._for_development:
            return self._of_development_package(file, site, name)
        if (host := self._catalog.framework_api({name}).get(name)) in self._for_development and layout.has_dev_packages(
            file
        ):
            return Role("hosted", f"{host} documents it as part of its API")
        reached = self._reach.in_production(file)
        if min(reached, loading_at(site)) is Loading.ALWAYS:
            return Role()
        # People run an application's other scripts too. A package's users, and a build's tools, have no such way in.
        has_other_ways = not (self._is_for_users and self._reach.knows_entries) and name not in _DEVELOPMENT_TOOLS
        loading = self._reach.in_any_way(file) if has_other_ways else reached
        fails_the_build = self.type_checks.fails_without(site.specifier, file)
        if loading <= Loading.GUARDED and not (has_other_ways and fails_the_build):
            return _unsure(loading)
        if name in self._catalog.brought_in:
            return Role()
        if reached < Loading.DEFERRED and not is_well_known(name) and not fails_the_build:
            return Role("aside", "it is little known, and production is not seen to load the file")
        if layout.is_library and min(loading, loading_at(site)) is Loading.CONDITIONAL:
            return Role("choice")
        if reached < Loading.ALWAYS and is_left_to_users(layout.project, name, layout.manifest.names):
            return Role("choice")
        if self._says_to_install(file, name) or (self._is_for_users and self._is_optional(file, site, name)):
            return Role("choice")
        return Role()

    def _is_surely_absent(self, name: str) -> bool:
        """Whether it is a plain library that nothing installs, and that no add-on is named after."""
        has_add_on = any(name in declared for declared in self._layout.manifest.names)
        return name in PLAIN_LIBRARIES and not has_add_on and name not in self._catalog.brought_in

    def _of_development_package(self, file: str, site: Site, name: str) -> Role:
        """The authors put it there, so any condition on the way to it is taken as meant."""
        if site.deferred and name in _DEVELOPMENT_AIDS:
            return Role("debug")
        has_own_start = not self._layout.manifest.scripts.keys().isdisjoint(START_SCRIPTS[1:])
        if site.specifier in COMPILING_PRELOADS and has_own_start:
            return Role("hosted", "production has a start script of its own, for the compiled code")
        if self._has_unknown_build and file not in self._layout.shipped.loaded_unbuilt:
            return Role("hosted", "the project's build may take it in")
        if setting := self._keeps_development:
            return Role("hosted", f"{setting} has production install those too")
        if packer := min(self._layout.manifest.names & _PACKS_FOR_DEPLOYMENT, default=None):
            return Role("hosted", f"{packer} takes it in")
        if not self._has_production:
            return Role("hosted", "nothing publishes the project or starts it for production")
        loading = min(self._reach.in_production(file), loading_at(site))
        if self._layout.is_library and Loading.NEVER < loading < Loading.ALWAYS:
            return Role("choice")
        return _unsure(loading) if loading < Loading.DEFERRED else Role()

    @cached_property
    def _keeps_development(self) -> str | None:
        """The file whose setting makes a host's install of an application keep the dev dependencies."""
        project = self._layout.project
        files = () if self._layout.is_library else paths.named(project.files, [project.path], _HOST_SETTINGS)
        return next((file for file in files if re.search(_KEEPS_DEV, text_or_nothing(project.tree.root, file))), None)

    @cached_property
    def _has_production(self) -> bool:
        """Whether the project is started, deployed or used in a way that may leave out its dev dependencies."""
        layout = self._layout
        if _is_small(layout.project.tree) or layout.is_library or self._reach.run_by_images:
            return True
        if starting := [script for script in layout.scripts if script.starts]:
            has_own_start = any(script.name in START_SCRIPTS[1:] for script in starting)
            return has_own_start or not any(script.is_said_to_be_for_development for script in starting)
        if layout.workspace.root is not layout.manifest and not layout.manifest.is_published:
            return any(map(_runs_unbundled, users_of(layout.manifest, layout.workspace)))
        return bool(layout.shipped.main_files)

    @cached_property
    def _has_unknown_build(self) -> bool:
        """Whether it is built, and by neither a bundler that is seen nor a compiler that leaves imports as they are."""
        layout = self._layout
        builds = (one.name for one in layout.scripts if one.name.partition(":")[0] in ("build", "compile"))
        programs = {call.program for name in builds for call in calls_of(name, layout.scripts)}
        programs = {program for program in programs if program not in _BUILDS_NO_CODE}
        has_tasks = any("file." in file or tool in _BUNDLING_APIS for file, tool in layout.shipped.tool_files.items())
        if layout.shipped.bundlers:
            return False
        if has_tasks and not layout.manifest.names.isdisjoint(_BUNDLING_APIS):
            return True
        return bool(programs) and programs.isdisjoint(_KEEPS_IMPORTS)

    def doubt_about(self, file: str, is_flood: bool = False) -> str:
        """All but the smallest trees hold files that nothing runs, so a guess that one loads is not enough there."""
        if (_is_small(self._layout.project.tree) and not is_flood) or self._reach.is_shown_to_load(file):
            return ""
        return "no chain of imports leads to the file from an entry point or a script"

    def _is_optional(self, file: str, site: Site, name: str) -> bool:
        """Whether something shows that the authors know that users may lack the package."""
        project = self._layout.project
        return (
            is_named_for(paths.relative(file, project.path), (name.partition("/")[0],))
            or name.partition("/")[0] in self._tried
            or (site.deferred and self._defers_by_habit)
            or is_left_to_users(project, name)
        )

    def _says_to_install(self, file: str, name: str) -> bool:
        """Whether a comment or a message in the file does."""
        advice = rf"(?i)(?:\binstall|\bnpm |yarn add|\brequires)[^\n]{{0,80}}(?<![\w/-]){re.escape(name)}(?![\w-])"
        return re.search(advice.encode(), self._layout.sources[file].code) is not None

    @cached_property
    def _is_for_users(self) -> bool:
        layout = self._layout
        is_command = layout.manifest.is_published and bool(layout.manifest.commands)
        return layout.is_library or is_command

    @cached_property
    def _tried(self) -> set[str]:
        """The packages, or their scopes, that shipped code somewhere expects to be absent."""
        return {name.partition("/")[0] for name, site in self._sites if site.guard in ("fallback", "raises")}

    @cached_property
    def _defers_by_habit(self) -> bool:
        deferred = {name for name, site in self._sites if site.deferred}
        return len(deferred - self._layout.manifest.strings("dependencies").keys()) >= HABIT

    @cached_property
    def _sites(self) -> list[tuple[str, Site]]:
        """Where shipped code names a package."""
        layout = self._layout
        sites = (site for file in layout.shipped.files if file in layout.shipped for site in layout.sources[file].sites)
        return [(name, site) for site in sites if (name := package_of(site.specifier)) and not is_built_in(name)]


@per_tree
def _is_small(tree: Tree) -> bool:
    return sum(file.endswith(SCRIPTS) for file in tree.files) <= _SMALL_TREE


def _runs_unbundled(member: Manifest) -> bool:
    starts = (call for name in START_SCRIPTS for call in calls_in(member.scripts.get(name, "")))
    return bool(member.commands) or any(call.program not in FRONT_ENDS for call in starts)


def _unsure(loading: Loading) -> Role:
    return (
        Role("aside") if loading is Loading.NEVER else Role("choice", "it is loaded only under a condition or a guard")
    )
