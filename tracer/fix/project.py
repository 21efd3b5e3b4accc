"""Building one project's patch, and trying it in a fresh room."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from depgap.static.editor import editor_of
from depgap.static.model.changes import Add, AddSystem, CannotEdit, Change, Remove, UseRuntime
from depgap.tracer.ecosystems.job import CannotLock
from depgap.tracer.fix import dates, drift, runtimes
from depgap.tracer.fix.depth import work_deeper
from depgap.tracer.fix.evidence import Evidence, confirms_removal, evidence_for
from depgap.tracer.fix.installs import get_installed, unsure_removals
from depgap.tracer.fix.locks import Moved, moved_versions, stale_locks
from depgap.tracer.fix.providers import find_the_names
from depgap.tracer.fix.settling import settle
from depgap.tracer.fix.unlocked import work_for_users
from depgap.tracer.repair.answers import answer, answer_at_once
from depgap.tracer.repair.progress import is_dependency_fault, outcome_with_cause, parts_working, why_unverified
from depgap.tracer.repair.remedies import Remedy, SkippedFix, describe, for_findings, reason_of
from depgap.tracer.repair.search import Budget, OutOfBudget, Search
from depgap.tracer.repair.verifier import PatchVerifier, Verification


@dataclass(frozen=True, slots=True)
class Fix:
    before: Verification
    after: Verification  # the same as `before` when there is no patch
    changes: tuple[Evidence, ...] = ()
    suggestions: tuple[Evidence, ...] = ()  # not in the patch, because a removal is not sure
    left: tuple[SkippedFix, ...] = ()
    unverified: str = ""  # why changes that the findings call for are not shown
    moved: tuple[Moved, ...] = ()
    stale_locks: tuple[str, ...] = ()


def fix_project(verifier: PatchVerifier, before: Verification, lock: bool, budget: Budget) -> Fix:
    search = Search(verifier, before, budget)
    search.written_by = dates.day_after_last_commit(search)
    suggestions: list[Evidence] = []
    doubts: dict[Change, str] = {}
    try:
        try:
            if installed := get_installed(search, search.current):
                doubts = unsure_removals(search, installed)
                search.current = installed
            if doubt := _get_running(search):
                return _unverified(search, doubt)
            find_the_names(search)
            work_deeper(search)
            _remove_phantoms(search, _phantoms(search), suggestions)
        except OutOfBudget as error:
            _leave_the_rest(search, str(error))
        if doubt := settle(search, lock):
            return _unverified(search, ": ".join(filter(None, (_described(search.current.changes), doubt))))
        work_for_users(search)
    except (CannotEdit, CannotLock) as error:
        return _unverified(search, str(error))
    return _finished(search, suggestions, doubts)


def _get_running(search: Search) -> str:
    """Returns why no change could be tried, where the findings call for some."""
    if not search.current.is_installed and not _installs_with_additions(search):
        told = outcome_with_cause(search.current.verdict)
        wanted = _described(one.choices[0] for one in for_findings(search.start.audit) if isinstance(one, Remedy))
        return wanted and f"{wanted}: the manifest is not installed: {told}"
    seen: set[tuple[str, str]] = set()
    while True:
        new = [one for one in for_findings(search.current.audit) if _key(one) not in seen]
        seen.update(map(_key, new))
        if new:
            earlier = search.current
            answer(search, new, get_installed)
            search.current = runtimes.with_version_named(search, search.current, earlier)
        elif _names_obsolete_source(search) or _stops_anyway(search) or not drift.may_be_drift(search.current):
            return ""
        elif further := drift.get_further(search, search.current):
            search.current = further
        else:
            return ""


def _installs_with_additions(search: Search) -> bool:
    """An addition may be what the install lacks, as when a script of it imports one. That is worth one attempt."""
    if search.current.verdict.outcome != "incomplete":
        answer_at_once(search, for_findings(search.current.audit))
    return search.current.is_installed


def _key(remedy: Remedy | SkippedFix) -> tuple[str, str]:
    return remedy.name, describe(remedy.choices[0]) if isinstance(remedy, Remedy) else ""


def _names_obsolete_source(search: Search) -> bool:
    """No release helps source that is written for a language version which rooms do not have."""
    crash = search.current.verdict.crash
    if not crash or not crash.location or crash.in_dependency:
        return False
    if reason := editor_of(search.verifier.project).obsolete_source(crash.headline):
        search.leave(crash.location.path, reason)
    return bool(reason)


def _stops_anyway(search: Search) -> bool:
    """Whether the crash may be the file's own, and the file also imports a package that had to be left."""
    crash, analysis = search.current.verdict.crash, search.current.audit.analysis
    if not crash or not crash.location or is_dependency_fault(search.current):
        return False
    sites = [site for site in analysis.imports if site.location.path == crash.location.path and site.guard == "none"]
    return any(site.origin == "missing" and site.package in search.left for site in sites)


