"""Finding a day whose releases get a project further than today's."""

from datetime import UTC, date, datetime, timedelta

from depgap.static.editor import editor_of
from depgap.static.model.changes import UseRuntime
from depgap.tracer.fix.suspects import pointed_to
from depgap.tracer.repair import bounds
from depgap.tracer.repair.progress import failure_of, is_dependency_fault, is_further
from depgap.tracer.repair.search import Search
from depgap.tracer.repair.verifier import Verification
from depgap.tracer.run.workspace import host_git

_YEARS_BACK = (1, 3, 6, 11, 13)
_YEARS_BACK_IN_DOUBT = (2, 6)  # for an error that may well be the project's own
_SHORTEST_PERIOD = timedelta(days=120)


def is_sure(broken: Verification) -> bool:
    """Whether the fault is a dependency's, and so worth a long search."""
    return is_dependency_fault(broken) or not broken.is_installed


def at_last_commit(search: Search, broken: Verification) -> Verification | None:
    day = day_after_last_commit(search)
    return result if day and is_further(result := as_of(search, broken, day), broken) else None


def day_after_last_commit(search: Search) -> date | None:
    # Unlike `git log`, this never starts a program that the repository's settings name.
    folder = search.verifier.origin / search.verifier.project.path
    stamp = (host_git.ask(folder, "rev-list", "-1", "--timestamp", "HEAD", "--", ".") or "").partition(" ")[0]
    if not stamp.isdecimal() or int(stamp) > datetime.now(UTC).timestamp():
        return None
    day = datetime.fromtimestamp(int(stamp), UTC).date() + timedelta(days=1)
    return day if day < date.today() else None


def furthest(search: Search, broken: Verification) -> Verification | None:
    """Goes on while a day only brings the next break to light, so that the bounds are looked for once."""
    best, day = None, date.today()
    while found := _before(search, best or broken, day):
        day, best = found
        if not is_dependency_fault(best) or _is_half_spent(search):
            break
    return best


def _is_half_spent(search: Search) -> bool:
    return 2 * search.spent > search.budget.attempts or bool(search.why_spent())


def _before(search: Search, broken: Verification, broken_since: date) -> tuple[date, Verification] | None:
    """Going back in time, a manifest goes from broken, to working, to too early for the code."""
    too_early = None
    for day in (day for day in _days(search, broken) if day < broken_since):
        if is_further(result := as_of(search, broken, day), broken):
            return day, result
        if failure_of(result) == failure_of(broken):
            broken_since, too_early = day, None
        elif too_early and not result.is_installed:
            break
        else:
            too_early = too_early or day  # or it meets an earlier break there, so the search goes on
    # The steps may have passed over the period in which it worked.
    while too_early and is_sure(broken) and broken_since - too_early > 2 * _SHORTEST_PERIOD:
        day = too_early + (broken_since - too_early) // 2
        if is_further(result := as_of(search, broken, day), broken):
            return day, result
        if failure_of(result) == failure_of(broken):
            broken_since = day
        else:
            too_early = day
    return None


def _days(search: Search, broken: Verification) -> list[date]:
    """The latest first."""
    editor = editor_of(search.verifier.project)
    years_back = _YEARS_BACK if is_sure(broken) else _YEARS_BACK_IN_DOUBT
    days = [date.today() - timedelta(days=365 * years) for years in years_back]
    early = [date.fromisoformat(day) for day in editor.early_days]
    if not early or (first := early[-1]) < days[-1]:
        return days
    slow = [name for name in _packages(search, broken) if editor.is_slow_to_build(name)]
    for name in slow:
        search.too_early.setdefault(name, first - timedelta(days=1))
    needs_binaries = not set(slow).isdisjoint(_to_blame(broken))
    return sorted((*early, *(day for day in days if day > first or not needs_binaries)), reverse=True)


def _packages(search: Search, broken: Verification) -> list[str]:
    """A failed install has none, so those of the last one that worked stand in."""
    return list(broken.versions or search.current.versions)


def _to_blame(broken: Verification) -> list[str]:
    """Those whose old releases are the point of going back."""
    return pointed_to(broken)[:1] or [*broken.versions]


def as_of(search: Search, broken: Verification, day: date) -> Verification:
    editor = editor_of(search.verifier.project)
    for name in _packages(search, broken):
        if until := editor.unusable_until(name):
            search.too_early.setdefault(name, date.fromisoformat(until))
    changes = [bounds.unpinned(one) for one in broken.changes if not isinstance(one, UseRuntime)]
    return search.attempt_at(changes, day, _to_blame(broken))
