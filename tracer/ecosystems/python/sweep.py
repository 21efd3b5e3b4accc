"""The sweep: importing what shipped source imports plainly and the run did not reach."""

from depgap.static.findings import CODE_ERROR, Finding
from depgap.static.project import Reading
from depgap.static.records import Import
from depgap.tracer.ecosystems.python.bytecode import keep_bytecode
from depgap.tracer.ecosystems.python.entry import IMPORT_MODULES
from depgap.tracer.ecosystems.python.hook_log import HookLog, read_hook_log
from depgap.tracer.ecosystems.python.installed import Installed
from depgap.tracer.ecosystems.python.lacks import Lacks, module_named_by
from depgap.tracer.ecosystems.python.symptoms import lack_of_failure, library_findings
from depgap.tracer.ecosystems.python.venv import set_hook
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.ecosystems.sweeping import launch_sweep, with_sweep
from depgap.tracer.observation import Lack, Verdict
from depgap.tracer.probes import untrusted


def sweep(job: Job, installed: Installed, reading: Reading, run: HookLog, verdict: Verdict) -> Plan[Verdict]:
    sites = _unreached(installed, reading, run)
    if not sites:
        return verdict
    set_hook(installed.venv, wanted=True)
    swept = yield from launch_sweep(job, installed.stage, (*IMPORT_MODULES, "sweep"), list(sites))

    hook = read_hook_log(untrusted.events(swept.trace, "hook"))
    yield from keep_bytecode(job, installed.venv, hook.files["load"], installed.owners.installed)
    resolver = Lacks(reading, installed.packages, installed.owners, installed.venv.version)
    results: list[Lack | Finding] = []
    for failure in read_hook_log(untrusted.events(swept.trace, "sweep")).failures:
        if not (site := sites.get(failure.module)):
            continue
        absent = module_named_by(failure.text)
        if absent and f"{site.module}.".startswith(f"{absent}."):
            # Only a warning: the project may choose between versions in a way that the source does not show.
            message = f"the installed {site.package} has no module {absent}"
            results.append(Finding(CODE_ERROR, "warning", message, site.package, (site.location,)))
        elif lack := lack_of_failure(failure, hook, resolver, site.location):
            results.append(lack)
        else:
            results += library_findings([failure.text], hook, site.location)
    return with_sweep(verdict, swept, results)


def _unreached(installed: Installed, reading: Reading, run: HookLog) -> dict[str, Import]:
    present = {package.name for package in installed.packages}
    reached = {ask.module for ask in run.asks} | {failure.module for failure in run.failures}
    return {
        site.module: site
        for site in reversed(reading.imports)
        if site.shipped and site.guard == "none" and site.package in present and site.module not in reached
    }
