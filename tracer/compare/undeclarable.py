"""Absent modules that a new declaration in the project's manifest is not the fix for."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from depgap.static.model.project import Analysis, Project
from depgap.static.text import text_or_nothing

if TYPE_CHECKING:
    from depgap.tracer.trace.observation import MissingPackage

_DEVELOPMENT_EXTRA = re.compile(r"dev|test|doc|lint|typing|bench|coverage")
_SOURCE_OR_SETTINGS = re.compile(r"\.(py|[cm]?[jt]sx?|json|ya?ml|toml|ini|cfg|conf)$")
_LOCK = re.compile(r"lock|shrinkwrap")


def why_not_to_declare(name: str, analysis: Analysis, absent: MissingPackage | None = None) -> str:
    """What is wrong instead; empty when declaring the package is the fix."""
    if name in analysis.undeclarable:
        return analysis.undeclarable[name]
    if absent and _is_fault_of_dependency(absent, analysis):
        return f"{absent.wanted_by} imports {absent.module} without declaring it, so use a release of it that does not"
    return ""


def _is_fault_of_dependency(absent: MissingPackage, analysis: Analysis) -> bool:
    host = analysis.packages.get(absent.wanted_by or "")
    if host is None:
        return False
    is_offered = absent.package in (*host.backends, *(need.name for need in host.requires or ()))
    if is_offered or (absent.extra and not _DEVELOPMENT_EXTRA.match(absent.extra)):
        return False
    is_imported = any(site.package == absent.package and site.shipped for site in analysis.imports)
    is_claimed = any(claim.name == absent.package for claim in analysis.claims)
    return not (is_imported or is_claimed or _asks_for(analysis.project, absent.module))


def _asks_for(project: Project, module: str) -> bool:
    """Whether the project hands the name to a loader, as with a middleware, a log formatter or a transport."""
    name = re.escape(module)
    given = re.compile(rf"""["'`]{name}["'`./:]|[:=] *{name}[.:]\w""")
    files = (path for path in project.files if _SOURCE_OR_SETTINGS.search(path))
    return any(
        given.search(text_or_nothing(project.tree.root, path))
        for path in files
        if not _LOCK.search(path.rpartition("/")[2])
    )
