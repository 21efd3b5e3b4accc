"""The version at which a package is added: the one that is installed, or else that of its family."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from depgap.static.java.poms import Poms
from depgap.static.java.versions import fitting_version
from depgap.static.node.manifest import is_from_registry
from depgap.static.project import Project, Reading
from depgap.tracer.repair.bench import Bench, Trial
from depgap.tracer.repair.changes import Add, Change
from depgap.tracer.repair.edits.node.ranges import range_like
from depgap.tracer.repair.npm_families import SAME_MAJOR, SAME_VERSION, relative_of


def attempt_at_fitting_versions(
    bench: Bench, current: Trial, settled: Sequence[Change], new: Sequence[Change]
) -> tuple[list[Change], Trial]:
    """The new changes with their versions, and the trial of them on top of the settled ones."""
    chosen = [_with_version(change, current) if isinstance(change, Add) else change for change in new]
    if any(isinstance(change, Add) for change in new) and _is_managed_from_outside(bench.project):
        # Only Maven knows what a published parent or BOM manages. It names each artifact that lacks a version.
        bare = [Add(change.name, change.scope, spec="") if isinstance(change, Add) else change for change in new]
        trial = bench.attempt([*settled, *bare])
        unmanaged = set(trial.audit.packages("uninstallable")).intersection(change.name for change in new)
        if not unmanaged:
            return bare, trial
        chosen = [one if one.name in unmanaged else other for one, other in zip(chosen, bare, strict=True)]
    return chosen, bench.attempt([*settled, *chosen])


def with_bound(change: Add, reading: Reading, versions: Mapping[str, str]) -> Add:
    """The change as it is written for good, given the versions that worked."""
    version = versions.get(change.name, change.version)
    if reading.project.ecosystem != "node" or change.spec is None or version is None:
        return replace(change, version=version)
    ranges = _ranges(reading)
    ranges.pop(change.name, None)
    relative = relative_of(change.name, SAME_VERSION, ranges)
    spec = ranges[relative] if relative else range_like(ranges.values(), version)
    # An open range would leave the family, or the major version that the code was written for.
    is_open = not relative and spec.lstrip("^~") != version
    return replace(change, version=version, spec=f"^{version}" if is_open else spec)


def held_exactly(change: Change) -> bool:
    return isinstance(change, Add) and change.spec is not None and change.spec == change.version


def _with_version(change: Add, current: Trial) -> Add:
    reading = current.audit.reading
    installed = {package.name: package for package in current.observation.installed or ()}
    packages = {**reading.packages, **installed}
    if reading.project.ecosystem == "java":
        return replace(change, version=fitting_version(change.name, reading.claims, packages))
    versions = {name: package.version for name, package in packages.items() if package.version}
    if reading.project.ecosystem == "node":
        return _with_npm_version(change, _ranges(reading), versions)
    # Python has one version of each package, so its resolver keeps a family together.
    return replace(change, version=versions.get(change.name))


def _with_npm_version(change: Add, ranges: Mapping[str, str], versions: Mapping[str, str]) -> Add:
    """npm would take the newest release, and nest the one that the project has been using."""
    name = change.name
    twin = relative_of(name, SAME_VERSION, ranges)
    if version := versions.get(twin or name):
        return replace(change, version=version, spec=version)
    if twin:
        return replace(change, spec=ranges[twin])
    if (relative := relative_of(name, SAME_MAJOR, ranges)) and relative in versions:
        return replace(change, spec=f"^{versions[relative].partition('.')[0]}.0.0")
    return change


def _ranges(reading: Reading) -> dict[str, str]:
    claims = (claim for claim in reading.claims if claim.group != "peerDependencies" and not claim.source)
    return {claim.name: claim.spec for claim in claims if is_from_registry(claim.spec) and ":" not in claim.spec}


def _is_managed_from_outside(project: Project) -> bool:
    if not project.manifests or not project.manifests[0].endswith("pom.xml"):
        return False
    poms = Poms.of(project.tree)
    lineage = poms.lineage(poms.load(project.manifests[0]))
    scopes = (scope for pom in lineage for scope in pom.xml.all("dependencyManagement/dependencies/dependency/scope"))
    return bool(lineage[-1].xml.all("parent")) or any(scope.text == "import" for scope in scopes)
