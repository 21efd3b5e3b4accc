"""The version that a new declaration gets."""

from dataclasses import replace

from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.table import suggested_version
from depgap.static.java.versions import fitting_version
from depgap.static.model.changes import Add, CannotEdit
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim
from depgap.static.version_numbers import numbers


def version_and_kin(change: Add, analysis: Analysis) -> tuple[str, list[Claim]]:
    """With the declared artifacts that are released together with it, whose version it takes as that is written."""
    if change.spec:
        return change.spec, []
    known, suggested = analysis.packages.get(change.name), suggested_version(change.name)
    version = change.version or (known.version if known and known.known_from == "installed" else None)
    kin = [
        claim
        for claim in analysis.claims
        if claim.name.partition(":")[0] == change.name.partition(":")[0]
        and (claim.spec == version if version else suggested and suggested_version(claim.name) == suggested)
    ]
    if chosen := version or next((claim.spec for claim in kin if claim.spec), suggested):
        return chosen, kin
    raise CannotEdit(f"no version of {change.name} is known")


def ranges(change: Add, analysis: Analysis) -> list[str]:
    """The nearest first. An artifact stays in the major version of its declared relatives."""
    fitting = fitting_version(change.name, [one for one in analysis.claims if one.name != change.name], {})
    major, minor, _ = numbers(fitting or suggested_version(change.name) or "")
    is_maven = MultiModuleBuild(analysis.project).own.tool == "maven"

    def newest_of(series: object) -> str:
        return f"[{series},{series}.9999)" if is_maven else f"{series}.+"

    near = [newest_of(f"{major}.{minor}"), newest_of(major)]
    # Before 1.0, the minor version marks what breaks.
    older = [newest_of(major - back if major else f"0.{minor - back}") for back in (1, 2) if (major or minor) > back]
    return near if fitting else [*near, "RELEASE" if is_maven else "latest.release", *older]


def for_good(change: Add, analysis: Analysis) -> Add:
    """A range gives way to the version that the build resolved."""
    return replace(change, spec=None) if change.spec and change.version else change
