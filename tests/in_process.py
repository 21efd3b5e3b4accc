"""The command called in the test's own process, for tests that are not about the process itself."""

import gc
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from depgap.tracer.cli.main import main


class Done(NamedTuple):
    returncode: int
    stdout: str
    stderr: str


def call(*args):
    out, errors = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    try:
        with redirect_stdout(out), redirect_stderr(errors):
            code = main(list(map(str, args)))
    except SystemExit as refusal:
        code = refusal.code
    finally:  # a command sets this for the rest of its process
        gc.enable()
    return Done(code, out.detach().getvalue().decode(), errors.getvalue())


def checked(root, *args):
    """The first project of `check`'s JSON report."""
    done = call("check", "--format", "json", root, *args)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["projects"][0]
