"""The build step: whatever runs foreign code. It has a cache of its own and no credentials."""

from collections.abc import Mapping, Sequence
from typing import Literal

from depgap.static.python.declared import Declarations
from depgap.tracer.ecosystems.job import COPY, Job, Logged, Plan
from depgap.tracer.ecosystems.python.fetch import LIKE_PIP, UV, UV_ENVIRONMENT, as_of_environment, uv_mount
from depgap.tracer.ecosystems.python.index import host_index
from depgap.tracer.ecosystems.python.venv import PYTHON, VENV, Venv
from depgap.tracer.rooms.step import TOOLCHAIN, Mount

Installer = Literal["uv", "pip"]

COMPILERS = ("build-essential", "git", "pkgconf")
# PDM's `locked` extra pins its own dependencies, whose new releases have broken it before.
_PACKAGE_OF_TOOL = {"pdm": "pdm[locked]", "pip-compile": "pip-tools"}
_UV_TOOL = (UV, "tool", "run", "--no-config", "--python", f"{TOOLCHAIN}/bin/python")
_CACHE = "/opt/depgap/cache"
_PIP = (f"{TOOLCHAIN}/bin/python", "-I", "-m", "pip", "--python", PYTHON, "install")
_PIP_ENVIRONMENT = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
    "PIP_PROGRESS_BAR": "off",
    "PIP_ROOT_USER_ACTION": "ignore",
    "PIP_NO_COMPILE": "1",
}
_LOCK_TOOL_ENVIRONMENT = {
    "UV_PROJECT_ENVIRONMENT": VENV,
    "POETRY_VIRTUALENVS_CREATE": "false",
    "POETRY_KEYRING_ENABLED": "false",
    "PDM_CHECK_UPDATE": "false",
    "PDM_IGNORE_SAVED_PYTHON": "1",
    "PDM_PYTHON": PYTHON,
    "PIPENV_VERBOSITY": "-1",
}


def pip_install(
    job: Job, venv: Venv, installer: Installer, arguments: Sequence[str], lists: Mount, tools: tuple[str, ...]
) -> Plan[Logged]:
    """`tools` are the Debian packages that the build may use."""
    if installer == "uv":
        return (yield from _build(job, venv, (UV, "pip", "install", *LIKE_PIP, *arguments), tools, mounts=(lists,)))
    pip = "pip>=26" if job.request.as_of else "pip"  # an older one would ignore the date
    return (yield from _build(job, venv, (*_PIP, *arguments), tools, mounts=(lists,), toolchain=(pip,)))


def own_tool_install(job: Job, venv: Venv, declared: Declarations, tools: tuple[str, ...]) -> Plan[Logged]:
    argv = _own_tool_command(declared, job.request.extras, job.request.groups)
    return (yield from _build(job, venv, argv, tools, environment=_LOCK_TOOL_ENVIRONMENT))


def tool_command(program: str) -> tuple[str, ...]:
    return (*_UV_TOOL, "--from", _PACKAGE_OF_TOOL.get(program, program), program)


def run_lock_tool(job: Job, venv: Venv, argv: Sequence[str], mounts: Sequence[Mount] = ()) -> Plan[Logged]:
    tools = ("git",) if job.history or any(claim.source for claim in job.analysis.claims) else ()
    return (yield from _build(job, venv, argv, tools, mounts, environment=_LOCK_TOOL_ENVIRONMENT))


def _own_tool_command(declared: Declarations, extras: Sequence[str], groups: Sequence[str]) -> tuple[str, ...]:
    def each(flag: str, names: Sequence[str]) -> list[str]:
        return [f"{flag}={name}" for name in names]

    tool = tool_command(declared.tool)
    if declared.tool == "uv":
        chosen = (*each("--extra", extras), *each("--group", groups))
        return (UV, "sync", "--python", PYTHON, "--no-default-groups", "--no-editable", *chosen)
    if declared.tool == "poetry":
        root = () if declared.buildable else ("--no-root",)
        only = f"--only={','.join(('main', *groups))}"
        return (*tool, "install", "--no-interaction", only, *each("--extras", extras), *root)
    if declared.tool == "pdm":
        return (*tool, "install", "--no-editable", *(each("--group", (*extras, *groups)) or ["--prod"]))
    if declared.tool == "pipenv":
        return (*tool, "sync" if declared.lock_file else "install", *(["--dev"] if groups else []))
    return (UV, "pip", "install", *LIKE_PIP, "-r", f"{COPY}/{declared.lock_file}")


def _build(
    job: Job,
    venv: Venv,
    argv: Sequence[str],
    tools: tuple[str, ...],
    mounts: Sequence[Mount] = (),
    toolchain: tuple[str, ...] = (),
    environment: Mapping[str, str] | None = None,
) -> Plan[Logged]:
    cache = Mount(job.resources.scratch("cache"), _CACHE, writable=True)
    return job.step(
        "build",
        argv,
        "outbound",
        cwd=job.cwd,
        mounts=(job.copy_mount, venv.mount(), uv_mount(), cache, *job.history, *mounts),
        environment={
            **venv.environment,
            **UV_ENVIRONMENT,
            **_PIP_ENVIRONMENT,
            **host_index().environment(with_credentials=False),
            **as_of_environment(job),
            "XDG_CACHE_HOME": _CACHE,
            "GIT_TERMINAL_PROMPT": "0",
            **(environment or {}),
        },
        system_packages=tuple(sorted({*job.system_packages, *tools})),
        toolchain=(*venv.toolchain, *toolchain),
    )
