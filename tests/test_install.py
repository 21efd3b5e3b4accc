"""Installed outside the checkout, as users get it."""

import shutil
import subprocess
import sys

import pytest
from cases import REPOSITORY
from uv import find_uv_bin

pytestmark = pytest.mark.room


def call(*argv, cwd):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the work tree's files, so that uncommitted changes are tested too."""
    clone = tmp_path / "clone"
    for name in call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=REPOSITORY).split("\0"):
        if (REPOSITORY / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, clone / name)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m start"):
        call("git", *command.split(), cwd=clone)
    return clone


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_run_works_from(source, clone, tmp_path):
    uv, requirement = find_uv_bin(), f"git+file://{clone}"
    if source == "wheel":
        call(uv, "build", "--out-dir", tmp_path, cwd=clone)
        [requirement] = tmp_path.glob("*.whl")
    call(uv, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    call(uv, "pip", "install", "--python", "venv", requirement, cwd=tmp_path)
    example = shutil.move(clone / "fixtures/examples/honest", tmp_path)
    shutil.rmtree(clone)

    assert "manifest right  run: ok" in call(tmp_path / "venv/bin/depgap", "run", example, cwd=tmp_path)
