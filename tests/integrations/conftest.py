import shutil
import subprocess

import pytest
from cases import REPOSITORY, write_project


@pytest.fixture
def shop(tmp_path):
    """One package is missing and one is phantom."""
    return write_project(tmp_path / "shop", {"requirements.txt": "tabulate\n", "main.py": "import idna\n"})


@pytest.fixture
def checkout(tmp_path):
    """depgap's work tree as a repository of its own, so that uncommitted changes are tested too."""
    target = tmp_path / "checkout"
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=REPOSITORY, text=True)
    for name in listed.split("\0"):
        if (REPOSITORY / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, target / name)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm start", "tag v0"):
        subprocess.run(["git", *command.split()], cwd=target, check=True)
    return target
