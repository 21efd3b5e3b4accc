"""The build step with Maven."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from depgap.static import paths
from depgap.static.java.descriptor import RUNTIME
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.knowledge.tables import Names
from depgap.tracer.ecosystems.java import repository
from depgap.tracer.ecosystems.java.build_environment import PRIVATE, SETTINGS, SHARED, BuildEnvironment
from depgap.tracer.ecosystems.java.graph import Graph
from depgap.tracer.ecosystems.job import COPY, Job, Logged, Plan
from depgap.tracer.trace import untrusted

_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"
_GRAPH = ".depgap-graph"
_SKIPPED = Names("java/builds", "skipped-plugins")
_FRONT_END_GOALS = (
    "installnodenpm", "installnodepnpm", "installnodecorepack", "installyarn", "installbun", "npm", "npx", "pnpm",
    "corepack", "yarn", "bun", "bower", "grunt", "gulp", "webpack", "karma", "ember", "jspm",
)  # fmt: skip
_ENTRY = re.compile(
    r"([ |+\\-]*)\(?([\w.-]+):([\w.-]+):([\w-]+):(?:([\w.-]+):)??([\w.+-]+):(compile|runtime|provided|system|test)\b"
)
_SECTION = re.compile(r"\[INFO\] --- .* @ (\S+) ---")
_RELOCATION = re.compile(r"<relocation>(.*?)</relocation>", re.DOTALL)


def toolchain(modules: MultiModuleBuild, release: int) -> tuple[str, ...]:
    return RUNTIME.spec(release), "maven=3.9"


def skips_front_end(job: Job, modules: MultiModuleBuild) -> bool:
    """The plug-in that builds one downloads Node from outside the registries."""
    plugins = (plugin for module in (modules.own, *modules.siblings.values()) for plugin in module.plugins)
    return not job.request.network and "frontend-maven-plugin" in plugins


def build(build_env: BuildEnvironment, modules: MultiModuleBuild, packaged: bool) -> Plan[tuple[Logged, Graph]]:
    own, root = modules.own, paths.parent(modules.own.root)
    selection = (
        ["--projects", posixpath.relpath(f"/{own.manifest}", f"/{root}"), "--also-make"]
        if own.root != own.manifest
        else []
    )
    profiles = [f"--activate-profiles={name}" for name in build_env.job.request.extras]
    properties = {
        "maven.repo.local": PRIVATE,
        "maven.repo.local.tail": SHARED,
        "aether.dependencyCollector.impl": "bf",  # fetches poms side by side
        "aether.dependencyCollector.bf.threads": 12,
        "maven.compiler.verbose": "true",
        "outputFile": _GRAPH,
        "appendOutput": "true",
        "verbose": "true",
        **{f"skip.{goal}": "true" for goal in _FRONT_END_GOALS if skips_front_end(build_env.job, modules)},
        **{f"{name}.skip": "true" for name in _SKIPPED},
    }
    argv = [
        *("mvn", "--batch-mode", "--no-transfer-progress", "--threads", "1", "--settings", f"{SETTINGS}/settings.xml"),
        *(
            "--file",
            f"{COPY}/{own.root}",
            *selection,
            *(["--also-make-dependents"] if modules.children and selection else []),
        ),
        *profiles,
        *(f"-D{name}={value}" for name, value in properties.items()),
        # The graph comes first, so that it is there when the compiler fails. With the tests skipped,
        # test-compile only fetches their libraries.
        *(f"{_PLUGIN}:collect", f"{_PLUGIN}:tree", "package" if packaged else "test-compile"),
    ]
    done = yield from build_env.build(argv, paths.join(COPY, root), {})
    yield from repository.share(build_env.job, build_env.private, repository.maven_downloads(build_env.private))
    return done, _graph(build_env, modules)


def own_part(modules: MultiModuleBuild, lines: Iterable[str]) -> Iterator[str]:
    """The lines of the log that are about this module, and not about those that are built for it."""
    is_own = True
    for line in lines:
        if modules.siblings and not modules.children and (section := _SECTION.match(line)):
            is_own = section[1] == modules.own.name.partition(":")[2]
        if is_own:
            yield line


def _graph(build_env: BuildEnvironment, modules: MultiModuleBuild) -> Graph:
    """`collect` gives the winning versions and scopes. The verbose `tree` adds every edge, also to duplicates."""
    graph = Graph(outputs=[paths.join(COPY, modules.own.folder, modules.own.output)])
    system_jars = {claim.name: paths.join(COPY, claim.source) for claim in modules.own.claims if claim.source}
    above: list[str] = [""]
    for line in untrusted.lines(build_env.job.copy, paths.join(modules.own.folder, _GRAPH)):
        graph.is_resolved = True
        if not (entry := _ENTRY.match(line)):
            continue
        indent, group, artifact, kind, classifier, version, scope = entry.groups()
        name = f"{group}:{artifact}"
        if "-" in indent:
            del above[max(len(indent) // 3, 1) :]
            graph.link(above[-1], name)
            above.append(name)
            continue
        node = graph.add(name, version, scope)
        node.has_no_jar = kind == "pom"
        if sibling := modules.siblings.get(name):
            node.files = [paths.join(COPY, sibling.folder, sibling.output)]
        elif name in system_jars:
            node.files = [system_jars[name]]
        elif jar := _stored(build_env, name, version, f"-{classifier}.jar" if classifier else ".jar"):
            node.files.append(jar)
    _link_relocated(build_env, modules, graph)
    return graph


def _link_relocated(build_env: BuildEnvironment, modules: MultiModuleBuild, graph: Graph) -> None:
    """Maven shows a moved artifact under its new name only. The old one then stands for it, like a starter."""
    direct = graph.edges.get("", {})
    unclaimed = direct.keys() - {claim.name for claim in modules.own.claims}
    for claim in modules.own.claims:
        for target in sorted(unclaimed & graph.nodes.keys()) if claim.name not in graph.nodes else ():
            node = graph.nodes[target]
            pom = _stored(build_env, claim.name, claim.spec or node.version, ".pom")
            file = build_env.on_host(pom) if pom else None
            moved = _RELOCATION.search("".join(untrusted.lines(file.parent, file.name))[:100_000]) if file else None
            parts = zip(claim.name.split(":"), target.split(":"), strict=True)
            if moved and all(old == new or f">{new}<" in moved[1] for old, new in parts):
                graph.nodes[claim.name] = replace(node, files=[], has_no_jar=True)
                graph.link(claim.name, target)
                del direct[target]
                unclaimed.remove(target)


def _stored(build_env: BuildEnvironment, name: str, version: str, ending: str) -> str | None:
    group, _, artifact = name.partition(":")
    path = f"{group.replace('.', '/')}/{artifact}/{version}/{artifact}-{version}{ending}"
    return next(filter(build_env.on_host, (f"{PRIVATE}/{path}", f"{SHARED}/{path}")), None)
