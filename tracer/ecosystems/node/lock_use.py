"""Notes on a lock file that an install did not follow."""

from collections.abc import Iterator, Sequence

from depgap.static import paths
from depgap.static.model.findings import STALE_LOCK, Finding
from depgap.static.model.records import Location, Package
from depgap.static.node.locks import LOCK_FILES, locks_beside
from depgap.static.node.manifest import is_from_registry
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan


def unused_locks(plan: NodeInstallPlan) -> Iterator[Finding]:
    for path in locks_beside(plan.layout.project.tree, plan.root):
        if plan.is_varied:
            yield _set_aside(path, "it was asked to resolve afresh")
        elif LOCK_FILES[paths.name_of(path)] != plan.manager:
            yield _set_aside(path, f"{plan.manager} installs this project", "keep the lock file of one tool only")


def unfollowed_lock(plan: NodeInstallPlan, installed: Sequence[Package]) -> Iterator[Finding]:
    """The tools pass over a lock that they cannot read with a warning at most, so the versions are compared."""
    if not (lock := plan.own_lock):
        return
    links = {manifest.name for manifest in plan.manifests}
    claims = (claim for claim in plan.layout.manifest.claims if not claim.spec.startswith("npm:"))
    named = {claim.name for claim in claims if is_from_registry(claim.spec.removeprefix("catalog:"))} - links
    moved = [
        f"{package.name} {package.version}"
        for package in installed
        if package.name in named
        and package.name in lock.packages
        and (package.name, package.version) not in lock.copies
    ]
    if moved:
        tool = f"{plan.manager} {plan.manager_release}".strip()
        yield _set_aside(lock.path, f"{tool} installed versions that it does not hold: {', '.join(moved[:3])}")


def _set_aside(path: str, why: str, hint: str = "") -> Finding:
    return Finding(STALE_LOCK, "note", f"the run did not follow {path}: {why}", None, (Location(path),), hint)
