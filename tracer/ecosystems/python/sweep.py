"""The sweep: importing what shipped source imports plainly and the run did not reach."""

from dataclasses import replace

from depgap.static.findings import CODE_ERROR, UNDECIDED, Finding
from depgap.static.project import Reading
from depgap.static.records import Import
from depgap.tracer.ecosystems.launch import launch
from depgap.tracer.ecosystems.python.bytecode import keep_bytecode
from depgap.tracer.ecosystems.python.entry import IMPORT_MODULES
from depgap.tracer.ecosystems.python.hook_log import HookLog, read_hook_log
from depgap.tracer.ecosystems.python.installed import Installed
from depgap.tracer.ecosystems.python.lacks import Lacks, module_named_by
from depgap.tracer.ecosystems.python.symptoms import lack_of_failure, library_findings
from depgap.tracer.ecosystems.python.venv import set_hook
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.observation import Verdict
from depgap.tracer.probes import untrusted

_SECONDS = 120


def sweep(job: Job, installed: Installed, reading: Reading, run: HookLog, verdict: Verdict) -> Plan[Verdict]:
    """The verdict with the sweep's findings added. The outcome stays that of the run."""
    sites = _unreached(installed, reading, run)
    if not sites:
        return verdict
    job.progress(f"importing {len(sites)} module{'s' * (len(sites) > 1)} that the run did not reach")
    set_hook(installed.venv, wanted=True)
    patient = replace(job, request=replace(job.request, limits=replace(job.request.limits, seconds=_SECONDS)))
    swept = yield from launch(patient, installed.stage, (*IMPORT_MODULES, "sweep", *sites), ("hook",), "sweep")

    hook = read_hook_log(untrusted.events(swept.trace, "hook"))
    yield from keep_bytecode(job, installed.venv, hook.files["load"], installed.owners.installed)
    resolver = Lacks(reading, installed.packages, installed.owners, installed.venv.version)
    lacks, findings = list(verdict.lacks), list(verdict.findings)
    for failure in read_hook_log(untrusted.events(swept.trace, "sweep")).failures:
        if not (site := sites.get(failure.module)):
            continue
        absent = module_named_by(failure.text)
        if absent and f"{site.module}.".startswith(f"{absent}."):
            # Only a warning: the project may choose between versions in a way that the source does not show.
            message = f"the installed {site.package} has no module {absent}"
            findings.append(Finding(CODE_ERROR, "warning", message, site.package, (site.location,)))
        elif lack := lack_of_failure(failure, hook, resolver, site.location):
            lacks.append(replace(lack, in_sweep=True))
        else:
            known = {finding.package for finding in findings}
            findings += [
                new for new in library_findings([failure.text], hook, site.location) if new.package not in known
            ]
    if not swept.result.succeeded:
        findings.append(Finding(UNDECIDED, "note", f"the sweep did not finish; its log is {swept.log}"))
    return replace(verdict, lacks=tuple(lacks), findings=tuple(findings))


def _unreached(installed: Installed, reading: Reading, run: HookLog) -> dict[str, Import]:
    present = {package.name for package in installed.packages}
    reached = {ask.module for ask in run.asks} | {failure.module for failure in run.failures}
    return {
        site.module: site
        for site in reversed(reading.imports)
        if site.shipped and site.guard == "none" and site.package in present and site.module not in reached
    }
