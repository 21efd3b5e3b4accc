"""Whether all of a project's users come to a place that needs a package, going by the project's own imports."""

import re
from collections.abc import Callable
from functools import cached_property

from depgap.static import paths
from depgap.static.intent import (
    guides_import,
    guides_name,
    guides_say,
    is_commented_out,
    is_left_to_users,
    is_named_for,
    name_pattern,
)
from depgap.static.knowledge.tables import Names
from depgap.static.memo import per_instance
from depgap.static.model.records import Guard
from depgap.static.python.always_loaded import CoreModules
from depgap.static.python.context import PythonContext
from depgap.static.python.import_graph import Edge
from depgap.static.python.manifests.entry_points import host_of
from depgap.static.python.manifests.file_names import METADATA_FILES, scope_of_file
from depgap.static.python.manifests.requirement import extra_scope
from depgap.static.python.names import table
from depgap.static.python.providers import below_namespace
from depgap.static.python.scanner.scan import RawImport, SourceFile

_FOR_HARDWARE = Names("python/packages", "built-for-hardware")
_INSTALL = r"""(?:pip3? install|uv add) (?:-\S+ )*["']?(?:git\+\S+/)?"""
_FOR_DEVELOPERS = r"management/commands/|\b(?:factories|fakes|fixtures|mocks|seeds?)\.py$"
_LOADED_FOLDERS = ("pages", "cogs", "api")  # by Streamlit, a Discord bot and a serverless host
_ROUTE = re.compile(r"\n\s*@\w+\.(?:route|get|post|put|patch|delete)\(")
_MOST_IMPORTS = 60  # a module with more ways to it is no side part, and judging each way means parsing a file
FEW_MODULES = 25  # a larger project has parts that most users never come to


