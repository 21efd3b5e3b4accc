"""How surely a project loads each of its shipped files, going by its own imports from its entry points."""

import json
import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property

from depgap.static import paths
from depgap.static.command_files import commands_above, holds_commands
from depgap.static.graph import reachable
from depgap.static.grouping import grouped
from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.memo import per_instance
from depgap.static.node.descriptor import BROWSER_FOLDERS
from depgap.static.node.layout import Layout
from depgap.static.node.scanner.sites import Scan, Site
from depgap.static.node.sources import COMPONENTS, SCRIPTS, STYLES
from depgap.static.node.specifiers import is_built_in, package_of
from depgap.static.text import MEGABYTE, text_or_nothing

_BY_CONVENTION = Lookup("node/entries", "loaded-by-convention")
_PASSED_OVER = Lookup("node/entries", "passed-over-by-convention")
_USUAL_ENTRIES = Names("node/entries", "usual-entries")
_FOLDER_LOADERS = Names("node/entries", "folder-loaders")
_STARTS_NOTHING = Names("node/entries", "starts-nothing")
_COMPUTED = [
    re.compile(start + rb"""\(\s*(?:[\w$]|`[^`]*\$\{|['"][^'"\n]*['"]\s*\+)""") for start in (b"require", b"import")
]
_BUNDLES_A_FOLDER = re.compile(rb"require\.context\(|import\.meta\.glob")
_STARTS_A_WORKER = re.compile(rb"(?:Worker|fork)\([^\n]{1,200}")
# What stands before an import that is a statement of its file, and not of a block in it.
_AT_THE_TOP = re.compile(
    rb"(?!if\b|for\b|while\b|else\b|try\b|function\b)[\w$][\w$ .,:={}(]*require\(|[^(]*(?:from|import) *"
)
_WORD_OF_A_PATH = re.compile(rb"""(?<=['"`/])[\w.-]+(?=['"`/])""")
_OWN_FOLDER = re.compile(
    rb"""__dirname\s*[,)]\s*(?![\s'"`])|(?:__dirname\s*\+\s*['"]|\$\{__dirname\}|['"`]\.)/?['"`$*]"""
)
_FOLDER_ARGUMENT = re.compile(
    rb"""\((?<!require\()(?<!import\()(?:__dirname *[,+] *['"]/?|['"](?=\./))([\w./-]+)['"]\)"""
)
_FILE_SUFFIX = re.compile(rb"\.(?:[cm]?[jt]sx?|s?css|less|vue|coffee)\b")
_PATH = re.compile(rb"^[\w./-]*")
_EXPORTS = re.compile(rb"(?m)^[ \t]*(?:export\s|define\()|\bexports\b")
_RUNS_ITSELF = re.compile(rb"\A#!|require\.main|import\.meta\.main|process\.argv|\.listen\(")
_SERVES = re.compile(rb"\b(?:app|server)\.listen\(")
_RUNS_NOTHING = re.compile(r"(?m)^[ \t]*(?:#|//|COPY |ADD ).*")
_SETTINGS = (".json", ".yml", ".yaml", ".toml")
_DEEPEST_START = 2  # folders


class Loading(IntEnum):
    NEVER = 0  # as far as can be seen
    GUARDED = 1  # the program goes on without it, or it is for another platform or for development
    CONDITIONAL = 2
    DEFERRED = 3  # by a function, or as one of a folder's files
    ALWAYS = 4


def loading_at(site: Site) -> Loading:
    if site.guard != "none" or site.development:
        return Loading.GUARDED
    return Loading.CONDITIONAL if site.conditional else Loading.DEFERRED if site.deferred else Loading.ALWAYS


