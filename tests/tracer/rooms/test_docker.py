"""What only the Docker room has: an engine with settings of its own, and two ways to get an image."""

import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from depgap.tracer.cache import Cache
from depgap.tracer.rooms.docker import DockerRoom
from depgap.tracer.rooms.docker_engine import Engine
from depgap.tracer.rooms.docker_images import image_id
from depgap.tracer.rooms.docker_pruning import remove_orphans
from depgap.tracer.rooms.step import Limits, RoomError, Step


@pytest.fixture(autouse=True)
def only_docker(room_name):
    if room_name != "docker":
        pytest.skip("needs no other room")


def test_the_users_proxy_configuration_is_not_injected(run, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(json.dumps({"proxies": {"default": {"httpProxy": "http://planted"}}}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    assert "planted" not in run("env").output


def test_where_the_engine_has_the_base_images_are_built_on_it(tmp_path, monkeypatch):
    engine = Engine.find()
    base = f"localhost/depgap-test-base:{os.urandom(4).hex()}"
    with engine.client() as api:
        api.tag(image_id(DockerRoom(Cache.default(), print).system_root()), base)
    monkeypatch.setenv("DEPGAP_BASE_IMAGE", base)
    said, cache = [], Cache(tmp_path / "cache")
    room = DockerRoom(cache, said.append)
    try:
        result = room.execute(Step(("hello",), "loopback", Limits(120), tmp_path / "log", system_packages=("hello",)))
        assert result.output == "Hello, world!\n"
        assert said[0] == f"building the Debian trixie base image on {base} (once)"
    finally:
        shutil.rmtree(cache.root / "entries")
        remove_orphans(cache, [engine.address])
        with engine.client() as api:
            api.remove_image(base)


def test_with_no_mmdebstrap_a_registry_that_refuses_is_named_every_time(tmp_path, monkeypatch):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            body = b'{"errors": [{"code": "TOOMANYREQUESTS", "message": "the pull rate limit is reached"}]}'
            self.send_response(200 if self.path == "/v2/" else 429)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        monkeypatch.setenv("DEPGAP_BASE_IMAGE", f"127.0.0.1:{registry.server_port}/debian:slim")
        monkeypatch.setenv("PATH", str(tmp_path))
        for _ in range(2):
            with pytest.raises(RoomError, match=r"could not pull .*rate limit.*needs mmdebstrap"):
                DockerRoom(Cache(tmp_path / "cache"), print).system_root()
        registry.shutdown()


def test_a_tool_that_restores_owners_works(run):
    assert run("cd /tmp; touch a; tar --create --owner=123 --group=123 a | tar --extract").succeeded
