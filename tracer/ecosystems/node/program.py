"""An installed Node project, as the driver sees it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from depgap.static.discover import read
from depgap.static.model.findings import Finding
from depgap.static.model.project import Analysis, RuntimeFacts
from depgap.static.model.records import Import, Location, Mention, Package
from depgap.static.node import tools
from depgap.static.node.sources import SCRIPTS
from depgap.static.version_numbers import numbers
from depgap.tracer.ecosystems.job import COPY, PROBES, TRACE, Job, Plan, no_steps
from depgap.tracer.ecosystems.named_in_code import named_in_code
from depgap.tracer.ecosystems.node import downloads
from depgap.tracer.ecosystems.node.absent_api import lacking_in, lacks_api
from depgap.tracer.ecosystems.node.entry import loader
from depgap.tracer.ecosystems.node.install import MANAGER_ENVIRONMENT, Installer
from depgap.tracer.ecosystems.node.migrations import find_migration, with_dev_packages
from depgap.tracer.ecosystems.node.owners import NodeOwners
from depgap.tracer.ecosystems.node.packaged import packaging_faults
from depgap.tracer.ecosystems.node.routes import find_routes
from depgap.tracer.ecosystems.node.symptoms import Examiner, last_crash
from depgap.tracer.ecosystems.plugin import Imports, Migration, Program, Stage, Symptoms
from depgap.tracer.ecosystems.routes import LiveRoute, Route
from depgap.tracer.ecosystems.stand_ins import StandIn
from depgap.tracer.trace.hook_log import FailedImport
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import PROJECT, Crash, Entry, Load, MissingPackage, Need, Tracer
from depgap.tracer.trace.output_patterns import output_lines

# The report shows only the last lines, and these would crowd the error out of them.
_NODES_OWN_LINES = re.compile(rf"^(?: +at .*(?:\bnode:|{PROBES}/).*|(?:Node\.js|Bun) v\d.*)\n", re.MULTILINE)
_ASKING = rb"""(?:equire|import|from|resolve|load)\w{0,30}\s?\(?\s?["'`]"""
_IGNORE_TYPES = f"{PROBES}/node/ignore_types.cjs"
_HOOK = f"{PROBES}/node/hook.cjs"
_HOOK_ENVIRONMENT = {
    "NODE_OPTIONS": f"--require {_HOOK}",
    "DEPGAP_HOOK_LOG": f"{TRACE}/hook",
    "DEPGAP_PROJECT": f"{COPY}/",
}


@dataclass(frozen=True)
class NodeProgram(Program):
    job: Job
    installer: Installer
    owners: NodeOwners
    candidates: Sequence[Entry | Finding]
    in_production: bool = False
    hook_only: bool = False  # enough for a build that a run follows
    ignores_types: bool = False  # a build that goes on past its type check
    build_inputs: tuple[str, ...] = ()  # in use, though they are no part of the runtime layer

    logs_lookups = True
    declares_subcommands = re.compile(r"""\.command\(\s*['"`{](?s:.*)\.(parse(Async)?\(|argv\b)""")
    mcp_server_modules = ("@modelcontextprotocol/", "fastmcp.", "mcp-framework.")

    @property
    def sweep_command(self) -> tuple[str, ...]:  # type: ignore[override]
        on_bun = any(isinstance(one, Entry) and "bun" in (*one.argv, *one.shown.split()) for one in self.candidates)
        return loader("sweep", "bun" if on_bun and self.installer.plan.needs_bun else "node")

    def entries(self) -> Iterable[Entry | Finding]:
        return self.candidates

    def stage(self, tracers: tuple[Tracer, ...]) -> Stage:
        plan = self.installer.plan
        tracers = ("hook",) if self.hook_only else tracers
        environment = {
            **MANAGER_ENVIRONMENT,
            **downloads.switches(self.job.request),
            **({"NODE_ENV": "production"} if self.in_production else {}),
            **(_HOOK_ENVIRONMENT if "hook" in tracers else {}),
            "PATH": self.installer.search_path,
            "NO_COLOR": "1",
            "UV_USE_IO_URING": "0",  # strace cannot see the files that it opens
            "npm_config_update_notifier": "false",
            "npm_package_name": plan.layout.manifest.name.replace("\0", ""),
            "npm_package_version": plan.layout.manifest.string("version").replace("\0", ""),
        }
        if plan.needs_bun:  # it would try to download a package that is not installed
            environment["BUN_OPTIONS"] = "--no-install" + (f" --preload={_HOOK}" if "hook" in tracers else "")
        if self.ignores_types:
            environment["NODE_OPTIONS"] = f"{environment.get('NODE_OPTIONS', '')} --require {_IGNORE_TYPES}"
        system_packages = (*self.job.system_packages, *(build.library for build in self.installer.compiled.values()))
        return Stage(tracers, system_packages, plan.toolchain, self.installer.tools, environment)

    def loads(self, launch: Launch) -> Plan[tuple[Load, ...]]:
        return no_steps(self.owners.runtime(launch.hook, launch.syscalls))

    def locate(self, file: str, line: int) -> Location | None:
        return self.owners.locate(file, line)

    def is_own_code(self, file: str) -> bool:
        return self.owners.of(file) == PROJECT

    def imports(self, launch: Launch) -> Imports:
        hook, output = launch.hook, launch.result.output
        found = (ask for ask in hook.asks if not ask.file.endswith("/package.json") and not self.locate(ask.file, 0))
        # A computed name that was not found is a need only if the run then failed over it.
        failed = (failure for failure in hook.failures if launch.failed and f"'{failure.module}" in output)
        return self.asked_by_project((*found, *failed))

    def read(self, entry: Entry | None, imports: Imports, runtime: Sequence[Load]) -> Analysis:
        analysis = read(self.job.project, RuntimeFacts(self.owners.packages, imports, entry.files if entry else ()))
        places = {claim.name: claim.location for claim in analysis.claims}
        inputs = (Mention(name, "compile", places[name]) for name in self.build_inputs if name in places)
        return replace(analysis, mentions=(*analysis.mentions, *inputs))

    def examine(self, launch: Launch, analysis: Analysis) -> Symptoms:
        symptoms = Examiner(analysis, self.owners).examine(launch)
        absent = tuple(filter(self._is_declarable, symptoms.missing_packages))
        if launch.failed and not absent and self.lacking_downloads:
            loaded = {load.name for load in self.owners.runtime(launch.hook, launch.syscalls)}
            for download in self.lacking_downloads:
                if download.explains("\n".join(launch.lines[-80:]), symptoms.crash, loaded):
                    need = Need("unavailable", f"it failed without a download: {download.shown}")
                    return Symptoms(symptoms.words, symptoms.crash, needs=(need,))
        if launch.failed and not absent and (stand_in := self._suspect_stand_in(symptoms)):
            need = Need("unavailable", f"it fails with {stand_in.used} in place of {stand_in.asked}")
            return Symptoms(symptoms.words, symptoms.crash, needs=(need,))
        thrown = last_crash(launch.lines) if symptoms.crash and not absent else None
        if symptoms.crash and thrown and (package := lacking_in(thrown, self.owners, self.job.copy)):
            symptoms = replace(symptoms, crash=replace(symptoms.crash, lacking_in=package, in_dependency=True))
        return replace(symptoms, missing_packages=absent)

    def _suspect_stand_in(self, symptoms: Symptoms) -> StandIn | None:
        """One for the runtime, when the program names its version or meets what it may not support."""
        crash = symptoms.crash
        is_unsupported = crash is not None and (crash.is_fault or "ERR_UNKNOWN_BUILTIN_MODULE" in crash.headline)
        for stand_in in (one for one in self.installer.stand_ins if one.used.startswith(("Node", "bun"))):
            versions = (".".join(map(str, numbers(version))) for version in (stand_in.used, stand_in.asked))
            is_named = any(version in line for version in versions for line in symptoms.words)
            if is_named or (stand_in.is_far and is_unsupported):
                return stand_in
        return None

    @property
    def lacking_downloads(self) -> list[downloads.Download]:
        installed = {package.name for package in self.owners.packages}
        skipped = [
            replace(download, packages=names)
            for download in downloads.skipped_by(self.job.request)
            if (names := tuple(name for name in download.packages if name in installed))
        ]
        skipped += [
            downloads.Download((name,), "a library", missed=f"/{name}/", complaint=f"it has Debian's {build.library}")
            for name, build in self.installer.compiled.items()
        ]
        failed = self.installer.failed_downloads.items()
        return [*skipped, *(downloads.Download((name,), "a file", complaint=complaint) for name, complaint in failed)]

    def _is_declarable(self, absent: MissingPackage) -> bool:
        """The script that was skipped may have been what installs it."""
        return absent.wanted_by not in self.installer.failed_downloads

    def explain_program(self, need: Need, analysis: Analysis) -> MissingPackage | Need:
        claimed = {claim.name for claim in analysis.claims}
        providers = tools.PROVIDERS.get(need.name, ())
        names = [name for name in (*providers, need.name, f"{need.name}-cli") if name in claimed] or providers
        if not names:
            return need
        places = (site.location for site in analysis.imports if site.package == names[0])
        return MissingPackage(
            names[0], names[0], need.location or next(places, Location(analysis.project.manifests[0]))
        )

    def migration(self) -> Migration | None:
        def with_dev() -> Plan[Program]:
            return replace(self, installer=(yield from with_dev_packages(self.installer)))

        lacks_dev = not all(map(self.owners.has, self.installer.plan.layout.manifest.strings("devDependencies")))
        entry = find_migration(self.installer)
        return Migration(entry, with_dev if lacks_dev else None) if entry else None

    def routes(self, live: Sequence[LiveRoute]) -> Iterable[Route]:
        return find_routes(live, self.job.analysis)

    def lacks_api(self, error: str, crash: Crash, analysis: Analysis) -> bool:
        thrown = last_crash(output_lines(error))
        return thrown is not None and lacks_api(thrown, self.owners, self.job.copy)

    def sweeps(self, site: Import) -> bool:
        package, file = site.package or "", site.location.path
        is_code = site.module.startswith(package) and not site.module.endswith(("/", ".css", ".scss"))
        is_bundled = not file.endswith(SCRIPTS) or self.installer.plan.layout.shipped.is_built_in(file)
        return self.owners.has(package) and is_code and not is_bundled

    def explain_import(
        self, failure: FailedImport, site: Import, launch: Launch, analysis: Analysis
    ) -> MissingPackage | None:
        named = Examiner(analysis, self.owners).named_by(failure.text, launch.hook, site.location)
        return next(filter(self._is_declarable, named), None)

    def packaging_faults(self, launch: Launch | None) -> Plan[list[Finding]]:
        return packaging_faults(self.job, self.installer.plan, launch)

    def naming(self, absent: Sequence[Package]) -> Iterable[tuple[str, str]]:
        return named_in_code(absent, self.job.copy, self.owners.scripts(), _ASKING)

    def for_report(self, output: str) -> str:
        return _NODES_OWN_LINES.sub("", output)
