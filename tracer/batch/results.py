"""One project's result: its whole document, and the row that reports read in its place."""

import json
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from depgap.static.logins import mask_logins
from depgap.tracer.compare.audit import CLEAN, FAILED, INCOMPLETE
from depgap.tracer.report.document import Document
from depgap.tracer.report.lines import printable

Standing = Literal["passed", "failed", "undecided", "not run"]
# What a reader has to do about a project. Each has exactly one, so the counts add up.
State = Literal["with problems", "undecided", "fine", "not audited yet"]
STATES: tuple[State, ...] = get_args(State)

# The outcomes of a run, then those of a static audit, then those of a target that was not audited.
STANDINGS: dict[str, Standing] = {
    "ok": "passed",
    "serving": "passed",
    "missing-dependency": "failed",
    "missing-system": "failed",
    "install-failed": "failed",
    "build-failed": "failed",
    "code-error": "failed",
    "bad-manifest": "failed",
    "needs-input": "undecided",
    "needs-service": "undecided",
    "timeout": "undecided",
    "incomplete": "undecided",
    "check-passed": "not run",
    "check-failed": "not run",
    "no-manifest": "not run",
    "pending": "not run",
}
INCONCLUSIVE = ("incomplete", "timeout", "pending")  # the machine or the network may be the cause
BAD_INPUT = 2

_CHECKED = {CLEAN: "check-passed", FAILED: "check-failed", INCOMPLETE: "incomplete"}
_CAUSE_LENGTH = 500


@dataclass(frozen=True, slots=True)
class ResultRow:
    run: int = 0
    target: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    commit: str | None = None
    document: int | None = None  # its key in the store
    part: str = "."  # the project's folder or script, within the target
    ecosystem: str = ""
    outcome: str = "pending"
    exit: int = INCOMPLETE
    cause: str = ""
    seconds: float = 0
    source: str = ""  # a digest of the project's files
    versions: bytes | None = None  # see `versions_of`
    problems: Sequence[str] = ()  # what makes it fail, in words that stay the same when lines move
    claimed: Sequence[str] | None = None  # for run time; None when no manifest was read
    missing: Sequence[str] = ()
    phantom: Sequence[str] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)  # the metrics and the sizes of the layers, less nulls
    loose: Sequence[str] = ()  # some of the source files that have no manifest
    folders: Sequence[str] = ()  # those that hold its source, down to a few levels

    @property
    def name(self) -> str:
        return self.target if self.part == "." else f"{self.target}/{self.part}"

    @property
    def standing(self) -> Standing:
        return STANDINGS.get(self.outcome, "undecided")

    @property
    def state(self) -> State:
        if self.outcome == "pending":
            return "not audited yet"
        return "with problems" if self.problems else "fine" if self.exit == CLEAN else "undecided"

    def label(self, name: str) -> str:
        built_in = {"ecosystem": self.ecosystem, "outcome": self.outcome, "run": str(self.run)}
        return self.labels.get(name) or built_in.get(name) or "(none)"


@dataclass(frozen=True, slots=True)
class Result:
    row: ResultRow
    packed: bytes | None = None  # the document
    counted: bool = True  # False for a sample or fixture inside a project, which is kept and not reported


def unaudited(outcome: str, cause: str, ecosystem: str = "") -> Result:
    """The result of a target that has no document."""
    code, problems = (INCOMPLETE, ()) if outcome == "incomplete" else (BAD_INPUT, (outcome,))
    return Result(ResultRow(ecosystem=ecosystem, outcome=outcome, exit=code, cause=_brief(cause), problems=problems))


def result_of(document: Document, part: str, source: str, static_gap: int | None, counted: bool = True) -> Result:
    text = mask_logins(json.dumps(document, separators=(",", ":")))
    document = json.loads(text)
    layers, run, difference = document["layers"], document["run"], document["difference"] or {}
    claimed = sorted({claim["name"] for claim in layers["claimed"] if claim["scope"] == "runtime"})
    unread = [finding["message"] for finding in document["findings"] if finding.get("incomplete")]
    cause = run["cause"] if run else ""
    if document["exit"] == INCOMPLETE and unread and STANDINGS.get(document["outcome"]) != "undecided":
        cause = unread[0]
    figures = {
        **document["metrics"],
        "claimed": len(claimed),
        **{key: len(layers[key]) for key in ("installed", "runtime") if layers[key] is not None},
        **{key: len(difference[key]) for key in ("source_only", "run_only") if key in difference},
        "static_gap": static_gap,
    }
    installed = sorted(f"{package['name']} {package['version'] or '?'}" for package in layers["installed"] or ())
    row = ResultRow(
        part=printable(part),
        ecosystem=document["ecosystem"],
        outcome=document["outcome"] or _CHECKED[document["exit"]],
        exit=document["exit"],
        cause=_brief(cause),
        source=source,
        versions=None if layers["installed"] is None else zlib.compress(json.dumps(installed).encode()),
        problems=problems_of(document),
        claimed=claimed,
        missing=document["missing"],
        phantom=document["phantom"],
        figures={name: value for name, value in figures.items() if value is not None},
    )
    return Result(row, zlib.compress(text.encode()), counted)


def problems_of(document: Document) -> list[str]:
    if document["exit"] != FAILED:
        return []
    crashed = [document["outcome"]] if STANDINGS.get(document["outcome"]) == "failed" else []
    failing = [finding for finding in document["findings"] if finding["severity"] == "error"]
    if not failing and not crashed:  # only --strict fails a project without an error
        failing = [finding for finding in document["findings"] if finding["severity"] == "warning"]
    named = {f"{finding['kind']} {finding['package'] or ''}".strip() for finding in failing}
    return [*crashed, *sorted(named.difference(crashed))]


def with_definition(problem: str) -> str:
    """Spells out "phantom", which npm users take to mean the opposite: used and not declared."""
    return re.sub(r"^phantom\b", "phantom (declared, unused)", problem)


def versions_of(row: ResultRow) -> set[str]:
    """`name version` of each installed package. They stay packed in a row, since most are never looked at."""
    return set(json.loads(zlib.decompress(row.versions))) if row.versions else set()


def unpack(packed: bytes) -> Document:
    document: Document = json.loads(zlib.decompress(packed))
    return document


def _brief(cause: str) -> str:
    return printable(mask_logins(cause)[:_CAUSE_LENGTH])
