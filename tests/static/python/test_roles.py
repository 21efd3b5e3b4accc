"""A missing package is an error only where the project's own imports show that its users come to it."""

import json

import pytest
from cases import write_project
from in_process import call, checked

METADATA = '[build-system]\nrequires = ["hatchling"]\n[project]\nname = "kit"\nversion = "1"\n'
UNPUBLISHED = METADATA + 'dependencies = ["requests"]\n'
PUBLISHED = UNPUBLISHED + 'classifiers = ["Topic :: Utilities"]\n'
LIBRARY = {"pyproject.toml": PUBLISHED, "kit/__init__.py": "import requests", "kit/text.py": "A = 1"}
APPLICATION = {"requirements.txt": "", "main.py": ""}
EAGER = "import lxml\n"
LAZY = "def load():\n    import lxml\n"
COMMAND = 'scripts.kit = "kit.cli:run"\n'
MANY_MODULES = {f"kit/part{number}.py": "A = 1" for number in range(30)}
EXTRA = 'optional-dependencies.xml = ["lxml"]\n'


def findings(tmp_path, files):
    return sorted(f"{one['severity']} {one['package']}" for one in checked(write_project(tmp_path, files))["findings"])


def tried(statement, handler="pass"):
    return f"try:\n    {statement}\nexcept ImportError:\n    {handler}\n"


def with_command(code, more=COMMAND):
    return {"pyproject.toml": PUBLISHED + more, "kit/cli.py": code}


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"kit/read.py": EAGER}, "warning"),
        ({"kit/read.py": EAGER, "pyproject.toml": UNPUBLISHED}, "error"),
        ({"kit/read.py": EAGER, "pyproject.toml": UNPUBLISHED, "README.md": "pip install kit"}, "warning"),
        ({"kit/read.py": EAGER, "kit/__init__.py": "from . import read"}, "error"),
        ({"kit/read.py": LAZY, "kit/__init__.py": "from . import read"}, "error"),
        ({"kit/__init__.py": LAZY} | MANY_MODULES, "warning"),
        ({"kit/__init__.py": LAZY, "docs/features.rst": "XML support: lxml"}, "warning"),
        ({"kit/__init__.py": LAZY, "pyproject.toml": PUBLISHED + EXTRA.replace("lxml", "six")}, "warning"),
        ({"kit/__init__.py": LAZY, "README.md": "For XML, `pip install kit lxml`."}, "note"),
        ({"kit/__init__.py": LAZY.replace("load", "to_lxml")}, "note"),
        ({"kit/__init__.py": "def load(a):\n    if a:\n        import lxml"}, "warning"),
        ({"kit/__init__.py": LAZY, "requirements-dev.txt": "lxml"}, "note"),
        ({"kit/read.py": EAGER, "README.md": "```\nfrom kit.read import load\n```"}, "error"),
        ({"kit/__main__.py": EAGER}, "error"),
        ({"kit/read.py": EAGER, "kit/__init__.py": tried("from . import read")}, "warning"),
        ({"kit/read.py": EAGER, "kit/text.py": "from .read import a"}, "error"),
        ({"kit/models.py": EAGER}, "error"),
        ({"kit/locale/__init__.py": EAGER, "kit/locale/__main__.py": "from . import run"}, "warning"),
        (with_command(EAGER), "error"),
        (with_command(LAZY.replace("load", "run")), "error"),
        (with_command(LAZY), "error"),
        (with_command(LAZY) | MANY_MODULES, "warning"),
        (with_command("def show():\n    from kit import read") | {"kit/read.py": EAGER}, "error"),
        (with_command("def run():\n    from kit import read") | {"kit/read.py": EAGER}, "error"),
        (with_command("def run():\n    if a:\n        from kit import read") | {"kit/read.py": EAGER}, "warning"),
        (with_command(EAGER, COMMAND + EXTRA), "error"),
        (with_command(EAGER, COMMAND.replace(".kit", ".kit-convert") + EXTRA), "warning"),
    ],
)
def test_a_published_library_must_declare_what_it_cannot_load_without(tmp_path, files, severity):
    assert f"{severity} lxml" in findings(tmp_path, LIBRARY | files)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"main.py": "import flask\n" + LAZY, "README.md": "pip install flask lxml"}, "error lxml"),
        ({"main.py": "import flask\n" + LAZY, "README.md": "Optional for Flask: pip install lxml"}, "warning lxml"),
        ({"main.py": "import flask, pay", "pay.py": "def pay():\n    import razorpay"}, "error razorpay"),
        ({"src/plot.py": "import flask, lxml", "README.md": "pip install lxml"}, "error lxml"),
    ],
)
def test_an_application_needs_what_its_plain_calls_import(tmp_path, files, expected):
    assert findings(tmp_path, {"requirements.txt": "flask"} | files) == [expected]


