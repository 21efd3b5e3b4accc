"""Podman's socket in place of Docker's. `scripts/docker-engine --podman pytest` runs every test that way."""

import os
import subprocess
import sys

import pytest
from cases import REPOSITORY

CHOSEN = (
    "tests/safety/test_containment.py::test_neither_an_install_script_nor_the_program_gets_out[docker]",
    "tests/safety/test_limits.py::test_the_report_names_the_limit[docker-memory]",
    "tests/tracer/rooms/test_cleanup.py::test_a_room_ends_with_depgap[docker-SIGKILL]",
)


@pytest.mark.room
@pytest.mark.skipif(os.geteuid() != 0 and not os.environ.get("CI"), reason="starting Podman's service needs root")
def test_containment_limits_and_clean_up_hold(tmp_path):
    inner = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/inner", *CHOSEN]
    done = subprocess.run(
        ["scripts/docker-engine", "--podman", *inner], cwd=REPOSITORY, capture_output=True, text=True, timeout=1800
    )
    assert f"{len(CHOSEN)} passed" in done.stdout, done.stdout + done.stderr
