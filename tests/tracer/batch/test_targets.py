"""Which projects a batch takes, under which names, labels and settings."""

import argparse
from datetime import date

import pytest
from batch.helpers import RIGHT
from cases import write_project
from in_process import call

from depgap.static.model.errors import InputError
from depgap.tracer.batch.search import named_folders
from depgap.tracer.batch.targets import label_pattern
from depgap.tracer.cli import batch

TREE = {
    "analyse.py": "",
    ".git/HEAD": "",
    "a/python/p_1/p_1_requirements_a.txt": "",
    "a/python/p_1/tests/requirements.txt": "",
    "a/python/demo/only_source.py": "",
    "a/python/nothing/README.md": "",
    "a/java/p_2/src/main/java/App.java": "",
    "a/node_modules/left/index.js": "",
    "a/env/pyvenv.cfg": "",
    "a/env/lib/site.py": "",
    "b/mono/.git/HEAD": "",
    "b/mono/api/requirements.txt": "",
}


def names(*roots, depth=None):
    return [name for name, _ in named_folders(roots, depth)]


def targets_of(*args):
    parser = argparse.ArgumentParser()
    batch.configure(parser)
    return {target.name: target for target in batch.targets_of(parser.parse_args([*map(str, args), "--store", "x"]))}


def test_a_tree_gives_its_outermost_projects_with_or_without_a_manifest(tmp_path):
    write_project(tmp_path, TREE)
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert names(tmp_path) == ["a/java/p_2", "a/python/demo", "a/python/p_1", "b/mono"]
    assert names(tmp_path / "a/python", depth=1) == ["demo", "nothing", "p_1"]


def test_a_folder_of_source_is_one_project_and_not_one_for_each_package(tmp_path):
    assert names(write_project(tmp_path / "app", {"main.py": "", "util/a.py": "", "docs/requirements.txt": ""})) == [
        "app"
    ]


def test_names_take_only_as_much_of_the_path_as_tells_them_apart(tmp_path):
    roots = [write_project(tmp_path / folder, RIGHT) for folder in ("x/app", "y/app", "z/other", "trees/t/p")]
    assert names(*roots[:3], tmp_path / "trees/t", roots[0]) == ["x/app", "y/app", "other", "t/p"]


def test_labels_come_from_the_left_of_the_name():
    match = label_pattern("{agent}-t{trial}/_/task").match("gpt-4-t2/python/p_1/api")
    assert match.groupdict() == {"agent": "gpt-4", "trial": "2", "task": "p_1"}
    with pytest.raises(InputError):
        label_pattern("task/task")


def test_a_list_sets_each_projects_terms_over_the_command_line(tmp_path):
    listed = """
        [defaults]
        timeout = 30
        labels = { team = "web" }
        [[project]]
        path = "api"
        network = true
        strict = false
        extra = ["a", "b"]
        max-memory = "1G"
        as-of = 2025-01-02
        command = "python -c 'print(1)'"
        labels = { trial = 2 }
        [[project]]
        url = "https://me:hush@example.org/o/r.git"
        revision = "v1"
        path = "svc"
    """
    write_project(tmp_path, {"list.toml": listed, "plain.txt": "# a comment\n\nweb\ngit@example.org:o/s.git\n"})
    lists = ("--list", tmp_path / "list.toml", "--list", tmp_path / "plain.txt")
    found = targets_of(*lists, "--strict", "--label", "trial=1", "--timeout", 5)
    assert list(found) == ["api", "example.org/o/r#v1/svc", "web", "example.org/o/s"]
    api, remote, web, _ = found.values()
    request = api.terms.request
    assert (api.source, api.labels) == (tmp_path / "api", {"team": "web", "trial": "2"})
    assert (request.network, request.extras, request.as_of) == (True, ("a", "b"), date(2025, 1, 2))
    assert (request.command, request.limits.memory_bytes) == (("python", "-c", "print(1)"), 1024**3)
    assert [one.terms.request.limits.seconds for one in (api, remote, web)] == [30, 30, 5]
    assert [one.terms.policy.strict for one in (api, remote)] == [False, True]
    assert not remote.terms.request.network
    assert "hush" not in repr(remote)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ('path = "a"\nnetwrok = true', "unknown setting `netwrok`"),
        ('path = "a"\nnetwork = "no"', "must be true or false"),
        ('path = "a"\ntimeout = -1', "seconds above 0"),
        ('path = "a"\nlabels = 3', "`labels` must be a table"),
        ('path = "a"\n[[project]]\npath = "a/"', "a is given twice"),
        ('url = "ext::true"', "not a git URL"),
        ('name = "a"', "give either"),
        ("path = ", "not valid TOML"),
    ],
)
def test_a_wrong_list_is_refused_before_anything_is_stored(tmp_path, store, table, complaint):
    write_project(tmp_path, {"list.toml": f"[[project]]\n{table}\n"})
    code, _, errors = call("batch", "--list", tmp_path / "list.toml", "--store", store)
    assert (code, complaint in errors, store.exists()) == (2, True, False), errors


def test_a_file_that_a_glob_caught_is_never_taken_for_a_list(tmp_path):
    write_project(tmp_path, {"list.toml": '[[project]]\npath = "."\nnetwork = true\n'})
    with pytest.raises(InputError, match="is a file"):
        targets_of(tmp_path / "list.toml")
