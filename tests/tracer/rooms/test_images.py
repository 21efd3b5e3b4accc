import os
import pickle
import subprocess
import sys

import pytest
from safety.bench import package_lists, seed

from depgap.tracer.cache import Cache, holds
from depgap.tracer.rooms import debian, recipe
from depgap.tracer.rooms.choose import open_room
from depgap.tracer.rooms.step import NoSuchPackage, RoomError


def test_system_packages_are_only_in_the_step_that_asks(run):
    assert run(("ip", "-V"), system_packages=("iproute2",)).succeeded
    assert run(("ip", "-V")).status == 127


def test_a_derived_image_shares_what_dpkg_ships_and_leaves_its_parent_alone(room, tmp_path):
    if room.name == "docker":
        pytest.skip("the engine keeps the layers")
    with holds.scope():
        entries = [room.system_root(("iproute2",)), room.system_root(), *package_lists()]
        own = open_room(room.name, Cache(seed(tmp_path / "cache", entries, link=False)), print)
        parent = own.system_root(("iproute2",))
        before = {path: path.read_bytes() for part in ("etc", "var") for path in files_in(parent / part)}
        # It ships a set-group-id program of a group that the namespace lacks.
        image = own.system_root(("iproute2", "libutempter0"))
        assert (image / "usr/bin/ip").samefile(parent / "usr/bin/ip")
        assert {path: path.read_bytes() for path in before} == before
        assert "libutempter0" in (image / "var/lib/dpkg/status").read_text()
        assert not [path for path in files_in(image) if path.stat().st_mode & 0o6000]


def files_in(folder):
    return [path for path in folder.rglob("*") if not path.is_symlink() and path.is_file()]


def test_the_owner_of_a_file_is_found_with_or_without_usr(room):
    found = debian.owners(room.system_root(("iproute2",)), ["/bin/ip", "/usr/bin/strace", "/data/main.py"])
    assert found == {"/bin/ip": "iproute2", "/usr/bin/strace": "strace"}


def test_an_unknown_package_is_named_and_never_read_as_a_pattern(run):
    with pytest.raises(NoSuchPackage) as caught:
        run("true", system_packages=("iproute2", "h.llo"))
    assert caught.value.names == ("h.llo",)


@pytest.mark.parametrize("name", ["", "--help", "a b", "a,b", "strace-", "./local.deb", "Curl", "?essential", "curl\n"])
def test_a_malformed_name_never_reaches_apt(name):
    with pytest.raises(NoSuchPackage) as caught:
        recipe.additions(["g++", name])
    assert pickle.loads(pickle.dumps(caught.value)).names == (name,)


def test_order_repeats_and_base_packages_do_not_make_another_image():
    assert recipe.additions(["make", "git", "tzdata", "make"]) == ("git", "make")


def test_an_unreachable_mirror_is_not_blamed_on_the_package():
    error = recipe.build_failure(("git",), "W: Failed to fetch an index\nE: Unable to locate package git\n")
    assert not isinstance(error, NoSuchPackage)
    assert "mirror" in error.remedy


def test_an_archive_whose_padding_comes_late_is_unpacked(tmp_path, monkeypatch):
    (tmp_path / "greeting").write_text("hello")
    (root := tmp_path / "root").mkdir()
    writer = "tar --create --directory .. greeting; sleep 0.3; head --bytes 7680 /dev/zero"
    monkeypatch.setattr(debian, "_mmdebstrap", lambda: ["sh", "-ec", writer])
    debian._unpack(recipe.SUITE, [], root, ())
    assert (root / "greeting").read_text() == "hello"


@pytest.mark.room
@pytest.mark.skipif(os.geteuid() != 0, reason="only root's unmounting can reach the machine's own mounts")
def test_building_the_base_leaves_shared_mounts_alone(tmp_path):
    """Mounts are shared under systemd. Here they are so only in a namespace of the test's own."""
    build = "from depgap.tracer.cache import Cache; from depgap.tracer.rooms.choose import open_room;"
    build += "open_room('bubblewrap', Cache.default(), print).system_root(())"
    script = 'mount --make-rshared /; grep -c " /sys/" /proc/mounts; "$0" -c "$1" >&2; grep -c " /sys/" /proc/mounts'
    argv = ["unshare", "--mount", "--propagation", "private", "sh", "-ec", script, sys.executable, build]
    before, after = subprocess.check_output(argv, env=os.environ | {"DEPGAP_CACHE_DIR": str(tmp_path)}).split()
    assert before == after


def test_too_large_an_image_is_refused_before_it_is_unpacked(room, monkeypatch):
    monkeypatch.setattr("depgap.tracer.rooms.derive.MOST_ADDED_BYTES", 1000)
    with pytest.raises(RoomError, match="above the limit"):
        room.system_root(("ed",))