def test_luck_is_an_error_in_any_part_of_a_library(tmp_path):
    assert findings(tmp_path, LIBRARY | {"kit/read.py": "import urllib3"}) == ["error urllib3"]


@pytest.mark.parametrize(("manifest", "severity"), [(PUBLISHED, "warning"), (UNPUBLISHED, "error")])
def test_a_need_without_an_import_is_judged_by_its_place_too(tmp_path, manifest, severity):
    code = "import pandas\ndef save(rows):\n    pandas.DataFrame(rows).to_markdown()"
    files = {"pyproject.toml": manifest.replace("requests", "pandas"), "kit/save.py": code, "kit/__init__.py": ""}
    assert findings(tmp_path, files) == [f"{severity} tabulate"]


@pytest.mark.parametrize(("name", "severity"), [("kit", "warning"), ("pytest-kit", "error")])
def test_a_plug_in_needs_its_host(tmp_path, name, severity):
    manifest = PUBLISHED.replace('"kit"', f'"{name}"') + 'entry-points.pytest11.kit = "kit.hooks"\n'
    assert f"{severity} pytest" in findings(
        tmp_path, LIBRARY | {"pyproject.toml": manifest, "kit/hooks.py": "import pytest"}
    )


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"read.py": EAGER}, "error"),
        ({"main.py": LAZY}, "error"),
        ({"read.py": EAGER, "main.py": tried("import read")}, "warning"),
        ({"read.py": EAGER, "feed.py": "import read", "main.py": tried("import feed")}, "warning"),
        ({"read.py": EAGER, "feed.py": "import read", "main.py": tried("import read")}, "error"),
        ({"read.py": EAGER, "main.py": tried("import read", "raise SystemExit(1)")}, "error"),
        ({"a/read.py": EAGER, "a/main.py": tried("from . import read", "import read")}, "error"),
        ({"main.py": LAZY, "requirements.txt": "# lxml>=5  # for XML"}, "warning"),
        ({"main.py": EAGER, "requirements.txt": "# lxml>=5  # for XML"}, "error"),
        ({"main.py": LAZY, "README.md": "For XML, `pip install lxml`."}, "warning"),
        ({"main.py": LAZY, "README.md": "It reads XML with lxml."}, "error"),
        ({"main.py": "def a():\n    import read", "read.py": EAGER, "README.md": "lxml is optional"}, "warning"),
        ({"main.py": "import read", "read.py": EAGER, "README.md": "lxml is optional"}, "error"),
        ({"read.py": EAGER, "main.py": "if settings.XML:\n    import read"}, "warning"),
        ({"read.py": EAGER, "main.py": "if __name__ == '__main__':\n    import read"}, "error"),
        ({"main.py": LAZY, "has.py": tried("import lxml")}, "warning"),
        ({"main.py": "def a():\n    check_requirements(['lxml'])\n    import lxml"}, "warning"),
        ({"export.py": EAGER, "requirements.txt": "# lxml"}, "warning"),
        ({"shop/views.py": EAGER, "shop/__init__.py": "", "requirements.txt": "# lxml"}, "error"),
        (
            {"feed/get.py": EAGER + "if __name__ == '__main__':\n    a()", "feed/README.md": "pip install lxml"},
            "warning",
        ),
        ({"main.py": "if USE_XML:\n    import lxml"}, "warning"),
        ({"main.py": "if settings.USE_XML:\n    import lxml"}, "warning"),
        ({"main.py": "if args.command == 'read':\n    import lxml"}, "error"),
        ({"main.py": "import read", "read.py": LAZY, "requirements-dev.txt": "lxml"}, "error"),
        ({"shop/read.py": LAZY, "shop/__init__.py": "", "requirements-dev.txt": "lxml"}, "warning"),
        ({"main.py": "if os.getenv('MODE') == 'production':\n    import lxml"}, "error"),
        ({"main.py": LAZY, "requirements-dev.txt": "lxml"}, "error"),
        ({"main.py": EAGER, "Dockerfile": "FROM debian\nRUN apt-get install python3-lxml"}, "warning"),
        ({"main.py": "def a(parser):\n    if parser == 'lxml':\n        import lxml"}, "warning"),
    ],
)
def test_an_application_must_declare_all_but_what_it_offers_as_a_choice(tmp_path, files, severity):
    assert findings(tmp_path, APPLICATION | files) == [f"{severity} lxml"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"shop/management/commands/fill.py": "import faker"}, "warning faker"),
        ({"shop/fill.py": "import faker\nif __name__ == '__main__':\n    pass"}, "warning faker"),
        ({"shop/views.py": "import faker", "shop/__init__.py": ""}, "error faker"),
        ({"shop/views.py": "def shell():\n    import IPython"}, "warning ipython"),
        ({"job.py": "import boto3\ndef resize(evt, _ctx):\n    pass"}, "warning boto3"),
        ({"job.py": "import boto3\ndef resize(image, size):\n    pass"}, "error boto3"),
        ({"shop/factories.py": "import faker", "shop/__init__.py": ""}, "warning faker"),
        ({"main.py": "def a():\n    import menu", "menu.py": "import objc"}, "warning pyobjc-core"),
        ({"job.py": "import sql.parse"}, "warning ipython-sql"),
    ],
)
def test_what_a_python_application_needs_in_production(tmp_path, files, expected):
    application = {"requirements.txt": "", "requirements-dev.txt": "faker", "main.py": ""}
    assert findings(tmp_path, application | files) == [expected]


