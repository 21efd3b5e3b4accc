"""What a project's Dockerfile installs, and what it then runs with only that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.docker_image import DockerImage, Place, images_of, sources_of
from depgap.static.formats.dockerfile import BuildStage
from depgap.static.formats.shell_script import ShellCommand, unwrapped
from depgap.static.graph import reachable
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim, Import, Location
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.layout import Layout
from depgap.static.node.shell import Call, calls_in
from depgap.static.node.specifiers import package_of

_INSTALL = re.compile(
    r"(?:npm|pnpm|yarn) (?:-\S+ )*(?:ci|install|i|add|global add|prune|workspaces focus)(?: |$)|yarn(?: -\S+)*$"
)
_OMITS_DEV = re.compile(r" (?:--omit[= ]dev|--only[= ]prod\w*|--prod(?:uction)?(?:=true)?|-P)(?: |$)")
_INCLUDES_DEV = re.compile(r" (?:--(?:include|also)[= ]dev|--prod(?:uction)?[= ]false|--dev|--save-dev|-D)")
_TAKE_A_VALUE = (
    "--omit",
    "--include",
    "--only",
    "--prefix",
    "--registry",
    "--cache",
    "--loglevel",
    "--filter",
    "--network-timeout",
)
_RUN_BY_INSTALL = ("preinstall", "install", "postinstall", "prepare")


def with_deployment(analysis: Analysis, layout: Layout, catalog: NodeCatalog) -> Analysis:
    for image in images_of(layout.project):
        if (deployment := _NodeImage(image, layout, catalog)).installs:
            return deployment.added_to(analysis)
    return analysis


class _NodeImage:
    def __init__(self, image: DockerImage, layout: Layout, catalog: NodeCatalog) -> None:
        self._image, self._layout, self._catalog = image, layout, catalog
        self.installs: Location | None = None
        self._literal: dict[str, tuple[Location, bool]] = {}  # where it is named, and whether for the whole machine
        self._without_dev: list[tuple[Call, Location]] = []  # what is run while the dev dependencies are absent
        self._has_dev: dict[str, bool | None] = {}  # by stage, at its end; None when that cannot be told
        for number, stage in enumerate(image.stages):
            if any(stage is used for used in image.used_stages):
                self._has_dev[stage.name] = self._has_dev[str(number)] = self._follow(stage)

    def added_to(self, analysis: Analysis) -> Analysis:
        manifest = self._layout.manifest
        runtime = {claim.name for claim in analysis.claims if claim.scope != "dev"}
        claims = list(analysis.claims)
        for name, (at, is_global) in self._literal.items():
            sites = [site for site in analysis.imports if site.package == name and site.shipped]
            # A global package gives its commands, and cannot be imported.
            is_met = not is_global or all(site.location.path.endswith((manifest.path, "Procfile")) for site in sites)
            claims += [Claim(name, "runtime", at)] if sites and is_met and name not in runtime else []
        lacking = dict(self._lacking(runtime))
        hint = "install the dev dependencies before {}, or move {} to dependencies"
        keeps_dev = self._has_dev.get(self._image.final.name) and not self._layout.is_installed_by_others
        return replace(
            analysis,
            claims=tuple(claims),
            imports=(*analysis.imports, *(Import(name, at, "declared", name) for name, at in lacking.items())),
            hints={**{name: hint.format(at, name) for name, at in lacking.items()}, **analysis.hints},
            deploys_development=self.installs if keeps_dev else None,
        )

    def _lacking(self, runtime: set[str]) -> Iterator[tuple[str, Location]]:
        """The development packages whose commands it runs without them."""

        def brought(name: str) -> Iterator[str]:
            package = self._catalog.get(name)
            return iter((*(need.name for need in package.requires or ()), *package.backends))

        present = reachable(sorted({*runtime, *self._literal}), brought) if self._without_dev else {}
        for call, at in self._without_dev:
            providers = [] if call.fetched else self._catalog.providers(call.program, self._layout.manifest.names)
            if (
                providers
                and not any(name in present for name in providers)
                and call.program not in ("npm", "pnpm", "yarn", "node")
            ):
                yield providers[0], at

    def _follow(self, stage: BuildStage) -> bool | None:
        """Whether the stage ends with the dev dependencies."""
        borrowed = [
            self._has_dev.get(copied.stage)
            for copied in stage.copies
            if copied.stage
            and (copied.source.rstrip("/").endswith("node_modules") or self._holds_modules(copied.stage, copied.source))
        ]
        has_dev = borrowed[-1] if borrowed else None
        for command, places in self._image.commands([stage]):
            line, at = " ".join(command.words), Location(self._image.file, command.lines[0])
            is_ours = self._is_ours(command.folder, places) and not command.option("--prefix", "-C", "--cwd", "--dir")
            if install := _INSTALL.match(line):
                is_global = bool(re.search(r" (?:-g|--global|global|--location=global)\b", line))
                named = self._note_literals(command, len(install[0].split()), is_global) if is_ours or is_global else []
                if is_ours and not is_global:
                    self.installs = self.installs or at
                    has_dev = (
                        None if command.is_conditional or (borrowed and "prune" not in line) else _installs_dev(command)
                    )
                    is_quiet = named or "--ignore-scripts" in line or "prune" in line or self._skips_scripts()
                    if has_dev is False and command.program == "npm" and not is_quiet:
                        self._note_calls(self._in_scripts(_RUN_BY_INSTALL), at)
            elif is_ours and has_dev is False and not command.is_conditional and "||" not in self._step_text(stage, at):
                self._note_calls(list(calls_in(line)), at)
        if stage is self._image.final and has_dev is False and (argv := (*stage.entrypoint, *stage.cmd)):
            for command in unwrapped(ShellCommand(argv, (stage.command_line,) * len(argv), {}, stage.workdir)):
                if self._is_ours(command.folder, self._image.places(stage)):
                    self._note_calls(
                        list(calls_in(" ".join(command.words))), Location(self._image.file, stage.command_line)
                    )
        return has_dev

    def _holds_modules(self, stage: str, source: str) -> bool:
        return any(one.name == stage and paths.join(source) == one.workdir for one in self._image.stages)

    def _is_ours(self, folder: str, places: list[Place]) -> bool:
        return self._layout.manifest.path in sources_of(places, paths.join(folder, "package.json")) or any(
            paths.parent(at) == folder and "*" in source and paths.parent(source) == self._layout.project.path
            for at, source in places
        )

    def _skips_scripts(self) -> bool:
        return (
            re.search(r"(?i)ignore.scripts|pkg delete|(?:pkg set|set-script) \S*prepare", self._image.text) is not None
        )

    @staticmethod
    def _step_text(stage: BuildStage, at: Location) -> str:
        return next(
            (step.instruction.text for step in reversed(stage.steps) if step.instruction.starts[0][1] <= at.line), ""
        )

    def _note_literals(self, command: ShellCommand, start: int, is_global: bool) -> list[str]:
        names = []
        for before, word, line in zip(
            command.words[start - 1 :], command.words[start:], command.lines[start:], strict=False
        ):
            if (
                word[:1] not in "-."
                and before not in _TAKE_A_VALUE
                and (name := package_of(re.sub(r"(?<=.)@.*", "", word)))
            ):
                names.append(name)
                self._literal.setdefault(name, (Location(self._image.file, line), is_global))
        return names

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
