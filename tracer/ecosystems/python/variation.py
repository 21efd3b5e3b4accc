"""Installs that differ from the manifest's usual one: at a date, at the lower bounds, or with the tests' packages."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from depgap.static import paths
from depgap.static.model.findings import STAND_IN, Finding
from depgap.static.model.records import Claim, Location
from depgap.static.python.declared import Declarations
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.python.fetch import lowest_versions
from depgap.tracer.ecosystems.python.install_plan import chosen_names
from depgap.tracer.ecosystems.python.project_settings import claims_to_ask_about, selectable

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "pixi.lock", "conda-lock.yml")


def as_requested(job: Job, declared: Declarations) -> Declarations:
    """A lock would give the same versions whatever was asked, so the declaring manifest is resolved in its place."""
    request = job.request
    if declared.tool == "conda" or not (request.sets_lock_aside or request.for_tests):
        return declared
    if request.sets_lock_aside:
        is_compiled = any(line not in declared.claims for line in declared.requirement_lines)
        if is_compiled:
            declared = replace(declared, requirement_files=(), requirement_lines=())
        return replace(declared, tool="pip", lock_file=None)
    # The tests' packages may also be listed where the project's tool does not look.
    own = {canonicalize_name(name) for names in selectable(job.project, declared.tool) for name in names}
    has_them = declared.tool not in ("pip", "pylock") and chosen_names(job, declared) <= own
    return declared if has_them else with_locked_versions(declared)


def unused_locks(job: Job, stated: Declarations, used: Declarations) -> Iterator[Finding]:
    """A note for each lock of the project that this install goes without."""
    request, project = job.request, job.project
    beside = () if project.script else (paths.join(project.path, name) for name in _LOCKS)
    for lock in dict.fromkeys(filter(None, (stated.lock_file, *beside))):
        if lock == used.lock_file or not paths.holds(project.tree.files, lock):
            continue
        if lock != stated.lock_file:
            reason = (
                f"the install follows {stated.lock_file or ', '.join(stated.requirement_files or project.manifests)}"
            )
        elif request.as_of or request.lowest:
            reason = f"{'--as-of' if request.as_of else '--lowest'} asks for other versions"
        elif any(pin.location.path == lock for pin in used.constraints):
            continue
        else:
            reason = "the deployment installs without it"
        yield Finding(STAND_IN, "note", f"{paths.name_of(lock)} was not used: {reason}", None, (Location(lock),))


def with_locked_versions(declared: Declarations) -> Declarations:
    """For an install of more than the lock's tool would take, where the lock has one version for all platforms."""
    locked = [package for package in declared.packages if package.known_from == "lock" and package.version]
    counts, place = Counter(package.name for package in locked), Location(declared.lock_file or "")
    pins = (Claim(one.name, "runtime", place, f"=={one.version}") for one in locked if counts[one.name] == 1)
    return replace(declared, tool="pip", lock_file=None, constraints=(*declared.constraints, *pins))


def at_lowest(job: Job, declared: Declarations, python: str) -> Plan[Declarations]:
    """Only stated bounds are tried. uv alone would take an unbounded claim down to its first release."""
    bounded = [claim for claim in declared.claims if claim.scope == "runtime" and _lower_bound(claim)]
    if not bounded:
        return declared
    found = yield from lowest_versions(job, claims_to_ask_about(job.project, declared, bounded), python)
    pins = {claim: replace(claim, spec=f"=={found.get(claim.name) or _lower_bound(claim)}") for claim in bounded}
    return replace(
        declared,
        claims=tuple(pins.get(claim, claim) for claim in declared.claims),
        requirement_lines=tuple(pins.get(claim, claim) for claim in declared.requirement_lines),
        constraints=(*declared.constraints, *(replace(pin, extras=()) for pin in pins.values())),
    )


def _lower_bound(claim: Claim) -> Version | None:
    if claim.source or claim.exact:
        return None
    clauses = [clause for clause in SpecifierSet(claim.spec) if clause.operator in (">=", ">", "~=", "==")]
    return max((Version(clause.version.removesuffix(".*")) for clause in clauses), default=None)
