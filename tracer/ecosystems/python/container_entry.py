"""The entry point that a container's command stands for, where the room has what it runs."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

from depgap.static import paths
from depgap.static.model.project import Project
from depgap.static.model.records import Package
from depgap.tracer.ecosystems.containers import ContainerCommand
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.trace.observation import Entry

# Each command, and the package that it needs. FastAPI's own is only a stub without that one.
_SERVERS = {
    **{name: name for name in ("gunicorn", "uvicorn", "hypercorn", "daphne", "granian", "flask", "quart", "sanic")},
    **{name: name for name in ("litestar", "streamlit", "chainlit")},
    "waitress-serve": "waitress",
    "waitress": "waitress",
    "fastapi": "fastapi-cli",
}
_PYTHON = re.compile(r"python[\d.]*")
_TARGET = re.compile(r"([A-Za-z_][\w.]*)(:[A-Za-z_].*)?")
# A reloader outlives a crash, more workers show nothing more, and the room has one user and no certificate.
_IDLE_FLAGS = ("--reload", "--debug", "--daemon", "-D")
_IDLE_OPTIONS = re.compile(r"-[wug]|--(workers|user|group|reload-\w+|(ssl-)?(key|cert)file|pid)")
_IMPORT_FOLDERS = ("--chdir", "--app-dir", "--pythonpath")


def from_container(
    command: ContainerCommand, project: Project, installed: Collection[str], own: Package | None
) -> Entry | None:
    program, arguments = command.program, list(command.process.argv[1:])
    if _PYTHON.fullmatch(program):
        while arguments and re.fullmatch(r"-[uOBsEI]+", arguments[0]):
            del arguments[0]
        if arguments[1:] and re.fullmatch(r"-[uOB]*m", arguments[0]):
            program, arguments = arguments[1], arguments[2:]
            if program not in _SERVERS:
                return _module(command, project, ("python", "-m", program), arguments, [program], own)
        elif arguments:
            return _script(command, project, arguments[0], arguments[1:])
    if _SERVERS.get(program) in installed:
        return _server(command, project, "waitress-serve" if program == "waitress" else program, arguments, own)
    if own and program in own.commands:
        return command.entry(project, (program,), arguments, project.path)
    return _script(command, project, command.process.argv[0], arguments) if program.endswith(".py") else None


def _script(command: ContainerCommand, project: Project, name: str, arguments: Sequence[str]) -> Entry | None:
    file = next((file for file in command.sources_of(name) if file.endswith(".py") and file in project.files), None)
    if file is None:
        return None
    if paths.name_of(file) == "manage.py" and arguments and arguments[0].startswith("runserver"):
        arguments = ("runserver", "--noreload")
    elif paths.name_of(file) == "manage.py" and "django" in command.image.script(name, command.process.workdir):
        return None
    folder = next((folder for folder in command.folders if paths.is_within(file, folder)), project.path)
    head = ("python", paths.relative(file, folder))
    return replace(command.entry(project, head, arguments, folder, _settings(command)), files=(file,))


def _server(
    command: ContainerCommand, project: Project, program: str, arguments: Sequence[str], own: Package | None
) -> Entry | None:
    kept: list[str] = []
    for before, word in zip(("", *arguments), arguments, strict=False):
        is_idle = word in _IDLE_FLAGS or _IDLE_OPTIONS.fullmatch(word.partition("=")[0])
        if not is_idle and not _IDLE_OPTIONS.fullmatch(before):
            kept.append(word)
    if program in ("flask", "quart", "fastapi", "litestar", "streamlit", "chainlit") and "run" not in kept:
        return None
    command = replace(command, process=replace(command.process, argv=(program, *kept)))
    values = (value for word in kept for value in word.split("=")[-1:] if not value.startswith("-"))
    named = [*values, command.process.environment.get("FLASK_APP", "") if program == "flask" else ""]
    targets = [word for word in named if ":" in word and _TARGET.fullmatch(word) and not word.startswith("unix:")]
    targets = targets or [word for word in named if word.endswith((".py", ".wsgi", ".asgi"))][-1:]
    defaults = (
        "app",
        "wsgi",
        "main",
        "api",
        "app.main",
        "app.app",
        "app.api",
    )  # where these servers look by themselves
    modules = [word.partition(":")[0].removesuffix(".py") for word in targets] or [*filter(None, named), *defaults]
    return _module(command, project, (program,), kept, modules, own)


def _module(
    command: ContainerCommand,
    project: Project,
    head: Sequence[str],
    arguments: Sequence[str],
    modules: Sequence[str],
    own: Package | None,
) -> Entry | None:
    """From the folder in which one of these modules can be imported."""
    words = [part for word in arguments for part in word.split("=", 1)]
    added = [value for flag, value in pairwise(words) if flag in _IMPORT_FOLDERS]
    roots = [root for folder in (*added, *_import_path(command)) for root in command.sources_of(folder)]
    stems = [module if "/" in module else module.replace(".", "/") for module in modules]
    names = [stem + ending for stem in stems for ending in (".py", "/__main__.py", "/__init__.py")]
    is_installed = own and any(stem.partition("/")[0] in (own.modules or ()) for stem in stems)
    if is_installed:
        roots += [paths.join(project.path, "src"), project.path]
    for folder in (*command.folders, *([project.path] if is_installed else ())):
        places = [paths.join(root, name) for name in names for root in (folder, *roots)]
        places += [file for name in names if name.startswith("/") for file in command.sources_of(name)]
        if file := next((file for file in places if file in project.files), None):
            return replace(command.entry(project, head, arguments, folder, _settings(command)), files=(file,))
    return None


def _import_path(command: ContainerCommand) -> list[str]:
    return list(filter(None, command.process.environment.get("PYTHONPATH", "").split(":")))


def _settings(command: ContainerCommand) -> list[str]:
    """The variables that say what to start. The others are supplied when a run asks for them."""
    environment = command.process.environment
    settings = {name: environment.get(name, "") for name in ("FLASK_APP", "QUART_APP", "DJANGO_SETTINGS_MODULE")}
    settings = {name: value for name, value in settings.items() if not value.startswith("/")}
    folders = (command.image.existing(paths.join(command.process.workdir, one)) for one in _import_path(command))
    settings["PYTHONPATH"] = ":".join(paths.join(COPY, folder) for folder in folders if folder)
    return [f"{name}={value}" for name, value in settings.items() if value and "\0" not in value]
