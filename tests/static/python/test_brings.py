"""What an extra, a framework or a marker says about a package that is not declared for run time."""

import pytest
from cases import write_project
from in_process import checked

PACKAGE = '[build-system]\nrequires = ["hatchling"]\n[project]\nname = "kiln"\nversion = "1"\n'


def verdicts(tmp_path, files, *flags):
    found = checked(write_project(tmp_path / "project", files), *flags)["findings"]
    return [f"{one['severity']} {one['code']} {one['package']}" for one in found]


def with_extra(extra, members, more=""):
    return {"pyproject.toml": f"{PACKAGE}optional-dependencies.{extra} = {members}\n{more}", "kiln/__init__.py": ""}


@pytest.mark.parametrize(
    ("files", "is_missing"),
    [
        ({"kiln/__init__.py": "import yaml\n"}, True),
        (
            {
                "kiln/__init__.py": "from kiln.a import b\n",
                "kiln/a.py": "from . import b\n",
                "kiln/b.py": "import yaml",
            },
            True,
        ),
        ({"kiln/formats.py": "import yaml\n"}, False),
        ({"kiln/__init__.py": "def load():\n    import yaml\n"}, False),
        (
            {
                "kiln/__init__.py": "try:\n    from . import a\nexcept ImportError:\n    pass\n",
                "kiln/a.py": "import yaml",
            },
            False,
        ),
        ({"kiln/__init__.py": "import json\n", "kiln/json.py": "import yaml\n"}, False),
    ],
)
def test_an_extra_excuses_only_what_the_core_does_not_import(files, is_missing, tmp_path):
    assert verdicts(tmp_path, with_extra("formats", ["pyyaml"]) | files) == ["error DG101 pyyaml"] * is_missing


def test_what_an_extra_brings_by_chance_does_not_excuse_the_core(tmp_path):
    files = with_extra("web", ["flask"]) | {"kiln/__init__.py": "import jinja2\n"}
    assert verdicts(tmp_path, files) == ["error DG101 jinja2"]


@pytest.mark.parametrize(("extra", "expected"), [("colour", ["error DG101 rich"]), ("cli", [])])
def test_a_console_script_is_core_unless_the_extra_is_for_it(extra, expected, tmp_path):
    files = with_extra(extra, ["rich"], 'scripts.kiln = "kiln.main:run"\n') | {"kiln/main.py": "import rich\n"}
    assert verdicts(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("module", "expected"), [("__init__", ["error DG101 pytest"]), ("plugin", ["warning DG101 pytest"])]
)
def test_the_host_of_an_entry_point_is_no_guard(module, expected, tmp_path):
    target = f"kiln.{module}".removesuffix(".__init__")
    files = {"pyproject.toml": f'{PACKAGE}entry-points.pytest11.kiln = "{target}"\n', "kiln/__init__.py": "A = 1"}
    assert verdicts(tmp_path, files | {f"kiln/{module}.py": "import pytest\n"}) == expected


@pytest.mark.parametrize(
    ("declared", "imported", "expected"),
    [
        ("uvicorn[standard]", "uvicorn, dotenv", ["error DG102 python-dotenv"]),
        ("fastapi[standard]", "fastapi, uvicorn, yaml", ["error DG102 pyyaml"]),
        ("celery[redis]", "celery, redis", []),
        ("flask-sqlalchemy\nflask", "flask, flask_sqlalchemy, sqlalchemy", ["warning DG102 sqlalchemy"]),
        ("boto3", "boto3, botocore", ["warning DG102 botocore"]),
        ("flask", "flask, jinja2", ["error DG102 jinja2"]),
        ("requests", "requests, urllib3", ["error DG102 urllib3"]),
        ("typer", "typer, click", ["error DG102 click"]),
        ("openai", "openai, pydantic", ["error DG102 pydantic"]),
    ],
)
def test_what_a_declared_package_brings_is_luck_unless_it_is_meant(declared, imported, expected, tmp_path):
    assert verdicts(tmp_path, {"requirements.txt": declared, "main.py": f"import {imported}\n"}) == expected


@pytest.mark.parametrize(
    "files", [{"shop/settings/dev.py": "import ipdb\n"}, {"main.py": "if options.attach:\n    import ipdb\n"}]
)
def test_a_development_package_is_enough_for_a_debugger_or_development_settings(files, tmp_path):
    assert verdicts(tmp_path, {"requirements.txt": "", "requirements-dev.txt": "ipdb\n"} | files) == []


