"""A summary as tables, in the order that a reader wants them: what changed, what to do, then the counts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from depgap.static.wording import counted, some
from depgap.tracer.batch.advice import steps_for
from depgap.tracer.batch.changes import Change
from depgap.tracer.batch.formats.figures import study_tables
from depgap.tracer.batch.formats.tables import ReportTable
from depgap.tracer.batch.results import STANDINGS, STATES, ResultRow, unpack, with_definition
from depgap.tracer.batch.study import in_order
from depgap.tracer.batch.summary import Summary
from depgap.tracer.report.lines import left_out, printable

_CHANGES = {
    "broken": ("Newly broken", "red"),
    "worse": ("Still broken, with a new problem", "red"),
    "mended": ("Newly fixed", "green"),
    "running": ("Newly running", "green"),
    "better": ("With fewer problems", "green"),
    "moved": ("Same source, other versions", "yellow"),
    "undecided": ("Newly undecided", "yellow"),
    "added": ("New projects", ""),
    "removed": ("No longer audited", ""),
}
_NEED_NO_STEP = ("mended", "moved", "removed")
_MOST_ROWS = 15
_MOST_NAMES = 4
_CAUSE_WIDTH = 100


def all_tables(summary: Summary, verbose: bool, study: bool) -> Iterator[ReportTable]:
    most = None if verbose else _MOST_ROWS
    yield heading(summary, scope_of(summary))
    yield from change_tables(summary, most)
    yield from _attention(summary, most)
    yield _counts(summary.latest, "" if study else "--study adds reliability, metrics and overlap")
    if study:
        yield from study_tables(summary, most)


def heading(summary: Summary, scope: Iterable[str] = ()) -> ReportTable:
    run, rows = summary.run, summary.latest
    states = Counter(row.state for row in rows)
    counts = ", ".join(f"{states[state]} {state}" for state in STATES if states[state])
    title = f"Run {run.id}, {counted(len(rows), 'project')}" + (f": {counts}" if counts else "")
    notes = [f"{_when(run.started)}{'; source read, nothing run' * run.static}.", *scope]
    if not summary.previous:
        notes.append("There is no earlier run of this kind to compare with.")
    elif summary.previous.depgap != run.depgap:
        notes.append(f"depgap went from {summary.previous.depgap} to {run.depgap}, which may explain a change.")
    if states["not audited yet"]:
        notes.append("Unfinished: the same batch with --resume does the rest.")
    return ReportTable(title, note=" ".join(notes))


def scope_of(summary: Summary) -> Iterator[str]:
    """How the report differs from one on the whole run."""
    query = summary.query
    conditions = [f"{name}={value}" for name, value in query.where.items()]
    if conditions:
        yield f"Only projects with {' and '.join(conditions)} (--where)."
    if query.ecosystems:
        yield f"Only {' and '.join(query.ecosystems)} projects (--ecosystem)."
    if query.all_runs:
        runs = counted(len({row.run for row in summary.rows}), "run")
        yield f"The figures pool {counted(len(summary.rows), 'result')} of {runs} (--all-runs)."


def change_tables(summary: Summary, most: int | None) -> Iterator[ReportTable]:
    if summary.previous is None:
        return
    if not summary.changes:
        yield ReportTable(f"No change since run {summary.previous.id}, {_when(summary.previous.started)}")
    latest = {(row.name, row.ecosystem): row for row in summary.latest}
    for kind, members in groupby(summary.changes, key=lambda change: change.kind):
        title, colour = _CHANGES[kind]
        changes = list(members)
        rows = [(c.project, _transition(c), _what_changed(c, summary.previous.id, most)) for c in changes[:most]]
        now = (None if kind in _NEED_NO_STEP else latest.get((c.project, c.ecosystem)) for c in changes[:most])
        steps = [_next(row, summary, most) if row else "" for row in now]
        title, note = f"{title} since run {summary.previous.id}: {len(changes)}", left_out(len(changes) - len(rows))
        yield ReportTable(title, ("project", "outcome", "what changed"), rows, note, colour, steps)


def _transition(change: Change) -> str:
    return " → ".join(dict.fromkeys(filter(None, (change.before, change.after))))


def _what_changed(change: Change, previous: int, most: int | None) -> str:
    gone = [problem for problem in change.gone_problems if problem != change.before]
    parts = (
        []
        if change.kind in ("mended", "running", "better", "moved")
        else [why(change.after or "", change.cause, change.new_problems, most)]
    )
    if gone:
        parts.append(f"no longer {_worded(gone, most)}")
    if change.moved:
        parts.append(
            "same source, but " * (change.kind != "moved") + some(list(map(str, change.moved)), most and _MOST_NAMES)
        )
    elif change.same_source:
        parts.append("same source")
    if change.since not in (None, previous):
        parts.append(f"against run {change.since}")
    return "; ".join(filter(None, parts))


def _counts(rows: Sequence[ResultRow], note: str) -> ReportTable:
    """Its last row is the heading's counts. A project can run and still have a problem, such as an unused package."""
    states = [state for state in STATES if any(row.state == state for row in rows)]

    def line(name: str, members: Sequence[ResultRow]) -> tuple[str, ...]:
        counts = Counter(row.state for row in members)
        return name, *(str(counts[state]) for state in states), str(len(members))

    outcomes = in_order(Counter(row.outcome for row in rows))
    lines = [line(outcome, [row for row in rows if row.outcome == outcome]) for outcome in outcomes]
    return ReportTable("Outcomes", ("outcome", *states, "total"), [*lines, line("total", rows)], note)


