"""Finding the releases that broke a project which once worked, and the loosest bounds that keep them out."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from depgap.static.model.changes import Cap, UseRuntime
from depgap.static.version_numbers import numbers
from depgap.tracer.fix import runtimes
from depgap.tracer.fix.suspects import added_packages, pointed_to, suspects
from depgap.tracer.repair import bounds
from depgap.tracer.repair.progress import failure_of, is_dependency_fault, is_further
from depgap.tracer.repair.search import OutOfBudget, Search
from depgap.tracer.repair.verifier import Verification
from depgap.tracer.run.workspace import host_git

_YEARS_BACK = (1, 3, 6, 9, 13)
_YEARS_BACK_IN_DOUBT = (2, 6)  # for an error that may well be the project's own
_SHORTEST_PERIOD = timedelta(days=120)
_UNDEFINED_NAME = ("NameError", "ReferenceError")
_MOST_SUSPECTS = 4
_MOST_BOUNDS = 6


def may_be_drift(broken: Verification) -> bool:
    verdict = broken.verdict
    if verdict.outcome == "missing-dependency":
        return any(absent.wanted_by and not absent.in_sweep for absent in verdict.missing_packages)
    if verdict.outcome not in ("code-error", "build-failed"):
        return False
    if (crash := verdict.crash) and (crash.in_dependency or crash.kind == "SyntaxError"):
        return True
    return bool(added_packages(broken)) and not (crash and crash.kind in _UNDEFINED_NAME)


def get_further(search: Search, broken: Verification) -> Verification | None:
    """The first of the candidates that gets past the failure."""
    found = next((found for found in _candidates(search, broken) if found and is_further(found, broken)), None)
    return found and runtimes.with_version_named(search, found, broken)


def _candidates(search: Search, broken: Verification) -> Iterator[Verification | None]:
    likeliest, is_sure = suspects(broken)[:1], _is_sure(broken)
    if (crash := broken.verdict.crash) and crash.is_fault and not pointed_to(broken):
        yield runtimes.on_another(search, broken)
    if not likeliest:
        return
    if search.can_look_back:
        if (day := _day_after_last_commit(search)) and is_further(working := _as_of(search, broken, day), broken):
            yield _bounded_like(search, broken, working)
        if cap := bounds.previous_major(likeliest[0], broken):
            yield _with_cap(search, broken, cap)
        yield at_a_working_date(search, broken)
    if is_sure or not search.can_look_back:
        yield from _with_other_providers(search, broken, likeliest[0])
    if is_sure:
        yield runtimes.on_another(search, broken)


def at_a_working_date(search: Search, broken: Verification) -> Verification | None:
    """With today's releases, and bounds that are taken from a day on which it got further."""
    working = _working_date(search, broken) if search.can_look_back else None
    return working and _bounded_like(search, broken, working)


def _is_sure(broken: Verification) -> bool:
    return is_dependency_fault(broken) or not broken.is_installed


def _day_after_last_commit(search: Search) -> date | None:
    # Unlike `git log`, this never starts a program that the repository's settings name.
    folder = search.verifier.origin / search.verifier.project.path
    stamp = (host_git.ask(folder, "rev-list", "-1", "--timestamp", "HEAD", "--", ".") or "").partition(" ")[0]
    if not stamp.isdecimal() or int(stamp) > datetime.now(UTC).timestamp():
        return None
    day = datetime.fromtimestamp(int(stamp), UTC).date() + timedelta(days=1)
    return day if day < date.today() else None


def _as_of(search: Search, broken: Verification, day: date) -> Verification:
    return search.attempt([bounds.unpinned(one) for one in broken.changes if not isinstance(one, UseRuntime)], day)


