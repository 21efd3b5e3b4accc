"""A worker is told from a hang by its trace. The clock is the test's own."""

import pytest

from depgap.tracer.trace.workers import WorkerWatch

SCHEDULER = '["ask","node-cron","/project/node_modules/node-cron/src/node-cron.js","/project/a.js","1"]\n'
NOT_THERE = '7 openat(AT_FDCWD, "/project/node_modules/bull/a.js", O_RDONLY) = -1 ENOENT (No such file)\n'
WATCH = '7 inotify_add_watch(3<anon_inode:inotify>, "/project/in", IN_MODIFY) = 1\n'


def opened(path):
    return f'7 openat(AT_FDCWD, "{path}", O_RDONLY) = 3<{path}>\n'


def follow(tmp_path, first, each_second=lambda second: {}, is_busy=False):
    """The second at which it was stopped, if within 30, and what kept it up."""
    (trace := tmp_path / "trace").mkdir()
    files = {"hook": trace / "hook", "strace": trace / "strace", "output": tmp_path / "log"}
    files["output"].touch()
    watch = WorkerWatch(trace, files["output"], iter(range(30)).__next__)
    for second in range(30):
        for name, text in (each_second(second) if second else first).items():
            with files[name].open("a") as file:
                file.write(text)
        if watch.look(is_busy):
            return second, watch.standing_work
    return None, watch.standing_work


@pytest.mark.parametrize(
    ("first", "work"), [({"hook": SCHEDULER}, "with a scheduler"), ({"strace": WATCH}, "with a file watcher")]
)
def test_a_quiet_worker_need_not_wait_for_the_limit(first, work, tmp_path):
    second, found = follow(tmp_path, first)
    assert (second in (8, 9), found) == (True, work)


def test_a_worker_that_still_prints_is_followed_to_the_limit(tmp_path):
    assert follow(tmp_path, {"hook": SCHEDULER}, lambda _: {"output": "job\n"}) == (None, "with a scheduler")


def test_a_monitor_reads_the_same_file_and_reports_each_time(tmp_path):
    def report(second):
        return {} if second % 5 else {"strace": opened("/proc/meminfo"), "output": "3% used\n"}

    assert follow(tmp_path, {}, report) == (None, "and repeats its work")


@pytest.mark.parametrize(
    "each_second",
    [
        lambda second: {},
        lambda second: {"output": "waiting\n", "strace": NOT_THERE},
        lambda second: {"strace": opened("/project/lock")},
        lambda second: {"output": "next\n", "strace": opened(f"/project/{second}.csv")},
    ],
    ids=["sleeps", "waits aloud", "polls in silence", "is not done yet"],
)
def test_other_programs_that_stay_up_are_no_workers(each_second, tmp_path):
    assert follow(tmp_path, {}, each_second) == (None, "")


def test_a_busy_program_is_no_worker_whatever_it_has_loaded(tmp_path):
    assert follow(tmp_path, {"hook": SCHEDULER}, is_busy=True) == (None, "")
