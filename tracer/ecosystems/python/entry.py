"""Finding the entry point. Candidates come in the order in which they are tried, with any warnings between them."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from depgap.static.model.findings import ENTRY_POINT, Finding, NoServer
from depgap.static.model.records import Location, Package
from depgap.static.python.declared import Declarations
from depgap.static.wording import counted
from depgap.tracer.ecosystems import start_files
from depgap.tracer.ecosystems.containers import container_commands
from depgap.tracer.ecosystems.job import COPY, PROBES, Job
from depgap.tracer.ecosystems.python import apps, notebooks, streamlit_apps
from depgap.tracer.ecosystems.python.container_entry import from_container
from depgap.tracer.ecosystems.python.packaged import is_publishable
from depgap.tracer.ecosystems.python.sources import ProjectFiles
from depgap.tracer.ecosystems.python.venv import PYTHON
from depgap.tracer.trace.observation import Entry

IMPORT_MODULES = (PYTHON, f"{PROBES}/python/import_modules.py")

_CONVENTIONAL = ("main", "app", "run", "server", "cli", "bot", "start", "index", "script", "streamlit_app")
_NEVER_AN_ENTRY = re.compile(r"(^|/)(tests?|docs?)/|(^|/)(test_[^/]*|[^/]*_test|conftest|setup|noxfile|__init__)\.py$")
_TEST_FILE = re.compile(r"(^|/)(test[^/]*|[^/]*_test)\.py$")
_SERVED_MODULE = re.compile(r"\b(?:gunicorn|uvicorn|hypercorn|daphne|granian)\b.*?\s['\"]?([A-Za-z_][\w.]*):[A-Za-z_]")
_MOST_PUBLIC_MODULES = 2000


def candidates(
    job: Job, declared: Declarations, sources: ProjectFiles, installed: Collection[str], own: Package | None
) -> Iterator[Entry | Finding]:
    """`own` is the project's own distribution, when it was installed."""
    if job.request.for_tests:
        yield from _test_suite(sources, installed)
        return
    if job.command:
        yield _given(job, sources)
        return
    if script := job.project.script:
        yield _script(sources, posixpath.basename(script), "the script that carries the manifest")
        return
    yield from _start_commands(job, sources)
    found = (from_container(one, job.project, installed, own) for one in container_commands(job.project, job.copy))
    yield from islice(filter(None, found), 1)
    yield from _console_scripts(declared, sources, own)
    yield from _main_modules(sources, own, is_publishable(job, declared))
    yield from _app(sources, installed, own)
    yield from streamlit_apps.entries(sources, next(_conventional(sources, own), None))
    yield from _scripts(sources, own)
    yield from notebooks.entries(sources, () if own else job.analysis.shipped_files)
    yield from _library(sources, own)
    yield from notebooks.entries(sources, job.project.files)


def _given(job: Job, sources: ProjectFiles) -> Entry:
    argv = job.command
    named = [posixpath.normpath(word) for word in argv]
    named += [sources.file_of(word) or "" for flag, word in pairwise(argv) if flag == "-m"]
    files = tuple(sources.in_tree(path) for path in named if path in sources.files and path.endswith(".py"))
    return Entry(argv, "given" if job.request.command else "from the settings", shlex.join(argv), files, given=True)


def _test_suite(sources: ProjectFiles, installed: Collection[str]) -> Iterator[Entry]:
    tests = sorted(path for path in sources.files if _TEST_FILE.search(path))
    if not tests:
        return
    folder = posixpath.commonpath([posixpath.dirname(path) for path in tests]) or "."
    argv: tuple[str, ...] = ("python", "-m", "unittest", "discover", "-s", folder)
    if "pytest" in installed:
        argv = ("python", "-m", "pytest", "-q")
    elif "manage.py" in sources.files:
        argv = ("python", "manage.py", "test")
    yield Entry(argv, "the test suite", shlex.join(argv), given=True, purpose="test")


