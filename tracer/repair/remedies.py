"""Which change answers a finding, and which names may be installed without being asked for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from depgap.static.debian import contents
from depgap.static.model.changes import Add, AddExtra, AddSystem, Cap, Change, Remove
from depgap.static.model.findings import Finding
from depgap.static.model.project import Analysis
from depgap.static.model.registry import descriptor_of
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.undeclarable import why_not_to_declare
from depgap.tracer.trace.observation import MissingPackage

_SAMPLE_FOLDER = re.compile(r"(test.*[-_/]data|testdata|fixtures?)([-_][\w-]*)?/")
_NOT_ALLOWED = "the allow-list does not have it, so the code must do without it"


@dataclass(frozen=True, slots=True)
class SkippedFix:
    """A finding that is left alone."""

    name: str
    reason: str


def describe(change: Change) -> str:
    match change:
        case Add(name, scope):
            return f"add {name}" + (" for development" if scope == "dev" else "")
        case AddExtra(name, extra):
            return f"add {name}[{extra}]"
        case AddSystem(name):
            return f"add the Debian package {name}"
        case Cap(name, below):
            return f"require {name}<{below}"
        case Remove(name):
            return f"remove {name}"


def for_what_stopped(audit: Audit) -> Iterator[tuple[str, Change | SkippedFix]]:
    """Each package that the run itself failed for."""
    verdict = audit.observation.verdict if audit.observation else None
    if verdict is None or verdict.outcome not in ("missing-dependency", "missing-system"):
        return
    for absent in verdict.missing_packages:
        if absent.package in audit.packages("not-allowed"):
            yield absent.package, SkippedFix(absent.package, _NOT_ALLOWED)
        elif not absent.in_sweep:
            yield absent.package, _for_package(absent.package, audit.analysis, absent)
    if verdict.outcome == "missing-system":
        finding = next(finding for finding in verdict.findings if finding.rule.kind == "missing-system")
        yield finding.package or "", _for_system(finding)


def for_all_missing(audit: Audit) -> Iterator[tuple[str, Change | SkippedFix]]:
    analysis = audit.analysis
    missing_packages = (
        {absent.package: absent for absent in audit.observation.verdict.missing_packages} if audit.observation else {}
    )
    for finding in audit.findings:
        name = finding.package or ""
        if finding.rule.kind == "missing-system":
            yield name, _for_system(finding)
        elif finding.rule.kind == "missing" and name in audit.packages("not-allowed"):
            yield name, SkippedFix(name, _NOT_ALLOWED)
        elif finding.rule.kind == "missing" and finding.severity == "error":
            yield name, _for_package(name, analysis, missing_packages.get(name))
        elif finding.rule.kind == "missing":
            sites = [site for site in analysis.imports if site.package == name and site.guard != "fallback"]
            if name in analysis.undeclarable:
                yield name, SkippedFix(name, analysis.undeclarable[name])
            elif any(site.shipped and site.guard not in ("typing", "debug") for site in sites):
                yield name, SkippedFix(name, "only some paths or platforms need it, so its scope is yours to choose")
            elif sites and all(_SAMPLE_FOLDER.search(site.location.path) for site in sites):
                yield name, SkippedFix(name, "only sample files import it, which tests read and do not run")
            else:
                remedy = _for_package(name, analysis, None)
                yield name, Add(name, "dev") if isinstance(remedy, Add) else remedy
        elif finding.rule.kind == "uninstallable" and name in analysis.remarks:
            yield name, Remove(name)


def _for_package(name: str, analysis: Analysis, absent: MissingPackage | None) -> Change | SkippedFix:
    if reason := why_not_to_declare(name, analysis, absent):
        return SkippedFix(name, reason)
    if not _is_vouched_for(name, analysis, absent):
        return SkippedFix(name, "not a well-known package; check that this is the right name, then declare it yourself")
    hosts = {claim.name for claim in analysis.claims if claim.scope == "runtime" and not claim.source}
    imported = any(site.package == name and site.shipped for site in analysis.imports)
    if absent and absent.extra and absent.wanted_by in hosts and not imported:
        return AddExtra(absent.wanted_by, absent.extra)
    return Add(name)


def _is_vouched_for(name: str, analysis: Analysis, absent: MissingPackage | None) -> bool:
    """By the project's own manifest, by the metadata of an installed package, or by the bundled table."""
    if any(claim.name == name for claim in analysis.claims):
        return True
    for package in analysis.packages.values():
        needs = (*(package.requires or ()), *(need for extra in package.extras.values() for need in extra))
        if package.known_from == "installed" and name in (package.name, *(need.name for need in needs)):
            return True
    guesses = [site.guessed for site in analysis.imports if site.package == name]
    return descriptor_of(analysis.project.ecosystem).vouches_for(name, any((*guesses, absent and absent.guessed)))


def _for_system(finding: Finding) -> Change | SkippedFix:
    name = finding.package or ""
    return AddSystem(name) if contents.is_package(name) else SkippedFix(name, "no Debian package is known to have it")
