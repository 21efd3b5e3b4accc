"""The sweep: importing what shipped source imports plainly and the run did not reach."""

from dataclasses import replace

from depgap.static.model.findings import UNDECIDED, Finding
from depgap.static.model.project import Analysis
from depgap.static.wording import counted
from depgap.tracer.ecosystems import system
from depgap.tracer.ecosystems.job import Plan
from depgap.tracer.ecosystems.plugin import Program
from depgap.tracer.run.launch import launch
from depgap.tracer.run.supply.provisions import Provisions
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.hook_log import HookLog, read_hook_log
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import Entry, MissingPackage, Need, Verdict


def sweep(program: Program, analysis: Analysis, run: Launch | None, verdict: Verdict) -> Plan[Verdict]:
    """The outcome stays that of the run."""
    hook = run.hook if run else HookLog()
    reached = {ask.module for ask in hook.asks} | {failure.module for failure in hook.failures}
    sites, for_names = {}, {}
    for site in reversed(analysis.imports):
        if site.shipped and site.guard == "none" and program.sweeps(site):
            name = program.with_members(site) if verdict.hides(site.location) else site.module
            if name not in reached:
                sites[name] = site
            if site.package in program.job.request.added and (fuller := program.with_names_used(site)) != name:
                for_names[fuller] = site
    for_names = {name: site for name, site in for_names.items() if name not in sites}
    sites |= for_names
    if not sites:
        return verdict
    program.job.progress(f"importing {counted(len(sites), 'module')} that the run did not reach")
    swept = yield from launch(program, Entry((*program.sweep_command, *sites), "", "", purpose="sweep"), Provisions())
    yield from program.loads(swept)  # no part of the runtime layer, but what it compiled is worth keeping

    log = read_hook_log(untrusted.events(swept.trace, "sweep"))
    failures = [one for one in log.failures if one.module not in for_names]
    needs = [Need("library", name) for one in failures for name in system.absent_libraries([one.text])]
    if needs and (better := program.meeting(needs, replace(swept, hook=log))):
        return (yield from sweep(better, analysis, run, verdict))

    for failure in log.failures:
        if failure.module not in sites:
            continue
        site = sites[failure.module]
        reason = program.explain_import(failure, site, swept, analysis)
        if failure.module in for_names and not isinstance(reason, Finding):
            continue  # the package has the name, and `run` would not have asked what that needs
        if isinstance(reason, MissingPackage):
            verdict = replace(verdict, missing_packages=(*verdict.missing_packages, replace(reason, in_sweep=True)))
        elif reason:
            verdict = verdict.with_findings(reason)
        else:
            for name in system.absent_libraries([failure.text], swept.hook.absent_libraries):
                finding = system.finding_for(Need("library", name, location=site.location))
                if all(known.package != finding.package for known in verdict.findings):
                    verdict = verdict.with_findings(finding)
    if not swept.result.succeeded:
        verdict = verdict.with_findings(Finding(UNDECIDED, "note", f"the sweep did not finish; its log is {swept.log}"))
    return verdict
