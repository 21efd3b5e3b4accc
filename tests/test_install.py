"""Installed outside the checkout, as users get it."""

import shutil
import subprocess
import sys

import pytest
from cases import audit, clone_work_tree
from uv import find_uv_bin

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import toolchains
from depgap.tracer.rooms.choose import open_room

pytestmark = pytest.mark.room


def call(*argv, cwd):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_run_works_from(source, tmp_path):
    clone = clone_work_tree(tmp_path / "clone")
    uv, requirement = find_uv_bin(), f"git+file://{clone}"
    if source == "wheel":
        call(uv, "build", "--out-dir", tmp_path, cwd=clone)
        [requirement] = tmp_path.glob("*.whl")
    call(uv, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    call(uv, "pip", "install", "--python", "venv", requirement, cwd=tmp_path)
    example = shutil.move(clone / "fixtures/examples/honest", tmp_path)
    shutil.rmtree(clone)

    assert "manifest right  run: ok" in call(tmp_path / "venv/bin/depgap", "run", example, cwd=tmp_path)


def test_its_own_lower_bounds_work(tmp_path):
    clone = clone_work_tree(tmp_path / "clone")
    inner = ["--", "depgap", "check", "--format", "cyclonedx", "."]
    project = audit("run", clone, "--lowest", *inner)
    assert project["outcome"] == "ok", project["run"]
    assert {"rignore", "tomli", "packageurl-python"} <= {package["name"] for package in project["layers"]["runtime"]}


def test_it_installs_without_a_compiler_on_the_newest_python(tmp_path):
    cache = Cache.default()
    python = toolchains.provide(["python>=3.15"], cache, print, open_room(None, cache, print)) / "bin/python"
    clone, uv = clone_work_tree(tmp_path / "clone"), find_uv_bin()
    call(uv, "build", "--wheel", "--out-dir", tmp_path, cwd=clone)
    call(uv, "venv", "--python", python, "venv", cwd=tmp_path)
    call(uv, "pip", "install", "--python", "venv", "--only-binary", ":all:", *tmp_path.glob("*.whl"), cwd=tmp_path)
    call(tmp_path / "venv/bin/depgap", "check", cwd=clone)
