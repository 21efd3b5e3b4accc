"""The build step with Gradle."""

from collections.abc import Iterable
from contextlib import suppress

from depgap.static import paths
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.tracer.ecosystems.java import registry, repository
from depgap.tracer.ecosystems.java.build_environment import PRIVATE, SHARED, BuildEnvironment
from depgap.tracer.ecosystems.java.graph import Graph
from depgap.tracer.ecosystems.job import COPY, PROBES, Logged, Plan
from depgap.tracer.rooms.step import TOOLCHAIN, Mount
from depgap.tracer.trace import untrusted

_DAEMON_JDK = "gradle/gradle-daemon-jvm.properties"  # Gradle would download that vendor's JDK
_OTHER_JDK = "/opt/depgap/jdk"


def build(build_env: BuildEnvironment, modules: MultiModuleBuild, packaged: bool) -> Plan[tuple[Logged, Graph]]:
    own, central = modules.own, registry.central().url
    folder = paths.join(COPY, own.folder)
    graph = f"graph-{build_env.release}-{build_env.tools.version}"
    is_apart = build_env.toolchain != build_env.tools.toolchain
    mounts = [Mount(build_env.job.resources.toolchain(build_env.toolchain), _OTHER_JDK)] if is_apart else []
    compiler = build_env.java_home(build_env.toolchain, _OTHER_JDK if is_apart else TOOLCHAIN)
    argv = [
        *("gradle", "--no-daemon", "--console=plain", "--init-script", f"{PROBES}/java/init.gradle"),
        # Gradle takes a file from this folder when it has the checksum that the registry gives.
        f"-Dmaven.repo.local={SHARED}",
        "-Dorg.gradle.configuration-cache=false",
        "-Dorg.gradle.java.installations.auto-download=false",
        *(f"-{kind}org.gradle.java.installations.paths={compiler}" for kind in "DP"),  # Gradle 9 changed the kind
        f"-Dorg.gradle.java.home={build_env.java_home(build_env.tools.toolchain)}",  # not one on the author's machine
        *("depgapBuild", *(["assemble"] if packaged else [])),
    ]
    environment = {
        "GRADLE_USER_HOME": PRIVATE,
        "DEPGAP_MODULE": folder,
        "DEPGAP_GRAPH": f"{PRIVATE}/{graph}",
        "DEPGAP_JDK": str(build_env.release),
        "DEPGAP_MIRROR": central,
    }
    if untrusted.is_plain(copy := build_env.job.copy, criteria := paths.join(paths.parent(own.root), _DAEMON_JDK)):
        with suppress(OSError):
            (copy / criteria).unlink()
    done = yield from build_env.build(argv, folder, environment, *mounts)
    yield from repository.share(build_env.job, build_env.private, repository.gradle_downloads(build_env.private))
    return done, _graph(untrusted.events(build_env.private, graph))


def own_part(modules: MultiModuleBuild, lines: Iterable[str]) -> Iterable[str]:
    """The init script makes only this module's compiler verbose."""
    return lines


def _graph(events: Iterable[tuple[str, ...]]) -> Graph:
    graph = Graph()
    platforms = set()
    for event in events:
        match event:
            case ("artifact", name, version, scope):
                node = graph.add(name, version, scope)
                node.has_no_jar = not node.files
            case ("edge", parent, child):
                graph.link(parent, child)
            case ("platform", _, name):
                platforms.add(name)
            case ("file", "", file, "runtime") | ("output", file):
                graph.outputs.append(file)
            case ("file", name, file, scope) if name in graph.nodes and graph.nodes[name].scope == scope:
                graph.nodes[name].files.append(file)
                graph.nodes[name].has_no_jar = False
        graph.is_resolved = True
    graph.nodes = {name: node for name, node in graph.nodes.items() if name not in platforms}
    return graph
