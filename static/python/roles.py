"""What a file's name and its users say about an import that nothing in the file guards."""

import re
from functools import cached_property

from depgap.static import paths
from depgap.static.intent import HABIT, is_left_to_users, is_named_for
from depgap.static.knowledge.tables import Names
from depgap.static.memo import per_instance
from depgap.static.model.records import Guard
from depgap.static.python.always_loaded import CoreModules
from depgap.static.python.context import PythonContext
from depgap.static.python.scanner.scan import RawImport, SourceFile
from depgap.static.python.shipped import APPLICATION_FILES

_DEBUGGERS = Names("python/packages", "debuggers")
_ONE_PLATFORM = Names("python/packages", "one-platform")
_HOSTED = Names("python/packages", "hosted")
_IN_LAMBDA = Names("python/packages", "in-lambda")
_LAMBDA_HANDLER = (
    r"def (?:lambda_handler\(|\w*handler\(\s*event\b[^()]{0,80}context\b)"
    r"|(?m:^)def \w+\(\s*_?(?:event|evt)\b[^(),]{0,80},\s*_?(?:context|ctx)\b[^(),]{0,80}\)"
)
_PROBE_LINES = 15
_STAGE = "(?:dev|devel|develop|development|local|debug|test|testing|ci)"
_DEVELOPMENT_SETTINGS = rf"(?:.*/)?(?:(?:settings|config|conf)[/_]{_STAGE}|{_STAGE}_(?:settings|config))\.py"
_TYPES_MODULE = r"_*(?:\w+_)?(?:types|typing|typings|typedefs|protocols|hints)"
_ADD_ONS = re.compile(r"(?:^|/)(?:contrib|ext|extras?|extensions|integrations?|backends?|plugins|adapters|drivers)/")
_INTEGRATION = r"_(?:support|integration|plugin|compat|backend|adapter|ext)$"


def holds_development_settings(file: str) -> bool:
    return re.fullmatch(_DEVELOPMENT_SETTINGS, file) is not None


class FileRoles:
    def __init__(self, context: PythonContext, core: CoreModules) -> None:
        self._context, self._core = context, core
        self._for_development = {claim.name for claim in context.declared.claims if claim.scope == "dev"}

    def guard(self, file: str, source: SourceFile, raw: RawImport, package: str) -> Guard:
        top, stem = raw.module.partition(".")[0], _stem(file)
        if holds_development_settings(file) or (not source.is_top_level(raw) and top in _DEBUGGERS):
            return "debug"
        if top in _ONE_PLATFORM and not source.is_top_level(raw):
            return "branch"
        if top in _HOSTED or raw.module in _HOSTED or (top in _IN_LAMBDA and self._is_lambda):
            return "hosted"
        if _is_looked_for(source, raw):
            return "raises"
        if self._context.declared.is_published:
            is_integration = re.sub(_INTEGRATION, "", stem).strip("_") == top.lower()
            is_integration = is_integration or "def load_ipython_extension(" in source.text
            if source.is_chosen_by_name(raw) or (is_integration and self._is_only_on_request(file)):
                return "choice"
            if self._is_optional_feature(file, source, raw, package):
                return "choice"
        users = self._imports_of(file) if re.fullmatch(_TYPES_MODULE, stem) else []
        if users and all(one.guard(at) == "typing" for one, at in users):
            return "typing"
        return "aside" if self._is_aside(file, source, package) else "none"

    def _is_optional_feature(self, file: str, source: SourceFile, raw: RawImport, package: str) -> bool:
        """A library loads without the package, and something shows that its authors know."""
        context, top = self._context, raw.module.partition(".")[0]
        is_deferred = not source.is_top_level(raw) and not source.is_in_top_level_guard(raw)
        if package in self._installed or (not is_deferred and self._core.needs(file, package)):
            return False
        # The outermost folder is the library's own name, which says nothing about one module.
        label = paths.relative(file, context.project.path).removeprefix("src/").partition("/")[2]
        if _ADD_ONS.search(label):
            return True
        if not is_deferred and not self._is_only_on_request(file):
            return False
        if is_deferred:
            label += " ".join(source.definitions_around(raw))
        return (
            is_named_for(label, (top, package))
            or (is_deferred and (package in self._for_development or self._defers_by_habit))
            or self._is_tried(top)
            or is_left_to_users(context.project, package)
        )

    @cached_property
    def _installed(self) -> set[str]:
        claims = self._context.declared.claims
        return self._context.catalog.installed_with([claim for claim in claims if claim.scope == "runtime"])

    @cached_property
    def _defers_by_habit(self) -> bool:
        context = self._context
        deferred = {
            answer.package
            for path, source in context.sources.own.items()
            for raw in source.imports
            if path in context.shipped and not source.is_top_level(raw)
            for _, answer in context.resolver.answers(raw.module, raw.names, path, source)
        }
        return len(deferred - self._installed - {None}) >= HABIT

    @per_instance
    def _is_tried(self, top: str) -> bool:
        """Whether shipped code somewhere expects the module to be absent."""
        return any(
            source.guard(raw) in ("fallback", "raises")
            for path, source in self._context.sources.own.items()
            for raw in source.imports
            if raw.module.partition(".")[0] == top and path in self._context.shipped
        )

    def _is_aside(self, file: str, source: SourceFile, package: str) -> bool:
        """Nothing starts or imports the file, and it looks like a developer's script or a leftover."""
        context, folder = self._context, paths.parent(file)
        if file in context.shipped.entries or _stem(file) in (*APPLICATION_FILES, "__init__"):
            return False
        is_script = "__main__" in source.text or folder.endswith("management/commands")
        if context.declared.is_published:
            is_stray = not context.local.is_package(folder) and context.local.is_package(paths.parent(folder))
            is_likely = file.endswith(".ipynb") or is_stray or (is_script and package in self._for_development)
        else:
            is_script = is_script or folder == context.project.path
            is_likely = is_script and package in self._for_development and context.shipped.has_program
        return is_likely and not self._imports_of(file)

    @cached_property
    def _is_lambda(self) -> bool:
        texts = (source.text for source in self._context.sources.own.values())
        return any(re.search(_LAMBDA_HANDLER, text) for text in texts)

    def _is_only_on_request(self, file: str) -> bool:
        is_loaded = any(source.is_top_level(raw) for source, raw in self._imports_of(file))
        return not is_loaded and file not in self._context.shipped.entries

    @per_instance
    def _imports_of(self, file: str) -> list[tuple[SourceFile, RawImport]]:
        """Where other shipped files import it."""
        context, stem = self._context, _stem(file)
        return [
            (source, raw)
            for path, source in context.sources.own.items()
            if stem in source.text and path != file and path in context.shipped
            for raw in source.with_relative
            if (raw.module.partition(".")[0] != stem or not context.local.is_package(paths.parent(path)))
            and file in context.local.files_behind(raw.module, raw.names, paths.parent(path))
        ]


def _is_looked_for(source: SourceFile, raw: RawImport) -> bool:
    """Whether the lines before it probe for a list of modules that has this one."""
    if "find_spec(" not in source.text or source.is_top_level(raw):
        return False
    before = "\n".join(source.text.split("\n")[max(raw.line - _PROBE_LINES, 0) : raw.line - 1])
    top = re.escape(raw.module.partition(".")[0])
    return bool(re.search(r"find_spec\(\w+\)", before) and re.search(rf"""["']{top}["']""", before))


def _stem(file: str) -> str:
    return paths.name_of(file).removesuffix(".py")
