"""What a project's Dockerfile or deploy workflow installs, and what it then runs with only that."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.docker_image import DockerImage, Place, images_of, sources_of
from depgap.static.formats.shell_script import ShellCommand, unwrapped
from depgap.static.graph import reachable
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim, Import, Location
from depgap.static.node.calls import Call, calls_in
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.install_commands import InstallCommand, read_install
from depgap.static.node.layout import Layout
from depgap.static.node.managers import MANAGERS
from depgap.static.node.scripts import INSTALL_SCRIPTS, OWN_INSTALL_SCRIPTS
from depgap.static.text import text_or_nothing
from depgap.static.workflows import deploy_commands

_OMITS_DEV = re.compile(r" (?:--omit[= ]dev|--only[= ]prod\w*|--prod(?:uction)?(?:=true)?|-P)(?: |$)")
_INCLUDES_DEV = re.compile(r" (?:--(?:include|also)[= ]dev|--prod(?:uction)?[= ]false|--dev|--save-dev|-D)")
_WITH_NPM_6 = re.compile(r"(?im)^FROM \S*node:(?:\d|1[0-4])\b")
_SKIPS_SCRIPTS = re.compile(r"(?i)ignore.scripts|pkg delete|(?:pkg set|set-script) \S*prepare")


def with_deployment(analysis: Analysis, layout: Layout, catalog: NodeCatalog) -> Analysis:
    tree = layout.project.tree
    for image in images_of(layout.project):
        installs = _Installs(image.file, image.text, layout, catalog)
        has_dev = _follow_image(image, installs)
        if installs.first:
            keeps_dev = has_dev and not layout.is_installed_by_others
            return replace(installs.added_to(analysis), deploys_development=installs.first if keeps_dev else None)
    for file, commands in deploy_commands(tree, "npm"):
        installs = _Installs(file, text_or_nothing(tree.root, file), layout, catalog)
        installs.follow((command, [("/", ".")]) for command in commands)
        if installs.first:
            return installs.added_to(analysis)
    return analysis


def _follow_image(image: DockerImage, installs: "_Installs") -> bool | None:
    """Whether the image ends with the dev dependencies. None when that cannot be told."""
    has_dev: dict[str, bool | None] = {}
    workdirs = {stage.name: stage.workdir for stage in image.stages}
    for number, stage in enumerate(image.stages):
        if any(stage is used for used in image.used_stages):
            borrowed = [
                has_dev.get(earlier)
                for earlier, source, _ in stage.copies
                if earlier
                and (source.rstrip("/").endswith("node_modules") or paths.join(source) == workdirs.get(earlier))
            ]
            has_dev[stage.name] = has_dev[str(number)] = installs.follow(image.commands([stage]), borrowed)
    final = image.final
    if has_dev.get(final.name) is False and (argv := final.argv):
        for command in unwrapped(ShellCommand(argv, (final.command_line,) * len(argv), {}, final.workdir)):
            installs.run_without_dev(command, image.places(final))
    return has_dev.get(final.name)


class _Installs:
    """Follows one file's commands."""

    def __init__(self, file: str, text: str, layout: Layout, catalog: NodeCatalog) -> None:
        self._file, self._layout, self._catalog = file, layout, catalog
        self._skips_scripts = bool(_SKIPS_SCRIPTS.search(text))
        # npm 6 leaves `prepare` out of an install for production.
        self._install_scripts = INSTALL_SCRIPTS if _WITH_NPM_6.search(text) else OWN_INSTALL_SCRIPTS
        self.first: Location | None = None
        self._literal: dict[str, tuple[Location, bool]] = {}  # where it is named, and whether for the whole machine
        self._without_dev: list[tuple[Call, Location]] = []

    def follow(
        self, commands: Iterable[tuple[ShellCommand, list[Place]]], borrowed: Sequence[bool | None] = ()
    ) -> bool | None:
        """Whether the dev dependencies are there at the end. `borrowed` says so of each node_modules that is copied."""
        has_dev = borrowed[-1] if borrowed else None
        for command, places in commands:
            line, at = " ".join(command.words), Location(self._file, command.lines[0])
            if not (install := read_install(command.words)):
                if has_dev is False:
                    self.run_without_dev(command, places)
            elif install.is_global:
                self._note_literals(command, install)
            elif self._is_ours(command, places):
                self.first = self.first or at
                self._note_literals(command, install)
                is_unsure = command.is_conditional or (borrowed and "prune" not in line)
                has_dev = None if is_unsure else _installs_dev(command)
                skips_scripts = install.packages or "prune" in line or self._skips_scripts
                runs_scripts = command.program == "npm" and not skips_scripts
                if has_dev is False and runs_scripts and not command.may_fail:
                    self._note_calls(self._in_scripts(self._install_scripts), at)
        return has_dev

    def run_without_dev(self, command: ShellCommand, places: list[Place]) -> None:
        if self._is_ours(command, places) and not (command.is_conditional or command.may_fail):
            self._note_calls(list(calls_in(" ".join(command.words))), Location(self._file, command.lines[0]))

    def added_to(self, analysis: Analysis) -> Analysis:
        scripts = (self._layout.manifest.path, "Procfile")
        runtime = {claim.name for claim in analysis.claims if claim.scope != "dev"}
        claims = list(analysis.claims)
        for name, (at, is_global) in self._literal.items():
            sites = [site for site in analysis.imports if site.package == name and site.shipped]
            # A global package gives its commands, and cannot be imported.
            is_met = not is_global or all(site.location.path.endswith(scripts) for site in sites)
            claims += [Claim(name, "runtime", at)] if sites and is_met and name not in runtime else []
        lacking = dict(self._lacking(runtime))
        hint = "install the dev dependencies before {}, or move {} to dependencies"
        return replace(
            analysis,
            claims=tuple(claims),
            imports=(*analysis.imports, *(Import(name, at, "declared", name) for name, at in lacking.items())),
            hints={**{name: hint.format(at, name) for name, at in lacking.items()}, **analysis.hints},
        )

    def _lacking(self, runtime: set[str]) -> Iterator[tuple[str, Location]]:
        """The development packages whose commands are run without them."""

        def brought(name: str) -> list[str]:
            package = self._catalog.get(name)
            return [*(need.name for need in package.requires or ()), *package.backends]

        present = reachable(sorted({*runtime, *self._literal}), brought) if self._without_dev else {}
        for call, at in self._without_dev:
            if not call.fetched and call.program not in (*MANAGERS, "node"):
                providers = self._catalog.providers(call.program, self._layout.manifest.names)
                if providers and not any(name in present for name in providers):
                    yield providers[0], at

    def _is_ours(self, command: ShellCommand, places: list[Place]) -> bool:
        if command.option("--prefix", "-C", "--cwd", "--dir"):
            return False
        folders = [
            paths.parent(source) for at, source in places if "*" in source and paths.parent(at) == command.folder
        ]
        manifests = sources_of(places, paths.join(command.folder, "package.json"))
        return self._layout.manifest.path in manifests or self._layout.project.path in folders

    def _note_literals(self, command: ShellCommand, install: InstallCommand) -> None:
        for name, number in install.packages.items():
            self._literal.setdefault(name, (Location(self._file, command.lines[number]), install.is_global))

    def _note_calls(self, calls: list[Call], at: Location) -> None:
        followed: set[str] = set()
        for call in calls:  # the list grows
            if (script := call.script) and script not in followed:
                followed.add(script)
                calls += self._in_scripts((f"pre{script}", script, f"post{script}"))
            self._without_dev.append((call, at))

    def _in_scripts(self, names: Sequence[str]) -> list[Call]:
        """A script that allows for a failure, or has a condition, is left alone."""
        lines = (self._layout.manifest.scripts.get(name, "") for name in names)
        return [call for line in lines if not re.search(r"\|\||\bif\b|\btest |\[ ", line) for call in calls_in(line)]


def _installs_dev(command: ShellCommand) -> bool | None:
    line = " ".join(command.words)
    if _INCLUDES_DEV.search(line):
        return True
    if _OMITS_DEV.search(line):
        return False
    variables = {name.upper(): value for name, value in command.variables.items()}
    if "$" in command.words or any(
        re.fullmatch(r"(?:NPM_CONFIG|YARN)_(?:PRODUCTION|OMIT|INCLUDE)", name) for name in variables
    ):
        return None
    if variables.get("NODE_ENV") == "production":
        return False if command.program == "npm" else None  # the others go by it only in some versions
    return True
