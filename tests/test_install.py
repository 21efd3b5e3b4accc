"""Installed outside the checkout, as users get it."""

import shutil
import subprocess
import sys

import pytest
from cases import clone_work_tree
from uv import find_uv_bin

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