@pytest.mark.parametrize(("group", "expected"), [("main", []), ("worker", ["warning lxml"]), ("dev", ["error lxml"])])
def test_a_dependency_group_is_for_development_only_if_it_is_named_so(tmp_path, group, expected):
    files = {"pyproject.toml": f'[dependency-groups]\n{group} = ["lxml"]\n', "main.py": EAGER}
    assert findings(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("image", "module", "expected"),
    [
        ("pytorch/pytorch:2", "torch", "warning torch"),
        ("pytorch/pytorch:2", "lxml", "warning lxml"),
        ("python:3.12", "torch", "error torch"),
        ("python:3.12", "gi", "warning pygobject"),
    ],
)
def test_an_image_or_the_system_may_supply_a_package(tmp_path, image, module, expected):
    assert findings(tmp_path, APPLICATION | {"Dockerfile": f"FROM {image}", "main.py": f"import {module}"}) == [
        expected
    ]


@pytest.mark.parametrize(("image", "severity"), [("company/base", "warning"), ("python:3.12", "error")])
def test_code_with_no_manifest_may_live_on_its_image(tmp_path, image, severity):
    files = {"api/requirements.txt": "", "api/a.py": "", "worker/Dockerfile": f"FROM {image}", "worker/main.py": EAGER}
    report = json.loads(call("check", "--format", "json", write_project(tmp_path, files)).stdout)
    assert [one["severity"] for project in report["projects"] for one in project["findings"]] == [severity]


@pytest.mark.parametrize(("guide", "severity"), [("pip install -r requirements.txt", "warning"), ("", "error")])
def test_an_application_may_be_installed_from_the_list_beside_its_metadata(tmp_path, guide, severity):
    files = {"pyproject.toml": UNPUBLISHED, "kit/__init__.py": "import requests, lxml", "requirements.txt": "lxml"}
    assert findings(tmp_path, files | {"README.md": guide}) == [f"{severity} lxml"]


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"main.py": "import audio", "audio.py": LAZY.replace("lxml", "lws")}, "warning"),
        ({"jobs/score.py": "import lws"}, "warning"),
        ({"main.py": LAZY.replace("lxml", "lws")}, "error"),
        ({"main.py": "import audio", "audio.py": "import lws"}, "error"),
        ({"pages/score.py": "import lws"}, "error"),
    ],
)
def test_a_little_known_package_off_the_main_path_is_left_out_on_purpose(tmp_path, files, severity):
    assert findings(tmp_path, APPLICATION | files) == [f"{severity} lws"]


