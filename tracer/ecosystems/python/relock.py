"""Refreshing lock files and compiled requirements, each with the tool that wrote it."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.model.records import Claim
from depgap.static.python.declared import Declarations
from depgap.static.python.manifests.combine import declared as declared_by
from depgap.static.python.manifests.file_names import scope_of_file
from depgap.static.text import LOCK_LIMIT, text_or_nothing
from depgap.tracer.ecosystems.job import CannotLock, Job, Plan
from depgap.tracer.ecosystems.python import build, interpreter, lock_tools, pipenv_lock
from depgap.tracer.ecosystems.python.fetch import LIKE_PIP, UV, version_with_wheels
from depgap.tracer.ecosystems.python.host_index import host_index
from depgap.tracer.ecosystems.python.install_plan import CONSTRAINTS, REQUIREMENTS, write_lists
from depgap.tracer.ecosystems.python.project_settings import claims_to_ask_about, project_index
from depgap.tracer.ecosystems.python.venv import PYTHON, Venv, new_venv
from depgap.tracer.rooms.step import TOOLCHAIN, Mount
from depgap.tracer.trace import output_patterns, untrusted

_LOCK_COMMANDS = {
    "uv": ("uv", "lock", "--python", PYTHON),
    "poetry": ("poetry", "lock", "--no-interaction"),
    "pdm": ("pdm", "lock", "--update-reuse"),
    "pipenv": ("pipenv", "lock", "--python", PYTHON),
}
# It resolves for the interpreter that it runs on.
_PIP_COMPILE = (UV, "tool", "run", "--no-config", "--python", f"{TOOLCHAIN}/bin/python", "--from", "pip-tools")
_LOCK_NAMES = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pipenv": "Pipfile.lock"}
_HEADER_COMMAND = re.compile(r"^#\s+((?:pip-compile|uv pip compile|uv export)\b.*)", re.MULTILINE)
_HEADER_LENGTH = 1500
_GROUP_MARKER = re.compile(r"^marker *=.* in (dependency_groups|extras)\b", re.MULTILINE)


def relock(job: Job, create: bool) -> Plan[Sequence[str]]:
    declared = declared_by(job.project)
    commands = dict(_commands(job, declared))
    if create and not commands:
        if declared.tool == "conda":
            raise CannotLock("a conda file has no lock format that depgap writes")
        name = _LOCK_NAMES.get(declared.tool, "pylock.toml")
        commands = {paths.join(job.project.path, name): _LOCK_COMMANDS.get(declared.tool) or _pylock_command(name)}
    if not commands:
        return ()

    claims = [claim for claim in declared.claims if claim.scope == "runtime"]
    versions = interpreter.choose(job, declared)[0] or [interpreter.DEFAULT]
    from_index = claims_to_ask_about(job.project, declared, claims)
    version = (
        (yield from version_with_wheels(job, from_index, versions)) if from_index and versions[1:] else versions[0]
    )
    lists = write_lists(job, [*claims, *_also_in_pylock(job, declared)], declared.constraints)
    written = []
    for path, argv in commands.items():
        job.progress(f"writing {path}")
        venv, old = new_venv(job, version), untrusted.content(job.copy, path)
        try:
            yield from _write(job, venv, declared, path, argv, lists)
        except CannotLock as error:
            if create or not _is_for_development(job, declared, path):
                raise
            job.progress(f"{error}; the run does not install that list, so it is left as it is")
            continue
        written.append(path)
        if old and declared.tool == "pipenv" and path == declared.lock_file:
            yield from _restore_pipenv_versions(job, venv, declared, path, old)
    return written


def _is_for_development(job: Job, declared: Declarations, path: str) -> bool:
    is_list = path.endswith(".txt") and path not in declared.requirement_files
    return is_list and scope_of_file(paths.relative(path, job.project.path)) == "dev"


def _also_in_pylock(job: Job, declared: Declarations) -> list[Claim]:
    """The development and optional packages that a pylock.toml already has, which a refresh must not drop."""
    if declared.tool != "pylock" or not declared.lock_file:
        return []
    if _GROUP_MARKER.search(text_or_nothing(job.project.tree.root, declared.lock_file, LOCK_LIMIT)):
        raise CannotLock(f"{declared.lock_file} has groups or extras, which only the tool that wrote it can keep")
    locked = {package.name for package in declared.packages}
    return [claim for claim in declared.claims if claim.scope in ("dev", "extra") and claim.name in locked]


def _write(job: Job, venv: Venv, declared: Declarations, path: str, argv: Sequence[str], mount: Mount) -> Plan[None]:
    own, mounts = project_index(job.project, declared), [mount]
    index = own.over(host_index())
    if argv[0] in lock_tools.PROGRAMS:
        tool = yield from lock_tools.provide(job, argv[0], venv.release)
        keeps_versions = ["--no-update"] if argv[0] == "poetry" and tool.version < (2,) else []
        argv, mounts = (*tool.argv, *argv[1:], *keeps_versions), [mount, *tool.mounts]
        index = replace(host_index(), url=None) if own.url else host_index()
    tools = ("git",) if job.history or any(claim.source for claim in job.analysis.claims) else ()
    done = yield from build.run_online(job, venv, argv, tools, mounts, index)
    if not done.result.succeeded:
        lines = output_patterns.output_lines(done.result.output)[-3:]
        raise CannotLock(f"{path} could not be written: {' '.join(map(str.strip, lines))} (log: {done.log})")


def _restore_pipenv_versions(job: Job, venv: Venv, declared: Declarations, path: str, old_content: bytes) -> Plan[None]:
    old, lock = pipenv_lock.parse(old_content), pipenv_lock.parse(untrusted.content(job.copy, path))
    claims = [claim for claim in declared.claims if paths.name_of(claim.location.path) == "Pipfile"]
    constraints = ""  # as in Pipenv, the other categories follow the default one
    for category in sorted(lock.keys() - {"_meta"}, key=lambda category: category != "default"):
        if not (wanted := pipenv_lock.requirements(claims, category)):
            continue
        folder, entries = job.resources.scratch("pins"), old.get(category, {})
        files = {"wanted.in": wanted, "constraints.txt": constraints, "pins.txt": pipenv_lock.pins(entries)}
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        mount = Mount(folder, pipenv_lock.PINS, writable=True)
        yield from _write(job, venv, declared, path, pipenv_lock.compile_command(lock), mount)
        compiled = "".join(untrusted.lines(folder, "pins.txt"))
        lock[category] = pipenv_lock.merge(entries, lock[category], compiled, venv.version)
        if category == "default":
            constraints = pipenv_lock.pins(lock[category])
    if not untrusted.is_plain(job.copy, path):
        raise CannotLock(f"{path} was replaced by a link")
    (job.copy / path).write_text(pipenv_lock.render(lock), encoding="utf-8")


def _commands(job: Job, declared: Declarations) -> Iterator[tuple[str, Sequence[str]]]:
    if declared.lock_file:
        relative = posixpath.relpath(declared.lock_file, job.project.path)
        yield declared.lock_file, _LOCK_COMMANDS.get(declared.tool) or _pylock_command(relative)
    for path in declared.sources:
        if not path.endswith(".txt"):
            continue
        text, source = text_or_nothing(job.project.tree.root, path), f"{path.removesuffix('.txt')}.in"
        output = posixpath.relpath(path, job.project.path)
        if header := _HEADER_COMMAND.search(text, 0, _HEADER_LENGTH):
            yield path, _as_recorded(header[1], output)
        elif source in declared.sources:
            hashes = ("--generate-hashes",) if "--hash" in text else ()
            given = posixpath.relpath(source, job.project.path)
            yield path, (UV, "pip", "compile", *LIKE_PIP, "--no-header", *hashes, given, "-o", output)


def _as_recorded(command: str, output: str) -> tuple[str, ...]:
    """The header's own options keep the file's shape. They run in the build step, like any code of the project's."""
    try:
        program, *arguments = shlex.split(command)
    except ValueError as error:
        raise CannotLock(f"the command in the header of {output} does not parse") from error
    # An absolute path is of its author's machine.
    arguments = [re.sub(rf"(?:^|(?<==))/.*/(?={re.escape(output)}$)", "", argument) for argument in arguments]
    if not any(argument == "-o" or argument.startswith("--output-file") for argument in arguments):
        arguments += ["--output-file", output] if program == "uv" or arguments else []
    if program != "uv":
        return (*_PIP_COMPILE, program, *arguments)
    return (UV if arguments[0] == "pip" else "uv", *arguments)


def _pylock_command(output: str) -> tuple[str, ...]:
    return (
        UV,
        "pip",
        "compile",
        *LIKE_PIP,
        "--no-header",
        "--universal",
        REQUIREMENTS,
        "-c",
        CONSTRAINTS,
        "-o",
        output,
    )
