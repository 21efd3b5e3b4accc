"""Whether all of a project's users come to a place that needs a package, going by the project's own imports."""

import re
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
from depgap.static.python.manifests.entry_points import host_of
from depgap.static.python.manifests.file_names import METADATA_FILES, scope_of_file
from depgap.static.python.manifests.requirement import extra_scope
from depgap.static.python.names import table
from depgap.static.python.providers import below_namespace
from depgap.static.python.scanner.scan import RawImport, SourceFile
from depgap.static.python.ways_in import WaysIn

_FOR_HARDWARE = Names("python/packages", "built-for-hardware")
_INSTALL = r"""(?:pip3? install|uv add) (?:-\S+ )*["']?(?:git\+\S+/)?"""
_FOR_PLUGINS = re.compile(r"(?:^|/)(?:add_?ons|backends|contrib|extensions|integrations|modules|plugins|providers)/")
_ROUTE = re.compile(r"\n\s*@\w+\.(?:route|get|post|put|patch|delete)\(")
_CONSTANT = re.compile(r"\b[A-Z][A-Z_]{2,}\b")
FEW_MODULES = 25  # a larger project has parts that most users never come to
MANY_MODULES = 50  # a larger project also uses well-known packages as options, or through other packages


class PythonReach:
    def __init__(self, context: PythonContext, core: CoreModules) -> None:
        self._context, self._declared, self._core, self._graph = context, context.declared, core, core.graph
        self.ways = WaysIn(context, core)

    def guard(self, file: str, source: SourceFile, raw: RawImport, package: str) -> Guard:
        """For a place that nothing in its own file guards."""
        declared, top = self._declared, below_namespace(raw.module)
        if package in self._installed_otherwise:
            return "choice"
        # A dependency installs it already, so declaring it is free, unless the authors keep it for development.
        if package in self._installed and package not in self.for_development:
            return "aside" if self._may_be_dead(file) else "none"
        if self._is_switched(file, source, raw) or self._core.is_for_a_side_command(file, package):
            return "choice"
        if self.extras_needed_by(file):
            return "choice"
        if package in _FOR_HARDWARE and (guides_say(self._context.project, top) or "if" in source.blocks_around(raw)):
            return "choice"
        if self._core.always_runs(file, source, raw):
            return "none"
        if any(host_of(group) == package for group, _ in declared.plugins):
            is_its_purpose = is_named_for(declared.name or "", [package]) or self.breaks_most(top)
            return "none" if is_its_purpose else "hosted"
        if self.is_library:
            return "none" if self.breaks_most(top) or self._is_forgotten(file, source, raw, package) else "choice"
        if self.ways.is_chosen(file):
            return "choice"
        has_list = any(paths.name_of(path) != "Dockerfile" for path in self._context.project.manifests)
        if len(self._modules) > FEW_MODULES or not (has_list or self._context.shipped.has_program):
            return self._in_large_application(file, source, raw, package)
        return self._in_application(file, source, raw, package)

    def _may_be_dead(self, file: str) -> bool:
        """A large application gathers modules that nothing loads any more."""
        is_large = len(self._modules) > MANY_MODULES and self._context.shipped.has_program
        return is_large and not self._core.may_load(file) and not self.is_library

    @per_instance
    def extras_needed_by(self, file: str) -> list[str]:
        """The packages of a library's extras without which a module outside its core cannot load."""
        if not (self._has_extras and self._declared.is_published):
            return []
        source = self._context.sources.own[file]
        offered = {claim.name for claim in self._declared.claims if claim.scope == "extra"} - self._installed
        return [
            answer.package
            for raw in filter(source.is_top_level, source.imports)
            for _, answer in self._context.resolver.answers(raw.module, raw.names, file, source)
            if answer.package in offered and not self._core.needs(file, answer.package)
        ]

    def _is_switched(self, file: str, source: SourceFile, raw: RawImport) -> bool:
        """Whether an `if` around it lets users do without it. In a small application's script, most are plain logic."""
        if source.is_under_a_setting(raw):
            return True
        if not (tests := source.top_level_tests(raw)):
            return False
        if not self.ways.is_run_directly(file) or self.is_library or len(self._modules) > FEW_MODULES:
            return True
        return any(map(_CONSTANT.search, tests)) or source.is_chosen_by_name(raw)

    def _in_large_application(self, file: str, source: SourceFile, raw: RawImport, package: str) -> Guard:
        """It has plug-ins, back ends and side tools, so only a place that is seen to be in use counts."""
        project, core = self._context.project, self._core
        is_likely_forgotten = (
            len(self._modules) <= MANY_MODULES and table.is_well_known(package) and package not in self.for_development
        )
        if not (core.may_call(file, source, raw) or (is_likely_forgotten and self._is_plain_part(file, source, raw))):
            return "aside"
        is_lazy = "def" in source.blocks_around(raw)
        if is_lazy and not (is_likely_forgotten or core.is_program(file) or _ROUTE.search(source.text)):
            return "choice"  # putting the import off is the usual way to keep a package optional
        is_meant = is_commented_out(project, package) or self.is_offered(file, source, raw, package)
        return "choice" if is_meant else "none"

    def _is_plain_part(self, file: str, source: SourceFile, raw: RawImport) -> bool:
        """Whether the module cannot load without the import, and looks like no plug-in, back end or side script."""
        project = self._context.project
        inside = paths.relative(file, project.path)
        is_plug_in = _FOR_PLUGINS.search(inside) or is_named_for(inside, [below_namespace(raw.module)])
        if is_plug_in or not source.is_top_level(raw):
            return False
        if paths.parent(file) == project.path and not self._context.shipped.has_program:
            return True  # each such script is a program, as `train.py` is beside `predict.py`
        return not self.ways.is_on_demand_or_for_scripts(file)

    def _in_application(self, file: str, source: SourceFile, raw: RawImport, package: str) -> Guard:
        """It has to declare everything, but for what it loads on demand and leaves out on purpose."""
        project, has_program = self._context.project, self._context.shipped.has_program
        is_for_scripts = self.ways.is_for_scripts(file)
        homes = (project.path, paths.join(project.path, "src"))
        is_aside = is_for_scripts and (has_program or paths.parent(file) not in homes)
        if is_for_scripts and (has_program or project.path != ".") and package in self.for_development:
            return "aside"
        if is_for_scripts and has_program and paths.parent(file) not in homes:
            return "none" if self._core.may_call(file, source, raw) else "aside"
        is_lazy = "def" in source.blocks_around(raw) or self.ways.is_on_demand(file)
        if (is_lazy or is_for_scripts) and is_commented_out(project, package):
            return "choice"
        # What an application forgets is nearly always a common package, and one that no list of its own has.
        is_unlikely = not table.is_well_known(package) or (is_lazy and package in self.for_development)
        is_plausible = table.is_established(package) or source.is_top_level(raw)
        is_in_use = self._core.is_program(file) or (is_plausible and self._core.may_call(file, source, raw))
        if is_lazy and self._declared.buildable and not is_in_use and guides_name(project, package):
            return "choice"
        if (is_lazy or is_aside) and is_unlikely and not is_in_use:
            return "choice"
        return "choice" if (is_lazy or is_aside) and self.is_offered(file, source, raw, package) else "none"

    def _is_forgotten(self, file: str, source: SourceFile, raw: RawImport, package: str) -> bool:
        """Whether a small library's users come to the place, and nothing shows that its authors know of the need."""
        project, top = self._context.project, below_namespace(raw.module)
        if len(self._modules) > FEW_MODULES or not table.is_established(package) or self._has_optional_parts:
            return False
        if not (self._core.may_call(file, source, raw) or (source.is_top_level(raw) and self._is_in_guides(file))):
            return False
        place = " ".join((paths.relative(file, project.path), *source.definitions_around(raw)))
        return not (
            any(claim.name == package for claim in self._declared.claims)
            or is_named_for(place, [package, top])
            or is_commented_out(project, package)
            or guides_name(project, package)
            or self.is_offered(file, source, raw, package)
        )

    def may_be_main_part(self, file: str, package: str) -> bool:
        """Whether a small library with no extras may exist for this module, though importing the package skips it."""
        if len(self._modules) > FEW_MODULES or self._has_extras:
            return False
        if guides_say(self._context.project, rf"(?m)^(?=.*optional).*\b{name_pattern(package)}\b"):
            return False
        has_core = any(self._core.is_started(one) for one in self._modules if not paths.name_of(one).startswith("_"))
        return not has_core or self._is_in_guides(file)

    def _is_in_guides(self, file: str) -> bool:
        project = self._context.project
        path = paths.relative(file, project.path).removeprefix("src/").removesuffix(".py").removesuffix("/__init__")
        return guides_import(project, path.replace("/", "."))

    @cached_property
    def _has_extras(self) -> bool:
        return any(claim.scope == "extra" for claim in self._declared.claims)

    @cached_property
    def _has_optional_parts(self) -> bool:
        only_for_development = (name.replace("-", "_") for name in self.for_development - self._required)
        return self._has_extras or any(map(self._graph.imports_of, only_for_development))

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

    @cached_property
    def _installed(self) -> set[str]:
        return self._context.catalog.installed_with([one for one in self._declared.claims if one.scope == "runtime"])

    @cached_property
    def _required(self) -> set[str]:
        return {claim.name for claim in self._declared.claims if claim.scope == "runtime"}

    @cached_property
    def for_development(self) -> set[str]:
        return {claim.name for claim in self._declared.claims if claim.scope == "dev"}

    @cached_property
    def _installed_otherwise(self) -> set[str]:
        """An application may install a group such as `worker`, or a list beside its metadata. A library cannot."""
        project, declared = self._context.project, self._declared
        found = []
        for claim in () if declared.is_published and not self._runs_in_place else declared.claims:
            if claim.scope == "dev":
                path = paths.relative(claim.location.path, project.path)
                is_for_running = scope_of_file(path) == "runtime" and not (path == "Pipfile" and claim.group)
                if path.endswith(METADATA_FILES):
                    if extra_scope(claim.group or "dev") == "extra":
                        found.append(claim)
                elif is_for_running and (self._runs_in_place or is_left_to_users(project, path)):
                    found.append(claim)
        # What comes with the run-time list too is judged as luck.
        return {claim.name for claim in found} | (self._context.catalog.installed_with(found) - self._installed)

    @cached_property
    def _runs_in_place(self) -> bool:
        """Whether it is started from its folder, so that nothing shows that its metadata is what gets installed."""
        declared, shipped = self._declared, self._context.shipped
        if declared.deployment and declared.deployment.installs_metadata:
            return False
        if declared.is_published:
            return any(paths.name_of(file) == "manage.py" for file in self._modules)
        return shipped.has_program and not declared.scripts