def _start_commands(job: Job, sources: ProjectFiles) -> Iterator[Entry | Finding]:
    for command in start_files.start_commands(job.project):
        served = _SERVED_MODULE.search(command.text)
        if served and not sources.file_of(served[1]):
            yield start_files.absent_file(command, served[1])
        else:
            yield start_files.as_entry(command, job.project)


def _console_scripts(declared: Declarations, sources: ProjectFiles, own: Package | None) -> Iterator[Entry]:
    scripts = {script.name: script for script in declared.scripts}
    names = dict.fromkeys((*scripts, *(own.commands if own else ())))
    for name in sorted(names, key=lambda name: name.lower().replace("_", "-") != declared.name):
        script = scripts.get(name)
        if script and script.extras:
            continue
        module, _, function = script.target.partition(":") if script else ("", "", "")
        file = sources.file_of(module) if module else None
        files = (sources.in_tree(file),) if file else ()
        if own and name in own.commands:
            yield Entry((name,), "a console script", name, files)
        elif file and function:
            call = f"import sys, {module}; sys.exit({module}.{function}())"
            yield Entry(_on_path(sources, file, ("python", "-c", call)), "a console script", name, files)


def _main_modules(sources: ProjectFiles, own: Package | None, is_for_others: bool) -> Iterator[Entry]:
    for path in sorted(sources.shipped, key=lambda path: (path.count("/"), path)):
        if path == "__main__.py":
            yield _script(sources, path, "the project's __main__")
        elif path.endswith("/__main__.py") and (path.count("/") == 1 or sources.as_module(path)[1].count(".") == 1):
            root, package = posixpath.split(posixpath.dirname(path))
            argv: tuple[str, ...] = ("python", "-m", package)
            if not own and root:
                argv = ("env", f"PYTHONPATH={COPY}/{sources.in_tree(root)}", *argv)
            elif own and is_for_others and not root and package in (own.modules or ()):
                # `-m` would find the source in the working folder, where its users have only the wheel.
                call = f"runpy.run_module({package!r}, run_name='__main__', alter_sys=True)"
                argv = ("python", "-c", f"import runpy, sys; del sys.path[0]; {call}")
            yield Entry(argv, "the package's __main__", f"python -m {package}", (sources.in_tree(path),))


def _app(sources: ProjectFiles, installed: Collection[str], own: Package | None) -> Iterator[Entry | Finding]:
    if manage := apps.find_manage_py(sources, own):
        argv: tuple[str, ...] = ("python", "manage.py", "runserver", "--noreload")
        shown = shlex.join(argv)
        if folder := posixpath.dirname(manage):
            argv, shown = (
                ("env", "-C", f"{COPY}/{sources.in_tree(folder)}", *argv),
                f"cd {shlex.quote(folder)} && {shown}",
            )
        yield Entry(argv, "a Django project", shown, (sources.in_tree(manage),))
        return
    app = apps.find_app(sources)
    if app is None or (own and app.is_factory and not set(installed) & {"flask", "uvicorn"}):
        return
    if apps.starts_itself(app, sources):
        yield _script(sources, app.path, f"the {app.kind} app, which starts its own server")
        return
    module, files = sources.as_module(app.path)[1], (sources.in_tree(app.path),)
    if command := apps.server_command(app, module, installed):
        shown = shlex.join(command).removeprefix("env ")
        yield Entry(_on_path(sources, app.path, command), f"the {app.kind} app", shown, files)
        return
    if next(_conventional(sources, own), app.path) != app.path:  # that script may start it
        return
    message = f"no server is declared for the {app.kind} app, so it was only imported"
    server = apps.likely_server(app, sources)
    detail = None if apps.may_be_served_by_others(sources, installed) else NoServer(server)
    hint = f"declare one, such as {server}"
    yield Finding(ENTRY_POINT, "warning", message, locations=(Location(files[0]),), hint=hint, detail=detail)
    argv = _on_path(sources, app.path, ("python", "-c", f"import {module}"))
    yield Entry(argv, f"the {app.kind} app", f"import {module}", files, shallow=True)


