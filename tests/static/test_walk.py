"""Which files a tree holds."""

import os
import subprocess

import pytest
from cases import write_project

from depgap.static.walk import walk


def git(root, *args):
    subprocess.run(["git", "-C", root, *args], check=True, capture_output=True)


def test_gitignore_is_respected_outside_git(tmp_path):
    write_project(tmp_path, {".gitignore": "out/\n*.log\n", "out/a.py": "", "a.log": "", "a.py": "", ".flake8": ""})
    assert walk(tmp_path).files == (".flake8", ".gitignore", "a.py")


def test_a_source_distribution_keeps_its_generated_files(tmp_path):
    write_project(tmp_path, {"PKG-INFO": "", ".gitignore": "_version.py\n", "_version.py": ""})
    assert "_version.py" in walk(tmp_path).files


def test_environments_are_never_entered(tmp_path):
    foreign = ["py/pyvenv.cfg", "py/bin/a.py", "c/conda-meta/history", "x/site-packages/a.py", "node_modules/a/a.py"]
    write_project(tmp_path, dict.fromkeys([*foreign, "venv/mine.py"], ""))
    assert walk(tmp_path).files == ("venv/mine.py",)


@pytest.mark.parametrize(
    ("index_version", "hash_name"), [("2", "sha1"), ("3", "sha1"), ("4", "sha1"), ("2", "sha256"), ("4", "sha256")]
)
def test_tracked_files_are_kept_although_ignored(tmp_path, index_version, hash_name):
    tracked = ["app/.env", "app/gen/" + "long" * 40 + ".py", "app/gen/é.py", "app/z.py"]
    others = ["app/gen/untracked.py", "app/.env.local", "app/deleted.py", "app/later.py"]
    write_project(tmp_path, {".gitignore": "gen/\n"} | dict.fromkeys(tracked + others, ""))
    git(tmp_path, "init", f"--object-format={hash_name}")
    git(tmp_path, "add", "--force", *tracked, "app/deleted.py")
    if index_version != "2":
        git(tmp_path, "add", "--intent-to-add", "app/later.py")  # an entry with extended flags
    git(tmp_path, "update-index", "--index-version", index_version)
    (tmp_path / "app/deleted.py").unlink()

    expected = sorted([*tracked, "app/later.py"])
    assert walk(tmp_path).files == (".gitignore", *expected)
    assert walk(tmp_path / "app").files == tuple(path.removeprefix("app/") for path in expected)


def test_a_folder_that_its_repository_ignores_is_still_listed(tmp_path):
    write_project(tmp_path, {".gitignore": "*\n", "download/a.py": ""})
    git(tmp_path, "init")
    assert walk(tmp_path / "download").files == ("a.py",)


def test_a_damaged_index_only_loses_the_tracked_files(tmp_path):
    write_project(tmp_path, {".git/index": "DIRC\0\0\0\2\0\0\0\7", "a.py": ""})
    assert walk(tmp_path).files == ("a.py",)


def test_links_are_sorted_by_where_they_lead(tmp_path):
    write_project(tmp_path, {"outside.py": "", "project/a.py": ""})
    root = tmp_path / "project"
    links = {"same.py": "a.py", "again": ".", "out.py": "../outside.py", "up": "..", "loop": "loop", "gone": "nothing"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.py")
    tree = walk(root)
    assert tree.files == ("a.py", "same.py")
    assert tree.folder_links == ("again",)
    assert tree.unfollowed == ("gone", "loop", "out.py", "up")


def test_a_name_that_cannot_be_listed_costs_only_that_file(tmp_path):
    write_project(tmp_path, dict.fromkeys(["a.py", os.fsdecode(b"caf\xe9.py"), "z.py"], ""))
    tree = walk(tmp_path)
    assert tree.files == ("a.py", "z.py")
    assert [gap.reason for gap in tree.skipped] == ["a file's name is not UTF-8"]


def test_an_environment_made_in_the_root_itself(tmp_path):
    write_project(tmp_path, dict.fromkeys(["pyvenv.cfg", "bin/pip", "app/bin/run.py"], ""))
    assert walk(tmp_path).files == ("app/bin/run.py",)


def test_a_link_that_git_saved_as_a_plain_file_is_named_and_not_read(tmp_path):
    write_project(tmp_path, {"shared/util.py": "", "app/main.py": ""})
    (tmp_path / "app/shared").symlink_to("../shared")
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    (tmp_path / "app/shared").unlink()
    git(tmp_path, "-c", "core.symlinks=false", "checkout-index", "--all", "--force")
    tree = walk(tmp_path)
    assert tree.files == ("app/main.py", "shared/util.py")
    assert [(place.path, "core.symlinks" in place.reason) for place in tree.skipped] == [("app/shared", True)]
