"""An added package comes at its newest release. Code that was written for an older one may start, and not work."""

from collections.abc import Iterator, Sequence

from depgap.static.model.changes import Add, Cap
from depgap.static.version_numbers import numbers
from depgap.tracer.fix import dates
from depgap.tracer.fix.evidence import is_shallow
from depgap.tracer.repair import bounds
from depgap.tracer.repair.progress import has_worked, parts_working, why_unverified
from depgap.tracer.repair.search import Search
from depgap.tracer.repair.verifier import Verification
from depgap.tracer.trace.observation import PASSED

_MOST_GUESSES = 3
_NOISE = 1.1  # two runs of one large server may differ by a route or two


def work_deeper(search: Search) -> None:
    """Holds added packages back, if more of the program then works."""
    newest = search.current
    added = [one.name for one in newest.changes if isinstance(one, Add) and not one.version and one.scope == "runtime"]
    if not (added and search.can_look_back and has_worked(newest)) or search.why_spent():
        return
    if _falls_short(newest):
        results = _candidates(search, [name for name in added if name in newest.versions])
        search.current = next((result for result in results if _is_deeper(result, newest)), newest)


def _falls_short(result: Verification) -> bool:
    if exercise := result.observation.exercise:
        return parts_working(result) < exercise.total
    return result.verdict.outcome not in PASSED or is_shallow(result.observation)


def _candidates(search: Search, added: Sequence[str]) -> Iterator[Verification]:
    newest, day = search.current, search.written_by
    if day and _is_deeper(then := dates.as_of(search, newest, day), newest):
        old = {name: numbers(then.versions[name]) for name in added if name in then.versions}
        moved = [name for name in old if old[name][:2] < numbers(newest.versions[name])[:2]]
        for places in (1, 2) if moved else ():
            caps = [_above(name, old[name], numbers(newest.versions[name]), places) for name in moved]
            if _is_deeper(result := _with_caps(search, caps), newest):
                yield _fewest(search, caps, result)
    # With no day to go by, a guess is worth its time only where every part was tried and none works.
    guesses = _MOST_GUESSES if newest.observation.exercise and not parts_working(newest) else 0
    for name in added:
        older = newest
        while guesses and numbers(older.versions.get(name, ""))[0] > 1 and not search.why_spent():
            guesses -= 1
            yield (older := _with_caps(search, [bounds.cap_at(name, numbers(older.versions[name])[:1])]))


def _above(name: str, works: bounds.Release, fails: bounds.Release, places: int) -> Cap:
    """The bound that keeps that many places of the version, or as many as it takes to rule the other out."""
    places = max(places, next(place for place in (1, 2) if works[:place] != fails[:place]))
    return bounds.cap_at(name, (*works[: places - 1], works[places - 1] + 1))


def _fewest(search: Search, caps: Sequence[Cap], best: Verification) -> Verification:
    for cap in caps:
        rest = [other for other in caps if other != cap and other in best.changes]
        if rest and not search.why_spent() and not _is_deeper(best, result := _with_caps(search, rest)):
            best = result
    return best


def _with_caps(search: Search, caps: Sequence[Cap]) -> Verification:
    newest, changes = search.current, search.current.changes
    exercise = newest.observation.exercise
    loss = f"fewer of its {exercise.unit} work" if exercise else "the run gets less far"
    for cap in caps:
        search.explain(cap, f"with {newest.versions[cap.name]}, {loss}")
        changes = bounds.with_cap(changes, cap)
    return search.attempt(changes)


def _is_deeper(result: Verification, other: Verification) -> bool:
    is_ahead = _stage(result) > _stage(other) or parts_working(result) > _NOISE * parts_working(other)
    return is_ahead and not why_unverified(result, other)


def _stage(result: Verification) -> tuple[bool, bool]:
    return result.verdict.outcome in PASSED, not is_shallow(result.observation)
