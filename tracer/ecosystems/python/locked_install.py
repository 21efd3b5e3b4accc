"""Installing with the project's own tool. What it would download comes through the fetch step, which audits share."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import replace

from packaging.utils import canonicalize_name

from depgap.static import paths
from depgap.static.grouping import grouped
from depgap.static.model.findings import STALE_LOCK, Finding
from depgap.static.model.records import Location
from depgap.static.python.declared import Declarations
from depgap.static.python.manifests.locked_releases import LockedRelease, read_releases
from depgap.tracer.ecosystems.job import Job, Logged, Plan
from depgap.tracer.ecosystems.python import build, install_errors, kept_venvs
from depgap.tracer.ecosystems.python.fetch import fetch_wheels, still_serves
from depgap.tracer.ecosystems.python.host_index import host_index
from depgap.tracer.ecosystems.python.install_plan import PythonInstall, chosen_names
from depgap.tracer.ecosystems.python.lock_commands import install_command
from depgap.tracer.ecosystems.python.lock_listing import Lister
from depgap.tracer.ecosystems.python.package_index import Index, is_public
from depgap.tracer.ecosystems.python.project_settings import (
    ExtrasAndGroups,
    builds_with_public_packages,
    project_index,
    selectable,
)
from depgap.tracer.ecosystems.python.venv import Venv, new_venv
from depgap.tracer.trace import output_patterns, untrusted

_MOST_REFUSALS = 6
_SERVED, _SERVED_SECONDS = "served-locks", 20 * 3600
_Sources = dict[LockedRelease, Index]


def install_with_own_tool(job: Job, declared: Declarations, versions: list[str]) -> Plan[PythonInstall]:
    locked = _read_lock(job, declared)
    version, chosen = _version_with_wheels(locked, versions), selection(job, declared)
    job.progress(f"installing with {declared.tool}" + f", on Python {version}" * (version != versions[0]))
    lister = Lister(job, declared, version, chosen)
    listed = yield from lister.releases(locked)
    wheels = _sources(job, declared, listed or (), version)
    # uv lists the project itself, if it takes that for a package.
    is_all = listed is not None and len(wheels) == len(listed) and (declared.tool == "uv" or not declared.buildable)

    venv = replace(new_venv(job, version), was_fetched=True, shares_files=is_all)
    refusal, venv = yield from _fetch_or_find(job, venv, wheels)
    if refusal and install_errors.is_not_the_projects(refusal.result):
        return PythonInstall(venv, declared.tool, refusal)
    if is_all and not refusal:
        return PythonInstall(venv, declared.tool, stand_in=lister.tool.stand_in if lister.tool else None)
    for _ in range(_MOST_REFUSALS):
        if not refusal:
            break
        said, venv = refusal.result.output, replace(new_venv(job, version), was_fetched=True)
        rest = {one: index for one, index in wheels.items() if output_patterns.names(one.name, said) is None}
        wheels = rest if len(rest) < len(wheels) else {}
        refusal = yield from _fetch(job, venv, wheels)

    # All that is left then are the packages of the tree itself.
    has_dependencies = listed is not None and not refusal and all(one in wheels or not one.name for one in listed)
    tool = yield from lister.provide_tool()
    # Otherwise uv may lock again with the caller's index, as it would for the caller.
    is_final = has_dependencies or any(one.index and not is_public(one.index) for one in listed or ())
    unlocked = list(_not_in_lock(declared, locked))
    # `pipenv sync` would leave those out without a word.
    argv = install_command(
        job.project, replace(declared, lock_file=None) if unlocked else declared, tool, chosen, is_final
    )
    # With no private package in the lock, locking again asks for no private name either.
    is_all_public = listed is not None and all(one.index is None or is_public(one.index) for one in locked)
    index = _index_for_tool(job, declared, has_dependencies or is_all_public)
    tools = build.system_tools(job, may_build_dependencies=not has_dependencies)
    done = yield from build.run_online(job, venv, argv, tools, tool.mounts, index)
    if install_errors.is_failed_build(done.result) and tools != build.COMPILERS:
        done = yield from build.run_online(job, venv, argv, build.COMPILERS, tool.mounts, index)
    notes = tuple(unlocked or _relocked(job, declared, locked)) if listed is None and locked else ()
    return PythonInstall(venv, declared.tool, None if done.result.succeeded else done, notes, tool.stand_in)


def _read_lock(job: Job, declared: Declarations) -> list[LockedRelease]:
    return read_releases(untrusted.content(job.copy, declared.lock_file), declared.tool) if declared.lock_file else []


def selection(job: Job, declared: Declarations) -> ExtrasAndGroups:
    """A name counts as an extra or a group by where the project has it. One that it has as both is what was asked."""
    known, names = selectable(job.project, declared.tool), chosen_names(job, declared)
    as_extra, as_group = ({*map(canonicalize_name, asked)} for asked in (job.request.extras, job.request.groups))
    both = {*map(canonicalize_name, known.extras)} & {*map(canonicalize_name, known.groups)}
    return ExtrasAndGroups(
        tuple(name for name in known.extras if canonicalize_name(name) in names - (both & as_group - as_extra)),
        tuple(name for name in known.groups if canonicalize_name(name) in names - (both & as_extra - as_group)),
    )


def _version_with_wheels(locked: list[LockedRelease], versions: list[str]) -> str:
    """The first of the versions for which the fewest packages lack a wheel."""
    machine, packages = platform.machine(), grouped(locked, lambda one: one.name).values()

    def lacking(version: str) -> int:
        return sum(not any(one.has_wheel_for(version, machine) for one in releases) for releases in packages)

    return min(versions, key=lacking) if lacking(versions[0]) else versions[0]


def _sources(job: Job, declared: Declarations, listed: Sequence[LockedRelease], version: str) -> _Sources:
    """The releases that the fetch step may get. It asks no index for a name that the lock takes from another."""
    host, machine = host_index(), platform.machine()
    indexes = {url: host.serving(url) for url in {one.index for one in listed} if url}
    # PDM does not record which of its indexes a release is on.
    own = [host.serving(url) for url in project_index(job.project, declared).urls]
    first = tuple(one.url for one in own if one and one.url)
    indexes[""] = Index(extra_urls=first, in_order=bool(first)).over(host) if all(own) else None
    return {
        one: index
        for one in listed
        if one.index is not None and (index := indexes[one.index]) and one.has_wheel_for(version, machine)
    }


def _fetch_or_find(job: Job, venv: Venv, wheels: _Sources) -> Plan[tuple[Logged | None, Venv]]:
    """Checksums leave nothing to resolve. The index is still asked each night, since it may have dropped a release."""
    lists = _lists(wheels)
    contents = repr([(index.environment(with_credentials=False), lines) for index, lines in lists.items()])
    is_exact = all(one.hashes for one in wheels) and kept_venvs.may_keep(job, venv)
    kept = kept_venvs.find(job, venv, contents) if is_exact else None
    if kept and job.resources.kept(_SERVED, f"{venv.release} {contents}", _SERVED_SECONDS):
        return None, kept
    for index, lines in lists.items():
        if kept and not (yield from still_serves(job, venv.release, index, lines)):
            kept = None
    refusal = None if kept else (yield from _fetch(job, venv, wheels))
    if refusal or not is_exact:
        return refusal, venv
    job.resources.keep(
        _SERVED, f"{venv.release} {contents}", "a lock that the index has served", job.resources.scratch("empty")
    )
    return None, kept or kept_venvs.keep(job, venv, contents)


def _fetch(job: Job, venv: Venv, wheels: _Sources) -> Plan[Logged | None]:
    """The step that failed, if one did."""
    for index, lines in _lists(wheels).items():
        done = yield from fetch_wheels(job, venv, index, lines, is_locked=True)
        if not done.result.succeeded:
            return done
    return None


def _lists(wheels: _Sources) -> dict[Index, str]:
    return {index: "\n".join(one.line for one in group) for index, group in grouped(wheels, wheels.__getitem__).items()}


def _index_for_tool(job: Job, declared: Declarations, needs_no_private_name: bool) -> Index:
    """The tool reads the project's own indexes. A variable would override the main one."""
    index = host_index()
    if project_index(job.project, declared).url:
        index = replace(index, url=None)
    return index.for_public_names() if needs_no_private_name and builds_with_public_packages(job.project) else index


def _not_in_lock(declared: Declarations, locked: list[LockedRelease]) -> Iterator[Finding]:
    """Declared packages that Pipfile.lock lacks. The other tools report a stale lock themselves."""
    names = {one.name for one in locked}
    for claim in declared.claims if declared.tool == "pipenv" and locked else ():
        if claim.scope == "runtime" and not claim.marker and not claim.source and claim.name not in names:
            message = "declared, and not in Pipfile.lock, so `pipenv sync` leaves it out"
            yield Finding(STALE_LOCK, "warning", message, claim.name, (claim.location,), "run `pipenv lock`")


def _relocked(job: Job, declared: Declarations, before: list[LockedRelease]) -> Iterator[Finding]:
    locks, path = (before, _read_lock(job, declared)), declared.lock_file or ""
    old, new = ({(one.name, one.version) for one in lock if one.index is not None} for lock in locks)
    if new and (moved := sorted({package for package, _ in old ^ new})):
        message = f"it is out of date, so {declared.tool} locked again, which changed {', '.join(moved[:5])}"
        hint = f"run `{declared.tool} lock`, and commit {paths.name_of(path)}"
        yield Finding(STALE_LOCK, "warning", message, None, (Location(path),), hint)
