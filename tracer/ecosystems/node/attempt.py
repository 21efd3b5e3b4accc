"""Running the build or one entry point under trace, and making sense of it."""

import re
from dataclasses import replace
from functools import partial

from depgap.static.discover import read
from depgap.static.project import Seen
from depgap.static.records import Location
from depgap.tracer.ecosystems import setbacks, signs
from depgap.tracer.ecosystems.attempts import HookedAttempt, or_with_help
from depgap.tracer.ecosystems.launch import Stage, launch
from depgap.tracer.ecosystems.node import install_errors
from depgap.tracer.ecosystems.node.install import MANAGER_ENVIRONMENT, Installer
from depgap.tracer.ecosystems.node.owners import HookLog, Owners, read_hook_log
from depgap.tracer.ecosystems.node.symptoms import Examiner
from depgap.tracer.ecosystems.outcome import decide, has_failed
from depgap.tracer.ecosystems.seam import COPY, PROBES, TRACE, Job, Plan, Tracer
from depgap.tracer.observation import UNDECIDED, Entry, Verdict
from depgap.tracer.probes import untrusted

_PLACE_IN_OUTPUT = re.compile(r"([\w./@-]+\.\w+)[(:](\d{1,7})[,:]\d")


Attempt = HookedAttempt[HookLog]


def stage_of(installer: Installer, in_production: bool) -> Stage:
    manifest = installer.wanted.layout.manifest
    environment = {
        **MANAGER_ENVIRONMENT,
        **({"NODE_ENV": "production"} if in_production else {}),
        "PATH": installer.search_path,
        "NO_COLOR": "1",
        "UV_USE_IO_URING": "0",  # strace cannot see the files that it opens
        "npm_config_update_notifier": "false",
        "npm_package_name": manifest.name.replace("\0", ""),
        "npm_package_version": manifest.string("version").replace("\0", ""),
    }
    hook = {
        "NODE_OPTIONS": f"--require {PROBES}/node/hook.cjs",
        "DEPGAP_HOOK_LOG": f"{TRACE}/hook",
        "DEPGAP_PROJECT": f"{COPY}/",
    }
    return Stage(installer.wanted.toolchain, installer.tools, environment, installer.job.system_packages, hook)


def attempt(job: Job, stage: Stage, owners: Owners, entry: Entry) -> Plan[Attempt]:
    once = partial(_once, job, stage, owners, tracers=job.request.tracers, label="run")
    return (yield from or_with_help((yield from once(entry)), once))


def build(installer: Installer, owners: Owners, line: str, is_judged: bool) -> Plan[Attempt]:
    """In the build step. Where nothing else will be run, it gets every tracer."""
    job = installer.job
    project = replace(job.project, settings=replace(job.project.settings, exit_status=0))
    request = replace(job.request, network=True, limits=job.request.install_limits)
    builder = replace(job, request=request, reading=replace(job.reading, project=project))
    line = line.replace("npm run ", f"{installer.wanted.manager} run ", 1) if line.startswith("npm run ") else line
    entry = Entry(("sh", "-c", line), "the project is judged by its build", line)
    tracers: tuple[Tracer, ...] = job.request.tracers if is_judged else ("hook",)
    built = yield from _once(builder, stage_of(installer, in_production=False), owners, entry, tracers, "build")
    return replace(built, reading=replace(built.reading, project=job.project), verdict=_judge_build(built, owners))


def _judge_build(built: Attempt, owners: Owners) -> Verdict:
    result, verdict = built.launch.result, built.verdict
    if result.succeeded:
        return verdict if verdict.lacks else Verdict("ok")
    if result.ending != "exited":
        return install_errors.not_the_projects(result, "the build") or verdict
    # A compiler reports many faults, and sums them up last.
    lines = signs.output_lines(result.output)
    named = Examiner(built.reading, owners).named_by(
        "\n".join(x for x in lines if "Cannot" in x or "esolve" in x), HookLog(), None
    )
    if lacks := tuple({lack.package: lack for lack in (*named, *verdict.lacks)}.values()):
        return Verdict("missing-dependency", f"the build needs {lacks[0].package}, which is not in the room", lacks)
    is_compile_error = any(re.search(r"error TS\d+|Failed to compile|error during build", line) for line in lines)
    if verdict.outcome in ("missing-system", *UNDECIDED) and not is_compile_error:
        return verdict
    cause = f"the project does not build: {install_errors.complaint(lines)}"
    folder = f"{COPY}/{built.reading.project.path}".removesuffix("/.")
    named_places = ((file.removeprefix("./"), int(line)) for file, line in _PLACE_IN_OUTPUT.findall(cause))
    places = (owners.locate(file if file[0] == "/" else f"{folder}/{file}", line) for file, line in named_places)
    crashed_at = (place for finding in verdict.findings for place in finding.locations)
    place = next(filter(None, (*places, *crashed_at)), Location(built.reading.project.manifests[0]))
    return setbacks.build_failed(cause, place)


def _once(
    job: Job, stage: Stage, owners: Owners, entry: Entry, tracers: tuple[Tracer, ...], label: str
) -> Plan[Attempt]:
    job.progress(f"running {entry.shown}")
    launched = yield from launch(job, stage, entry.argv, tracers, label)
    hook = read_hook_log(untrusted.events(launched.trace, "hook"))
    failed = has_failed(job, launched.result)

    # A computed name that was not found is a need only if the run then failed over it.
    asks = [load for load in hook.loads if not load.file.endswith("/package.json") and not owners.locate(load.file, 0)]
    asks += [miss for miss in hook.misses if failed and f"'{miss.request}" in launched.result.output]
    requests = ((ask.request, owners.locate(ask.asker, ask.line)) for ask in asks)
    imports = tuple(dict.fromkeys((request, place) for request, place in requests if place))
    reading = read(job.project, Seen(owners.packages, imports, entry.files))

    verdict = decide(job, entry, launched, Examiner(reading, owners).examine(launched, failed, hook))
    return HookedAttempt(entry, launched, verdict, hook, reading, owners.runtime(hook, launched.syscalls))