class ScriptReach:
    """It is asked only about files that import what is not declared for run time, so all of its work is lazy."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._shipped, self._sources = layout, layout.shipped, layout.sources
        self._folder = layout.project.path

    def in_production(self, file: str) -> Loading:
        """From what the manifest or the deployment starts or exports."""
        return Loading.ALWAYS if file in self._at_once else self._in_production.get(file, Loading.NEVER)

    def in_any_way(self, file: str) -> Loading:
        """From those, and from whatever else a person, a browser or a tool may start."""
        return Loading.ALWAYS if file in self._at_once else self._in_any_way.get(file, Loading.NEVER)

    def is_loaded_at_once(self, file: str) -> bool:
        """Whether plain imports lead to it from an entry point."""
        return file in self._at_once

    def is_shown_to_load(self, file: str) -> bool:
        """Whether a chain with no guess and no condition in it leads to the file from something that is run."""
        return file in self._at_once or file in self._shown

    @property
    def knows_entries(self) -> bool:
        return bool(self._entries)

    @cached_property
    def _files(self) -> list[str]:
        return [file for file in self._shipped.files if file in self._shipped]

    @cached_property
    def _entries(self) -> dict[str, Loading]:
        """Users who import a package's main module need not import its others."""
        shipped, manifest = self._shipped, self._layout.manifest
        found = {file: Loading.DEFERRED for file in shipped.named_by_manifest() if file in shipped}
        found |= {file: Loading.CONDITIONAL for file in shipped.run_by_chores() if file in shipped}
        found |= dict.fromkeys(shipped.main_files, Loading.ALWAYS)
        hosts = (host for host in _BY_CONVENTION if host in manifest.names or host == "*")
        globs = tuple(glob for host in hosts for glob in _BY_CONVENTION[host])
        passed_over = tuple(glob for host in _PASSED_OVER if host in manifest.names for glob in _PASSED_OVER[host])
        style_globs = tuple(glob for glob in globs if "style" in glob)  # a stylesheet among routes is no route
        for file in self._files:
            inside = paths.relative(file, self._folder)
            is_usual = not shipped.main_files and inside.partition(".")[0] in _USUAL_ENTRIES
            is_route = paths.matches(inside, style_globs if file.endswith(STYLES) else globs)
            if is_usual or (is_route and not self._layout.is_library and not paths.matches(inside, passed_over)):
                found[file] = Loading.ALWAYS
            elif paths.matches(file, (*shipped.exported_globs, *self._layout.project.settings.shipped)):
                found.setdefault(file, Loading.DEFERRED)
        return found

    @cached_property
    def _at_once(self) -> dict[str, None]:
        """What plain imports lead to, which takes no parsing."""
        starts = (file for file, loading in self._entries.items() if loading is Loading.ALWAYS)
        return reachable(starts, self._plain_imports)

    @cached_property
    def _shown(self) -> dict[str, None]:
        def targets(file: str) -> Iterator[str]:
            yield from (target for target, step in self._import_steps(file) if step >= Loading.DEFERRED)
            code = self._sources[file].code
            if _BUNDLES_A_FOLDER.search(code) or (_lists_a_folder(code) and _computes_an_import(code)):
                yield from self._in_folders(file)
            for worker in _STARTS_A_WORKER.findall(code):
                yield from self._named_by(file, worker)

        return reachable(self._starts, targets)

    def _plain_imports(self, file: str) -> Iterator[str]:
        scan = self._sources[file]
        for site in scan.certain:
            target = self._layout.local.resolve(site.specifier, file)
            if target and target in self._shipped and site.guard == "none" and _is_plain(scan, site):
                yield target

    @cached_property
    def run_by_images(self) -> list[str]:
        project = self._layout.project
        deploying = (*filter(holds_commands, project.files), *commands_above(project))
        images = (file for file in deploying if "erfile" in file or "compose" in file)
        return list(self._named_in(file for file in images if not self._shipped.kinds.is_set_aside(file)))

    @cached_property
    def _starts(self) -> dict[str, Loading]:
        bundled = self._bundlers_entries() if self._shipped.bundlers else ()
        # A plug-in's manifest lists the files that its host loads. `files` only says what is packed.
        manifest = self._layout.manifest
        fields = json.dumps([value for key, value in manifest.data.items() if key != "files"])
        listed = self._named_by(manifest.path, fields.encode()) if self._layout.is_library else ()
        starts = dict.fromkeys(listed, Loading.DEFERRED) | dict.fromkeys(
            (*self.run_by_images, *bundled), Loading.ALWAYS
        )
        return starts | self._entries

    def _bundlers_entries(self) -> Iterator[str]:
        yield from self._named_in(self._shipped.tool_files)
        for configuration in self._layout.configurations:
            # webpack's entries need no suffix.
            entries = (value.text for value in configuration.values if "entry" in value.names and not value.is_key)
            files = (self._layout.local.file_at(paths.join(self._folder, entry)) for entry in entries)
            yield from (file for file in files if file and file in self._shipped)

    @cached_property
    def _in_production(self) -> dict[str, Loading]:
        return self._spread(self._starts)

    @cached_property
    def _in_any_way(self) -> dict[str, Loading]:
        project = self._layout.project
        imported = {target for file in self._files for target, _ in self._imports(file)}
        settings = [file for file in project.files if holds_commands(file) or file.endswith(_SETTINGS)]
        settings = [file for file in settings if "lock" not in file and not self._shipped.kinds.is_set_aside(file)]
        starts = [*self._named_in((*settings, *self._shipped.tool_files))]
        starts += [file for file in self._files if file not in imported and self._may_start(file)]
        return self._spread(self._in_production | dict.fromkeys(starts, Loading.ALWAYS))

    @cached_property
    def _has_page(self) -> bool:
        return any(file.endswith(".html") and any(self._imports(file)) for file in self._files)

    def _may_start(self, file: str) -> bool:
        """Whether it looks like a program or a page. Those lie near the top, and copied libraries deep down."""
        folders = paths.relative(file, self._folder).split("/")[:-1]
        if len(folders) > _DEEPEST_START:
            return not self._entries and file.endswith(SCRIPTS) and bool(_SERVES.search(self._sources[file].code))
        if file.endswith((*STYLES, ".html")):  # a preprocessor may be given a whole folder
            return file.endswith(".html") or not self._shipped.bundlers
        if self._is_served(file):
            return False
        may_be_source = not self._shipped.bundlers or folders[:1] in ([], ["src"])
        if _stem(file) == "main" or (may_be_source and not self._entries and not self._has_page):
            return True
        if self._shipped.bundlers and folders == ["src"] and (self._entries or self._has_page):
            return False  # a bundler's source runs only if the bundle takes it in
        code = self._sources[file].code
        is_module = file.endswith(COMPONENTS) or (_EXPORTS.search(code) and not _RUNS_ITSELF.search(code))
        return len(folders) < _DEEPEST_START and not is_module

    def _is_served(self, path: str) -> bool:
        """Whether browsers get it as it is."""
        parts = paths.relative(path, self._folder).split("/")
        return not BROWSER_FOLDERS.isdisjoint(parts) and not self._shipped.bundlers

    def _spread(self, starts: dict[str, Loading]) -> dict[str, Loading]:
        """A file loads as surely as the weakest step of the best way to it."""
        found: dict[str, Loading] = {}
        waiting = {loading: [file for file in starts if starts[file] is loading] for loading in reversed(Loading)}
        for loading, queue in waiting.items():
            for file in queue:  # the list grows
                if file not in found:
                    found[file] = loading
                    for target, step in self._steps(file):
                        waiting[min(loading, step)].append(target)
        return found

    @per_instance
    def _import_steps(self, file: str) -> list[tuple[str, Loading]]:
        return [(target, self._step(file, site, target)) for target, site in self._imports(file)]

    @per_instance
    def _steps(self, file: str) -> list[tuple[str, Loading]]:
        scan = self._sources[file]
        steps = list(self._import_steps(file))
        if file.endswith((*SCRIPTS, *COMPONENTS)) or "." not in paths.name_of(file):
            steps += [(one, Loading.DEFERRED) for one in (*self._named_by(file, scan.code), *self._passed_on(file))]
            if _lists_a_folder(scan.code):
                steps += [(target, Loading.DEFERRED) for target in self._in_folders(file)]
            elif _computes_an_import(scan.code):
                steps += [(target, Loading.CONDITIONAL) for target in self._in_folders(file)]
        return steps

    def _step(self, file: str, site: Site, target: str) -> Loading:
        scan = self._sources[file]
        if site.guard == "typing":
            return Loading.NEVER
        if target in self._at_once or not file.endswith(SCRIPTS) or _is_plain(scan, site):
            return Loading.ALWAYS
        from depgap.static.node.scanner.guards import places_of

        return max(map(loading_at, places_of(scan, site)), default=Loading.NEVER)

    def _imports(self, file: str) -> Iterator[tuple[str, Site]]:
        """An import that leads nowhere may go through an alias, and so to any file of that name."""
        layout = self._layout
        for site in self._sources[file].sites:
            if target := layout.local.resolve(site.specifier, file):
                yield from [(target, site)] if target in self._shipped else ()
            elif not is_built_in(site.specifier) and package_of(site.specifier) not in layout.manifest.names:
                yield from ((one, site) for one in self._fitting(site.specifier) if one != file)

    @per_instance
    def _fitting(self, specifier: str) -> list[str]:
        """The files of that name, and among those the ones whose path ends most like it."""
        alike = self._by_stem.get(_stem(specifier), [])
        parts = [*specifier.split("/")[:-1], _stem(specifier)]
        for start in range(len(parts) - 1):
            tail = re.compile(rf"(?:^|/){re.escape('/'.join(parts[start:]))}(?:/index)?\.\w+$")
            if found := list(filter(tail.search, alike)):
                return found
        return alike

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = grouped(self._files, _stem)
        for file in tuple(found.get("index", ())):  # a folder may be named index too
            found.setdefault(paths.name_of(paths.parent(file)), []).append(file)
        return found

    def _named_in(self, files: Iterable[str]) -> Iterator[str]:
        for file in (one for one in files if paths.name_of(one) not in _STARTS_NOTHING):
            text = text_or_nothing(self._layout.project.tree.root, file, MEGABYTE)
            yield from self._named_by(file, _RUNS_NOTHING.sub("", text).encode())

    def _named_by(self, file: str, text: bytes) -> Iterator[str]:
        """The files that it names and does not import, such as a worker, a child process or a bundler's entry."""
        ends = (suffix.start() for suffix in _FILE_SUFFIX.finditer(text))
        written = {text[max(end - 80, 0) : end][::-1] for end in ends}
        named = {_PATH.findall(backwards)[0][::-1].decode() for backwards in written}
        is_script = file.endswith((*SCRIPTS, *COMPONENTS))
        imported = {_stem(site.specifier) for site in self._sources[file].sites} if named and is_script else ()
        for path in named:
            alike = self._by_stem.get(_stem(path), []) if _stem(path) not in imported else []
            folder = paths.name_of(paths.parent(path))
            in_folder = [one for one in alike if paths.name_of(paths.parent(one)) == folder]
            served = paths.join(self._folder, f"public/{_stem(path)}.js")
            if not in_folder and paths.holds(self._layout.project.files, served):
                alike = [one for one in alike if one == served]  # the address leads there, and not to a source file
            # The path may be that of a build's output, or be joined from parts.
            yield from in_folder or sorted(alike, key=lambda one: one.count("/"))[: 1 if len(alike) > 2 else 2]

    def _passed_on(self, file: str) -> Iterator[str]:
        """The files of a folder whose path it hands to a function, which may load them all."""
        for path in _FOLDER_ARGUMENT.findall(self._sources[file].code):
            for folder in {paths.join(base, path.decode()) for base in (paths.parent(file), self._folder)}:
                is_inner = folder != self._folder and paths.is_within(folder, self._folder)
                is_served = self._is_served(folder)
                if is_inner and not is_served:
                    yield from paths.beneath(self._files, folder)

    def _in_folders(self, file: str) -> Iterator[str]:
        """The files of the folders that a loader names, beside it or beside a folder above it."""
        code = self._sources[file].code
        words = {word.decode() for word in _WORD_OF_A_PATH.findall(code) if word.strip(b".")}
        bases = [folder for folder in paths.ancestors(file) if paths.is_within(folder, self._folder)]

        def named_in(folder: str) -> list[str]:
            return [inner for inner in self._subfolders.get(folder, ()) if paths.name_of(inner) in words]

        for folder in reachable(bases, named_in):
            # The last folder of a path may be listed in depth. One on the way there, only for its own files.
            if folder not in bases and not named_in(folder):
                yield from paths.beneath(self._files, folder)
            elif folder != self._folder and paths.name_of(folder) in words - {"src"}:
                yield from (one for one in paths.beneath(self._files, folder) if paths.parent(one) == folder)
        if _OWN_FOLDER.search(code):
            yield from paths.beneath(self._files, paths.parent(file))

    @cached_property
    def _subfolders(self) -> dict[str, list[str]]:
        folders = {folder for parent in set(map(paths.parent, self._files)) for folder in paths.upwards(parent)}
        return grouped(sorted(folders - {"."}), paths.parent)


def _lists_a_folder(code: bytes) -> bool:
    return any(sign.encode() in code for sign in _FOLDER_LOADERS)


def _computes_an_import(code: bytes) -> bool:
    return any(pattern.search(code) for pattern in _COMPUTED)


def _is_plain(scan: Scan, site: Site) -> bool:
    if site in scan.opening:
        return True
    at = scan.code.find(site.specifier.encode())
    start = scan.code.rfind(b"\n", 0, max(at, 0)) + 1
    before = scan.code[start : at - 1] if 0 < at < start + 200 else b""
    return (
        not before.lstrip().startswith((b"/", b"*")) and b"type " not in before and bool(_AT_THE_TOP.fullmatch(before))
    )


def _stem(path: str) -> str:
    return re.sub(
        r"(\.d)?\.([cm]?[jt]sx?|s[ac]ss|css|less|styl|vue|svelte|astro|coffee)$", "", paths.name_of(path)
    ).lstrip("_")
