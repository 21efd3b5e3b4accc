"""A published package must also work without its lock file, as its users install it."""

from contextlib import suppress
from dataclasses import replace

from depgap.static.model.changes import Cap
from depgap.tracer.audit.fresh_resolution import locked_versions, with_fresh_findings
from depgap.tracer.fix import drift
from depgap.tracer.repair.progress import why_unverified
from depgap.tracer.repair.remedies import describe
from depgap.tracer.repair.search import OutOfBudget, Search
from depgap.tracer.repair.verifier import PatchVerifier, Verification


def work_for_users(search: Search) -> None:
    """Gives the patched project the verdict of `run`, and bounds the releases that only the lock kept out."""
    locked = search.current
    if (versions := locked_versions(search.verifier.auditor, locked.audit)) is None:
        return
    search.verifier.auditor.progress("installing again without the lock file, as the package's users do")
    fresh = _without_lock(search, versions).attempt([])
    search.current = _judged(search, locked, fresh)
    if not locked.changes:
        search.start = search.current
    if search.current.verdict.outcome == locked.verdict.outcome:
        return
    # With no versions to compare, every attempt is run.
    further = _bounded(search, _without_lock(search, frozenset()), fresh)
    caps = [change for change in further.changes if isinstance(change, Cap)]
    # An override would not reach its users either.
    claimed = {claim.name for claim in further.audit.analysis.claims if claim.scope == "runtime"}
    if caps and len(caps) == len(further.changes) and all(cap.name in claimed for cap in caps):
        search.verifier.auditor.progress(f"trying with the lock file again: {', '.join(map(describe, caps))}")
        result = search.verifier.attempt((*locked.changes, *caps))
        if not why_unverified(result, locked):
            search.current = _judged(search, result, further)
            return
    search.leave("the failure without the lock file", "no bound was found that helps the package's users")


def _without_lock(search: Search, versions: frozenset[tuple[str, str | None]]) -> PatchVerifier:
    verifier, auditor = search.verifier, search.verifier.auditor
    auditor = replace(auditor, request=replace(auditor.request, locked_versions=versions))
    return replace(verifier, auditor=auditor, base={**verifier.base, **search.current.files})


def _judged(search: Search, locked: Verification, fresh: Verification) -> Verification:
    audit = with_fresh_findings(locked.audit, fresh.audit, search.verifier.auditor.policy)
    return replace(locked, audit=replace(audit, difference=locked.audit.difference))


def _bounded(search: Search, verifier: PatchVerifier, fresh: Verification) -> Verification:
    """It draws on the budget of the search so far, and its reasons go there."""
    unlocked = replace(search, verifier=verifier, start=fresh, _results={})
    with suppress(OutOfBudget):
        while drift.may_be_drift(unlocked.current) and (further := drift.get_further(unlocked, unlocked.current)):
            unlocked.current = further
    return unlocked.current
