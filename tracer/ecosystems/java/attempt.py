"""Running one entry point and making sense of it."""

from dataclasses import dataclass, replace
from functools import partial

from depgap.static.java.family import Family
from depgap.static.project import Reading
from depgap.tracer.ecosystems.attempts import Attempt, or_with_help
from depgap.tracer.ecosystems.java import class_log
from depgap.tracer.ecosystems.java.installed import Installed
from depgap.tracer.ecosystems.java.symptoms import Scene, examine, without_announcement
from depgap.tracer.ecosystems.java.workshop import Workshop
from depgap.tracer.ecosystems.launch import Stage, launch
from depgap.tracer.ecosystems.outcome import decide, has_failed
from depgap.tracer.ecosystems.seam import Plan, Tracer
from depgap.tracer.observation import Entry, Verdict


@dataclass(frozen=True)
class JavaAttempt(Attempt):
    loaded: set[str]


def attempt(shop: Workshop, family: Family, installed: Installed, reading: Reading, entry: Entry) -> Plan[JavaAttempt]:
    # Spring Boot packs what is `provided` too, and a library's user is the one who provides it.
    has_provided = entry.shallow or (family.own.tool == "maven" and "spring-boot-maven-plugin" in family.own.plugins)
    scopes = ("runtime", "provided") if has_provided else ("runtime",)
    scene = Scene(reading, installed, {name for name, node in installed.graph.nodes.items() if node.scope in scopes})
    environment = shop.environment(*class_log.options(shop.release), online=shop.job.request.network)
    environment["CLASSPATH"] = ":".join(installed.graph.class_path(*scopes))
    stage = Stage(shop.toolchain, shop.mounts(building=False), environment, shop.job.system_packages)

    once = partial(_once, shop, stage, scene)
    first = yield from once(entry)
    return (yield from or_with_help(first, once)) if entry.argv[0] == "java" else first


def _once(shop: Workshop, stage: Stage, scene: Scene, entry: Entry) -> Plan[JavaAttempt]:
    job = shop.job
    job.progress(f"running {entry.shown}")
    # The class log is Java's hook, and nothing can stand in for it: a JVM opens jars that it never uses.
    tracers: tuple[Tracer, ...] = ("hook", "strace") if "strace" in job.request.tracers else ("hook",)
    launched = yield from launch(job, stage, entry.argv, tracers)
    result = replace(launched.result, output=without_announcement(launched.result.output))
    launched = replace(launched, result=result)

    symptoms, withheld = examine(result.output, has_failed(job, result), result.ending == "listening", scene)
    if withheld:
        verdict = Verdict("missing-dependency", f"{withheld[0].package} is not in the room", findings=tuple(withheld))
    else:
        # A JVM dials IPv4 addresses through IPv6 sockets.
        endpoints = dict.fromkeys((host.removeprefix("::ffff:"), port) for host, port in launched.syscalls.unreached)
        verdict = decide(job, entry, launched, replace(symptoms, endpoints=tuple(endpoints)))
    nodes = {name: node for name, node in scene.installed.graph.nodes.items() if node.scope != "test"}
    classes = {name: held for name, held in scene.installed.built.classes.items() if name in nodes}
    files = {file: name for name, node in nodes.items() for file in node.files}
    loaded = class_log.loaded_artifacts(class_log.read_logs(launched.trace), classes, files)
    return JavaAttempt(entry, launched, verdict, loaded)
