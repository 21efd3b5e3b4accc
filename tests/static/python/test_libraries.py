"""What a published library must declare: its host, its framework, its second choice and the programs that it runs."""

import pytest
from cases import write_project
from in_process import checked

PLUG_IN = '[project.entry-points.pytest11]\nkiln = "kiln.hooks"\n'
SPEED_UP = 'optional-dependencies.fast = ["ujson"]\n'
EITHER = "try:\n  import ujson as json\nexcept ImportError:\n  import simplejson as json\n"
RUNS = "import subprocess, sys\ndef tidy():\n  subprocess.run([sys.executable, '-m', '{}'])\n"


def missing(tmp_path, name, more, files):
    manifest = f'''[build-system]
requires = ["hatchling"]
[tool.hatch.build.targets.wheel]
packages = ["kiln"]
[project]
name = "{name}"
version = "1"
classifiers = ["Programming Language :: Python"]
{more}'''
    found = checked(write_project(tmp_path, {"pyproject.toml": manifest, "kiln/__init__.py": ""} | files))["findings"]
    shipped = (one for one in found if one["kind"] == "missing" and "outside shipped code" not in one["message"])
    return [f"{one['severity']} {one['package']}" for one in shipped]


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("pytest-kiln", "import pytest", ["error pytest"]),
        ("pytest-kiln", "", ["warning pytest"]),
        ("kiln", "", []),
    ],
)
def test_only_a_project_that_is_nothing_but_a_plug_in_needs_its_host(name, source, expected, tmp_path):
    assert missing(tmp_path, name, PLUG_IN, {"kiln/hooks.py": source}) == expected


def test_a_part_of_the_host_will_do(tmp_path):
    more = 'dependencies = ["hatchling"]\n[project.entry-points.hatch]\nkiln = "kiln.hooks"'
    assert missing(tmp_path, "hatch-kiln", more, {"kiln/hooks.py": "import hatchling"}) == []


@pytest.mark.parametrize(
    ("name", "member", "expected"),
    [
        ("flask-kiln", "flask-login", ["error flask"]),
        ("flask-kiln", "flask", []),
        ("kiln", "flask-login", ["warning flask"]),
    ],
)
def test_an_add_on_cannot_have_its_framework_by_chance(name, member, expected, tmp_path):
    more = f'optional-dependencies.users = ["{member}"]'
    assert missing(tmp_path, name, more, {"kiln/views.py": "import flask"}) == expected


@pytest.mark.parametrize(("file", "expected"), [("kiln/__init__.py", ["error simplejson"]), ("kiln/export.py", [])])
def test_the_core_needs_its_second_choice_when_only_an_extra_has_the_first(file, expected, tmp_path):
    assert missing(tmp_path, "kiln", SPEED_UP, {file: EITHER}) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (RUNS.format("black"), ["warning black"]),
        ("from runpy import run_module\nrun_module('pip', run_name='__main__')", ["warning pip"]),
        (RUNS.format("venv"), []),
        (RUNS.format("kiln"), []),
        ("# [sys.executable, '-m', 'black']", []),
    ],
)
def test_a_module_that_the_code_runs_is_needed(source, expected, tmp_path):
    assert missing(tmp_path, "kiln", "", {"kiln/tidy.py": source}) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"kiln/a.py": "import beanquery", "stubs/beanquery/__init__.pyi": ""}, ["error beanquery"]),
        ({"kiln/a.py": "import kiln_native", "stubs/kiln_native.pyi": ""}, []),
        ({"kiln/a.py": "from xdg import BaseDirectory"}, ["error pyxdg"]),
        ({"manage.py": "", "release.py": "import yaml", "example/wsgi.py": ""}, []),
        ({"manage.py": "", "shop/views.py": "import yaml", "kiln/wsgi.py": ""}, ["error pyyaml"]),
    ],
)
def test_stubs_members_and_a_manage_py_are_read_for_what_they_are(files, expected, tmp_path):
    assert missing(tmp_path, "kiln", "", files) == expected


def test_a_subclass_leaves_the_backend_to_its_users(tmp_path):
    files = {"kiln/fields.py": "from django.db import models\nclass Portrait(models.ImageField): ..."}
    assert missing(tmp_path, "kiln", 'dependencies = ["django"]', files) == ["warning pillow"]


def test_a_package_below_a_namespace_is_its_core(tmp_path):
    manifest = '[build-system]\nrequires = ["hatchling"]\n[project]\nname = "acme-kiln"\nversion = "1"\n' + SPEED_UP
    files = {"pyproject.toml": manifest, "src/acme/kiln/__init__.py": "import ujson"}
    assert [one["package"] for one in checked(write_project(tmp_path, files))["findings"]] == ["ujson"]


def test_a_published_project_is_a_package_without_a_build_system(tmp_path):
    manifest = '[project]\nname = "kiln"\nversion = "1"\nclassifiers = ["Programming Language :: Python"]\n'
    files = {"pyproject.toml": manifest, "kiln/__init__.py": "", "draw_logo.py": "import yaml"}
    (finding,) = checked(write_project(tmp_path, files))["findings"]
    assert finding["message"].endswith("outside shipped code")


def test_old_samples_among_the_tests_stay_outside_shipped_code(tmp_path):
    sample = "import StringIO, cPickle, commands, httplib, urllib2, xmlrpclib"
    assert missing(tmp_path, "kiln", "", {"tests/sample.py": sample}) == []
