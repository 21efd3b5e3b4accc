"""Installing the manifest: the fast path first, then uv with builds, then pip, which has the last word."""

from dataclasses import replace

from depgap.static.python.declared import Declarations
from depgap.tracer.ecosystems.job import COPY, Job, Logged, Plan
from depgap.tracer.ecosystems.python import build, install_errors
from depgap.tracer.ecosystems.python.fetch import fetch, seed, version_with_wheels
from depgap.tracer.ecosystems.python.host_index import host_index
from depgap.tracer.ecosystems.python.install_plan import PythonInstall, PythonInstallPlan, plan_install
from depgap.tracer.ecosystems.python.interpreter import OLDEST, admits
from depgap.tracer.ecosystems.python.package_index import Index
from depgap.tracer.ecosystems.python.project_settings import (
    builds_with_public_packages,
    claims_to_ask_about,
    has_public_names_only,
    project_index,
)
from depgap.tracer.ecosystems.python.venv import Venv, can_refuse_builds, new_venv
from depgap.tracer.trace import untrusted

_WITHOUT_DATED_PIP = ("3.7", "3.8", "3.9")


def install(job: Job, declared: Declarations, versions: list[str]) -> Plan[PythonInstall]:
    if declared.tool not in ("pip", "conda", "pylock"):
        from depgap.tracer.ecosystems.python.locked_install import install_with_own_tool

        return (yield from install_with_own_tool(job, declared, versions))
    wanted, own_index = plan_install(job, declared), project_index(job.project, declared)
    index, venv = own_index.over(host_index()), new_venv(job, versions[0], declared.conda_specs)
    if declared.tool == "pylock":
        lock = ("-r", f"{COPY}/{declared.lock_file}")
        done = yield from build.pip_install(job, venv, "uv", lock, wanted.lists, build.COMPILERS, index)
        return PythonInstall(venv, "pylock", None if done.result.succeeded else done)
    if not wanted.arguments and not declared.buildable:
        return PythonInstall(venv, "conda" if declared.conda_specs else "none")
    # uv does not count a conda environment's packages as installed.
    use_uv = job.request.installer != "pip" and declared.tool != "conda"

    fetched = None
    if use_uv and wanted.ready_made and wanted.claims and can_refuse_builds():
        venv = replace(venv, was_fetched=True, shares_files=not declared.buildable)
        fetched, venv = yield from fetch(job, venv, wanted.lists)
        if install_errors.is_not_the_projects(fetched.result):
            return PythonInstall(venv, "uv", fetched)
    has_dependencies = _fits(fetched, venv) if fetched else not wanted.arguments
    if versions[1:] and not has_dependencies and (claims := claims_to_ask_about(job.project, declared, wanted.claims)):
        version = yield from version_with_wheels(job, claims, versions)
        if version != venv.release:
            job.progress(f"the pinned versions have wheels for Python {version}")
            return (yield from install(job, declared, [version]))

    if has_dependencies and not declared.buildable:
        return PythonInstall(venv, "uv")
    unsolvable = bool(fetched and install_errors.is_unsolvable(fetched.result))
    tools = build.system_tools(job, may_build_dependencies=not has_dependencies and not unsolvable)
    if index.in_order and not unsolvable and declared.complete and has_public_names_only(job.project, wanted.claims):
        index = index.for_public_names()
    # pip would ask every index for every name, so uv has the last word where some must come first.
    # So it has where pip is too old for the job or for a date, and with exceptions from the date.
    is_dated = bool(job.request.as_of and (venv.version in _WITHOUT_DATED_PIP or job.request.undated))
    is_final = index.in_order or is_dated or venv.version == OLDEST
    if is_final and use_uv and unsolvable:
        return PythonInstall(venv, "uv", fetched)
    if use_uv and not unsolvable:
        job.progress("building the project" if has_dependencies else "installing with builds allowed")
        arguments = _arguments(job, declared, wanted)
        if not has_dependencies:
            venv = new_venv(job, venv.release)
            # What the project takes from an index of its own must not be met from the caller's.
            if not declared.installer_options and not own_index.urls:
                refusal = fetched.result.output if fetched else ""
                yield from seed(job, venv, wanted.claims, declared.constraints, refusal)
                arguments = ("--upgrade", "--exact", *arguments)
        elif index.in_order and declared.complete and builds_with_public_packages(job.project):
            arguments, index = ("--no-deps", job.cwd), index.for_public_names()  # no private name is asked for
        done = yield from build.pip_install(job, venv, "uv", arguments, wanted.lists, tools, index)
        if _fits(done, venv) or done.result.ending != "exited" or is_final:
            return PythonInstall(venv, "uv", None if done.result.succeeded else done)
    job.progress("trying pip, whose result stands" if use_uv else "installing with pip")
    return replace((yield from _with_pip(job, declared, wanted, venv.release, tools, index)), is_confirmed=use_uv)


def _with_pip(
    job: Job, declared: Declarations, wanted: PythonInstallPlan, version: str, tools: tuple[str, ...], index: Index
) -> Plan[PythonInstall]:
    venv, arguments = new_venv(job, version, declared.conda_specs), _arguments(job, declared, wanted)
    done = yield from build.pip_install(job, venv, "pip", arguments, wanted.lists, tools, index)
    if install_errors.is_failed_build(done.result) and tools != build.COMPILERS:
        return (yield from _with_pip(job, declared, wanted, version, build.COMPILERS, index))
    if install_errors.found_no_version(done.result):
        # pip says the same when the index is down or wants a password. Only its verbose output tells them apart.
        told = yield from build.pip_install(
            job, venv, "pip", ("-vv", "--dry-run", *arguments), wanted.lists, tools, index
        )
        done = told if install_errors.missed_an_index(told.result) else done
    return PythonInstall(venv, "pip", None if done.result.succeeded else done)


def _arguments(job: Job, declared: Declarations, wanted: PythonInstallPlan) -> tuple[str, ...]:
    return (*wanted.arguments, job.cwd) if declared.buildable else wanted.arguments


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
