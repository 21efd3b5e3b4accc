"""The full audit of every project in a folder, with the further passes that the caller asked for."""

from dataclasses import dataclass, replace
from pathlib import Path

from depgap.static.discover import discover, read
from depgap.static.project import Reading, Seen
from depgap.tracer.join.audit import Audit
from depgap.tracer.join.graph import brought_in, needs_of
from depgap.tracer.join.judge import judge, with_difference
from depgap.tracer.observation import PROJECT, Observation, SuiteRun, Verdict
from depgap.tracer.rig import Rig


@dataclass(frozen=True)
class Runner(Rig):
    def audit_all(self, path: Path, manifest: Path | None = None) -> list[Audit]:
        readings = [read(project, Seen(all_guards=True)) for project in discover(path, manifest)]
        runners = self.runners_for(readings)
        if not any(runners):
            unrun = Observation(Verdict("incomplete", "there is no manifest to install, so nothing was run"))
            return [judge(one, self.policy, unrun if one is readings[0] else None) for one in readings]
        return [
            runner.audit(reading) if runner else judge(reading, self.policy)
            for reading, runner in zip(readings, runners, strict=True)
        ]

    def runners_for(self, readings: list[Reading]) -> list["Runner | None"]:
        """None for a project that is only read. A given command belongs to the first; others find their own."""
        runnable = [one.project.shipped and bool(one.project.manifests) and _has_code(one) for one in readings]
        if readings[0].project.manifests and (self.request.command or not any(runnable)):
            runnable[0] = True
        others = replace(self, request=replace(self.request, command=()))
        return [(others if index else self) if runs else None for index, runs in enumerate(runnable)]

    def audit(self, reading: Reading, origin: Path | None = None) -> Audit:
        audit = self.audit_once(reading, origin)
        observation = audit.observation
        if observation is None or observation.installed is None or not (self.request.repair or self.request.test):
            return audit
        if self.request.repair:
            from depgap.tracer.repair.working import with_working_layer

            observation = with_working_layer(self, audit, observation)
        if self.request.test:
            observation = self._with_tests(reading, origin, observation)
        return with_difference(judge(audit.reading, self.policy, observation), judge(reading, self.policy))

    def _with_tests(self, reading: Reading, origin: Path | None, observation: Observation) -> Observation:
        """The tests run in a room of their own, so their dev dependencies never meet the production run."""
        rig = replace(self, request=replace(self.request, command=(), for_tests=True))
        suite = rig.audit_once(reading, origin).observation
        if suite is None:
            return observation
        # What only the test runner loads says nothing about the project.
        claims = needs_of(claim for claim in reading.claims if claim.scope == "runtime")
        ours = {PROJECT, *(need.name for need in claims), *brought_in(claims, reading.packages)} - {"pytest"}
        use = [load for load in suite.runtime or () if ours.intersection(load.asked_by) or "exec" in load.how]
        tests = SuiteRun(suite.entry.shown if suite.entry else "", suite.verdict.outcome, suite.verdict.cause)
        return replace(observation, tests=tests, further_use=(*observation.further_use, *use))


def _has_code(reading: Reading) -> bool:
    """A workspace's root may only gather its members."""
    claims = any(claim.scope == "runtime" for claim in reading.claims)
    return claims or bool(reading.project.settings.command) or any(site.shipped for site in reading.imports)
