"""Installs that differ from the manifest's usual one: at a date, at the lower bounds, or with the tests' packages."""

from collections import Counter
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from depgap.static.model.records import Claim, Location
from depgap.static.python.declared import Declarations
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.python.fetch import lowest_versions


def as_requested(job: Job, declared: Declarations) -> Declarations:
    """A lock would give the same versions whatever was asked, so the declaring manifest is resolved in its place."""
    request = job.request
    if declared.tool == "conda" or not (request.as_of or request.lowest or request.for_tests):
        return declared
    if request.as_of or request.lowest:
        is_compiled = any(line not in declared.claims for line in declared.requirement_lines)
        if is_compiled:
            declared = replace(declared, requirement_files=(), requirement_lines=())
        return replace(declared, tool="pip", lock_file=None)
    return with_locked_versions(declared)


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
    found = yield from lowest_versions(job, bounded, python)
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
