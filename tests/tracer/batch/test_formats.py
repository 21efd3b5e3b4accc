"""What a project wrote stays text in every format."""

import csv
import io
import re

import pytest
from batch.helpers import FORMULAS, MARKUP, document, projects_in, record
from in_process import call
from markdown_it import MarkdownIt


def report(store, name):
    code, text, errors = call("report", "--store", store, "--format", name, "--by", "agent")
    assert code == 0, errors
    assert not re.search("[\x1b\u202e]", text)
    return text


def test_terminal_and_json(hostile):
    assert "\\x1b[2J\\u202e" in report(hostile, "text")
    assert projects_in(report(hostile, "json"))[MARKUP[:-5]]["missing"] == [MARKUP]


@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_of_a_spreadsheet_is_a_formula(hostile, separator):
    text = report(hostile, "csv")
    rows = list(csv.reader(io.StringIO(text), delimiter=separator))
    assert len(rows) == 2 + len(FORMULAS)
    assert not [cell for row in rows for cell in row if re.match(r"\s*[=+@-]", cell)]
    assert {row["project"]: row["agent"] for row in csv.DictReader(io.StringIO(text))}["'=1+1"] == "'=1+1"


def test_markdown(hostile):
    rendered = MarkdownIt("commonmark").enable("table").render(report(hostile, "markdown"))
    assert set(re.findall(r"<(\w+)", rendered)) == {
        "h2",
        "h3",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "code",
    }
    assert "@all" in rendered
    assert "@all" not in re.sub("<code>.*?</code>", "", rendered)


def test_markdown_refers_to_no_issue(store):
    record(store, {"app": document("code-error", cause="see GH-12")})
    assert "see `GH-12`" in report(store, "markdown")


def test_the_store_is_never_the_output(hostile):
    assert call("report", "--store", hostile, "--output", hostile)[0] == 2
