"""The version at which a package is added: the one that is installed, or else that of a related package."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from depgap.static.editor import editor_of
from depgap.static.model.changes import Add, Change
from depgap.static.model.project import Analysis
from depgap.tracer.repair.verifier import PatchVerifier, Verification


def attempt_at_fitting_versions(
    verifier: PatchVerifier, current: Verification, settled: Sequence[Change], new: Sequence[Change]
) -> tuple[list[Change], Verification]:
    """The new changes with their versions, and the result of trying them on top of the settled ones."""
    chosen = [_with_version(change, current) if isinstance(change, Add) else change for change in new]
    if any(isinstance(change, Add) for change in new) and editor_of(verifier.project).is_managed_from_outside(
        verifier.project
    ):
        # Only the build tool knows what a published parent or BOM manages. It names each artifact that lacks a version.
        bare = [Add(change.name, change.scope, spec="") if isinstance(change, Add) else change for change in new]
        verification = verifier.attempt([*settled, *bare])
        unmanaged = set(verification.audit.packages("uninstallable")).intersection(change.name for change in new)
        if not unmanaged:
            return bare, verification
        chosen = [one if one.name in unmanaged else other for one, other in zip(chosen, bare, strict=True)]
    return chosen, verifier.attempt([*settled, *chosen])


def with_bound(change: Add, analysis: Analysis, versions: Mapping[str, str]) -> Add:
    """The change as it goes into the patch, given the versions that worked."""
    return editor_of(analysis.project).for_good(
        replace(change, version=versions.get(change.name, change.version)), analysis
    )


def held_exactly(change: Change) -> bool:
    return isinstance(change, Add) and change.spec is not None and change.spec == change.version


def _with_version(change: Add, current: Verification) -> Add:
    analysis = current.audit.analysis
    installed = {package.name: package for package in current.observation.installed or ()}
    return editor_of(analysis.project).to_verify(change, analysis, {**analysis.packages, **installed})
