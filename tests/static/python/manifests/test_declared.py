"""What the manifests of a project say together, as the installer needs it."""

import pytest
from cases import write_project

from depgap.static.discover import discover
from depgap.static.model.errors import InputError
from depgap.static.model.records import Requirement
from depgap.static.python.manifests.combine import declared

PROJECT = '[project]\nname = "ledger"\ndependencies = ["click"]\n'
SETUP = "from setuptools import setup\n"


@pytest.fixture
def read(tmp_path):
    return lambda files: declared(discover(write_project(tmp_path, {"main.py": ""} | files))[0])


def lines(claims):
    return [(claim.name, claim.scope, str(claim.location)) for claim in claims]


def test_each_claim_has_its_own_line(read):
    text = """\
[project]
name = "ledger"
keywords = ["click"]
dependencies = [
    # "click" is for the command line
    "click",
    "tomli; python_version < \\"3.11\\"",
]
[project.optional-dependencies]
all = ["ledger[cli]"]
cli = ["click"]
tests = [
    "click",
]
"""
    assert lines(read({"pyproject.toml": text}).claims) == [
        ("click", "runtime", "pyproject.toml:6"),
        ("tomli", "runtime", "pyproject.toml:7"),
        ("click", "extra", "pyproject.toml:11"),
        ("click", "dev", "pyproject.toml:13"),
    ]


def test_the_compiled_file_is_installed_and_its_source_is_claimed(read):
    found = read(
        {
            "requirements.in": "flask\n",
            "requirements.txt": "--pre\n-c caps.txt\nflask==3.0 --hash=sha256:0\nclick==8.1  # via flask\n",
            "caps.txt": "click<9\n",
            "requirements-dev.txt": "-r requirements.in\npytest\n",
        }
    )
    assert lines(found.claims) == [
        ("pytest", "dev", "requirements-dev.txt:2"),
        ("flask", "runtime", "requirements.in:1"),
    ]
    assert found.requirement_files == ("requirements.txt",)
    assert [(claim.name, claim.exact) for claim in found.requirement_lines] == [("flask", True), ("click", True)]
    assert [claim.spec for claim in found.constraints] == ["<9"]
    assert found.installer_options == ("--pre", "--hash")


def test_a_conda_file_parts_its_own_entries_from_pips(read):
    found = read({"environment.yml": "dependencies:\n- python=3.10\n- pip\n- numpy=2.1\n- pip:\n  - arrow\n"})
    assert (found.tool, found.python_version, found.conda_specs) == ("conda", "3.10", ("numpy=2.1",))
    assert lines(found.requirement_lines) == [("arrow", "runtime", "environment.yml:6")]


@pytest.mark.parametrize(
    ("lock", "tool", "text"),
    [
        ("uv.lock", "uv", '[[package]]\nname = "a"\nversion = "1"\ndependencies = [{ name = "B", extra = ["x"] }]'),
        (
            "poetry.lock",
            "poetry",
            '[[package]]\nname = "a"\nversion = "1"\n[package.dependencies]\n'
            'B = { version = "*", extras = ["x"] }\nc = { version = "*", optional = true }',
        ),
        (
            "pdm.lock",
            "pdm",
            '[[package]]\nname = "a"\nversion = "1"\ndependencies = ["B[x]>=1"]\n'
            '[[package]]\nname = "a"\nversion = "1"\nextras = ["more"]\ndependencies = ["c"]',
        ),
    ],
)
def test_a_lock_file_gives_the_tool_and_the_graph(read, lock, tool, text):
    found = read({"pyproject.toml": PROJECT, lock: text})
    assert (found.tool, found.lock_file) == (tool, lock)
    assert [(one.name, one.version, one.requires) for one in found.packages] == [
        ("a", "1", (Requirement("b", ("x",)),))
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"Pipfile": "", "Pipfile.lock": '{"_meta": {}, "default": {"a": {"version": "==1"}}}'},
        {"pyproject.toml": PROJECT, "pylock.toml": '[[packages]]\nname = "a"\nversion = "1"'},
    ],
)
def test_a_lock_file_without_edges_leaves_them_unknown(read, files):
    assert [(one.name, one.version, one.requires) for one in read(files).packages] == [("a", "1", None)]


def test_a_broken_lock_file_is_a_warning(read):
    found = read({"pyproject.toml": PROJECT, "uv.lock": "<<<<<<< ours\n"})
    assert (found.tool, [finding.severity for finding in found.findings]) == ("pip", ["warning"])


@pytest.mark.parametrize(
    ("files", "buildable"),
    [
        ({"pyproject.toml": PROJECT}, False),
        ({"pyproject.toml": PROJECT, "src/ledger/__init__.py": ""}, True),
        ({"pyproject.toml": PROJECT + "[build-system]\nrequires = []\n"}, True),
        ({"pyproject.toml": PROJECT + "[build-system]\nrequires = []\n[tool.uv]\npackage = false\n"}, False),
        ({"pyproject.toml": '[tool.poetry]\nname = "ledger"\n[build-system]\nrequires = ["poetry-core"]\n'}, False),
    ],
)
def test_whether_it_can_be_built(read, files, buildable):
    assert read(files).buildable is buildable


