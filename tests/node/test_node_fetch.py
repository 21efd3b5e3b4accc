"""The fetch step against a registry of the test's own, on the loopback."""

import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cases import audit, write_project

TOKEN = "token-of-the-test"
PROJECT = {"package.json": '{"dependencies": {"own": "*"}}', "main.js": 'require("own");'}


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.authorizations, self.versions = {}, [], {}

    def publish(self, version, code, **fields):
        manifest = {"name": "own", "version": version, **fields}
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for name, text in {"package.json": json.dumps(manifest), "index.js": code}.items():
                member = tarfile.TarInfo(f"package/{name}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        path = f"/own/-/own-{version}.tgz"
        self.versions[version] = {**manifest, "dist": {"tarball": self.url + path}}
        listing = {"name": "own", "dist-tags": {"latest": version}, "versions": self.versions}
        self.pages |= {path: packed.getvalue(), "/own": json.dumps(listing).encode()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.authorizations.append(self.headers["Authorization"])
        self.send_response(200 if self.path in self.server.pages else 404)
        self.send_header("Cache-Control", "public, max-age=3600")
        self.end_headers()
        self.wfile.write(self.server.pages.get(self.path, b"{}"))

    def log_message(self, *_):
        pass


@pytest.fixture
def servers():
    started = [Registry(), Registry()]
    for server in started:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    yield started
    for server in started:
        server.shutdown()
        server.server_close()


def run(registry, room_name, tmp_path):
    (tmp_path / "npmrc").write_text(f"{registry.url.removeprefix('http:')}/:_authToken={TOKEN}\n")
    kept = {name: value for name, value in os.environ.items() if not name.lower().startswith("npm_config_")}
    environment = {**kept, "npm_config_registry": registry.url, "npm_config_userconfig": str(tmp_path / "npmrc")}
    return audit("run", write_project(tmp_path / "project", PROJECT), "--room", room_name, env=environment)


def test_an_install_script_sees_no_token_and_a_new_release_is_taken_at_once(servers, room_name, tmp_path):
    registry = servers[0]
    show = 'console.log(require("fs").readFileSync(__dirname + "/seen", "utf8"))'
    registry.publish("1.0.0", show, scripts={"postinstall": '(env; cat "$NPM_CONFIG_USERCONFIG") > seen'})
    first = run(registry, room_name, tmp_path)
    assert first["outcome"] == "ok"
    assert f"registry={registry.url}" in first["run"]["output"]
    assert f"Bearer {TOKEN}" in registry.authorizations
    assert TOKEN not in json.dumps(first)

    registry.publish("1.1.0", 'console.log("newer")')
    assert run(registry, room_name, tmp_path)["run"]["output"].strip() == "newer"


def test_a_dependency_cannot_send_the_fetch_to_another_local_server(servers, room_name, tmp_path):
    registry, other = servers
    registry.publish("1.0.0", "", dependencies={"inner": f"{other.url}/inner.tgz"})
    assert run(registry, room_name, tmp_path)["outcome"] == "incomplete"
    assert registry.authorizations
    assert not other.authorizations
