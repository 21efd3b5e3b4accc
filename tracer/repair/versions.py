"""The version at which a package is added: the one that is installed, or else that of its family."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from depgap.static.project import Reading
from depgap.tracer.repair.bench import Bench, Trial
from depgap.tracer.repair.changes import Add, Change
from depgap.tracer.repair.edits.editor import editor_of


def attempt_at_fitting_versions(
    bench: Bench, current: Trial, settled: Sequence[Change], new: Sequence[Change]
) -> tuple[list[Change], Trial]:
    """The new changes with their versions, and the trial of them on top of the settled ones."""
    chosen = [_with_version(change, current) if isinstance(change, Add) else change for change in new]
    if any(isinstance(change, Add) for change in new) and editor_of(bench.project).is_managed_from_outside(
        bench.project
    ):
        # Only the build tool knows what a published parent or BOM manages. It names each artifact that lacks a version.
        bare = [Add(change.name, change.scope, spec="") if isinstance(change, Add) else change for change in new]
        trial = bench.attempt([*settled, *bare])
        unmanaged = set(trial.audit.packages("uninstallable")).intersection(change.name for change in new)
        if not unmanaged:
            return bare, trial
        chosen = [one if one.name in unmanaged else other for one, other in zip(chosen, bare, strict=True)]
    return chosen, bench.attempt([*settled, *chosen])


def with_bound(change: Add, reading: Reading, versions: Mapping[str, str]) -> Add:
    """The change as it is written for good, given the versions that worked."""
    return editor_of(reading.project).for_good(
        replace(change, version=versions.get(change.name, change.version)), reading
    )


def held_exactly(change: Change) -> bool:
    return isinstance(change, Add) and change.spec is not None and change.spec == change.version


def _with_version(change: Add, current: Trial) -> Add:
    reading = current.audit.reading
    installed = {package.name: package for package in current.observation.installed or ()}
    return editor_of(reading.project).for_trial(change, reading, {**reading.packages, **installed})
