"""Tells the parts of a project that its users opt in to: a library's integrations, and the features of its extras."""

import re
from functools import cached_property

from depgap.static import paths
from depgap.static.intent import is_named_for
from depgap.static.memo import per_instance
from depgap.static.model.records import Claim, Guard
from depgap.static.python.always_loaded import CoreModules
from depgap.static.python.context import PythonContext
from depgap.static.python.import_graph import Edge
from depgap.static.python.manifests.file_names import scope_of_file
from depgap.static.python.providers import below_namespace
from depgap.static.python.reach import PythonReach
from depgap.static.python.scanner.scan import RawImport, SourceFile

_IN_ADD_ONS = re.compile(r"(?:^|/)(?:contrib|integrations?)/")


class Integrations:
    def __init__(self, context: PythonContext, core: CoreModules, reach: PythonReach) -> None:
        self._context, self._core, self._reach = context, core, reach

    def sign_of(self, file: str, source: SourceFile, raw: RawImport, package: str, guard: Guard) -> str:
        """What shows that a library leaves the package of this import to its users on purpose. Empty if nothing."""
        core, reach, top = self._core, self._reach, below_namespace(raw.module)
        if guard not in ("raises", "choice", "debug") or not reach.is_library:
            return ""
        is_its_purpose = is_named_for(self._context.declared.name or "", [package, top])
        if is_its_purpose or package in self._listed_for_running or reach.breaks_most(top):
            return ""
        for name in reach.extras_needed_by(file):
            if (known := self._context.catalog.get(name)) is None or known.requires is None:
                return f"only a module that needs {name}, which may bring it in, imports it"
        is_lazy = "def" in source.blocks_around(raw)
        if core.is_program(file) or (not is_lazy and core.is_started(file)):
            return ""
        broken = set() if is_lazy else core.graph.loading([file])
        is_essential = bool(broken) and (reach.are_most(broken) or reach.may_be_main_part(file, package))
        if guard == "raises" and not is_essential:
            return "the code checks for it"
        places = [_below_top(self._context, path) for path in broken or [file]]
        is_named = all(is_named_for(place, [package, top]) for place in places)
        if (is_named or all(map(_IN_ADD_ONS.search, places))) and (is_lazy or not core.may_call(file, source, raw)):
            return f"only a module {'that is named for it' if is_named else 'among the integrations'} needs it"
        if is_lazy and is_named_for(" ".join(source.definitions_around(raw)), [package, top]):
            return "only a function or class that is named for it needs it"
        if is_lazy and (package in reach.for_development or reach.is_offered(file, source, raw, package)):
            return "only a function loads it, and the project treats it as optional"
        return ""

    @cached_property
    def _listed_for_running(self) -> set[str]:
        """A plain requirements.txt counts as a development list, but it may be what the metadata should say."""
        folder, claims = self._context.project.path, self._context.declared.claims
        lists = ((claim.name, paths.relative(claim.location.path, folder)) for claim in claims)
        return {name for name, path in lists if path.endswith((".txt", ".in")) and scope_of_file(path) == "runtime"}


class ExtraFeatures:
    """An extra's packages bring others with them. Only the code of that extra's feature may rely on those."""

    def __init__(self, context: PythonContext, core: CoreModules) -> None:
        self._context, self._graph = context, core.graph
        self._extras = [claim for claim in context.declared.claims if claim.scope == "extra"]

    def is_luck(self, file: str, source: SourceFile, raw: RawImport, package: str) -> bool:
        """Whether only an extra's requirements have the package, and the file has nothing to do with that extra."""
        claims = self._brought_by.get(package)
        if not claims or file not in self._context.shipped:
            return False
        if is_named_for(_below_top(self._context, file), [claim.group or claim.name for claim in claims]):
            return False
        return not any(self._belongs_to(claim, file, source.is_top_level(raw)) for claim in claims)

    @cached_property
    def _brought_by(self) -> dict[str, list[Claim]]:
        found: dict[str, list[Claim]] = {}
        for claim in self._extras:
            for name in self._context.catalog.closure([claim]):
                found.setdefault(name, []).append(claim)
        # Whoever asks for `celery[redis]` or a metapackage means what it has.
        meant = {claim.name for claim in self._extras}
        meant |= self._context.catalog.closure(claim for claim in self._extras if self._is_bundle(claim)).keys()
        return {name: claims for name, claims in found.items() if name not in meant}

    def _is_bundle(self, claim: Claim) -> bool:
        package = self._context.catalog.get(claim.name)
        return bool(claim.extras) or (package is not None and package.modules == ())

    def _belongs_to(self, claim: Claim, file: str, is_eager: bool) -> bool:
        """Whether the file uses the claim's package, or only files that use it import this one."""
        if self._uses(claim, file, is_eager):
            return True
        importers = self._graph.importers(file)
        is_loaded = any(edge.source.is_top_level(edge.raw) for edge in importers)
        return is_loaded and all(self._uses(claim, edge.file, is_eager) for edge in importers)

    def _uses(self, claim: Claim, file: str, is_eager: bool) -> bool:
        """For what is imported as the file loads, a lazy use counts only if its absence raises."""
        if file in self._needing(claim):
            return True
        edges = (edge for edge in self._imports_of(claim) if edge.file == file)
        return any(not is_eager or edge.source.guard(edge.raw) == "raises" for edge in edges)

    @per_instance
    def _needing(self, claim: Claim) -> set[str]:
        return self._graph.loading(edge.file for edge in self._imports_of(claim) if edge.source.is_top_level(edge.raw))

    @per_instance
    def _imports_of(self, claim: Claim) -> list[Edge]:
        package = self._context.catalog.get(claim.name)
        return [edge for module in (package and package.modules) or () for edge in self._graph.imports_of(module)]


def _below_top(context: PythonContext, file: str) -> str:
    """The path without the top-level package, whose name is the project's."""
    top = next((top for top in context.declared.layout.contents if paths.is_within(file, top)), context.project.path)
    return "" if top == file else paths.relative(file, top)
