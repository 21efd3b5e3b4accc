"""The renderings of `depgap diff`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby

from depgap.tracer.batch.comparison import ComparedItem, Comparison
from depgap.tracer.batch.formats.data import SCHEMA
from depgap.tracer.batch.formats.tables import ReportTable, spreadsheet
from depgap.tracer.batch.results import with_definition
from depgap.tracer.report.lines import Line, json_text

_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}
_HEADINGS = {"finding": "findings", "runtime": "loaded"}


def lines(comparisons: Sequence[Comparison], old: str, new: str) -> Iterator[Line]:
    yield ((_title(comparisons, old, new), "bold"),)
    for one in comparisons:
        verdict, colour = _verdict(one)
        yield ()
        yield ((_project(one), "bold"), (f"  {one.ecosystem}  ", ""), (verdict, f"bold {colour}".strip()))
        for topic, members in groupby(one.items, key=lambda item: item.topic):
            items = list(members)
            width = max(len(_name(item)) for item in items)
            yield ((f"  {_HEADINGS.get(topic, topic)}", "dim"),)
            for item in items:
                mark, colour = _MARKS[item.change]
                if topic == "finding":  # one more is bad news
                    colour = "red" if item.change == "added" else "green"
                yield ((f"    {mark} {_name(item):<{width}}", colour), (f"  {_detail(item)}", ""))


def tables(comparisons: Sequence[Comparison], old: str, new: str) -> Iterator[ReportTable]:
    yield ReportTable(_title(comparisons, old, new))
    for one in comparisons:
        rows = [(item.topic, item.change, _name(item), _detail(item)) for item in one.items]
        yield ReportTable(
            f"{_project(one)} ({one.ecosystem}): {_verdict(one)[0]}", ("what", "change", "name", "detail"), rows
        )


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


def _title(comparisons: Sequence[Comparison], old: str, new: str) -> str:
    return f"{old} → {new}" + ("" if comparisons else ": no difference")


def _verdict(one: Comparison) -> tuple[str, str]:
    if one.change == "removed":
        return "gone", ""
    counts = [(len(one.new_problems), "new"), (len(one.gone_problems), "mended")]
    words = [f"{n} {word} problem{'s' * (n != 1)}" for n, word in counts if n] or ["no new problem"]
    colour = "red" if one.new_problems else "green"
    return ", ".join(["new project"] * (one.change == "added") + words), colour


def _project(one: Comparison) -> str:
    return "the project" if one.project == "." else one.project


def _name(item: ComparedItem) -> str:
    return with_definition(item.name) if item.topic == "finding" else item.name


def _detail(item: ComparedItem) -> str:
    if item.change == "changed":
        return f"{item.before or 'shipped'} → {item.after or 'shipped'}"
    return item.after or item.before or ""
