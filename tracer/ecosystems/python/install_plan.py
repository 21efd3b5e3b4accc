"""What to hand the installer: the production dependencies, and the extras and groups that the caller asked for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from depgap.static.model.errors import InputError
from depgap.static.model.records import Claim
from depgap.static.python.declared import Declarations
from depgap.tracer.ecosystems.job import COPY, Job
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
    return PythonInstallPlan(
        claims, lists, arguments, from_index and not declared.installer_options and declared.tool == "pip"
    )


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


def _asked_for(job: Job, declared: Declarations) -> tuple[Claim, ...]:
    names = {canonicalize_name(name) for name in (*job.request.extras, *job.request.groups)}
    optional = [claim for claim in declared.claims if claim.group and claim.scope in ("extra", "dev")]
    known = {canonicalize_name(claim.group or "") for claim in optional}
    if (unknown := sorted(names - known)) and job.project.path == ".":
        raise InputError(
            f"the project has no extra or group named {unknown[0]}", f"it has: {', '.join(sorted(known)) or 'none'}"
        )
    return tuple(
        claim
        for claim in optional
        if canonicalize_name(claim.group or "") in names
        or (job.request.for_tests and claim.scope == "dev" and not _NOT_FOR_TESTS.search(claim.group or ""))
    )