class PythonReach:
    def __init__(self, context: PythonContext, core: CoreModules) -> None:
        self._context, self._declared, self._core, self._graph = context, context.declared, core, core.graph

    def guard(self, file: str, source: SourceFile, raw: RawImport, package: str) -> Guard:
        """For a place that nothing in its own file guards."""
        declared, top = self._declared, below_namespace(raw.module)
        if self._is_installed_otherwise(package):
            return "choice"
        # Declaring it costs nobody anything, unless the authors have said that only their own tools need it.
        if package in self._installed and package not in self.for_development:
            return "none"
        if source.is_under_a_setting(raw) or self._core.is_for_a_side_command(file, package):
            return "choice"
        if package in _FOR_HARDWARE and guides_say(self._context.project, top):
            return "choice"
        if self._core.always_runs(file, source, raw):
            return "none"
        if any(host_of(group) == package for group, _ in declared.plugins):
            is_its_purpose = is_named_for(declared.name or "", [package]) or self.breaks_most(top)
            return "none" if is_its_purpose else "hosted"
        if self.is_library:
            return "none" if self.breaks_most(top) or self._is_forgotten(file, source, raw, package) else "choice"
        if self._is_behind(file, _is_a_choice, _never):
            return "choice"
        has_list = any(paths.name_of(path) != "Dockerfile" for path in self._context.project.manifests)
        if len(self._modules) > FEW_MODULES or not (has_list or self._context.shipped.has_program):
            return self._in_large_application(file, source, raw, package)
        return self._in_application(file, source, raw, package)

    def _in_large_application(self, file: str, source: SourceFile, raw: RawImport, package: str) -> Guard:
        """It has plug-ins, back ends and side tools, so only a place that is seen to be in use counts."""
        if not self._core.may_call(file, source, raw):
            return "aside"
        if "def" in source.blocks_around(raw) and not (self._core.is_program(file) or _ROUTE.search(source.text)):
            return "choice"  # putting the import off is the usual way to keep a package optional
        is_meant = is_commented_out(self._context.project, package) or self.is_offered(file, source, raw, package)
        return "choice" if is_meant else "none"

    def _in_application(self, file: str, source: SourceFile, raw: RawImport, package: str) -> Guard:
        """It has to declare everything, but for what it loads on demand and leaves out on purpose."""
        project, has_program = self._context.project, self._context.shipped.has_program
        is_for_scripts = self._is_behind(file, _never, self._is_script)
        homes = (project.path, paths.join(project.path, "src"))
        is_aside = is_for_scripts and (has_program or paths.parent(file) not in homes)
        if is_for_scripts and (has_program or project.path != ".") and package in self.for_development:
            return "aside"
        if is_for_scripts and has_program and paths.parent(file) not in homes:
            return "none" if self._core.may_call(file, source, raw) else "aside"
        is_lazy = "def" in source.blocks_around(raw) or self.is_loaded_on_demand(file)
        if (is_lazy or is_for_scripts) and is_commented_out(project, package):
            return "choice"
        if is_lazy and self._declared.buildable and not self._core.is_program(file) and guides_name(project, package):
            return "choice"
        # What an application forgets is nearly always a common package, and one that no list of its own has.
        is_unlikely = not table.is_well_known(package) or (is_lazy and package in self.for_development)
        is_plausible = table.is_established(package) or source.is_top_level(raw)
        is_in_use = self._core.is_program(file) or (is_plausible and self._core.may_call(file, source, raw))
        if (is_lazy or is_aside) and is_unlikely and not is_in_use:
            return "choice"
        return "choice" if (is_lazy or is_aside) and self.is_offered(file, source, raw, package) else "none"

    def _is_forgotten(self, file: str, source: SourceFile, raw: RawImport, package: str) -> bool:
        """Whether a small library's users come to the place, and nothing shows that its authors know of the need."""
        project, top = self._context.project, below_namespace(raw.module)
        if len(self._modules) > FEW_MODULES or not table.is_established(package) or self._has_optional_parts:
            return False
        inside = paths.relative(file, project.path)
        module = inside.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        if not (
            self._core.may_call(file, source, raw) or (source.is_top_level(raw) and guides_import(project, module))
        ):
            return False
        place = " ".join((inside, *source.definitions_around(raw)))
        return not (
            any(claim.name == package for claim in self._declared.claims)
            or is_named_for(place, [package, top])
            or is_commented_out(project, package)
            or guides_name(project, package)
            or self.is_offered(file, source, raw, package)
        )

    @cached_property
    def _has_optional_parts(self) -> bool:
        if any(claim.scope == "extra" for claim in self._declared.claims):
            return True
        return any(self._graph.imports_of(name.replace("-", "_")) for name in self.for_development - self._required)

    def is_loaded_on_demand(self, file: str) -> bool:
        return self._is_behind(file, _is_lazy, _never)

    @cached_property
    def is_library(self) -> bool:
        """Its users install it by its name or its address, whether or not its metadata is meant for an index."""
        declared = self._declared
        if declared.is_published or not declared.buildable:
            return declared.is_published
        return guides_say(self._context.project, rf"{_INSTALL}{name_pattern(declared.name or '')}(?![\w-])")

    def is_offered(self, file: str, source: SourceFile, raw: RawImport, package: str) -> bool:
        """Whether the authors show that users may go without it."""
        project = self._context.project
        if source.is_chosen_by_name(raw) or self._is_tried(raw.module.partition(".")[0]):
            return True
        if not is_left_to_users(project, package):
            return False
        return is_left_to_users(project, package, self._required) or not self._core.may_call(file, source, raw)

    @per_instance
    def _is_tried(self, top: str) -> bool:
        """Whether a shipped module is written to load without it."""
        return any(
            source.is_in_top_level_guard(raw) and source.guard(raw) == "fallback"
            for _, source, raw in self._graph.imports_of(top)
        )

    @per_instance
    def breaks_most(self, top: str) -> bool:
        """Whether most modules cannot be imported without it, which tells even where `__init__.py` is empty."""
        needing = [file for file, source, raw in self._graph.imports_of(top) if source.is_top_level(raw)]
        return self.are_most(self._graph.loading(needing))

    def are_most(self, files: set[str]) -> bool:
        return 2 * len(files & self._modules.keys()) > len(self._modules)

    @cached_property
    def _modules(self) -> dict[str, SourceFile]:
        sources, shipped = self._context.sources.own, self._context.shipped
        return {path: source for path, source in sources.items() if path in shipped and source.text.strip()}

    @per_instance
    def _is_behind(self, file: str, is_gate: Callable[[Edge], bool], may_start: Callable[[str], bool]) -> bool:
        """Whether every way to the file passes such an import, or starts from such a file.

        Any other file that nothing imports may be loaded by its name.
        """
        pending, seen, is_reached, imports = [file], {file}, False, 0
        while pending:
            path = pending.pop()
            if self._core.is_started(path) or not ((edges := self._graph.importers(path)) or may_start(path)):
                return False
            unseen = [edge for edge in edges if edge.file not in seen]
            if (imports := imports + len(unseen)) > _MOST_IMPORTS:
                return False
            above = {edge.file for edge in unseen if not is_gate(edge)}
            is_reached = is_reached or not edges or any(edge.file not in above for edge in unseen)
            pending += sorted(above)
            seen |= above
        return is_reached

    def _is_script(self, file: str) -> bool:
        """For a file that nothing imports: whether people run it, rather than a framework loading it."""
        context, folder = self._context, paths.parent(file)
        if re.search(_FOR_DEVELOPERS, file) or "__main__" in context.sources.own[file].text:
            return True
        return not context.local.is_package(folder) and paths.name_of(folder) not in _LOADED_FOLDERS

    @cached_property
    def _installed(self) -> set[str]:
        return self._context.catalog.installed_with([one for one in self._declared.claims if one.scope == "runtime"])

    @cached_property
    def _required(self) -> set[str]:
        return {claim.name for claim in self._declared.claims if claim.scope == "runtime"}

    @cached_property
    def for_development(self) -> set[str]:
        return {claim.name for claim in self._declared.claims if claim.scope == "dev"}

    @per_instance
    def _is_installed_otherwise(self, package: str) -> bool:
        """An application may install a group such as `worker`, or a list beside its metadata. A library cannot."""
        project, declared = self._context.project, self._declared
        for claim in () if declared.is_published and not self._runs_in_place else declared.claims:
            if claim.name == package and claim.scope == "dev":
                path = paths.relative(claim.location.path, project.path)
                is_for_running = scope_of_file(path) == "runtime" and not (path == "Pipfile" and claim.group)
                if path.endswith(METADATA_FILES):
                    if extra_scope(claim.group or "dev") == "extra":
                        return True
                elif is_for_running and (self._runs_in_place or is_left_to_users(project, path)):
                    return True
        return False

    @cached_property
    def _runs_in_place(self) -> bool:
        """Whether it is started from its folder, so that nothing shows that its metadata is what gets installed."""
        declared, shipped = self._declared, self._context.shipped
        if declared.deployment and declared.deployment.installs_metadata:
            return False
        if declared.is_published:
            return any(paths.name_of(file) == "manage.py" for file in self._modules)
        return shipped.has_program and not declared.scripts


def _never(_: object) -> bool:
    return False


def _is_lazy(edge: Edge) -> bool:
    return not edge.source.is_top_level(edge.raw)


def _is_a_choice(edge: Edge) -> bool:
    """Whether a module picks it as it loads, or is ready for it to fail.

    A handler around a function's work is no such thing, and nor is one that imports the module by another path.
    """
    source, raw = edge.source, edge.raw
    blocks = source.blocks_around(raw)
    if not blocks or "except" in blocks or blocks[-1] == "def" or source.is_under_type_checking(raw):
        return False
    if "def" in blocks:
        return "ImportError" in source.text and source.guard(raw) in ("fallback", "branch", "debug")
    if "try" in blocks:
        return source.guard(raw) in ("fallback", "branch", "debug")
    return not source.under_main(raw) and "__package__" not in source.text and source.guard(raw) != "typing"
