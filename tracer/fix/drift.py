"""Finding the release that broke a project which once worked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

from depgap.static.model.changes import Cap, Change
from depgap.tracer.repair.verifier import PatchVerifier, Verification
from depgap.tracer.trace import output_patterns

WORKED = ("ok", "serving", "needs-input", "needs-service", "timeout")

_LONGEST_LOOK_BACK = timedelta(days=8 * 365)
_MOST_SUSPECTS = 4


def may_be_drift(verification: Verification) -> bool:
    crash = verification.verdict.crash
    return verification.verdict.outcome == "code-error" and crash is not None and crash.in_dependency


def suspects(verifier: PatchVerifier, changes: Sequence[Change], broken: Verification) -> Iterator[Cap]:
    """A bound for each package that changed on the day it broke, likeliest first. None is verified yet."""
    # As the date moves on, a manifest goes from not installing, to working, to broken.
    early, late = date.today() - _LONGEST_LOOK_BACK, date.today() + timedelta(days=1)
    last_working: Verification | None = None
    first_broken = broken
    while (late - early).days > 1:
        middle = early + (late - early) // 2
        verifier.auditor.progress(f"looking for the release that broke it: as of {middle}")
        verification = verifier.attempt(
            changes, replace(verifier.auditor, request=replace(verifier.auditor.request, as_of=middle))
        )
        if verification.verdict.outcome in WORKED:
            early, last_working = middle, verification
        elif verification.verdict.outcome == "code-error" and (last_working or _same_failure(verification, broken)):
            late, first_broken = middle, verification
        else:
            early = middle
    if last_working is None:
        return
    before, after = last_working.versions, first_broken.versions
    moved = [name for name in before if after.get(name, before[name]) != before[name]]
    moved.sort(key=lambda name: output_patterns.names(name, first_broken.observation.output[-4000:]) is None)
    for name in moved[:_MOST_SUSPECTS]:
        yield Cap(name, _bound(after[name]))


def _same_failure(verification: Verification, broken: Verification) -> bool:
    """Before the working period, code can also fail for an API that is not there yet."""
    ours, theirs = verification.verdict.crash, broken.verdict.crash
    return ours is not None and theirs is not None and ours.signature == theirs.signature


def _bound(version: str) -> str:
    return re.sub(r"(\.0)+$", "", version)
