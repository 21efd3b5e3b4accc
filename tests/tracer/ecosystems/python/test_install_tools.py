"""Each kind of manifest is installed the way its own tool would. The locks are made here, by the real tools."""

import json
import os
import subprocess

import pytest
from cases import audit, depgap, write_project
from uv import find_uv_bin

pytestmark = pytest.mark.room

MAIN = "import iniconfig\nimport mdurl\n"
PEP_621 = """\
[project]
name = "demo"
version = "1"
requires-python = ">=3.10"
dependencies = ["iniconfig{bound}"]

[dependency-groups]
dev = ["cycler"]
"""
POETRY = """\
[tool.poetry]
package-mode = false

[tool.poetry.dependencies]
python = "^3.10"
iniconfig = "{bound}"

[tool.poetry.group.dev.dependencies]
cycler = "*"
"""
PIPFILE = '[packages]\niniconfig = "{bound}"\n\n[dev-packages]\ncycler = "*"\n'
TOOLS = {
    "uv": ("pyproject.toml", PEP_621, "uv.lock", ["lock"]),
    "poetry": ("pyproject.toml", POETRY, "poetry.lock", ["tool", "run", "poetry", "lock"]),
    "pdm": (
        "pyproject.toml",
        PEP_621 + "\n[tool.pdm]\ndistribution = false\n",
        "pdm.lock",
        ["tool", "run", "--from", "pdm[locked]", "pdm", "lock"],
    ),
    "pipenv": ("Pipfile", PIPFILE, "Pipfile.lock", ["tool", "run", "pipenv", "lock"]),
}


def uv(root, *arguments):
    private = {"WORKON_HOME": str(root.parent / "envs"), "POETRY_VIRTUALENVS_PATH": str(root.parent / "envs")}
    subprocess.run([find_uv_bin(), *arguments], cwd=root, check=True, capture_output=True, env=os.environ | private)


def versions(project):
    return {package["name"]: package["version"] for package in project["layers"]["installed"]}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_lock_is_refreshed_and_installed_by_its_own_tool(tool, tmp_path):
    manifest, template, lock, command = TOOLS[tool]
    root = write_project(tmp_path / "project", {manifest: template.format(bound="==2.0.0"), "main.py": MAIN})
    uv(root, *command)
    # The lock now holds an old version that the manifest would let go. Pipenv cannot record that without moving it.
    (root / manifest).write_text(template.format(bound=">=2"))
    if tool != "pipenv":
        uv(root, *command, *(["--update-reuse"] if tool == "pdm" else []))

    done = depgap("fix", "--write", "--format", "json", root)

    assert done.returncode == 0, done.stderr
    project = json.loads(done.stdout)["projects"][0]
    assert (project["fix"]["outcome_before"], project["outcome"]) == ("missing-dependency", "ok")
    assert project["run"]["installer"] == tool
    assert versions(project).keys() == {"iniconfig", "mdurl"}
    assert "mdurl" in (root / lock).read_text()
    assert (versions(project)["iniconfig"], project["fix"]["moved"]) == ("2.0.0", [])


def test_pipenv_locks_with_the_rooms_python_where_the_pipfile_names_another(tmp_path):
    files = {
        "Pipfile": '[packages]\niniconfig = "*"\n\n[requires]\npython_version = "3.9"\n',
        "Pipfile.lock": json.dumps({"_meta": {}, "default": {"iniconfig": {"version": "==2.0.0"}}}),
        "Dockerfile": 'FROM python:3.12-slim\nCOPY . .\nRUN pipenv install --system\nCMD ["python", "main.py"]\n',
        "main.py": MAIN,
    }
    done = depgap("fix", "--write", write_project(tmp_path, files))
    assert done.returncode == 0, done.stderr
    assert "mdurl" in (tmp_path / "Pipfile.lock").read_text()


def test_a_compiled_file_is_changed_through_its_source_and_keeps_its_pins(tmp_path):
    root = write_project(tmp_path / "project", {"requirements.in": "iniconfig==2.0.0\n", "main.py": MAIN})
    uv(root, "pip", "compile", "requirements.in", "--generate-hashes", "-o", "requirements.txt")
    (root / "requirements.in").write_text("iniconfig\n")

    assert depgap("fix", "--write", root).returncode == 0

    assert (root / "requirements.in").read_text() == "iniconfig\nmdurl\n"
    compiled = (root / "requirements.txt").read_text()
    assert "iniconfig==2.0.0 \\\n    --hash" in compiled
    assert "mdurl==" in compiled


