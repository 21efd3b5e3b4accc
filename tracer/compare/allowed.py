"""Holds a project to a list of the packages that it may depend on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from depgap.static.grouping import grouped
from depgap.static.model.findings import NOT_ALLOWED, Finding
from depgap.static.model.project import Analysis
from depgap.static.model.registry import descriptor_of
from depgap.tracer.compare.words import words_for

_MOST_NAMED = 8


def with_allow_lists(
    findings: list[Finding], analysis: Analysis, callers: Sequence[str] | None, keeps: Callable[[Finding], bool]
) -> list[Finding]:
    """A package must be on the caller's list and on the project's. Ignores reach only the project's own."""
    refused = {
        finding.package: finding
        for finding in (
            *filter(keeps, _outside(analysis.project.settings.allowed, analysis)),
            *_outside(callers, analysis),
        )
    }
    # Advice to declare a package would contradict the advice to do without it.
    reworded = [
        replace(finding, hint=refused[finding.package].hint)
        if finding.rule.kind == "missing" and finding.package in refused
        else finding
        for finding in findings
    ]
    return [*reworded, *refused.values()]


def _outside(allowed: Sequence[str] | None, analysis: Analysis) -> Iterator[Finding]:
    if allowed is None:
        return
    declared = grouped((one for one in analysis.claims if one.scope in ("runtime", "extra")), lambda one: one.name)
    shipped = (site for site in analysis.imports if site.package and site.shipped)
    needed = (site for site in shipped if site.package in declared or site.guard not in ("fallback", "typing", "debug"))
    used = grouped(needed, lambda site: site.package or "")

    fold = descriptor_of(analysis.project.ecosystem).fold
    patterns = [fold(pattern) for pattern in allowed]
    for name in sorted({*declared, *used}):
        if _is_own(name, analysis) or any(fnmatchcase(fold(name), pattern) for pattern in patterns):
            continue
        how = " and ".join(["declared"] * (name in declared) + [words_for(analysis).named] * (name in used))
        why = "not on the allow-list" if allowed else "only the standard library is allowed"
        places = tuple(dict.fromkeys(one.location for by_name in (declared, used) for one in by_name.get(name, ())))
        yield Finding(NOT_ALLOWED, "error", f"{how}; {why}", name, places, _hint(name, allowed))


def _is_own(name: str, analysis: Analysis) -> bool:
    """Another project of the same tree. The `modules` setting only describes a package, so it makes none one's own."""
    package = analysis.packages.get(name)
    return package is not None and package.known_from == "project" and name not in analysis.project.settings.modules


def _hint(name: str, allowed: Sequence[str]) -> str:
    if not allowed:
        return f"do without {name}: use the standard library"
    choices = ", ".join(allowed) if len(allowed) <= _MOST_NAMED else "a package on the allow-list"
    return f"do without {name}: use the standard library or {choices}"
