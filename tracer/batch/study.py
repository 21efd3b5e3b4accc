"""The figures of a group of results."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

from depgap.static.grouping import grouped
from depgap.tracer.batch.results import STANDINGS, ResultRow
from depgap.tracer.compare.metrics import Metrics

SIZES = ("claimed", "installed", "runtime")
METRICS = tuple(field.name for field in fields(Metrics))
_Z = 1.959964  # 95%


@dataclass(frozen=True, slots=True)
class Mean:
    mean: float | None
    n: int


@dataclass(frozen=True, slots=True)
class Gaps:
    """Missing packages, summed over the projects whose entry point ran."""

    projects: int
    static: int
    observed: int
    source_only: int
    run_only: int
    agreeing: int  # projects where the run left the gap as the source gave it


@dataclass(frozen=True, slots=True)
class Group:
    labels: Mapping[str, str]
    total: int
    passed: int
    failed: int
    undecided: int
    not_run: int
    reliability: float | None  # passed / (passed + failed)
    interval: tuple[float, float] | None
    outcomes: Mapping[str, int]
    means: Mapping[str, Mean]
    gaps: Gaps


def groups_of(rows: Iterable[ResultRow], by: Sequence[str]) -> list[Group]:
    members = grouped(rows, lambda row: tuple(map(row.label, by)))
    return [group_of(members[key], dict(zip(by, key, strict=True))) for key in sorted(members)]


def group_of(rows: Sequence[ResultRow], labels: Mapping[str, str]) -> Group:
    standings = Counter(row.standing for row in rows)
    passed, failed = standings["passed"], standings["failed"]
    figures = [row.figures for row in rows]
    return Group(
        labels,
        len(rows),
        passed,
        failed,
        standings["undecided"],
        standings["not run"],
        share(passed, passed + failed),
        wilson(passed, passed + failed),
        in_order(Counter(row.outcome for row in rows)),
        {name: mean_of([one[name] for one in figures if name in one]) for name in (*SIZES, *METRICS)},
        _gaps([one for one in figures if "runtime" in one and "static_gap" in one]),
    )


def in_order(outcomes: Mapping[str, int]) -> dict[str, int]:
    return {name: outcomes[name] for name in (*STANDINGS, *outcomes) if name in outcomes}


def wilson(successes: int, trials: int) -> tuple[float, float] | None:
    if not trials:
        return None
    centre = successes + _Z**2 / 2
    reach = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = ((centre + side * reach) / (trials + _Z**2) for side in (-1, 1))
    return (low if successes else 0.0), (high if successes < trials else 1.0)


def share(part: float, whole: int) -> float | None:
    """Not rounded here: rounding twice would print 15 of 19 as 79.0%."""
    return part / whole if whole else None


def mean_of(values: Sequence[float]) -> Mean:
    return Mean(share(math.fsum(values), len(values)), len(values))


def _gaps(figures: Sequence[Mapping[str, int]]) -> Gaps:
    static, observed, source_only, run_only = (
        sum(one.get(name, 0) for one in figures) for name in ("static_gap", "gap", "source_only", "run_only")
    )
    agreeing = sum(one["static_gap"] == one["gap"] and not one.get("run_only") for one in figures)
    return Gaps(len(figures), static, observed, source_only, run_only, agreeing)
