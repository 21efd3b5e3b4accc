"""The version that a new declaration gets."""

from depgap.static.java.table import suggested_version
from depgap.static.model.changes import Add, CannotEdit
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim


def version_and_kin(change: Add, analysis: Analysis) -> tuple[str, list[Claim]]:
    """With the declared artifacts that are released together with it, whose version it takes as that is written."""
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
