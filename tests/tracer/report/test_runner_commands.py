"""Nothing that a project wrote is a command to a CI runner, in any format."""

import json
import re

import pytest
from batch.helpers import document, record
from in_process import call

from depgap.tracer.report.formats import FORMATS, render
from depgap.tracer.report.lines import json_text

WORDS = "::error::a\n \t::warning::b\n##[error]c ###[group]d\n##vso[task.complete]e ##VSO[x]\n##teamcity[message]f"
COMMAND = re.compile(r"^\s*::(?!error file=)|##(vso|teamcity)?\[", re.MULTILINE | re.IGNORECASE)


@pytest.mark.parametrize("name", FORMATS)
def test_in_an_audits_report(name, crashed):
    assert not COMMAND.search(render(name, crashed(WORDS)))


@pytest.mark.parametrize("name", ["text", "markdown", "json", "csv", "html"])
def test_in_a_stores_report_and_diff(name, tmp_path):
    for missing in ((), ("##[error]x",)):
        record(tmp_path / "store", {"::error::p": document("code-error", missing=missing, cause=WORDS, output=WORDS)})
    for command in ("report", "diff")[: 1 if name == "html" else 2]:
        text = call(command, "--store", tmp_path / "store", "--format", name).stdout
        assert ("error::p" in text, COMMAND.search(text)) == (True, None)


def test_json_keeps_its_value():
    assert json.loads(json_text([WORDS, "\\##[x]"])) == [WORDS, "\\##[x]"]


@pytest.mark.parametrize("arguments", [(WORDS,), (".", WORDS), ("--output", f"{WORDS}/x/y")])
def test_on_stderr(arguments):
    code, _, errors = call("check", *arguments)
    assert (code, "error]c" in errors, COMMAND.search(errors)) == (2, True, None)
