"""The build step with Maven."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from xml.sax.saxutils import escape

from depgap.static import paths
from depgap.static.java.module import Module
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.knowledge.tables import Names
from depgap.static.version_numbers import numbers
from depgap.tracer.ecosystems.java import registry, repository
from depgap.tracer.ecosystems.java.build_environment import PRIVATE, SETTINGS, SHARED, BuildEnvironment
from depgap.tracer.ecosystems.java.graph import Graph
from depgap.tracer.ecosystems.job import COPY, Job, Logged, Plan
from depgap.tracer.rooms.step import Mount
from depgap.tracer.trace import untrusted

_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"
_OWN_MAVEN = "/opt/depgap/maven"
_GRAPH = ".depgap-graph"
_SKIPPED = Names("java/builds", "skipped-plugins")
_FRONT_END_GOALS = (
    "installnodenpm", "installnodepnpm", "installnodecorepack", "installyarn", "installbun", "npm", "npx", "pnpm",
    "corepack", "yarn", "bun", "bower", "grunt", "gulp", "webpack", "karma", "ember", "jspm",
)  # fmt: skip
_ENTRY = re.compile(
    r"([ |+\\-]*)\(?([\w.-]+):([\w.-]+):([\w-]+):(?:([\w.-]+):)??([\w.+-]+):(compile|runtime|provided|system|test)\b"
)
_SECTION = re.compile(r"\[INFO\] --- (.*) @ (\S+) ---")
_RELOCATION = re.compile(r"<relocation>(.*?)</relocation>", re.DOTALL)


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
    build = (own, *modules.siblings.values())
    if packaged and any(module.needs_test_jar for module in build):  # maven.test.skip would not package it
        properties |= {"maven.test.skip": "false", "skipTests": "true", "skipITs": "true"}
    tools = build_env.tools
    # Before 3.9 Maven reads no second local repository, so there the shared one passes for a remote one.
    as_remote = SHARED if tools.version and numbers(tools.version) < (3, 9) else ""
    (build_env.settings / "settings.xml").write_text(registry.maven_settings(as_remote), encoding="utf-8")
    (build_env.settings / "toolchains.xml").write_text(_toolchains(build_env, build), encoding="utf-8")
    mounts = [Mount(tools.home, _OWN_MAVEN)] if tools.home else []
    for module in build:  # an earlier try has appended to it
        if untrusted.is_file(build_env.job.copy, graph := paths.join(module.folder, _GRAPH)):
            untrusted.write(build_env.job.copy, graph, b"")
    argv = [
        *(f"{_OWN_MAVEN}/bin/mvn" if tools.home else "mvn", "--batch-mode", "--no-transfer-progress", "--threads", "1"),
        *("--settings", f"{SETTINGS}/settings.xml", "--toolchains", f"{SETTINGS}/toolchains.xml"),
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
    done = yield from build_env.build(argv, paths.join(COPY, root), {}, *mounts)
    yield from repository.share(build_env.job, build_env.private, repository.maven_downloads(build_env.private))
    return done, _graph(build_env, modules)


def _toolchains(build_env: BuildEnvironment, build: Iterable[Module]) -> str:
    """The room's JDK, under each version and vendor that the poms look for."""
    home = f"<configuration><jdkHome>{build_env.java_home(build_env.toolchain)}</jdkHome></configuration>"
    entries = []
    for version, vendor in {("", ""), *(asked for module in build for asked in module.toolchains)}:
        number = next(iter(re.findall(r"\d[\d.]*", version)), build_env.release)
        provides = f"<provides><version>{number}</version><vendor>{escape(vendor)}</vendor></provides>"
        entries.append(f"<toolchain><type>jdk</type>{provides.replace('<vendor></vendor>', '')}{home}</toolchain>")
    return f"<toolchains>{''.join(sorted(entries))}</toolchains>"


def own_part(modules: MultiModuleBuild, lines: Iterable[str]) -> Iterator[str]:
    """The lines of the log that are about this module, and not about those that are built for it."""
    is_own = True
    for line in lines:
        if section := _SECTION.match(line):
            is_alone = not modules.siblings or bool(modules.children)
            is_own = (is_alone or section[2] == modules.own.name.partition(":")[2]) and "testCompile" not in section[1]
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
