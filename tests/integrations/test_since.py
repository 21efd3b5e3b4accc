"""`--since`: only what a branch brought fails."""

import json
import subprocess

import pytest
from cases import depgap, write_project
from in_process import call

from depgap import api


def git(folder, *words):
    argv = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *map(str, words)]
    return subprocess.run(argv, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder, files):
    write_project(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "change")


def new_since(path, *args):
    done = call("check", path, "--since", "main", "--format", "json", *args)
    findings = [finding for project in json.loads(done.stdout)["projects"] for finding in project["findings"]]
    new = [f["package"] or f["locations"][0]["path"] for f in findings if f["severity"] != "note"]
    assert done.returncode == bool(new)
    return new


@pytest.fixture
def repository(tmp_path):
    """On a branch. Its main has a missing package, a phantom one and a file that cannot be read."""
    root = tmp_path / "shop"
    root.mkdir()
    git(root, "init", "-qb", "main")
    files = {"requirements.txt": "tabulate\n", "main.py": "import idna\n"}
    commit(root, {f"api/{name}": text for name, text in files.items()})
    commit(root, {"notes/requirements.txt": "", "notes/old.ipynb": "{ this is not JSON"})
    git(root, "checkout", "-qb", "feature")
    return root


def test_moved_lines_and_renames_are_not_new_and_the_work_tree_is_left_alone(repository):
    assert call("check", repository).returncode == 1
    (repository / "services").mkdir()
    git(repository, "mv", "api", "services/orders")
    commit(repository, {"services/orders/main.py": "\n\nimport idna\n"})
    (repository / "notes/old.ipynb").rename(repository / "notes/older.ipynb")  # git has not been told
    before = git(repository, "status", "--porcelain")
    folder = repository / "services/orders"
    assert new_since(repository, "--strict") == new_since(folder) == new_since(folder / "requirements.txt") == []
    assert git(repository, "status", "--porcelain") == before

    write_project(folder, {"more.py": "import idna, yaml\n"})
    assert new_since(repository) == new_since(folder) == ["pyyaml"]
    assert "2 already in main" in call("check", folder, "--since", "main").stdout
    assert [f.package for f in api.check(folder, since="main").projects[0].findings if not f.baselined] == ["pyyaml"]


def test_a_new_project_has_only_new_findings(repository):
    commit(repository, {"worker/requirements.txt": "", "worker/main.py": "import idna\n"})
    assert new_since(repository) == new_since(repository / "worker") == ["idna"]


def test_what_main_has_fixed_meanwhile_is_not_the_branchs_fault(repository):
    git(repository, "checkout", "-q", "main")
    commit(repository, {"api/requirements.txt": "idna\n"})
    git(repository, "checkout", "-q", "feature")
    assert new_since(repository) == []


def test_a_warning_that_becomes_an_error_is_new(repository):
    commit(repository, {"api/tests/test_it.py": "import yaml\n"})
    git(repository, "branch", "-f", "main")
    commit(repository, {"api/main.py": "import idna, yaml\n"})
    assert new_since(repository) == ["pyyaml"]


def test_a_submodule_makes_no_old_finding_new(repository, tmp_path):
    (library := tmp_path / "library").mkdir()
    git(library, "init", "-q")
    commit(library, {"helper.py": "import yaml\n"})
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "api/library")
    commit(repository, {})
    git(repository, "branch", "-f", "main")
    assert new_since(repository / "api", "--strict") == []


def test_a_shallow_clone_says_what_to_fetch_and_then_works(repository, tmp_path):
    commit(repository, {"README": "shop"})
    git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", repository.as_uri(), "clone")
    for revision in ("main", "HEAD~1"):
        done = call("check", tmp_path / "clone", "--since", revision)
        assert (done.returncode, done.stdout) == (2, "")
        assert "shallow" in done.stderr
        assert "git fetch --unshallow origin" in done.stderr
    git(tmp_path / "clone", "fetch", "-q", "--unshallow", "origin")
    assert new_since(tmp_path / "clone") == []


def test_a_wrong_revision_or_no_repository_is_bad_input(repository, tmp_path):
    plain = write_project(tmp_path / "plain", {"requirements.txt": ""})
    for path, revision, told in ((repository, "mian", "no revision mian"), (plain, "main", "needs a git repository")):
        done = call("check", path, "--since", revision)
        assert done.returncode == 2
        assert told in done.stderr


@pytest.mark.room
def test_a_run_fails_only_when_it_stops_in_a_new_way(repository):
    commit(repository, {"api/requirements.txt": "", "api/main.py": "raise ValueError('old')\n"})
    git(repository, "branch", "-f", "main")
    for source, code in (("\n\nraise ValueError('old')\n", 0), ("raise TypeError('new')\n", 1)):
        write_project(repository, {"api/main.py": source})
        done = depgap("run", repository / "api", "--since", "main")
        assert done.returncode == code, done.stdout + done.stderr
