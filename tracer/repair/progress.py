"""Whether one attempt got as far as another, or further."""

import re

from depgap.static.model.findings import CODE_ERROR
from depgap.static.model.records import Location
from depgap.tracer.repair.verifier import Verification
from depgap.tracer.trace.observation import Observation, Outcome, Verdict

_WORKED = 4  # from here on, nothing that a manifest could supply has stopped it
_FIRST_SIGNAL = 129
_PROGRESS: dict[Outcome, int] = {
    "install-failed": 0,
    "build-failed": 1,
    "missing-dependency": 2,
    "missing-system": 2,
    "code-error": 3,
    "timeout": 4,
    "needs-input": 4,
    "needs-service": 4,
    "ok": 5,
    "serving": 5,
}


def outcome_with_cause(verdict: Verdict) -> str:
    return f"{verdict.outcome} ({verdict.cause})" if verdict.cause else verdict.outcome


def has_worked(verification: Verification) -> bool:
    return _PROGRESS.get(verification.verdict.outcome, 0) >= _WORKED


def parts_working(verification: Verification) -> int:
    """The routes, commands, tools or pages that took their input without an error."""
    exercise = verification.observation.exercise
    return exercise.reached - exercise.errors if exercise else 0


def names_lacking(observation: Observation, package: str) -> list[str]:
    """In words, each module or name that the source takes from an installed package, and the sweep did not find."""
    found = (one for one in observation.verdict.findings if one.rule is CODE_ERROR and one.severity == "warning")
    return [finding.message for finding in found if finding.package == package]


def why_unverified(after: Verification, before: Verification) -> str:
    """Why `after` does not verify a patch, if it does not."""
    new, old = after.verdict, before.verdict
    told = outcome_with_cause(new)
    if not after.is_installed:
        details = [finding.message for finding in new.findings if finding.message not in new.cause]
        return ": ".join(("the patched manifest was not installed", told, *details[:1]))
    if setback := _new_setback(after, before):
        return setback
    if "incomplete" in (new.outcome, old.outcome):
        # With no entry point, the install and the sweep are all that can be verified.
        is_level = new.cause == old.cause or has_worked(after) or not before.is_installed
        # A room's limit that the run meets later says nothing against a package that it had stopped for.
        got_past = old.outcome in ("missing-dependency", "missing-system") and after.observation.runtime is not None
        return "" if is_level or got_past else f"the run ends as {told}"
    if _PROGRESS[new.outcome] >= _PROGRESS[old.outcome] or is_further(after, before):
        return ""
    if (old.outcome, new.outcome) == ("missing-dependency", "build-failed") and before.observation.runtime is None:
        return ""  # the compiler had stopped at the missing package, and has now met something else
    return f"the run goes from {old.outcome} to {told}"


def is_further(after: Verification, before: Verification) -> bool:
    """Whether it got past what stopped the other. Another error in the same place is no progress."""
    if not after.is_installed or _new_setback(after, before) or has_worked(before):
        return False
    if not before.is_installed:
        return True
    new, old = _place(after), _place(before)
    order = new.line - old.line if new and old and new.path == old.path else None
    if has_worked(after):
        return order is None or order >= 0 or _has_the_name_now(after, before)
    if failure_of(after) == failure_of(before):
        return False
    if before.observation.runtime is None:
        return after.observation.runtime is not None
    if not is_dependency_fault(before):
        return False
    if after.verdict.crash is None and after.verdict.outcome == "code-error":
        return 0 < (after.observation.exit_status or 0) < _FIRST_SIGNAL  # the program itself has chosen to stop
    return order > 0 if order is not None else bool(new and old) and not is_dependency_fault(after)


def _has_the_name_now(after: Verification, before: Verification) -> bool:
    """Whether the sweep got past the import that had lacked a name, where the run now stops above it for an input."""
    crash, verdict = before.verdict.crash, after.verdict
    if not crash or not crash.location or not crash.lacking_in or not verdict.hides(crash.location):
        return False
    sites = [one for one in after.audit.analysis.imports if one.location == crash.location and one.guard == "none"]
    failed = [place for one in verdict.findings for place in one.locations]
    failed += [one.location for one in verdict.missing_packages if one.location]
    return any(site.package == crash.lacking_in.name for site in sites) and crash.location not in failed


def is_dependency_fault(verification: Verification) -> bool:
    """Whether a dependency failed in a way that no input could have avoided."""
    crash = verification.verdict.crash
    return crash is not None and crash.is_fault and crash.in_dependency


def failure_of(verification: Verification) -> tuple[str, str]:
    """What stays the same when the same failure recurs with other versions."""
    verdict = verification.verdict
    if not verdict.crash:
        return verdict.outcome, re.sub(r"/\S+|\d+", "", verdict.cause)
    # The signature has no paths, and they may be all that tells one package's failure from another's.
    in_paths = sorted(name for name in verification.versions if f"/{name}/" in verdict.crash.core)
    return verdict.outcome, " ".join((verdict.crash.signature, *in_paths))


def _place(verification: Verification) -> Location | None:
    return verification.verdict.crash.location if verification.verdict.crash else None


def _new_setback(after: Verification, before: Verification) -> str:
    known = {attempt.verdict.outcome for attempt in before.observation.gone_past} | {before.verdict.outcome}
    for attempt in after.observation.gone_past:
        if attempt.verdict.outcome not in known:
            return f"`{attempt.command}` ends as {outcome_with_cause(attempt.verdict)}"
    return ""
