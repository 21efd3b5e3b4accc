"""A real Dask scheduler and two workers on loopback, over TLS."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from batch.helpers import RIGHT, WRONG, commit, git, hanging_pid, outcomes_of, with_accidents
from cases import DEPGAP, write_project
from in_process import call
from processes import eventually

from depgap.static.walk import walk
from depgap.tracer.batch import cluster, parcel
from depgap.tracer.batch.targets import AuditOptions
from depgap.tracer.ecosystems.job import Request

DASK = str(Path(sys.executable).with_name("dask"))


@pytest.fixture
def environment(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    settings = {"COMM__REQUIRE_ENCRYPTION": True, "COMM__TLS__CA_FILE": certificate, "COMM__TIMEOUTS__CONNECT": "180s"}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        settings |= {f"COMM__TLS__{role}__CERT": certificate, f"COMM__TLS__{role}__KEY": key}
    dask = {f"DASK_DISTRIBUTED__{name}": str(value) for name, value in settings.items()}
    return with_accidents(tmp_path / "accidents") | dask | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}


@pytest.fixture
def start(tmp_path, environment):
    with ExitStack() as stack:

        def start(*argv):
            own = {"DEPGAP_CACHE_DIR": str(tmp_path / f"cache-{os.urandom(4).hex()}")}
            process = stack.enter_context(subprocess.Popen(list(map(str, argv)), env=environment | own))
            stack.callback(process.kill)
            return process

        yield start


@pytest.mark.service
def test_every_project_gets_one_result_although_a_worker_is_killed(tmp_path, store, start):
    loopback = ("--host", "127.0.0.1", "--protocol", "tls", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    card = tmp_path / "scheduler.json"
    start(DASK, "scheduler", *loopback, "--port", 0, "--scheduler-file", card)
    workers = [start(DASK, "worker", "--scheduler-file", card, *loopback, "--nthreads", 1, "--no-nanny") for _ in "ab"]
    projects = {
        "a": WRONG,
        "b": {**RIGHT, "hangs.py": ""},
        "c": {**RIGHT, "dies.py": ""},
        "d": RIGHT,
        "e": {"a.py": ""},
    }
    for name, files in projects.items():
        write_project(tmp_path / "tree" / name, files)
    eventually(lambda: card.exists() and card.read_text())
    address = json.loads(card.read_text())["address"]
    assert address.startswith("tls://127.0.0.1")

    batch = start(DEPGAP, "batch", tmp_path / "tree", "--static", "--store", store, "--scheduler", address, "--jobs", 5)
    audit = psutil.Process(hanging_pid(tmp_path / "accidents"))
    (victim,) = [worker for worker in workers if worker.pid == audit.ppid()]
    victim.kill()
    victim.wait()
    (tmp_path / "tree/b").rename(tmp_path / "gone")  # the second try can only use what was sent
    (tmp_path / "accidents/released").touch()

    assert batch.wait(300) == 1
    expected = ["check-failed", "check-passed", "incomplete", "check-passed", "no-manifest"]
    assert outcomes_of(store) == list(zip(projects, expected, strict=True))


def test_a_parcel_holds_what_a_room_would_see_and_no_more(tmp_path):
    home = tmp_path / "app"
    metadata = '[build-system]\nrequires = ["setuptools-scm"]\n[project]\nname = "app"\ndynamic = ["version"]\n'
    commit(home, {"pyproject.toml": metadata, "app.py": "", ".gitignore": "*.dat\n", "tracked.dat": ""})
    git(home, "tag", "v1.2")
    git(home, "remote", "add", "origin", "https://me:hush@example.org/app")
    write_project(home, {".env": "KEY=hush", "ignored.dat": "hush", "../outside": "hush"})
    (home / "inner.py").symlink_to(home / "app.py")
    (home / "outer.py").symlink_to(tmp_path / "outside")

    (tmp_path / "there").mkdir()
    there = parcel.unpack(parcel.pack(home), tmp_path / "there")
    assert (walk(there).files, walk(there).unfollowed) == (walk(home).files, ("outer.py",))
    assert git(there, "describe", "--tags") == "v1.2"
    assert not any(b"hush" in file.read_bytes() for file in there.rglob("*") if file.is_file())


def test_a_tracked_file_that_is_ignored_arrives_without_the_history(tmp_path):
    commit(tmp_path / "app", {**RIGHT, ".gitignore": "*.py\n"})
    (tmp_path / "there").mkdir()
    assert "main.py" in walk(parcel.unpack(parcel.pack(tmp_path / "app"), tmp_path / "there")).files


def test_a_worker_knows_what_a_sparse_checkout_left_out(tmp_path):
    commit(home := tmp_path / "app", {"requirements.txt": "idna\n", "main.py": "", "jobs/mail.py": "import idna\n"})
    git(home, "sparse-checkout", "set", "--cone", "docs")
    [result] = cluster.audit_parcel(cluster._Opaque(parcel.pack(home), AuditOptions()))
    assert (list(result.row.phantom), result.row.exit) == ([], 3)


@pytest.mark.room
def test_a_worker_does_not_blame_a_project_for_a_credential_that_was_not_sent(tmp_path):
    program = "import os\nint(1 if os.path.exists('prod.env') else None)\n"
    home = write_project(tmp_path / "app", {"requirements.txt": "", "main.py": program, "prod.env": ""})
    [result] = cluster.audit_parcel(cluster._Opaque(parcel.pack(home), AuditOptions(Request())))
    assert (result.row.outcome, "prod.env" in result.row.cause) == ("incomplete", True)


def test_without_dask_the_extra_is_named(tmp_path, store, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    project = write_project(tmp_path / "app", RIGHT)
    with socket.create_server(("127.0.0.1", 0)) as ours:
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        code, _, errors = call("batch", project, "--store", store, "--scheduler", address)
    assert (code, "`cluster` extra" in errors, store.exists()) == (2, True, False)
