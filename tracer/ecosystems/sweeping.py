"""What every ecosystem's sweep shares: its step, and how its results join the run's verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from depgap.static.findings import UNDECIDED, Finding
from depgap.tracer.ecosystems.launch import Launch, Stage, launch
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.observation import Lack, Verdict

_SECONDS = 120


def launch_sweep(job: Job, stage: Stage, loader: Sequence[str], modules: Sequence[str]) -> Plan[Launch]:
    job.progress(f"importing {len(modules)} module{'s' * (len(modules) > 1)} that the run did not reach")
    patient = replace(job, request=replace(job.request, limits=replace(job.request.limits, seconds=_SECONDS)))
    return (yield from launch(patient, stage, (*loader, *modules), ("hook",), "sweep"))


def with_sweep(verdict: Verdict, swept: Launch, results: Iterable[Lack | Finding]) -> Verdict:
    """The outcome stays that of the run. An absent library is reported once, however many modules want it."""
    lacks, findings = list(verdict.lacks), list(verdict.findings)
    for result in results:
        if isinstance(result, Lack):
            lacks.append(replace(result, in_sweep=True))
        elif result.severity != "error" or all(known.package != result.package for known in findings):
            findings.append(result)
    if not swept.result.succeeded:
        findings.append(Finding(UNDECIDED, "note", f"the sweep did not finish; its log is {swept.log}"))
    return replace(verdict, lacks=tuple(lacks), findings=tuple(findings))
