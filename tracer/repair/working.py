"""The working layer: what has to be added before the project runs."""

from dataclasses import replace

from depgap.static.model.changes import Add, AddExtra, AddSystem
from depgap.tracer.compare.audit import Audit
from depgap.tracer.repair.answers import answer
from depgap.tracer.repair.remedies import for_what_stopped
from depgap.tracer.repair.search import OutOfBudget, Search
from depgap.tracer.repair.verifier import PatchVerifier, Verification
from depgap.tracer.run.auditor import Auditor
from depgap.tracer.trace.observation import Load, Observation, Repair, RepairStep

_MOST_STEPS = 10


def with_working_layer(auditor: Auditor, audit: Audit, observation: Observation) -> Observation:
    """The observation with what later runs showed. The outcome stays that of the manifest as written."""
    project = audit.analysis.project
    search = Search(PatchVerifier(auditor, project, project.tree.root), Verification(audit))
    steps: list[RepairStep] = []
    missing_packages, findings = list(observation.verdict.missing_packages), list(observation.verdict.findings)
    use: list[Load] = []
    gave_up = ""
    while remedies := list(for_what_stopped(search.current.audit)):
        earlier = search.current
        try:
            if len(steps) == _MOST_STEPS:
                raise OutOfBudget(f"stopped after {_MOST_STEPS} steps")
            answer(search, [remedy for remedy in remedies if remedy.name not in search.left])
        except OutOfBudget as error:
            gave_up = str(error).partition(";")[0]  # the rest names a flag of `fix`
            break
        if (now := search.current) is earlier:
            gave_up = f"{remedies[0].name} is left alone: {search.left[remedies[0].name].reason}"
            break
        added = _added(now, earlier, {remedy.name for remedy in remedies})
        steps.append(RepairStep(added, now.verdict.outcome, now.verdict.cause))
        known = {absent.package for absent in missing_packages} | {finding.package for finding in findings}
        missing_packages += [
            replace(absent, in_repair=True) for absent in now.verdict.missing_packages if absent.package not in known
        ]
        findings += [f for f in now.verdict.findings if f.rule.kind == "missing-system" and f.package not in known]
        use += now.observation.runtime or ()
    if not gave_up and search.current.observation.runtime is None:
        gave_up = "the project did not get as far as running"
    system = {change.name for change in search.current.changes if isinstance(change, AddSystem)}
    packages = tuple(dict.fromkeys(name for step in steps for name in step.added if name not in system))
    return replace(
        observation,
        verdict=replace(observation.verdict, missing_packages=tuple(missing_packages), findings=tuple(findings)),
        repair=Repair(tuple(steps), packages, gave_up),
        further_use=tuple(use),
    )


def _added(now: Verification, earlier: Verification, wanted: set[str]) -> tuple[str, ...]:
    """An extra counts as the wanted package that it brings, or else as all that it brings."""
    packages, names = {package.name: package for package in now.observation.installed or ()}, []
    for change in (change for change in now.changes if change not in earlier.changes):
        extras = (change.extra,) if isinstance(change, AddExtra) else change.extras if isinstance(change, Add) else ()
        offered = packages[change.name].extras if change.name in packages else {}
        brought = [need.name for extra in extras for need in offered.get(extra, ())]
        names += [change.name] if not isinstance(change, AddExtra) or not brought else []
        names += [name for name in brought if name in wanted] or brought
    return tuple(dict.fromkeys(names))