def _scripts(sources: ProjectFiles, own: Package | None) -> Iterator[Entry]:
    for path in _conventional(sources, own):
        yield _script(sources, path, "a conventional name")
        return
    anywhere = sorted(path for path in sources.files if path.endswith(".py") and not _NEVER_AN_ENTRY.search(path))
    pool = [path for path in sources.shipped if path in anywhere] or ([] if own else anywhere)
    loose = [path for path in pool if "." not in sources.as_module(path)[1]]
    guarded = [path for path in (loose if own else loose or pool) if sources.has_main_guard(path)]
    if own:
        # A module of an installed package is a library, even with a self-test at its end.
        guarded = [path for path in guarded if sources.as_module(path)[1] not in (own.modules or ())]
    unimported = [path for path in guarded or ([] if own else loose) if _stem(path) not in sources.imported_names]
    if len(unimported) == 1:
        yield _script(sources, unimported[0], "the only script")


def _conventional(sources: ProjectFiles, own: Package | None) -> Iterator[str]:
    found = [path for path in sources.shipped if _stem(path) in _CONVENTIONAL and path.count("/") <= (0 if own else 2)]
    for path in sorted(found, key=lambda path: (path.count("/"), _CONVENTIONAL.index(_stem(path)), path)):
        if "." not in sources.as_module(path)[1] or sources.has_main_guard(path):
            yield path


def _library(sources: ProjectFiles, own: Package | None) -> Iterator[Entry]:
    modules = {path: sources.as_module(path) for path in sources.shipped}
    if own and own.modules:
        tops, roots = list(own.modules), []
        dotted = (f".{path.removesuffix('.py').removesuffix('/__init__').replace('/', '.')}." for path in modules)
        names = [name[name.index(f".{top}.") :].strip(".") for name in dotted for top in tops if f".{top}." in name]
    else:
        tops = [name for path, (_, name) in modules.items() if path.endswith("/__init__.py") and "." not in name]
        roots = sorted({f"{COPY}/{sources.in_tree(root)}" for root, name in modules.values() if name in tops})
        # Their imports may start from the project's folder, through a package that has no __init__.py.
        roots.append(f"{COPY}/{sources.in_tree('.')}")
        names = [name for _, name in modules.values() if name.partition(".")[0] in tops]
    public_tops = [top for top in tops if _is_public(top)] or tops
    if public_tops:
        public = sorted({*public_tops, *filter(_is_public, names)})[:_MOST_PUBLIC_MODULES]
        path = ("env", f"PYTHONPATH={':'.join(roots)}") if roots else ()
        reason = f"a library with {counted(len(public), 'public module')}"
        argv = (*path, *IMPORT_MODULES, "library", *public)
        # A folder of modules that builds no package is an application whose entry point was not found.
        yield Entry(argv, reason, f"import {', '.join(public_tops)}", shallow=True, library=own is not None)


def _script(sources: ProjectFiles, path: str, reason: str) -> Entry:
    entry = Entry(("python", path), reason, shlex.join(("python", path)), (sources.in_tree(path),))
    if not sources.needs_its_package(path):
        return entry
    argv = ("python", "-m", sources.as_module(path)[1])
    return replace(entry, argv=_on_path(sources, path, argv), shown=shlex.join(argv))


def _on_path(sources: ProjectFiles, path: str, argv: Sequence[str]) -> tuple[str, ...]:
    root = posixpath.normpath(f"{COPY}/{sources.in_tree(sources.as_module(path)[0])}")
    return ("env", f"PYTHONPATH={root}", *argv)


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".py")


def _is_public(module: str) -> bool:
    return all(part.isidentifier() and not part.startswith("_") for part in module.split("."))