@pytest.mark.parametrize(
    "code",
    [
        "with open('lists/a.txt') as file:\n    needs = file.read().splitlines()\nsetup(install_requires=needs)",
        "needs = []\nfor line in open('lists/a.txt'):\n    needs.append(line.strip())\nsetup(install_requires=needs)",
        "def get(name='lists/b.txt'):\n    return list(open(name))\nsetup(install_requires=get('lists/a.txt'))",
        "def main():\n    setup(install_requires='''\n    click  # why\n''')\nif __name__ == '__main__':\n    main()",
        "def needs():\n    return ['click']\nsetup(install_requires=needs(), extras_require={'all': compute()})",
        "options = {}\noptions.update(install_requires=('click',))\nsetup(**options)",
        "setup(extras_require={':python_version > \"3\"': ['click']})",
    ],
)
def test_ways_to_write_a_list_in_setup_py(read, code):
    found = read({"setup.py": SETUP + code, "lists/a.txt": "click\n", "lists/b.txt": "arrow\n"})
    assert found.complete
    assert [(claim.name, claim.scope) for claim in found.claims] == [("click", "runtime")]


@pytest.mark.parametrize(
    "code",
    [
        "setup(install_requires=['click'] + more())",
        "setup(**load())",
        "setup(install_requires=['click'], extras_require=load())",
        "setup(install_requires=[f'ledger-core=={open(\"VERSION.txt\").read()}'])",
    ],
)
def test_computed_lists_are_unknown(read, code):
    found = read({"setup.py": SETUP + code, "VERSION.txt": "1.0"})
    assert not found.complete
    assert [str(finding.locations[0]) for finding in found.findings] == ["setup.py:2"]


@pytest.mark.parametrize(
    ("path", "text", "place"),
    [
        ("requirements.txt", "a\n-r absent.txt", "requirements.txt:2"),
        ("requirements.txt", "a\n--upgrade", "requirements.txt:2"),
        ("pyproject.toml", '[project]\ndependencies = "click"', "pyproject.toml:2"),
        ("pyproject.toml", '[project]\ndependencies = [\n"click >> 1"]', "pyproject.toml:3"),
        ("pyproject.toml", "[tool.poetry.dependencies]\nclick = 8", "pyproject.toml:2"),
        ("setup.cfg", "[options]\nzip_safe = no\nstray", "setup.cfg:3"),
        ("setup.py", SETUP + "setup(name=", "setup.py:2"),
        ("Pipfile", "[packages]\nclick = ", "Pipfile:2"),
        ("environment.yml", "dependencies:\n  numpy: 1", "environment.yml:2"),
        ("one.py", "\n# /// script\n# dependencies = [1]\n# ///\n", "one.py:3"),
    ],
)
def test_a_fault_names_its_line(tmp_path, path, text, place):
    with pytest.raises(InputError, match=place + ":"):
        declared(discover(write_project(tmp_path, {path: text}))[0])


def test_an_include_cannot_quote_an_outside_file(tmp_path):
    write_project(tmp_path, {"private": "not for quoting", "project/requirements.txt": "-r ../private"})
    with pytest.raises(InputError, match="outside the project"):
        declared(discover(tmp_path / "project")[0])


def test_a_long_option_may_be_cut_short_while_it_fits_only_one(read):
    found = read({"requirements.txt": "--extra-index=https://a.example\n--requirem base.list\n", "base.list": "six\n"})
    assert (found.installer_options, found.claims[0].name) == (("--extra-index-url https://a.example",), "six")
    with pytest.raises(InputError, match="--no"):
        read({"requirements.txt": "--no\n"})


def test_of_two_locks_the_manifests_own_tool_has_its_way(read):
    found = read({"pyproject.toml": PROJECT + "[tool.poetry]\n", "uv.lock": "", "poetry.lock": ""})
    assert (found.tool, found.lock_file) == ("poetry", "poetry.lock")


def test_a_member_gets_only_its_own_part_of_the_workspaces_lock(tmp_path):
    entries = {"ledger": '{ name = "click" }', "click": "", "other": '{ name = "six" }', "six": ""}
    lock = "".join(f'[[package]]\nname = "{name}"\ndependencies = [{needs}]\n' for name, needs in entries.items())
    files = {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["*"]\n', "uv.lock": lock, "a/pyproject.toml": PROJECT}
    found = declared(discover(write_project(tmp_path, files))[-1])
    assert (found.lock_file, [package.name for package in found.packages]) == ("uv.lock", ["ledger", "click"])
