import socket

import pytest

from depgap.tracer.cache import Cache
from depgap.tracer.rooms.step import TOOLCHAIN, NoSuchPackage, RoomError
from depgap.tracer.rooms.toolchains import provide

PYTHON = ("python=3.12",)


@pytest.fixture
def cut_off(monkeypatch):
    """Points the channel at a port that refuses."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        channel = f"http://user:secret@127.0.0.1:{reserved.getsockname()[1]}/channel"
        yield lambda: monkeypatch.setenv("DEPGAP_CONDA_CHANNEL", channel)


def test_python_is_the_version_asked_for_with_nothing_installed(run):
    program = (
        "import importlib.metadata as m, sqlite3, ssl, sys, sysconfig;"
        "print(*sys.version_info[:2], sysconfig.get_config_var('LIBDIR'), list(m.distributions()))"
    )
    assert run(("python", "-c", program), toolchain=PYTHON).output == f"3 12 {TOOLCHAIN}/lib []\n"


def test_the_toolchain_is_read_only(run):
    assert "Read-only file system" in run(("touch", f"{TOOLCHAIN}/new"), toolchain=PYTHON).output


def test_the_standard_library_loads_from_bytecode(run):
    said = run("python -v -c 'import asyncio, json, sysconfig' 2>&1 | grep 'code object from'", toolchain=PYTHON).output
    assert {line.rstrip("'").rpartition(".")[2] for line in said.splitlines()} == {"pyc"}


def test_a_warm_toolchain_needs_no_network(room, cut_off):
    first = provide(PYTHON, Cache.default(), print, room)
    cut_off()
    assert provide(PYTHON, Cache.default(), pytest.fail, room=None) == first


def test_an_unreachable_channel_is_not_blamed_on_the_specs(tmp_path, cut_off):
    cut_off()
    with pytest.raises(RoomError, match="could not install python") as caught:
        provide(PYTHON, Cache(tmp_path), print, room=None)
    assert not isinstance(caught.value, NoSuchPackage)
    assert "secret" not in caught.value.message


@pytest.mark.room
@pytest.mark.parametrize(
    ("specs", "blamed"),
    [
        (("zlib", "python=1.99"), ("python=1.99",)),
        (("python=3.11", "python=3.12"), ("python=3.11", "python=3.12")),
    ],
)
def test_unsolvable_specs_are_named(specs, blamed):
    with pytest.raises(NoSuchPackage) as caught:
        provide(specs, Cache.default(), print, room=None)
    assert caught.value.names == blamed


@pytest.mark.parametrize("spec", ["", "python=>=", "other::zlib", "zlib[channel=other]", "/tmp/a-1-0.conda"])
def test_a_spec_cannot_name_another_source(tmp_path, cut_off, spec):
    cut_off()
    with pytest.raises(NoSuchPackage) as caught:
        provide((spec,), Cache(tmp_path), print, room=None)
    assert caught.value.names == (spec,)


def test_too_large_a_toolchain_is_refused_before_its_download(monkeypatch):
    monkeypatch.setattr("depgap.tracer.rooms.toolchains.MOST_ADDED_BYTES", 1000)
    with pytest.raises(RoomError, match="above the limit"):
        provide(["zlib"], Cache.default(), print, room=None)