@pytest.mark.parametrize(
    ("requires", "declared", "expected"),
    [
        (['ruff; extra == "all"'], "ruff", ["error DG201 ruff"]),
        (['ruff; extra == "all"', 'tqdm; extra == "all"', 'tqdm; extra == "test"'], "tqdm", ["error DG201 tqdm"]),
        (['tqdm; extra == "all"', 'tqdm; extra == "test"'], "tqdm", ["note DG202 tqdm"]),
        (['unheard-of; python_version < "3"'], "tqdm==4", ["error DG201 tqdm"]),
        (['tqdm; python_version < "3"'], "tqdm==4", ["error DG201 tqdm"]),
        (['tqdm; sys_platform == "win32"'], "tqdm", ["error DG201 tqdm"]),
        (['tqdm; sys_platform == "win32"'], "tqdm==4", []),
        (['tqdm; sys_platform == "linux"'], "tqdm", []),
    ],
)
def test_installed_metadata_clears_a_package_only_where_it_applies(requires, declared, expected, tmp_path):
    files = {}
    for name, lines in (("hostlib", requires), ("tqdm", ()), ("ruff", ())):
        listed = "".join(f"Requires-Dist: {line}\n" for line in lines)
        files[f"{name}-1.dist-info/METADATA"] = f"Name: {name}\nVersion: 1\n{listed}"
        files[f"{name}-1.dist-info/RECORD"] = f"{name}/__init__.py"
    environment = write_project(tmp_path / "site-packages", files)
    project = {"requirements.txt": f"hostlib\n{declared}\n", "main.py": "import hostlib\n"}
    assert verdicts(tmp_path, project, "--env", environment) == expected


@pytest.mark.parametrize(("module", "expected"), [("outputs", []), ("__init__", ["error DG101 redis"])])
def test_a_list_named_for_a_feature_is_an_extra_of_the_package(module, expected, tmp_path):
    files = {"pyproject.toml": f'{PACKAGE}dependencies = ["idna"]\n', "requirements-outputs.txt": "redis\n"}
    files |= {"kiln/__init__.py": "", "kiln/names.py": "import idna\n", f"kiln/{module}.py": "import redis\n"}
    assert verdicts(tmp_path, files) == expected


@pytest.mark.parametrize(("python", "expected"), [("3.10", ["warning DG101 typing-extensions"]), ("3.11", [])])
def test_a_backport_is_missing_where_an_allowed_python_takes_it(python, expected, tmp_path):
    source = "try:\n    from typing import Self\nexcept ImportError:\n    from typing_extensions import Self\n"
    files = {"pyproject.toml": f'{PACKAGE}requires-python = ">={python}"\n', "kiln/__init__.py": source}
    assert verdicts(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("test", "expected"), [("sys.platform == 'linux'", ["warning DG101 pyyaml"]), ("has_formats()", [])]
)
def test_an_extra_does_not_excuse_what_the_core_needs_on_some_platforms(test, expected, tmp_path):
    files = with_extra("formats", ["pyyaml"]) | {"kiln/__init__.py": f"import sys\nif {test}:\n    import yaml\n"}
    assert verdicts(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"kiln/serve.py": "if mode == 'gevent':\n    import gevent\n"}, "warning DG101 gevent"),
        ({"kiln/dask_support.py": "import dask\n"}, "note DG105 dask"),
        ({"kiln/dask.py": "import dask\n", "kiln/jobs.py": "from kiln import dask\n"}, "error DG101 dask"),
        (
            {
                "kiln/a.py": "import typing\nif typing.TYPE_CHECKING:\n    from .types import A\n",
                "kiln/types.py": "import idna",
            },
            "warning DG101 idna",
        ),
        ({"kiln/a.py": "from .types import A\n", "kiln/types.py": "import idna"}, "error DG101 idna"),
        ({"kiln/usearch.py": "import usearch\n"}, "note DG105 usearch"),
    ],
)
def test_a_library_fails_only_for_what_its_users_cannot_avoid(files, expected, tmp_path):
    library = {"pyproject.toml": f'{PACKAGE}classifiers = ["Development Status :: 4 - Beta"]\n'}
    library["kiln/__init__.py"] = "VERSION = 1"
    assert verdicts(tmp_path, library | files) == [expected]


def test_an_image_that_installs_the_release_gets_its_dependencies(tmp_path):
    image = 'FROM python:3.12\nRUN pip install kiln\nCMD ["python", "-m", "kiln.main"]\n'
    files = {"pyproject.toml": f'{PACKAGE}dependencies = ["idna"]\n', "kiln/__init__.py": "import idna\n"}
    assert verdicts(tmp_path, files | {"Dockerfile": image, "kiln/main.py": ""}) == []


def test_a_warning_is_worded_by_its_shipped_place(tmp_path):
    files = {
        "requirements.txt": "",
        "docs/conf.py": "import idna",
        "main.py": "if sys.platform == 'linux': import idna",
    }
    (finding,) = checked(write_project(tmp_path, files))["findings"]
    assert (finding["locations"][0]["path"], finding["hint"]) == ("main.py", "add idna to requirements.txt")


@pytest.mark.parametrize(
    ("declared", "module", "message"),
    [
        ("flask", "jinja2", "works only because flask installs it"),
        (
            "flask-limiter",
            "jinja2",
            "works only because other packages install it, as flask-limiter does through flask",
        ),
        ("google-generativeai", "sqlalchemy", "imported"),
    ],
)
def test_the_account_of_what_installs_a_package(tmp_path, declared, module, message):
    report = checked(write_project(tmp_path, {"requirements.txt": declared, "main.py": f"import {module}"}))
    assert [one["message"] for one in report["findings"] if one["package"] == module] == [message]
