"""What stands behind a change: the finding that calls for it, and the run that tried it."""

from dataclasses import dataclass

from depgap.static.model.changes import Add, Change, Remove
from depgap.tracer.repair.progress import names_lacking, outcome_with_cause
from depgap.tracer.repair.remedies import describe
from depgap.tracer.trace.observation import PASSED, Observation


@dataclass(frozen=True, slots=True)
class Evidence:
    change: str
    reason: str
    verified: bool
    check: str


def is_shallow(observation: Observation) -> bool:
    """Whether a passing run only started the program. For a library, the build and the import are the whole run."""
    entry, exercise = observation.entry, observation.exercise
    if exercise and exercise.reached <= exercise.errors:  # they would fail alike with and without a package
        return True
    return entry is None or not (observation.depth == "exercised" or entry.library)


def confirms_removal(observation: Observation) -> bool:
    return observation.verdict.outcome in PASSED and not is_shallow(observation)


def evidence_for(change: Change, reason: str, observation: Observation, doubt: str) -> Evidence:
    """`observation` is of the run that had the change. `doubt` says why that run is not enough."""
    verdict = observation.verdict
    command = f"`{observation.entry.shown}`" if observation.entry else "the run"
    verified = verdict.outcome in PASSED
    if isinstance(change, Add) and change.scope == "dev":
        verified, check = False, "it installs with the development packages, which the run does not use"
    elif not verified:
        check = f"the manifest installs, and the run ends as {outcome_with_cause(verdict)}"
    elif isinstance(change, Add) and (lacking := names_lacking(observation, change.name)):
        verified, check = False, f"{command} passed in a fresh room, but {lacking[0]}"
    elif is_shallow(observation):
        verified, check = not isinstance(change, Remove), f"{command} passed in a fresh room, but only started"
    else:
        verified, check = not doubt, f"{command} passed in a fresh room" + (f", but {doubt}" if doubt else "")
    return Evidence(describe(change), reason, verified, check)
