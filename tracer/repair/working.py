"""The working layer: what has to be added before the project runs."""

from dataclasses import replace

from depgap.tracer.ecosystems.seam import CannotLock
from depgap.tracer.join.audit import Audit
from depgap.tracer.observation import Load, Observation, Repair, RepairStep
from depgap.tracer.repair.bench import Bench, Trial
from depgap.tracer.repair.changes import AddSystem, CannotEdit, Change
from depgap.tracer.repair.remedies import Left, describe, for_what_stopped
from depgap.tracer.repair.versions import attempt_at_fitting_versions
from depgap.tracer.rig import Rig

MOST_STEPS = 10


def with_working_layer(rig: Rig, audit: Audit, observation: Observation) -> Observation:
    """The observation with what later runs showed. The outcome stays that of the manifest as written."""
    project = audit.reading.project
    bench, trial = Bench(rig, project, project.tree.root), Trial(audit)
    changes: dict[str, Change] = {}
    steps: list[RepairStep] = []
    lacks, findings = list(observation.verdict.lacks), list(observation.verdict.findings)
    use: list[Load] = []
    gave_up = ""
    while remedies := dict(for_what_stopped(trial.audit)):
        new = {name: one for name, one in remedies.items() if not isinstance(one, Left) and name not in changes}
        if not new or len(steps) == MOST_STEPS:
            gave_up = f"stopped after {MOST_STEPS} steps" if new else _why_stuck(remedies)
            break
        rig.progress(f"repairing in a copy: {', '.join(map(describe, new.values()))}")
        try:
            chosen, trial = attempt_at_fitting_versions(bench, trial, [*changes.values()], [*new.values()])
        except (CannotEdit, CannotLock) as error:
            gave_up = str(error)
            break
        changes.update(zip(new, chosen, strict=True))
        steps.append(RepairStep(tuple(new), trial.verdict.outcome, trial.verdict.cause))
        known = {lack.package for lack in lacks} | {finding.package for finding in findings}
        lacks += [replace(lack, in_repair=True) for lack in trial.verdict.lacks if lack.package not in known]
        findings += [f for f in trial.verdict.findings if f.rule.kind == "missing-system" and f.package not in known]
        use += trial.observation.runtime or ()
    if not gave_up and trial.observation.runtime is None:
        gave_up = "the project did not get as far as running"
    packages = tuple(name for name, change in changes.items() if not isinstance(change, AddSystem))
    return replace(
        observation,
        verdict=replace(observation.verdict, lacks=tuple(lacks), findings=tuple(findings)),
        repair=Repair(tuple(steps), packages, gave_up),
        further_use=tuple(use),
    )


def _why_stuck(remedies: dict[str, Change | Left]) -> str:
    name, remedy = next(iter(remedies.items()))
    return f"{name} is left alone: {remedy.reason}" if isinstance(remedy, Left) else f"adding {name} did not help"
