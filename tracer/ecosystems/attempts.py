"""One run of an entry point, and the second chance that a discovered command gets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from depgap.static.findings import Finding
from depgap.static.project import Reading
from depgap.tracer.ecosystems.launch import Launch
from depgap.tracer.ecosystems.outcome import WANTS_ARGUMENTS
from depgap.tracer.ecosystems.seam import Plan
from depgap.tracer.observation import Entry, Load, Observation, Verdict

Hook = TypeVar("Hook")


@dataclass(frozen=True)
class Attempt:
    entry: Entry
    launch: Launch
    verdict: Verdict

    def added_to(self, known: Observation, runtime: Iterable[Load] | None, warnings: Iterable[Finding]) -> Observation:
        return replace(
            known,
            verdict=replace(self.verdict, findings=(*self.verdict.findings, *warnings)),
            entry=self.entry,
            exit_status=self.launch.result.status,
            runtime=None if runtime is None else tuple(runtime),
            system=self.launch.system,
            tracers=self.launch.tracers,
            unseen=self.launch.unseen,
            output=self.launch.result.output,
            log=self.launch.log,
        )


@dataclass(frozen=True)
class HookedAttempt(Attempt, Generic[Hook]):
    """In an ecosystem with an import hook, whose log adds to the reading."""

    hook: Hook
    reading: Reading
    runtime: tuple[Load, ...]


Tried = TypeVar("Tried", bound=Attempt)


def or_with_help(first: Tried, again: Callable[[Entry], Plan[Tried]]) -> Plan[Tried]:
    """A discovered command that only wants arguments is tried with --help. A shell would not pass the flag on."""
    entry = first.entry
    if entry.given or first.verdict.cause != WANTS_ARGUMENTS or entry.argv[0] in ("sh", "bash"):
        return first
    second = yield from again(replace(entry, argv=(*entry.argv, "--help"), shown=f"{entry.shown} --help", shallow=True))
    return second if second.verdict.outcome in ("ok", "missing-dependency", "missing-system") else first
