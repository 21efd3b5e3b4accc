"""What a file's name and its users say about an import that nothing in the file guards."""

import re
from functools import cached_property

from depgap.static import paths
from depgap.static.knowledge.tables import Names
from depgap.static.memo import per_instance
from depgap.static.model.records import Guard
from depgap.static.python.context import PythonContext
from depgap.static.python.scanner.scan import RawImport, SourceFile
from depgap.static.python.shipped import APPLICATION_FILES

_DEBUGGERS = Names("python/packages", "debuggers")
_ONE_PLATFORM = Names("python/packages", "one-platform")
_HOSTED = Names("python/packages", "hosted")
_IN_LAMBDA = Names("python/packages", "in-lambda")
_PROBE_LINES = 15
_STAGE = "(?:dev|devel|develop|development|local|debug|test|testing|ci)"
_DEVELOPMENT_SETTINGS = rf"(?:.*/)?(?:(?:settings|config|conf)[/_]{_STAGE}|{_STAGE}_(?:settings|config))\.py"
_TYPES_MODULE = r"_*(?:\w+_)?(?:types|typing|typings|typedefs|protocols|hints)"
_INTEGRATION = r"_(?:support|integration|plugin|compat|backend|adapter|ext)$"


def holds_development_settings(file: str) -> bool:
    return re.fullmatch(_DEVELOPMENT_SETTINGS, file) is not None


class FileRoles:
    def __init__(self, context: PythonContext) -> None:
        self._context = context

    def guard(self, file: str, source: SourceFile, raw: RawImport) -> Guard:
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
        is_for_checkers = re.fullmatch(_TYPES_MODULE, stem) and self._imports_of(file)
        return (
            "typing"
            if is_for_checkers and all(one.guard(at) == "typing" for one, at in self._imports_of(file))
            else "none"
        )

    def is_side_script(self, file: str) -> bool:
        context = self._context
        is_lone = paths.parent(file) == context.project.path and _stem(file) not in APPLICATION_FILES
        is_lone = is_lone and file not in context.shipped.entries and not self._imports_of(file)
        return is_lone and context.shipped.has_program and not context.declared.is_published

    @cached_property
    def _is_lambda(self) -> bool:
        texts = (source.text for source in self._context.sources.own.values())
        return any(re.search(r"def \w*handler\(\s*event\b[^()]{0,80}context\b", text) for text in texts)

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
