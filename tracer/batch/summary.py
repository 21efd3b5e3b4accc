"""Everything that a report says about a run, before it takes a format."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from depgap.static.model.errors import InputError
from depgap.tracer.batch.changes import Change, changes_of
from depgap.tracer.batch.overlap import Overlap, Roles, Unnecessary, attempts_of, overlaps, unnecessary
from depgap.tracer.batch.results import BAD_INPUT, ResultRow
from depgap.tracer.batch.store import BatchRun, Store
from depgap.tracer.batch.study import Group, group_of, groups_of, in_order
from depgap.tracer.compare.audit import CLEAN, FAILED, INCOMPLETE
from depgap.tracer.report.placed import Placed, unaudited

TREND_RUNS = 30
_BUILT_IN = ("ecosystem", "outcome", "run")


@dataclass(frozen=True, slots=True)
class ReportQuery:
    run: int | None = None
    since: int | None = None
    all_runs: bool = False  # the figures pool every run up to this one
    by: Sequence[Sequence[str]] = ()
    where: Mapping[str, str] = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)
    ecosystems: Sequence[str] = ()

    def wants(self, row: ResultRow) -> bool:
        if self.ecosystems and row.ecosystem not in self.ecosystems:
            return False
        return all(row.label(name) == value for name, value in self.where.items())


@dataclass(frozen=True, slots=True)
class Summary:
    run: BatchRun
    previous: BatchRun | None
    changes: Sequence[Change]
    overall: Group
    groupings: Sequence[Sequence[Group]]
    overlaps: Sequence[Overlap]
    unnecessary: Sequence[Unnecessary]
    trend: Sequence[tuple[BatchRun, Mapping[str, int]]]
    rows: Sequence[ResultRow]
    query: ReportQuery
    packed: Callable[[ResultRow], bytes | None]  # a row's document, while the store is open

    @property
    def latest(self) -> list[ResultRow]:
        """The run's own rows. With `all_runs`, `rows` has those of earlier runs too."""
        return [row for row in self.rows if row.run == self.run.id]


def summarise(store: Store, query: ReportQuery) -> Summary:
    run = store.run(query.run)
    # A static run and a full one see different things, so they are never compared.
    alike = [one for one in store.runs() if one.static == run.static and one.id <= run.id]
    previous = _previous(store, alike, query.since)

    current = store.rows(run)
    rows = [*(row for one in alike[:-1] if query.all_runs for row in store.rows(one)), *current]
    require_labels((row.labels for row in rows), [*query.where, *(name for names in query.by for name in names)])
    earlier = store.earlier_rows(run, previous.id) if previous else []
    removed = store.folders(previous).keys() - store.folders(run).keys() if previous else set()
    changes = changes_of(current, earlier, removed)
    if query.where or query.ecosystems:
        rows = list(filter(query.wants, rows))
        kept = {(row.name, row.ecosystem) for row in rows}
        changes = [change for change in changes if (change.project, change.ecosystem) in kept]

    mixed = len({row.ecosystem for row in rows} - {""}) > 1
    attempts = attempts_of(rows, query.roles)
    return Summary(
        run,
        previous,
        changes,
        group_of(rows, {}),
        [groups_of(rows, names) for names in query.by or [("ecosystem",)] * mixed if rows],
        overlaps(attempts),
        unnecessary(attempts),
        [(one, _outcomes(store, one, query)) for one in alike[-TREND_RUNS:]],
        rows,
        query,
        store.packed,
    )


def placed_projects(store: Store, summary: Summary) -> list[Placed]:
    """The run's projects for the formats that every command shares. One without a document gets a stand-in."""
    folders = store.folders(summary.run)
    rows = summary.latest
    wanted = {row.target for row in rows}
    placed = [
        Placed(document, row.name, folders[row.target])
        for row, document in store.documents(summary.run)
        if row.target in wanted and summary.query.wants(row)
    ]
    placed += [
        unaudited(row.name, row.cause or "not audited yet", row.exit == BAD_INPUT, folders[row.target])
        for row in rows
        if row.document is None
    ]
    return sorted(placed, key=lambda project: project.name)


def exit_code(summary: Summary, fail_on: str) -> int:
    if fail_on == "never":
        return CLEAN
    rows = summary.latest
    if fail_on == "any":
        codes = {row.exit for row in rows}
        return FAILED if codes & {FAILED, BAD_INPUT} else max(codes, default=CLEAN)
    if any(change.new_problems for change in summary.changes):
        return FAILED
    unsettled = any(c.kind == "undecided" or (c.kind, c.after) == ("added", "incomplete") for c in summary.changes)
    # Where no project could be audited, nothing is new on the second run either, and that must not pass.
    all_incomplete = bool(rows) and all(row.outcome == "incomplete" for row in rows)
    return INCOMPLETE if unsettled or all_incomplete or any(row.outcome == "pending" for row in rows) else CLEAN


def _previous(store: Store, alike: Sequence[BatchRun], since: int | None) -> BatchRun | None:
    if since is None:
        return alike[-2] if len(alike) > 1 else None
    if (chosen := store.run(since)) not in alike[:-1]:
        raise InputError(
            f"run {alike[-1].id} cannot be held against run {since}",
            "--since takes an earlier run of the same kind, static or full.",
        )
    return chosen


def require_labels(labels: Iterable[Mapping[str, str]], names: Sequence[str]) -> None:
    known = {name for one in labels for name in one}.union(_BUILT_IN)
    for name in names:
        if name not in known:
            raise InputError(f"no project has the label `{name}`", f"The labels are {', '.join(sorted(known))}.")


def _outcomes(store: Store, run: BatchRun, query: ReportQuery) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for labels, ecosystem, outcome, number in store.outcomes(run):
        if query.wants(ResultRow(run.id, "", json.loads(labels), ecosystem=ecosystem, outcome=outcome)):
            counts[outcome] += number
    return in_order(counts)
