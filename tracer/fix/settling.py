"""The last step of a fix: the versions that worked are written as bounds, and the final files are run."""

from collections.abc import Sequence
from dataclasses import replace

from depgap.static.model.changes import Add, Change
from depgap.tracer.ecosystems.job import CannotLock
from depgap.tracer.repair import versions
from depgap.tracer.repair.progress import why_unverified
from depgap.tracer.repair.remedies import describe
from depgap.tracer.repair.search import Search
from depgap.tracer.repair.verifier import Files, Verification


def settle(search: Search, lock: bool) -> str:
    """Returns why that failed, if it did. These attempts are made whatever is left of the budget."""
    earlier, verifier = search.current, search.verifier
    for_development = [change for change in earlier.changes if isinstance(change, Add) and change.scope == "dev"]
    worked = _development_versions(search, for_development) | earlier.versions
    kept = [change for change in earlier.changes if change not in for_development or change.name in worked]
    analysis = replace(earlier.audit.analysis, project=verifier.project)
    bounded = [versions.with_bound(one, analysis, worked) if isinstance(one, Add) else one for one in kept]
    is_whole = len(kept) == len(earlier.changes)
    if not lock and is_whole and search.why_infeasible(bounded):
        return ""
    if not lock and verifier.edited_files(bounded) == verifier.edited_files(earlier.changes):
        return ""
    held = {one.name: one for one in kept if versions.held_exactly(one)}
    # The lock that was written for an exact version keeps it under the range too, except in Yarn.
    try:
        result = _attempt(search, bounded, lock, earlier.locks if held else None)
    except CannotLock:
        # A lock also covers the project's older languages, for which the version that worked may be too new.
        result = _attempt(search, kept, lock) if lock or not is_whole else earlier
    got = result.versions if result.is_installed else dict.fromkeys(held, "")
    if slipped := [name for name in held if name in got and got[name] != worked.get(name)]:
        result = _attempt(search, [held[one.name] if one.name in slipped else one for one in bounded], lock)
    if not (doubt := why_unverified(result, earlier)):
        search.current = result
    # Without its bounds, the patch has been verified already.
    return doubt if lock or not is_whole else ""


def _attempt(search: Search, changes: Sequence[Change], lock: bool, locks: Files | None = None) -> Verification:
    what = ", ".join(map(describe, changes)) or "the lock file"
    search.verifier.auditor.progress(f"trying the final files in a fresh room: {what}")
    return search.verifier.attempt(changes, create_lock=lock, locks=locks)


def _development_versions(search: Search, added: Sequence[Add]) -> dict[str, str]:
    """What is installed with the groups that these join. Those that do not install there are left."""
    if not added:
        return {}
    names, current = {change.name for change in added}, search.current
    claims = [claim for claim in current.audit.analysis.claims if claim.name in names and claim.scope == "dev"]
    others = [change for change in current.changes if not (isinstance(change, Add) and change.scope == "dev")]
    search.verifier.auditor.progress("checking that the development packages install")
    result = search.verifier.attempt([*others, *added], groups=tuple({claim.group for claim in claims if claim.group}))
    # Java's installed layer leaves out what is only on the tests' class path.
    known = result.audit.analysis.packages.values() if result.is_installed else ()
    got = {one.name: one.version for one in known if one.known_from == "installed" and one.version} | result.versions
    absent = names - got.keys()
    blamed = absent.intersection(result.audit.packages("uninstallable")) or absent
    for name in blamed:
        search.leave(name, "not verified: its group does not install with it")
    if blamed == absent:
        return got
    return _development_versions(search, [change for change in added if change.name not in blamed])
