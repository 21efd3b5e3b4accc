"""A published package's users do not get its lock file, so it is also run with the versions that they would get."""

from dataclasses import replace

from depgap.static.model.findings import NOT_PACKAGED, Finding
from depgap.static.model.project import Analysis
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.layers import Policy, compare_layers, with_difference
from depgap.tracer.run.auditor import Auditor
from depgap.tracer.trace.observation import Attempt, Observation, shortened

_WITHOUT_LOCK = "without the lock file, as its users install it"
_FAULTS = ("missing-dependency", "missing-system", "code-error")
_MOST_NAMED = 4


def with_fresh_resolution(auditor: Auditor, static: Analysis, audit: Audit) -> Audit:
    if (versions := locked_versions(auditor, audit)) is None:
        return audit
    auditor.progress("installing again without the lock file, as the package's users do")
    again = replace(auditor, request=replace(auditor.request, locked_versions=versions)).audit_once(static)
    return with_difference(with_fresh_findings(audit, again, auditor.policy), compare_layers(static, auditor.policy))


def locked_versions(auditor: Auditor, audit: Audit) -> frozenset[tuple[str, str | None]] | None:
    """What the lock installed, or None if no run without it is called for."""
    locked = audit.observation
    if not locked or not locked.users_lack_lock or locked.installed is None or auditor.request.as_given:
        return None
    if locked.verdict.outcome in _FAULTS:  # that comes first, and would only be met again
        return None
    return frozenset((package.name, package.version) for package in locked.installed)


def with_fresh_findings(audit: Audit, again: Audit, policy: Policy) -> Audit:
    """`again` is the audit without the lock file."""
    locked, fresh = audit.observation, again.observation
    assert locked is not None, "it has locked versions"
    assert fresh is not None, "every pass gives one"

    known = {(finding.rule, finding.package, finding.locations[:1]) for finding in audit.findings}
    new = [f for f in again.findings if f.severity == "error" and (f.rule, f.package, f.locations[:1]) not in known]
    changes = _changes(locked, fresh, audit.analysis)
    observation = locked
    # A build that fails has newer tools, which its users never run.
    if fresh.verdict.outcome in _FAULTS and fresh.entry and fresh.entry.purpose == "run":
        cause = shortened(f"{_WITHOUT_LOCK}: {fresh.verdict.cause}")
        verdict = replace(
            fresh.verdict,
            cause=cause,
            missing_packages=locked.verdict.missing_packages,
            findings=locked.verdict.findings,
        )
        observation = replace(
            locked, verdict=verdict, output=fresh.output, log=fresh.log, exit_status=fresh.exit_status
        )
    else:
        new = [
            finding
            for finding in new
            if finding.rule.kind in ("not-packaged", "incompatible", "unknown-extra", "shared-files")
        ]
    attempts = [Attempt(one.command, ("a fresh resolution", *one.supplied), one.verdict) for one in fresh.attempts[-1:]]
    observation = replace(
        observation,
        verdict=observation.verdict.with_findings(*(_worded(finding, changes) for finding in new)),
        attempts=(*locked.attempts, *attempts),
        seconds=(*locked.seconds, ("fresh resolution", sum(seconds for _, seconds in fresh.seconds))),
    )
    return compare_layers(audit.analysis, policy, observation)


def _changes(locked: Observation, fresh: Observation, analysis: Analysis) -> dict[str, str]:
    """The versions that differ, those of declared packages first."""
    before = {package.name: package.version for package in locked.installed or ()}
    claimed = {claim.name for claim in analysis.claims if claim.scope == "runtime"}
    moved = [
        package for package in fresh.installed or () if before.get(package.name, package.version) != package.version
    ]
    moved.sort(key=lambda package: package.name not in claimed)
    return {package.name: f"{package.name} {package.version} for {before[package.name]}" for package in moved}


def _worded(finding: Finding, changes: dict[str, str]) -> Finding:
    if finding.rule == NOT_PACKAGED:
        return finding
    named = [changes[finding.package]] if finding.package in changes else list(changes.values())[:_MOST_NAMED]
    takes = f", which takes {', '.join(named)}" if named else ""
    hint = (
        finding.hint
        or f"bound {finding.package or 'the package that broke it'} in the manifest, or move to its new release"
    )
    return replace(finding, message=f"{_WITHOUT_LOCK}{takes}: {finding.message}", hint=hint)
