"""How far several attempts at one task agree on what to declare."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from depgap.static.grouping import grouped
from depgap.tracer.batch.results import ResultRow
from depgap.tracer.batch.study import mean_of, share

_MOST_AGENTS_IN_PAIRS = 6


class Roles(NamedTuple):
    """The labels that say what was asked, of whom, and which time."""

    task: str = "task"
    agent: str = "agent"
    trial: str = "trial"


@dataclass(frozen=True, slots=True)
class Overlap:
    across: str  # trials or agents
    agents: Sequence[str]  # empty for all of them
    comparisons: int
    jaccard: float | None
    unanimous: float | None
    disjoint: float | None


@dataclass(frozen=True, slots=True)
class Unnecessary:
    agent: str | None  # None for all of them
    tasks: int
    runs: int
    declaring: int
    rate: float | None


class Solution(NamedTuple):
    task: tuple[str, str]  # with its ecosystem, since names compare only within one
    agent: str
    trial: str
    claimed: frozenset[str]
    solved: bool


def attempts_of(rows: Iterable[ResultRow], roles: Roles) -> list[Solution]:
    """The parts of one target are one attempt. A project whose manifest was not read is left out."""
    known = (row for row in rows if row.claimed is not None and roles.task in row.labels)
    parts = grouped(known, lambda row: (row.run, row.target, row.ecosystem))
    return [
        Solution(
            (members[0].label(roles.task), ecosystem),
            members[0].label(roles.agent),
            members[0].label(roles.trial),
            frozenset(name for row in members for name in row.claimed or ()),
            all(row.standing == "passed" or row.outcome == "check-passed" for row in members),
        )
        for (_, _, ecosystem), members in parts.items()
    ]


def overlaps(attempts: Sequence[Solution]) -> list[Overlap]:
    agents = sorted({attempt.agent for attempt in attempts})
    repeats = [cell for cell in grouped(attempts, lambda one: (one.task, one.agent)).values() if len(cell) > 1]
    found = [_overlap("trials", (), repeats)]
    if len(agents) > 1:
        found += [_overlap("trials", [name], [cell for cell in repeats if cell[0].agent == name]) for name in agents]
    rivals = grouped(attempts, lambda one: (one.task, one.trial)).values()
    pairs = combinations(agents, 2) if 2 < len(agents) <= _MOST_AGENTS_IN_PAIRS else ()
    for chosen in ((), *pairs):
        cells = ([one for one in cell if not chosen or one.agent in chosen] for cell in rivals)
        found.append(_overlap("agents", chosen, [cell for cell in cells if len({one.agent for one in cell}) > 1]))
    return [overlap for overlap in found if overlap.comparisons]


def unnecessary(attempts: Sequence[Solution]) -> list[Unnecessary]:
    needless = {attempt.task for attempt in attempts if attempt.solved and not attempt.claimed}
    relevant = [attempt for attempt in attempts if attempt.task in needless]
    by_agent = grouped(relevant, lambda one: one.agent)
    groups = [(None, relevant), *((agent, by_agent[agent]) for agent in sorted(by_agent) if len(by_agent) > 1)]
    return [_unnecessary(agent, members) for agent, members in groups if attempts]


def _unnecessary(agent: str | None, attempts: Sequence[Solution]) -> Unnecessary:
    declaring = sum(bool(attempt.claimed) for attempt in attempts)
    tasks = len({attempt.task for attempt in attempts})
    return Unnecessary(agent, tasks, len(attempts), declaring, share(declaring, len(attempts)))


def _overlap(across: str, agents: Sequence[str], cells: Sequence[Sequence[Solution]]) -> Overlap:
    sets = [{attempt.claimed for attempt in cell} for cell in cells]
    unanimous = sum(len(distinct) == 1 for distinct in sets)
    disjoint = sum(len(distinct) > 1 and not frozenset.intersection(*distinct) for distinct in sets)
    means = [mean for cell in cells if (mean := _jaccard(cell, rivals_only=across == "agents")) is not None]
    total = len(cells)
    return Overlap(across, agents, total, mean_of(means).mean, share(unanimous, total), share(disjoint, total))


def _jaccard(cell: Sequence[Solution], rivals_only: bool) -> float | None:
    """The mean over pairs, with equal attempts taken together. Two empty sets have no ratio and stay out."""
    counts = Counter((attempt.agent, attempt.claimed) for attempt in cell)
    pairs = 0 if rivals_only else sum(n * (n - 1) // 2 for (_, claimed), n in counts.items() if claimed)
    total = float(pairs)
    for ((agent, one), m), ((rival, other), n) in combinations(counts.items(), 2):
        if (one or other) and not (rivals_only and agent == rival):
            pairs += m * n
            total += m * n * len(one & other) / len(one | other)
    return total / pairs if pairs else None
