"""The command lines of the lock tools, in which extras and groups mean what each tool means by them."""

import posixpath
from collections.abc import Sequence

from depgap.static.model.project import Project
from depgap.static.python.declared import Declarations
from depgap.tracer.ecosystems.python.lock_tools import LockTool
from depgap.tracer.ecosystems.python.project_settings import ExtrasAndGroups
from depgap.tracer.ecosystems.python.venv import PYTHON


def install_command(
    project: Project, declared: Declarations, tool: LockTool, chosen: ExtrasAndGroups, is_final: bool
) -> tuple[str, ...]:
    """`is_final` says that the lock is known to agree with the manifest, and is to be taken as it is."""
    options = _selecting(project, declared.tool, tool, chosen)
    if declared.tool == "uv":
        target = "--active" if project.script else "--no-editable"
        return (*tool.argv, "sync", *options, target, *["--frozen"] * is_final)
    if declared.tool == "poetry":
        return (*tool.argv, "install", *options, *["--no-root"] * (not declared.buildable))
    if declared.tool == "pdm":
        return (*tool.argv, "install", *options, "--no-editable", *["--no-self"] * (not declared.buildable))
    return (*tool.argv, "sync" if declared.lock_file else "install", *options)


def listing_command(project: Project, program: str, tool: LockTool, chosen: ExtrasAndGroups) -> tuple[str, ...]:
    """It prints what the install would take from the lock, or fails if that would lock again. It needs no network."""
    command = {
        "uv": ("export", "--locked", "--offline", "--no-hashes"),
        "poetry": ("install", "--dry-run", "--no-root"),
        "pdm": ("install", "--dry-run", "--check", "--no-self"),
        "pipenv": ("requirements",),
    }[program]
    return (*tool.argv, *command, *_selecting(project, program, tool, chosen))


def _selecting(project: Project, program: str, tool: LockTool, chosen: ExtrasAndGroups) -> list[str]:
    extras, groups = chosen
    if program == "uv" and project.script:
        return ["--python", PYTHON, f"--script={posixpath.relpath(project.script, project.path)}"]
    if program == "uv":
        production = "--no-default-groups" if tool.version >= (0, 5, 23) else "--no-dev"
        return ["--python", PYTHON, production, *_each("--extra", extras), *_each("--group", groups)]
    if program == "poetry":
        return ["--no-interaction", f"--only={','.join(('main', *groups))}", *_each("--extras", extras)]
    if program == "pdm":
        # Unless a development group is named, PDM installs them all; with one, it refuses --prod.
        return [*_each("--group", (*extras, *groups)), *["--prod"] * (not groups)]
    return [f"--categories={' '.join(('packages', *groups))}"]


def _each(flag: str, names: Sequence[str]) -> list[str]:
    return [f"{flag}={name}" for name in names]
