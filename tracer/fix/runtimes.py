"""Trying another version of the language, among those that the project allows."""

from depgap.static.editor import editor_of
from depgap.static.model.changes import UseRuntime
from depgap.static.model.registry import descriptor_of
from depgap.tracer.repair.bounds import with_runtime
from depgap.tracer.repair.progress import is_further
from depgap.tracer.repair.search import Search
from depgap.tracer.repair.verifier import Verification


def allowed(search: Search) -> list[str]:
    """The oldest first. Empty when the project names its version."""
    return list(editor_of(search.verifier.project).runtimes(search.start.audit.analysis))


def attempt_on(search: Search, broken: Verification, version: str) -> Verification:
    change = UseRuntime(descriptor_of(search.verifier.project.ecosystem).words.language, version)
    search.explain(change, f"on {broken.observation.language_version}: {broken.verdict.cause}")
    return search.attempt(with_runtime(broken.changes, change))


def on_another(search: Search, broken: Verification) -> Verification | None:
    """The nearest version on which it gets further. A side whose farthest version does not help is passed over."""
    versions, used = allowed(search), broken.observation.language_version
    if used not in versions:
        return None
    older, newer = versions[: versions.index(used)][::-1], versions[versions.index(used) + 1 :]
    for side in filter(None, (older, newer)):
        if is_further(nearest := attempt_on(search, broken, side[0]), broken):
            return nearest
        if is_further(attempt_on(search, broken, side[-1]), broken):
            results = (attempt_on(search, broken, version) for version in side[1:])
            return next(result for result in results if is_further(result, broken))
    return None
