"""Writes the projects in fixtures/ to disk and runs the installed command on them."""

import json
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


def depgap(*args, **options):
    argv = [DEPGAP, *map(str, args)]
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900, **options)


def audit(command, root, *args, **options):
    """The first project of the JSON report."""
    done = depgap(command, "--format", "json", root, *args, **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["projects"][0]
