"""The JSON report. report.schema.json describes it; fields may be added and never change shape."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from depgap.static.model.findings import Finding
from depgap.static.model.records import Claim, Import, Location, Package
from depgap.tracer.compare.audit import Audit
from depgap.tracer.report.lines import json_text
from depgap.tracer.trace.observation import Attempt, Load, Need, Observation

SCHEMA = 1
Document = dict[str, Any]


def render_json(audits: Sequence[Audit]) -> str:
    return json_text({"schema": SCHEMA, "projects": [project_document(audit) for audit in audits]})


def project_document(audit: Audit) -> Document:
    analysis, observation = audit.analysis, audit.observation
    installed = observation.installed if observation else None
    runtime = observation.runtime if observation else None
    versions = {package.name: package.version for package in installed or ()}
    return {
        "path": analysis.project.path,
        "ecosystem": analysis.project.ecosystem,
        "manifests": list(analysis.project.manifests),
        "shipped": analysis.project.shipped,
        "strict": audit.strict,
        "since": audit.since or None,
        "outcome": observation.verdict.outcome if observation else None,
        "exit": audit.exit_code,
        "layers": {
            "claimed": [_claim(claim) for claim in analysis.claims],
            "imported": _imported(analysis.imports),
            "installed": None if installed is None else [_package(package) for package in installed],
            "runtime": None if runtime is None else [_load(load, versions.get(load.name)) for load in runtime],
            "working": _working(audit),
        },
        "missing": audit.packages("missing"),
        "phantom": audit.packages("phantom"),
        "unconfirmed": audit.packages("unconfirmed"),
        "hidden": None if audit.hidden is None else list(audit.hidden),
        "bloat": None if audit.bloat is None else list(audit.bloat),
        "difference": audit.difference and {key: list(names) for key, names in asdict(audit.difference).items()},
        "metrics": asdict(audit.metrics),
        "findings": [finding_document(finding) for finding in audit.findings],
        "run": observation and _run(observation),
    }


def _working(audit: Audit) -> list[Document] | None:
    repair = audit.observation.repair if audit.observation else None
    if repair is None:
        return None
    claimed = {claim.name for claim in audit.analysis.claims if claim.scope == "runtime"}
    return [{"name": name, "added": name not in claimed} for name in sorted(claimed.union(repair.packages))]


def _location(location: Location) -> Document:
    return {"path": location.path, "line": location.line or None}


def _claim(claim: Claim) -> Document:
    return {
        "name": claim.name,
        "scope": claim.scope,
        "group": claim.group,
        "spec": claim.spec,
        "exact": claim.exact,
        "from_registry": claim.source is None,  # not the source itself, since a URL may hold a token
        "extras": list(claim.extras),
        "marker": claim.marker,
        **_location(claim.location),
    }


def _imported(imports: Sequence[Import]) -> list[Document]:
    groups: dict[tuple[str, str], list[Document]] = {}
    for site in imports:
        if site.in_source:
            name = site.package or site.module.partition(".")[0]
            entry = {"module": site.module, **_location(site.location), "shipped": site.shipped}
            groups.setdefault((name, site.origin), []).append({**entry, "guard": site.guard if site.package else None})
    return [{"name": name, "origin": origin, "sites": sites} for (name, origin), sites in sorted(groups.items())]


def _package(package: Package) -> Document:
    requires = sorted({need.name for need in package.requires or ()})
    return {"name": package.name, "version": package.version, "requires": requires}


def _load(load: Load, version: str | None) -> Document:
    return {
        "name": load.name,
        "version": version,
        "how": list(load.how),
        "asked_by": list(load.asked_by),
        "declared_as": load.declared_as,
    }


def finding_document(finding: Finding) -> Document:
    return {
        "code": finding.rule.code,
        "kind": finding.rule.kind,
        "reason": finding.rule.reason,
        "severity": finding.severity,
        "package": finding.package,
        "locations": [_location(location) for location in finding.locations],
        "message": finding.message,
        "hint": finding.hint,
        "incomplete": finding.makes_incomplete,
        "baselined": finding.baselined,
    }


def _attempt(attempt: Attempt) -> Document:
    return {
        "command": attempt.command,
        "supplied": list(attempt.supplied),
        "outcome": attempt.verdict.outcome,
        "cause": attempt.verdict.cause,
    }


def _need(need: Need) -> Document:
    return {
        "kind": need.kind,
        "name": need.name or None,
        "port": need.port or None,
        "shown_by": need.shown_by,
        "location": need.location and _location(need.location),
    }


def _run(observation: Observation) -> Document:
    entry = observation.entry
    return {
        "cause": observation.verdict.cause,
        "room": observation.room,
        "language_version": observation.language_version,
        "installer": observation.installer,
        "entry": entry and {"command": entry.shown, "reason": entry.reason, "shallow": entry.shallow},
        "attempts": [_attempt(attempt) for attempt in observation.attempts],
        "depth": observation.depth,
        "supplied": list(observation.supplied),
        "exercise": observation.exercise and asdict(observation.exercise),
        "needs": [_need(need) for need in observation.verdict.needs],
        "exit_status": observation.exit_status,
        "tracers": list(observation.tracers),
        "unseen": observation.unseen,
        "system": [{"kind": use.kind, "path": use.path} for use in observation.system],
        "repair": observation.repair and asdict(observation.repair),
        "tests": observation.tests and asdict(observation.tests),
        "output": observation.output,
        "log": observation.log and str(observation.log),
        "seconds": {step: round(seconds, 2) for step, seconds in observation.seconds},
    }