def test_a_package_that_another_checker_is_told_to_keep(tmp_path):
    manifest = UNPUBLISHED + '[tool.deptry.per_rule_ignores]\nDEP002 = [\n  "Requests",\n]\n'
    assert findings(tmp_path, {"pyproject.toml": manifest, "kit/__init__.py": ""}) == ["note requests"]


@pytest.mark.parametrize(("guide", "severity"), [("```sh\n$ ruff check\n```\n", "note"), ("ruff is fast", "error")])
def test_a_command_that_the_docs_say_to_type(tmp_path, guide, severity):
    assert findings(tmp_path, APPLICATION | {"requirements.txt": "ruff", "README.md": guide}) == [f"{severity} ruff"]


@pytest.mark.parametrize(("modules", "severity"), [("urllib2", "error"), ("urllib2, httplib, urlparse", "warning")])
def test_a_project_for_python_2_lacks_no_package(tmp_path, modules, severity):
    assert f"{severity} urllib2" in findings(tmp_path, APPLICATION | {"main.py": f"import {modules}"})


def test_a_namesake_in_a_namespace_folder_may_not_hide_the_package(tmp_path):
    files = {"requirements.txt": "pyyaml", "acme/yaml/__init__.py": "", "acme/yaml/load.py": "import yaml"}
    assert findings(tmp_path, files) == ["note pyyaml"]


def test_a_project_with_only_development_lists_is_installed_by_other_means(tmp_path):
    assert findings(tmp_path, {"requirements-test.txt": "lxml", "main.py": EAGER}) == ["warning lxml"]


def test_one_of_several_top_level_packages_may_rely_on_an_extra(tmp_path):
    layout = '[tool.hatch.build.targets.wheel]\npackages = ["kit_core", "kit_xml"]\n'
    files = {"kit_core/__init__.py": "import requests", "kit_xml/__init__.py": EAGER}
    assert findings(tmp_path, files | {"pyproject.toml": PUBLISHED + EXTRA + layout}) == ["warning lxml"]


@pytest.mark.parametrize(("member", "expected"), [("models", []), ("arrow_dataset", ["error datasets"])])
def test_an_applications_own_package_may_bear_a_well_known_name(tmp_path, member, expected):
    own = dict.fromkeys(["apps/__init__.py", "apps/datasets/__init__.py", "apps/datasets/models.py"], "")
    assert findings(tmp_path, APPLICATION | own | {"main.py": f"import datasets.{member}"}) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": "shell.run(f'tqdm --total {size}')"},
        {"app.spec": "Analysis(hiddenimports=['tqdm'])"},
        {
            "requirements.txt": "",
            "optional-requirements.txt": "tqdm",
            "Dockerfile": "FROM python:3\nCOPY . .\nRUN pip install -r requirements.txt -r optional-requirements.txt",
        },
    ],
)
def test_a_command_line_a_bundle_or_an_optional_list_leaves_a_doubt(tmp_path, files):
    assert findings(tmp_path, APPLICATION | {"requirements.txt": "tqdm"} | files) == ["note tqdm"]


@pytest.mark.parametrize(("own", "severity"), [("class Status: pass", "warning"), ("class Other: pass", "error")])
def test_a_script_in_a_package_may_import_its_sibling(tmp_path, own, severity):
    files = {"shop/__init__.py": "", "shop/result.py": own, "shop/main.py": "from result import Status"}
    assert findings(tmp_path, APPLICATION | files) == [f"{severity} result"]


@pytest.mark.parametrize(("guide", "severity"), [("First install PyTorch for your card.", "warning"), ("", "error")])
def test_a_build_for_the_hardware_may_be_left_to_users(tmp_path, guide, severity):
    assert findings(tmp_path, APPLICATION | {"main.py": "import torch", "README.md": guide}) == [f"{severity} torch"]


def test_a_backport_that_a_branch_of_setup_py_adds_is_for_an_older_python(tmp_path):
    setup = "needs = []\nif OLD:\n    needs.append('enum34')\nsetup(name='kit', install_requires=needs)"
    assert findings(tmp_path, {"setup.py": setup, "kit/__init__.py": "import enum"}) == ["note enum34"]


