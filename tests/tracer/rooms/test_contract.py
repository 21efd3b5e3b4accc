"""What a step sees and what comes back, in both rooms."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from depgap.tracer.rooms import seccomp
from depgap.tracer.rooms.redactor import Redactor
from depgap.tracer.rooms.step import HOME, SYSTEM_PATH, Limits, Mount, RoomError, Step


@pytest.mark.parametrize(
    ("argv", "status"),
    [
        (("true",), 0),
        (("false",), 1),
        (("sh", "-c", "exit 125"), 125),
        (("sh", "-c", "kill -SEGV $$"), 139),
        (("sh", "-c", "kill -KILL $$"), 137),
        (("no-such-program",), 127),
        (("/etc/passwd",), 126),
    ],
)
def test_status(run, argv, status):
    result = run(argv)
    assert (result.ending, result.status) == ("exited", status)


def test_both_streams_reach_the_log_in_order_and_stdin_is_at_its_end(run, tmp_path):
    result = run(r"echo one; echo two >&2; cat; echo three >/dev/stderr; printf '\377'")
    assert result.output == "one\ntwo\nthree\n\ufffd"
    assert (tmp_path / "step.log").read_bytes() == b"one\ntwo\nthree\n\xff"


def test_long_output_is_whole_in_the_log_and_its_end_in_the_result(run, tmp_path):
    result = run("seq 300000")
    assert result.output.endswith("\n300000\n")
    assert not result.output.startswith("1\n2\n")
    assert (tmp_path / "step.log").read_text().split() == [str(n) for n in range(1, 300001)]


def test_arguments_arrive_unchanged(run):
    assert run(("printf", "[%s]", "", "a b", "$HOME", "é\n", "--")).output == "[][a b][$HOME][é\n][--]"


def test_the_environment_is_only_the_rooms_and_the_steps(run, monkeypatch):
    monkeypatch.setenv("PLANTED", "on-the-host")
    seen = run(("env",), environment={"LANG": "C", "GIVEN": "a=b"}).output.splitlines()
    assert sorted(seen) == ["GIVEN=a=b", f"HOME={HOME}", "LANG=C", f"PATH={SYSTEM_PATH}"]
    assert "on-the-host" not in run("cat /proc/*/environ /proc/*/cmdline").output


def test_host_files_are_out_of_sight_even_through_a_link(run, folder, tmp_path):
    (tmp_path / "planted").write_text("on-the-host")
    (folder / "link").symlink_to(tmp_path / "planted")
    result = run(f"cat {tmp_path}/planted /data/link", mounts=(Mount(folder, "/data"),))
    assert result.output.count("No such file") == 2


def test_the_base_has_no_language_and_no_compiler(run):
    assert (
        run("for name in python3 node java cc make git strace; do command -v $name; done").output == "/usr/bin/strace\n"
    )


@pytest.mark.parametrize("path", ["/new", "/usr/bin/new", "/etc/passwd", "/opt/new", "/data/new"])
def test_the_root_and_plain_mounts_are_read_only(run, folder, path):
    result = run(("touch", path), mounts=(Mount(folder, "/data"),))
    assert "Read-only file system" in result.output


def test_kernel_settings_are_not_writable(run):
    assert run("find /proc/sys* /proc/irq /sys -type f -writable -print 2>/dev/null").output == ""


def test_private_folders_are_writable_executable_and_fresh(run):
    script = "for d in /tmp /var/tmp /dev/shm $HOME; do ls -A $d; cp /bin/true $d/left && $d/left || exit; done"
    assert [(result.status, result.output) for result in (run(script), run(script))] == [(0, ""), (0, "")]


@pytest.mark.parametrize("target", ["/data/project", "/trace", "/usr/local/new/deep", "/lib/new", "/tmp/a/b", HOME])
def test_a_mount_goes_anywhere_and_its_files_are_the_callers(run, folder, target):
    assert run("mkdir made; echo text >made/file", cwd=target, mounts=(Mount(folder, target, writable=True),)).succeeded
    written = folder / "made/file"
    assert (written.read_text(), written.stat().st_uid) == ("text\n", os.geteuid())


def test_a_single_file_can_be_mounted(run, folder):
    (folder / "tool").write_text("#!/bin/sh\necho mounted")
    (folder / "tool").chmod(0o755)
    assert run(("/opt/depgap/tool",), mounts=(Mount(folder / "tool", "/opt/depgap/tool"),)).output == "mounted\n"


def test_the_user_and_the_local_names_resolve(run):
    result = run(
        'getent passwd "$(id -u)" | cut -d: -f6; id -gn && getent hosts localhost && getent hosts "$(hostname)"'
    )
    assert result.succeeded
    assert result.output.startswith(f"{HOME}\n")


def test_a_step_has_no_privileges(run):
    status = dict(
        line.split(":\t") for line in run("grep -E '^(Cap|NoNewPrivs)' /proc/self/status").output.splitlines()
    )
    assert status.pop("NoNewPrivs") == "1"
    assert {int(value, 16) for value in status.values()} == {0}


def test_what_no_namespace_divides_is_filtered_out(run):
    # The id of the session's key ring is asked for, and a socket of the virtual machine's family is only made.
    program = f"syscall({seccomp.number('keyctl')}, 0, -3, 0); print $! + 0; socket(S, 40, 1, 0); print ' ', $! + 0"
    assert run(("perl", "-e", program)).output == f"{errno.ENOSYS} {errno.EAFNOSUPPORT}"


def test_a_step_is_in_a_session_of_its_own(run):
    # A session that began outside the room's process namespace shows as 0.
    assert run("cut -d' ' -f6 /proc/self/stat").output == "1\n"


def test_a_step_cannot_stop_the_supervisor_or_speak_for_it(run):
    result = run("kill -KILL 1; kill -STOP 1; echo exited 0 >/proc/1/fd/2; sleep 0.3; exit 7")
    assert result.status == 7
    assert "Permission denied" in result.output


def test_strace_works(run):
    result = run(("strace", "-f", "--seccomp-bpf", "-y", "-e", "trace=openat", "sh", "-c", "cat /etc/hostname"))
    assert result.succeeded
    assert "</etc/hostname>" in result.output


def test_steps_run_side_by_side(room, folder, tmp_path):
    def meet(number):
        script = f"touch {number}; until [ $(ls | wc -l) = 4 ]; do sleep 0.05; done; echo {number}"
        mounts = (Mount(folder, "/data", writable=True),)
        return room.execute(
            Step(("sh", "-c", script), "loopback", Limits(120), tmp_path / f"{number}.log", "/data", mounts)
        )

    with ThreadPoolExecutor(4) as pool:
        assert [result.output for result in pool.map(meet, range(4))] == ["0\n", "1\n", "2\n", "3\n"]


def test_a_room_that_cannot_start_is_an_error_and_no_status(run, folder):
    with pytest.raises(RoomError, match="cannot enter /absent"):
        run("true", cwd="/absent")
    with pytest.raises(RoomError, match="does not exist"):
        run("true", mounts=(Mount(Path("/absent"), "/data"),))
    with pytest.raises(RoomError, match="lies in the mount at /data"):
        run("true", mounts=(Mount(folder, "/data", writable=True), Mount(folder, "/data/inner")))
    with pytest.raises(RoomError, match=r"[Nn]ot a directory"):
        run("true", mounts=(Mount(folder, "/usr/bin/true/beneath"),))
    with pytest.raises(RoomError, match="NUL"):
        run(("echo", "a\0b"))


@pytest.mark.parametrize("name", ["null", "zero", "full", "random", "urandom", "tty"])
def test_a_device_node_is_not_the_hosts_or_not_the_steps_or_read_only(run, name):
    """Any of the three keeps a step from changing the host's node. Nothing here tries to."""
    script = f"stat -c '%d %i %u' /dev/{name}; id -u; findmnt -no VFS-OPTIONS -T /dev/{name} | tail -n 1"
    device, inode, owner, user, options = run(script).output.split()
    on_host = os.stat(f"/dev/{name}")
    is_the_hosts = (int(device), int(inode)) == (on_host.st_dev, on_host.st_ino)
    assert not is_the_hosts or owner != user or "ro" in options.split(",")


def test_secrets_are_masked_in_the_log_even_when_they_arrive_in_halves(run, tmp_path):
    script = "printf 'a s3cr'; sleep 0.2; printf 'et-value\\npytest test\\ns3cret-value'"
    result = run(script, redactor=Redactor(["s3cret-value", "test"]))
    assert result.output == (tmp_path / "step.log").read_text() == "a ****\npytest ****\n****"


def test_a_log_holds_nothing_that_controls_a_terminal(run, tmp_path):
    run(r"printf '\033[31mred\033[0m \033]0;title\007 \302\233'")
    assert (tmp_path / "step.log").read_text() == r"red \x1b]0;title\x07 \x9b"
