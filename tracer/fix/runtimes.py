"""Trying another version of the language, among those that the project allows."""

from contextlib import suppress

from depgap.static.editor import editor_of
from depgap.static.model.changes import UseRuntime
from depgap.static.model.registry import descriptor_of
from depgap.tracer.repair.bounds import with_runtime
from depgap.tracer.repair.progress import failure_of, is_further
from depgap.tracer.repair.search import OutOfBudget, Search
from depgap.tracer.repair.verifier import Verification


def allowed(search: Search) -> list[str]:
    """The oldest first. Empty when the project names its version."""
    return list(editor_of(search.verifier.project).runtimes(search.start.audit.analysis))


def attempt_on(search: Search, broken: Verification, version: str) -> Verification:
    change = _change(search, version, f"on {broken.observation.language_version}: {broken.verdict.cause}")
    return search.attempt(with_runtime(broken.changes, change))


def on_another(search: Search, broken: Verification) -> Verification | None:
    """The nearest version on which it gets further. A side whose farthest version fails alike is passed over."""
    versions, used = allowed(search), broken.observation.language_version
    if used not in versions:
        return None
    older, newer = versions[: versions.index(used)][::-1], versions[versions.index(used) + 1 :]
    alike = {one.observation.language_version for one in search.results if failure_of(one) == failure_of(broken)}
    for side in (side for side in (older, newer) if side and side[-1] not in alike):
        if is_further(nearest := attempt_on(search, broken, side[0]), broken):
            return nearest
        # Source that is too new for the farthest fails there in another way.
        if failure_of(attempt_on(search, broken, side[-1])) != failure_of(broken):
            results = (attempt_on(search, broken, version) for version in side[1:])
            if found := next((result for result in results if is_further(result, broken)), None):
                return found
    return None


def with_version_named(search: Search, found: Verification, broken: Verification) -> Verification:
    """Where the room has gone to another version for the sake of a change, the patch says so."""
    used = found.observation.language_version
    is_named = any(isinstance(change, UseRuntime) for change in found.changes)
    if used and used != broken.observation.language_version and used in allowed(search) and not is_named:
        change = _change(search, used, "the releases that work have no wheels for the usual version")
        with suppress(OutOfBudget):
            if is_further(named := search.attempt((*found.changes, change)), broken):
                return named
    return found


def _change(search: Search, version: str, reason: str) -> UseRuntime:
    change = UseRuntime(descriptor_of(search.verifier.project.ecosystem).words.language, version)
    search.explain(change, reason)
    return change