def _attention(summary: Summary, most: int | None) -> Iterator[ReportTable]:
    """Those that the changes have not listed, with the ones that do not run first."""
    changes = summary.changes if summary.previous else ()
    listed = {(change.project, change.ecosystem) for change in changes if change.kind not in _NEED_NO_STEP}
    for state, colour in (("with problems", "red"), ("undecided", "yellow")):
        members = [row for row in summary.latest if row.state == state]
        rest = [row for row in members if (row.name, row.ecosystem) not in listed]
        rest.sort(key=lambda row: (row.outcome == "no-manifest", row.standing != "failed", not row.missing))
        if not rest:
            continue
        title = f"{state.capitalize()}: {len(members)}"
        if len(rest) < len(members):
            title += f", of which {len(members) - len(rest)} above"
        shown = [(row.name, row.outcome, why(row.outcome, row.cause, row.problems, most)) for row in rest[:most]]
        steps = [_next(row, summary, most) for row in rest[:most]]
        yield ReportTable(title, ("project", "outcome", "why"), shown, left_out(len(rest) - len(shown)), colour, steps)


def _next(row: ResultRow, summary: Summary, most: int | None) -> str:
    if row.state == "fine":
        return ""
    packed = summary.packed(row)
    steps = steps_for(row, unpack(packed) if packed else None)
    shown = steps[: most and 2]
    return "; ".join(shown) + (f"; and {len(steps) - len(shown)} more" if len(shown) < len(steps) else "")


def why(outcome: str, cause: str, problems: Sequence[str], most: int | None = _MOST_ROWS) -> str:
    """Lists the problems. The cause comes first, unless the problems already explain the outcome."""
    named = [problem for problem in problems if problem != outcome]
    explained = outcome == "missing-dependency" or (outcome not in problems and STANDINGS.get(outcome) != "undecided")
    told = "" if named and explained else printable(cause, most and _CAUSE_WIDTH)
    return "; ".join(filter(None, [told, _worded(named, most)]))


def _worded(problems: Sequence[str], most: int | None) -> str:
    kinds = groupby((problem.partition(" ") for problem in problems), key=lambda words: words[0])
    named = ((kind, [words[2] for words in same]) for kind, same in kinds)
    return "; ".join(f"{with_definition(kind)} {some(names, most and _MOST_NAMES)}".strip() for kind, names in named)


def _when(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"
