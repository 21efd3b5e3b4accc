"""The composite action and the example workflows. Its steps are run here as GitHub's runner runs them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from cases import DEPGAP, REPOSITORY, write_project

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import toolchains

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
WORKFLOWS = sorted((REPOSITORY / "docs/workflows").glob("*.yml"))


@pytest.fixture
def temp(tmp_path):
    """The runner's temporary folder, in which depgap is installed already."""
    (tmp_path / "temp/depgap/bin").mkdir(parents=True)
    (tmp_path / "temp/depgap/bin/depgap").symlink_to(DEPGAP)
    return tmp_path / "temp"


def use_action(workspace, temp, inputs, source=REPOSITORY):
    values = {f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
    values["runner.temp"] = str(temp)
    values["runner.os == 'Windows' && 'Scripts' || 'bin'"] = "bin"

    def expanded(text):
        return re.sub(r"\$\{\{ (.+?) \}\}", lambda found: expanded(values[found[1]]), str(text))

    files = {name: temp / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    for file in files.values():
        file.write_text("")
    for step in ACTION["runs"]["steps"]:
        own = {name: expanded(value) for name, value in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=expanded(step.get("working-directory", workspace)),
            env={**os.environ, **files, **own, "RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": source},
            capture_output=True,
            text=True,
            timeout=900,
        )
        if done.returncode:
            break
    outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
    summary = files["GITHUB_STEP_SUMMARY"].read_text()
    return SimpleNamespace(status=done.returncode, log=done.stdout + done.stderr, outputs=outputs, summary=summary)


@pytest.mark.room
def test_it_installs_itself_annotates_summarises_and_fails(checkout, shop, tmp_path):
    (tmp_path / "fresh").mkdir()
    write_project(tmp_path, {"venv.py": "raise SystemExit(9)\n"})
    job = use_action(tmp_path, tmp_path / "fresh", {"path": "shop"}, checkout)
    assert (job.status, job.outputs.pop("exit-code")) == (1, "1"), job.log
    assert "\n::error file=shop/main.py,line=1," in job.log
    assert job.summary.startswith("## depgap: failed")
    assert {"exit-code", *job.outputs} == set(ACTION["outputs"])
    assert all("idna" in Path(file).read_text() for file in job.outputs.values())


def test_arguments_are_split_and_never_expanded(shop, temp):
    args = "--gate 1 --output '$(touch expanded) *.txt'"
    job = use_action(shop, temp, {"args": args, "annotations": "false", "summary": "false"})
    assert (job.log, job.summary) == ("", "")
    assert {file.name for file in shop.iterdir()} == {"main.py", "requirements.txt", "$(touch expanded) *.txt"}


@pytest.mark.parametrize(("fail", "status"), [("true", 3), ("false", 0)])
def test_an_incomplete_audit_fails_unless_told_not_to(fail, status, temp, tmp_path):
    root = write_project(tmp_path / "notes", {"requirements.txt": "", "old.ipynb": "{"})
    job = use_action(root, temp, {"fail-on-incomplete": fail})
    assert (job.status, job.outputs["exit-code"]) == (status, "3")


def test_since_fails_only_on_what_is_new(shop, temp):
    for command in ("init -qb main", "add .", "-c user.name=test -c user.email=test@localhost commit -qm start"):
        subprocess.run(["git", *command.split()], cwd=shop, check=True)
    assert use_action(shop, temp, {"since": "main"}).status == 0
    write_project(shop, {"new.py": "import yaml\n"})
    job = use_action(shop, temp, {"since": "main"})
    assert (job.status, job.log.count("::error ")) == (1, 1)


def test_a_job_in_which_nothing_ran_fails_even_where_incomplete_audits_pass(temp, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    root = write_project(tmp_path / "fine", {"requirements.txt": "", "main.py": "print()\n"})
    job = use_action(root, temp, {"command": "run", "args": "--room docker", "fail-on-incomplete": "false"})
    assert job.status == 3
    assert "::error::depgap could run nothing" in job.log


def test_baselined_findings_become_no_alerts(shop, temp):
    use_action(shop, temp, {"args": "--write-baseline"})
    write_project(shop, {"new.py": "import yaml\n"})
    [run] = json.loads(Path(use_action(shop, temp, {}).outputs["sarif"]).read_text())["runs"]
    assert ["pyyaml" in result["message"]["text"] for result in run["results"]] == [True]


def test_bad_input_leaves_no_report(shop, temp):
    job = use_action(shop, temp, {"path": "absent", "fail-on-incomplete": "false"})
    assert (job.status, job.outputs) == (2, {"exit-code": "2"})


@pytest.mark.room
@pytest.mark.parametrize("workflow", WORKFLOWS, ids=lambda path: path.stem)
def test_an_example_passes_and_then_catches_a_break(workflow, shop, temp):
    steps = yaml.safe_load(workflow.read_text())["jobs"]["depgap"]["steps"]
    [inputs] = [step["with"] for step in steps if step["uses"].startswith("OWNER/depgap")]
    write_project(shop, {"requirements.txt": "idna\n"})
    passed = use_action(shop, temp, inputs)
    assert passed.status == 0, passed.log
    write_project(shop, {"requirements.txt": ""})
    failed = use_action(shop, temp, inputs)
    assert failed.status == 1
    assert "idna" in failed.summary


def test_the_action_fits_githubs_schema():
    argv = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "github-actions", REPOSITORY / "action.yml"]
    subprocess.run(argv, check=True, timeout=120)


@pytest.mark.room
def test_actionlint_and_shellcheck_pass(tmp_path):
    tools = toolchains.provide(["actionlint", "shellcheck"], Cache.default(), print, room=None) / "bin"
    # As a local action, its inputs and outputs are checked where the workflows use them.
    files = {f".github/workflows/{w.name}": re.sub(r"OWNER/depgap@\S+", "./", w.read_text()) for w in WORKFLOWS}
    write_project(tmp_path, {**files, ".git/HEAD": ""})
    shutil.copy(REPOSITORY / "action.yml", tmp_path)
    subprocess.run([tools / "actionlint", "-shellcheck", tools / "shellcheck"], cwd=tmp_path, check=True, timeout=120)
    for step in ACTION["runs"]["steps"]:
        subprocess.run([tools / "shellcheck", "--shell=bash", "-"], input=step["run"], text=True, check=True)
