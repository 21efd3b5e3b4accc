"""What a built package lacks, and what an install that succeeded got wrong. The installs are written by hand."""

from types import SimpleNamespace

import pytest
from cases import write_project

from depgap.static.discover import discover, read
from depgap.static.model.project import RuntimeFacts
from depgap.static.node.layout import layout_of
from depgap.static.python.environment import read_environment
from depgap.static.python.manifests.combine import declared
from depgap.tracer.ecosystems.node import packaged as for_node
from depgap.tracer.ecosystems.python.after_install import install_faults
from depgap.tracer.ecosystems.python.packaged import Wheel, is_publishable

METADATA = '[build-system]\nrequires = ["setuptools"]\n[project]\nname = "tides"\nversion = "1"\n'


def job_in(root, files):
    (project,) = discover(write_project(root, files))
    return SimpleNamespace(project=project, analysis=read(project, RuntimeFacts()), copy=root)


@pytest.mark.parametrize(
    ("code", "beside", "lacks"),
    [
        ("from . import ebb", {"tides/ebb.py": ""}, "tides.ebb"),
        ("try:\n    from . import ebb\nexcept ImportError:\n    ebb = None", {"tides/ebb.py": ""}, None),
        ("", {"tides/ports/__init__.py": "", "tides/ports/north/__init__.py": ""}, "tides.ports"),
        ("", {"tides/tests/__init__.py": "", "tides/_vendor/__init__.py": ""}, None),
        ('HERE = Path(__file__).parent\nopen(HERE / "data" / "a.csv")', {"tides/data/a.csv": ""}, "tides/data"),
        ('files("tides").joinpath("a.csv")', {"tides/a.csv": ""}, "tides/a.csv"),
        ('open("settings.ini")', {"tides/settings.ini": ""}, None),
    ],
)
def test_what_a_wheel_lacks(code, beside, lacks, tmp_path):
    job = job_in(tmp_path, {"pyproject.toml": METADATA, "tides/__init__.py": code, **beside})
    owners = SimpleNamespace(own_name="tides", installed={"/venv/site-packages/tides/__init__.py": "tides"})
    messages = [finding.message for finding in Wheel(job, declared(job.project), owners).faults()]
    assert [lacks in message for message in messages] == ([True] if lacks else [])


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ({}, True),
        ({"main.py": "import tides"}, False),
        ({"Dockerfile": "FROM python:3.12\nCOPY . .\nRUN pip install -e ."}, False),
        ({"main.py": "", ".github/workflows/release.yml": "run: uv publish"}, True),
    ],
)
def test_an_application_with_a_pyproject_is_not_publishable(beside, expected, tmp_path):
    job = job_in(tmp_path, {"pyproject.toml": METADATA, "tides/__init__.py": "", **beside})
    assert is_publishable(job, declared(job.project)) is expected


@pytest.mark.parametrize(
    ("code", "lacks"),
    [
        ('module.exports = require("./lib/ebb");', "lib/ebb.js"),
        ('try { require("./lib/ebb") } catch {}', None),
        ('fs.readFileSync(path.join(__dirname, "moons.csv"));', "moons.csv"),
        ('fs.readFileSync("moons.csv");', None),
    ],
)
def test_what_a_tarball_lacks(code, lacks, tmp_path):
    manifest = '{"name": "tides", "version": "1.0.0", "files": ["index.js"]}'
    job = job_in(tmp_path, {"package.json": manifest, "index.js": code, "lib/ebb.js": "", "moons.csv": ""})
    tarball = for_node._Tarball(job, layout_of(job.project), ["index.js", "package.json"])
    assert [path for path, _ in tarball.lacking(())] == ([lacks] if lacks else [])


@pytest.mark.parametrize(
    ("path", "lacks"),
    [
        ("`pages/${name}.html`", ["pages/neap.html"]),
        ('"pages", name + ".html"', ["pages/neap.html"]),
        ("`pages/${name}.txt`", []),
        ('"pages", "ebb.html"', []),
    ],
)
def test_a_folder_that_is_only_partly_packed(path, lacks, tmp_path):
    pages = dict.fromkeys(("pages/ebb.html", "pages/neap.html", "pages/a.test.html", "pages/notes.csv"), "")
    code = f"fs.readFileSync(path.join(__dirname, {path}));"
    job = job_in(tmp_path, {"package.json": '{"name": "tides", "version": "1.0.0"}', "index.js": code} | pages)
    tarball = for_node._Tarball(job, layout_of(job.project), ["index.js", "package.json", "pages/ebb.html"])
    assert [path for path, _ in tarball.lacking(())] == lacks


@pytest.mark.parametrize(
    ("fields", "expected"),
    [('"main": "index.js"', True), ('"private": true', False), ('"scripts": {"start": "node ."}', False)],
)
def test_which_npm_projects_are_publishable(fields, expected, tmp_path):
    files = {"package.json": f'{{"name": "tides", "version": "1.0.0", {fields}}}', "index.js": "exports.a = 1"}
    assert for_node.is_publishable(layout_of(job_in(tmp_path, files).project)) is expected


def faults_with(tmp_path, listed, code, distributions):
    site = {}
    for name, (metadata, record) in distributions.items():
        site[f"{name}-1.dist-info/METADATA"] = f"Name: {name}\nVersion: 1\n{metadata}"
        site[f"{name}-1.dist-info/RECORD"] = record
    folder = write_project(tmp_path / "site-packages", site)
    installed = SimpleNamespace(venv=SimpleNamespace(folder=folder), packages=read_environment(folder))
    job = job_in(tmp_path / "project", {"requirements.txt": listed, "main.py": code})
    return [(f.rule.code, f.severity, f.detail) for f in install_faults(job.analysis, installed)]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("speedups", []),
        ("empty", []),
        ("speedup", [("DG311", "error", ("aiohttp", "speedup", "speedups"))]),
        ("all", [("DG311", "warning", ("aiohttp", "all", None))]),
    ],
)
def test_an_extra_that_does_not_exist(extra, expected, tmp_path):
    metadata = 'Provides-Extra: speedups\nProvides-Extra: empty\nRequires-Dist: aiodns; extra == "speedups"\n'
    assert faults_with(tmp_path, f"aiohttp[{extra}]", "import aiohttp", {"aiohttp": (metadata, "")}) == expected


@pytest.mark.parametrize(
    ("first", "second", "module", "digest", "severities"),
    [
        ("fpdf", "fpdf2", "fpdf", "b", ["error"]),
        ("fpdf", "fpdf2", "fpdf", "a", []),
        ("psycopg2", "psycopg2-binary", "psycopg2", "b", ["warning"]),
    ],
)
def test_two_packages_that_write_one_file(first, second, module, digest, severities, tmp_path):
    records = {first: ("", f"{module}/__init__.py,a,1"), second: ("", f"{module}/__init__.py,{digest},1")}
    found = faults_with(tmp_path, f"{first}\n{second}", f"import {module}", records)
    assert [severity for _, severity, _ in found] == severities
