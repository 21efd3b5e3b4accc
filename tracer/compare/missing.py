"""Needed and not declared."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from depgap.static.memo import per_instance
from depgap.static.model.findings import ABSENT, DEV_ONLY, TRANSITIVE, UNKNOWN_CLAIMS, Finding, Rule, Severity
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim, Implied, Import, Requirement, Scope
from depgap.tracer.compare.graph import brought_in, needs_of, stood_for
from depgap.tracer.compare.undeclarable import why_not_to_declare
from depgap.tracer.compare.words import words_for

if TYPE_CHECKING:
    from depgap.tracer.trace.observation import MissingPackage

_WHY_ONLY_A_WARNING = {
    "raises": "behind a guard that raises or exits",
    "typing": "for type checking only",
    "branch": "on some platforms or versions only",
    "debug": "in a debugging mode only",
    "choice": "only for users who choose it",
    "hosted": "the program or service that runs such code supplies it",
    "aside": "in code that nothing is seen to start or reach",
}
_FOR_DEVELOPMENT = ("typing", "debug")


@dataclass(frozen=True, slots=True)
class MissingImport:
    """One place that needs an undeclared package."""

    finding: Finding
    shipped: bool
    optional: str = ""  # what shows that a library leaves the package to its users on purpose
    is_for_typing: bool = False


class DeclaredPackages:
    """Which packages the manifests provide, and to which code."""

    def __init__(self, analysis: Analysis) -> None:
        def claimed(*scopes: Scope) -> list[Claim]:
            return [claim for claim in analysis.claims if claim.scope in scopes]

        packages = analysis.packages
        runtime, features = needs_of(claimed("runtime")), needs_of(claimed("extra"))
        self.runtime = stood_for(runtime, packages)
        self.features = stood_for(features, packages) | brought_in(features, packages).keys()
        self.anywhere = stood_for(needs_of(analysis.claims), packages)
        self._analysis, self._runtime_needs = analysis, runtime
        self.stubbed = {subject for name in self.anywhere if name in packages for subject in packages[name].serves}
        self.other_claims = {claim.name: claim for claim in reversed(claimed("extra", "dev", "build"))}

    @cached_property
    def transitive(self) -> dict[str, str]:
        """Worked out only when something is undeclared, since it walks the whole lock."""
        packages = self._analysis.packages
        found = brought_in(self._runtime_needs, packages)
        for name, framework in self._analysis.framework_api.items():
            if framework not in packages or packages[framework].requires is None:
                found.setdefault(name, framework)
        return found

    @cached_property
    def transitive_in_development(self) -> dict[str, str]:
        return brought_in(needs_of(self._analysis.claims), self._analysis.packages)

    @per_instance
    def between(self, root: str, package: str) -> str | None:
        """What requires the package, where the declared one does not do so itself."""
        packages = self._analysis.packages
        for name in (root, *brought_in([Requirement(root)], packages)):
            if name in packages and any(need.name == package for need in packages[name].requires or ()):
                return None if name == root else name
        return None

    def meets(self, site: Import) -> bool:
        if site.package in self.runtime or (site.package in self.features and not (site.in_core or site.beyond_extras)):
            return True
        if site.guard == "typing":
            return site.package in self.anywhere or site.package in self.stubbed
        return (not site.shipped or site.guard == "debug") and site.package in self.anywhere

    def installs(self, need: Implied) -> bool:
        """The project never names the package, so one that any dependency brings in is enough."""
        present = [self.runtime, self.features, self.transitive]
        if not need.shipped or need.guard in _FOR_DEVELOPMENT:
            present += [self.anywhere, self.transitive_in_development]
        return any(name in names for name in need.packages for names in present)


def find_missing(analysis: Analysis, missing_packages: Sequence[MissingPackage]) -> Iterator[MissingImport]:
    declared = DeclaredPackages(analysis)
    for absent in missing_packages:
        yield MissingImport(_from_run(absent, declared, analysis), shipped=True)
    imported = {site.package for site in analysis.imports}
    unknown_providers = sorted(
        claim.name
        for claim in analysis.claims
        if claim.name not in imported and claim.scope in ("runtime", "extra") and _modules_unknown(claim, analysis)
    )
    for site in analysis.imports:
        if site.package and site.guard != "fallback" and not declared.meets(site):
            finding = _from_import(site, site.package, declared, analysis, unknown_providers)
            is_certain = not site.guessed and site.package not in analysis.undeclarable
            optional = site.optional if is_certain and finding.rule in (ABSENT, DEV_ONLY) else ""
            yield MissingImport(finding, site.shipped, optional, site.guard == "typing")
    for need in analysis.implied:
        if need.guard != "fallback" and analysis.claims_complete and not declared.installs(need):
            yield MissingImport(_from_implied(need, declared, analysis), need.shipped)


def _modules_unknown(claim: Claim, analysis: Analysis) -> bool:
    package = analysis.packages.get(claim.name)
    return package is None or package.modules is None


def _from_import(
    site: Import, package: str, declared: DeclaredPackages, analysis: Analysis, unknown_providers: list[str]
) -> Finding:
    if not analysis.claims_complete:
        message = "imported, and the computed part of the manifest may or may not declare it"
        return Finding(UNKNOWN_CLAIMS, "note", message, package, (site.location,), "`depgap run` reads the built list")

    rule, explanation = _reason(package, site.shipped, declared)
    is_hidden = rule is TRANSITIVE and site.shipped and package in analysis.hidden
    if is_hidden:
        rule, explanation = ABSENT, analysis.hidden[package]
    parts = [explanation] if explanation else []
    if site.module.partition(".")[0].lower().replace("_", "-") != package:
        parts.insert(0, f"{words_for(analysis).named} as {site.module}")
    if site.in_core and rule is ABSENT and package in declared.features:
        parts.append("the core of the project needs it" + ("" if explanation else ", and only an extra brings it in"))
    if not site.in_source:
        parts.append("imported by a computed name")
    excuse = site.doubt if site.doubt and site.shipped else _excuse(site)
    if not (excuse or is_hidden) and package in analysis.framework_api and package in declared.transitive:
        excuse = f"{analysis.framework_api[package]} documents it as part of its API"
    if site.beyond_extras and package not in declared.transitive:
        excuse = "only an extra for another part of the project happens to bring it in"
    elif site.beyond_extras:
        excuse = excuse or "an extra brings it in too"
    severity: Severity = "warning" if excuse else "error"
    parts += [excuse] if excuse else []
    if site.guessed:
        parts.append("the package name is a guess")
        if unknown_providers:
            severity = "warning"
            parts.append(f"{unknown_providers[0]} may provide it")
    for_runtime = site.shipped and site.guard not in _FOR_DEVELOPMENT
    hint = why_not_to_declare(package, analysis) or _hint(package, rule, for_runtime, analysis)
    return Finding(rule, severity, "; ".join(parts) or words_for(analysis).named, package, (site.location,), hint)


def _from_implied(need: Implied, declared: DeclaredPackages, analysis: Analysis) -> Finding:
    package = next((name for name in need.packages if name in declared.other_claims), need.packages[0])
    rule, explanation = _reason(package, need.shipped, declared)
    excuse = _excuse(need) or need.doubt
    wanted = need.declare if need.declare and rule is ABSENT else package
    hint = _hint(wanted, rule, need.shipped and need.guard not in _FOR_DEVELOPMENT and not need.for_build, analysis)
    message = "; ".join(filter(None, (need.reason, explanation, excuse)))
    return Finding(rule, "warning" if excuse else "error", message, package, (need.location,), hint)


def _excuse(site: Import | Implied) -> str:
    """Why the place where a package is needed makes its absence only a warning."""
    return _WHY_ONLY_A_WARNING.get(site.guard, "") if site.shipped else "outside shipped code"


def _from_run(absent: MissingPackage, declared: DeclaredPackages, analysis: Analysis) -> Finding:
    rule, explanation = _reason(absent.package, True, declared)
    parts = []
    if absent.wanted_by:
        parts.append(f"{absent.wanted_by} needs it")
    elif absent.module.lower().replace("_", "-") != absent.package:
        parts.append(f"{words_for(analysis).named} as {absent.module}")
    # A package that was absent from the room is no transitive dependency, whatever the bundled table says.
    if rule is TRANSITIVE:
        rule = ABSENT
    elif explanation:
        parts.append(explanation)
    parts.append(
        "this import fails in the room" if absent.in_sweep else f"the {words_for(analysis).stopped} stopped here"
    )
    if absent.in_repair:
        parts[-1] += " once the earlier failure was repaired"
    if absent.guessed:
        parts.append("the package name is a guess")
    wanted = advised_by_source(absent.package, analysis)
    wanted = wanted or (f"{absent.wanted_by}[{absent.extra}]" if absent.extra else absent.package)
    locations = (absent.location,) if absent.location else ()
    hint = why_not_to_declare(absent.package, analysis, absent) or _hint(wanted, rule, True, analysis)
    return Finding(rule, "error", "; ".join(parts), absent.package, locations, hint)


def advised_by_source(package: str, analysis: Analysis) -> str:
    """What `check` says to declare for it, if it knows of the need. A run and a fix then say the same."""
    if any(site.package == package and site.shipped for site in analysis.imports):
        return package
    return next((need.declare or package for need in analysis.implied if need.packages[0] == package), "")


def _reason(package: str, shipped: bool, declared: DeclaredPackages) -> tuple[Rule, str]:
    claim = declared.other_claims.get(package)
    if claim and not (claim.scope == "extra" and package in declared.transitive):
        if claim.scope == "extra":
            return ABSENT, f"declared only in the extra {claim.group} ({claim.location})"
        purpose = "development" if claim.scope == "dev" else "the build"
        where = f"declared only for {purpose} ({claim.location})"
        if claim.is_aside:
            where = f"listed only at {claim.location}, which installing the project does not read"
        luck = f"; {declared.transitive[package]} happens to install it" if package in declared.transitive else ""
        return DEV_ONLY, where + luck
    if root := declared.transitive.get(package) or (not shipped and declared.transitive_in_development.get(package)):
        if parent := declared.between(root, package):
            return TRANSITIVE, f"works only because other packages install it, as {root} does through {parent}"
        return TRANSITIVE, f"works only because {root} installs it"
    return ABSENT, ""


def _hint(package: str, rule: Rule, for_runtime: bool, analysis: Analysis) -> str:
    if not for_runtime:
        return f"declare {package} for development"
    first = (*analysis.project.manifests, f"a new manifest in {analysis.project.path}/")[0]
    manifest = next((claim.location.path for claim in analysis.claims if claim.scope == "runtime"), first)
    usual = f"move {package} to the run-time dependencies in" if rule is DEV_ONLY else f"add {package} to"
    return analysis.hints.get(package) or f"{usual} {manifest}"
