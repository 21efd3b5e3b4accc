"""The renderings of `depgap diff`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby

from depgap.static.wording import counted, some
from depgap.tracer.batch.comparison import ComparedItem, Comparison
from depgap.tracer.batch.formats.data import SCHEMA
from depgap.tracer.batch.formats.tables import ReportTable, spreadsheet
from depgap.tracer.batch.results import STANDINGS, with_definition
from depgap.tracer.report.lines import Line, json_text

_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}
_HEADINGS = {"finding": "findings", "runtime": "loaded"}
_MOST_CLAIMS = 8
_MOST_NAMES = 3


def lines(comparisons: Sequence[Comparison], old: str, new: str, verbose: bool) -> Iterator[Line]:
    verdict, colour = _problems(comparisons)
    yield ((f"{old} → {new}: ", "bold"), (verdict, f"bold {colour}"))
    for one in _worst_first(comparisons):
        if len(comparisons) > 1 or one.project != "." or one.change != "changed":
            verdict, colour = _verdict(one)
            yield ()
            yield ((_project(one), "bold"), (f"  {one.ecosystem}  ", ""), (verdict, f"bold {colour}".strip()))
        for number, step in enumerate(one.next_steps):
            yield ((f"  {'' if number else 'next':<10}", "dim"), (step, ""))
        for heading, items in _topics(one):
            if _is_folded(items, verbose):
                yield ((f"  {heading:<10}", "dim"), (_folded(items), ""))
                continue
            yield ((f"  {heading}", "dim"),)
            width = max(len(_name(item)) for item in items)
            for item in items:
                mark, colour = _MARKS[item.change]
                if item.topic == "finding":  # one more is bad news
                    colour = "red" if item.change == "added" else "green"
                yield ((f"    {mark} {_name(item):<{width}}", colour), (f"  {_detail(item)}", ""))
    if any(_is_folded(items, verbose) for one in comparisons for _, items in _topics(one)):
        yield ()
        yield (("--verbose lists each layer in full", "dim"),)


def tables(comparisons: Sequence[Comparison], old: str, new: str, verbose: bool) -> Iterator[ReportTable]:
    yield ReportTable(f"{old} → {new}: {_problems(comparisons)[0]}")
    for one in _worst_first(comparisons):
        rows = []
        for heading, items in _topics(one):
            if _is_folded(items, verbose):
                rows.append((heading, "", "", _folded(items)))
            else:
                rows += [(item.topic, item.change, _name(item), _detail(item)) for item in items]
        title = f"{_project(one)} ({one.ecosystem}): {_verdict(one)[0]}"
        note = f"Next: {'; '.join(one.next_steps)}" if one.next_steps else ""
        yield ReportTable(title, ("what", "change", "name", "detail"), rows, note)


def render_json(comparisons: Sequence[Comparison], old: str, new: str) -> str:
    projects = [
        {**asdict(one), "items": [{**asdict(item), "change": item.change} for item in one.items]} for one in comparisons
    ]
    return json_text({"schema": SCHEMA, "old": old, "new": new, "projects": projects})


def render_csv(comparisons: Sequence[Comparison]) -> str:
    rows = (
        (one.project, one.ecosystem, item.topic, item.change, item.name, item.before, item.after)
        for one in comparisons
        for item in one.items
    )
    return spreadsheet([("project", "ecosystem", "topic", "change", "name", "before", "after"), *rows])


def _worst_first(comparisons: Sequence[Comparison]) -> list[Comparison]:
    return sorted(comparisons, key=lambda one: (not one.new_problems, not one.gone_problems))


def _topics(one: Comparison) -> Iterator[tuple[str, list[ComparedItem]]]:
    for topic, items in groupby(one.items, key=lambda item: item.topic):
        yield _HEADINGS.get(topic, topic), list(items)


def _is_folded(items: Sequence[ComparedItem], verbose: bool) -> bool:
    """A small edit to the manifest is what a reviewer came for. The other layers follow from it."""
    topic = items[0].topic
    return not verbose and topic not in ("outcome", "finding") and (topic != "claimed" or len(items) > _MOST_CLAIMS)


def _folded(items: Sequence[ComparedItem]) -> str:
    parts = []
    for change in ("changed", "added", "removed"):
        names = [
            f"{one.name} {_detail(one)}" if change == "changed" else one.name for one in items if one.change == change
        ]
        if names:
            parts.append(f"{len(names)} {change} ({some(names, _MOST_NAMES)})")
    return ", ".join(parts)


def _problems(comparisons: Sequence[Comparison]) -> tuple[str, str]:
    if not comparisons:
        return "no difference", "green"
    new = sum(len(one.new_problems) for one in comparisons)
    fixed = sum(len(one.gone_problems) for one in comparisons if one.change != "removed")
    words = [counted(new, "new problem") if new else "no new problem"] + [f"{fixed} fixed"] * bool(fixed)
    if unsettled := sum(map(_became_undecided, comparisons)):
        words.append(f"{counted(unsettled, 'run')} now undecided")
    return ", ".join(words), "red" if new else "yellow" if unsettled else "green"


def _became_undecided(one: Comparison) -> bool:
    return any(item.topic == "outcome" and STANDINGS.get(item.after or "") == "undecided" for item in one.items)


def _verdict(one: Comparison) -> tuple[str, str]:
    if one.change == "removed":
        return "gone", ""
    words, colour = _problems([one])
    return f"new project, {words}" if one.change == "added" else words, colour


def _project(one: Comparison) -> str:
    return "the project" if one.project == "." else one.project


def _name(item: ComparedItem) -> str:
    return with_definition(item.name) if item.topic == "finding" else item.name


def _detail(item: ComparedItem) -> str:
    if item.change == "changed":
        return f"{item.before or 'shipped'} → {item.after or 'shipped'}"
    return item.after or item.before or ""
