"""Answering findings: all at once where that works, and else one by one, each with its next choice."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from depgap.static.editor import editor_of
from depgap.static.model.changes import Add, Change
from depgap.static.version_numbers import numbers
from depgap.tracer.repair import bounds, versions
from depgap.tracer.repair.progress import why_unverified
from depgap.tracer.repair.remedies import Remedy, SkippedFix, describe, reason_of
from depgap.tracer.repair.search import Day, Search
from depgap.tracer.repair.verifier import Verification

# More ways to get an attempt installed, for when no choice does.
Rescue = Callable[[Search, Verification], Verification | None]

_MOST_OLDER_MAJORS = 3


def answer(search: Search, remedies: Iterable[Remedy | SkippedFix], rescue: Rescue | None = None) -> None:
    """Keeps what works, and leaves the rest with its reason."""
    rest = _open(search, _feasible(search, remedies))
    if len(rest) > 1:
        # What installs at once is kept first, since one slow build or one long rescue can use the budget up.
        search.is_hurried = True
        try:
            failed = _together(search, rest)
        finally:
            search.is_hurried = False
        rest = [remedy for remedy, _ in sorted(failed, key=lambda one: one[1].verdict.outcome == "incomplete")]
    for remedy in rest:
        if remedy.is_open_in(search.current.audit):
            _alone(search, remedy, rescue)


def answer_at_once(search: Search, remedies: Iterable[Remedy | SkippedFix]) -> None:
    """Keeps the first choices if they work together, and tries nothing else."""
    if feasible := _feasible(search, remedies):
        result = _attempt(search, [remedy.choices[0] for remedy in feasible])
        if not _why_rejected(search, result, feasible):
            search.current = result


def _feasible(search: Search, remedies: Iterable[Remedy | SkippedFix]) -> list[Remedy]:
    """With only the choices for which the manifest has a place."""
    feasible: list[Remedy] = []
    current, project = search.current, search.verifier.project
    for remedy in remedies:
        if isinstance(remedy, SkippedFix):
            search.leave(remedy.name, remedy.reason)
            continue
        refusals = {
            one: search.why_infeasible((*current.changes, versions.to_verify(one, current, project)))
            for one in remedy.choices
        }
        if choices := tuple(one for one in remedy.choices if not refusals[one]):
            feasible.append(replace(remedy, choices=choices))
        else:
            search.leave(remedy.name, refusals[remedy.choices[0]])
    for remedy in reversed(feasible):
        for choice in remedy.choices:
            search.explain(choice, reason_of(remedy.finding))
            search.choices[choice.name] = remedy.choices
    return feasible


def _open(search: Search, remedies: Iterable[Remedy]) -> list[Remedy]:
    return [remedy for remedy in remedies if remedy.is_open_in(search.current.audit)]


def _together(search: Search, remedies: Sequence[Remedy]) -> list[tuple[Remedy, Verification]]:
    """Keeps the first choices that work. Returns the others, each with the attempt that failed."""
    if not (remedies := _open(search, remedies)):
        return []
    result = _attempt(search, [remedy.choices[0] for remedy in remedies])
    if not _why_rejected(search, result, remedies):
        search.current = result
        return []
    if len(remedies) == 1:
        return [(remedies[0], result)]
    audit = result.audit
    blamed = [one for one in remedies if one.choices[0].name in audit.packages("uninstallable")]
    blamed = blamed or [one for one in remedies if result.is_installed and one.is_open_in(audit)]
    if not 0 < len(blamed) < len(remedies):
        blamed = list(remedies[len(remedies) // 2 :])
    return _together(search, [remedy for remedy in remedies if remedy not in blamed]) + _together(search, blamed)


def _alone(search: Search, remedy: Remedy, rescue: Rescue | None) -> None:
    failures: dict[str, None] = {}
    for result in _candidates(search, remedy, rescue):
        if not (doubt := _why_rejected(search, result, [remedy])):
            search.current = result
            return
        failures[doubt] = None
    tried = ", ".join(map(describe, remedy.choices))
    search.leave(remedy.name, f"this could not be verified: {tried}: {next(iter(failures))}")


def _candidates(search: Search, remedy: Remedy, rescue: Rescue | None) -> Iterator[Verification]:
    """Each is asked for only once those before it have failed."""
    yield (first := _attempt(search, remedy.choices[:1]))
    added = remedy.choices[0]
    if added.name in first.audit.packages("uninstallable"):
        yield from map(search.attempt, versions.in_ranges([added.name], first, search.verifier.project))
    for choice in remedy.choices[1:]:
        yield _attempt(search, [choice])
    if not first.is_installed:
        yield from filter(None, [rescue and rescue(search, first)])
    elif isinstance(added, Add) and search.can_look_back and not remedy.is_open_in(first.audit):
        yield from _older_majors(search, added.name, first)


def _older_majors(search: Search, name: str, newest: Verification) -> Iterator[Verification]:
    """From that of the last commit's day, since the code was written for no later one."""
    older, cap = newest, bounds.previous_major(name, newest)
    if cap and search.written_by:
        then = search.attempt([*map(bounds.unpinned, newest.changes)], Day(search.written_by))
        if 0 < (major := numbers(then.versions.get(name, ""))[0]) < numbers(cap.below)[0]:
            cap = bounds.cap_at(name, (major + 1,))
    for _ in range(_MOST_OLDER_MAJORS):
        if not cap:
            return
        search.explain(cap, f"with {older.versions[name]}, {why_unverified(older, search.current)}")
        yield (older := search.attempt(bounds.with_cap(newest.changes, cap)))
        cap = bounds.previous_major(name, older)


def _why_rejected(search: Search, result: Verification, remedies: Sequence[Remedy]) -> str:
    still = [remedy.name for remedy in remedies if remedy.is_open_in(result.audit)]
    return why_unverified(result, search.current) or (f"{still[0]} is still reported afterwards" if still else "")


def _attempt(search: Search, new: Sequence[Change]) -> Verification:
    current, project = search.current, search.verifier.project
    new = list(dict.fromkeys(new))
    chosen = [versions.to_verify(change, current, project) for change in new]
    if any(isinstance(change, Add) for change in new) and editor_of(project).is_managed_from_outside(project):
        # Only the build tool knows what a published parent or BOM manages. It names each artifact that lacks a version.
        bare = [replace(change, spec="") if isinstance(change, Add) else change for change in new]
        result = search.attempt((*current.changes, *bare))
        if result.is_installed:
            return result
        if unmanaged := set(result.audit.packages("uninstallable")).intersection(change.name for change in new):
            chosen = [one if one.name in unmanaged else other for one, other in zip(chosen, bare, strict=True)]
    return search.attempt((*current.changes, *chosen))
