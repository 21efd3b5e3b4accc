"""The figures of a study, as tables."""

from collections import Counter
from collections.abc import Iterator, Sequence

from depgap.tracer.batch.formats.tables import ReportTable
from depgap.tracer.batch.results import STANDINGS, ResultRow, with_definition
from depgap.tracer.batch.study import METRICS, SIZES, Group
from depgap.tracer.batch.summary import Summary
from depgap.tracer.report.lines import left_out

_COUNTS = ("gap", "completeness_gap", "inflation", "runtime_multiplier", "f1", *SIZES)
_OF_A_RUN = {name for name, standing in STANDINGS.items() if standing != "not run"} - {"bad-manifest", "incomplete"}


def study_tables(summary: Summary, most: int | None) -> Iterator[ReportTable]:
    for groups in summary.groupings or [[]]:
        by = " and ".join(groups[0].labels) if groups else ""
        yield from (table for table in _grouping([*groups, summary.overall], by) if table.rows)
    yield from _commonest(summary.rows, most)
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


def _grouping(groups: Sequence[Group], by: str) -> Iterator[ReportTable]:
    named = [(" / ".join(group.labels.values()) or "all", group) for group in groups]
    overall, suffix = groups[-1], f" by {by}" if by else ""
    ran = not _OF_A_RUN.isdisjoint(overall.outcomes)
    if ran:
        yield ReportTable(
            f"Executable reliability{suffix}",
            (by, "projects", "passed", "failed", "reliability", "95% interval", "undecided", "not run"),
            [(name, *_reliability(group)) for name, group in named],
            "of the runs alone, whatever their findings: passed / (passed + failed), with its Wilson interval",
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


def _commonest(rows: Sequence[ResultRow], most: int | None) -> Iterator[ReportTable]:
    counts = Counter((problem, row.ecosystem) for row in rows for problem in row.problems if " " in problem)
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    if repeated := [(with_definition(problem), ecosystem, str(n)) for (problem, ecosystem), n in ranked if n > 1]:
        note = left_out(len(repeated) - len(repeated[:most]))
        yield ReportTable("Commonest problems", ("problem", "ecosystem", "projects"), repeated[:most], note)


def _mean(group: Group, metric: str) -> str:
    return (_number if metric in _COUNTS else _share)(group.means[metric].mean)


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