def test_a_conda_file_is_installed_from_conda_forge(tmp_path):
    environment = "dependencies:\n  - python=3.12\n  - iniconfig\n  - pip\n  - pip:\n      - mdurl\n"
    project = audit("run", write_project(tmp_path, {"environment.yml": environment, "main.py": MAIN}))
    assert (project["outcome"], project["missing"], project["phantom"]) == ("ok", [], [])
    assert {load["name"] for load in project["layers"]["runtime"]} == {"iniconfig", "mdurl"}


def test_a_script_carries_its_own_manifest(tmp_path):
    script = '# /// script\n# requires-python = "==3.11.*"\n# dependencies = ["iniconfig", "mdurl"]\n# ///\n' + MAIN
    project = audit("run", write_project(tmp_path, {"tidy.py": script}))
    assert (project["outcome"], project["run"]["language_version"], project["exit"]) == ("ok", "3.11", 0)


def test_a_computed_list_and_a_version_from_git_are_read_from_the_build(tmp_path):
    setup = """\
import os
from setuptools import setup

assert "secret" not in open(".git/config").read()
names = os.environ.get("NAMES", "iniconfig mdurl cycler").split()
setup(name="demo", py_modules=["demo"], install_requires=names, use_scm_version=True, setup_requires=["setuptools_scm"])
"""
    check_version = 'from importlib.metadata import version\n\nassert version("demo") == "4.5"\n'
    root = write_project(tmp_path, {"setup.py": setup, "demo.py": MAIN + check_version})
    for command in (
        "init",
        "add .",
        "commit -m start",
        "tag v4.5",
        "config remote.origin.url https://secret@localhost",
    ):
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        subprocess.run(["git", *identity, *command.split()], cwd=root, check=True, capture_output=True)

    assert audit("check", root)["missing"] == []
    project = audit("run", root)
    assert (project["outcome"], project["missing"], project["phantom"]) == ("ok", [], ["cycler"])


def test_a_path_dependency_is_attributed_to_its_own_name(tmp_path):
    library = '[project]\nname = "greeter"\nversion = "1"\ndescription = "."\ndependencies = ["mdurl"]\n'
    library += '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
    files = {"lib/pyproject.toml": library, "lib/greeter.py": "import mdurl\n"}
    root = write_project(tmp_path, {"requirements.txt": "-e ./lib\n", "main.py": "import greeter\n", **files})
    project = audit("run", root)
    assert (project["outcome"], project["missing"], project["phantom"]) == ("ok", [], [])
    assert {load["name"] for load in project["layers"]["runtime"]} == {"greeter", "mdurl"}


def test_dates_and_lower_bounds_choose_the_versions(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "iniconfig>=1.1.1\nmdurl\n", "main.py": MAIN})
    newest = versions(audit("run", root))
    assert versions(audit("run", root, "--lowest")) == {"iniconfig": "1.1.1", "mdurl": newest["mdurl"]}
    for installer in ("uv", "pip"):
        assert versions(audit("run", root, "--as-of", "2024-06-01", "--installer", installer))["iniconfig"] == "2.0.0"


def test_a_bound_that_names_no_release_is_met_by_the_next_even_beside_a_source_release(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "tomli>=2.2\nwebencodings>=0.5\n", "main.py": "import tomli\n"})
    assert versions(audit("run", root, "--lowest")) == {"tomli": "2.2.1", "webencodings": "0.5"}


def test_a_stale_lock_and_a_release_of_uv_that_does_not_exist_are_both_said(tmp_path):
    root = write_project(tmp_path, {"pyproject.toml": PEP_621.format(bound="==2.0.0"), "main.py": "import iniconfig\n"})
    uv(root, "lock")
    (root / "pyproject.toml").write_text(
        PEP_621.format(bound="==1.1.1") + '[tool.uv]\nrequired-version = "==0.999.1"\n'
    )
    project = audit("run", root)
    assert (project["outcome"], versions(project)) == ("ok", {"iniconfig": "1.1.1"})
    said = {finding["code"]: finding["message"] for finding in project["findings"]}
    assert said["DG307"].endswith("stands in for uv ==0.999.1")
    assert said["DG404"].endswith("which changed iniconfig")
