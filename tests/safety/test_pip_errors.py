"""Real pip's words for an index that fails. A build step cannot reach loopback, so pip runs on the host here."""

import os
import subprocess
import sys

import pytest

from depgap.tracer.ecosystems.python import install_errors
from depgap.tracer.rooms.step import StepResult


@pytest.mark.parametrize(
    ("fault", "has_password", "is_the_indexs"), [(None, True, False), ("5xx", True, True), (None, False, True)]
)
def test_an_absent_package_is_told_from_an_index_that_fails(registry, fault, has_password, is_the_indexs):
    registry.fault = fault
    options = ["-vv", "--dry-run", "--no-input", "--retries=0", "--no-cache-dir", "--disable-pip-version-check"]
    done = subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, "absent"],
        env={
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": registry.url_with_password if has_password else registry.url,
        },
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    result = StepResult("exited", done.returncode, done.stdout, 0)
    assert install_errors.found_no_version(result)
    assert install_errors.missed_an_index(result) == is_the_indexs
