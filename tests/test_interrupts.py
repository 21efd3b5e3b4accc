"""An interruption gives one line and exit 130, wherever it lands."""

import subprocess
import sys

import pytest

PROGRAM = """
import signal, sys, time
from depgap.tracer.cli import main

class Finalised:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

def in_a_finaliser(_):
    Finalised()
    time.sleep(60)

def before_a_failing_clean_up(_):
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        raise OSError("the folder has gone")

main._dispatch = globals()[sys.argv[1]]
code = main.main()
signal.raise_signal(signal.SIGINT)
sys.exit(code)
"""


@pytest.mark.parametrize("moment", ["in_a_finaliser", "before_a_failing_clean_up"])
def test_a_signal_at_an_awkward_moment(moment):
    done = subprocess.run([sys.executable, "-c", PROGRAM, moment], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "depgap: interrupted\n")
