import os
import re
from types import SimpleNamespace

import pytest
from cases import REPOSITORY

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import host, keyring, recipe
from depgap.tracer.rooms.choose import diagnose, open_room
from depgap.tracer.rooms.step import Limits, RoomError, Step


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


@pytest.mark.parametrize(("platform", "name"), [("darwin", "macOS"), ("win32", "Windows")])
def test_another_system_is_told_to_use_the_container(platform, name, monkeypatch, tmp_path):
    monkeypatch.setattr(host, "sys", SimpleNamespace(platform=platform))
    with pytest.raises(RoomError, match=f"needs Linux, and this is {name}"):
        open_room("docker", Cache(tmp_path), print)
    [probe] = diagnose()
    assert (REPOSITORY / re.search(r"images/[\w.]+", probe.remedy)[0]).is_file()


def keys_of(suite, monkeypatch, tmp_path):
    (tmp_path / "keys").mkdir(mode=0o755)
    source = keyring.FOLDER / f"debian-archive-{suite}-automatic.gpg"
    (tmp_path / "keys/debian-archive-keyring.gpg").write_bytes(source.read_bytes() if source.exists() else b"")
    monkeypatch.setattr(keyring, "FOLDER", tmp_path / "keys")


@pytest.mark.room
@pytest.mark.usefixtures("no_engine")
def test_keys_as_old_as_ubuntu_22_04s_are_not_called_ok_and_still_give_a_room(monkeypatch, tmp_path):
    keys_of("bullseye", monkeypatch, tmp_path)
    assert not {probe.name: probe.works for probe in diagnose()}["Debian's keys"]
    room = open_room(None, Cache(tmp_path / "cache"), print)
    result = room.execute(Step(("cat", "/etc/os-release"), "loopback", Limits(60), tmp_path / "log"))
    assert recipe.SUITE in result.output


def test_keys_that_lead_nowhere_leave_docker(room_name, monkeypatch, tmp_path):
    keys_of("etch", monkeypatch, tmp_path)
    if room_name == "docker":
        assert open_room(None, Cache(tmp_path / "cache"), print).name == "docker"
    else:
        monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
        with pytest.raises(RoomError, match="keyring is too old"):
            open_room(None, Cache(tmp_path / "cache"), print)


def test_a_working_room_is_diagnosed_as_such(room_name):
    works = {probe.name: probe.works for probe in diagnose()}
    assert works["bubblewrap" if room_name == "bubblewrap" else "Docker engine"]
