import os

import pytest

from depgap.tracer.cache import Cache
from depgap.tracer.rooms.choose import diagnose, open_room
from depgap.tracer.rooms.step import RoomError


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


@pytest.fixture
def refusing_bwrap(monkeypatch, tmp_path):
    """Fails as bubblewrap does under Ubuntu's AppArmor policy."""
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)


def test_bubblewrap_is_the_default_and_docker_the_fallback(room_name, request):
    if room_name == "docker":
        request.getfixturevalue("refusing_bwrap")
    assert open_room(None, Cache.default(), print).name == room_name


@pytest.mark.usefixtures("no_engine", "refusing_bwrap")
def test_with_no_room_both_causes_and_remedies_are_named(tmp_path):
    with pytest.raises(RoomError, match=r"no room is available: .*uid map.*does not answer") as caught:
        open_room(None, Cache(tmp_path), print)
    assert "AppArmor" in caught.value.remedy
    assert "DOCKER_HOST" in caught.value.remedy


@pytest.mark.usefixtures("no_engine")
def test_a_room_that_was_asked_for_is_never_swapped(tmp_path):
    with pytest.raises(RoomError, match=r"^the Docker engine at .* does not answer"):
        open_room("docker", Cache(tmp_path), print)


@pytest.mark.usefixtures("no_engine")
def test_a_bare_machine_is_told_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    remedies = {probe.name: probe.remedy for probe in diagnose() if probe.required and not probe.works}
    assert remedies["bubblewrap"] == "sudo apt-get install bubblewrap"
    assert remedies["mmdebstrap"].startswith("sudo apt-get install mmdebstrap")


def test_a_working_room_is_diagnosed_as_such(room_name):
    works = {probe.name: probe.works for probe in diagnose()}
    assert works["bubblewrap" if room_name == "bubblewrap" else "Docker engine"]
