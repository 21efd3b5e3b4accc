"""The sweep: loading what shipped source imports plainly and the run did not reach."""

from itertools import islice

from depgap.static.findings import Finding
from depgap.static.node.shipped import Shipped
from depgap.static.node.sources import SCRIPTS
from depgap.tracer.ecosystems import system
from depgap.tracer.ecosystems.launch import Stage
from depgap.tracer.ecosystems.node.attempt import Attempt
from depgap.tracer.ecosystems.node.entry import loader
from depgap.tracer.ecosystems.node.owners import Owners, read_hook_log
from depgap.tracer.ecosystems.node.symptoms import Examiner
from depgap.tracer.ecosystems.seam import TRACE, Job, Plan
from depgap.tracer.ecosystems.sweeping import launch_sweep, with_sweep
from depgap.tracer.observation import Lack, Verdict
from depgap.tracer.probes import untrusted


def sweep(job: Job, stage: Stage, owners: Owners, shipped: Shipped, run: Attempt) -> Plan[Verdict]:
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
    swept = yield from launch_sweep(job, stage, (*loader("sweep"), f"{TRACE}/sweep"), list(sites))

    hook, examiner = read_hook_log(untrusted.events(swept.trace, "hook")), Examiner(run.reading, owners)
    results: list[Lack | Finding] = []
    for module, *said in untrusted.events(swept.trace, "sweep"):
        if site := sites.get(module):
            results += islice(examiner.named_by("".join(said), hook, site.location), 1)
            results += (system.library_finding(name, site.location) for name in system.absent_libraries(said))
    return with_sweep(run.verdict, swept, results)
