"""Runs a long job on the host so that it cannot outlive depgap, even after SIGKILL."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from depgap.tracer.rooms.step import RoomError

JOB_SECONDS = 3600

# Only depgap holds the other end of stdin. SIGTERM lets the job's whole group clear up its temporary files.
_TETHER = """
trap : TERM
exec 3<&0
(read -r _ <&3; kill -TERM 0) &
"$@" </dev/null 3<&-
status=$?
kill $! 2>/dev/null
wait 2>/dev/null
exit $status
"""


def run_tethered(what: str, argv: Sequence[str], cwd: Path) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, "depgap", *argv],
            cwd=cwd,
            env={**os.environ, "LC_ALL": "C.UTF-8"},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as job:
            try:
                job.wait(JOB_SECONDS)
            except subprocess.TimeoutExpired:
                raise RoomError(f"{what} took more than {JOB_SECONDS} s", "check the network and try again") from None
            finally:
                assert job.stdin
                job.stdin.close()
                job.wait()
        output.seek(0)
        return subprocess.CompletedProcess(argv, job.returncode, output.read().decode(errors="replace"))
