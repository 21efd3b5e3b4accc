"""GitHub-flavoured Markdown, for a job summary or a comment on a pull request."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from depgap.tracer.compare.audit import VERDICTS
from depgap.tracer.report import gfm
from depgap.tracer.report.document import Document
from depgap.tracer.report.lines import last_lines, printable, without_commands
from depgap.tracer.report.placed import Placed
from depgap.tracer.report.rules import describe
from depgap.tracer.trace.observation import PASSED

MOST_CHARACTERS = 65_000  # a comment on GitHub holds 65,536
_MOST_ROWS = 25
_MOST_CELL = 300
_OUTPUT_LINES = 15
_code, _prose = partial(gfm.code, most=_MOST_CELL), partial(gfm.prose, most=_MOST_CELL)


def render(projects: Sequence[Placed]) -> str:
    ordered = sorted(projects, key=lambda project: list(VERDICTS).index(project.document["exit"]))
    counts = Counter(project.verdict for project in ordered)
    text = f"## depgap: {ordered[0].verdict if ordered else 'nothing to audit'}\n"
    if len(ordered) > 1:
        text += f"\n{len(ordered)} projects: {', '.join(f'{count} {verdict}' for verdict, count in counts.items())}.\n"
    shown = [project for project in ordered if project.findings or project.document["exit"] or len(ordered) == 1]
    for index, project in enumerate(shown):
        section = without_commands("".join(f"\n{block}\n" for block in _section(project)))
        if len(text) + len(section) > MOST_CHARACTERS:
            return f"{text}\n{len(shown) - index} more projects with findings do not fit here.\n"
        text += section
    return text


def _section(project: Placed) -> Iterator[str]:
    document, run = project.document, project.document["run"]
    yield f"### {_code(project.name)} ({document['ecosystem']}): {project.verdict}"
    if document["metrics"]:
        yield _figures(document)
    if run:
        entry = f" with {_code(run['entry']['command'])}" if run["entry"] else ""
        depth = f" ({run['depth']})" if run.get("depth") else ""
        yield f"Run{entry}: **{document['outcome']}**{depth}{': ' + _prose(run['cause']) if run['cause'] else ''}"
    if new := [finding for finding in project.findings if not finding["baselined"]]:
        rows = [_row(project, finding) for finding in new[:_MOST_ROWS]]
        yield gfm.table(("Finding", "Package", "Where", "Evidence", "What to do"), rows)
    if len(new) > _MOST_ROWS:
        yield f"And {len(new) - _MOST_ROWS} more findings."
    if known := len(project.findings) - len(new):
        where = f"that {_code(document['since'])} has too" if document.get("since") else "in the baseline"
        yield f"Known findings {where}: {known}."
    if run and document["outcome"] not in PASSED and (lines := last_lines(run["output"], _OUTPUT_LINES)):
        yield "<details><summary>The end of its output</summary>"
        # An indented block has no fence to break out of.
        yield "\n".join(f"    {printable(line, _MOST_CELL)}" for line in lines)
        yield "</details>"


def _figures(document: Document) -> str:
    layers, metrics = document["layers"], document["metrics"]
    parts = [f"{len({claim['name'] for claim in layers['claimed'] if claim['scope'] == 'runtime'})} claimed"]
    for layer, word in (("installed", "installed"), ("runtime", "loaded")):
        if layers[layer] is not None:
            parts.append(f"{len(layers[layer])} {word}")
    return f"{', '.join(parts)}; gap {metrics['gap']}, coverage {metrics['coverage']:.0%}."


def _row(project: Placed, finding: Document) -> tuple[str, ...]:
    first, *others = project.places(finding)
    severity = f"**{finding['severity']}**" if project.fails(finding) else finding["severity"]
    return (
        f"{severity} {finding['code']}: {describe(finding['code']).title}",
        _code(finding["package"] or ""),
        _code(str(first)) + (f" +{len(others)}" if others else ""),
        _prose(finding["message"]),
        _prose(finding["hint"]),
    )