def _phantoms(search: Search) -> list[Remove]:
    """The packages that are phantom both before and after the other changes."""
    removals = []
    for finding in search.current.audit.findings if search.current.is_installed else ():
        name = finding.package or ""
        if (
            finding.rule.kind == "phantom"
            and finding.severity == "error"
            and name in search.start.audit.packages("phantom")
        ):
            search.explain(Remove(name), reason_of(finding))
            if refusal := search.why_infeasible((*search.current.changes, Remove(name))):
                search.leave(name, refusal)
            else:
                removals.append(Remove(name))
    return removals


def _remove_phantoms(search: Search, removals: Sequence[Remove], suggestions: list[Evidence]) -> None:
    """Halves the list where it fails as a whole, so that one needed package does not keep the others."""
    if not removals:
        return
    result = search.attempt((*search.current.changes, *removals))
    if not (doubt := _why_not_removable(result, search.current, removals)):
        if not confirms_removal(result.observation):
            suggestions += _evidence(search, removals, result, {})
            return
        if doubts := unsure_removals(search, result):
            suggestions += _evidence(search, doubts, result, doubts)
            _remove_phantoms(search, [one for one in removals if one not in doubts], suggestions)
        else:
            search.current = result
    elif len(removals) == 1:
        search.leave(removals[0].name, f"its removal is not verified: {doubt}")
    else:
        _remove_phantoms(search, removals[: len(removals) // 2], suggestions)
        _remove_phantoms(search, removals[len(removals) // 2 :], suggestions)


def _why_not_removable(after: Verification, before: Verification, removals: Sequence[Remove]) -> str:
    if doubt := why_unverified(after, before):
        return doubt
    # Without a server or a command, the search for an entry point may settle for less.
    old, new = before.observation.entry, after.observation.entry
    if old and new and old.shown != new.shown:
        return f"`{old.shown}` is then no longer what runs"
    if parts_working(after) < parts_working(before):
        return "less of the program then works"
    absent = [{one.package for one in side.verdict.missing_packages} for side in (after, before)]
    missing = set(after.audit.packages("missing")) - set(before.audit.packages("missing")) | (absent[0] - absent[1])
    missing |= {change.name for change in after.changes if change not in (*before.changes, *removals)}
    if missing:
        return f"{min(missing)} is then missing"
    idle = [removal.name for removal in removals if removal.name in after.audit.packages("phantom")]
    return f"{idle[0]} is still reported afterwards" if idle else ""


def _leave_the_rest(search: Search, reason: str) -> None:
    audit = search.current.audit
    names = [*(remedy.name for remedy in for_findings(audit)), *audit.packages("phantom")]
    for name in [name for name in names if name not in search.left] or ["the run's failure"]:
        search.leave(name, reason)


def _described(changes: Iterable[Change]) -> str:
    return ", ".join(map(describe, changes))


def _evidence(
    search: Search, changes: Iterable[Change], result: Verification, doubts: Mapping[Change, str]
) -> tuple[Evidence, ...]:
    seen = result.observation
    return tuple(evidence_for(one, search.reasons[describe(one)], seen, doubts.get(one, "")) for one in changes)


def _unverified(search: Search, reason: str) -> Fix:
    return Fix(search.start, search.start, left=tuple(search.left.values()), unverified=reason)


def _finished(search: Search, suggestions: Sequence[Evidence], doubts: Mapping[Change, str]) -> Fix:
    """`doubts` are about the removals without which the manifest does not install."""
    before, after, verifier = search.start, search.current, search.verifier
    # A later change, such as a bound, may have answered a finding that was left.
    found = {one.package for result in search.results for one in result.audit.findings}
    answered = found - {one.package for one in after.audit.findings}
    answered |= {change.name for change in after.changes if isinstance(change, Add)}
    left = tuple(one for one in search.left.values() if one.name not in answered)
    evidence = _evidence(search, after.changes, after, doubts)
    if doubts or (any(isinstance(one, Remove) for one in after.changes) and not confirms_removal(after.observation)):
        # The other changes were only tried together with that removal, so they go with it.
        return Fix(before, before, suggestions=(*evidence, *suggestions), left=left)
    moved = [
        one
        for path, new in after.locks.items()
        for one in moved_versions(verifier.project, path, verifier.original(path), new)
    ]
    has_new_claims = any(not isinstance(change, AddSystem | UseRuntime) for change in after.changes)
    stale = stale_locks(verifier.project, after.locks) if has_new_claims else ()
    return Fix(before, after, evidence, tuple(suggestions), left, moved=tuple(moved), stale_locks=stale)
