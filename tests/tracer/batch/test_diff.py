"""Two audits, or two revisions, as a change to review."""

import json

import pytest
from batch.helpers import RIGHT, WRONG, commit, document, git, record
from cases import write_project
from in_process import call

from depgap.tracer.batch.results import unaudited


def items(report):
    found = (item for project in json.loads(report)["projects"] for item in project["items"])
    return [(item["topic"], item["change"], item["name"]) for item in found]


def test_a_regenerated_manifest_is_shown_as_a_change(tmp_path, monkeypatch):
    commit(tmp_path, {"api/main.py": "import requests, yaml\n", "api/requirements.txt": "requests==2.31\nPyYAML\n"})
    write_project(tmp_path / "api", {"requirements.txt": "six\nrequests>=2.32\n"})
    monkeypatch.chdir(tmp_path / "api")
    code, report, _ = call("diff", "--format", "json")
    assert (code, items(report)) == (
        1,
        [
            ("finding", "added", "missing pyyaml"),
            ("finding", "added", "phantom six"),
            ("claimed", "removed", "pyyaml"),
            ("claimed", "changed", "requests"),
            ("claimed", "added", "six"),
        ],
    )
    assert call("diff")[1].splitlines()[:2] == [
        "HEAD → the work tree: 2 new problems",
        "  next      add pyyaml to requirements.txt",
    ]
    assert git(tmp_path, "status", "--short") == "M api/requirements.txt"

    commit(tmp_path, {})
    code, report, _ = call("diff", "main..HEAD~1")
    assert code == 0
    assert report.startswith("main → HEAD~1: no new problem, 2 fixed\n")
    assert "~ requests  >=2.32 → ==2.31" in report
    assert "| claimed | added | six | any version |" in call("diff", "HEAD~1", "--format", "markdown")[1]
    assert "claimed,added,six" in call("diff", "HEAD~1", "HEAD", "--format", "csv")[1]


def test_lines_that_moved_are_no_difference(tmp_path):
    old = write_project(tmp_path / "old", WRONG)
    new = write_project(tmp_path / "new", {name: f"\n\n{text}" for name, text in WRONG.items()})
    call("check", old, "--format", "json", "--output", tmp_path / "old.json")
    code, report, _ = call("diff", tmp_path / "old.json", new, "--path", tmp_path)
    assert (code, report.endswith(": no difference\n")) == (0, True)


def test_a_manifest_that_is_absent_on_one_side_is_a_problem_of_that_side(tmp_path):
    old, new = write_project(tmp_path / "old", {"main.py": RIGHT["main.py"]}), write_project(tmp_path / "new", RIGHT)
    code, report, _ = call("diff", old, new, "--path", tmp_path, "--format", "json")
    assert (code, items(report)) == (0, [("finding", "removed", "no-manifest")])
    assert call("diff", new, old, "--path", tmp_path)[0] == 1
    assert call("diff", old, old, "--path", tmp_path)[0] == 2


def test_two_runs_of_a_store(store):
    record(store, {"a": document(installed={"flask": "2"}), "b": document(), "c": document()})
    crash = document("code-error", installed={"flask": "3", "blinker": "1"}, loaded=["flask"])
    record(store, {"a": crash, "b": unaudited("incomplete", "no room"), "c": None})
    code, report, _ = call("diff", "--store", store, "--format", "json")
    changed = ("outcome", "changed", "run")
    expected = [changed, ("installed", "changed", "flask"), ("installed", "added", "blinker"), changed]
    assert (code, items(report)) == (1, expected)
    folded, whole = (call("diff", "--store", store, *flags)[1] for flags in ([], ["-v"]))
    assert folded.startswith("run 1 → run 2: 1 new problem, 1 run now undecided\n")
    assert "  installed 1 changed (flask 2 → 3), 1 added (blinker)\n" in folded
    assert "    + blinker  1\n" in whole
    assert call("diff", "--store", store, 1, 2, "--project", "b")[0] == 3


@pytest.mark.parametrize("text", ["{", "[]", '{"schema": 1, "projects": [{"path": "."}]}', '{"schema": 2}', None])
def test_a_side_that_is_not_an_audit_is_refused(tmp_path, text):
    write_project(tmp_path, RIGHT if text is None else {**RIGHT, "old.json": text})
    code, _, errors = call("diff", tmp_path / "old.json", "--path", tmp_path)
    assert (code, "old.json" in errors) == (2, True)
