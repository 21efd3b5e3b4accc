"""The fetch step leans on a private string of uv, so another release of uv goes without that step."""

import json
from pathlib import Path

import pytest
import tomli
from cases import REPOSITORY, write_project
from in_process import call
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from depgap.tracer.ecosystems.python import venv


def test_depgap_requires_the_tested_releases():
    dependencies = tomli.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {one.name: one.specifier for one in map(Requirement, dependencies)}["uv"] == venv._TESTED_UV


@pytest.mark.room
def test_the_build_step_installs_in_place_of_the_fetch_step(tmp_path, monkeypatch):
    monkeypatch.setattr(venv, "_TESTED_UV", SpecifierSet("<0.1"))
    write_project(tmp_path, {"requirements.txt": "iniconfig\n", "main.py": "import iniconfig\n"})
    (project,) = json.loads(call("run", "--format", "json", tmp_path).stdout)["projects"]
    assert project["outcome"] == "ok"
    assert sorted(log.stem for log in Path(project["run"]["log"]).parent.iterdir()) == ["build-1", "run-1"]
