"""Finding the releases that broke a project which once worked, and the loosest bounds that keep them out."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from depgap.static.editor import editor_of
from depgap.static.model.changes import Cap, UseRuntime
from depgap.static.version_numbers import numbers
from depgap.tracer.fix import dates, hidden, runtimes
from depgap.tracer.fix.suspects import added_packages, pointed_to, suspects
from depgap.tracer.repair import bounds, versions
from depgap.tracer.repair.progress import failure_of, is_dependency_fault, is_further, why_unverified
from depgap.tracer.repair.search import OutOfBudget, Search
from depgap.tracer.repair.verifier import Verification

_UNDEFINED_NAME = ("NameError", "ReferenceError")
_FAR_BEHIND = 4  # versions of the language
_MOST_SUSPECTS = 4
_MOST_BOUNDS = 8
_MOST_STEPS_BACK = 3


def may_be_drift(broken: Verification) -> bool:
    return _may_have_stopped_it(broken) or bool(hidden.first_failure(broken))


def _may_have_stopped_it(broken: Verification) -> bool:
    verdict = broken.verdict
    if verdict.outcome == "missing-dependency":
        return any(absent.wanted_by and not absent.in_sweep for absent in verdict.missing_packages)
    if verdict.outcome not in ("code-error", "build-failed"):
        return False
    if (crash := verdict.crash) and (crash.in_dependency or crash.kind == "SyntaxError"):
        return True
    return bool(added_packages(broken)) and not (crash and crash.kind in _UNDEFINED_NAME)


def get_further(search: Search, broken: Verification) -> Verification | None:
    """Gets past the failure, or else past an import that fails behind it."""
    found = _past_failure(search, broken) if _may_have_stopped_it(broken) else None
    return found or (_past_hidden_import(search, broken) if hidden.first_failure(broken) else None)


def _past_hidden_import(search: Search, stopped: Verification) -> Verification | None:
    search.view = lambda result: hidden.past_the_crash(result, stopped)
    try:
        found = _past_failure(search, search.view(stopped))
    finally:
        search.view = None
    if not found:
        return None
    real = search.attempt(found.changes)
    is_setback = why_unverified(real, stopped) or is_further(stopped, real) or is_dependency_fault(real)
    return None if is_setback else real


def _past_failure(search: Search, broken: Verification) -> Verification | None:
    found = next((found for found in _candidates(search, broken) if found and is_further(found, broken)), None)
    return found and runtimes.with_version_named(search, found, broken)


def _candidates(search: Search, broken: Verification) -> Iterator[Verification | None]:
    likeliest, is_sure = suspects(broken)[:1], dates.is_sure(broken)
    if (crash := broken.verdict.crash) and crash.is_fault and not pointed_to(broken):
        yield runtimes.on_another(search, broken)
    if not likeliest:
        return
    if search.can_look_back:
        if working := dates.at_last_commit(search, broken):
            yield _bounded_like(search, broken, working)
        if cap := bounds.previous_major(likeliest[0], broken):
            yield _with_cap(search, broken, cap)
    others = []
    for other in _with_other_providers(search, broken, likeliest[0]) if is_sure or not search.can_look_back else ():
        others.append(other)
        yield other
    if search.can_look_back:
        yield at_a_working_date(search, broken)
        if is_sure:
            yield _with_one_old_package(search, broken, likeliest[0])
    yield from map(search.attempt, versions.in_ranges(suspects(broken), broken, search.verifier.project))
    # A project that changed its name has its early releases under the other.
    for other in [one for one in others if failure_of(one) == failure_of(broken)][:1]:
        yield at_a_working_date(search, other)
    if is_sure:
        yield runtimes.on_another(search, broken)


def at_a_working_date(search: Search, broken: Verification) -> Verification | None:
    """With today's releases, and bounds that are taken from a day on which it got further."""
    working = dates.furthest(search, broken) if search.can_look_back else None
    return working and _bounded_like(search, broken, working)


def _with_one_old_package(search: Search, broken: Verification, name: str) -> Verification | None:
    """Reaches releases that are older than any day that was tried, or whose day another package ruled out."""
    is_slow = editor_of(search.verifier.project).is_slow_to_build(name)
    if is_slow or name not in pointed_to(broken) or name not in broken.versions:
        return None
    alike = [one for one in (broken, *search.results) if failure_of(one) == failure_of(broken) and name in one.versions]
    below = bounds.cap_at(name, min(numbers(one.versions[name]) for one in alike)[:2])
    if below.below == "0":
        return None
    now = broken
    for oldest in runtimes.allowed(search)[:1]:
        now = runtimes.attempt_on(search, broken, oldest)
    found: Verification | None = _with_cap(search, now, below)
    if found and found.is_installed and failure_of(found) == failure_of(broken):
        found = _loosest(search, found, name, "0", _changes_failure(broken))
    # Those just below may break on this version of the language, where still older ones do not.
    for _ in range(_MOST_STEPS_BACK):
        if not found or is_further(found, broken) or not _breaks_on_language(found):
            break
        found = _with_cap(search, now, bounds.cap_at(name, numbers(found.versions.get(name, ""))[:2]))
    return _without_needless(search, found, broken) if found and is_further(found, broken) else None


def _breaks_on_language(result: Verification) -> bool:
    """Whether a dependency asks a module for what that no longer has, or has syntax that is no longer valid."""
    crash = result.verdict.crash
    return crash is not None and is_dependency_fault(result) and crash.kind in ("AttributeError", "SyntaxError")


