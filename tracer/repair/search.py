"""The state of a search for a manifest that runs: the changes that are kept, and the budget for trying others."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from depgap.static.debian.declared import system_claims
from depgap.static.editor import editor_of
from depgap.static.model.changes import Add, AddSystem, CannotEdit, Cap, Change, Remove, UseRuntime
from depgap.static.model.registry import descriptor_of
from depgap.tracer.compare.graph import brought_in, needs_of
from depgap.tracer.ecosystems.job import CannotLock
from depgap.tracer.repair import remedies
from depgap.tracer.repair.progress import outcome_with_cause
from depgap.tracer.repair.remedies import Remedy, SkippedFix, describe
from depgap.tracer.repair.verifier import Files, PatchVerifier, Verification
from depgap.tracer.trace.observation import Observation, Verdict

_MOST_COMPLETIONS = 4
_MOST_UNDATED = 4
_LEAST_PATIENCE = 120


@dataclass(frozen=True, slots=True)
class Budget:
    """For each project. No attempt of the search starts once either is spent."""

    attempts: int = 40
    seconds: float = 1200


@dataclass(frozen=True, slots=True)
class Day:
    """Whose releases are installed."""

    date: date
    undated: tuple[str, ...] = ()  # these packages get today's

    def __str__(self) -> str:
        return f"the releases of {self.date}" + (f" except for {', '.join(self.undated)}" if self.undated else "")


class OutOfBudget(Exception):
    """The message says which part of the budget is spent."""


@dataclass(slots=True)
class Search:
    verifier: PatchVerifier
    start: Verification  # of the project as it is
    budget: Budget = field(default_factory=Budget)
    written_by: date | None = None  # the day after the last commit
    left: dict[str, SkippedFix] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)  # by the change, in words
    choices: dict[str, tuple[Change, ...]] = field(default_factory=dict)  # by package: those that it was among
    too_early: dict[str, date] = field(default_factory=dict)  # by package: the last day whose release did not install
    current: Verification = field(init=False)  # of the changes that are kept
    spent: int = 0
    is_hurried: bool = False  # other changes are waiting, so a slow install is cut short
    view: Callable[[Verification], Verification] | None = None  # how results are shown to the one who searches
    _started: float = field(default_factory=time.monotonic)
    _results: dict[tuple[object, ...], Verification] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.current = self._results[_key(self.verifier.base, None)] = self.start

    @property
    def can_look_back(self) -> bool:
        options = descriptor_of(self.verifier.project.ecosystem).options
        return "as-of" in options and not self.verifier.auditor.request.as_of

    @property
    def results(self) -> list[Verification]:
        return [self.view(result) if self.view else result for result in self._results.values()]

    def attempt(self, changes: Sequence[Change], as_of: Day | None = None) -> Verification:
        """The result may have more changes: those without which these cannot be built or imported."""
        result, is_guess = self._attempt_once(tuple(changes), as_of), self._is_guess(changes, as_of)
        for _ in range(_MOST_COMPLETIONS):
            if not (more := [one for one in self._completions(result, is_guess) if one not in result.changes]):
                break
            result = self._attempt_once((*result.changes, *more), as_of)
        return self.view(result) if self.view else result

    def attempt_at(self, changes: Sequence[Change], day: date, suspects: Collection[str]) -> Verification:
        """With that day's releases. Any other package that had none yet, or none that builds, gets today's."""
        for _ in range(_MOST_UNDATED if editor_of(self.verifier.project).has_undated else 0):
            undated = tuple(name for name, until in self.too_early.items() if day <= until and name not in suspects)
            result = self._attempt_once(tuple(changes), Day(day, undated))
            blamed = [name for name in result.audit.packages("uninstallable") if name not in (*suspects, *undated)]
            if not blamed:
                return self.attempt(changes, Day(day, undated))
            # Today's release may need today's release of a part, as psycopg needs psycopg-binary.
            self.too_early.update(dict.fromkeys((*blamed, *self._brought_in_only_by(blamed)), day))
        return self.attempt(changes, Day(day))

    def why_spent(self) -> str:
        if self.spent >= self.budget.attempts:
            return f"the search has made its {self.budget.attempts} attempts; --max-attempts allows more"
        if time.monotonic() - self._started >= self.budget.seconds:
            return f"the search has had its {self.budget.seconds:g} s; --search-timeout allows more"
        return ""

    def why_infeasible(self, changes: Sequence[Change]) -> str:
        try:
            self.verifier.edited_files(changes)
        except CannotEdit as error:
            return str(error)
        return ""

    def explain(self, change: Change, reason: str) -> None:
        self.reasons[describe(change)] = reason

    def leave(self, name: str, reason: str) -> None:
        self.left[name] = SkippedFix(name, reason)

    def _brought_in_only_by(self, names: Collection[str]) -> list[str]:
        needs = needs_of(self.current.audit.analysis.claims)
        packages = {package.name: package for package in self.current.packages}
        theirs = brought_in((need for need in needs if need.name in names), packages)
        shared = brought_in((need for need in needs if need.name not in names), packages)
        return sorted(theirs.keys() - shared.keys() - {need.name for need in needs})

    def _attempt_once(self, changes: tuple[Change, ...], as_of: Day | None) -> Verification:
        """Other changes that give the same files are the same attempt."""
        try:
            key = _key(self.verifier.edited_files(changes), as_of)
        except CannotEdit as error:
            return self._refused(changes, str(error))
        if key not in self._results:
            patience = self._patience(changes, as_of)
            result = self._spend(changes, as_of, patience)
            if self.is_hurried and self._was_cut_short(result, patience):
                return result  # it may yet install, when it has the time
            self._results[key] = result
        return replace(self._results[key], changes=changes)

    def _spend(self, changes: tuple[Change, ...], as_of: Day | None, patience: float) -> Verification:
        if reason := self.why_spent():
            raise OutOfBudget(reason)
        self.spent += 1
        progress = self.verifier.auditor.progress
        new = [_with_range(change) for change in changes if change not in self.current.changes]
        dropped = [f"without: {describe(one)}" for one in self.current.changes if one not in changes and not new]
        what = ", ".join((*new, *dropped, *([str(as_of)] if as_of else [])))
        progress(f"trying in a fresh room ({self.spent} of at most {self.budget.attempts}): {what}")
        removes = any(isinstance(one, Remove) for one in changes if one not in self.current.changes)
        former = self.current.packages if removes else ()
        day, undated = (as_of.date, as_of.undated) if as_of else (None, ())
        try:
            result = self.verifier.attempt(
                changes, as_of=day, undated=undated, install_seconds=patience, formerly_installed=former
            )
        except CannotLock as error:
            result = self._refused(changes, str(error))
            # A lock tool builds packages too. Only an install without the lock tells what such a build lacks.
            if self.can_look_back:
                unlocked = self._attempt_once(changes, Day(date.today() + timedelta(days=1)))
                result = result if unlocked.is_installed else unlocked
        progress(f"that ends as {outcome_with_cause(result.verdict)}")
        return result

    def _is_guess(self, changes: Sequence[Change], as_of: Day | None) -> bool:
        """Whether it tries other releases or another version of the language."""
        new = (one for one in changes if one not in self.current.changes)
        return bool(as_of) or any(isinstance(one, Cap | UseRuntime) for one in new)

    def _patience(self, changes: tuple[Change, ...], as_of: Day | None) -> float:
        """An old release often has no binary, and one hopeless build must not use the budget up."""
        is_guess, usual = self._is_guess(changes, as_of), _seconds_of(self.current)
        if self.is_hurried:
            remaining = self.budget.seconds - (time.monotonic() - self._started)
            return max(min(_LEAST_PATIENCE, remaining / 4), 3 * usual, 1)
        return max(_LEAST_PATIENCE, 5 * usual) if is_guess and self.current.is_installed else float("inf")

    def _was_cut_short(self, result: Verification, patience: float) -> bool:
        is_early = patience < self.verifier.auditor.request.install_seconds
        return is_early and not result.is_installed and _seconds_of(result) >= patience

    def _refused(self, changes: tuple[Change, ...], reason: str) -> Verification:
        observation = Observation(Verdict("install-failed", reason))
        return Verification(replace(self.current.audit, findings=(), observation=observation), changes)

    def _completions(self, result: Verification, is_guess: bool) -> list[Change]:
        found = list(remedies.for_failed_build(result.audit))
        editor = editor_of(self.verifier.project)
        for together in map(editor.system_libraries, result.versions):
            for finding in (one for one in result.verdict.findings if one.rule.kind == "missing-system"):
                if finding.package in together:
                    declared = {claim.name for claim in system_claims(self.verifier.project)}
                    found += [(AddSystem(name), finding) for name in together if name not in declared]
        # Other releases may have other needs, and are judged only once those are met.
        absent = result.verdict.missing_packages if is_guess else ()
        needs = {one.package for one in absent if one.wanted_by and editor.is_sure_provider(one.package, one.module)}
        for remedy in remedies.for_what_stopped(result.audit):
            if isinstance(remedy, Remedy):
                is_assumed = editor.is_assumed(remedy.name) and isinstance(remedy.choices[0], Add)
                found += [(remedy.choices[0], remedy.finding)] if is_assumed or remedy.name in needs else []
        for change, finding in found:
            self.explain(change, remedies.reason_of(finding))
        return [change for change, _ in found]


def _with_range(change: Change) -> str:
    return describe(change) + (f" {change.spec}" if isinstance(change, Add) and change.spec else "")


def _seconds_of(result: Verification) -> float:
    return sum(seconds for _, seconds in result.observation.seconds)


def _key(files: Files, as_of: Day | None) -> tuple[object, ...]:
    return (as_of, *sorted(files.items()))
