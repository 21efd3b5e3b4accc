"""Running one entry point and making sense of it."""

from dataclasses import replace
from functools import partial

from depgap.static.discover import read
from depgap.tracer.ecosystems.attempts import HookedAttempt, or_with_help
from depgap.tracer.ecosystems.launch import launch
from depgap.tracer.ecosystems.outcome import decide, has_failed
from depgap.tracer.ecosystems.python.bytecode import keep_bytecode
from depgap.tracer.ecosystems.python.hook_log import HookLog, read_hook_log
from depgap.tracer.ecosystems.python.installed import Installed
from depgap.tracer.ecosystems.python.lacks import Lacks
from depgap.tracer.ecosystems.python.runtime import runtime_layer
from depgap.tracer.ecosystems.python.symptoms import examine
from depgap.tracer.ecosystems.python.venv import private_copy, set_hook
from depgap.tracer.ecosystems.seam import Job, Plan
from depgap.tracer.observation import Entry
from depgap.tracer.probes import untrusted

_READ_ONLY = "Read-only file system"


Attempt = HookedAttempt[HookLog]


def attempt(job: Job, installed: Installed, entry: Entry) -> Plan[Attempt]:
    first = yield from _once(job, installed, entry)
    if installed.venv.shares_files and _READ_ONLY in first.launch.result.output:
        job.progress("it writes to its environment, so it gets a copy of its own")
        venv = private_copy(job, installed.venv)
        installed = replace(installed, venv=venv, stage=replace(installed.stage, mounts=(venv.mount(),)))
        first = yield from _once(job, installed, entry)
    return (yield from or_with_help(first, partial(_once, job, installed)))


def _once(job: Job, installed: Installed, entry: Entry) -> Plan[Attempt]:
    job.progress(f"running {entry.shown}")
    tracers = job.request.tracers
    if not set_hook(installed.venv, "hook" in tracers):
        tracers = ("strace",)
    launched = yield from launch(job, installed.stage, entry.argv, tracers)
    hook = read_hook_log(untrusted.events(launched.trace, "hook"))

    owners = installed.owners
    yield from keep_bytecode(job, installed.venv, hook.files["load"] | launched.syscalls.read, owners.installed)
    requests = [(ask.module, owners.locate(ask.asker, ask.line)) for ask in hook.asks]
    requests += [(failure.module, owners.locate(failure.asker, failure.line)) for failure in hook.failures]
    imports = tuple(dict.fromkeys((module, place) for module, place in requests if place))
    reading = read(job.project, replace(installed.seen, imports=imports, entry_files=entry.files))

    lacks = Lacks(reading, installed.packages, owners, installed.venv.version)
    verdict = decide(job, entry, launched, examine(launched, has_failed(job, launched.result), hook, lacks))
    runtime = runtime_layer(hook, launched.syscalls, owners, installed.venv)
    return HookedAttempt(entry, launched, verdict, hook, reading, runtime)
