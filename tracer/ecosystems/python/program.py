"""An installed Python project, as the driver sees it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from depgap.static.discover import read
from depgap.static.model.findings import CODE_ERROR, Finding
from depgap.static.model.project import Analysis
from depgap.static.model.records import Import, Location, Package
from depgap.static.python.declared import Declarations
from depgap.static.python.names import table
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.named_in_code import named_in_code
from depgap.tracer.ecosystems.plugin import Imports, Migration, Program, Run, Stage, Symptoms
from depgap.tracer.ecosystems.python import streamlit_apps, symptoms
from depgap.tracer.ecosystems.python.absent_api import lacking_in, lacks_api
from depgap.tracer.ecosystems.python.bytecode import keep_bytecode
from depgap.tracer.ecosystems.python.entry import IMPORT_MODULES, candidates
from depgap.tracer.ecosystems.python.environment import Environment
from depgap.tracer.ecosystems.python.migrations import find_migration
from depgap.tracer.ecosystems.python.missing_modules import MissingModules, module_named_by
from depgap.tracer.ecosystems.python.routes import find_routes
from depgap.tracer.ecosystems.python.runtime import runtime_layer
from depgap.tracer.ecosystems.python.sources import ProjectFiles
from depgap.tracer.ecosystems.python.tracebacks import naming_module
from depgap.tracer.ecosystems.python.venv import VENV, private_copy, set_hook
from depgap.tracer.ecosystems.routes import LiveRoute, Route
from depgap.tracer.trace.hook_log import FailedImport
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import Crash, Entry, Load, MissingPackage, Need, Tracer
from depgap.tracer.trace.output_patterns import output_lines

_X11 = "libx11-6"
_ASKING = rb"""(?:\n[ \t]*(?:from|import) |(?:import|find_spec|_module|_dependency)\w{0,30}\(\s*["'])"""
_CODE = re.compile(rf"{VENV}/(?!.*/(?:tests?|testing|examples?)/)(.*\.py)")
_NO_MEMBER = re.compile(r"cannot import name '(\w+)' from '([\w.]+)' \((?!unknown location)")


@dataclass(frozen=True)
class PythonProgram(Program):
    job: Job
    declared: Declarations
    installed: Environment
    uses_tk: bool = False

    logs_lookups = True
    sweep_command = (*IMPORT_MODULES, "sweep")
    declares_subcommands = re.compile(r"\.add_subparsers\(|\binvoke_without_command\b")
    mcp_server_modules = ("mcp.", "fastmcp.")

    def entries(self) -> Iterable[Entry | Finding]:
        names = {package.name for package in self.installed.packages}
        return candidates(self.job, self.declared, ProjectFiles(self.job.analysis), names, self.installed.own)

    def stage(self, tracers: tuple[Tracer, ...]) -> Stage:
        venv = self.installed.venv
        if not set_hook(venv, "hook" in tracers):
            tracers = ("strace",)
        system_packages = tuple(sorted({*self.job.system_packages, _X11})) if self.uses_tk else self.job.system_packages
        return Stage(tracers, system_packages, venv.toolchain, (venv.mount(),), venv.environment)

    def loads(self, launch: Launch) -> Plan[tuple[Load, ...]]:
        venv, owners = self.installed.venv, self.installed.owners
        yield from keep_bytecode(self.job, venv, launch.hook.files["load"] | launch.syscalls.read, owners.installed)
        return runtime_layer(launch.hook, launch.syscalls, owners, venv)

    def locate(self, file: str, line: int) -> Location | None:
        return self.installed.owners.locate(file, line)

    def imports(self, launch: Launch) -> Imports:
        # A template is compiled under its own name, to code that imports its engine.
        asks = [ask for ask in launch.hook.asks if PurePosixPath(ask.asker).suffix in ("", ".py", ".pyw", ".ipynb")]
        return self.asked_by_project((*asks, *launch.hook.failures))

    def read(self, entry: Entry | None, imports: Imports, runtime: Sequence[Load]) -> Analysis:
        seen = replace(self.installed.seen, imports=imports, entry_files=entry.files if entry else ())
        return read(self.job.project, seen)

    def examine(self, launch: Launch, analysis: Analysis) -> Symptoms:
        modules = self._missing_modules(analysis)
        found = symptoms.examine(launch, modules)
        if not found.crash or found.missing_packages:
            return found
        package = lacking_in(launch, modules, self.installed.venv.folder)
        return replace(found, crash=replace(found.crash, lacking_in=package, in_dependency=True)) if package else found

    def explain_program(self, need: Need, analysis: Analysis) -> MissingPackage | Need:
        """A well-known package may install it, as with a server named in a Procfile."""
        package = table.lookup(need.name.lower())
        if package and package.modules and need.name in package.commands and table.is_well_known(package.name):
            return MissingPackage(package.name, package.name, need.location)
        return need

    def meeting(self, needs: Sequence[Need], launch: Launch) -> "PythonProgram | None":
        # Every machine on which tkinter imports has libX11, so the project need not declare it.
        is_stopped = launch.failed or any(need.kind == "library" for need in needs)
        if is_stopped and not self.uses_tk and symptoms.tk_lacks_x11(launch):
            self.job.progress("it imports tkinter, so the room gets the X11 library that Tk needs")
            return replace(self, uses_tk=True)
        venv = self.installed.venv
        was_refused = any(path.startswith(f"{VENV}/") for path in launch.syscalls.refused_writes)
        # The kernel's words are for the kinds of write that are not traced.
        if not venv.shares_files or not (was_refused or "Read-only file system" in launch.result.output):
            return None
        self.job.progress("it writes to its environment, so it gets a copy of its own")
        return replace(self, installed=replace(self.installed, venv=private_copy(self.job, venv)))

    def pages(self, run: Run) -> Entry | None:
        return streamlit_apps.pages(ProjectFiles(self.job.analysis), run)

    def migration(self) -> Migration | None:
        return find_migration(ProjectFiles(self.job.analysis), {package.name for package in self.installed.packages})

    def routes(self, live: Sequence[LiveRoute]) -> Iterable[Route]:
        return find_routes(live, ProjectFiles(self.job.analysis))

    def lacks_api(self, error: str, crash: Crash, analysis: Analysis) -> bool:
        return lacks_api(output_lines(error), self._missing_modules(analysis))

    def sweeps(self, site: Import) -> bool:
        return any(package.name == site.package for package in self.installed.packages)

    def with_members(self, site: Import) -> str:
        return " ".join((site.module, *ProjectFiles(self.job.analysis).members_imported(site)))

    def with_names_used(self, site: Import) -> str:
        files = ProjectFiles(self.job.analysis)
        return " ".join((site.module, *files.members_imported(site), *files.attributes_read(site)))

    def explain_import(
        self, failure: FailedImport, site: Import, launch: Launch, analysis: Analysis
    ) -> MissingPackage | Finding | None:
        absent = module_named_by(failure.text)
        if absent and f"{site.module}.".startswith(f"{absent}."):
            # Only a warning: the project may choose between versions in a way that the source does not show.
            message = f"the installed {site.package} has no module {absent}"
            return Finding(CODE_ERROR, "warning", message, site.package, (site.location,))
        text = naming_module(failure.text, site.module) if failure.origin == "<string>" else failure.text
        if (member := _NO_MEMBER.match(text)) and member[2] == site.module:
            message = f"the installed {site.package} has no {member[1]} in {site.module}"
            return Finding(CODE_ERROR, "warning", message, site.package, (site.location,))
        return symptoms.package_behind(failure, launch.hook, self._missing_modules(analysis), site.location)

    def naming(self, absent: Sequence[Package]) -> Iterable[tuple[str, str]]:
        owners = self.installed.owners
        code = ((_CODE.fullmatch(path), owner) for path, owner in owners.installed.items() if owner != owners.own_name)
        files = ((found[1], owner) for found, owner in code if found)
        return named_in_code(absent, self.installed.venv.folder, files, _ASKING)

    def _missing_modules(self, analysis: Analysis) -> MissingModules:
        return MissingModules(analysis, self.installed.packages, self.installed.owners, self.installed.venv.version)
