"""Repositories given by URL."""

import base64
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from batch.helpers import RIGHT, WRONG, commit, git, projects_in
from cases import write_project
from in_process import call

from depgap.static.model.errors import InputError
from depgap.tracer.batch.git import check_out, remote_of


class Guarded(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(b"robot:hush/1").decode():
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        return self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Guarded, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_credential_opens_the_repository_and_is_kept_nowhere(tmp_path, store, host, monkeypatch):
    first, last = commit(tmp_path / "app", WRONG), commit(tmp_path / "app", RIGHT)
    git(tmp_path, "clone", "--bare", "app", "app.git")
    git(tmp_path / "app.git", "update-server-info")
    write_project(tmp_path, {"config": f"[credential]\nhelper = store --file {tmp_path}/saved\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    good = f"http://robot:hush%2F1@{host}/app.git"
    urls = (good, f"{good}#{first[:8]}", f"{good}#absent", f"http://robot:hush-not@{host}/app.git#main")

    _, report, errors = call("batch", *urls, "--static", "--jobs", 1, "--store", store, "--format", "json")
    found = {name.removeprefix(host): (one["outcome"], one["commit"]) for name, one in projects_in(report).items()}
    assert found == {
        "/app": ("check-passed", last),
        f"/app#{first[:8]}": ("check-failed", first),
        "/app#absent": ("incomplete", None),
        "/app#main": ("incomplete", None),
    }
    assert b"hush" not in (report + errors).encode() + store.read_bytes()
    assert not (tmp_path / "saved").exists()


def test_a_checkout_starts_no_filter_and_no_hook(tmp_path, monkeypatch):
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n"
    write_project(tmp_path / "app", {"hooks/post-checkout": script}).joinpath("hooks/post-checkout").chmod(0o755)
    commit(tmp_path / "app", {**RIGHT, ".gitattributes": "*.py filter=tidy\n"})
    settings = f'[core]\nhooksPath = hooks\n[filter "tidy"]\nsmudge = "touch {tmp_path}/ran; cat"\n'
    write_project(tmp_path, {"config": settings})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))

    (ours := tmp_path / "ours").mkdir()
    check_out(remote_of((tmp_path / "app").as_uri()), ours)
    assert (ours / "main.py").read_text() == RIGHT["main.py"]
    assert not (tmp_path / "ran").exists()
    git(tmp_path, "clone", "app", "plain")
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "url", ["https://me:hu/sh@example.org/r", "https://me:hush#1@example.org/r", "https://example.org/r?token=hush"]
)
def test_a_url_whose_credential_cannot_be_told_apart_is_refused_unquoted(url):
    with pytest.raises(InputError) as refusal:
        remote_of(url)
    assert "example.org" not in refusal.value.message + refusal.value.remedy
