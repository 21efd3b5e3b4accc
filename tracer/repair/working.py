"""The working layer: what has to be added before the project runs."""

from dataclasses import replace

from depgap.static.model.changes import AddSystem, CannotEdit, Change
from depgap.tracer.compare.audit import Audit
from depgap.tracer.ecosystems.job import CannotLock
from depgap.tracer.repair.remedies import SkippedFix, describe, for_what_stopped
from depgap.tracer.repair.verifier import PatchVerifier, Verification
from depgap.tracer.repair.versions import attempt_at_fitting_versions
from depgap.tracer.run.auditor import Auditor
from depgap.tracer.trace.observation import Load, Observation, Repair, RepairStep

MOST_STEPS = 10


def with_working_layer(auditor: Auditor, audit: Audit, observation: Observation) -> Observation:
    """The observation with what later runs showed. The outcome stays that of the manifest as written."""
    project = audit.analysis.project
    verifier, verification = PatchVerifier(auditor, project, project.tree.root), Verification(audit)
    changes: dict[str, Change] = {}
    steps: list[RepairStep] = []
    missing_packages, findings = list(observation.verdict.missing_packages), list(observation.verdict.findings)
    use: list[Load] = []
    gave_up = ""
    while remedies := dict(for_what_stopped(verification.audit)):
        new = {name: one for name, one in remedies.items() if not isinstance(one, SkippedFix) and name not in changes}
        if not new or len(steps) == MOST_STEPS:
            gave_up = f"stopped after {MOST_STEPS} steps" if new else _why_stuck(remedies)
            break
        auditor.progress(f"repairing in a copy: {', '.join(map(describe, new.values()))}")
        try:
            chosen, verification = attempt_at_fitting_versions(
                verifier, verification, [*changes.values()], [*new.values()]
            )
        except (CannotEdit, CannotLock) as error:
            gave_up = str(error)
            break
        changes.update(zip(new, chosen, strict=True))
        steps.append(RepairStep(tuple(new), verification.verdict.outcome, verification.verdict.cause))
        known = {absent.package for absent in missing_packages} | {finding.package for finding in findings}
        missing_packages += [
            replace(absent, in_repair=True)
            for absent in verification.verdict.missing_packages
            if absent.package not in known
        ]
        findings += [
            f for f in verification.verdict.findings if f.rule.kind == "missing-system" and f.package not in known
        ]
        use += verification.observation.runtime or ()
    if not gave_up and verification.observation.runtime is None:
        gave_up = "the project did not get as far as running"
    packages = tuple(name for name, change in changes.items() if not isinstance(change, AddSystem))
    return replace(
        observation,
        verdict=replace(observation.verdict, missing_packages=tuple(missing_packages), findings=tuple(findings)),
        repair=Repair(tuple(steps), packages, gave_up),
        further_use=tuple(use),
    )


def _why_stuck(remedies: dict[str, Change | SkippedFix]) -> str:
    name, remedy = next(iter(remedies.items()))
    return f"{name} is left alone: {remedy.reason}" if isinstance(remedy, SkippedFix) else f"adding {name} did not help"