def _working_date(search: Search, broken: Verification) -> Verification | None:
    """Going back in time, a manifest goes from broken, to working, to too early for the code."""
    broken_since, too_early = date.today(), None
    for years in _YEARS_BACK if _is_sure(broken) else _YEARS_BACK_IN_DOUBT:
        day = date.today() - timedelta(days=365 * years)
        if is_further(result := _as_of(search, broken, day), broken):
            return result
        if failure_of(result) == failure_of(broken):
            broken_since, too_early = day, None
        elif too_early and not result.is_installed:
            break
        else:
            too_early = too_early or day  # or it meets an earlier break there, so the search goes on
    # The steps may have passed over the period in which it worked.
    while too_early and _is_sure(broken) and broken_since - too_early > 2 * _SHORTEST_PERIOD:
        day = too_early + (broken_since - too_early) // 2
        if is_further(result := _as_of(search, broken, day), broken):
            return result
        if failure_of(result) == failure_of(broken):
            broken_since = day
        else:
            too_early = day
    return None


def _bounded_like(search: Search, broken: Verification, working: Verification) -> Verification | None:
    """Bounds alone come first, unless that day's language is the oldest there is, whose packages seldom build today."""
    allowed, then = runtimes.allowed(search), working.observation.language_version
    is_other = then in allowed and then != broken.observation.language_version
    found = None if is_other and then == allowed[0] else _bounded(search, broken, broken, working)
    if not found and then and is_other:
        found = _bounded(search, runtimes.attempt_on(search, broken, then), broken, working)
    return found and _without_needless(search, found, broken)


def _bounded(search: Search, now: Verification, broken: Verification, working: Verification) -> Verification | None:
    """Each bound changes the failure, which then points to the next package."""
    for _ in range(_MOST_BOUNDS):
        if is_further(now, broken) and not is_further(working, now):
            break
        old, new = working.versions, now.versions
        claimed = [claim.name for claim in now.audit.analysis.claims]
        moved = [name for name in dict.fromkeys((*suspects(now), *claimed, *old)) if name in old]
        moved = [name for name in moved if old[name] != new.get(name) and (name in new or not now.is_installed)]
        results = (_with_loosest_bound(search, now, name, old[name]) for name in moved[:_MOST_SUSPECTS])
        if not (changed := next(filter(None, results), None)):
            break
        now = changed
    return now if is_further(now, broken) else None


def _with_loosest_bound(search: Search, broken: Verification, name: str, version: str) -> Verification | None:
    """Bisects between the version that worked and the one that fails. None when no bound changes the failure."""
    works = numbers(version)
    fails = numbers(broken.versions[name]) if name in broken.versions else (works[0], works[1] + 1, 0)
    best, depth, nearest = None, 3, bounds.cap_at(name, (*works[:2], works[2] + 1))
    is_settled = True  # or else some releases did not install, and the one that worked may be all there is
    while middle := bounds.between(works, fails, depth):
        if best and search.why_spent():
            break
        result = _with_cap(search, broken, bounds.cap_at(name, middle))
        got = numbers(result.versions.get(name, ""))
        if not result.is_installed:
            works, depth, is_settled = middle, len(middle), False
        elif failure_of(result) != failure_of(broken):
            best, works, depth = result, middle, max(len(middle), 2)
        elif got < fails:
            fails = got
        else:
            break
    if best or is_settled:
        return best
    result = _with_cap(search, broken, nearest)
    return result if result.is_installed and failure_of(result) != failure_of(broken) else None


def _with_cap(search: Search, broken: Verification, cap: Cap) -> Verification:
    search.explain(cap, f"with {cap.below} and later: {broken.verdict.cause}")
    return search.attempt(bounds.with_cap(broken.changes, cap))


def _without_needless(search: Search, found: Verification, broken: Verification) -> Verification:
    """A later change may have made an earlier one needless."""
    new = [change for change in found.changes if change not in broken.changes]
    with suppress(OutOfBudget):
        for change in new[:-1]:
            if isinstance(change, Cap | UseRuntime):
                result = search.attempt([other for other in found.changes if other != change])
                # A room takes another version by itself for the sake of wheels, and a user's installer would not.
                used = result.observation.language_version
                is_usual = isinstance(change, Cap) or used == broken.observation.language_version
                if is_usual and is_further(result, broken) and not is_further(found, result):
                    found = result
    return found


def _with_other_providers(search: Search, broken: Verification, name: str) -> Iterator[Verification]:
    if name not in added_packages(broken):
        return
    others = [change for change in broken.changes if change.name != name]
    for choice in search.choices.get(name, ()):
        if choice.name != name:
            yield search.attempt((*others, choice))
