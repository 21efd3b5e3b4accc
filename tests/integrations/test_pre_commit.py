import os
import subprocess
import sys

import pytest
import yaml
from cases import write_project

pytestmark = pytest.mark.room


def test_the_hook_stops_a_commit_until_the_manifest_is_right(checkout, shop, tmp_path):
    def call(*argv):
        environment = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "hooks")}
        return subprocess.run(argv, cwd=shop, env=environment, capture_output=True, text=True, timeout=900)

    def commit():
        call("git", "add", "--all")
        return call("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "work")

    repository = {"repo": checkout.as_uri(), "rev": "v0", "hooks": [{"id": "depgap"}, {"id": "depgap-run"}]}
    write_project(shop, {".pre-commit-config.yaml": yaml.dump({"repos": [repository]})})
    call("git", "init")
    call(sys.executable, "-m", "pre_commit", "install")

    refused = commit()
    assert refused.returncode == 1
    assert "add idna to requirements.txt" in refused.stderr
    write_project(shop, {"requirements.txt": "idna\n", "prices.py": "TAX = 0.2\n"})
    assert commit().returncode == 0
    assert (
        "run: ok" in call(sys.executable, "-m", "pre_commit", "run", "-av", "--hook-stage=manual", "depgap-run").stdout
    )

    (shop / "main.py").unlink()
    assert "remove idna from requirements.txt" in commit().stderr
