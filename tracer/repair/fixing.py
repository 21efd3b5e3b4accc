"""Building one project's patch, and trying it in a fresh room."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from depgap.static.model.registry import descriptor_of
from depgap.tracer.ecosystems.seam import CannotLock
from depgap.tracer.observation import Outcome
from depgap.tracer.repair import drift, versions
from depgap.tracer.repair.bench import Bench, Files, Trial
from depgap.tracer.repair.changes import Add, AddSystem, CannotEdit, Change, Remove
from depgap.tracer.repair.evidence import Evidence, confirms_removal, evidence_for, outcome_with_cause, reason_in
from depgap.tracer.repair.locks import Moved, moved_versions, stale_locks
from depgap.tracer.repair.remedies import Left, describe, for_all_missing
from depgap.tracer.repair.working import MOST_STEPS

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
    before: Trial
    after: Trial  # the same as `before` when there is no patch
    changes: tuple[Evidence, ...] = ()
    suggestions: tuple[Evidence, ...] = ()  # not in the patch, because no run could confirm a removal
    left: tuple[Left, ...] = ()
    unverified: str = ""  # why changes that the findings call for are not shown
    moved: tuple[Moved, ...] = ()
    stale_locks: tuple[str, ...] = ()


def fix_project(bench: Bench, before: Trial, lock: bool) -> Fix:
    draft = _Draft(bench, before)
    try:
        draft.add_what_is_missing()
        can_look_back = "as-of" in descriptor_of(bench.project.ecosystem).options and not bench.rig.request.as_of
        if can_look_back and drift.may_be_drift(draft.trial):
            draft.bound_the_breaking_release()
        if doubt := draft.changes and fell_short(draft.trial, before):
            return draft.unverified(before, doubt)
        draft.remove_phantoms(before)
        if doubt := draft.settle(lock) or draft.without_effect():
            return draft.unverified(before, doubt)
    except (CannotEdit, CannotLock) as error:
        return draft.unverified(before, str(error))
    return draft.finished(before)


def fell_short(after: Trial, before: Trial) -> str:
    """Why `after` does not verify a patch, if it does not."""
    new, old = after.verdict, before.verdict
    told = outcome_with_cause(new)
    if after.observation.installed is None:
        return f"the patched manifest was not installed: {told}"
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
    bench: Bench
    trial: Trial
    changes: list[Change] = field(default_factory=list)
    left: dict[str, Left] = field(default_factory=dict)
    suggestions: list[Evidence] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)  # by the change, in words

    def add_what_is_missing(self) -> None:
        handled: set[str] = set()
        for _ in range(MOST_STEPS):
            remedies = {name: remedy for name, remedy in for_all_missing(self.trial.audit) if name not in handled}
            handled.update(remedies)
            if not (new := self._feasible(remedies.values())):
                return
            for name, remedy in remedies.items():
                if not isinstance(remedy, Left):
                    self.reasons[describe(remedy)] = reason_in(self.trial.audit, name)
            settled, self.changes = self.changes, [*self.changes, *new]
            self._announce(self.changes)
            new, self.trial = versions.attempt_at_fitting_versions(self.bench, self.trial, settled, new)
            self.changes = [*settled, *new]

    def bound_the_breaking_release(self) -> None:
        for cap in drift.suspects(self.bench, self.changes, self.trial):
            if self._feasible([cap]):
                trial = self._attempt([*self.changes, cap])
                if trial.verdict.outcome in drift.WORKED:
                    self.changes.append(cap)
                    self.reasons[describe(cap)] = f"with {cap.below} and later: {self.trial.verdict.cause}"
                    self.trial = trial
                    return

    def remove_phantoms(self, before: Trial) -> None:
        """The evidence is that of the run that got furthest. The next run is only a check on it."""
        audit = self.trial.audit
        phantoms = [f.package for f in audit.findings if f.rule.kind == "phantom" and f.severity == "error"]
        names = [name for name in before.audit.packages("phantom") if name in phantoms]
        if not (removals := self._feasible(map(Remove, names))):
            return
        trial = self._attempt([*self.changes, *removals])
        newly_missing = sorted(set(trial.audit.packages("missing")) - set(audit.packages("missing")))
        was_absent = {lack.package for lack in self.trial.verdict.lacks}
        newly_missing += [lack.package for lack in trial.verdict.lacks if lack.package not in was_absent]
        self.reasons |= {describe(one): reason_in(audit, one.name) for one in removals}
        doubt = fell_short(trial, self.trial) or _other_entry(trial, self.trial)
        if doubt := doubt or (f"{newly_missing[0]} is then missing" if newly_missing else ""):
            self.left |= {one.name: Left(one.name, f"its removal is not verified: {doubt}") for one in removals}
        elif confirms_removal(trial.observation):
            self.changes += removals
            self.trial = trial
        else:
            self.suggestions += self._evidence(removals, trial)

    def settle(self, lock: bool) -> str:
        """Write the versions that worked as bounds, and try those very bytes."""
        worked = self.trial.versions
        for_development = [change for change in self.changes if isinstance(change, Add) and change.scope == "dev"]
        if for_development:
            worked = self._with_development(for_development).versions | worked
            if absent := [change.name for change in for_development if change.name not in worked]:
                self.changes = [change for change in self.changes if change not in for_development]
                reason = f"not verified: its group does not install with {absent[0]}"
                self.left |= {change.name: Left(change.name, reason) for change in for_development}
        reading = self.trial.audit.reading
        bounded = [versions.with_bound(one, reading, worked) if isinstance(one, Add) else one for one in self.changes]
        if (
            not lock
            and not for_development
            and self.bench.edited_files(bounded) == self.bench.edited_files(self.changes)
        ):
            return ""
        earlier, held = self.trial, {one.name: one for one in self.changes if versions.held_exactly(one)}
        # The lock that was written for an exact version keeps it under the range too, except in Yarn.
        trial = self._attempt(bounded, lock, earlier.locks if held else None)
        got = trial.versions if trial.observation.installed is not None else dict.fromkeys(held, "")
        if slipped := [name for name in held if name in got and got[name] != worked.get(name)]:
            bounded = [held[one.name] if one.name in slipped else one for one in bounded]
            trial = self._attempt(bounded, lock)
        self.changes, self.trial = bounded, trial
        return fell_short(trial, earlier)

    def without_effect(self) -> str:
        """Getting as far as before is no proof of a change that did not do what it was for."""
        still = {Add: self.trial.audit.packages("missing"), Remove: self.trial.audit.packages("phantom")}
        idle = [change for change in self.changes if change.name in still.get(type(change), ())]
        return f"{idle[0].name} is still reported afterwards" if idle else ""

    def unverified(self, before: Trial, reason: str) -> Fix:
        wanted = ", ".join(map(describe, self.changes))
        reason = f"{wanted}: {reason}" if wanted else reason
        return Fix(before, before, left=tuple(self.left.values()), unverified=reason)

    def finished(self, before: Trial) -> Fix:
        trial, left = self.trial, tuple(self.left.values())
        evidence = self._evidence(self.changes, trial)
        if any(isinstance(one, Remove) for one in self.changes) and not confirms_removal(trial.observation):
            # The other changes were only tried together with that removal, so they go with it.
            return Fix(before, before, suggestions=(*evidence, *self.suggestions), left=left)
        moved = [
            one
            for path, new in trial.locks.items()
            for one in moved_versions(self.bench.project, path, self.bench.original(path), new)
        ]
        has_new_claims = any(not isinstance(change, AddSystem) for change in self.changes)
        stale = stale_locks(self.bench.project, trial.locks) if has_new_claims else ()
        return Fix(before, trial, evidence, tuple(self.suggestions), left, moved=tuple(moved), stale_locks=stale)

    def _evidence(self, changes: Iterable[Change], trial: Trial) -> tuple[Evidence, ...]:
        return tuple(evidence_for(one, self.reasons[describe(one)], trial.observation) for one in changes)

    def _with_development(self, added: Sequence[Add]) -> Trial:
        names, rig = {change.name for change in added}, self.bench.rig
        claims = [claim for claim in self.trial.audit.reading.claims if claim.name in names and claim.scope == "dev"]
        groups = tuple({claim.group for claim in claims if claim.group})
        rig.progress("checking that the development packages install")
        return self.bench.attempt(self.changes, replace(rig, request=replace(rig.request, groups=groups)))

    def _feasible(self, remedies: Iterable[Change | Left]) -> list[Change]:
        feasible: list[Change] = []
        for remedy in remedies:
            if isinstance(remedy, Left):
                self.left[remedy.name] = remedy
                continue
            try:
                self.bench.edited_files([*self.changes, remedy])
                feasible.append(remedy)
            except CannotEdit as error:
                self.left[remedy.name] = Left(remedy.name, str(error))
        return feasible

    def _attempt(self, changes: Sequence[Change], lock: bool = False, locks: Files | None = None) -> Trial:
        self._announce(changes)
        return self.bench.attempt(changes, create_lock=lock, locks=locks)

    def _announce(self, changes: Sequence[Change]) -> None:
        self.bench.rig.progress(f"trying in a fresh room: {', '.join(map(describe, changes)) or 'the lock file'}")


def _other_entry(after: Trial, before: Trial) -> str:
    """Without a server or a command, the search for an entry point may settle for less."""
    old, new = before.observation.entry, after.observation.entry
    return f"`{old.shown}` is then no longer what runs" if old and new and old.shown != new.shown else ""
