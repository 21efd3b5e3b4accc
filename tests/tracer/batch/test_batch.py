"""The whole command, with real workers."""

import json
import signal
import subprocess

import jsonschema
import psutil
import pytest
from batch.helpers import RIGHT, WRONG, hanging_pid, outcomes_of, projects_in, summary_of, with_accidents
from cases import DEPGAP, REPOSITORY, depgap, write_project
from in_process import call
from processes import eventually, is_gone

from depgap.tracer.batch.store import open_store


def write_tree(root, projects):
    for name, files in projects.items():
        write_project(root / name, files)
    return root


def test_every_kind_of_bad_project_is_a_row(tmp_path, store):
    projects = {
        "a-dies": {**RIGHT, "dies.py": ""},
        "bare": {"main.py": "import requests\n"},
        "broken": {"pyproject.toml": "[project]\nname = \n", "main.py": ""},
        "greedy": {**RIGHT, "depgap.toml": "network = true\n"},
        "mono": {".git/HEAD": "", **{f"{d}/{name}": text for d in ("api", "cli") for name, text in RIGHT.items()}},
        "odd\x1b[2J": RIGHT,
        "wrong": {**WRONG, "requirements.txt": "requests @ https://me:hush@example.org/r.whl\n"},
    }
    tree = write_tree(tmp_path / "tree", projects)
    write_project(tree, {"json.py": "raise SystemExit('a worker imported from the current folder')"})
    arguments = ("batch", ".", "--static", "--jobs", 2, "--store", store, "--format", "json")
    done = depgap(*arguments, env=with_accidents(tmp_path / "accidents"), cwd=tree)
    found = projects_in(done.stdout)
    assert {name: project["outcome"] for name, project in found.items()} == {
        "a-dies": "incomplete",
        "bare": "no-manifest",
        "broken": "bad-manifest",
        "greedy": "bad-manifest",
        "mono/api": "check-passed",
        "mono/cli": "check-passed",
        "odd\\x1b[2J": "check-passed",
        "wrong": "check-failed",
    }
    assert (done.returncode, found["bare"]["ecosystem"]) == (1, "python")
    assert "died: Killed" in found["a-dies"]["cause"]
    assert "[7/7]" in done.stderr
    assert "\x1b" not in done.stderr

    with open_store(store) as opened:
        documents = [document for _, document in opened.documents(opened.run())]
    schema = json.loads((REPOSITORY / "tracer/report/report.schema.json").read_text())
    jsonschema.validate({"schema": 1, "projects": documents}, schema)
    assert len(documents) == 4
    assert "hush" not in json.dumps(documents)


