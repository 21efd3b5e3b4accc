"""How a Node project is built and started, best guess first."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.knowledge.tables import Names
from depgap.static.model.findings import Finding
from depgap.static.model.records import Location
from depgap.static.node import tools
from depgap.static.node.calls import Call, calls_in
from depgap.static.node.layout import Layout
from depgap.static.node.managers import MANAGERS
from depgap.static.node.manifest import strings_in
from depgap.static.node.scripts import is_front_end
from depgap.static.node.sources import SCRIPTS, TYPESCRIPT, node_sources
from depgap.static.text import text_or_nothing
from depgap.static.wording import some
from depgap.tracer.ecosystems.containers import ContainerCommand
from depgap.tracer.ecosystems.job import PROBES
from depgap.tracer.ecosystems.node import bun
from depgap.tracer.ecosystems.node.start import Start, as_production
from depgap.tracer.ecosystems.start_files import StartCommand, absent_file, as_entry, start_commands
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import Entry

_CONVENTIONAL = ("server", "app", "index", "main", "bot", "cli")
_FOLDERS = (".", "src", "server", "source")
_PACKAGERS = Names("node/commands", "packagers")
_ENDINGS = ("", ".js", ".ts", ".json", "/index.js", "/index.ts")
_USES_THE_PAGE = re.compile(
    rb"\bdocument\.(getElement|querySelector|body|createElement|addEventListener)|\bwindow\.(addEventListener|onload)"
    rb"|customElements\.define|\.\$?mount\(['\"]#"
)
_RUNS_IN_NODE = re.compile(
    rb"puppeteer|playwright|jsdom|\.listen\(|process\.argv|['\"](node:|fs['\"])|typeof (document|window)"
)
_PM2_SETTINGS = re.compile(r"\bpm2(?:-runtime)? (?:start )?([\w./-]+\.(?:json|ya?ml|config\.c?js))(?!\S)[^&;|]*")
_PM2_SCRIPT = re.compile(r"""\bscript["']?\s*:\s*["']?([\w./-]+\.[cm]?[jt]s)\b""")
_LATER_SCRIPTS = ("serve", "server", "dev", "develop")


def loader(function: str, runtime: str = "node") -> tuple[str, ...]:
    """The start of a command that loads the modules named after it."""
    return (runtime, "-e", f"require('{PROBES}/node/import_modules.cjs').{function}(name => import(name))", "--")


@dataclass(frozen=True, slots=True)
class Candidate:
    entry: Entry
    start: Start
    location: Location | None = None  # of the start script, where an absent file earns a warning


class Entries:
    def __init__(
        self,
        layout: Layout,
        command: Sequence[str],
        for_tests: bool = False,
        contained: Iterable[ContainerCommand] = (),
        manager: str = "npm",
    ) -> None:
        self._contained, self._manager = contained, manager
        self._layout, self._manifest, self._folder = layout, layout.manifest, layout.project.path
        self._runtime = "bun" if bun.is_runtime(layout) else "node"
        self._keeps_launcher = bool(layout.local.compiler(self._folder).options.get("emitDecoratorMetadata"))
        self._candidates: Sequence[Candidate | Finding] = (
            list(self._test_suite()) if for_tests else [self._given(command)] if command else list(self._discovered())
        )

    @property
    def uses_bun(self) -> bool:
        lines = (one.start.line for one in self._candidates if isinstance(one, Candidate))
        return self._runtime == "bun" or any(call.program == "bun" for line in lines for call in calls_in(line))

    @property
    def build(self) -> str | None:
        """The command line that builds the project."""
        starts = (one.start for one in self._candidates if isinstance(one, Candidate) and not one.entry.image)
        first = next(starts, Start())
        programs = {call.program for call in calls_in(self._manifest.scripts.get("build", ""))}
        if programs and programs.isdisjoint(_PACKAGERS) and not self._absent_builder():
            return "npm run build"
        if first.builds:
            return " && ".join(first.builds)
        if first.front_end and first.front_end != "parcel":
            return tools.FRONT_ENDS[first.front_end].build
        return "npm run compile" if "compile" in self._manifest.scripts and not first.line else None

    def _absent_builder(self) -> Finding | None:
        """As with a start script, a build script that only runs a file which is not there is passed over."""
        named = re.fullmatch(r"node ([\w./-]+)", self._manifest.scripts.get("build", ""))
        if not named or "node_modules" in named[1] or "prebuild" in self._manifest.scripts:
            return None
        if self._layout.local.file_at(paths.join(self._folder, named[1])):
            return None
        place = self._manifest.locate("scripts", "build")
        return absent_file(StartCommand((), "", "", "the build script", place), named[1])

    @property
    def needs_dev(self) -> bool:
        chosen, _ = self._choose(lambda path: self._layout.local.file_at(path) is not None)
        return self.build is not None or bool(chosen and chosen.start.needs_dev)

    def choose_in(self, copy: Path) -> tuple[Candidate | None, list[Finding]]:
        """Among the files that the install and the build have left in the room's copy."""
        return self._choose(partial(_is_in, copy))

    def fallback_in(self, copy: Path) -> list[Entry]:
        """For a container's command that turns out to need its image. It has to do with the same install."""
        found, _ = self._choose(partial(_is_in, copy), with_containers=False)
        start = found.start if found else Start()
        is_plain = not (start.front_end or start.host or start.needs_dev or start.needs_tsx)
        return [found.entry] if found and is_plain else []

    def _choose(
        self, exists: Callable[[str], bool], with_containers: bool = True
    ) -> tuple[Candidate | None, list[Finding]]:
        """The first whose files are there, and a warning for each start script that was passed over."""
        warnings: list[Finding] = []
        for candidate in self._candidates:
            if isinstance(candidate, Finding):
                warnings.append(candidate)
                continue
            if candidate.entry.image and not with_containers:
                continue
            absent = [name for name in candidate.start.files if not exists(paths.join(self._folder, name))]
            if not absent or candidate.entry.given:
                return candidate, [*warnings, *filter(None, [self._absent_builder()])]
            if candidate.location and not warnings:
                named = StartCommand((), "", "", candidate.entry.reason, candidate.location)
                warnings.append(absent_file(named, absent[0]))
        return None, warnings

    def _given(self, command: Sequence[str]) -> Candidate:
        named = (self._layout.local.file_at(paths.join(self._folder, word)) for word in command if "." in word)
        files = tuple(file for file in named if file and file.endswith(SCRIPTS))
        return Candidate(Entry(tuple(command), "the given command", shlex.join(command), files, given=True), Start())

    def _test_suite(self) -> Iterator[Candidate]:
        line = self._manifest.scripts.get("test", "")
        if line.strip() and "no test specified" not in line:
            # CI keeps test runners from watching.
            argv = ("env", "CI=true", self._manager, "run", "test")
            yield Candidate(Entry(argv, "the test script", line, given=True, purpose="test"), Start())

    def _discovered(self) -> Iterator[Candidate | Finding]:
        manifest = self._manifest
        others = list(start_commands(self._layout.project))
        for command in others:
            if command.location.line:
                yield self._from_line(command.text, command.reason, command.location)
        yield from filter(None, map(self._from_container, self._contained))
        for name in ("start:prod", "start:production", "start"):
            yield from self._from_script(name)
        for command in others:
            if not command.location.line:
                entry = as_entry(command, self._layout.project)
                yield entry if isinstance(entry, Finding) else Candidate(entry, Start())
        if "vscode" in as_dict(manifest.data.get("engines")):
            yield Candidate(Entry((), "an extension", ""), Start(host="VS Code"))
        for name, path in manifest.commands.items():
            yield from self._from_path(path, f"the command {name}")
        yield from self._library()
        if self._is_built_front_end():
            yield from self._conventional(("server",))
            yield Candidate(Entry((), "a front end", ""), Start(front_end="build"))
        if main := manifest.string("main"):
            yield from self._from_path(main, "`main` in package.json")
        if self._runtime == "bun" and (module := manifest.string("module")):
            yield from self._from_path(module, "`module` in package.json")
        yield from self._conventional(_CONVENTIONAL)
        for name in _LATER_SCRIPTS:
            yield from self._from_script(name)
        unimported = self._layout.shipped.unimported()
        at_top = [file for file in unimported if paths.parent(file) == self._folder] or unimported
        if len(at_top) == 1:
            yield from self._from_path(paths.relative(at_top[0], self._folder), "the only script")

    def _is_built_front_end(self) -> bool:
        calls = [call for name in ("build", "dev") for call in calls_in(self._manifest.scripts.get(name, ""))]
        has_page = any(file.endswith(".html") for file in self._layout.project.files)
        if "build" not in self._manifest.scripts:
            return False
        if any(is_front_end(call) and (has_page or call.program != "webpack") for call in calls):
            return True
        # Any other tool may build one too. What would be started then is written for a browser.
        others = (*self._from_path(self._main, ""), *self._conventional(_CONVENTIONAL))
        files = [file for one in others for file in one.entry.files] or self._layout.shipped.unimported()
        sources = node_sources(self._layout.project.tree)
        return any(_is_for_a_browser(sources[file].code) for file in files[:1])

    def _from_container(self, command: ContainerCommand) -> Candidate | None:
        """A command for development, or for another member of the workspace, is left to the other rules."""
        project, (_, *arguments) = self._layout.project, command.process.argv
        call = Call(command.program, tuple(arguments))
        if command.program in MANAGERS and call.script in self._manifest.scripts:
            is_whole = arguments[-1] == call.script and len(arguments) <= 2
            if (
                not is_whole
                or self._folder not in command.folders[:1]
                or not re.search("start|serve|prod", arguments[-1])
            ):
                return None
            found = next(self._from_script(arguments[-1]), None)
            entry = command.entry(project, (), (), self._folder)
        else:
            is_known = command.program in ("node", "bun", *tools.LAUNCHERS)
            named = as_production(shlex.join((command.program, *arguments)), self._manifest).files if is_known else ()
            if not named or not (file := next(filter(self._is_own, command.sources_of(named[0])), None)):
                return None
            folder = next((one for one in command.folders if paths.is_within(file, one)), self._folder)
            position = arguments.index(named[0]) if named[0] in arguments else len(arguments)
            head = (command.program, *arguments[:position])
            found = self._from_line(shlex.join((*head, paths.relative(file, self._folder))), command.reason)
            launch = as_production(shlex.join((*head, paths.relative(file, folder))), self._manifest)
            entry = command.entry(project, shlex.split(launch.line), arguments[position + 1 :], folder)
            found = replace(found, entry=replace(entry, files=found.entry.files))
        if not found or found.start.needs_dev or found.start.front_end or found.start.host:
            return None
        return replace(found, entry=replace(found.entry, reason=command.reason, image=entry.image), location=None)

    def _is_own(self, file: str) -> bool:
        is_here = paths.nearest_above(file, {self._folder, *self._layout.project.neighbours}) == self._folder
        return is_here and not paths.is_hidden(file.removeprefix(self._folder + "/")) and "node_modules/" not in file

    def _from_script(self, name: str) -> Iterator[Candidate]:
        scripts = self._manifest.scripts
        if scripts.get(name, "").strip():
            line = " && ".join(filter(None, (scripts.get(f"pre{name}"), scripts[name])))
            candidate = self._from_line(line, f"the {name} script", self._manifest.locate("scripts", name))
            if candidate.start.line:
                yield candidate

    def _from_line(self, line: str, reason: str, location: Location | None = None) -> Candidate:
        start = as_production(line, self._manifest, self._keeps_launcher)
        if (plain := _PM2_SETTINGS.sub(self._first_app, start.line)) != start.line:
            start = replace(as_production(plain, self._manifest, self._keeps_launcher), builds=start.builds)
        start.files = tuple(self._main if name in (".", "./") else name for name in start.files)
        if re.search(r"\bcd\s|\$", start.line):
            start.files = ()
        local, places = self._layout.local, [paths.join(self._folder, name) for name in start.files]
        files = tuple(filter(None, (local.file_at(place) or local.source_of(place) for place in places)))
        if start.needs_dev and not start.front_end:
            reason += ", with the dev dependencies that its launcher needs"
        is_simple = not re.search(r"[&|;<>$`*()~\n]|^\w+=", start.line) and start.line.count('"') % 2 == 0
        argv = _words(start.line) if is_simple else None
        return Candidate(Entry(argv or ("sh", "-c", start.line), reason, start.line, files), start, location)

    def _first_app(self, command: re.Match[str]) -> str:
        """pm2 would restart a crashed app without end, and keep its error in a log of its own."""
        project, file = self._layout.project, paths.join(self._folder, command[1])
        text = text_or_nothing(project.tree.root, file) if file in project.tree.files else ""
        script = _PM2_SCRIPT.search(text)
        return f"node {script[1]}" if script and not re.search(r"\bcwd\b", text) else command[0]

    @property
    def _main(self) -> str:
        return self._manifest.string("main") or "index.js"

    def _from_path(self, path: str, reason: str) -> Iterator[Candidate]:
        local, place = self._layout.local, paths.join(self._folder, path)
        file = local.file_at(place)
        if not path.endswith((*TYPESCRIPT, ".jsx", ".json", ".css", ".html")):
            yield self._from_line(f"{self._runtime} {shlex.quote(paths.join(path))}", reason)
        source = file or local.source_of(place)
        if source and source.endswith((*TYPESCRIPT, ".jsx")) and not source.endswith(".d.ts"):
            if self._runtime == "bun":
                yield self._from_line(f"bun {shlex.quote(paths.relative(source, self._folder))}", reason)
                return
            can_keep = self._keeps_launcher and "ts-node" in self._manifest.names
            line = f"ts-node {shlex.quote(paths.relative(source, self._folder))}"
            start = as_production(line, self._manifest, can_keep)
            yield replace(self._from_line(start.line, reason), start=start)

    def _conventional(self, names: Sequence[str]) -> Iterator[Candidate]:
        for folder in _FOLDERS:
            for name in names:
                file = self._layout.local.file_at(paths.join(self._folder, folder, name))
                if file and file.endswith(SCRIPTS) and file in self._layout.shipped:
                    yield from self._from_path(paths.relative(file, self._folder), "a conventional name")

    def _library(self) -> Iterator[Candidate]:
        exports, name = self._manifest.data.get("exports"), self._manifest.name
        by_subpath = exports if any(key.startswith(".") for key in as_dict(exports)) else {".": exports}
        targets = {subpath: _target(value) for subpath, value in as_dict(by_subpath).items() if "*" not in subpath}
        public = {subpath: path for subpath, path in targets.items() if path.endswith((".js", ".cjs", ".mjs"))}
        # The other modules may need optional peers, which a user installs only for them.
        if "." in public and "peerDependenciesMeta" in self._manifest.data:
            public = {".": public["."]}
        if name and public:
            modules = [name + subpath[1:] for subpath in public]
            shown = f"import {some(modules, 3)}"
            entry = Entry((*loader("all", self._runtime), *modules), "a library", shown, shallow=True, library=True)
            yield Candidate(entry, Start(files=tuple(public.values())[:1]))


def _is_in(copy: Path, path: str) -> bool:
    return any(untrusted.is_file(copy, path + ending) for ending in _ENDINGS)


def _is_for_a_browser(code: bytes) -> bool:
    return bool(_USES_THE_PAGE.search(code)) and not _RUNS_IN_NODE.search(code)


def _target(conditions: object) -> str:
    """The file of an export that Node would choose."""
    if isinstance(conditions, dict):
        chosen = (value for key, value in conditions.items() if key in ("node", "require", "import", "default"))
        return next(filter(None, map(_target, chosen)), "")
    return next(strings_in(conditions), "")


def _words(line: str) -> tuple[str, ...] | None:
    try:
        return tuple(shlex.split(line))
    except ValueError:
        return None
