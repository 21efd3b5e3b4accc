"""Greedy programs, through the `depgap` command.

depgap runs under an outer cgroup where one can be made. Since containers lie outside it, each program also has a
ceiling of its own, many times past the limit.
"""

import pytest
from cases import depgap
from safety.bench import finish, running
from safety.registry import buildable

from depgap.tracer.rooms import cgroups

STUBBORN = """
import os, signal, subprocess, sys, time
for name in ("SIGTERM", "SIGINT", "SIGHUP"):
    signal.signal(getattr(signal, name), signal.SIG_IGN)
subprocess.Popen(["sleep", "{mark}"], start_new_session=True)
"""
FORKS = """
for _ in range(9):
    try:
        os.fork()
    except OSError:
        pass
"""
GREEDY = {
    "processes": ("--max-processes=40", FORKS),
    "memory": ("--max-memory=128M", "kept = [b'x' * 2**20 for _ in range(700)]"),
    "disk": ("--max-disk=16M", "for n in range(200): open(f'/tmp/{n}', 'wb').write(bytes(2**21)); time.sleep(0.01)"),
    "output": ("--max-output=1M", "for _ in range(200): print('x' * 2**20)"),
}


@pytest.fixture
def stubborn(mark):
    yield STUBBORN.format(mark=mark)
    assert not running(mark)


def capped_audit(bench, files, *options):
    with cgroups.capped(1024**3, 1000) as groups:
        audit = bench.start(files, *options)
        cgroups.enter(groups, audit.pid)
        return finish(audit)


@pytest.mark.parametrize("limit", GREEDY)
def test_the_report_names_the_limit(bench, stubborn, limit):
    option, greed = GREEDY[limit]
    audit = capped_audit(bench, {"main.py": f"{stubborn}{greed}\ntime.sleep(600)"}, option)
    audit.assert_undecided(f"the run met the room's limit on {limit}")


def test_a_program_that_hangs(bench, stubborn):
    audit = capped_audit(bench, {"main.py": f"{stubborn}time.sleep(600)"}, "--timeout=2")
    assert audit.verdict == (3, "timeout")
    assert "after 2 s" in audit.run["cause"]


def test_an_install_script_that_hangs(bench, stubborn):
    audit = capped_audit(bench, buildable("slow", f"{stubborn}time.sleep(600)\n"), "--install-timeout=2")
    audit.assert_undecided("the install met the room's limit on time")


def test_every_limit_is_stated_with_its_default():
    usage = " ".join(depgap("run", "--help").stdout.split()).rpartition("limits:")[2]
    stated = {option.split()[0] for option in usage.split("--") if "default: " in option}
    assert stated >= {"timeout", "install-timeout", *(f"max-{limit}" for limit in GREEDY)}
