"""Finds the modules that are loaded whenever the project is imported or started, so that no user avoids them."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from depgap.static import paths
from depgap.static.deployed_commands import main_image
from depgap.static.graph import reachable
from depgap.static.knowledge.tables import Rows
from depgap.static.python.context import PythonContext
from depgap.static.python.import_graph import ImportGraph
from depgap.static.python.manifests.entry_points import is_add_on_for
from depgap.static.python.manifests.file_names import METADATA_FILES
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.scanner.scan import RawImport, SourceFile
from depgap.static.python.shipped import APPLICATION_FILES


class FrameworkFiles(NamedTuple):
    reason: str
    module: str  # that the project imports
    pattern: str  # of the path


_FOR_COMMANDS = frozenset({"cli", "cmd", "commandline", "console", "script", "scripts", "tools", "app", "gui", "tui"})
_LOADED_BY_NAME = ("models.py", "__main__.py", "main.py")
_LOADED_BY_FRAMEWORK = Rows("python/apps", "loaded-by-name", FrameworkFiles)


class CoreModules:
    def __init__(self, context: PythonContext) -> None:
        self._context, self._declared = context, context.declared
        self.graph = ImportGraph(context)

    def always_runs(self, file: str, source: SourceFile, raw: RawImport) -> bool:
        """Whether importing the package or starting one of the project's programs is sure to come to that place."""
        return file in self._started and self._is_unconditional(file, source, raw)

    def is_program(self, file: str) -> bool:
        return file in self._programs

    def is_started(self, file: str) -> bool:
        return file in self._started

    def may_call(self, file: str, source: SourceFile, raw: RawImport) -> bool:
        """Whether nothing but calls lie between the start and an unguarded place: no condition, and no fallback."""
        return _is_straight(source, raw, "try", "with") and (file in self._started or file in self._called)

    def may_load(self, file: str) -> bool:
        """Whether any chain of the project's own imports leads to the file, under whatever conditions."""
        return file in self._started or file in self._linked

    @cached_property
    def _linked(self) -> set[str]:
        sources = self._context.sources.own

        def imported(file: str) -> Iterator[str]:
            for raw in sources[file].with_relative if file in sources else ():
                yield from self.graph.targets(file, raw)

        return set(reachable([*self._started, *self._likely_started()], imported))

    @cached_property
    def _called(self) -> set[str]:
        seen = set(self._started)  # finding the blocks around an import is slow, and most lead to one of these

        def imported(file: str) -> Iterator[str]:
            source = self._context.sources.own[file]
            for raw in source.with_relative:
                targets = [target for target in self.graph.targets(file, raw) if target not in seen]
                if targets and _is_straight(source, raw):
                    seen.update(targets)
                    yield from (target for target in targets if target in self._context.shipped)

        likely = () if self._declared.is_published else self._likely_started()
        return set(reachable([*self._started, *likely], imported))

    def _likely_started(self) -> Iterator[str]:
        """An application's further programs, what its framework loads by name, or else its widest script."""
        context, graph = self._context, self.graph
        files = [file for file in context.sources.own if file in context.shipped]
        yield from (file for file in self._named if file in context.shipped)
        for row in _LOADED_BY_FRAMEWORK:
            if graph.imports_of(row.module):
                yield from (file for file in files if re.search(row.pattern, file))
        if not self._started:
            homes = (context.project.path, paths.join(context.project.path, "src"))
            scripts = [file for file in files if paths.parent(file) in homes]
            yield from sorted(scripts, key=lambda file: -len(graph.loaded_by([file])))[:1]

    def _is_unconditional(self, file: str, source: SourceFile, raw: RawImport) -> bool:
        blocks = source.blocks_around(raw)
        if file in self._programs and blocks.count("def") == 1 and "class" not in blocks:
            return blocks == ["def"] and not self._targets.isdisjoint(source.definitions_around(raw))
        return "def" not in blocks and (file in self._programs or not blocks or not source.under_main(raw))

    @cached_property
    def _programs(self) -> set[str]:
        """The files that a command starts, or that a framework loads by their names."""
        context = self._context
        if self._declared.is_published:
            apps = [paths.join(top, name) for top in self._declared.layout.contents for name in _LOADED_BY_NAME]
            return {*context.shipped.entries, *apps}
        # Far below the others, a `server.py` is as likely a plug-in's.
        deepest = min((file.count("/") for file in self._named if file in context.shipped), default=0) + 1
        return {*context.shipped.entries, *(file for file in self._named if file.count("/") <= deepest)}

    @cached_property
    def _named(self) -> list[str]:
        files = self._context.sources.own
        return [file for file in files if paths.name_of(file).removesuffix(".py") in APPLICATION_FILES]

    @cached_property
    def _targets(self) -> set[str]:
        return {"main", *(script.target.rpartition(":")[2] for script in self._declared.scripts)}

    @cached_property
    def _started(self) -> set[str]:
        sources = self._context.sources.own
        called = [
            target
            for file in self._programs & sources.keys()
            for raw in sources[file].with_relative
            if sources[file].blocks_around(raw) == ["def"] and self._is_unconditional(file, sources[file], raw)
            for target in self.graph.targets(file, raw)
        ]
        return self._imported | self.graph.loaded_by([*self._programs, *called])

    def needs(self, file: str, package: str) -> bool:
        """Whether the core loads the file, other than through a command that the package's extra is meant for."""
        if package in self._installed_anyway:
            return False
        if file in self._imported or package in self._frameworks:
            return True
        extras = [claim for claim in self._declared.claims if claim.scope == "extra"]
        for words, files in self._commands:
            if file in files:
                meant = _FOR_COMMANDS | words
                its_own = [claim for claim in extras if not meant.isdisjoint((claim.group or "").split("-"))]
                if package not in self._context.catalog.installed_with(its_own):
                    return True
        return False

    def is_for_a_side_command(self, file: str, package: str) -> bool:
        """Whether an extra has the package, and neither the library nor the command that bears its name loads it."""
        declared = self._declared
        extras = [claim for claim in declared.claims if claim.scope == "extra"]
        if not declared.is_published or package not in self._context.catalog.installed_with(extras):
            return False
        if package in self._frameworks or (file in self._imported and len(self._tops) == 1):
            return False
        commands = zip(declared.scripts, self._commands, strict=True)
        return not any(file in files and normalise(one.name) in (declared.name or "") for one, (_, files) in commands)

    @cached_property
    def _frameworks(self) -> set[str]:
        """What the project is an add-on for, as django-axes is for Django, and has only by chance of an extra."""
        extras = [claim for claim in self._declared.claims if claim.scope == "extra"]
        by_chance = self._context.catalog.closure(extras).keys() - {claim.name for claim in extras}
        return {package for package in by_chance if is_add_on_for(self._declared.name, package)}

    @cached_property
    def _installed_anyway(self) -> set[str]:
        """What only counts as an extra: an application's Pixi environment and further lists."""
        claims = [
            claim
            for claim in self._declared.claims
            if claim.scope == "extra"
            and (
                (claim.group == "pixi" and not self._declared.is_published)
                or not (self._declared.buildable or claim.location.path.endswith(METADATA_FILES))
            )
        ]
        return self._context.catalog.installed_with(claims)

    @cached_property
    def _imported(self) -> set[str]:
        declared, project = self._declared, self._context.project
        if not declared.name:
            return set()  # only metadata has extras; a second requirements file may be installed with the first
        if not declared.buildable and main_image(project):
            return set()  # an application, whose image may install any extra
        programs = [] if declared.buildable else [paths.join(project.path, f"{stem}.py") for stem in APPLICATION_FILES]
        modules = [top if top.endswith(".py") else f"{top}/__init__.py" for top in self._tops]
        for module in declared.layout.modules:  # below a namespace
            if normalise(module) == declared.name:
                modules += self._context.local.files_behind(module, (), project.path)
        return self.graph.loaded_by([*programs, *modules])

    @cached_property
    def _tops(self) -> list[str]:
        """The package that bears the project's name, or else all of its top-level ones."""
        tops = self._declared.layout.contents
        named = [top for top in tops if normalise(paths.name_of(top).removesuffix(".py")) == self._declared.name]
        return named or list(tops)

    @cached_property
    def _commands(self) -> list[tuple[set[str], set[str]]]:
        """For each console script, the words that name it and the files that it loads. None if it asks for an extra."""
        found = []
        for script in self._declared.scripts:
            module = script.target.partition(":")[0]
            files = [] if script.extras else self._context.local.files_behind(module, (), self._context.project.path)
            found.append((set(normalise(f"{script.name}-{module}").split("-")), self.graph.loaded_by(files)))
        return found


def _is_straight(source: SourceFile, raw: RawImport, *harmless: str) -> bool:
    blocks = source.blocks_around(raw)
    return set(blocks) <= {"def", "class", *harmless} if blocks else source.is_top_level(raw)
