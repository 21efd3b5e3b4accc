"""A built Java project, as the driver sees it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from depgap.static.java.analysis import read_module
from depgap.static.knowledge.tables import Names
from depgap.static.model.findings import Finding
from depgap.static.model.project import Analysis
from depgap.static.model.records import Package
from depgap.tracer.compare.unused import find_unused
from depgap.tracer.ecosystems.java import backends, class_log, exception_log
from depgap.tracer.ecosystems.java.artifacts import Artifacts
from depgap.tracer.ecosystems.java.build_environment import TOOLS, BuildEnvironment
from depgap.tracer.ecosystems.java.routes import find_routes
from depgap.tracer.ecosystems.java.symptoms import ANNOUNCEMENT, RunContext, examine
from depgap.tracer.ecosystems.job import Job, Plan, no_steps
from depgap.tracer.ecosystems.plugin import Imports, Program, Stage, Symptoms
from depgap.tracer.ecosystems.routes import LiveRoute, Route
from depgap.tracer.rooms.step import Mount
from depgap.tracer.trace.hook_log import RequestError
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import Crash, Entry, Load, Tracer
from depgap.tracer.trace.untrusted import MOST_CLUES

# As Logback marks them. The report shows only the last lines, and these would crowd the error out of them.
_LIBRARY_FRAMES = re.compile(r"^\s+at \S+ ~?\[(?:\S+\.jar|na):.*\n", re.MULTILINE)
_OPTIONS = Names("java/running", "jvm-options")
_EXCEPTION_HANDLERS = Names("java/running", "exception-handlers")


@dataclass(frozen=True)
class JavaProgram(Program):
    job: Job
    build_env: BuildEnvironment
    installed: Artifacts
    analysis: Analysis  # as the build left it
    candidates: Sequence[Entry | Finding] = ()
    scopes: tuple[str, ...] = ("runtime",)  # of the artifacts on its class path

    mcp_server_modules = ("io.modelcontextprotocol.server.",)

    def entries(self) -> Iterable[Entry | Finding]:
        return self.candidates

    def stage(self, tracers: tuple[Tracer, ...]) -> Stage:
        build_env = self.build_env
        options = (*class_log.options(build_env.run_release), *_OPTIONS)
        if self.job.request.may_make_up and not _EXCEPTION_HANDLERS.isdisjoint(self.installed.graph.nodes):
            options += exception_log.options(build_env.run_release)
        environment = build_env.environment(*options, online=self.job.request.network)
        environment["CLASSPATH"] = ":".join(self.installed.graph.class_path(*self.scopes))
        # The class log is Java's hook, and nothing can stand in for it: a JVM opens jars that it never uses.
        tracers = ("hook", "strace") if "strace" in tracers else ("hook",)
        mounts = (*build_env.mounts(building=False), Mount(build_env.shared, TOOLS))
        return Stage(tracers, self.job.system_packages, build_env.run_toolchain, mounts, environment, ANNOUNCEMENT)

    def loads(self, launch: Launch) -> Plan[tuple[Load, ...]]:
        nodes = {name: node for name, node in self.installed.graph.nodes.items() if node.scope != "test"}
        classes = {name: held for name, held in self.installed.built.classes.items() if name in nodes}
        files = {file: name for name, node in nodes.items() for file in node.files}
        loaded = class_log.loaded_artifacts(class_log.read_logs(launch.trace), classes, files)
        return no_steps(class_log.runtime_layer(loaded, self.analysis))

    def read(self, entry: Entry | None, imports: Imports, runtime: Sequence[Load]) -> Analysis:
        """Jars are searched only for the claims that would be called phantom."""
        unused = find_unused(self.analysis, runtime)
        suspects = {finding.package for finding, _ in unused if finding.package and finding.rule.kind == "phantom"}
        doubts = backends.find_doubts(self.installed, self.analysis, suspects) if suspects else {}
        built = replace(self.installed.built, doubts=doubts)
        return read_module(self.job.project, built, {load.name for load in runtime})

    def routes(self, live: Sequence[LiveRoute]) -> Iterable[Route]:
        return find_routes(self.job.project, self.installed.graph.nodes.keys())

    def request_errors(self, launch: Launch, sent_at: Sequence[float]) -> Sequence[RequestError]:
        return list(islice(exception_log.request_errors(launch.trace, self.job.project.files, sent_at), MOST_CLUES))

    def lacks_api(self, error: str, crash: Crash, analysis: Analysis) -> bool:
        return crash.is_fault

    def naming(self, absent: Sequence[Package]) -> Iterable[tuple[str, str]]:
        sought = {root: package.name for package in absent for root in package.modules or ()}
        return backends.referred_to(sought, [package.name for package in self.installed.layer], self.installed).items()

    def for_report(self, output: str) -> str:
        return _LIBRARY_FRAMES.sub("", output)

    def examine(self, launch: Launch, analysis: Analysis) -> Symptoms:
        on_class_path = {name for name, node in self.installed.graph.nodes.items() if node.scope in self.scopes}
        context = RunContext(self.analysis, self.installed, on_class_path)
        return examine(launch.lines, launch.failed, launch.result.ending == "listening", context)
