"""Tells the findings that are new from those that an earlier revision had. Pure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from depgap.static.model.findings import SEVERITIES, TRANSITIVE, Finding
from depgap.static.model.project import Project
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.baseline import stopped_the_run, with_accepted


def only_new(audits: Sequence[Audit], earlier: Sequence[Audit], old_names: Mapping[str, str]) -> list[Audit]:
    """What `earlier` had too becomes a note. `old_names` gives the earlier path of each file that was renamed."""
    result = []
    for audit in audits:
        if old := _predecessor(audit.analysis.project, earlier, old_names):
            audit = _without_old(audit, old, old_names)
        result.append(audit)
    return result


def can_fail(finding: Finding) -> bool:
    return finding.severity != "note" or finding.makes_incomplete


def _predecessor(project: Project, earlier: Sequence[Audit], old_names: Mapping[str, str]) -> Audit | None:
    """The project that had its manifest, or lay in its place, or else had most of its files."""
    manifests = {old_names.get(file, file) for file in project.manifests}
    files = {old_names.get(file, file) for file in project.files}

    def likeness(audit: Audit) -> tuple[bool, bool, int]:
        old = audit.analysis.project
        same_place = (old.path, old.script) == (project.path, project.script)
        return not manifests.isdisjoint(old.manifests), same_place, len(files.intersection(old.files))

    alike = [one for one in earlier if one.analysis.project.ecosystem == project.ecosystem and any(likeness(one))]
    return max(alike, key=likeness, default=None)


def _without_old(audit: Audit, old: Audit, old_names: Mapping[str, str]) -> Audit:
    same_failure = _fails_alike(audit, old)
    unmatched = [finding for finding in old.findings if can_fail(finding)]
    accepted = set()
    for finding in filter(can_fail, audit.findings):
        if stopped_the_run(finding, audit) and not same_failure:
            continue
        # Each old finding excuses one, so a second stale ignore in the same file is new.
        if twin := next((one for one in unmatched if _is_same(finding, one, old_names)), None):
            unmatched.remove(twin)
            accepted.add(finding)
    return replace(with_accepted(audit, accepted), failed_before=same_failure)


def _is_same(new: Finding, old: Finding, old_names: Mapping[str, str]) -> bool:
    """Lines play no part. A finding that has become graver is another."""
    if SEVERITIES.index(new.severity) < SEVERITIES.index(old.severity) or new.package != old.package:
        return False
    if new.rule != old.rule:
        return new.rule is TRANSITIVE and old.rule.kind == TRANSITIVE.kind  # still missing, and now at least installed
    if new.package:
        return True
    if new.locations and old.locations:
        return old_names.get(new.locations[0].path, new.locations[0].path) == old.locations[0].path
    return _without_numbers(new.message) == _without_numbers(old.message)


def _fails_alike(audit: Audit, old: Audit) -> bool:
    if audit.observation is None or old.observation is None:
        return False
    now, before = audit.observation.verdict, old.observation.verdict
    # An incomplete run is the machine's doing, so two of them show nothing about the change.
    if now.passed or now.outcome == "incomplete" or now.outcome != before.outcome:
        return False
    if now.missing_packages:
        return {one.package for one in now.missing_packages} <= {one.package for one in before.missing_packages}
    return _without_numbers(now.cause) == _without_numbers(before.cause)


def _without_numbers(text: str) -> str:
    return re.sub(r"0x[\da-f]+|\d+", "", text)
