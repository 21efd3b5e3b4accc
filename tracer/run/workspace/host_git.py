"""Asks git about the audited folder. Its repository is foreign, so none of its settings may start a program."""

import os
import subprocess
from pathlib import Path

_SECONDS = 300
_SETTINGS = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "safe.directory=*")


def ask(folder: Path, *arguments: str, given: str = "", **variables: str) -> str | None:
    """What it printed. None when git is absent or fails."""
    # A git hook that calls depgap sets variables that would aim git at another repository.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "_CONFIG" in name}
    try:
        done = subprocess.run(
            ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
            cwd=folder,
            env={**kept, "GIT_ALLOW_PROTOCOL": "none", **variables},  # a partial clone would fetch what it lacks
            input=os.fsencode(given),
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else os.fsdecode(done.stdout)


def object_ids(listing: str | None, column: int) -> dict[str, str]:
    """By path, from the output of `ls-files --stage -z` or `ls-tree -z`."""
    rows = (row.partition("\t") for row in (listing or "").split("\0") if row)
    return {path: fields.split()[column] for fields, _, path in rows}
