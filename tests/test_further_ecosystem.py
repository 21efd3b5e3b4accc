"""An ecosystem that shared code has never heard of, that of tests/toy, goes through every command and format."""

import json
from dataclasses import replace

import jsonschema
import pytest
from cases import REPOSITORY, write_project
from in_process import call, checked
from toy.descriptor import DESCRIPTOR

from depgap.static.model.descriptor import Descriptor, PackageUrl
from depgap.static.model.registry import ECOSYSTEMS
from depgap.tracer.report.formats import FORMATS

pytestmark = pytest.mark.usefixtures("toy")

SCHEMA = json.loads((REPOSITORY / "tracer/report/report.schema.json").read_text())
RIGHT = {"shelf.txt": "greet\n", "main.toy": "use greet\ngreet you\n"}
WRONG = {"shelf.txt": "whisper\n", "main.toy": "use greet\ngreet you\n"}


def project_in(done):
    report = json.loads(done.stdout)
    jsonschema.validate(report, SCHEMA)
    return report["projects"][0]


def test_check_and_why(tmp_path):
    project = checked(write_project(tmp_path, WRONG))
    assert (project["ecosystem"], project["missing"], project["phantom"]) == ("toy", ["greet"], ["whisper"])
    assert "main.toy:1" in call("why", "greet", tmp_path).stdout


@pytest.mark.parametrize("format", ["text", "json", *FORMATS])
def test_each_format_of_check_shows_the_finding(tmp_path, format):
    done = call("check", "--format", format, write_project(tmp_path, WRONG))
    assert done.returncode == 1
    assert all(word in done.stdout for word in ("DG101", "greet", "main.toy"))


def test_a_package_url_is_the_descriptors_or_none(tmp_path, monkeypatch):
    def urls():
        bill = json.loads(call("check", "--format", "cyclonedx", write_project(tmp_path, RIGHT)).stdout)
        return [component.get("purl") for component in bill["components"]]

    assert urls() == [None]
    with_url = replace(DESCRIPTOR, package_url=lambda name, manifests: PackageUrl("generic", "shelf", name))
    monkeypatch.setitem(ECOSYSTEMS, "toy", with_url)
    assert urls() == ["pkg:generic/shelf/greet"]


def test_run(tmp_path, room_name):
    project = project_in(call("run", "--room", room_name, "--format", "json", write_project(tmp_path, RIGHT)))
    assert (project["outcome"], project["run"]["output"], project["findings"]) == ("ok", "hello, you\n", [])
    assert [(load["name"], load["version"]) for load in project["layers"]["runtime"]] == [("greet", "1")]


@pytest.mark.room
def test_fix_adds_what_is_missing_and_removes_what_is_unused(tmp_path):
    done = call("fix", "--write", write_project(tmp_path, WRONG))
    assert (done.returncode, (tmp_path / "shelf.txt").read_text()) == (0, "greet\n"), done.stderr


@pytest.mark.room
def test_fix_writes_a_first_manifest(tmp_path):
    done = call("fix", "--write", write_project(tmp_path, {"main.toy": RIGHT["main.toy"]}))
    assert (done.returncode, (tmp_path / "shelf.txt").read_text()) == (0, "greet\n"), done.stderr


@pytest.mark.room
def test_fix_installs_no_name_that_the_descriptor_does_not_vouch_for(tmp_path, monkeypatch):
    by_default = Descriptor.__dataclass_fields__["vouches_for"].default
    monkeypatch.setitem(ECOSYSTEMS, "toy", replace(DESCRIPTOR, vouches_for=by_default))
    done = call("fix", write_project(tmp_path, {**RIGHT, "shelf.txt": ""}))
    assert (done.returncode, done.stdout) == (1, "")
    assert "greet is left alone: not a well-known package" in done.stderr


@pytest.mark.room
def test_batch_and_each_format_of_its_report(tmp_path):
    store = tmp_path / "store.db"
    write_project(tmp_path / "all/right", RIGHT)
    write_project(tmp_path / "all/wrong", WRONG)
    rows = json.loads(call("batch", tmp_path / "all", "--store", store, "-j1", "--format", "json").stdout)["projects"]
    assert [(row["project"], row["ecosystem"], row["outcome"]) for row in rows] == [
        ("right", "toy", "ok"),
        ("wrong", "toy", "missing-dependency"),
    ]
    for format in ("text", "csv", "html", *FORMATS):
        done = call("report", "--store", store, "--format", format)
        assert (done.returncode, "greet" in done.stdout, "pkg:" in done.stdout) == (0, True, False), format
