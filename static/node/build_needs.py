"""What a fresh checkout must have before its install scripts and its build can start."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from depgap.static import paths
from depgap.static.command_files import commands_above, holds_commands
from depgap.static.graph import reachable
from depgap.static.knowledge.selections import Selections
from depgap.static.knowledge.tables import Lookup, Names, Records, Strings
from depgap.static.model.records import Implied, Import, Location
from depgap.static.node import tools
from depgap.static.node.calls import Call
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.layout import Layout
from depgap.static.node.roles import ScriptRoles
from depgap.static.node.scripts import Script
from depgap.static.node.sources import COMPONENTS, SCRIPTS
from depgap.static.text import text_or_nothing


class BuildApi(NamedTuple):
    pattern: str
    unless: str


class SettingsReader(NamedTuple):
    package: str
    host: str  # the tool whose settings must name it
    majors: Strings


_BUILD_APIS = Records("node/commands", "build-apis", BuildApi)
_READERS = Records("node/settings", "read-by-a-plug-in", SettingsReader)
_SWITCHES_OFF_SCRIPTS = Names("node/commands", "switches-off-install-scripts")
_AFTER_INSTALL = ("install", "postinstall", "prepare")
_BUILD = ("prebuild", "build", "postbuild", "heroku-postbuild", "vercel-build")
_MAY_FAIL = re.compile(r"\|\||\bif\b|\btest -|\[ |;")
_READS = Lookup("node/settings", "build-reads")
_BESIDE_THE_BUILD = Names("node/settings", "beside-the-build")
_INSTALLS_BY_NAME = re.compile(r"\b(?:npm|pnpm|yarn|bun) (?:-g |global )?(?:i|install|add) ([^\n&;|]+)")
_SELDOM_BROUGHT = Names("node/packages", "seldom-brought")
_LEAVES_STYLES = Names("node/commands", "without-preprocessors")
_BY_STYLESHEET = Selections("node/selects", "stylesheet")
_STYLE_BLOCK = re.compile(r"""<style\b[^<>]{0,200}\blang=['"](\w+)""")
_USUAL_NAME = re.compile(r"\.\w+rc(\.\w+)?|\w+[.-]config\.\w+|tsconfig\.json")


class BuildNeeds:
    def __init__(self, layout: Layout, catalog: NodeCatalog, roles: ScriptRoles) -> None:
        self._layout, self._catalog, self._manifest = layout, catalog, layout.manifest
        self._roles = roles
        self._calls = [call for script in self._run_by(_BUILD) for call in _calls_here(script)]
        self._calls += [build for call in self._calls for build in self._through_api(call)]

    def find(self, imports: Sequence[Import]) -> Iterator[Implied]:
        """A build has the dev dependencies too, so only a package that no section installs is reported."""
        for need in (*self._programs(), *self._in_settings(imports), *self._preprocessors()):
            if self._catalog.brought_in.isdisjoint(need.packages) and self._installed_otherwise.isdisjoint(
                need.packages
            ):
                yield replace(need, for_build=True)
        yield from self._programs_of_users()

    @cached_property
    def _installed_otherwise(self) -> set[str]:
        """Packages that another workspace member installs, or a command such as a Dockerfile's `npm install -g`."""
        project = self._layout.project
        names = {name for member in self._layout.workspace.members for name in (member.name, *member.names)}
        files = (*filter(holds_commands, project.files), *commands_above(project))
        for text in (*self._manifest.scripts.values(), *(text_or_nothing(project.tree.root, file) for file in files)):
            words = " ".join(_INSTALLS_BY_NAME.findall(text.replace("\\\n", " "))).split()
            names.update(re.sub(r"(?<=.)@.*", "", word) for word in words)
        return names

    def _through_api(self, call: Call) -> Iterator[Call]:
        """The builds that a script of the project's own starts."""
        files = (self._layout.local.file_at(paths.join(self._manifest.folder, word)) for word in call.arguments)
        for file in files:
            code = self._layout.sources[file].code if file and file.endswith(SCRIPTS) else b""
            for program, api in _BUILD_APIS.items() if code else ():
                is_usual = re.search(api.pattern.encode(), code) and not re.search(api.unless.encode(), code)
                yield from [Call(program)] if is_usual and program != call.program else ()

    def _run_by(self, names: Sequence[str]) -> list[Script]:
        """These scripts and the ones that they run, without those that go on after a failure."""
        lines = self._manifest.scripts
        scripts = {one.name: one for one in self._layout.scripts if one.location.path == self._manifest.path}
        scripts = {name: script for name, script in scripts.items() if not _MAY_FAIL.search(lines[name])}

        def called(name: str) -> list[str]:
            own = _calls_here(scripts[name]) if name in scripts else ()
            # An option may name another manifest.
            return [call.script for call in own if call.script and not any(word[:1] == "-" for word in call.arguments)]

        return [scripts[name] for name in reachable(names, called) if name in scripts]

    def _tools_run_by(self, names: Sequence[str]) -> Iterator[tuple[Script, Call]]:
        for script in self._run_by(names):
            for call in script.calls:
                if call.program in tools.PROVIDERS and not call.fetched:
                    yield script, call

    def _programs(self) -> Iterator[Implied]:
        for script, call in self._tools_run_by((*_AFTER_INSTALL, *_BUILD)):
            # A fork keeps the command, and mostly has it in its name.
            has_fork = "-" in call.program and any(call.program in name for name in self._manifest.names)
            if not has_fork and not self._catalog.providers(call.program, self._catalog.brought_in):
                reason = f"the {script.name} script runs {call.program}, and fails without it"
                yield Implied(tools.PROVIDERS[call.program], script.location, reason)

    def _programs_of_users(self) -> Iterator[Implied]:
        """A published package's install scripts run for its users, who get none of its development packages."""
        programs = (call.program for script in self._layout.scripts for call in script.calls)
        if self._layout.is_library and _SWITCHES_OFF_SCRIPTS.isdisjoint((*self._manifest.names, *programs)):
            for script, call in self._tools_run_by(("install", "postinstall")):
                reason = f"the {script.name} script runs {call.program} for everyone who installs this package"
                yield Implied(tools.PROVIDERS[call.program], script.location, reason)

    def _in_settings(self, imports: Sequence[Import]) -> Iterator[Implied]:
        files = self._settings_files()
        files.pop(self._manifest.path, None)  # settings that import it read its fields, and run none of its scripts
        for site in imports:
            is_loaded = site.origin == "missing" and site.guard == "none" and site.location.path in files
            if (
                is_loaded
                and site.package
                and not (self._may_be_passed_over(site.location) or self._may_come(site.package))
            ):
                reason = f"the build fails without it, since {files[site.location.path]} loads this file"
                yield Implied((site.package,), site.location, reason)

    def _may_come(self, name: str) -> bool:
        """Without a lock file, whether a declared package may install it. A preset installs its tool's plug-ins."""
        unknown = [one for one in self._manifest.names if self._catalog.get(one).known_from == "table"]
        tool = re.split(r"[/-]", name.lstrip("@"))[0]
        has_preset = any(tool in one and "preset" in one and "preset" not in name for one in unknown)
        return has_preset or (bool(unknown) and name not in _SELDOM_BROUGHT)

    def _may_be_passed_over(self, place: Location) -> bool:
        sites = [site for site in self._layout.sources[place.path].sites if site.line == place.line]
        if sites:
            return any(site.conditional or site.development for site in sites)
        values = (value for one in self._layout.configurations if one.path == place.path for value in one.values)
        return any(value.line == place.line and not _BESIDE_THE_BUILD.isdisjoint(value.keys) for value in values)

    def _settings_files(self) -> dict[str, str]:
        """The settings that the build surely reads, and the files that they import, each with its program."""
        layout, found = self._layout, dict[str, str]()
        for call in self._calls:
            given = {paths.join(self._manifest.folder, word.rpartition("=")[2]) for word in call.arguments}
            for tool in _READS.get(call.program, ()):
                own = {one.path for one in layout.configurations if one.tool == tool} - {self._manifest.path}
                usual = {file for file in own if _USUAL_NAME.fullmatch(paths.relative(file, self._manifest.folder))}
                # Of two files for one tool, it reads the first that it finds.
                chosen = own & given or (usual if len(usual) == 1 else ())
                if tool not in _READERS or self._is_plugged_in(_READERS[tool]):
                    found |= dict.fromkeys(reachable(chosen, self._imported_by), call.program)
        return found

    def _is_plugged_in(self, plugin: SettingsReader) -> bool:
        specs = (claim.spec for claim in self._manifest.claims if claim.name == plugin.package)
        is_in_range = any(major in plugin.majors for spec in specs for major in re.findall(r"^\W*(\d+)", spec))
        values = (value for one in self._layout.configurations if one.tool == plugin.host for value in one.values)
        return is_in_range and any(value.text == plugin.package for value in values)

    def _imported_by(self, file: str) -> list[str]:
        sites = (site for site in self._layout.sources[file].sites if site.guard == "none" and not site.conditional)
        return list(filter(None, (self._layout.local.resolve(site.specifier, file) for site in sites)))

    def _preprocessors(self) -> Iterator[Implied]:
        program = next((call.program for call in self._calls if call.program in _LEAVES_STYLES), None)
        for place, suffix in self._stylesheets() if program else ():
            if (packages := _BY_STYLESHEET.packages(suffix)) and self._catalog.brought_in.isdisjoint(packages):
                doubt = self._roles.doubt_about(place.path)
                yield Implied(tuple(packages), place, f"{program} needs it to compile {suffix}", doubt=doubt)

    def _stylesheets(self) -> Iterator[tuple[Location, str]]:
        layout = self._layout
        for file in filter(layout.shipped.__contains__, layout.shipped.files):
            if file.endswith(COMPONENTS):
                text = re.sub(
                    r"(?s)<!--.*?-->",
                    lambda found: "\n" * found[0].count("\n"),
                    text_or_nothing(layout.project.tree.root, file),
                )
                for block in _STYLE_BLOCK.finditer(text):
                    yield Location.in_text(file, text, block.start()), f".{block[1]}"
            for site in layout.sources[file].opening:
                yield Location(file, site.line), "." + site.specifier.rpartition(".")[2]


def _calls_here(script: Script) -> list[Call]:
    return list(takewhile(lambda call: call.program != "cd", script.calls))