def test_an_audit_that_hangs_is_undecided(tmp_path, store):
    project = write_project(tmp_path / "app", {**RIGHT, "hangs.py": ""})
    arguments = ("batch", project, "--static", "--store", store, "--project-timeout", 0.5)
    done = depgap(*arguments, env=with_accidents(tmp_path / "accidents"))
    assert (done.returncode, "more than 0.5 s" in done.stdout) == (3, True), done.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_batch_keeps_what_finished_and_resumes(tmp_path, store, ending):
    tree = write_tree(tmp_path / "tree", {"a": RIGHT, "b": {**RIGHT, "hangs.py": ""}, "c": RIGHT})
    arguments = ["batch", str(tree), "--static", "--jobs", "1", "--store", str(store)]
    with subprocess.Popen(
        [DEPGAP, *arguments],
        env=with_accidents(tmp_path / "accidents"),
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            worker = psutil.Process(hanging_pid(tmp_path / "accidents"))
        finally:
            process.send_signal(ending)
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    eventually(lambda: is_gone(worker))
    assert outcomes_of(store) == [("a", "check-passed"), ("b", "pending"), ("c", "pending")]

    code, _, errors = call(*arguments, "--resume", "--strict")
    assert (code, "other settings" in errors) == (2, True)
    write_project(tree / "a", WRONG)  # would show if it were audited again
    assert call(*arguments, "--resume")[0] == 0
    assert outcomes_of(store) == [(name, "check-passed") for name in "abc"]
    assert summary_of(store).run.id == 1


def test_only_what_is_new_fails(tmp_path, store):
    tree = write_tree(tmp_path / "tree", {"old": WRONG, "fine": RIGHT})
    arguments = ("batch", tree, "--static", "--jobs", 1, "--store", store, "--fail-on", "new")
    assert call(*arguments)[0] == 1
    write_project(tree / "old", {"main.py": "\n\n" + WRONG["main.py"]})
    assert call(*arguments)[0] == 0
    write_project(tree / "fine", WRONG)
    code, report, _ = call(*arguments)
    assert code == 1
    assert report.splitlines()[3:6] == [
        "Newly broken since run 2: 1",
        "  project  outcome                      what changed",
        "  fine     check-passed → check-failed  missing pyyaml",
    ]


def test_one_batch_writes_several_formats_with_paths_in_the_repository(tmp_path, store):
    write_project(tmp_path, {".git/HEAD": ""})
    tree = write_tree(tmp_path / "services", {"api": WRONG, "bare": {"main.py": ""}})
    also = [f"--also={name}={tmp_path / name}" for name in ("sarif", "junit", "cyclonedx", "github", "html")]
    code, report, _ = call("batch", tree, "--static", "-j1", "--store", store, "--stdlib-only", *also)
    assert (code, "With problems: 2" in report) == (1, True)
    results = json.loads((tmp_path / "sarif").read_text())["runs"][0]["results"]
    places = {result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results}
    assert places == {"services/api/main.py", "services/api/requirements.txt", "services/bare"}
    assert "no manifest found" in (tmp_path / "junit").read_text()


@pytest.mark.room
def test_projects_are_run_in_rooms(tmp_path, store):
    hidden = {"requirements.txt": "", "main.py": "__import__('ya' + 'ml'.lower())\n"}
    tree = write_tree(tmp_path / "tree", {"fine": {"requirements.txt": "", "main.py": "print(1)\n"}, "hidden": hidden})
    done = depgap("batch", tree, "--store", store, "--jobs", 2)
    assert outcomes_of(store) == [("fine", "ok"), ("hidden", "missing-dependency")], done.stdout + done.stderr
    overall = summary_of(store).overall
    assert (overall.reliability, overall.gaps.static, overall.gaps.observed) == (0.5, 0, 1)


@pytest.mark.parametrize("program", ["main.py", "resize.py"])
def test_a_project_that_loses_its_manifest_is_a_new_problem(tmp_path, store, program):
    """As an application it is judged, and as a helper of the project around it only named."""
    files = {"package.json": "{}", "index.js": "", "images/requirements.txt": "", f"images/{program}": ""}
    root = write_project(tmp_path / "site", files)
    arguments = ("batch", root, "--static", "--store", store, "--fail-on", "new")
    assert depgap(*arguments).returncode == 0
    (root / "images/requirements.txt").unlink()
    done = depgap(*arguments)
    assert (done.returncode, "no-manifest" in done.stdout) == (1, True)
    assert depgap(*arguments).returncode == 0


@pytest.mark.parametrize(("deleted", "code"), [(["requirements.txt"], 1), (["requirements.txt", "job.py"], 0)])
def test_losing_a_manifest_is_a_problem_although_the_project_around_takes_over(tmp_path, store, deleted, code):
    root = write_project(tmp_path / "site", RIGHT | {"jobs/requirements.txt": "", "jobs/job.py": ""})
    arguments = ("batch", root, "--static", "--store", store, "--fail-on", "new")
    assert depgap(*arguments).returncode == 0
    for name in deleted:
        (root / "jobs" / name).unlink()
    assert depgap(*arguments).returncode == code


def test_a_project_in_an_unsupported_language_is_a_row_that_does_not_pass(tmp_path, store):
    tree = write_tree(tmp_path / "tree", {"api": RIGHT, "agent": {"go.mod": "", "main.go": ""}})
    done = depgap("batch", tree, "--static", "--store", store, "--format", "json")
    assert done.returncode == 3
    assert "go.mod is not supported" in projects_in(done.stdout)["agent"]["cause"]
