"""SARIF 2.1.0, in the subset that GitHub code scanning reads."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from importlib import metadata
from urllib.parse import quote

from depgap.static.model.records import Location
from depgap.tracer.report.document import Document
from depgap.tracer.report.lines import json_text
from depgap.tracer.report.placed import Placed, gravest_first
from depgap.tracer.report.rules import DESCRIPTIONS, describe, sentence

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub rejects a file with more results, and shows no more places.
MOST_RESULTS = 25_000
_MOST_PLACES = 100


def render(projects: Sequence[Placed]) -> str:
    # GitHub ignores `suppressions`, so an accepted finding would stay an open alert.
    rows = [row for row in gravest_first(projects) if not row.finding["baselined"]]
    codes = sorted({*DESCRIPTIONS, *(row.finding["code"] for row in rows)})
    invocation: Document = {"executionSuccessful": True}
    if len(rows) > MOST_RESULTS:
        message = f"Only the gravest {MOST_RESULTS} of {len(rows)} findings are listed."
        invocation["toolExecutionNotifications"] = [{"level": "warning", "message": {"text": message}}]
    run = {
        "tool": {
            "driver": {
                "name": "depgap",
                "version": metadata.version("depgap"),
                "rules": [_rule(code) for code in codes],
            }
        },
        "invocations": [invocation],
        "results": [_result(*row, codes.index(row.finding["code"])) for row in rows[:MOST_RESULTS]],
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(code: str) -> Document:
    description = describe(code)
    return {
        "id": code,
        "name": re.sub(r"\(.*|\W", "", description.title.title()),
        "shortDescription": {"text": description.title},
        "fullDescription": {"text": description.meaning},
        "help": {"text": description.help, "markdown": f"{description.meaning}\n\n{description.help}"},
        "defaultConfiguration": {"level": description.severity},
        "properties": {"tags": ["dependencies"]},
    }


def _result(project: Placed, finding: Document, rule_index: int) -> Document:
    first, *others = project.places(finding)
    folder = project.locate({"path": project.document["path"], "line": None}).path
    identity = [folder, project.document["ecosystem"], finding["code"], finding["package"] or first.path]
    result = {
        "ruleId": finding["code"],
        "ruleIndex": rule_index,
        "level": "error" if project.fails(finding) else finding["severity"],
        "message": {"text": _literal(sentence(finding))},
        "locations": [_location(first)],
        "partialFingerprints": {"depgapFinding/v1": hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]},
    }
    if others:
        result["relatedLocations"] = [
            {"id": number, **_location(other), "message": {"text": "Also here."}}
            for number, other in enumerate(others[:_MOST_PLACES], 1)
        ]
    return result


def _location(location: Location) -> Document:
    artifact = {"uri": quote(os.fsencode(location.path)), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": location.line or 1}}}


def _literal(text: str) -> str:
    """In a SARIF message, braces mark arguments and `[text](target)` is a link."""
    text = text.replace("{", "{{").replace("}", "}}")
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text
