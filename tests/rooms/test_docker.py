"""What only the Docker room has: an engine with settings of its own, and two ways to get an image."""

import json
import os

import pytest

from depgap.tracer.cache import Cache
from depgap.tracer.rooms.docker import DockerRoom
from depgap.tracer.rooms.docker_engine import Engine
from depgap.tracer.rooms.docker_images import DockerImages
from depgap.tracer.rooms.step import Limits, NoSuchPackage, Step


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
        api.tag(DockerImages(engine, Cache.default(), print).provide(()), base)
    monkeypatch.setenv("DEPGAP_BASE_IMAGE", base)
    said = []
    room = DockerRoom(Cache(tmp_path / "cache"), said.append)
    try:
        result = room.execute(Step(("hello",), "loopback", Limits(120), tmp_path / "log", system_packages=("hello",)))
        with pytest.raises(NoSuchPackage, match=r"named h\.llo"):
            room.system_root(("h.llo",))
        assert result.output == "Hello, world!\n"
        assert said[0] == f"building a Debian trixie image with hello on {base} (once)"
    finally:
        with engine.client() as api:
            api.remove_image(DockerImages(engine, Cache(tmp_path / "cache"), print).provide(("hello",)))
            api.remove_image(base)
