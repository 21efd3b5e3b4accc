"""Messages, exit codes and the terminal."""

import os
import pty
import subprocess

import pytest
from cases import DEPGAP, REPOSITORY, depgap, write_project
from in_process import call

BROKEN = REPOSITORY / "fixtures/examples/broken"


def on_a_terminal(*args, **environment):
    ours, theirs = pty.openpty()
    subprocess.run([DEPGAP, *args], stdout=theirs, env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment})
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return terminal.read(65536).decode()


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["check", "nowhere"], "nowhere"),
        (["run", "nowhere"], "nowhere"),
        (["check", BROKEN, "--manifest", "absent.txt"], "absent.txt"),
        (["check", BROKEN, "--gate", "-1"], "--gate"),
        (["check", BROKEN, "--output", "nowhere/report.txt"], "nowhere"),
        (["run", BROKEN, "--timeout", "0"], "--timeout"),
        (["run", BROKEN, "--as-of", "yesterday"], "a date"),
        (["why", "no-such-thing", BROKEN], "no-such-thing"),
        (["frobnicate"], "check"),
        ([], "examples:"),
    ],
)
def test_bad_input_names_its_cause(args, named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = call(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr
    assert "Traceback" not in done.stderr


def test_no_room_is_incomplete_and_says_what_to_install(tmp_path):
    nothing = {"PATH": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none", "DEPGAP_CACHE_DIR": str(tmp_path)}
    for args in (["run", REPOSITORY / "fixtures/examples/honest"], ["doctor"]):
        done = depgap(*args, env=nothing)
        assert done.returncode == 3
        assert "bubblewrap" in done.stdout
        assert "Traceback" not in done.stderr


def test_the_gate_tolerates_up_to_its_number_and_strict_fails_warnings(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "", "main.py": "import idna\nimport yaml\n"})
    flags = (["--gate", "1"], ["--gate", "2"], ["--gate", "2", "--strict"])
    assert [call("check", root, *these).returncode for these in flags] == [1, 0, 1]


def test_colour_is_for_terminals_without_no_color():
    assert "\x1b[" in on_a_terminal("check", BROKEN)
    assert "\x1b[" not in on_a_terminal("check", BROKEN, NO_COLOR="1")
    assert "\x1b[" not in depgap("check", BROKEN).stdout


def test_a_file_name_stays_text_on_a_terminal(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "", "\x1b]0;x\x07[blink]a.py": "import idna\n"})
    shown = on_a_terminal("check", root)
    assert "\x1b]" not in shown
    assert r"\x1b]0;x\x07[blink]a.py:1" in shown


def test_why_takes_an_import_name_and_says_who_requires():
    assert "main.py:5  yaml" in call("why", "yaml", BROKEN).stdout
    assert "by flask" in call("why", "Jinja2", BROKEN).stdout


def test_why_lists_every_place_when_asked(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "", **{f"m{n}.py": "import idna\n" for n in range(12)}})
    assert [call("why", "idna", root, *flags).stdout.count(".py:1") for flags in ([], ["-v"])] == [10, 12]


@pytest.mark.room
def test_a_failed_run_shows_its_output_its_log_and_how_to_repeat_it():
    report = depgap("run", BROKEN).stdout
    rows = dict(line.split(None, 1) for line in report.splitlines() if line.startswith(("  log", "  repeat")))
    assert "| ModuleNotFoundError: No module named 'yaml'" in report
    assert rows["repeat"] == f"depgap run {BROKEN}"
    with open(rows["log"]) as log:
        assert "depgap_hook" not in log.read()
    assert len(report.splitlines()) <= 26
