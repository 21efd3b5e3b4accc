"""Writes the projects in fixtures/ to disk and runs the installed command on them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import tomli

REPOSITORY = Path(__file__).parent.parent
DEPGAP = str(Path(sys.executable).with_name("depgap"))


def load_cases(pattern):
    paths = sorted((REPOSITORY / "fixtures").glob(pattern))
    return {f"{path.parent.name}/{path.stem}": tomli.loads(path.read_text(encoding="utf-8")) for path in paths}


def write_project(root, files, encodings=None):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode((encodings or {}).get(name, "utf-8")))
    return root


def clone_work_tree(target):
    """A repository of the work tree's files, tagged v0, so that uncommitted changes are tested too."""
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=REPOSITORY, text=True)
    for name in listed.split("\0"):
        if (REPOSITORY / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, target / name)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm start", "tag v0"):
        subprocess.run(["git", *command.split()], cwd=target, check=True)
    return target


def depgap(*args, **options):
    argv = [DEPGAP, *map(str, args)]
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900, **options)


def audit(command, root, *args, **options):
    """The first project of the JSON report."""
    done = depgap(command, "--format", "json", root, *args, **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["projects"][0]
