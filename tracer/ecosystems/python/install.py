"""Installing the manifest: the fast path first, then uv with builds, then pip, which has the last word."""

from dataclasses import dataclass, replace

from depgap.static.python.declared import Declarations
from depgap.tracer.ecosystems.job import Job, Logged, Plan
from depgap.tracer.ecosystems.python import build, install_errors
from depgap.tracer.ecosystems.python.fetch import fetch, seed, version_with_wheels
from depgap.tracer.ecosystems.python.install_plan import PythonInstallPlan, plan_install
from depgap.tracer.ecosystems.python.interpreter import admits
from depgap.tracer.ecosystems.python.venv import Venv, can_refuse_builds, new_venv
from depgap.tracer.trace import untrusted

_NATIVE_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".pyx", ".rs")


@dataclass(frozen=True, slots=True)
class PythonInstall:
    venv: Venv
    installer: str
    failure: Logged | None = None


def install(job: Job, declared: Declarations, versions: list[str]) -> Plan[PythonInstall]:
    wanted = plan_install(job, declared)
    if declared.tool not in ("pip", "conda"):
        return (yield from _with_own_tool(job, declared, versions[0]))
    venv = new_venv(job, versions[0], declared.conda_specs)
    if not wanted.arguments and not declared.buildable:
        return PythonInstall(venv, "conda" if declared.conda_specs else "none")
    # uv does not count a conda environment's packages as installed.
    use_uv = job.request.installer != "pip" and declared.tool != "conda"

    fetched = None
    if use_uv and wanted.ready_made and wanted.claims and can_refuse_builds():
        venv = replace(venv, was_fetched=True, shares_files=not declared.buildable)
        fetched = yield from fetch(job, venv, wanted.lists)
        if install_errors.is_not_the_projects(fetched.result):
            return PythonInstall(venv, "uv", fetched)
    if len(versions) > 1 and wanted.claims and not (fetched and _fits(fetched, venv)):
        version = yield from version_with_wheels(job, [claim for claim in wanted.claims if not claim.source], versions)
        if version != venv.version:
            job.progress(f"the pinned versions have wheels for Python {version}")
            return (yield from install(job, declared, [version]))

    has_dependencies = _fits(fetched, venv) if fetched else not wanted.arguments
    if has_dependencies and not declared.buildable:
        return PythonInstall(venv, "uv")
    unsolvable = bool(fetched and install_errors.is_unsolvable(fetched.result))
    tools = _tools(job, may_build_dependencies=not has_dependencies and not unsolvable)
    if use_uv and not unsolvable:
        job.progress("building the project" if has_dependencies else "installing with builds allowed")
        arguments = _arguments(job, declared, wanted)
        if not has_dependencies:
            venv = new_venv(job, venv.version)
            # What the project takes from an index of its own must not be met from the caller's.
            if not declared.installer_options:
                refusal = fetched.result.output if fetched else ""
                yield from seed(job, venv, wanted.claims, declared.constraints, refusal)
                arguments = ("--upgrade", "--exact", *arguments)
        done = yield from build.pip_install(job, venv, "uv", arguments, wanted.lists, tools)
        if _fits(done, venv) or done.result.ending != "exited":
            return PythonInstall(venv, "uv", None if done.result.succeeded else done)
    job.progress("trying pip, whose result stands" if use_uv else "installing with pip")
    return (yield from _with_pip(job, declared, wanted, venv.version, tools))


def _with_pip(
    job: Job, declared: Declarations, wanted: PythonInstallPlan, version: str, tools: tuple[str, ...]
) -> Plan[PythonInstall]:
    venv = new_venv(job, version, declared.conda_specs)
    done = yield from build.pip_install(job, venv, "pip", _arguments(job, declared, wanted), wanted.lists, tools)
    if install_errors.is_failed_build(done.result) and tools != build.COMPILERS:
        return (yield from _with_pip(job, declared, wanted, version, build.COMPILERS))
    if install_errors.found_no_version(done.result):
        # pip says the same when the index is down or wants a password. Only its verbose output tells them apart.
        arguments = ("-vv", "--dry-run", *_arguments(job, declared, wanted))
        told = yield from build.pip_install(job, venv, "pip", arguments, wanted.lists, tools)
        done = told if install_errors.missed_an_index(told.result) else done
    return PythonInstall(venv, "pip", None if done.result.succeeded else done)


def _with_own_tool(job: Job, declared: Declarations, version: str) -> Plan[PythonInstall]:
    job.progress(f"installing with {declared.tool}")
    venv = new_venv(job, version)
    done = yield from build.own_tool_install(job, venv, declared, build.COMPILERS)
    return PythonInstall(venv, declared.tool, None if done.result.succeeded else done)


def _arguments(job: Job, declared: Declarations, wanted: PythonInstallPlan) -> tuple[str, ...]:
    return (*wanted.arguments, job.cwd) if declared.buildable else wanted.arguments


def _tools(job: Job, may_build_dependencies: bool) -> tuple[str, ...]:
    """The image with compilers takes a while to make, so it is asked for only when it may be needed."""
    if may_build_dependencies or any(path.endswith(_NATIVE_SOURCES) for path in job.project.files):
        return build.COMPILERS
    return ("git",) if job.history else ()


def _fits(done: Logged, venv: Venv) -> bool:
    """Whether uv succeeded with packages that pip would accept too. uv overlooks upper bounds on Python."""
    if not done.result.succeeded or not untrusted.is_plain(venv.folder, venv.site_packages):
        return False
    for metadata in (venv.folder / venv.site_packages).glob("*.dist-info/METADATA"):
        for line in untrusted.lines(venv.folder, str(metadata.relative_to(venv.folder))):
            name, _, value = line.partition(":")
            if name.lower() == "requires-python" and not admits(value.strip(), venv.version):
                return False
            if not line.strip("\r\n"):
                break
    return True
