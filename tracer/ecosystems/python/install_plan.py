"""What to hand the installer: the production dependencies, and the extras and groups that the caller asked for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from depgap.static.model.errors import InputError
from depgap.static.model.findings import Finding
from depgap.static.model.records import Claim
from depgap.static.python.declared import Declarations
from depgap.tracer.ecosystems.job import COPY, Job, Logged
from depgap.tracer.ecosystems.python.project_settings import project_index, selectable, with_included
from depgap.tracer.ecosystems.python.venv import Venv
from depgap.tracer.ecosystems.stand_ins import StandIn
from depgap.tracer.rooms.step import Mount

LISTS = "/opt/depgap/lists"
REQUIREMENTS = f"{LISTS}/requirements.txt"
CONSTRAINTS = f"{LISTS}/constraints.txt"
_NOT_FOR_TESTS = re.compile("doc|lint|typ|release|style|format|bench")


@dataclass(frozen=True, slots=True)
class PythonInstallPlan:
    claims: tuple[Claim, ...]
    lists: Mount  # the claims and constraints as plain files, with nothing of the project's but names and versions
    arguments: tuple[str, ...]  # for `pip install` in the build step
    ready_made: bool  # the caller's own index has all of it, so the fetch step may try


@dataclass(frozen=True, slots=True)
class PythonInstall:
    venv: Venv
    installer: str
    failure: Logged | None = None
    notes: tuple[Finding, ...] = ()
    stand_in: StandIn | None = None
    is_confirmed: bool = False  # two installers have failed at it


def plan_install(job: Job, declared: Declarations) -> PythonInstallPlan:
    optional = _asked_for(job, declared)
    base = declared.requirement_lines or tuple(claim for claim in declared.claims if claim.scope == "runtime")
    if declared.tool == "conda":
        base = declared.requirement_lines
    claims = tuple(claim for claim in (*base, *optional) if claim.source or claim.name != declared.name)

    files = [argument for path in declared.requirement_files for argument in ("-r", f"{COPY}/{path}")]
    lists = write_lists(job, claims, declared.constraints)
    if files and (claims or declared.installer_options):
        # The installer reads the project's own files, options and all; only what they lack is added.
        arguments = (
            *files,
            *(("-c", CONSTRAINTS) if job.request.lowest else ()),
            *map(requirement_line, (*declared.beside_files, *optional)),
        )
    else:
        arguments = ("-r", REQUIREMENTS, "-c", CONSTRAINTS) if claims else ()
    from_index = not any(claim.source for claim in (*claims, *declared.constraints))
    has_own_settings = declared.installer_options or project_index(job.project, declared).urls
    return PythonInstallPlan(claims, lists, arguments, from_index and not has_own_settings and declared.tool == "pip")


def write_lists(job: Job, claims: Iterable[Claim], constraints: Iterable[Claim] = ()) -> Mount:
    folder = job.resources.scratch("lists")
    for name, entries in (("requirements.txt", claims), ("constraints.txt", constraints)):
        (folder / name).write_text("".join(f"{requirement_line(claim)}\n" for claim in entries), encoding="utf-8")
    return Mount(folder, LISTS)


def requirement_line(claim: Claim) -> str:
    extras = f"[{','.join(claim.extras)}]" if claim.extras else ""
    marker = f" ; {claim.marker}" if claim.marker else ""
    if claim.source is None:
        line = f"{claim.name}{extras}{claim.spec}{marker}"
    else:
        url = claim.source if "://" in claim.source else f"file://{COPY}/{claim.source}".replace(" ", "%20")
        line = f"{claim.name}{extras} @ {url}{marker}"
    return " ".join(line.split())  # a line break would start an option of the project's choosing


def chosen_names(job: Job, declared: Declarations) -> set[str]:
    """The extras and groups to install: those asked for or needed to run, and for the tests those that serve them."""
    groups = {claim.group: claim.scope for claim in declared.claims if claim.group and claim.scope in ("extra", "dev")}
    own = selectable(job.project, declared.tool)
    known: set[str] = {canonicalize_name(name) for name in (*groups, *own.extras, *own.groups)}
    names: set[str] = {canonicalize_name(name) for name in (*job.request.extras, *job.request.groups)}
    if "dev-packages" in known and "dev" in names - known:  # as in `pipenv install --dev`
        names ^= {"dev", "dev-packages"}
    if (unknown := sorted(names - known)) and job.project.path == job.project.tree.audited:
        raise InputError(
            f"the project has no extra or group named {unknown[0]}", f"it has: {', '.join(sorted(known)) or 'none'}"
        )
    names.update(canonicalize_name(one.group) for one in declared.claims if one.group and one.scope == "runtime")
    for_tests = (name for name, scope in groups.items() if scope == "dev" and not _NOT_FOR_TESTS.search(name))
    return (names & known).union(map(canonicalize_name, for_tests if job.request.for_tests else ()))


def _asked_for(job: Job, declared: Declarations) -> tuple[Claim, ...]:
    names = with_included(job.project, declared.name, chosen_names(job, declared))
    optional = (claim for claim in declared.claims if claim.scope in ("extra", "dev"))
    return tuple(claim for claim in optional if claim.group and canonicalize_name(claim.group) in names)
