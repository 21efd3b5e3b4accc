"""The figures of an audit. A ratio with an empty denominator is None."""

from collections.abc import Set
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Metrics:
    gap: int
    coverage: float
    phantom_rate: float | None = None
    hidden_rate: float | None = None
    bloat_rate: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    inflation: float | None = None
    runtime_multiplier: float | None = None
    completeness_gap: int | None = None


def measure(
    *, met: Set[str], missing: Set[str], claimed: Set[str], installed: Set[str] | None, runtime: Set[str] | None
) -> Metrics:
    """`met` and `missing` are the third-party packages that shipped code needs."""
    gap = len(missing)
    share = ratio(len(met - missing), len(met | missing))
    coverage = 1.0 if share is None else share
    inflation = None if installed is None else ratio(len(installed), len(claimed))
    if installed is None or runtime is None:
        return Metrics(gap, coverage, inflation=inflation)
    both = len(claimed & runtime)
    return Metrics(
        gap,
        coverage,
        phantom_rate=ratio(len(claimed - runtime), len(claimed)),
        hidden_rate=ratio(len(runtime - claimed), len(runtime)),
        bloat_rate=ratio(len(installed - runtime), len(installed)),
        precision=ratio(both, len(claimed)),
        recall=ratio(both, len(runtime)),
        f1=ratio(2 * both, len(claimed) + len(runtime)) if claimed and runtime else None,
        inflation=inflation,
        runtime_multiplier=ratio(len(runtime), len(claimed)),
    )


def ratio(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
