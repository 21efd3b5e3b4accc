"""`--ecosystem` limits every command."""

import json

import pytest
from cases import write_project
from in_process import call

from depgap import api


@pytest.fixture
def mixed(shop):
    """The Node half is right, and the Python half is not."""
    return write_project(shop, {"web/package.json": "{}", "web/index.js": "", "tool/go.mod": "", "tool/main.go": ""})


def ecosystems(*args):
    done = call(*args, "--format", "json")
    return done.returncode, [project["ecosystem"] for project in json.loads(done.stdout)["projects"]]


def test_check_why_diff_and_the_api(mixed, tmp_path):
    assert ecosystems("check", mixed, "--ecosystem", "node") == (0, ["node"])
    assert ecosystems("check", mixed, "--ecosystem", "node,Python") == (1, ["python", "node"])
    assert call("why", "idna", mixed, "--ecosystem", "node").returncode == 2
    empty = write_project(tmp_path / "empty", {"requirements.txt": ""})
    assert ecosystems("diff", empty, mixed, "--ecosystem", "node") == (0, ["node"])
    assert [project.ecosystem for project in api.check(mixed, ecosystems=["node"]).projects] == ["node"]


@pytest.mark.parametrize("command", ["check", "run", "fix"])
def test_an_absent_or_unknown_ecosystem_never_passes(command, mixed):
    for name, told in (("java", "no java project"), ("rust", "give python, node")):
        done = call(command, mixed, "--ecosystem", name)
        assert done.returncode == 2
        assert told in done.stderr


def test_a_manifest_that_is_left_out_may_be_broken(mixed):
    write_project(mixed, {"web/package.json": "{"})
    assert ecosystems("check", mixed, "--ecosystem", "python") == (1, ["python"])


def test_a_baseline_keeps_the_entries_of_the_others(mixed):
    call("check", mixed, "--write-baseline")
    call("check", mixed, "--write-baseline", "--ecosystem", "node")
    assert call("check", mixed, "--ecosystem", "python").returncode == 0


def test_batch_and_report(mixed, tmp_path):
    other = write_project(tmp_path / "other", {"requirements.txt": "six\n"})
    batch = ("batch", mixed, other, "--static", "-j1", "--store", tmp_path / "store.db")
    assert ecosystems(*batch, "--ecosystem", "node") == (0, ["node"])
    assert ecosystems(*batch)[1] == ["python", "python", "node"]
    assert ecosystems("report", "--store", tmp_path / "store.db", "--ecosystem", "python") == (0, ["python"] * 2)
