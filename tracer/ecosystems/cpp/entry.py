"""Finding the entry point among what the build made."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

from depgap.static import paths
from depgap.static.cpp.declared import CppDeclarations, squeezed
from depgap.static.model.findings import Finding
from depgap.static.shipping import non_production_kinds
from depgap.static.wording import some
from depgap.tracer.ecosystems import start_files
from depgap.tracer.ecosystems.containers import container_commands
from depgap.tracer.ecosystems.cpp.build import build_folder
from depgap.tracer.ecosystems.cpp.evidence import Binary
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.trace.observation import Entry

_CONVENTIONAL = ("main", "app", "server", "cli", "a.out")
_NOT_THE_PROGRAM = re.compile(r"(?i)(^|[_.-])(unit)?(tests?|bench\w*|fuzz\w*)([_.\d-]|$)|(?-i:[a-z]Tests?$)")
_BUILDS = re.compile(r"(?<![\w./-])(c?make|ctest|ninja|g\+\+|gcc|cc|clang\S*|conan|vcpkg|valgrind|gdb)(?![\w./-])")
_ADDS_TESTS = re.compile(r"(?i)\badd_test\b|_discover_tests|gtest_add_tests")
_MOST_LIBRARIES = 50


def candidates(job: Job, declared: CppDeclarations, binaries: Sequence[Binary]) -> Iterator[Entry | Finding]:
    """The first entry is the one to run. Any findings before it are warnings."""
    made = [(paths.relative(binary.path, job.cwd), binary) for binary in binaries if "/_deps/" not in binary.path]
    programs = [path for path, binary in made if binary.is_program]
    if job.command:
        yield _given(job, programs)
        return
    for command in start_files.start_commands(job.project):
        if not _BUILDS.search(command.text):
            yield start_files.as_entry(command, job.project)
    for started in container_commands(job.project, job.copy):
        if named := [path for path in programs if paths.name_of(path) == started.program and not _is_aside(path)]:
            yield started.entry(job.project, (f"./{named[0]}",), started.process.argv[1:], job.project.path)
            break
    recipe = declared.build.run_recipe
    if recipe and posixpath.normpath(recipe.split()[0]) in programs:
        yield Entry(("sh", "-c", recipe), "the Makefile's run target", recipe)

    libraries = [binary.path for path, binary in made if not binary.is_program and not _is_aside(path)]
    shipped = [path for path in programs if not _is_aside(path)]
    # With a single program and no library, even one called test is the project.
    if not shipped and not libraries and len(programs) == 1 and not _asides(programs[0]):
        shipped = programs
    if shipped:
        program, reason = _likeliest(shipped, (declared.build.name, (job.project.tree.root / job.project.path).name))
        yield Entry((f"./{program}",), reason, shlex.quote(f"./{program}"))
    elif libraries:
        # The loader maps each one with all that it needs, and runs its constructors.
        script = 'for library; do LD_PRELOAD="$library" /bin/true || exit; done'
        argv = ("sh", "-c", script, "sh", *libraries[:_MOST_LIBRARIES])
        shown = f"load {some(list(map(paths.name_of, libraries)), 3)}"
        yield Entry(argv, "a library", shown, shallow=True, library=True)
    else:
        yield Entry(("true",), "it builds no program of its own", "the build alone", shallow=True)


def test_suite(job: Job, declared: CppDeclarations) -> list[Entry]:
    argv: tuple[str, ...] = ("make", declared.build.test_goal) if declared.build.test_goal else ()
    if declared.tool == "cmake" and any(_ADDS_TESTS.search(text) for text in declared.build.texts.values()):
        argv = ("ctest", "--test-dir", build_folder(job), "--output-on-failure")
    return [Entry(argv, "the test suite", shlex.join(argv), given=True, purpose="test")] if argv else []


def _given(job: Job, programs: Sequence[str]) -> Entry:
    """The caller cannot know where the room's build puts a program, so its name is enough."""
    first, *rest = job.command
    named = [path for path in programs if paths.name_of(path) == paths.name_of(first)]
    is_there = posixpath.normpath(first) in programs or paths.join(job.project.path, first) in job.project.files
    argv = (f"./{named[0]}", *rest) if named and not is_there and not first.startswith("/") else job.command
    return Entry(argv, "given" if job.request.command else "from the settings", shlex.join(argv), given=True)


def _likeliest(programs: Sequence[str], project_names: Sequence[str]) -> tuple[str, str]:
    if len(programs) == 1:
        return programs[0], "the only program"
    by_name = {squeezed(paths.name_of(path)): path for path in sorted(programs, key=len, reverse=True)}
    for names, reason in ((project_names, "named after the project"), (_CONVENTIONAL, "a conventional name")):
        for name in names:
            if path := by_name.get(squeezed(paths.name_of(name))):
                return path, reason
    return min(programs, key=lambda path: (path.count("/"), path)), f"the first of {len(programs)} programs"


def _asides(path: str) -> set[str]:
    return {kind for kind in non_production_kinds(paths.parent(path)) if kind not in ("build", "helpers")}


def _is_aside(path: str) -> bool:
    return bool(_asides(path) or _NOT_THE_PROGRAM.search(paths.name_of(path)))
