"""Recognises code that only a developer's machine runs, where no test around it says so."""

import re

from depgap.static.knowledge.tables import Names
from depgap.static.python.scanner.scan import RawImport, SourceFile

_DEBUGGERS = Names("python/packages", "debuggers")
_STAGE = "(?:dev|devel|develop|development|local|debug|test|testing|ci)"
_DEVELOPMENT_SETTINGS = re.compile(
    rf"(?:.*/)?(?:(?:settings|config|conf)[/_]{_STAGE}|{_STAGE}_(?:settings|config))\.py"
)


def holds_development_settings(file: str) -> bool:
    return _DEVELOPMENT_SETTINGS.fullmatch(file) is not None


def is_for_debugging(file: str, source: SourceFile, raw: RawImport) -> bool:
    is_debugger = not source.is_top_level(raw) and raw.module.partition(".")[0] in _DEBUGGERS
    return is_debugger or holds_development_settings(file)
