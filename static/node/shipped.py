"""Which files are shipped, and which of those a bundler takes into its output."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.graph import reachable
from depgap.static.knowledge.tables import Names
from depgap.static.memo import per_instance
from depgap.static.model.project import Project
from depgap.static.node import tools
from depgap.static.node.bundlers import called_bundlers
from depgap.static.node.file_kinds import FileKinds, is_named_as_a_test
from depgap.static.node.local import LocalFiles
from depgap.static.node.manifest import Manifest, strings_in
from depgap.static.node.scripts import Script, is_build_name
from depgap.static.node.sources import COMPONENTS, SCRIPTS, STYLES, is_source, node_sources
from depgap.static.node.specifiers import package_of
from depgap.static.node.workspace import Workspace
from depgap.static.shipping import SCRATCH_SCRIPT, kinds_above
from depgap.static.text import text_or_nothing

_TOOLING_SCRIPT = re.compile(
    r"(pre|post)?(lint|format|release|publish|version|deploy|docs?|gen|generate|codegen|pack|check|update|bench|size)\b"
    r"|prepare|prepublishOnly"
)
_SERVICE_SCRIPT = re.compile(r"start|serve|prod|dev|work|cron|job|queue|consume|bot|api|migrat")
_FOR_DEVELOPMENT = re.compile(r"\bdev(elop(ment)?|[sS]erver)?\b[^/]*$")
_TASK_FILE = re.compile(r"(?i)\w+file\.\w+|\w+\.conf(ig)?\.\w+")
_SEED_FILE = re.compile(r"(^|[/.])seed(er)?s?[/.]")
_HOOKS = re.compile(r"\.husky/[\w-]+|\.\w+/(settings|hooks)\.json")
_SCRIPT_PATH = re.compile(r"""(?:[\s"']|\$\{?\w+\}?\\?"?/)([\w./-]{1,200}\.[cm]?[jt]s)\b""")
_RUNS_FILES = Names("node/commands", "runs-files")
_BUNDLING_APIS = Names("node/commands", "bundling-apis")
_DEVELOPMENT_AIDS = Names("node/packages", "development-aids")
_TEST_LIBRARIES = Names("node/packages", "test-libraries")


class ShippedScripts:
    def __init__(
        self,
        project: Project,
        workspace: Workspace,
        manifest: Manifest,
        scripts: Sequence[Script],
        local: LocalFiles,
        tool_files: Mapping[str, str],
        entry_files: Sequence[str] = (),
    ) -> None:
        self._project, self._workspace, self._manifest = project, workspace, manifest
        self._scripts, self._local, self.tool_files = scripts, local, tool_files
        self._sources, self.kinds = node_sources(project.tree), FileKinds(project)

        started = (path for script in scripts if script.starts for path in self._paths_run_by(script))
        self._started = [path for path in started if not self._serves_for_development(path)]
        self._started += [*entry_files, *(paths.join(project.path, path) for path in manifest.commands.values())]
        fields = (manifest.data.get(key) for key in ("main", "module", "exports", "source", "svelte"))
        self._public = [paths.join(project.path, path) for value in fields for path in strings_in(value)]
        # `npm init` takes any script at the top for `main`, even a tool's.
        self._public = [
            path for path in self._public if not (path in self.tool_files and _TASK_FILE.fullmatch(self._inside(path)))
        ]
        named = {self._file_for(path) for path in (*self._started, *self._public)}
        self._all = {file for file in project.files if file in named and "." not in paths.name_of(file)}
        self._all.update(file for file in project.files if is_source(project.tree, file))
        if not manifest.is_published:  # it exports helpers for its neighbours' tests, and for nobody else
            helpers = (self._file_for(path) for path in self._public if is_named_as_a_test(path))
            named -= set(helpers) - set(map(self._file_for, self._started))
        reached = self._reach(file for file in named if file)

        unreached = self._all - reached
        self.foreign = {
            file for file in unreached if self.kinds.is_foreign(file)
        }  # vendored or built: proves use, needs nothing
        self.files = sorted(file for file in self._all if file in reached or self.kinds.is_read(file))
        ordinary = {file for file in unreached - self.foreign if not self._is_non_production(file)}
        tooling = self._tooling(follow_imports=bool(reached))
        tooling |= self._test_helpers(unreached - ordinary - self.foreign) if reached else set()
        chosen = [file for file in self._all if paths.matches(file, project.settings.shipped)]
        self._shipped = reached | self._reach([*(ordinary - tooling), *chosen], reached)
        self.foreign -= set(chosen)
        if project.has_only_helpers and not self.lacks_its_source:
            self._shipped = self._reach(filter(self._is_program, unreached - self.foreign - tooling), self._shipped)

    def __contains__(self, file: str) -> bool:
        return file in self._shipped

    def answers_for(self, file: str) -> bool:
        """Whether the manifest must declare what it imports. Users' compilers read a committed build's declarations."""
        return file not in self.foreign or (file.endswith(".d.ts") and self._inside(file).startswith("dist/"))

    @property
    def lacks_its_source(self) -> bool:
        """Whether it was built from, or starts, code that is not here, as in a Python package's source archive."""
        scripts = {file for file in self._shipped - self.foreign if file.endswith((*SCRIPTS, *COMPONENTS))}
        if scripts:  # the commands may only launch a build
            are_launchers = bool(self._manifest.commands) and all(self._inside(f).startswith("bin/") for f in scripts)
            builds = (path for path in (*self._started, *self._public) if self.kinds.is_output(path))
            return are_launchers and any(not self._file_for(path) for path in builds)
        if any(
            file.endswith((".js", ".mjs", ".cjs")) for file in self._all - self._shipped if self.kinds.is_built(file)
        ):
            return True
        return any(path.endswith(SCRIPTS) for path in self._started)

    def is_built_in(self, file: str) -> bool:
        """Whether a build reads this file's imports, so that production need not install them."""
        if file.endswith((*STYLES, *COMPONENTS, ".html", ".mdx", ".graphql", ".gql")):
            return True
        return bool(self.bundlers) and file not in self._run_as_written

    @cached_property
    def loaded_unbuilt(self) -> set[str]:
        """What Node comes to from the files that the manifest names, with no build between."""
        run = (path for script in self._scripts for path in self._paths_run_by(script))
        files = map(self._local.file_at, (*self._started, *self._public, *run))
        return self._reach(file for file in files if file and not self.kinds.is_output(file))

    def named_by_manifest(self) -> list[str]:
        """The scripts that the manifest runs or publishes, wherever in the tree they lie."""
        run = (path for script in self._scripts for path in self._paths_run_by(script))
        files = map(self._file_for, (*self._started, *self._public, *run))
        return [file for file in files if file and file.endswith(SCRIPTS)]

    def run_by_chores(self) -> list[str]:
        """What only the scripts run whose names suggest no service, in a project that has other entry points."""
        services = (one for one in self._scripts if _SERVICE_SCRIPT.search(one.name) and not one.starts)
        by_services = (path for one in services for path in self._paths_run_by(one))
        served = (*self._started, *self._public, *(path for path in by_services if not _FOR_DEVELOPMENT.search(path)))
        run = {self._local.file_at(path) for script in self._scripts for path in self._paths_run_by(script)}
        return sorted(filter(None, run - set(map(self._file_for, served)))) if self._started or self._public else []

    @cached_property
    def main_files(self) -> list[str]:
        """What starting the project, or importing it by its name alone, loads first."""
        data = self._manifest.data
        exports = as_dict(data.get("exports"))
        main = exports.get(".") if any(key.startswith(".") for key in exports) else data.get("exports")
        fields = (main, data.get("main"), data.get("module"), data.get("source"), data.get("svelte"))
        public = (paths.join(self._project.path, path) for field in fields for path in strings_in(field))
        return [file for file in map(self._file_for, (*self._started, *public)) if file and file in self._shipped]

    @property
    def exported_globs(self) -> list[str]:
        return [path for path in self._public if "*" in path]

    def unimported(self) -> list[str]:
        """The shipped scripts that no other one imports."""
        scripts = [file for file in self.files if file in self._shipped and file.endswith(SCRIPTS)]
        imported = {target for file in self._shipped for target in self._imports(file) if target != file}
        return [file for file in scripts if file not in imported and not file.endswith(".d.ts")]

    @cached_property
    def bundlers(self) -> set[str]:
        found = called_bundlers(self._workspace, self._manifest, self._scripts)
        # A build script of the project's own, which calls a bundler's API.
        builders = [script for script in self._scripts if is_build_name(script.name)]
        files = [file for script in builders for file in map(self._local.file_at, self._paths_run_by(script)) if file]
        files += [file for file in self.tool_files if "file." in file]
        imported = {package_of(site.specifier) for file in self._reach(files) for site in self._sources[file].sites}
        return found | {name for name in imported if name and name in _BUNDLING_APIS}

    @cached_property
    def _run_as_written(self) -> set[str]:
        files = [self._local.file_at(path) for path in self._started]
        if not self.bundlers & tools.BUNDLERS:  # the bundler makes a front end, and something else compiles the server
            files += map(self._local.source_of, self._started)
        elif self._manifest.is_published and self._manifest.string("main") and "files" in self._manifest.data:
            main = paths.join(self._project.path, self._manifest.string("main"))
            files.append(main if main in self._all else None)
        return self._reach(file for file in files if file and not self.kinds.is_output(file))

    def _serves_for_development(self, path: str) -> bool:
        """Whether it is a helper such as scripts/dev.js, which starts a bundler or a watcher."""
        file = self._local.file_at(path)
        if not file or not file.endswith(SCRIPTS):
            return False
        if _FOR_DEVELOPMENT.search(self._inside(file)):
            return True
        programs = {call.program for script in self._scripts if script.starts for call in script.calls}
        if not kinds_above(file, self._project.path) and "electron" not in programs:
            return False
        names = (package_of(site.specifier) for site in self._sources[file].sites if not site.conditional)
        return any(name in _DEVELOPMENT_AIDS or name in _BUNDLING_APIS for name in names)

    def _file_for(self, path: str) -> str | None:
        """A committed build's source is read in its place."""
        file = self._local.file_at(path)
        return file if file and not self.kinds.is_output(file) else self._local.source_of(path) or file

    def _paths_run_by(self, script: Script) -> Iterator[str]:
        for call in script.calls:
            words = call.arguments if call.program in _RUNS_FILES else (call.program,) * ("/" in call.program)
            for flag, word in zip(("", *words), words, strict=False):
                if not word.startswith("-") and flag not in ("--watch", "-w", "--ignore", "--config", "--project"):
                    yield paths.join(self._project.path, word)

    def _tooling(self, follow_imports: bool) -> set[str]:
        """What only a tool or a development script runs. With no known entry point, it may import the product."""
        files = [*self.tool_files, *self._run_by_hooks()]
        tests: list[str | None] = []
        for script in self._scripts:
            run = map(self._local.file_at, self._paths_run_by(script))
            if is_build_name(script.name) or _TOOLING_SCRIPT.match(script.name):
                files += filter(None, run)
            elif script.name.startswith("test"):
                tests += run
        # A linter's rules, and what the program loads in development alone, never lead to an entry point.
        followed = [file for file in files if follow_imports or "lint" in paths.name_of(file)]
        for file in self._all:
            scan = self._sources[file]
            if any(self._local.resolve(site.specifier, file) for site in scan.candidates):  # spares parsing the rest
                sites = (site for site in scan.sites if site.development)
                followed += filter(None, (self._local.resolve(site.specifier, file) for site in sites))
        return {*files, *self._reach(followed), *filter(None, tests)}

    def _test_helpers(self, set_aside: Iterable[str]) -> set[str]:
        """What tests import or a chore runs, and needs a dev dependency. It is shipped if shipped code imports it."""
        for_development = (
            self._manifest.strings("devDependencies").keys() - self._manifest.strings("dependencies").keys()
        )
        if self.bundlers or not for_development:
            return set()
        imported = {target for file in set_aside for target in self._imports(file)}
        imported |= self._reach([*self.run_by_chores(), *filter(_SEED_FILE.search, self._all)])
        return {
            file
            for file in imported
            if any(
                package_of(one.specifier) in for_development and one.guard == "none"
                for one in self._sources[file].sites
            )
        }

    def _run_by_hooks(self) -> list[str]:
        """The scripts that the hooks of git or of a coding agent name."""
        project = self._project
        hooks = (file for file in project.files if _HOOKS.fullmatch(self._inside(file)))
        named = (path for file in hooks for path in _SCRIPT_PATH.findall(text_or_nothing(project.tree.root, file)))
        return [paths.join(project.path, path) for path in named]

    def _inside(self, file: str) -> str:
        return paths.relative(file, self._project.path)

    def _is_program(self, file: str) -> bool:
        """Whether only a folder such as dev/ sets it aside. A script that needs a dev dependency is a tool."""
        inside = self._inside(file)
        if set(kinds_above(inside)) != {"helpers"} or paths.is_hidden(inside):
            return False
        if is_named_as_a_test(file):
            return False
        for_development = self._manifest.strings("devDependencies")
        specifiers = (site.specifier for one in self._reach([file]) for site in self._sources[one].sites)
        return not any(_is_for_tests(one) or package_of(one) in for_development for one in specifiers)

    def is_test(self, file: str) -> bool:
        """Whether it is a test, or a mock or fixture of one."""
        return file not in self._shipped and not {"tests", "data"}.isdisjoint(kinds_above(file, self._project.path))

    def _is_non_production(self, file: str) -> bool:
        inside = self._inside(file)
        folder = paths.parent(inside)
        if self.kinds.is_set_aside(file) or (self._started and SCRATCH_SCRIPT.fullmatch(inside)):
            return True
        listed = tuple(strings_in(self._manifest.data.get("files")))
        if folder == "." and listed and self._manifest.is_published and not paths.matches(inside, listed):
            return file.endswith((".js", ".cjs", ".mjs"))
        return bool(self._sources[file].sites_if(_is_for_tests))

    @per_instance
    def _imports(self, file: str) -> list[str]:
        sites = self._sources[file].sites_if(lambda specifier: self._local.resolve(specifier, file))
        targets = (self._local.resolve(site.specifier, file) for site in sites if not site.development)
        return [target for target in targets if target in self._all and target]

    def _reach(self, roots: Iterable[str], known: Set[str] = frozenset()) -> set[str]:
        """The roots, all that they import, and `known`, whose imports are not followed again."""
        starts = (file for file in roots if file in self._all)
        return {*known, *reachable(starts, lambda file: () if file in known else self._imports(file))}


def _is_for_tests(specifier: str) -> bool:
    names = (package_of(specifier), specifier.partition("/")[0])
    return specifier == "node:test" or not _TEST_LIBRARIES.isdisjoint(names)
