"""Compares the layers, which gives an audit. Pure: the same records give the same audit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from depgap.static.grouping import grouped
from depgap.static.model.findings import SEVERITIES, UNREADABLE, Conflict, Finding
from depgap.static.model.project import Analysis
from depgap.tracer.compare.allowed import with_allow_lists
from depgap.tracer.compare.audit import Audit, Difference
from depgap.tracer.compare.backports import find_backports
from depgap.tracer.compare.deployed import as_deployed
from depgap.tracer.compare.ignores import Silencer, stale_findings
from depgap.tracer.compare.metrics import measure
from depgap.tracer.compare.missing import DeclaredPackages, find_missing
from depgap.tracer.compare.optional import with_optional
from depgap.tracer.compare.unused import find_unused

if TYPE_CHECKING:
    from depgap.tracer.trace.observation import Observation


@dataclass(frozen=True, slots=True)
class Policy:
    """The caller's flags. Where one is not given, the project's settings decide."""

    gate: int | None = None
    strict: bool = False
    allowed: tuple[str, ...] | None = None  # globs of package names; an empty tuple leaves only the standard library
    ecosystems: tuple[str, ...] = ()  # the only ones to audit; empty for all


def compare_layers(analysis: Analysis, policy: Policy, observation: Observation | None = None) -> Audit:
    settings = analysis.project.settings
    strict = policy.strict or settings.strict
    silencer = Silencer((*settings.ignores, *analysis.ignores))
    runtime = observation.runtime if observation else None
    all_use = None if runtime is None or not observation else (*runtime, *observation.further_use)
    from_run = observation.verdict.findings if observation else ()
    missing_packages = observation.verdict.missing_packages if observation else ()

    shortfalls = [
        shortfall for shortfall in find_missing(analysis, missing_packages) if silencer.keeps(shortfall.finding)
    ]
    # Some now have the code for optional packages, which an ignore may name too.
    shortfalls = [shortfall for shortfall in with_optional(shortfalls) if silencer.keeps(shortfall.finding)]
    shortfalls.sort(key=lambda shortfall: not shortfall.shipped)  # of equally grave places, a shipped one leads
    # Removing an unused package is the way out of its conflict, so both are said of it.
    uninstallable = {
        f.package for f in from_run if f.rule.kind == "uninstallable" and not isinstance(f.detail, Conflict)
    }
    unused = [
        finding
        for finding, for_runtime in find_unused(_doubting_unread(analysis), all_use)
        if silencer.keeps(finding) and (for_runtime or strict) and finding.package not in uninstallable
    ]
    missing = _merge(as_deployed(shortfall.finding, analysis) for shortfall in shortfalls)
    findings = [
        *_gate(missing, settings.gate if policy.gate is None else policy.gate),
        *_merge(unused),
        *filter(silencer.keeps, (*analysis.findings, *from_run, *find_backports(analysis))),
    ]
    findings = with_allow_lists(findings, analysis, policy.allowed, silencer.keeps)
    if not analysis.project.shipped:
        findings = [replace(_at_most_warning(finding), makes_incomplete=False) for finding in findings]
    reported = {(finding.rule, finding.locations) for finding in findings}  # a reader may have met the same link
    findings += [f for f in analysis.project.unread if (f.rule, f.locations) not in reported and silencer.keeps(f)]

    declared = DeclaredPackages(analysis)
    claimed = {claim.name for claim in analysis.claims if claim.scope == "runtime"}
    installed = None if not observation or observation.installed is None else {p.name for p in observation.installed}
    loaded = None if runtime is None else {load.declared_as or load.name for load in runtime}
    if installed is not None:
        installed -= {load.name for load in runtime or () if load.declared_as}
    metrics = measure(
        met={site.package for site in analysis.imports if site.package and site.shipped and declared.meets(site)},
        missing={s.finding.package or "" for s in shortfalls if s.shipped and s.finding.rule.kind == "missing"},
        claimed=claimed,
        installed=installed,
        runtime=loaded,
    )
    if observation and observation.repair and not observation.repair.gave_up:
        metrics = replace(metrics, completeness_gap=len(observation.repair.packages))
    return Audit(
        analysis,
        _in_order(findings),
        metrics,
        strict,
        observation,
        hidden=None if loaded is None else tuple(sorted(loaded - claimed)),
        bloat=None if loaded is None or installed is None else tuple(sorted(installed - loaded)),
        matched_ignores=frozenset(silencer.matched),
    )


def _doubting_unread(analysis: Analysis) -> Analysis:
    """Source that was not read may use any package."""
    doubt = analysis.project.doubt
    for finding in reversed(analysis.findings):
        if finding.rule is UNREADABLE and finding.makes_incomplete and finding.locations:
            doubt = f"{finding.locations[0].path} cannot be read, and may use it"
    if not doubt:
        return analysis
    return replace(analysis, doubts={**{claim.name: doubt for claim in analysis.claims}, **analysis.doubts})


def with_difference(observed: Audit, static: Audit) -> Audit:
    """`observed`, with how it differs from the audit of the source alone."""
    observation = observed.observation
    if observation is None or observation.runtime is None:
        return observed
    witnessed = {absent.package for absent in observation.verdict.missing_packages if not absent.in_sweep}
    witnessed |= {load.name for load in observation.runtime if load.is_direct}
    now, before = set(observed.packages("missing")), set(static.packages("missing"))
    difference = Difference(
        source_only=tuple(sorted((now & before) - witnessed)),
        run_only=tuple(sorted(now - before)),
        cleared=tuple(sorted(_suspects(static) - _suspects(observed))),
    )
    return replace(observed, difference=difference)


def with_stale_ignores(audits: Sequence[Audit]) -> list[Audit]:
    """Projects can share settings, so an ignore is stale only when it matches in none of them."""
    settled = {ignore for audit in audits for ignore in audit.matched_ignores}
    result = []
    for audit in audits:
        ignores = (*audit.analysis.project.settings.ignores, *audit.analysis.ignores)
        stale = stale_findings(ignore for ignore in ignores if ignore not in settled)
        settled.update(ignores)
        result.append(replace(audit, findings=_in_order([*audit.findings, *stale])))
    return result


def _suspects(audit: Audit) -> set[str]:
    return {name for kind in ("missing", "phantom", "unconfirmed") for name in audit.packages(kind)}


def _merge(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each package, worded by its gravest place, which is listed first."""
    merged = []
    for group in grouped(findings, lambda finding: (finding.rule.kind, finding.package)).values():
        group.sort(key=lambda finding: SEVERITIES.index(finding.severity))
        locations = dict.fromkeys(location for finding in group for location in finding.locations)
        merged.append(replace(group[0], locations=tuple(locations)))
    return merged


def _gate(missing: list[Finding], gate: int) -> list[Finding]:
    if sum(finding.severity == "error" for finding in missing) > gate:
        return missing
    return [_at_most_warning(finding) for finding in missing]


def _at_most_warning(finding: Finding) -> Finding:
    return replace(finding, severity="warning") if finding.severity == "error" else finding


def _in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(
        sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), f.rule.kind, f.package or "", f.locations))
    )