@pytest.mark.parametrize(("extra", "expected"), [("progress", "note tqdm"), ("test", "error tqdm")])
def test_the_lock_shows_what_a_package_can_use(tmp_path, extra, expected):
    manifest = '[tool.poetry]\nname = "kit"\nversion = "1"\n[tool.poetry.dependencies]\nsix = "*"\ntqdm = "*"\n'
    lock = f'[[package]]\nname = "six"\nversion = "1"\n[package.extras]\n{extra} = ["tqdm (>=4)"]\n'
    lock += '[[package]]\nname = "tqdm"\nversion = "4"\n'
    assert findings(tmp_path, {"pyproject.toml": manifest, "poetry.lock": lock, "main.py": "import six"}) == [expected]


def test_an_add_on_has_the_packages_of_its_program(tmp_path):
    files = {"requirements.txt": "", "lamp/__init__.py": "import homeassistant, voluptuous"}
    assert findings(tmp_path, files) == ["warning homeassistant", "warning voluptuous"]


def test_a_nested_list_that_its_code_does_not_use_may_be_for_a_tool(tmp_path):
    files = APPLICATION | {"ops/requirements.txt": "tqdm", "ops/states.py": "import os"}
    report = json.loads(call("check", "--format", "json", write_project(tmp_path, files)).stdout)
    assert [name for project in report["projects"] for name in project["unconfirmed"]] == ["tqdm"]


@pytest.mark.parametrize("is_declared", [True, False])
def test_copies_of_well_known_packages_are_not_the_projects_code(tmp_path, is_declared):
    names = ["arrow", "bleach", "certifi", "distro", "idna"]
    files = {f"lib/{name}/__init__.py": "" for name in names} | {"lib/bleach/css.py": "import tinycss2"}
    files |= {"requirements.txt": "\n".join(names * is_declared), "main.py": f"import {', '.join(names)}"}
    assert findings(tmp_path, files) == ["warning tinycss2"]


@pytest.mark.parametrize("declared", ["acme-ledgerkit-base-ng", "ledgerkit-python-agent"])
def test_an_unimported_package_may_provide_a_module_of_a_like_name(tmp_path, declared):
    files = {"requirements.txt": declared, "main.py": "import ledgerkit_base"}
    note, warning = checked(write_project(tmp_path, files))["findings"][::-1]
    assert (note["code"], warning["severity"]) == ("DG202", "warning")
    assert "may provide ledgerkit_base" in note["message"]


def test_extras_from_a_helper_that_calls_a_helper(tmp_path):
    setup = (
        "from setuptools import setup\n"
        "def read(*parts):\n    return open(os.path.join('requirements', *parts)).readlines()\n"
        "def extra(name):\n    return read('extras', name)\n"
        "setup(name='kit', packages=['kit'], install_requires=['requests'], extras_require={'xml': extra('xml.txt')})"
    )
    files = {"setup.py": setup, "requirements/extras/xml.txt": "lxml", "kit/__init__.py": "import requests"}
    claimed = checked(write_project(tmp_path, files | {"kit/read.py": EAGER}))["layers"]["claimed"]
    assert ("lxml", "extra") in {(claim["name"], claim["scope"]) for claim in claimed}


def test_the_list_for_a_feature_is_an_extra_of_a_library_that_requires_nothing(tmp_path):
    manifest = PUBLISHED.replace('"requests"', "")
    assert (
        findings(tmp_path, {"pyproject.toml": manifest, "requirements-sheets.txt": "tqdm", "kit/__init__.py": ""}) == []
    )


@pytest.mark.parametrize(
    ("declared", "imported", "expected"),
    [
        ("setuptools>=70\nsix", "six", "note setuptools"),
        ("setuptools\nacme-billing", "acme_billing", "note setuptools"),
        ("setuptools\nsix", "six", "error setuptools"),
        ("duckdb\npytz", "duckdb", "note pytz"),
        ("tgcrypto", "os", "note tgcrypto"),
        ("yacron", "os", "note yacron"),
    ],
)
def test_what_packages_use_without_requiring_it_is_no_phantom(tmp_path, declared, imported, expected):
    assert findings(tmp_path, {"requirements.txt": declared, "main.py": f"import {imported}"}) == [expected]
