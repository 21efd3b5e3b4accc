import os
import subprocess
import sys

import pytest

from depgap.static.discover import discover, read
from depgap.static.model.project import RuntimeFacts
from depgap.static.python import imports, sources
from depgap.tracer.audit import parallel


@pytest.fixture
def three_cores(monkeypatch):
    monkeypatch.setattr(parallel, "_usable_cores", lambda: 3)


def test_results_keep_their_order_across_processes(three_cores):
    found = parallel.parallel_map(lambda number: (number * 2, os.getpid()), range(10))
    assert [double for double, _ in found] == list(range(0, 20, 2))
    children = {pid for _, pid in found} - {os.getpid()}
    assert len(children) == 2
    assert not any(os.path.exists(f"/proc/{pid}") for pid in children)


def test_the_share_of_a_child_that_dies_is_done_again(three_cores):
    parent = os.getpid()
    assert parallel.parallel_map(lambda n: n if os.getpid() == parent else os._exit(9), range(5)) == list(range(5))


def test_an_exception_reaches_the_caller(three_cores):
    with pytest.raises(ZeroDivisionError):
        parallel.parallel_map(lambda number: 1 / number, [1, 0, 2])


def test_it_works_where_nothing_may_fork(three_cores, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert parallel.parallel_map(str, range(4)) == ["0", "1", "2", "3"]


def test_a_caller_with_threads_is_never_forked():
    program = """
import os, threading
from depgap.tracer.audit.parallel import parallel_map
threading.Thread(target=threading.Event().wait, daemon=True).start()
assert set(parallel_map(lambda _: os.getpid(), range(8))) == {os.getpid()}
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_spread_reading_is_the_serial_one(three_cores, monkeypatch, tmp_path):
    monkeypatch.setattr(imports, "_WORTH_FORKING", 0)
    monkeypatch.setattr(sources, "_WORTH_FORKING", 0)
    (tmp_path / "requirements.txt").write_text("idna\n")
    for number, module in enumerate(["six", "toml", "cPickle", "yaml", "rich"]):
        guarded = f"try:\n    import {module}\nexcept ImportError:\n    {'raise' if number % 2 else 'pass'}\n"
        (tmp_path / f"part{number}.py").write_text(f"import os, idna\n{guarded}from numpy import array\n")
    (project,) = discover(tmp_path)
    serial = read(project)
    assert {site.guard for site in serial.imports} == {"none", "raises", "fallback"}
    assert read(project, RuntimeFacts(parallel_map=parallel.parallel_map)) == serial
