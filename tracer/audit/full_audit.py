"""The full audit of every project in a folder, with the further passes that the caller asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from depgap.static import paths
from depgap.static.discover import discover_in_context, read_all
from depgap.static.model.project import Analysis, RuntimeFacts, SkippedPath
from depgap.static.model.registry import descriptor_of
from depgap.static.shipping import non_production_kinds
from depgap.tracer.audit.fresh_resolution import with_fresh_resolution
from depgap.tracer.audit.root_failures import with_root_failures_once
from depgap.tracer.audit.static_audit import from_audited_folder
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.graph import brought_in, needs_of
from depgap.tracer.compare.layers import compare_layers, with_difference
from depgap.tracer.run.auditor import Auditor
from depgap.tracer.trace.observation import PROJECT, Observation, SuiteRun, Verdict

_SETTINGS_FILE = re.compile(r"(^|/)(\.|(setup|conftest|noxfile|__init__)\.)|\.(config|d)\.\w+$")


@dataclass(frozen=True)
class Runner(Auditor):
    def audit_all(
        self, path: Path, manifest: Path | None = None, skipped: Sequence[SkippedPath] = (), ceiling: Path | None = None
    ) -> list[Audit]:
        """Nothing above `ceiling` is read, in the search for a root above the path."""
        projects = discover_in_context(path, manifest, skipped, ceiling, self.policy.ecosystems)
        return from_audited_folder(self._audit_each(read_all(projects, RuntimeFacts(all_guards=True))))

    def _audit_each(self, analyses: list[Analysis]) -> list[Audit]:
        runners = self.runners_for(analyses)
        if not any(runners):
            unrun = Observation(Verdict("incomplete", "there is no manifest to install, so nothing was run"))
            return [compare_layers(one, self.policy, unrun if one is analyses[0] else None) for one in analyses]
        audits = [
            with_fresh_resolution(runner, analysis, runner.audit(analysis))
            if runner
            else compare_layers(analysis, self.policy)
            for analysis, runner in zip(analyses, runners, strict=True)
        ]
        audits = with_root_failures_once(audits, self.policy)
        if not any(audit.observation and audit.observation.entry for audit in audits):
            return audits
        return [compare_layers(one.analysis, self.policy) if _has_nothing_to_start(one) else one for one in audits]

    def runners_for(self, analyses: list[Analysis]) -> list["Runner | None"]:
        """None for a project that is only read. A given command belongs to the first; others find their own."""
        runnable = [_can_install(one) and one.project.shipped and _has_code(one) for one in analyses]
        if self.request.command and analyses[0].failure:
            raise analyses[0].failure
        if _can_install(analyses[0]) and (self.request.command or not any(runnable)):
            runnable[0] = True
        others = replace(self, request=replace(self.request, command=()))
        return [(others if index else self) if runs else None for index, runs in enumerate(runnable)]

    def audit(self, analysis: Analysis, origin: Path | None = None) -> Audit:
        audit = self.audit_once(analysis, origin)
        observation = audit.observation
        if observation is None or observation.installed is None or not (self.request.repair or self.request.test):
            return audit
        if self.request.repair:
            from depgap.tracer.repair.working import with_working_layer

            observation = with_working_layer(self, audit, observation)
        if self.request.test:
            observation = self._with_tests(analysis, origin, observation)
        return with_difference(
            compare_layers(audit.analysis, self.policy, observation), compare_layers(analysis, self.policy)
        )

    def _with_tests(self, analysis: Analysis, origin: Path | None, observation: Observation) -> Observation:
        """The tests run in a room of their own, so their dev dependencies never meet the production run."""
        auditor = replace(self, request=replace(self.request, command=(), for_tests=True))
        suite = auditor.audit_once(analysis, origin).observation
        if suite is None:
            return observation
        # What only the test runner loads says nothing about the project.
        claims = needs_of(claim for claim in analysis.claims if claim.scope == "runtime")
        ours = {PROJECT, *(need.name for need in claims), *brought_in(claims, analysis.packages)}
        ours -= set(suite.entry.argv if suite.entry else ())
        use = [load for load in suite.runtime or () if ours.intersection(load.asked_by) or "exec" in load.how]
        tests = SuiteRun(suite.entry.shown if suite.entry else "", suite.verdict.outcome, suite.verdict.cause)
        return replace(observation, tests=tests, further_use=(*observation.further_use, *use))


def _can_install(analysis: Analysis) -> bool:
    return bool(analysis.project.manifests) and not analysis.failure


def _has_code(analysis: Analysis) -> bool:
    """False for a workspace's root that only lists its members, and so has nothing to run."""
    claims = any(claim.scope == "runtime" for claim in analysis.claims)
    if claims or analysis.project.settings.command or any(site.shipped for site in analysis.imports):
        return True
    # A program may import nothing at all.
    project, suffixes = analysis.project, descriptor_of(analysis.project.ecosystem).suffixes
    sources = (paths.relative(file, project.path) for file in project.files if file.endswith(suffixes))
    return any(not _SETTINGS_FILE.search(file) and not non_production_kinds(paths.parent(file)) for file in sources)


def _has_nothing_to_start(audit: Audit) -> bool:
    """Beside projects that ran, one that only gathers them or holds their settings lacks no entry point."""
    seen = audit.observation
    if seen is None or seen.entry or seen.installed is None or seen.verdict.outcome != "incomplete":
        return False
    has_fault = any(finding.severity != "note" for finding in seen.verdict.findings)
    return not has_fault and not any(site.shipped for site in audit.analysis.imports)
