"""The version at which a package is added: the one that is installed, or else that of a related package."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from depgap.static.editor import editor_of
from depgap.static.model.changes import Add, Change
from depgap.static.model.project import Analysis, Project
from depgap.tracer.repair.verifier import Verification

_MOST_RANGED = 2


def with_bound(change: Add, analysis: Analysis, versions: Mapping[str, str]) -> Add:
    """The change as it goes into the patch, given the versions that worked."""
    return editor_of(analysis.project).for_good(
        replace(change, version=versions.get(change.name, change.version)), analysis
    )


def held_exactly(change: Change) -> bool:
    return isinstance(change, Add) and change.spec is not None and change.spec == change.version


def to_verify(change: Change, current: Verification, project: Project) -> Change:
    """The change as it is first tried. The files of `project` can be read, unlike those of an attempt."""
    if not isinstance(change, Add):
        return change
    analysis = replace(current.audit.analysis, project=project)
    installed = {package.name: package for package in current.observation.installed or ()}
    return editor_of(analysis.project).to_verify(change, analysis, {**analysis.packages, **installed})


def in_ranges(names: Sequence[str], failed: Verification, project: Project) -> Iterator[tuple[Change, ...]]:
    """The same changes, with the build left to pick the version of one of the first additions among these names."""
    analysis = replace(failed.audit.analysis, project=project)
    additions = {one.name: one for one in failed.changes if isinstance(one, Add) and one.spec is None}
    for added in [additions[name] for name in names if name in additions][:_MOST_RANGED]:
        # Its range is written first, so that the additions which are released with it take that too.
        others = [one for one in failed.changes if one != added]
        earlier = replace(analysis, claims=tuple(one for one in analysis.claims if one.name not in additions))
        for spec in editor_of(project).ranges(added, earlier):
            yield (replace(added, version=None, spec=spec), *others)
