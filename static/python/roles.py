"""What a file's place in the project says about an import that nothing in the file guards."""

import re
from dataclasses import replace
from functools import cached_property

from depgap.static import paths
from depgap.static.command_files import may_be_deployed
from depgap.static.intent import is_named_for
from depgap.static.knowledge.tables import Names
from depgap.static.memo import per_instance
from depgap.static.model.records import Guard
from depgap.static.python.always_loaded import CoreModules
from depgap.static.python.context import PythonContext
from depgap.static.python.hosts import has_lambda_handler
from depgap.static.python.providers import below_namespace
from depgap.static.python.reach import PythonReach
from depgap.static.python.scanner.scan import RawImport, SourceFile

_DEBUGGERS = Names("python/packages", "debuggers")
_ONE_PLATFORM = Names("python/packages", "one-platform")
_HOSTED = Names("python/packages", "hosted")
_HOST_PROGRAMS = Names("python/packages", "host-programs")
_IN_LAMBDA = Names("python/packages", "in-lambda")
_SIDE_TOOLS = Names("python/packages", "side-tools")
_INFRASTRUCTURE = ("cdk", "deploy", "iac", "infra", "infrastructure")
_PROBE = r"find_spec\(\w+\)|\b_?(?:check|ensure|require|install)_(?:requirement|package|module|dependenc|import)\w*\("
_PROBE_LINES = 15
_STAGE = "(?:dev|devel|develop|development|local|debug|test|testing|ci)"
_DEVELOPMENT_SETTINGS = rf"(?:.*/)?(?:(?:settings|config|conf)[/_]{_STAGE}|{_STAGE}_(?:settings|config))\.py"
_TYPES_MODULE = r"_*(?:\w+_)?(?:types|typing|typings|typedefs|protocols|hints)"


def holds_development_settings(file: str) -> bool:
    return re.fullmatch(_DEVELOPMENT_SETTINGS, file) is not None


class FileRoles:
    def __init__(self, context: PythonContext, core: CoreModules) -> None:
        self._context, self._graph = context, core.graph
        self.reach = PythonReach(context, core)

    def guard(self, file: str, source: SourceFile, raw: RawImport, package: str) -> Guard:
        top = raw.module.partition(".")[0]
        if holds_development_settings(file) or (not source.is_top_level(raw) and top in _DEBUGGERS):
            return "debug"
        if top in _ONE_PLATFORM and (not source.is_top_level(raw) or self.reach.ways.is_on_demand(file)):
            return "branch"
        if top in _HOSTED or below_namespace(raw.module) in _HOSTED or (top in _IN_LAMBDA and self._is_lambda):
            return "hosted"
        if self._is_in_base_image(file, top, package) or self._is_add_on or self._is_installed_by_other_means:
            return "hosted"
        if package in _SIDE_TOOLS and self._is_side_script(file):
            return "aside"
        if _is_looked_for(source, raw):
            return "raises"
        users = self._graph.importers(file) if re.fullmatch(_TYPES_MODULE, _stem(file)) else []
        if users and all(edge.source.guard(edge.raw) == "typing" for edge in users):
            return "typing"
        return self.reach.guard(file, source, raw, package)

    def _is_side_script(self, file: str) -> bool:
        """Whether the project has a program outside the file's folder, or one that does not lead to the file."""
        if not self._context.shipped.has_program:
            return False
        folder = paths.parent(file)
        is_apart = folder != self._context.project.path and paths.name_of(folder) in _INFRASTRUCTURE
        return is_apart or self.reach.ways.is_for_scripts(file)

    def _is_in_base_image(self, file: str, top: str, package: str) -> bool:
        """An image or a system package that is named for it has it. Code with no manifest lives on its image."""
        project = self._context.project
        if project.manifests:
            return any(is_named_for(image, [top, package]) for image in self._supplied(project.path))
        return any(map(self._supplied, (project.path, paths.parent(file))))

    @per_instance
    def _supplied(self, folder: str) -> list[str]:
        if not may_be_deployed(self._context.project.tree):
            return []
        from depgap.static.python.manifests.install_commands import other_supplies

        return list(other_supplies(replace(self._context.project, path=folder)))

    @cached_property
    def _is_installed_by_other_means(self) -> bool:
        """It keeps lists for development only, so a system package or a host's own format declares the rest."""
        declared = self._context.declared
        lists = [claim for claim in declared.claims if claim.location.path.endswith((".txt", ".in"))]
        stated = (claim for claim in declared.claims if not paths.is_hidden(claim.location.path))  # not a workflow's
        is_for_development = bool(lists) and all(claim.scope != "runtime" for claim in stated)
        return is_for_development and not (declared.name or declared.requirement_files)

    @cached_property
    def _is_add_on(self) -> bool:
        """Whether it runs inside a program that it does not install, and so has all of that program's packages."""
        context = self._context
        runtime = {claim.name for claim in context.declared.claims if claim.scope == "runtime"}
        shipped = {path: source for path, source in context.sources.own.items() if path in context.shipped}
        importers = {
            path
            for path, source in shipped.items()
            for raw in source.imports
            if raw.module.partition(".")[0] in _HOST_PROGRAMS or raw.module in _HOST_PROGRAMS
            for _, answer in context.resolver.answers(raw.module, raw.names, path, source)
            if answer.package and answer.package not in runtime
        }
        return 3 * len(importers) > len(shipped)

    @cached_property
    def _is_lambda(self) -> bool:
        return has_lambda_handler(self._context)


def _is_looked_for(source: SourceFile, raw: RawImport) -> bool:
    """Whether the lines before it name the module to something that looks for it, or installs it."""
    if source.is_top_level(raw):
        return False
    before = "\n".join(source.text.split("\n")[max(raw.line - _PROBE_LINES, 0) : raw.line - 1])
    top = re.escape(raw.module.partition(".")[0])
    return bool(re.search(_PROBE, before) and re.search(rf"""["']{top}["']""", before))


def _stem(file: str) -> str:
    return paths.name_of(file).removesuffix(".py")
