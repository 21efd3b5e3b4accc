"""The build step: whatever runs foreign code. It has a cache of its own and no credentials."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from depgap.tracer.ecosystems.job import Job, Logged, Plan
from depgap.tracer.ecosystems.python.fetch import (
    LIKE_PIP,
    UV,
    UV_ENVIRONMENT,
    as_of_environment,
    undated_options,
    uv_mount,
)
from depgap.tracer.ecosystems.python.package_index import Index
from depgap.tracer.ecosystems.python.venv import PYTHON, VENV, Venv
from depgap.tracer.rooms.step import TOOLCHAIN, Mount

Installer = Literal["uv", "pip"]

COMPILERS = ("build-essential", "git", "pkgconf")
_NATIVE_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".pyx", ".rs")
# Every build of a setup.py asks for setuptools 40.8 of February 2019, so an earlier day's would build nothing.
_EARLIEST_BUILD_TOOLS = date(2019, 12, 1)
# These Pythons come with a setuptools that can still convert Python 2 source, which 58 dropped.
_WITH_2TO3 = ("3.6", "3.7")
_BUILD_CONSTRAINTS = "/opt/depgap/build-constraints"
_CACHE = "/opt/depgap/cache"
_PIP = (f"{TOOLCHAIN}/bin/python", "-I", "-m", "pip", "--python", PYTHON, "install")
_ENVIRONMENT = {
    **UV_ENVIRONMENT,
    "XDG_CACHE_HOME": _CACHE,
    "GIT_TERMINAL_PROMPT": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
    "PIP_PROGRESS_BAR": "off",
    "PIP_ROOT_USER_ACTION": "ignore",
    "PIP_NO_COMPILE": "1",
    "UV_PROJECT_ENVIRONMENT": VENV,
    "POETRY_VIRTUALENVS_CREATE": "false",
    "POETRY_KEYRING_ENABLED": "false",
    "PDM_CHECK_UPDATE": "false",
    "PDM_IGNORE_SAVED_PYTHON": "1",
    "PDM_PYTHON": PYTHON,
    "PIPENV_VERBOSITY": "-1",
}


def system_tools(job: Job, may_build_dependencies: bool) -> tuple[str, ...]:
    """The image with compilers takes a while to make, so it is asked for only when it may be needed."""
    if may_build_dependencies or any(path.endswith(_NATIVE_SOURCES) for path in job.project.files):
        return COMPILERS
    return ("git",) if job.history else ()


def pip_install(
    job: Job,
    venv: Venv,
    installer: Installer,
    arguments: Sequence[str],
    lists: Mount,
    tools: tuple[str, ...],
    index: Index,
) -> Plan[Logged]:
    """`tools` are the Debian packages that the build may use."""
    if installer == "uv":
        arguments = (*undated_options(job), *arguments)
        if job.request.as_of and job.request.as_of < _EARLIEST_BUILD_TOOLS:
            later = (f"--exclude-newer-package={name}={_EARLIEST_BUILD_TOOLS}" for name in ("setuptools", "wheel"))
            arguments = (*later, *arguments)
        argv = (UV, "pip", "install", *LIKE_PIP, *arguments)
        done = yield from run_online(job, venv, argv, tools, (lists,), index)
        if done.result.succeeded or venv.version not in _WITH_2TO3 or "use_2to3 is invalid" not in done.result.output:
            return done
        bounds = Mount(job.resources.scratch("lists"), _BUILD_CONSTRAINTS)
        (bounds.source / "old.txt").write_text("setuptools<58\n")
        argv += ("--build-constraints", f"{bounds.target}/old.txt")
        return (yield from run_online(job, venv, argv, tools, (lists, bounds), index))
    pip = "pip>=26" if job.request.as_of else "pip"  # an older one would ignore the date
    return (yield from run_online(job, venv, (*_PIP, *arguments), tools, (lists,), index, (pip,)))


def run_online(
    job: Job,
    venv: Venv,
    argv: Sequence[str],
    tools: tuple[str, ...],
    mounts: Sequence[Mount],
    index: Index,
    toolchain: tuple[str, ...] = (),
) -> Plan[Logged]:
    indexes = index.environment(with_credentials=False)
    if "--no-config" not in argv:  # uv then reads the project's own choice
        del indexes["UV_INDEX_STRATEGY"]
    return job.step(
        "build",
        argv,
        "outbound",
        cwd=job.cwd,
        mounts=(*_mounts(job, venv), *index.folders_for_build(job.resources.scratch), *mounts),
        environment={**venv.environment, **_ENVIRONMENT, **indexes, **as_of_environment(job)},
        system_packages=tuple(sorted({*job.system_packages, *tools})),
        toolchain=(*venv.toolchain, *toolchain),
    )


def run_offline(job: Job, venv: Venv, argv: Sequence[str], mounts: Sequence[Mount]) -> Plan[Logged]:
    return job.step(
        "list",
        argv,
        "loopback",
        cwd=job.cwd,
        mounts=(*_mounts(job, venv), *mounts),
        environment={**venv.environment, **_ENVIRONMENT},
        toolchain=venv.toolchain,
    )


def _mounts(job: Job, venv: Venv) -> tuple[Mount, ...]:
    cache = Mount(job.resources.scratch("cache"), _CACHE, writable=True)
    return (job.copy_mount, venv.mount(), uv_mount(), cache, *job.history)
