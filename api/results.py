"""What the functions return. Everything here can be pickled."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from depgap.static.model.errors import InputError
from depgap.static.model.findings import Finding
from depgap.tracer.compare.audit import CLEAN, Audit, exit_code_of
from depgap.tracer.compare.metrics import Metrics
from depgap.tracer.report import formats
from depgap.tracer.report.document import SCHEMA
from depgap.tracer.report.lines import plain
from depgap.tracer.report.placed import Placed, place
from depgap.tracer.report.text import report_lines
from depgap.tracer.trace.observation import Depth, Outcome

if TYPE_CHECKING:
    from depgap.tracer.fix.evidence import Evidence
    from depgap.tracer.fix.folder import Patch
    from depgap.tracer.fix.locks import Moved


@dataclass(frozen=True, slots=True)
class ProjectReport:
    """What only a run can know is None without one."""

    path: str
    ecosystem: str
    exit_code: int
    outcome: Outcome | None
    cause: str
    missing: tuple[str, ...]
    phantom: tuple[str, ...]
    unconfirmed: tuple[str, ...]
    claimed: frozenset[str]  # for run time
    installed: Mapping[str, str | None] | None  # versions by name
    loaded: frozenset[str] | None
    metrics: Metrics
    findings: tuple[Finding, ...]
    depth: Depth | None

    @classmethod
    def of(cls, audit: Audit) -> "ProjectReport":
        analysis, seen = audit.analysis, audit.observation
        return cls(
            analysis.project.path,
            analysis.project.ecosystem,
            audit.exit_code,
            seen.verdict.outcome if seen else None,
            seen.verdict.cause if seen else "",
            tuple(audit.packages("missing")),
            tuple(audit.packages("phantom")),
            tuple(audit.packages("unconfirmed")),
            frozenset(claim.name for claim in analysis.claims if claim.scope == "runtime"),
            None if not seen or seen.installed is None else {found.name: found.version for found in seen.installed},
            None if not seen or seen.runtime is None else frozenset(load.name for load in seen.runtime),
            audit.metrics,
            audit.findings,
            seen.depth if seen else None,
        )


@dataclass(frozen=True, slots=True)
class Report:
    projects: tuple[ProjectReport, ...]  # the root project first
    exit_code: int  # as the command's: 0, 1 or 3
    _placed: tuple[Placed, ...] = field(repr=False)
    _text: str = field(repr=False)

    @classmethod
    def of(cls, audits: Sequence[Audit]) -> "Report":
        projects = tuple(map(ProjectReport.of, audits))
        return cls(projects, exit_code_of(audits), tuple(place(audits)), plain(report_lines(audits)))

    @property
    def passed(self) -> bool:
        return self.exit_code == CLEAN

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return {"schema": SCHEMA, "projects": json.loads(json.dumps([project.document for project in self._placed]))}

    def render(self, format: Literal["text", "sarif", "github", "junit", "markdown", "cyclonedx"] = "text") -> str:
        if format == "text":
            return self._text
        if format not in formats.FORMATS:
            raise InputError(f"there is no format named {format!r}", f"give text, {', '.join(formats.FORMATS)}")
        return formats.render(format, self._placed)


@dataclass(frozen=True, slots=True)
class FixReport:
    diff: str  # empty when there is no patch
    changes: tuple[str, ...]
    left: Mapping[str, str]  # by package: why it was left alone
    unverified: tuple[str, ...]  # why changes that the findings call for are not in the patch
    before: Report
    after: Report
    evidence: tuple["Evidence", ...]  # one for each of `changes`
    suggestions: tuple["Evidence", ...]  # not in the patch, because no run could confirm a removal
    moved: tuple["Moved", ...]
    stale_locks: tuple[str, ...]

    @classmethod
    def of(cls, patch: "Patch") -> "FixReport":
        evidence = tuple(change for fix in patch.fixes for change in fix.changes)
        return cls(
            patch.diff,
            tuple(one.change for one in evidence),
            {left.name: left.reason for fix in patch.fixes for left in fix.left},
            tuple(fix.unverified for fix in patch.fixes if fix.unverified),
            Report.of([fix.before.audit for fix in patch.fixes]),
            Report.of([fix.after.audit for fix in patch.fixes]),
            evidence,
            tuple(one for fix in patch.fixes for one in fix.suggestions),
            tuple(one for fix in patch.fixes for one in fix.moved),
            tuple(dict.fromkeys(path for fix in patch.fixes for path in fix.stale_locks)),
        )