def _bounded_like(search: Search, broken: Verification, working: Verification) -> Verification | None:
    """Bounds alone come first, unless that day's language is so old that its packages seldom build today."""
    allowed, used = runtimes.allowed(search), numbers(broken.observation.language_version or "")
    then = next((one for one in allowed if numbers(one) >= numbers(working.observation.language_version or "")), "")
    behind = sum(numbers(then) <= numbers(one) < used for one in allowed)
    is_far = then and behind and (behind >= _FAR_BEHIND or then == allowed[0])
    found = None if is_far else _held_back(search, broken, broken, working)
    if not found and then and numbers(then) != used:
        found = _held_back(search, runtimes.attempt_on(search, broken, then), broken, working)
    return found and _without_needless(search, _loosened(search, found, broken), broken)


def _held_back(search: Search, now: Verification, broken: Verification, working: Verification) -> Verification | None:
    """Each package that is held at its working version changes the failure, which then points to the next."""
    for _ in range(_MOST_BOUNDS):
        if is_further(now, broken) and (search.why_spent() or not is_further(working, now)):
            break
        old, new = working.versions, now.versions
        claimed = [claim.name for claim in now.audit.analysis.claims]
        moved = [name for name in dict.fromkeys((*suspects(now), *claimed, *old)) if name in old]
        moved = [name for name in moved if old[name] != new.get(name) and (name in new or not now.is_installed)]
        results = (_held_at(search, now, name, old[name]) for name in moved[:_MOST_SUSPECTS])
        if not (changed := next(filter(None, results), None)):
            break
        now = changed
    return now if is_further(now, broken) else None


def _held_at(search: Search, broken: Verification, name: str, version: str) -> Verification | None:
    """None when no bound on this package changes the failure."""
    works, helps = numbers(version), _changes_failure(broken)
    is_same_series = works[:2] == numbers(broken.versions.get(name, ""))[:2]
    series, release = (works[0], works[1] + 1), (*works[:2], works[2] + 1)
    for below in (release,) if is_same_series else (series, release):
        result = _with_cap(search, broken, bounds.cap_at(name, below))
        if result.is_installed and helps(result):
            return result
        # A later patch release matters to the install, or where the error names the package.
        if result.is_installed and (result.versions.get(name) == version or name not in suspects(broken)[:1]):
            return None
    return None if result.is_installed else _loosest(search, broken, name, version, helps)


def _loosened(search: Search, found: Verification, broken: Verification) -> Verification:
    """It works already, so a budget that runs out here only leaves the bounds tighter than they need be."""
    with suppress(OutOfBudget):
        # The last come first, or they would stand in for the bound on the package that the error named.
        names = [one.name for one in found.changes[::-1] if isinstance(one, Cap) and one not in broken.changes]
        for name in names:
            is_as_far, works = _is_as_far(found, broken), found.versions.get(name, "")
            if is_as_far(free := _unbounded(search, found, broken, name)) and _on_same_language(free, found, broken):
                found = free
            elif works and name in free.versions:
                found = _loosest(search, free, name, works, is_as_far) or found
        # A bound may have served only the old release of a package that was loosened after it.
        for name in names[:-1]:
            free = _unbounded(search, found, broken, name)
            if _is_as_far(found, broken)(free) and _on_same_language(free, found, broken):
                found = free
    return found


def _unbounded(search: Search, found: Verification, broken: Verification, name: str) -> Verification:
    """Without the bound that this search put on the package."""
    others = [one for one in found.changes if not (isinstance(one, Cap) and one.name == name)]
    return search.attempt((*others, *(one for one in broken.changes if isinstance(one, Cap) and one.name == name)))


def _changes_failure(broken: Verification) -> Callable[[Verification], bool]:
    return lambda result: failure_of(result) != failure_of(broken)


def _is_as_far(found: Verification, broken: Verification) -> Callable[[Verification], bool]:
    return lambda result: is_further(result, broken) and not is_further(found, result)


def _on_same_language(result: Verification, *others: Verification) -> bool:
    return any(result.observation.language_version == other.observation.language_version for other in others)


def _loosest(
    search: Search, broken: Verification, name: str, version: str, helps: Callable[[Verification], bool]
) -> Verification | None:
    """Bisects between the version that worked and the one that fails."""
    works: bounds.Release = numbers(version)
    fails = numbers(broken.versions[name]) if name in broken.versions else (works[0], works[1] + 1, 0)
    best, depth = None, 2 if works[:2] != fails[:2] else 3
    while middle := bounds.between(works, fails, depth):
        if best and search.why_spent():
            break
        result = _with_cap(search, broken, bounds.cap_at(name, middle))
        got = numbers(result.versions.get(name, ""))
        if not result.is_installed:
            works, depth = middle, len(middle)
        elif helps(result):
            best, works, depth = result, middle, max(len(middle), 2)
        elif got < fails:
            fails = got
        else:
            break
    return best


def _with_cap(search: Search, broken: Verification, cap: Cap) -> Verification:
    search.explain(cap, f"with {cap.below} and later: {broken.verdict.cause}")
    return search.attempt(bounds.with_cap(broken.changes, cap))


def _without_needless(search: Search, found: Verification, broken: Verification) -> Verification:
    """The bounds may have made the other version of the language needless."""
    with suppress(OutOfBudget):
        for change in [one for one in found.changes[:-1] if isinstance(one, UseRuntime) and one not in broken.changes]:
            result = search.attempt([other for other in found.changes if other != change])
            # A room takes another version by itself for the sake of wheels, and a user's installer would not.
            if _on_same_language(result, broken) and _is_as_far(found, broken)(result):
                return result
    return found


def _with_other_providers(search: Search, broken: Verification, name: str) -> Iterator[Verification]:
    if name not in added_packages(broken):
        return
    others = [change for change in broken.changes if change.name != name]
    for choice in search.choices.get(name, ()):
        if choice.name != name:
            yield search.attempt((*others, choice))
