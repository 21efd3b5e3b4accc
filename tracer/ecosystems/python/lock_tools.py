"""uv, Poetry, PDM and Pipenv, in the release that the project names. Each is fetched once, and then only read."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from depgap.static import paths
from depgap.static.model.errors import DepgapError
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.python.descriptor import RUNTIME
from depgap.static.text import LOCK_LIMIT, text_or_nothing
from depgap.static.version_numbers import numbers
from depgap.tracer.cache import DAY
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.python import install_errors
from depgap.tracer.ecosystems.python.fetch import UV, fetch_wheels
from depgap.tracer.ecosystems.python.host_index import host_index
from depgap.tracer.ecosystems.python.interpreter import DEFAULT
from depgap.tracer.ecosystems.python.project_settings import toml_at, uv_settings
from depgap.tracer.ecosystems.python.venv import new_venv, uv_version
from depgap.tracer.ecosystems.stand_ins import StandIn
from depgap.tracer.rooms.step import TOOLCHAIN, Mount
from depgap.tracer.trace import output_patterns, untrusted

PROGRAMS = ("uv", "poetry", "pdm", "pipenv")

_TOOL, _TOOLS_PYTHON = "/opt/depgap/tool", "/opt/depgap/tool-python"
_MAX_AGE_SECONDS = 30 * DAY
# PDM's `locked` extra pins its own dependencies, whose new releases have broken it before.
_PACKAGES = {"pdm": "pdm[locked]"}
_VERSION_SETTING = re.compile(rb"""(?m)^(?=\s*["']?(?:required-version|requires-poetry)["']?\s*=)""")


@dataclass(frozen=True, slots=True)
class LockTool:
    argv: tuple[str, ...]
    version: tuple[int, ...]
    mounts: tuple[Mount, ...] = ()
    stand_in: StandIn | None = None


def asked_range(project: Project, program: str) -> tuple[str, Location | None]:
    """Empty when any release will do."""
    if program == "uv":
        settings = [(toml, (*keys, "required-version")) for toml, keys in uv_settings(project)]
    else:
        settings = [(toml_at(project.tree, project.path), ("tool", program, f"requires-{program}"))]
    for toml, keys in settings:
        if isinstance(asked := toml.get(*keys), str):
            with suppress(InvalidSpecifier):  # the tool says what is wrong with it
                return str(SpecifierSet(_standard(asked, program))), toml.locate(*keys)
    if program == "poetry" and paths.holds(project.tree.files, lock := paths.join(project.path, "poetry.lock")):
        # Poetry 2 writes format 2.1, and has dropped settings that older projects have.
        stated = re.search(r'(?m)^lock-version = "(.*)"', text_or_nothing(project.tree.root, lock, LOCK_LIMIT))
        return "<2" if not stated or numbers(stated[1]) < (2, 1, 0) else ">=2", Location(lock)
    return "", None


def provide(job: Job, program: str, python: str) -> Plan[LockTool]:
    """`python` is the project's version. Only Pipenv runs on it, since it starts its own copy of pip there."""
    asked, place = asked_range(job.project, program)
    python = python if program == "pipenv" else DEFAULT
    bound = numbers(asked)
    for wanted in dict.fromkeys((asked, f"=={bound[0]}.{bound[1]}.*" if asked else "", "")):
        if program == "uv" and (own := uv_version()) in SpecifierSet(wanted):
            tool: LockTool | None = LockTool((UV,), numbers(own))
        else:
            tool = yield from _installed(job, program, wanted, python)
        if tool and wanted == asked:
            return tool
        if tool and place:
            # The tool would refuse to start.
            content = untrusted.content(job.copy, place.path) or b""
            untrusted.write(job.copy, place.path, _VERSION_SETTING.sub(b"#", content))
            used = f"{program} {'.'.join(map(str, tool.version))}"
            return replace(tool, stand_in=StandIn(used, f"{program} {asked}", place))
    raise DepgapError(f"the package index has no {program}, which installs this project")


def _standard(asked: str, program: str) -> str:
    if program == "poetry":
        from depgap.static.python.manifests.poetry import standard_range

        return standard_range(asked)
    return f"=={asked}" if asked[:1].isdigit() else asked


def _installed(job: Job, program: str, wanted: str, python: str) -> Plan[LockTool | None]:
    """None when the index has no such release."""
    requirement, index = _PACKAGES.get(program, program) + wanted, host_index()
    key = f"{requirement} {python} {index.environment(with_credentials=False)}"
    folder = job.resources.kept("python-tools", key, _MAX_AGE_SECONDS)
    if folder is None:
        job.progress(f"installing {requirement} (once)")
        if (fetched := (yield from _fetch(job, requirement, python))) is None:
            return None
        folder = job.resources.keep("python-tools", key, requirement, fetched)
    record = next(folder.glob(f"lib/*/site-packages/{program}-[0-9]*.dist-info"))
    version, mount = numbers(record.name), Mount(folder, _TOOL)
    if program == "uv":
        return LockTool((f"{_TOOL}/bin/uv",), version, (mount,))
    interpreter = Mount(job.resources.toolchain((RUNTIME.spec(python),)), _TOOLS_PYTHON)
    return LockTool((f"{_TOOL}/bin/python", "-I", "-m", program), version, (mount, interpreter))


def _fetch(job: Job, requirement: str, python: str) -> Plan[Path | None]:
    job = replace(job, request=replace(job.request, as_of=None))  # the date is for the project's packages
    venv = new_venv(job, python, home=_TOOLS_PYTHON)
    done = yield from fetch_wheels(job, venv, host_index(), requirement)
    if install_errors.is_unsolvable(done.result):
        return None
    if not done.result.succeeded:
        reason = " ".join(line.strip() for line in output_patterns.output_lines(done.result.output)[:3])
        raise DepgapError(f"{requirement} could not be fetched: {reason}", f"its log is {done.log}")
    # The folder is read-only from now on, so the tool would compile itself at every start.
    options = ("-qq", "-j0", "--invalidation-mode=unchecked-hash", "-x", "/tests?/")
    argv = (f"{TOOLCHAIN}/bin/python", "-I", "-m", "compileall", *options, f"{_TOOL}/lib")
    mounts = (Mount(venv.folder, _TOOL, writable=True),)
    yield from job.step("bytecode", argv, "loopback", mounts=mounts, toolchain=venv.toolchain)
    return venv.folder
