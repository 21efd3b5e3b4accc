"""GitHub Actions annotations: one workflow command for each finding."""

from collections.abc import Sequence

from depgap.static.wording import some
from depgap.tracer.report.document import Document
from depgap.tracer.report.lines import printable
from depgap.tracer.report.placed import Placed, gravest_first
from depgap.tracer.report.rules import sentence

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_MOST_PLACES = 5


def render(projects: Sequence[Placed]) -> str:
    return "".join(_annotation(*row) for row in gravest_first(projects) if not row.finding["baselined"])


def _annotation(project: Placed, finding: Document) -> str:
    first, *others = project.places(finding)
    properties = {
        "file": first.path,
        "line": str(first.line or 1),
        "title": " ".join(filter(None, ("depgap", finding["code"], finding["package"]))),
    }
    message = sentence(finding)
    if others:
        message += f" Also at {some(list(map(str, others)), _MOST_PLACES)}."
    command = "error" if project.fails(finding) else _COMMANDS[finding["severity"]]
    return f"::{command} {','.join(f'{key}={_property(text)}' for key, text in properties.items())}::{_data(message)}\n"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
