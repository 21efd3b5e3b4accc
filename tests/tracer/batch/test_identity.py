"""A project keeps its history wherever it lies and whatever is audited with it, and never takes another's."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from batch.helpers import RIGHT, WRONG, commit, git, summary_of
from cases import write_project
from in_process import call

from depgap.static.model.errors import InputError
from depgap.tracer.batch.git import remote_of
from depgap.tracer.batch.search import named_folders
from depgap.tracer.batch.store import open_store
from depgap.tracer.batch.targets import AuditOptions, Target


def identify(store, *targets):
    with open_store(store, write=True) as opened:
        return [target.name for target in opened.identify(targets)]


def names(store, *roots):
    return identify(store, *(Target(name, folder, AuditOptions()) for name, folder in named_folders(roots)))


def projects(root, *folders):
    return [write_project(root / folder, RIGHT) for folder in folders]


def checkout(folder, origin):
    config = f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {origin}\n'
    return write_project(folder, {**RIGHT, ".git/config": config, ".git/HEAD": "ref: refs/heads/main\n"})


def test_a_name_stays_whatever_joins_the_batch_and_wherever_it_is_run_from(tmp_path, store, monkeypatch):
    api, _, _ = projects(tmp_path, "red/api", "red/web", "blue/api")
    assert names(store, tmp_path / "red") == ["api", "web"]
    assert names(store, tmp_path / "blue", tmp_path / "red") == ["blue/api", "api", "web"]
    monkeypatch.chdir(api)
    (tmp_path / "link").symlink_to(api)
    assert names(store, Path()) == names(store, tmp_path / "link") == ["api"]


def test_namesakes_get_histories_of_their_own(tmp_path, store):
    one, two, three = projects(tmp_path, "one/api", "two/api", "three/api")
    assert [names(store, folder) for folder in (one, two, one)] == [["api"], ["two/api"], ["api"]]
    shutil.rmtree(one)
    assert names(store, three) == ["three/api"]


def test_a_url_is_neither_a_folder_nor_a_part_of_another_repository(tmp_path, store):
    [folder] = projects(tmp_path, "example.org/o/r")
    assert identify(store, Target("example.org/o/r", folder, AuditOptions())) == ["example.org/o/r"]
    web, ssh = map(remote_of, ("https://example.org/o/r.git", "git@example.org:o/r"))
    for remote in (web, ssh):
        assert identify(store, Target(remote.name, remote, AuditOptions())) == ["example.org/o/r (2)"]


def test_a_new_checkout_of_a_repository_continues_its_history(tmp_path, store):
    origins = ("https://ci:hush@example.org/o/r.git", "git@example.org:o/r", "ssh://git@example.org:22/o/r.git")
    for night, origin in enumerate(origins):
        assert names(store, checkout(tmp_path / f"build-{night}", origin)) == ["build-0"]
        shutil.rmtree(tmp_path / f"build-{night}")
    assert b"hush" not in store.read_bytes()


def test_real_clones_continue_and_each_folder_of_them_is_a_project(tmp_path, store):
    commit(tmp_path / "source", {f"{team}/api/{name}": text for team in "ab" for name, text in RIGHT.items()})
    assert names(store, tmp_path / "source/a/api") == ["api"]
    git(tmp_path, "clone", "--depth=1", (tmp_path / "source").as_uri(), "night")
    shutil.rmtree(tmp_path / "source/a")
    assert names(store, tmp_path / "night/b/api") == ["b/api"]
    assert names(store, tmp_path / "night/a/api") == ["api"]
    git(tmp_path / "night", "worktree", "add", "--detach", "../later")
    shutil.rmtree(tmp_path / "night/b")
    assert names(store, tmp_path / "later/b/api") == ["b/api"]


def test_two_clones_that_never_meet_in_a_batch_have_histories_of_their_own(tmp_path, store):
    one, two = (checkout(tmp_path / team / "api", "https://example.org/o/template") for team in ("one", "two"))
    assert [names(store, folder) for folder in (one, two, one)] == [["api"], ["two/api"], ["api"]]


def test_two_repositories_that_take_turns_in_one_folder_stay_apart(tmp_path, store):
    seen = [names(store, checkout(tmp_path / "ci/work", f"https://example.org/o/{name}")) for name in "aba"]
    assert seen == [["work"], ["ci/work"], ["work"]]


def test_clones_that_lie_side_by_side_stay_apart_when_they_move(tmp_path, store):
    origin = "https://example.org/o/template"
    for night in "12":
        for agent in "ab":
            checkout(tmp_path / night / agent / "task", origin)
    assert names(store, tmp_path / "1") == ["a/task", "b/task"]
    shutil.rmtree(tmp_path / "1")
    assert names(store, tmp_path / "2/b/task") == ["b/task"]
    assert names(store, tmp_path / "2") == ["a/task", "b/task"]


def test_a_tree_without_git_may_move_or_be_copied_with_its_store(tmp_path, store):
    projects(tmp_path / "1", "x/api", "y/api")
    assert names(store, tmp_path / "1") == ["x/api", "y/api"]
    (tmp_path / "1").rename(tmp_path / "2")
    assert names(shutil.move(store, tmp_path / "2/s.db"), tmp_path / "2/y/api") == ["y/api"]
    shutil.copytree(tmp_path / "2", tmp_path / "3")
    assert names(tmp_path / "3/s.db", tmp_path / "3/y/api") == ["y/api"]


def test_a_given_name_follows_a_project_but_takes_no_living_projects_history(tmp_path, store):
    one, two = projects(tmp_path, "one/api", "two/api")
    assert names(store, one) == ["api"]
    with pytest.raises(InputError, match="knows"):
        identify(store, Target("api", two, AuditOptions(), named=True))
    assert [identify(store, Target("shop", at, AuditOptions(), named=True)) for at in (one, two)] == [["shop"]] * 2


def test_two_lists_may_use_the_same_relative_path(tmp_path, store):
    for team, files in (("one", WRONG), ("two", RIGHT)):
        write_project(write_project(tmp_path / team, {"list.txt": "api\n"}) / "api", files)
        call("batch", "--list", tmp_path / team / "list.txt", "--static", "--store", store)
    assert [(one.kind, one.project) for one in summary_of(store).changes] == [("added", "two/api"), ("removed", "api")]


def test_a_version_1_store_keeps_each_projects_history(tmp_path, store, monkeypatch):
    with closing(sqlite3.connect(store)) as database:
        database.executescript((Path(__file__).parent / "stores/1-folders-and-lists.sql").read_text())
    folders = ("tree/x/api", "tree/y/api", "solo/app", "listed/api", "listed/job", "new/app")
    projects(tmp_path / "ci", *folders)
    lists = {"list.txt": "listed/api\n", "list.toml": '[[project]]\nname = "worker"\npath = "listed/job"\n'}
    monkeypatch.chdir(write_project(tmp_path / "ci", lists))
    arguments = ("tree", "new/app", "solo/app", "--list", "list.txt", "--list", "list.toml")
    assert call("batch", *arguments, "--static", "--store", store)[0] == 0
    mended = {"x/api": "pyyaml", "y/api": "numpy", "app": "jinja2", "listed/api": "click", "worker": "rich"}
    changes = {change.project: list(change.gone_problems) for change in summary_of(store).changes}
    assert changes == {"new/app": [], **{name: [f"missing {package}"] for name, package in mended.items()}}
    compared = json.loads(call("diff", "--store", store, "--project", "app", "--format", "json").stdout)
    assert "jinja2" in str(compared["projects"])


def test_resume_after_a_finished_run_audits_everything_again(tmp_path, store):
    [project] = projects(tmp_path, "api")
    arguments = ("batch", project, "--static", "--store", store, "--resume")
    assert call(*arguments)[0] == 0
    write_project(project, WRONG)
    assert (call(*arguments)[0], summary_of(store).run.id) == (1, 2)


def test_a_folder_with_a_common_name_is_named_with_its_repository(tmp_path, store):
    commit(tmp_path / "shop", {f"backend/{name}": text for name, text in RIGHT.items()})
    call("batch", tmp_path / "shop/backend", "--static", "--store", store)
    assert [row.name for row in summary_of(store).rows] == ["shop/backend"]
