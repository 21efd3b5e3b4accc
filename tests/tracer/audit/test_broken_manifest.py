"""A manifest that does not parse fails its own project, and hides no verdict on the others."""

import json

import pytest
from cases import write_project
from in_process import call

API = {"api/requirements.txt": "", "api/main.py": "import yaml\n"}
WORKER = {"worker/requirements.txt": "flask\nnot a requirement\n", "worker/main.py": "import flask\n"}


def errors(tmp_path, command, files):
    result = call(command, "--format", "json", write_project(tmp_path, files))
    assert result.returncode == 1
    return {
        project["path"]: [one["code"] for one in project["findings"] if one["severity"] == "error"]
        for project in json.loads(result.stdout)["projects"]
    }


def test_the_other_projects_are_judged(tmp_path):
    assert errors(tmp_path, "check", API | WORKER) == {"api": ["DG101"], "worker": ["DG401"]}


def test_the_report_names_the_line_and_counts_no_layers(tmp_path):
    text = call("check", write_project(tmp_path, API | WORKER)).stdout
    worker = text[text.index("manifest unreadable") :]
    assert "worker/requirements.txt:2" in worker
    assert "claimed" not in worker


def test_shared_code_is_not_held_to_a_list_that_was_not_read(tmp_path):
    shared = {"worker/main.py": "from shared import util\n", "shared/util.py": "import flask\n"}
    assert errors(tmp_path, "check", API | WORKER | shared)["shared"] == []


@pytest.mark.parametrize("manifest", ["requirements.txt", "pyproject.toml", "package.json", "pom.xml"])
def test_a_pointer_to_a_manifest_is_no_fault_of_the_project(tmp_path, manifest):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'5c' * 32}\nsize 958\n"
    source = {"package.json": "index.js", "pom.xml": "src/main/java/A.java"}.get(manifest, "main.py")
    files = API | {"api/main.py": "", f"web/{manifest}": pointer, f"web/{source}": ""}
    result = call("check", write_project(tmp_path, files))
    assert (result.returncode, "Git LFS pointer" in result.stdout) == (3, True)


@pytest.mark.parametrize(
    "files",
    [
        WORKER,
        WORKER | {"api/requirements.txt": "nor is this\n", "api/main.py": ""},
        WORKER | {"examples/one/requirements.txt": "", "examples/one/main.py": ""},
        {"package.json": "{,}", "packages/a/package.json": "{}", "packages/a/index.js": "require('express')"},
    ],
    ids=["alone", "all broken", "beside an example", "above a member"],
)
def test_with_nothing_else_to_judge_it_is_bad_input(tmp_path, files):
    assert call("check", write_project(tmp_path, files)).returncode == 2


def test_a_command_for_the_broken_project_is_not_given_to_another(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "not a requirement\n", "main.py": "", "web/package.json": "{}"})
    assert call("run", root, "--", "python", "main.py").returncode == 2


@pytest.mark.room
def test_the_other_projects_are_run(tmp_path):
    root = write_project(tmp_path, API | WORKER | {"api/main.py": "print('done')\n"})
    report = json.loads(call("run", "--format", "json", root).stdout)
    assert [(one["path"], one["outcome"], one["exit"]) for one in report["projects"]] == [
        ("api", "ok", 0),
        ("worker", None, 1),
    ]


@pytest.mark.room
def test_the_other_projects_are_fixed(tmp_path):
    root = write_project(tmp_path, API | WORKER)
    assert call("fix", "--write", root).returncode == 1
    assert (root / "api/requirements.txt").read_text().startswith("pyyaml")
    assert (root / "worker/requirements.txt").read_text() == WORKER["worker/requirements.txt"]
