"""The sweep: loading what shipped source imports plainly and the run did not reach."""

from dataclasses import replace

from depgap.static.findings import UNDECIDED, Finding
from depgap.static.node.shipped import Shipped
from depgap.static.node.sources import SCRIPTS
from depgap.tracer.ecosystems import system
from depgap.tracer.ecosystems.launch import Stage, launch
from depgap.tracer.ecosystems.node.attempt import Attempt
from depgap.tracer.ecosystems.node.entry import loader
from depgap.tracer.ecosystems.node.owners import Owners, read_hook_log
from depgap.tracer.ecosystems.node.symptoms import Examiner
from depgap.tracer.ecosystems.seam import TRACE, Job, Plan
from depgap.tracer.observation import Verdict
from depgap.tracer.probes import untrusted

_SECONDS = 120


def sweep(job: Job, stage: Stage, owners: Owners, shipped: Shipped, run: Attempt) -> Plan[Verdict]:
    """The verdict with the sweep's findings added. The outcome stays that of the run."""
    reached = {ask.request for ask in (*run.hook.loads, *run.hook.misses)}
    sites = {
        site.module: site
        for site in reversed(run.reading.imports)
        if site.shipped and site.guard == "none" and owners.has(site.package or "") and site.module not in reached
        if site.location.path.endswith(SCRIPTS) and not shipped.is_built_in(site.location.path)
        if site.module.startswith(site.package or "") and not site.module.endswith(("/", ".css", ".scss"))
    }
    if not sites:
        return run.verdict
    job.progress(f"loading {len(sites)} module{'s' * (len(sites) > 1)} that the run did not reach")
    patient = replace(job, request=replace(job.request, limits=replace(job.request.limits, seconds=_SECONDS)))
    swept = yield from launch(patient, stage, (*loader("sweep"), f"{TRACE}/sweep", *sites), ("hook",), "sweep")

    hook, examiner = read_hook_log(untrusted.events(swept.trace, "hook")), Examiner(run.reading, owners)
    lacks, findings = list(run.verdict.lacks), list(run.verdict.findings)
    for module, *said in untrusted.events(swept.trace, "sweep"):
        if site := sites.get(module):
            lacks += [replace(lack, in_sweep=True) for lack in examiner.named_by("".join(said), hook, site.location)][
                :1
            ]
            known = {finding.package for finding in findings}
            absent = (system.library_finding(name, site.location) for name in system.absent_libraries(said))
            findings += [finding for finding in absent if finding.package not in known]
    if not swept.result.succeeded:
        findings.append(Finding(UNDECIDED, "note", f"the sweep did not finish; its log is {swept.log}"))
    return replace(run.verdict, lacks=tuple(lacks), findings=tuple(findings))
