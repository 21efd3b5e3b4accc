"""Nothing outlives a step, however it or depgap ends."""

import signal
import subprocess
import sys

import psutil
import pytest
from processes import eventually, is_gone

from depgap.tracer.cache import Cache
from depgap.tracer.rooms.docker_engine import Engine

STEP = """
import pathlib, sys
from depgap.tracer.cache import Cache
from depgap.tracer.rooms.choose import open_room
from depgap.tracer.rooms.step import Limits, Step
name, script, log = sys.argv[1:]
open_room(name, Cache.default(), print).execute(Step(("sh", "-c", script), "outbound", Limits(600), pathlib.Path(log)))
"""
JOB = """
import pathlib, sys
from depgap.tracer.rooms.tether import run_tethered
run_tethered("a job", ["sh", "-c", sys.argv[1]], pathlib.Path("/"))
"""
SIGNALS = pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)


def interrupt(program, arguments, sleepers, ending):
    """Signal a Python program once its two sleepers run, and wait for all that it started to go."""
    # A test run in the background inherits an ignored SIGINT.
    interruptible = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen([sys.executable, "-c", interruptible + program, *arguments]) as depgap:
        try:
            eventually(lambda: depgap.poll() is not None or len(sleepers.alive()) == 2)
            started = psutil.Process(depgap.pid).children(recursive=True) + sleepers.alive()
        finally:
            depgap.send_signal(ending)
    assert depgap.returncode == -ending
    if ending == signal.SIGINT:
        assert not sleepers.alive()
    eventually(lambda: all(map(is_gone, started)))
    return depgap.pid


def test_a_daemon_ends_with_its_step(run, sleepers):
    assert run(f"setsid {sleepers.command} & sleep 0.2").succeeded
    assert not sleepers.alive()


@SIGNALS
def test_a_room_ends_with_depgap(room_name, sleepers, tmp_path, ending):
    script = f"trap '' TERM INT HUP; setsid {sleepers.command} & {sleepers.command}"
    pid = interrupt(STEP, [room_name, script, tmp_path / "log"], sleepers, ending)
    if room_name == "docker":
        with Engine.find().client() as api:
            eventually(lambda: not api.containers(all=True, filters={"name": f"depgap-{pid}-"}))
    with Cache.default().scratch() as scratch:
        eventually(lambda: not list(scratch.parent.glob(f"{pid}-*")))


@SIGNALS
def test_a_build_on_the_host_ends_with_depgap(sleepers, ending):
    interrupt(JOB, [f"{sleepers.command} | {sleepers.command}"], sleepers, ending)
