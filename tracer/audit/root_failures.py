"""The members of a workspace are installed from one root, so one fault there stops them all in the same way."""

from collections.abc import Hashable
from dataclasses import replace

from depgap.static.grouping import grouped
from depgap.static.model.findings import Finding
from depgap.static.model.registry import descriptor_of
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.layers import Policy, compare_layers, with_difference
from depgap.tracer.trace.observation import undecided


def with_root_failures_once(audits: list[Audit], policy: Policy) -> list[Audit]:
    """One member keeps the failure, and the others are `incomplete` and point to it."""
    result = list(audits)
    failed = [number for number, audit in enumerate(audits) if _errors(audit)]
    for numbers in grouped(failed, lambda number: _failure(audits[number])).values() if failed[1:] else ():
        # Each member that has the faulty line itself needs its own fix.
        keepers = [number for number in numbers if _is_at_own_line(audits[number])] or numbers[:1]
        for number in set(numbers).difference(keepers):
            result[number] = _pointing_to(audits[keepers[0]], audits[number], policy)
    return result


def _errors(audit: Audit) -> list[Finding]:
    seen = audit.observation
    if seen is None or seen.verdict.outcome not in ("install-failed", "build-failed"):
        return []
    return [finding for finding in seen.verdict.findings if finding.severity == "error"]


def _failure(audit: Audit) -> Hashable:
    project = audit.analysis.project
    root = project.script or descriptor_of(project.ecosystem).root_of(project)
    return project.ecosystem, root, frozenset((finding.rule, finding.message) for finding in _errors(audit))


def _is_at_own_line(audit: Audit) -> bool:
    own = {*audit.analysis.project.files, *audit.analysis.project.manifests}
    return any(place.line and place.path in own for finding in _errors(audit) for place in finding.locations)


def _pointing_to(first: Audit, audit: Audit, policy: Policy) -> Audit:
    assert audit.observation
    folder = first.analysis.project.path
    cause = f"it was stopped by the failure that is reported for {'the root' if folder == '.' else folder}"
    seen = replace(audit.observation, verdict=undecided("incomplete", cause), output="", attempts=(), gone_past=())
    return with_difference(compare_layers(audit.analysis, policy, seen), compare_layers(audit.analysis, policy))
