"""Walks a project's CMake files as CMake would, into every branch, noting which ones a default build takes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.cpp import debian_names
from depgap.static.cpp.cmake import conditions, requests
from depgap.static.cpp.cmake.assignments import Assignments
from depgap.static.cpp.cmake.frame import Frame
from depgap.static.cpp.cmake.syntax import Command, parse
from depgap.static.cpp.cmake.variables import ROOT, UNKNOWN, CmakeValue, Variables, Word
from depgap.static.cpp.dependencies import FOR_DEVELOPMENT, Build, BuildDependency, Reach
from depgap.static.cpp.descriptor import CMAKE, HEADERS, SOURCES
from depgap.static.cpp.flags import defined_names
from depgap.static.cpp.logic import Truth, all_of, negated
from depgap.static.cpp.package_lists import absent_submodules
from depgap.static.knowledge.tables import Lookup
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.shipping import non_production_kinds
from depgap.static.text import read_text, text_or_nothing

_MOST_WORK = 1_000_000  # commands and words; far beyond any honest project
_DEEPEST = 80
_DEFINING = ("add_definitions", "add_compile_definitions", "target_compile_definitions")
_NOT_COMPILING = ("install", "message", "add_custom_target", "add_custom_command", "source_group", "configure_file")
_LOOKING_UP = {"find_package": slice(1), "pkg_check_modules": slice(1, None)}  # with the words that name a library
_SET_BY_FINDING = Lookup("cpp/packages", "set-by-finding")
_SETS_ITS_FIRST = re.compile(r"get_\w+|find_(library|path|file|program)|try_compile|separate_arguments")


def read_cmake(project: Project, manifest: str, switched_on: Collection[str] = ()) -> Build:
    return _Walk(project, switched_on).read(manifest)


class _Walk:
    def __init__(self, project: Project, switched_on: Collection[str]) -> None:
        self._project, self._tree = project, project.tree
        self._build = Build()
        self._assignments = Assignments(self._build, project.tree.files, switched_on)
        self._parsed: dict[str, list[Command]] = {}
        self._routines: dict[str, tuple[str, Command]] = {}
        self._targets: set[str] = set()
        self._templates: dict[str, str] = {}  # by the name of the script that configure_file makes of each
        self._work = 0
        self._submodules = [one.source for one in absent_submodules(project) if one.source]
        scripts = (file for file in reversed(project.files) if file.endswith((".cmake", ".cmake.in")))
        self._scripts = {paths.name_of(file): file for file in scripts}

    def read(self, manifest: str) -> Build:
        folder, variables = paths.parent(manifest), Variables()
        for name, text in {**conditions.PLATFORM, "CMAKE_SOURCE_DIR": paths.join(ROOT, folder)}.items():
            variables.assign_text(name, text)
        frame = Frame(manifest, folder, variables, Variables(), Reach())
        self._assignments.option("BUILD_TESTING", "ON", frame)
        self._enter(folder, frame)
        build = self._build
        own = {"library": self._targets, "find_package": {build.name}}
        build.wants = [want for want in build.wants if want.name not in own.get(want.kind, ())]
        return build

    def _enter(self, folder: str, frame: Frame) -> None:
        variables = Variables(frame.variables)
        variables.assign_text("CMAKE_CURRENT_SOURCE_DIR", paths.join(ROOT, folder))
        reach = frame.reach.within(paths.relative(folder, self._project.path)) if frame.depth else frame.reach
        inner = replace(frame, folder=folder, variables=variables, outer=frame.variables, reach=reach)
        self._file(paths.join(folder, CMAKE), inner)

    def _file(self, path: str, frame: Frame) -> None:
        if path in frame.open:
            return
        if path not in self._parsed:
            if frame.depth and not paths.holds(self._tree.files, path):
                return
            try:
                self._build.texts[path] = read_text(self._tree.root, path)
                self._parsed[path] = parse(path, self._build.texts[path])
            except InputError:
                if frame.reach.active and frame.reach.scope == "runtime" and self._project.shipped:
                    raise
                self._parsed[path] = []
                self._build.broken.add(path)
        before = frame.variables.get("CMAKE_CURRENT_LIST_DIR", CmakeValue(()))
        frame.variables.assign_text("CMAKE_CURRENT_LIST_DIR", paths.join(ROOT, paths.parent(path)))
        self._run(self._parsed[path], replace(frame, path=path, open=frame.open | {path}))
        frame.variables["CMAKE_CURRENT_LIST_DIR"] = before

    def _run(self, commands: Sequence[Command], frame: Frame) -> bool:
        """Whether it surely returned."""
        frame = frame.deeper()
        for index, command in enumerate(commands):
            if self._work + self._assignments.work > _MOST_WORK or frame.depth > _DEEPEST:
                self._build.complete = self._build.complete and not frame.reach.active
                return False
            if command.name == "return" or (command.name == "if" and self._branch(command, frame)):
                if frame.reach.active:
                    self._run(commands[index + 1 :], self._switched_off(frame, None))
                return True
            if command.name != "if":
                words = frame.variables.expand(command.arguments, frame.path)
                self._work += _cost(words)
                self._command(command, words, frame)
        return False

    def _switched_off(self, frame: Frame, by: str | None) -> Frame:
        self._work += len(frame.variables) // 50
        return replace(
            frame, variables=Variables(frame.variables), outer=Variables(), reach=frame.reach.switched_off(by)
        )

    def _branch(self, command: Command, frame: Frame) -> bool:
        open_still: Truth = True
        returned, switch = False, None
        for branch in (command, *command.branches):
            words = frame.variables.expand(branch.arguments, frame.path, for_condition=True)
            self._work += _cost(words)
            holds = branch.name == "else" or conditions.decide(words, frame.variables, self._exists)
            spelled = re.findall(r"\w+", " ".join(argument.text for argument in branch.arguments))
            names = [name for name in spelled if name not in ("NOT", "AND", "OR", "DEFINED")]
            switch = next(filter(FOR_DEVELOPMENT.search, names), next(iter(names), switch))
            taken, open_still = all_of((open_still, holds)), all_of((open_still, negated(holds)))
            if taken is False:
                self._run(branch.body, self._switched_off(frame, switch))
            elif self._run(branch.body, frame if taken else replace(frame, certain=False)) and taken:
                returned = True
        return returned

    def _command(self, command: Command, words: list[Word], frame: Frame) -> None:
        name, texts = command.name, [word.text for word in words]
        first = texts[0] if texts else ""
        if name in ("function", "macro"):
            self._routines[first.lower()] = (frame.path, command)
        elif name == "foreach":
            self._loop(command, words, frame)
        elif command.body:
            self._run(command.body, frame if name == "block" else replace(frame, certain=False))
        elif name in self._routines and not name.startswith(("find_package", "cpm", "fetchcontent_")):
            self._call(*self._routines[name], words, frame)
        elif not words:
            return
        elif name == "add_subdirectory":
            folder = frame.in_tree(first)
            # A download or a submodule is a dependency, and is judged as one.
            is_fetched = not folder and "_SOURCE_DIR" in command.arguments[0].text
            if not is_fetched and not any(paths.is_within(folder or ".", one) for one in self._submodules):
                self._note_gap(folder and paths.join(folder, CMAKE), command, frame)
            if not folder:
                return
            self._targets.add(paths.name_of(folder))
            if "vendored" in non_production_kinds(paths.relative(folder, self._project.path)):
                # A bundled library's own optional look-ups are not this project's to answer for.
                frame = replace(frame, reach=replace(frame.reach, scope="extra", group=folder))
            self._enter(folder, frame)
        elif name == "include":
            if re.fullmatch(r"Find\w+", first) and f"{first}.cmake" not in self._scripts:
                self._include_finder(first.removeprefix("Find"), Location(frame.path, command.line), frame)
            elif path := self._scripts.get(f"{first}.cmake") or frame.in_tree(first):
                self._file(path, frame)
            # A bare name is one of CMake's own modules, and CPM's commands are read without its script.
            if template := self._templates.get(paths.name_of(first)):
                self._build.texts[template] = text_or_nothing(self._tree.root, template)  # searched, and not evaluated
            elif not re.fullmatch(r"[\w-]+", first) and "CPM" not in command.arguments[0].text:
                self._note_gap(frame.in_tree(first), command, frame)
        elif name == "configure_file" and (template := self._download_template(first, frame)):
            self._file(template, replace(frame, variables=Variables(frame.variables)))
        elif name == "configure_file" and len(texts) > 1 and (template := self._scripts.get(paths.name_of(first))):
            self._templates[paths.name_of(texts[1])] = template
        elif not self._assignments.take(name, words, frame):
            self._note(command, words, frame)

    def _note_gap(self, path: str | None, command: Command, frame: Frame) -> None:
        """Notes a command whose argument is computed, or names a file that the tree lacks."""
        if frame.reach.active and frame.reach.scope != "dev" and not (path and paths.holds(self._tree.files, path)):
            self._build.gaps.append(f"the {command.name} at {frame.path}:{command.line} could not be followed")

    def _include_finder(self, name: str, here: Location, frame: Frame) -> None:
        """`include(FindZLIB)` is an older `find_package(ZLIB)`. Helpers such as FindPackageMessage find nothing."""
        if debian_names.offers(want := BuildDependency("find_package", name, here, frame.reach, required=False)):
            self._want(want, frame)

    def _note(self, command: Command, words: list[Word], frame: Frame) -> None:
        name, first, build = command.name, words[0].text, self._build
        here = Location(frame.path, command.line)
        for want in requests.wants_of(name, words, here, frame.reach):
            self._want(want, frame)
        if name == "project":
            build.name = build.name or first
            source = paths.join(ROOT, frame.folder)
            settings = {"PROJECT_NAME": first, "CMAKE_PROJECT_NAME": build.name, "PROJECT_SOURCE_DIR": source}
            for variable, text in {**settings, f"{first}_SOURCE_DIR": source}.items():
                frame.variables.assign_text(variable, text)
        elif name in ("add_library", "add_executable"):
            self._targets.add(first)
        elif name in _DEFINING and frame.reach.active and frame.certain:
            build.defines.update(*(defined_names(f"-D{word.text.removeprefix('-D')}") for word in words))
        elif name.endswith("include_directories"):
            build.searches_outside |= any(frame.in_tree(word.text) is None for word in words)
        elif name in _LOOKING_UP and any(UNKNOWN in word.text for word in words[_LOOKING_UP[name]]):
            self._note_gap(None, command, frame)
        elif _SETS_ITS_FIRST.fullmatch(name):
            frame.variables.assign_text(first, UNKNOWN)
        if name not in _NOT_COMPILING:
            for word in words:
                if word.text.endswith(SOURCES + HEADERS) and (file := frame.in_tree(word.text)):
                    build.names_source(file, frame.reach, frame.certain and word.certain)

    def _want(self, want: BuildDependency, frame: Frame) -> None:
        wants = self._build.wants
        want = want if frame.certain else replace(want, certain=False)
        if not frame.certain and not want.required and want.kind == "find_package" and want.reach.scope == "runtime":
            want = replace(want, reach=replace(want.reach, scope="extra", group="optional"))
        module = self._scripts.get(f"Find{want.name}.cmake") if want.kind == "find_package" else None
        if module and module != frame.path and not debian_names.offers(want):
            # The project's own find module says what the name stands for.
            start = len(wants)
            self._file(module, replace(frame, variables=Variables(frame.variables)))
            inner, wants[start:] = [found for found in wants[start:] if debian_names.offers(found)], []
            wants += [replace(found, location=want.location) for found in inner if found.reach.active] or [want]
            return
        wants.append(want)
        if want.kind == "find_package" and want.name == "PkgConfig":
            frame.variables.assign_text("PKG_CONFIG_EXECUTABLE", "pkg-config")
        if want.kind == "find_package" and debian_names.offers(want):
            for variable in (f"{want.name}_FOUND", f"{want.name.upper()}_FOUND"):
                frame.variables.assign(variable, [Word("1", want.location)], frame.certain)
            if want.alternatives and (setting := _SET_BY_FINDING.get(want.name)):
                frame.variables.assign_text(*setting)

    def _loop(self, command: Command, words: list[Word], frame: Frame) -> None:
        items: list[Word] = []
        lists = False
        for word in words[1:]:
            if word.text in ("IN", "LISTS", "ITEMS"):
                lists = word.text == "LISTS"
            else:
                items += frame.variables.words_of(word.text) if lists else [word]
        if not items or items[0].text in ("RANGE", "ZIP_LISTS"):
            items, frame = [Word(UNKNOWN, Location(frame.path))], replace(frame, certain=False)
        for item in items if words else ():
            self._work += 1
            frame.variables.assign(words[0].text, [item])
            self._run(command.body, frame)

    def _call(self, path: str, routine: Command, words: list[Word], frame: Frame) -> None:
        if (key := f"{path}:{routine.line}") in frame.open:
            return
        inner = frame
        if routine.name == "function":
            self._work += len(frame.variables) // 50
            inner = replace(frame, variables=Variables(frame.variables), outer=frame.variables)
        parameters = [argument.text for argument in routine.arguments[1:]]
        for name, word in zip((*parameters, "ARGV0", "ARGV1"), (*words[: len(parameters)], *words[:2]), strict=False):
            inner.variables.assign(name, [word])
        inner.variables.assign("ARGV", words)
        inner.variables.assign("ARGN", words[len(parameters) :])
        self._targets.discard(UNKNOWN)
        self._run(routine.body, replace(inner, path=path, open=frame.open | {key}))
        # A routine may make its target in ways that are not followed, so that and the sources are taken from the call.
        if UNKNOWN in self._targets:
            self._targets.update(word.text for word in words[:2])
        for word in words:
            if word.text.endswith(SOURCES) and (file := frame.in_tree(word.text)):
                self._build.names_source(file, frame.reach, frame.certain and word.certain)

    def _download_template(self, text: str, frame: Frame) -> str | None:
        """Before FetchContent, a download was a small project of its own that the build configured."""
        path = frame.in_tree(text) if text.endswith(f"{CMAKE}.in") else None
        is_there = path is not None and paths.holds(self._tree.files, path)
        return path if path and is_there and "ExternalProject_Add" in text_or_nothing(self._tree.root, path) else None

    def _exists(self, text: str) -> Truth:
        if not paths.is_within(path := paths.join(text), ROOT):
            return None
        path = path[len(ROOT) + 1 :] or "."
        return paths.holds(self._tree.files, path) or bool(paths.beneath(self._tree.files, path)) or None


def _cost(words: Sequence[Word]) -> int:
    return 1 + len(words) + sum(len(word.text) for word in words) // 50
