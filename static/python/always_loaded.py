"""Finds the modules that are loaded whenever the project is imported or started, which no extra can excuse."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from depgap.static import paths
from depgap.static.deployed_commands import main_image
from depgap.static.graph import reachable
from depgap.static.python.context import PythonContext
from depgap.static.python.manifests.file_names import METADATA_FILES
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.shipped import APPLICATION_FILES

_FOR_COMMANDS = frozenset({"cli", "cmd", "commandline", "console", "script", "scripts", "tools", "app", "gui", "tui"})


class CoreModules:
    def __init__(self, context: PythonContext) -> None:
        self._context, self._declared = context, context.declared

    def needs(self, file: str, package: str) -> bool:
        """Whether the core loads the file, other than through a command that the package's extra is meant for."""
        if package in self._installed_anyway:
            return False
        if file in self._imported:
            return True
        extras = [claim for claim in self._declared.claims if claim.scope == "extra"]
        for words, files in self._commands:
            if file in files:
                meant = _FOR_COMMANDS | words
                its_own = [claim for claim in extras if not meant.isdisjoint((claim.group or "").split("-"))]
                if package not in self._context.catalog.installed_with(its_own):
                    return True
        return False

    @cached_property
    def _installed_anyway(self) -> set[str]:
        """What only counts as an extra: Pixi's environment, and an application's further lists."""
        claims = [
            claim
            for claim in self._declared.claims
            if claim.scope == "extra"
            and (
                claim.group == "pixi" or not (self._declared.buildable or claim.location.path.endswith(METADATA_FILES))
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
        tops = declared.layout.contents
        named = [top for top in tops if normalise(paths.name_of(top).removesuffix(".py")) == declared.name]
        modules = [top if top.endswith(".py") else f"{top}/__init__.py" for top in named or tops]
        return self._loaded_by([*programs, *modules])

    @cached_property
    def _commands(self) -> list[tuple[set[str], set[str]]]:
        """For each console script that asks for no extra, the words that name it and the files that it loads."""
        found = []
        for script in self._declared.scripts:
            module = script.target.partition(":")[0]
            if not script.extras:
                files = self._context.local.files_behind(module, (), self._context.project.path)
                found.append((set(normalise(f"{script.name}-{module}").split("-")), self._loaded_by(files)))
        return found

    def _loaded_by(self, files: Iterable[str]) -> set[str]:
        sources, shipped = self._context.sources.own, self._context.shipped

        def loads(file: str) -> Iterator[str]:
            source = sources[file]
            for raw in filter(source.is_top_level, source.with_relative):
                targets = self._context.local.files_behind(raw.module, raw.names, paths.parent(file))
                is_own = raw.module.startswith(".") or self._is_local(raw.module, file)
                yield from (target for target in targets if is_own and target in sources)

        return set(reachable([file for file in files if file in sources and file in shipped], loads))

    def _is_local(self, module: str, file: str) -> bool:
        """Inside a package, `import redis` does not load the `redis.py` beside the file."""
        folder, local = paths.parent(file), self._context.local
        return not local.is_package(folder) or local.surely(module, folder, shared=False) is not None
