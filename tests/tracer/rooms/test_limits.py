"""Each greedy program here has an end of its own, a few times past the limit, in case the room fails to stop it."""

import pytest

from depgap.tracer.rooms import cgroups
from depgap.tracer.rooms.step import Limits, Mount

MIB = 1024**2


@pytest.fixture(params=["cgroups", "watchdog"])
def enforcement(request, room_name, monkeypatch):
    if request.param == "watchdog":
        if room_name == "docker":
            pytest.skip("the engine makes its own cgroups")
        monkeypatch.setattr(cgroups, "parents", dict)


def test_time_stops_a_program_that_ignores_signals(run, sleepers):
    result = run(f"trap '' TERM INT HUP; setsid {sleepers.command} & echo begun; {sleepers.command}", limits=Limits(2))
    assert (result.ending, result.status, result.output) == ("time", None, "begun\n")
    assert not sleepers.alive()


@pytest.mark.usefixtures("enforcement")
def test_memory(run):
    result = run(
        ("perl", "-e", "push @kept, 'x' x 2**20 for 1..300; sleep 30"), limits=Limits(120, memory_bytes=64 * MIB)
    )
    assert (result.ending, result.status) == ("memory", None)


@pytest.mark.usefixtures("enforcement")
def test_pages_shared_by_forks_count_once(run):
    program = "push @kept, 'x' x 2**20 for 1..40; fork || last for 1..8; sleep 1"
    assert run(("perl", "-e", program), limits=Limits(120, memory_bytes=128 * MIB)).succeeded


def test_address_space_is_not_limited(run):
    assert run("ulimit -v", limits=Limits(120, memory_bytes=64 * MIB)).output == "unlimited\n"


@pytest.mark.usefixtures("enforcement")
def test_processes(run, sleepers):
    result = run(f"for n in $(seq 100); do {sleepers.command} & done", limits=Limits(120, processes=20))
    assert (result.ending, result.status) == ("processes", None)
    assert not sleepers.alive()


@pytest.mark.usefixtures("enforcement")
def test_as_many_processes_as_the_limit_are_allowed(run):
    assert run(("perl", "-e", "fork || last for 1..19; sleep 1"), limits=Limits(120, processes=20)).succeeded


@pytest.mark.parametrize("opening", ["exec >/data/a", "exec >/tmp/a", "exec >/dev/shm/a", "exec >/tmp/a; rm /tmp/a"])
def test_disk(run, folder, opening):
    result = run(
        f"{opening}; for n in $(seq 60); do head -c 2M /dev/zero; sleep 0.05; done",
        limits=Limits(120, disk_bytes=8 * MIB),
        mounts=(Mount(folder, "/data", writable=True),),
    )
    assert (result.ending, result.status) == ("disk", None)


def test_files_that_were_there_or_are_gone_again_do_not_count(run, folder):
    (folder / "old").write_bytes(bytes(16 * MIB))
    run("sleep 0.1")
    result = run(
        "for n in $(seq 6); do head -c 4M /dev/zero >/data/new; sleep 0.15; rm /data/new; sleep 0.15; done",
        limits=Limits(120, disk_bytes=8 * MIB),
        mounts=(Mount(folder, "/data", writable=True),),
    )
    assert result.succeeded


@pytest.mark.parametrize(("size", "ending"), [(MIB, "exited"), (MIB + 1, "output"), (50 * MIB, "output")])
def test_output(run, tmp_path, size, ending):
    assert run(f"head -c {size} /dev/zero", limits=Limits(120, output_bytes=MIB)).ending == ending
    assert (tmp_path / "step.log").stat().st_size == MIB
