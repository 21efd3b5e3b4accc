"""The build step with Gradle. conda-forge's Gradle stands in for the wrapper, which is the project's own code."""

import re
from collections.abc import Iterable

from depgap.static import paths
from depgap.static.java.descriptor import RUNTIME
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.tracer.ecosystems.java import registry, repository
from depgap.tracer.ecosystems.java.build_environment import PRIVATE, SHARED, BuildEnvironment
from depgap.tracer.ecosystems.java.graph import Graph
from depgap.tracer.ecosystems.job import COPY, PROBES, Logged, Plan
from depgap.tracer.trace import untrusted

_WRAPPER = "gradle/wrapper/gradle-wrapper.properties"
_NEWEST_JDK = {5: 11, 6: 11, 7: 17, 8: 21}  # that each major version runs on
_USUAL = 8


def toolchain(modules: MultiModuleBuild, release: int) -> tuple[str, ...]:
    wrapper = paths.join(paths.parent(modules.own.root), _WRAPPER)
    named = (
        re.search(r"gradle-(\d{1,2})\.", modules.text(wrapper)) if paths.holds(modules.tree.files, wrapper) else None
    )
    major = max(int(named[1]), min(_NEWEST_JDK)) if named else _USUAL
    while release > _NEWEST_JDK.get(major, release):
        major += 1
    return RUNTIME.spec(release), f"gradle={_USUAL if major > _USUAL and release < 17 else major}"


def build(build_env: BuildEnvironment, modules: MultiModuleBuild, packaged: bool) -> Plan[tuple[Logged, Graph]]:
    own, central = modules.own, registry.central().url
    folder = paths.join(COPY, own.folder)
    argv = [
        *("gradle", "--no-daemon", "--console=plain", "--init-script", f"{PROBES}/java/init.gradle"),
        # Gradle takes a file from this folder when it has the checksum that the registry gives.
        f"-Dmaven.repo.local={SHARED}",
        "-Dorg.gradle.configuration-cache=false",
        "-Dorg.gradle.java.installations.auto-download=false",
        *("depgapBuild", *(["assemble"] if packaged else [])),
    ]
    environment = {
        "GRADLE_USER_HOME": PRIVATE,
        "DEPGAP_MODULE": folder,
        "DEPGAP_GRAPH": f"{PRIVATE}/graph-{build_env.release}",
        "DEPGAP_MIRROR": central,
    }
    done = yield from build_env.build(argv, folder, environment)
    yield from repository.share(build_env.job, build_env.private, repository.gradle_downloads(build_env.private))
    return done, _graph(untrusted.events(build_env.private, f"graph-{build_env.release}"))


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
