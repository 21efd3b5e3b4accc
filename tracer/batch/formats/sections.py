"""A summary as tables, in the order that a reader wants them: what changed, the counts, then the study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from depgap.static.wording import some
from depgap.tracer.batch.changes import Change
from depgap.tracer.batch.formats.tables import ReportTable
from depgap.tracer.batch.results import STANDINGS, ResultRow, with_definition
from depgap.tracer.batch.study import METRICS, SIZES, Group
from depgap.tracer.batch.summary import Summary
from depgap.tracer.report.lines import left_out, printable

_CHANGES = {
    "broken": ("Newly broken", "red"),
    "worse": ("Still broken, with a new problem", "red"),
    "mended": ("Newly mended", "green"),
    "moved": ("Same source, other versions", "yellow"),
    "undecided": ("Newly undecided", "yellow"),
    "added": ("New projects", ""),
    "removed": ("No longer audited", ""),
}
_COUNTS = ("gap", "completeness_gap", "inflation", "runtime_multiplier", "f1", *SIZES)
_OF_A_RUN = {name for name, standing in STANDINGS.items() if standing != "not run"} - {"bad-manifest", "incomplete"}
_MOST_ROWS = 15
_MOST_NAMES = 4
_CAUSE_WIDTH = 100


def all_tables(summary: Summary, verbose: bool) -> Iterator[ReportTable]:
    most = None if verbose else _MOST_ROWS
    yield heading(summary)
    yield from change_tables(summary, most)
    yield _counts(summary.overall)
    yield from _attention([row for row in summary.rows if row.run == summary.run.id], most)
    yield from study_tables(summary)


def heading(summary: Summary) -> ReportTable:
    run, total = summary.run, summary.overall.total
    title = f"Run {run.id}: {total} project{'s' * (total != 1)}{', static' * run.static}, {_when(run.started)}"
    notes = [] if summary.previous else ["There is no earlier run of this kind to compare with."]
    if summary.previous and summary.previous.depgap != run.depgap:
        notes.append(f"depgap went from {summary.previous.depgap} to {run.depgap}, which may explain a change.")
    if len(pooled := {row.run for row in summary.rows}) > 1:
        notes.append(f"The figures pool {len(pooled)} runs.")
    if pending := summary.overall.outcomes.get("pending"):
        notes.append(f"Unfinished: {pending} not audited yet. The same batch with --resume does the rest.")
    return ReportTable(title, note=" ".join(notes))


def change_tables(summary: Summary, most: int | None) -> Iterator[ReportTable]:
    if summary.previous is None:
        return
    if not summary.changes:
        yield ReportTable(f"No change since run {summary.previous.id}, {_when(summary.previous.started)}")
    for kind, members in groupby(summary.changes, key=lambda change: change.kind):
        title, colour = _CHANGES[kind]
        changes = list(members)
        rows = [(c.project, _transition(c), _what_changed(c, summary.previous.id, most)) for c in changes[:most]]
        title = f"{title} since run {summary.previous.id}: {len(changes)}"
        yield ReportTable(
            title, ("project", "outcome", "what changed"), rows, left_out(len(changes) - len(rows)), colour
        )


def study_tables(summary: Summary) -> Iterator[ReportTable]:
    for groups in summary.groupings or [[]]:
        by = " and ".join(groups[0].labels) if groups else ""
        yield from (table for table in _grouping([*groups, summary.overall], by) if table.rows)
    yield from _commonest(summary.rows)
    if summary.overlaps:
        yield ReportTable(
            "Overlap of the claimed sets",
            ("across", "agents", "comparisons", "Jaccard", "unanimous", "disjoint"),
            [
                (o.across, ", ".join(o.agents) or "all", str(o.comparisons), _number(o.jaccard), *map(_share, shares))
                for o in summary.overlaps
                for shares in [(o.unanimous, o.disjoint)]
            ],
        )
    if summary.overlaps or any(one.runs > one.tasks for one in summary.unnecessary):
        yield ReportTable(
            "Unnecessary packages, on tasks that some run solved with none",
            ("agent", "tasks", "runs", "declaring", "rate"),
            [
                (one.agent or "all", str(one.tasks), str(one.runs), str(one.declaring), _share(one.rate))
                for one in summary.unnecessary
            ],
        )


def _transition(change: Change) -> str:
    return " → ".join(dict.fromkeys(filter(None, (change.before, change.after))))


def _what_changed(change: Change, previous: int, most: int | None) -> str:
    gone = [problem for problem in change.gone_problems if problem != change.before]
    parts = (
        [] if change.kind in ("mended", "moved") else [why(change.after or "", change.cause, change.new_problems, most)]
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


def _counts(group: Group) -> ReportTable:
    counts = [*group.outcomes.items(), ("total", group.total)]
    rows = [(name, STANDINGS.get(name, ""), str(n), _share(n / (group.total or 1))) for name, n in counts]
    return ReportTable("Outcomes", ("outcome", "counts as", "projects", "share"), rows)


def _attention(rows: Sequence[ResultRow], most: int | None) -> Iterator[ReportTable]:
    failing = sorted((row for row in rows if row.problems), key=lambda row: row.outcome == "no-manifest")
    unsettled = [row for row in rows if row.standing == "undecided" and not row.problems]
    for title, members, colour in (("With problems", failing, "red"), ("Undecided", unsettled, "yellow")):
        if members:
            shown = [(row.name, row.outcome, why(row.outcome, row.cause, row.problems, most)) for row in members[:most]]
            note = left_out(len(members) - len(shown))
            yield ReportTable(f"{title}: {len(members)}", ("project", "outcome", "why"), shown, note, colour)


def why(outcome: str, cause: str, problems: Sequence[str], most: int | None = _MOST_ROWS) -> str:
    """Lists the problems. The cause comes first, unless the problems already explain the outcome."""
    named = [problem for problem in problems if problem != outcome]
    explained = outcome == "missing-dependency" or outcome not in problems
    told = "" if named and explained else printable(cause, most and _CAUSE_WIDTH)
    return "; ".join(filter(None, [told, _worded(named, most)]))


def _worded(problems: Sequence[str], most: int | None) -> str:
    kinds = groupby((problem.partition(" ") for problem in problems), key=lambda words: words[0])
    named = ((kind, [words[2] for words in same]) for kind, same in kinds)
    return "; ".join(f"{with_definition(kind)} {some(names, most and _MOST_NAMES)}".strip() for kind, names in named)


def _grouping(groups: Sequence[Group], by: str) -> Iterator[ReportTable]:
    named = [(" / ".join(group.labels.values()) or "all", group) for group in groups]
    overall, suffix = groups[-1], f" by {by}" if by else ""
    ran = not _OF_A_RUN.isdisjoint(overall.outcomes)
    if ran:
        yield ReportTable(
            f"Executable reliability{suffix}",
            (by, "projects", "passed", "failed", "reliability", "95% interval", "undecided", "not run"),
            [(name, *_reliability(group)) for name, group in named],
            "passed / (passed + failed), with its Wilson interval",
        )
    causes = [name for name in overall.outcomes if not ran or STANDINGS.get(name) == "failed"]
    if by and causes:
        rows = [(name, *(str(group.outcomes.get(cause, 0)) for cause in causes)) for name, group in named]
        yield ReportTable(f"{'Causes of failure' if ran else 'Outcomes'}{suffix}", (by, *causes), rows)
    for title, names in (("Mean layers and gap", (*SIZES, *METRICS[:2])), ("Mean metrics", METRICS[2:])):
        if known := [name for name in names if overall.means[name].n]:
            rows = [(name, *(_mean(group, metric) for metric in known)) for name, group in named]
            yield ReportTable(f"{title}{suffix}", (by, *(name.replace("_", " ") for name in known)), rows)
    yield ReportTable(
        f"Static gap against observed gap{suffix}",
        (by, "ran", "static", "observed", "source only", "run only", "agreeing"),
        [
            (name, *map(str, (g.projects, g.static, g.observed, g.source_only, g.run_only, g.agreeing)))
            for name, group in named
            if (g := group.gaps).projects
        ],
        "missing packages before and after the run, in the projects whose entry point ran",
    )


def _reliability(group: Group) -> tuple[str, ...]:
    interval = " - ".join(map(_share, group.interval)) if group.interval else "-"
    counts = map(str, (group.total, group.passed, group.failed))
    return (*counts, _share(group.reliability), interval, str(group.undecided), str(group.not_run))


def _commonest(rows: Sequence[ResultRow]) -> Iterator[ReportTable]:
    counts = Counter((problem, row.ecosystem) for row in rows for problem in row.problems if " " in problem)
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]
    if repeated := [(with_definition(problem), ecosystem, str(n)) for (problem, ecosystem), n in ranked if n > 1]:
        yield ReportTable("Commonest problems", ("problem", "ecosystem", "projects"), repeated)


def _mean(group: Group, metric: str) -> str:
    return (_number if metric in _COUNTS else _share)(group.means[metric].mean)


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _when(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"
