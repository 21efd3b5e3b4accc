"""What a build left: the installed layer, what each jar holds, and what the compiler read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from depgap.static.java import module
from depgap.static.java.built import JavaBuildFacts
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.model.records import Claim, Location, Package, Requirement
from depgap.tracer.ecosystems.java import jars
from depgap.tracer.ecosystems.java.build_environment import BuildEnvironment
from depgap.tracer.ecosystems.java.graph import Graph

# `[loading /a.jar(/b/C.class)]`, and from JDK 8 `[loading ZipFileIndexFileObject[/a.jar(b/C.class)]]`.
_COMPILER_READ = re.compile(r"\[loading (?:\w+\[)?(/[^(]+)\(/?([^)]+)\.class\)")


@dataclass(frozen=True, slots=True)
class Artifacts:
    graph: Graph
    files: dict[str, list[Path]]
    contents: dict[str, jars.Contents]
    built: JavaBuildFacts

    @property
    def layer(self) -> tuple[Package, ...]:
        return tuple(self.built.packages[name] for name, node in self.graph.nodes.items() if node.scope != "test")


def read_artifacts(
    build_env: BuildEnvironment, modules: MultiModuleBuild, graph: Graph, log: Iterable[str], compiled: bool
) -> Artifacts:
    files = {name: list(filter(None, map(build_env.on_host, node.files))) for name, node in graph.nodes.items()}
    contents = {
        name: jars.contents(files[name]) for name, node in graph.nodes.items() if files[name] or node.has_no_jar
    }
    packages = {
        name: Package(
            name,
            "installed",
            node.version,
            modules=contents[name].roots if name in contents else None,
            requires=tuple(Requirement(child) for child in graph.edges.get(name, ()) if child in graph.nodes),
        )
        for name, node in graph.nodes.items()
    }
    read = {found[1] for line in log if (found := _COMPILER_READ.search(line)) and not found[2].endswith("-info")}
    built = JavaBuildFacts(
        packages,
        {name: held.classes for name, held in contents.items()},
        build_env.run_release,
        _inherited(modules, graph),
        compiled,
        compiled_against={name for name, node in graph.nodes.items() if read.intersection(node.files)},
    )
    return Artifacts(graph, files, contents, built)


def _inherited(modules: MultiModuleBuild, graph: Graph) -> tuple[Claim, ...]:
    """Direct dependencies that come from a published parent, a plug-in or a computed line."""
    own = modules.own
    place = own.unread[0][0] if own.unread else Location(own.manifest)
    shown = {claim.name for claim in own.claims if claim.scope != "extra"}
    return tuple(
        module.claim(name, node.version, "dev" if node.scope == "test" else "runtime", "inherited", place)
        for name in graph.edges.get("", ())
        if name not in shown and (node := graph.nodes.get(name))
    )
