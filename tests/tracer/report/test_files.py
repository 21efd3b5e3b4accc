"""A report's file is replaced whole or not at all, and a stream is only written to."""

import os
import resource
import subprocess

import pytest
from cases import DEPGAP

from depgap.tracer.cli import files
from depgap.tracer.cli.files import write_file


@pytest.mark.parametrize("option", ["--output={}", "--also=sarif={}"])
def test_a_failed_write_leaves_the_old_report(repository, tmp_path, option):
    (folder := tmp_path / "reports").mkdir()
    (old := folder / "report.json").write_text("last night")
    done = subprocess.run(
        [DEPGAP, "check", repository, option.format(old)],
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},  # the limit would leave truncated .pyc files behind
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (done.returncode, "cannot write" in done.stderr) == (2, True)
    assert (old.read_text(), list(folder.iterdir())) == ("last night", [old])


def test_a_link_and_a_mode_are_kept(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    write_file(link, b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_fifo_gets_the_report(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(fifo, b"report")
        assert (reader.read(), fifo.is_fifo()) == (b"report", True)


def test_a_descriptor_that_leads_to_a_log_is_added_to(tmp_path):
    (log := tmp_path / "log").write_text("before ")
    with log.open("a") as stream:
        (link := tmp_path / "stdout").symlink_to(f"/dev/fd/{stream.fileno()}")
        write_file(link, b"report")
        stream.write(" after")
    assert log.read_text() == "before report after"


@pytest.mark.parametrize("content", [b"new", b"new and longer"])
def test_a_file_whose_folder_is_closed_is_written_in_place(tmp_path, monkeypatch, content):
    def refuse(*_):
        raise PermissionError(13, "")

    monkeypatch.setattr(files, "_replace", refuse)  # modes do not bind root
    (file := tmp_path / "report").write_text("the old")
    write_file(file, content)
    assert file.read_bytes() == content
