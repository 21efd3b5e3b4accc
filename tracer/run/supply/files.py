"""Settings files from their examples, and writable folders."""

import re
from dataclasses import replace

from depgap.static import paths
from depgap.static.text import decode
from depgap.tracer.ecosystems.job import COPY, Job
from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.rooms.step import HOME, Mount
from depgap.tracer.run.supply.provisions import FROM_CALLER, Provisions
from depgap.tracer.run.supply.variables import EXAMPLE
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import PASSED

_EXAMPLE_MARK = re.compile(rf"[._-]{EXAMPLE}(?=\.\w+$|$)|^{EXAMPLE}[._-]", re.IGNORECASE)
# The trace is the program's own word, so it chooses only among places where no part of the room lies.
_MAY_BE_MOUNTED = re.compile(
    r"/(?!(?:bin|dev|etc|home|lib\w*|opt|proc|project|run|sbin|sys|tmp|trace|usr|var)(?:/|$))\w[\w-]*"
    r"|/var/(?!lib|run|lock|tmp)\w[\w-]*|/(?:var/lib|opt|home)/(?!dpkg|depgap|toolchain|venv|room)\w[\w-]*"
)
_MOST_FOLDERS = 10


def with_examples(program: Program, run: Run, given: Provisions) -> Provisions:
    """A file or module that it looked for in vain gets the example that lies beside it."""
    project, launch = program.job.project, run.launch
    needed = {need.name for need in run.verdict.needs if need.kind == "file"}
    absent = {*launch.syscalls.absent, *(lookup.name for lookup in launch.hook.absent_files)}
    said = "\n".join(launch.lines[-40:])
    files = dict(given.files)
    for example in project.files:
        name = _EXAMPLE_MARK.sub("", paths.name_of(example), 1)
        target = paths.join(paths.parent(example), name)
        if not name or target == example or untrusted.is_file(program.job.copy, target):
            continue
        stem = re.escape(name.rpartition(".")[0] or name)
        is_imported = re.search(rf"""(?:named|module|name) ['"](?:\S*[./])?{stem}(?:\.\w+)?['"]""", said)
        # Its variables are supplied in any case, so a `.env` is written only for a program that insists on the file.
        if target in needed or (not name.startswith(".env") and (is_imported or f"{COPY}/{target}" in absent)):
            files.setdefault(target, example)
    return replace(given, files=files)


def with_folders(run: Run, given: Provisions) -> Provisions:
    """A database or a logger rarely says which path it was refused, so every refused write counts after a failure."""
    if run.verdict.outcome in PASSED:
        return given
    folders = dict.fromkeys(given.folders)
    for path in (
        *run.launch.syscalls.refused_writes,
        *(need.name for need in run.verdict.needs if need.kind == "folder"),
    ):
        if path.startswith((f"{COPY}/", f"{HOME}/", "/tmp/")):
            continue
        if (folder := _MAY_BE_MOUNTED.match(path)) and path[folder.end() :][:1] in ("", "/"):
            folders[folder[0]] = None
    return replace(given, folders=tuple(folders)[:_MOST_FOLDERS])


def put_in_place(job: Job, provisions: Provisions) -> tuple[Mount, ...]:
    """Writes the files into the copy. The folders are empty for each attempt."""
    for target, example in provisions.files.items():
        content = untrusted.content(job.copy, example) or b""
        if paths.name_of(target).startswith(".env"):
            # A loader may let the file win over the environment, so it has the same values.
            lines = decode(content).splitlines()
            kept = [line for line in lines if line.partition("=")[0].strip() not in provisions.variables]
            kept += [f"{name}={one.value}" for name, one in provisions.variables.items() if one.source != FROM_CALLER]
            content = "\n".join([*kept, ""]).encode()
        untrusted.write(job.copy, target, content)
    folders = (*provisions.folders, *(["/tmp"] if provisions.migration else []))  # a SQLite file may lie there
    return tuple(Mount(provisions.folder(job, folder), folder, writable=True) for folder in folders)
