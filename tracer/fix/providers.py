"""An added package may have the module, and lack names that the source takes from it where no run goes."""

from collections.abc import Iterator

from depgap.static.model.changes import Add
from depgap.static.version_numbers import numbers
from depgap.tracer.fix import dates
from depgap.tracer.repair import bounds
from depgap.tracer.repair.progress import has_worked, names_lacking, parts_working, why_unverified
from depgap.tracer.repair.search import Search
from depgap.tracer.repair.verifier import Verification


def find_the_names(search: Search) -> None:
    """Takes another provider or an older release, if that has them all and the program works as well."""
    for added in [change for change in search.current.changes if isinstance(change, Add)]:
        first = search.current
        if has_worked(first) and names_lacking(first.observation, added.name):
            results = (result for name, result in _candidates(search, added) if _has_them(name, result, first))
            search.current = next(results, first)


def _candidates(search: Search, added: Add) -> Iterator[tuple[str, Verification]]:
    first = search.current
    for other in search.choices.get(added.name, ()):
        if isinstance(other, Add) and other.name != added.name and not search.why_spent():
            yield other.name, search.attempt([other if change == added else change for change in first.changes])
    # One that was already installed through another package stays at that version.
    if added.version or not search.can_look_back or search.why_spent():
        return
    caps = [bounds.previous_major(added.name, first)]
    if search.written_by and _has_them(added.name, then := dates.as_of(search, first, search.written_by), first):
        major, minor, _ = numbers(then.versions[added.name])
        is_same_major = major == numbers(first.versions[added.name])[0]
        caps = [bounds.cap_at(added.name, (major, minor + 1) if is_same_major else (major + 1,))]
    for cap in filter(None, caps):
        if not search.why_spent():
            search.explain(cap, f"with {first.versions[added.name]}, {names_lacking(first.observation, added.name)[0]}")
            yield added.name, search.attempt(bounds.with_cap(first.changes, cap))


def _has_them(name: str, result: Verification, first: Verification) -> bool:
    if name not in result.versions or why_unverified(result, first) or parts_working(result) < parts_working(first):
        return False
    is_whole = set(result.audit.packages("missing")) <= set(first.audit.packages("missing"))
    return is_whole and not names_lacking(result.observation, name)
