"""The Debian packages that a failed build from source is said to need."""

import pytest
from cases import write_project

from depgap.static.debian import contents
from depgap.static.discover import discover, read
from depgap.static.knowledge.tables import Lookup
from depgap.static.model.findings import FailedBuild
from depgap.tracer.ecosystems.python.install_errors import explain
from depgap.tracer.rooms.step import StepResult

COMPILERS = ("build-essential", "pkgconf")


def failed(tmp_path, package, said, apt=""):
    root = write_project(tmp_path, {"requirements.txt": f"{package}\n", "main.py": "", "apt.txt": apt})
    output = f"Collecting {package}\n  error: subprocess-exited-with-error\n      {said}\n"
    [finding] = explain(StepResult("exited", 1, output, 1), read(discover(root)[0]), None, ()).findings
    return finding


@pytest.mark.parametrize(
    ("package", "said", "needed"),
    [
        ("pycairo", "it says nothing of use", "libcairo2-dev"),
        ("sounds", "a.c:1:10: fatal error: sndfile.h: No such file or directory", "libsndfile1-dev"),
        ("queries", "Error: pg_config executable not found.", "libpq-dev"),
        ("drawing", 'meson.build:3: ERROR: Dependency "cairo" not found, tried pkgconfig', "libcairo2-dev"),
        ("drawing", "Package 'cairo', required by 'virtual:world', not found", "libcairo2-dev"),
        ("packing", "/usr/bin/ld: cannot find -lsnappy: No such file or directory", "libsnappy-dev"),
        ("wrapped", "error: command 'swig' failed: No such file or directory", "swig"),
    ],
)
def test_they_come_from_the_table_or_from_the_error(package, said, needed, tmp_path):
    finding = failed(tmp_path, package, said)
    assert finding.detail == FailedBuild((needed, *COMPILERS))
    assert needed in finding.message


@pytest.mark.parametrize("said", ["Error: pg_config executable not found.", "a.c:1:1: fatal error: longintrepr.h: No"])
def test_what_is_declared_or_is_not_debians_is_not_named(said, tmp_path):
    assert failed(tmp_path, "psycopg2", said, "libpq-dev\n").detail == FailedBuild()


@pytest.mark.parametrize(
    "said",
    ["error: PyObjC requires macOS to build", "ValueError: Unable to determine if this system is a Raspberry Pi"],
)
def test_nothing_is_worth_trying_for_another_systems_package(said, tmp_path):
    assert failed(tmp_path, "bindings", said).detail is None


def test_bindings_are_held_to_debians_library(tmp_path):
    said = "Exception: Python bindings of GDAL 3.12.1 require at least libgdal 3.12.1, but 3.10.3 was found"
    assert failed(tmp_path, "gdal", said, "libgdal-dev\n").detail == FailedBuild((), "3.11")


@pytest.mark.parametrize("file", ["python/builds", "node/builds"])
def test_debian_has_every_package_of_the_tables(file):
    names = {name for row in Lookup(file, "debian-build-packages").values() for name in row}
    assert [name for name in names if not contents.is_package(name)] == []
