"""The verdict on one project."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from depgap.static.model.findings import Finding
from depgap.static.model.project import Analysis, Ignore
from depgap.tracer.compare.metrics import Metrics

if TYPE_CHECKING:
    from depgap.tracer.trace.observation import Observation

CLEAN, FAILED, INCOMPLETE = 0, 1, 3
Status = Literal["failed", "incomplete", "passed"]
VERDICTS: dict[int, Status] = {FAILED: "failed", INCOMPLETE: "incomplete", CLEAN: "passed"}  # the gravest first


@dataclass(frozen=True, slots=True)
class Difference:
    """How the findings of a run differ from those of the source alone."""

    source_only: tuple[str, ...]  # missing by the source; the run did not get there
    run_only: tuple[str, ...]  # missing by the run; the source does not show it
    cleared: tuple[str, ...]  # missing, phantom or unconfirmed by the source alone, and settled by the run


@dataclass(frozen=True, slots=True)
class Audit:
    analysis: Analysis
    findings: tuple[Finding, ...]
    metrics: Metrics
    strict: bool = False
    observation: Observation | None = None
    hidden: tuple[str, ...] | None = None
    bloat: tuple[str, ...] | None = None
    difference: Difference | None = None
    matched_ignores: frozenset[Ignore] = frozenset()
    since: str = ""  # the git revision whose findings are accepted
    failed_before: bool = False  # the run stopped in the same way at that revision

    def packages(self, kind: str) -> list[str]:
        return sorted({finding.package for finding in self.findings if finding.rule.kind == kind and finding.package})

    @property
    def exit_code(self) -> int:
        failing = ("error", "warning") if self.strict else ("error",)
        if any(finding.severity in failing for finding in self.findings):
            return FAILED
        if self.observation and not self.observation.verdict.passed and not self.failed_before:
            return INCOMPLETE if self.observation.verdict.is_undecided else FAILED
        return INCOMPLETE if any(finding.makes_incomplete for finding in self.findings) else CLEAN


def exit_code_of(audits: Iterable[Audit]) -> int:
    codes = {audit.exit_code for audit in audits}
    return FAILED if FAILED in codes else max(codes, default=CLEAN)
