"""Building one project's patch, and trying it in a fresh room."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from depgap.static.model.changes import Add, AddSystem, CannotEdit, Change, Remove
from depgap.static.model.registry import descriptor_of
from depgap.tracer.ecosystems.job import CannotLock
from depgap.tracer.fix import drift
from depgap.tracer.fix.evidence import Evidence, confirms_removal, evidence_for, outcome_with_cause, reason_in
from depgap.tracer.fix.locks import Moved, moved_versions, stale_locks
from depgap.tracer.repair import versions
from depgap.tracer.repair.remedies import SkippedFix, describe, for_all_missing
from depgap.tracer.repair.verifier import Files, PatchVerifier, Verification
from depgap.tracer.repair.working import MOST_STEPS
from depgap.tracer.trace.observation import Outcome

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


@dataclass(frozen=True, slots=True)
class Fix:
    before: Verification
    after: Verification  # the same as `before` when there is no patch
    changes: tuple[Evidence, ...] = ()
    suggestions: tuple[Evidence, ...] = ()  # not in the patch, because no run could confirm a removal
    left: tuple[SkippedFix, ...] = ()
    unverified: str = ""  # why changes that the findings call for are not shown
    moved: tuple[Moved, ...] = ()
    stale_locks: tuple[str, ...] = ()


def fix_project(verifier: PatchVerifier, before: Verification, lock: bool) -> Fix:
    draft = _Draft(verifier, before)
    try:
        draft.add_what_is_missing()
        can_look_back = (
            "as-of" in descriptor_of(verifier.project.ecosystem).options and not verifier.auditor.request.as_of
        )
        if can_look_back and drift.may_be_drift(draft.verification):
            draft.bound_the_breaking_release()
        if doubt := draft.changes and why_unverified(draft.verification, before):
            return draft.unverified(before, doubt)
        draft.remove_phantoms(before)
        if doubt := draft.settle(lock) or draft.without_effect():
            return draft.unverified(before, doubt)
    except (CannotEdit, CannotLock) as error:
        return draft.unverified(before, str(error))
    return draft.finished(before)


def why_unverified(after: Verification, before: Verification) -> str:
    """Why `after` does not verify a patch, if it does not."""
    new, old = after.verdict, before.verdict
    told = outcome_with_cause(new)
    if after.observation.installed is None:
        return f"the patched manifest was not installed: {told}"
    known = {attempt.verdict.outcome for attempt in before.observation.gone_past} | {old.outcome}
    for attempt in after.observation.gone_past:
        if attempt.verdict.outcome not in known:
            return f"`{attempt.command}` ends as {outcome_with_cause(attempt.verdict)}"
    if "incomplete" in (new.outcome, old.outcome):
        # With no entry point, the install and the sweep are all that can be verified.
        return (
            ""
            if new == old or new.cause == old.cause or _PROGRESS.get(new.outcome, 0) > 3
            else f"the run ends as {told}"
        )
    return "" if _PROGRESS[new.outcome] >= _PROGRESS[old.outcome] else f"the run goes from {old.outcome} to {told}"


@dataclass(slots=True)
class _Draft:
    verifier: PatchVerifier
    verification: Verification
    changes: list[Change] = field(default_factory=list)
    left: dict[str, SkippedFix] = field(default_factory=dict)
    suggestions: list[Evidence] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)  # by the change, in words

    def add_what_is_missing(self) -> None:
        handled: set[str] = set()
        for _ in range(MOST_STEPS):
            remedies = {
                name: remedy for name, remedy in for_all_missing(self.verification.audit) if name not in handled
            }
            handled.update(remedies)
            if not (new := self._feasible(remedies.values())):
                return
            for name, remedy in remedies.items():
                if not isinstance(remedy, SkippedFix):
                    self.reasons[describe(remedy)] = reason_in(self.verification.audit, name)
            settled, self.changes = self.changes, [*self.changes, *new]
            self._announce(self.changes)
            new, self.verification = versions.attempt_at_fitting_versions(
                self.verifier, self.verification, settled, new
            )
            self.changes = [*settled, *new]

    def bound_the_breaking_release(self) -> None:
        for cap in drift.suspects(self.verifier, self.changes, self.verification):
            if self._feasible([cap]):
                verification = self._attempt([*self.changes, cap])
                if verification.verdict.outcome in drift.WORKED:
                    self.changes.append(cap)
                    self.reasons[describe(cap)] = f"with {cap.below} and later: {self.verification.verdict.cause}"
                    self.verification = verification
                    return

    def remove_phantoms(self, before: Verification) -> None:
        """Tries without the packages that are phantom both before and after the additions."""
        audit = self.verification.audit
        phantoms = [f.package for f in audit.findings if f.rule.kind == "phantom" and f.severity == "error"]
        names = [name for name in before.audit.packages("phantom") if name in phantoms]
        if not (removals := self._feasible(map(Remove, names))):
            return
        verification = self._attempt([*self.changes, *removals])
        newly_missing = sorted(set(verification.audit.packages("missing")) - set(audit.packages("missing")))
        was_absent = {absent.package for absent in self.verification.verdict.missing_packages}
        newly_missing += [
            absent.package for absent in verification.verdict.missing_packages if absent.package not in was_absent
        ]
        self.reasons |= {describe(one): reason_in(audit, one.name) for one in removals}
        doubt = why_unverified(verification, self.verification) or _other_entry(verification, self.verification)
        if doubt := doubt or (f"{newly_missing[0]} is then missing" if newly_missing else ""):
            self.left |= {one.name: SkippedFix(one.name, f"its removal is not verified: {doubt}") for one in removals}
        elif confirms_removal(verification.observation):
            self.changes += removals
            self.verification = verification
        else:
            self.suggestions += self._evidence(removals, verification)

    def settle(self, lock: bool) -> str:
        """Writes the versions that worked as bounds, and runs the final files. Returns why that failed, if it did."""
        worked = self.verification.versions
        for_development = [change for change in self.changes if isinstance(change, Add) and change.scope == "dev"]
        if for_development:
            worked = self._with_development(for_development).versions | worked
            if absent := [change.name for change in for_development if change.name not in worked]:
                self.changes = [change for change in self.changes if change not in for_development]
                reason = f"not verified: its group does not install with {absent[0]}"
                self.left |= {change.name: SkippedFix(change.name, reason) for change in for_development}
        analysis = self.verification.audit.analysis
        bounded = [versions.with_bound(one, analysis, worked) if isinstance(one, Add) else one for one in self.changes]
        if (
            not lock
            and not for_development
            and self.verifier.edited_files(bounded) == self.verifier.edited_files(self.changes)
        ):
            return ""
        earlier, held = self.verification, {one.name: one for one in self.changes if versions.held_exactly(one)}
        # The lock that was written for an exact version keeps it under the range too, except in Yarn.
        verification = self._attempt(bounded, lock, earlier.locks if held else None)
        got = verification.versions if verification.observation.installed is not None else dict.fromkeys(held, "")
        if slipped := [name for name in held if name in got and got[name] != worked.get(name)]:
            bounded = [held[one.name] if one.name in slipped else one for one in bounded]
            verification = self._attempt(bounded, lock)
        self.changes, self.verification = bounded, verification
        return why_unverified(verification, earlier)

    def without_effect(self) -> str:
        """Names a change whose finding remains. A run that gets as far as before does not verify such a change."""
        still = {Add: self.verification.audit.packages("missing"), Remove: self.verification.audit.packages("phantom")}
        idle = [change for change in self.changes if change.name in still.get(type(change), ())]
        return f"{idle[0].name} is still reported afterwards" if idle else ""

    def unverified(self, before: Verification, reason: str) -> Fix:
        wanted = ", ".join(map(describe, self.changes))
        reason = f"{wanted}: {reason}" if wanted else reason
        return Fix(before, before, left=tuple(self.left.values()), unverified=reason)

    def finished(self, before: Verification) -> Fix:
        verification, left = self.verification, tuple(self.left.values())
        evidence = self._evidence(self.changes, verification)
        if any(isinstance(one, Remove) for one in self.changes) and not confirms_removal(verification.observation):
            # The other changes were only tried together with that removal, so they go with it.
            return Fix(before, before, suggestions=(*evidence, *self.suggestions), left=left)
        moved = [
            one
            for path, new in verification.locks.items()
            for one in moved_versions(self.verifier.project, path, self.verifier.original(path), new)
        ]
        has_new_claims = any(not isinstance(change, AddSystem) for change in self.changes)
        stale = stale_locks(self.verifier.project, verification.locks) if has_new_claims else ()
        return Fix(before, verification, evidence, tuple(self.suggestions), left, moved=tuple(moved), stale_locks=stale)

    def _evidence(self, changes: Iterable[Change], verification: Verification) -> tuple[Evidence, ...]:
        return tuple(evidence_for(one, self.reasons[describe(one)], verification.observation) for one in changes)

    def _with_development(self, added: Sequence[Add]) -> Verification:
        names, auditor = {change.name for change in added}, self.verifier.auditor
        claims = [
            claim for claim in self.verification.audit.analysis.claims if claim.name in names and claim.scope == "dev"
        ]
        groups = tuple({claim.group for claim in claims if claim.group})
        auditor.progress("checking that the development packages install")
        return self.verifier.attempt(self.changes, replace(auditor, request=replace(auditor.request, groups=groups)))

    def _feasible(self, remedies: Iterable[Change | SkippedFix]) -> list[Change]:
        feasible: list[Change] = []
        for remedy in remedies:
            if isinstance(remedy, SkippedFix):
                self.left[remedy.name] = remedy
                continue
            try:
                self.verifier.edited_files([*self.changes, remedy])
                feasible.append(remedy)
            except CannotEdit as error:
                self.left[remedy.name] = SkippedFix(remedy.name, str(error))
        return feasible

    def _attempt(self, changes: Sequence[Change], lock: bool = False, locks: Files | None = None) -> Verification:
        self._announce(changes)
        return self.verifier.attempt(changes, create_lock=lock, locks=locks)

    def _announce(self, changes: Sequence[Change]) -> None:
        self.verifier.auditor.progress(
            f"trying in a fresh room: {', '.join(map(describe, changes)) or 'the lock file'}"
        )


def _other_entry(after: Verification, before: Verification) -> str:
    """Without a server or a command, the search for an entry point may settle for less."""
    old, new = before.observation.entry, after.observation.entry
    return f"`{old.shown}` is then no longer what runs" if old and new and old.shown != new.shown else ""
