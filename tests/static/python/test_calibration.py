"""An error rests on evidence that holds in any project. What the tables and the imports cannot show is a warning."""

import pytest
from cases import write_project
from in_process import call
from verdicts import severities

MEDIUM = {f"shop/part{number}.py": "A = 1" for number in range(30)} | {"shop/__init__.py": ""}
LARGE = MEDIUM | {f"shop/more{number}.py": "A = 1" for number in range(30)}
APPLICATION = {"requirements.txt": "", "main.py": ""}
EAGER = "import lxml\n"
COMMON = "flask\nclick\nredis\nrich\n"


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"main.py": "import shop.read", "shop/read.py": EAGER}, "error"),
        ({"main.py": "def a():\n    import shop.read", "shop/read.py": EAGER}, "error"),
        ({"main.py": "def a(b):\n    if b:\n        import shop.read", "shop/read.py": EAGER}, "warning"),
        ({"main.py": "import shop.read", "shop/read.py": "def a():\n    import lxml"}, "warning"),
        ({"main.py": "import shop.read", "shop/read.py": "\n@app.get('/')\ndef a():\n    import lxml"}, "error"),
        ({"shop/read.py": EAGER}, "warning"),
        ({"export.py": EAGER}, "warning"),
        ({"main.py": "import shop.read", "shop/read.py": "if __name__ == '__main__':\n    import lxml"}, "warning"),
        ({"shop/urls.py": "import django.urls\nfrom . import read", "shop/read.py": EAGER}, "error"),
        ({"shop/urls.py": "from . import read", "shop/read.py": EAGER}, "warning"),
        ({"main.py": "import streamlit", "pages/report.py": EAGER}, "error"),
        ({"plugins/feed/server.py": EAGER}, "error"),
        ({"plugins/feed/server.py": EAGER, "README.md": "For feeds, `pip install lxml`."}, "warning"),
    ],
)
def test_a_large_application_must_be_seen_to_come_to_the_import(tmp_path, files, severity):
    assert severities(tmp_path, APPLICATION | LARGE | files, "lxml") == [severity]


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"main.py": "import shop.read", "shop/read.py": "def a():\n    import lxml"}, "error"),
        ({"main.py": "import shop.read", "shop/read.py": "def a(b):\n    if b:\n        import lxml"}, "warning"),
        ({"shop/read.py": EAGER}, "error"),
        ({"shop/read.py": EAGER, "requirements-dev.txt": "lxml"}, "warning"),
        ({"shop/lxml_reader.py": EAGER}, "warning"),
        ({"shop/plugins/__init__.py": "", "shop/plugins/read.py": EAGER}, "warning"),
        ({"export.py": EAGER}, "warning"),
    ],
)
def test_a_medium_application_has_forgotten_a_well_known_package(tmp_path, files, severity):
    assert severities(tmp_path, APPLICATION | MEDIUM | files, "lxml") == [severity]


def test_each_script_of_a_medium_project_is_a_program(tmp_path):
    files = {"requirements.txt": "", "bot.py": "import shop.part1", "export.py": EAGER}
    assert severities(tmp_path, MEDIUM | files, "lxml") == ["error"]


def test_a_readme_that_credits_a_package_does_not_make_it_optional(tmp_path):
    manifest = "[build-system]\nrequires = []\n[project]\nname = 'shop'\nscripts.shop = 'shop.cli:main'"
    files = {"pyproject.toml": manifest, "README.md": "Built with lxml.", "shop/__init__.py": ""}
    files |= {"shop/cli.py": "import shop.read", "shop/read.py": "def a():\n    import lxml"}
    assert severities(tmp_path, files, "lxml") == ["error"]


@pytest.mark.parametrize(("script", "severity"), [("bot.py", "error"), ("export.py", "warning")])
def test_the_script_that_loads_most_is_the_program(tmp_path, script, severity):
    files = {"requirements.txt": "", "bot.py": "import shop.part1, shop.part2\n", "export.py": "import shop\n"}
    files[script] += EAGER
    assert severities(tmp_path, LARGE | files, "lxml") == [severity]


@pytest.mark.parametrize(
    ("name", "files", "severity"),
    [
        ("acme-ledgerkit", {}, "error"),
        ("acme-ledgerkit", {".gitignore": "acme_ledgerkit/"}, "warning"),
        ("acme-ledgerkit", MEDIUM, "warning"),
        ("lws", {}, "error"),
        ("lws", LARGE, "warning"),
        ("helpers", {}, "error"),
        ("config", {}, "warning"),
        ("pyaes", {"shop/lib/pyaes/__init__.py": "from .aes import AES"} | LARGE, "warning"),
        ("redis", {"shop/lib/redis/__init__.py": "A = 1", "shop/lib/redis/pool.py": "import redis"} | LARGE, "error"),
    ],
)
def test_the_name_must_be_a_packages(tmp_path, name, files, severity):
    program = {"main.py": f"import {name.replace('-', '_')}", "shop/lib/__init__.py": ""}
    assert severities(tmp_path, APPLICATION | files | program, name) == [severity]


@pytest.mark.parametrize(("folder", "severity"), [(".", "warning"), ("web", "error")])
def test_a_list_beneath_another_may_only_add_to_it(tmp_path, folder, severity):
    files = {f"{folder}/requirements.txt": "lxml", f"{folder}/main.py": EAGER}
    files |= {"feed/requirements.txt": "six", "feed/main.py": "import six, lxml"}
    assert severities(tmp_path, files, "lxml") == [severity]


@pytest.mark.parametrize(("installed", "expected"), [("redis", []), ("redis click rich", ["error"])])
def test_a_workflow_may_install_a_few_packages_for_its_own_script(tmp_path, installed, expected):
    steps = f"jobs:\n  deploy:\n    steps:\n      - run: pip install {installed}\n      - run: cf push\n"
    files = {"requirements.txt": COMMON, "main.py": "import flask, click, redis, rich"}
    assert severities(tmp_path, files | {".github/workflows/deploy.yml": steps}, "flask") == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("return str(error), 500", ["error"]),
        ("return {'error': 'failed'}", ["error"]),
        ("raise HTTPException(500)", ["error"]),
        ("return plain_page()", []),
    ],
)
def test_a_route_that_answers_every_failure_with_an_error_has_no_fallback(tmp_path, answer, expected):
    route = "@app.get('/')\ndef page():\n    try:\n        import lxml\n        return lxml.parse()\n"
    files = {"main.py": f"{route}    except Exception as error:\n        {answer}\n"}
    assert severities(tmp_path, APPLICATION | LARGE | files, "lxml") == expected


@pytest.mark.parametrize(
    ("unused", "more", "files", "severity"),
    [
        ("humanize", "", LARGE, "error"),
        ("humanize", "acme_billing", MEDIUM, "error"),
        ("humanize", "acme_billing", LARGE, "warning"),
        ("pyyaml", "acme_billing", {}, "warning"),
        ("pyyaml", "", {}, "error"),
        ("pyyaml", "", MEDIUM, "warning"),
        ("elastic-apm", "", MEDIUM, "warning"),
        ("pandas", "", MEDIUM, "error"),
        ("unidecode", "", {}, "error"),
        ("unidecode", "", LARGE, "warning"),
        ("isort", "", {}, "error"),
        ("isort", "", MEDIUM, "warning"),
        ("flask-script", "", {}, "error"),
        ("flask-script", "", LARGE, "warning"),
    ],
)
def test_a_phantom_is_an_error_where_the_tables_rule_out_unseen_use(tmp_path, unused, more, files, severity):
    program = "".join(f"import {name}\n" for name in (COMMON + more).split())
    files = files | {"requirements.txt": f"{COMMON}{more}\n{unused}", "main.py": program}
    assert severities(tmp_path, files, unused) == [severity]


@pytest.mark.parametrize(
    ("more", "severity"),
    [
        ({}, "warning"),
        (
            {"Dockerfile": "FROM python:3\nCOPY . .\nRUN pip install -r requirements/shiny.txt\nCMD python main.py"},
            "error",
        ),
    ],
)
def test_a_list_of_another_name_is_for_run_time_only_if_it_is_installed(tmp_path, more, severity):
    files = {"requirements/base.txt": "click", "requirements/shiny.txt": "click\nhumanize", "main.py": "import click"}
    assert severities(tmp_path, files | more, "humanize") == [severity]


@pytest.mark.parametrize(("code", "severity"), [("", "error"), ("import urlparse", "warning")])
def test_a_backport_may_be_for_python_2(tmp_path, code, severity):
    files = {"requirements.txt": "futures", "main.py": f"import concurrent.futures\n{code}"}
    assert severities(tmp_path, files, "futures") == [severity]


@pytest.mark.parametrize(
    ("more", "severity"),
    [({}, "warning"), ({"runtime.txt": "python-3.12"}, "error"), ({"names.py": "print(f'{1}')"}, "error")],
)
def test_one_old_module_is_a_slip_only_in_code_for_python_3(tmp_path, more, severity):
    files = MEDIUM | {"requirements.txt": "argparse", "main.py": "import urlparse"} | more
    assert severities(tmp_path, files, "urlparse") == [severity]


def test_a_conda_list_may_be_the_real_one(tmp_path):
    files = {"main.py": "import lxml, redis, click", "conda-requirements.txt": "lxml\nredis\nclick"}
    assert severities(tmp_path, APPLICATION | files, "lxml") == ["warning"]


def test_a_servers_settings_do_not_make_a_project_of_their_folder(tmp_path):
    files = {"box/requirements.txt": "lxml", "box/gunicorn.conf.py": "workers = 2", "main.py": EAGER}
    assert severities(tmp_path, files, "lxml") == []


def test_shared_code_gets_its_implied_needs_from_its_importers_list(tmp_path):
    shared = {"common/pages.py": "import bs4\nbs4.BeautifulSoup('', 'lxml')", "common/main.py": ""}
    files = {"web/requirements.txt": "beautifulsoup4\nlxml", "web/app.py": "import common.pages"}
    assert "error" not in severities(tmp_path, files | shared, "lxml")


def test_an_install_behind_a_wrapper_leaves_the_image_partly_unknown(tmp_path):
    image = (
        "FROM python:3\nRUN pip install gunicorn\nRUN su app -c 'pip install -r requirements.txt'\nCMD python main.py"
    )
    assert severities(tmp_path, {"requirements.txt": "lxml", "main.py": EAGER, "Dockerfile": image}, "lxml") == []


@pytest.mark.parametrize(
    ("line", "severity"),
    [
        ("readability-lxml", "error"),
        ("acme-lxml", "warning"),
        ("readability-lxml @ https://example.org/a.zip", "warning"),
    ],
)
def test_an_unimported_package_of_unknown_contents_may_be_a_fork(tmp_path, line, severity):
    files = {"requirements.txt": line, "main.py": EAGER}
    assert severities(tmp_path, files, "lxml") == [severity]


@pytest.mark.parametrize(("script", "severity"), [("true", "error"), ("pip install ./fastgeo", "warning")])
def test_a_script_may_install_a_package_of_the_same_tree(tmp_path, script, severity):
    sibling = {"fastgeo/pyproject.toml": '[project]\nname = "fastgeo"', "fastgeo/fastgeo.py": ""}
    files = {"requirements.txt": "", "main.py": "import fastgeo", "install.sh": script}
    assert severities(tmp_path, files | sibling, "fastgeo") == [severity]


def test_a_member_in_one_file_settles_the_provider_in_all(tmp_path):
    files = APPLICATION | {"main.py": "import xdg", "paths.py": "import xdg.BaseDirectory"}
    assert (severities(tmp_path, files, "xdg"), severities(tmp_path, files, "pyxdg")) == ([], ["error"])


@pytest.mark.parametrize("lines", ["lxml>=4; # parses", "lxml>=4\n  --hash=sha256:00"])
def test_slips_that_pip_accepts_are_read(tmp_path, lines):
    assert severities(tmp_path, {"requirements.txt": lines, "main.py": EAGER}, "lxml") == []


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("import click.formats", "error"),
        ("import click.formats.humanize", "warning"),
        ("from click.formats import humanize", "warning"),
    ],
)
def test_a_part_of_a_library_may_need_the_package_that_it_is_named_for(tmp_path, code, severity):
    assert severities(tmp_path, {"requirements.txt": "click\nhumanize", "main.py": code}, "humanize") == [severity]


@pytest.mark.parametrize(("folder", "severity"), [(".", "error"), ("src", "note")])
def test_a_module_in_an_applications_src_may_not_hide_its_namesake(tmp_path, folder, severity):
    files = {"requirements.txt": "humanize", "main.py": "import humanize", f"{folder}/humanize.py": ""}
    assert severities(tmp_path, files, "humanize") == [severity]


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"worker/main.py": EAGER}, "error"),
        ({"worker/main.py": EAGER, "worker/Dockerfile": "FROM python:3\nRUN ./install"}, "warning"),
        ({"main.py": "import lxml, arrow", "Makefile": "a:\n\tpip install lxml arrow"}, "error"),
        ({"main.py": "import lxml, arrow, six", "install.sh": "pip install lxml arrow six"}, "warning"),
        ({"main.py": "import lxml, arrow, six", "install.sh": "# lxml arrow six"}, "error"),
        (
            {"main.py": "import lxml, arrow, six", "debian/control": "python3-lxml, python3-arrow, python3-six"},
            "warning",
        ),
        ({"feed/requirements.txt": "", "feed/read.py": EAGER}, "warning"),
        ({"feed/requirements.txt": "", "feed/main.py": EAGER}, "error"),
        ({"export.py": EAGER}, "error"),
        ({"main.py": "import third_party.feed", "third_party/feed.py": EAGER}, "warning"),
        ({"extras/export.py": EAGER}, "warning"),
        ({"main.py": "wanted = ask()\nif wanted:\n    import lxml"}, "error"),
        ({"main.py": "if XML_FEED:\n    import lxml"}, "warning"),
        ({"main.py": "import read", "read.py": "if wanted:\n    import lxml"}, "warning"),
        ({"main.py": "import lxml, arrow, six", "start.sh": "echo needs lxml arrow six"}, "error"),
        ({"worker/main.py": EAGER, "worker/Dockerfile": "FROM python:3\nRUN pip install -r requirements.txt"}, "error"),
        ({"feed/requirements.txt": "", "feed/read.py": EAGER + "def lambda_handler(event, context): pass"}, "error"),
        ({"feed/requirements.txt": "", "feed/read.py": EAGER + "if __name__ == '__main__': pass"}, "error"),
        ({"main.py": "import streamlit\nif wanted:\n    import lxml"}, "error"),
        ({"main.py": "if __name__ == '__main__':\n    import lxml"}, "error"),
    ],
)
def test_a_small_application_may_have_parts_that_are_installed_another_way(tmp_path, files, severity):
    assert severities(tmp_path, APPLICATION | files, "lxml") == [severity]


@pytest.mark.parametrize(
    ("more", "severity"),
    [({}, "warning"), ({"Dockerfile": "FROM python:3\nCOPY . .\nRUN pip install ."}, "error")],
)
def test_an_application_that_runs_in_place_may_use_the_list_beside_its_metadata(tmp_path, more, severity):
    metadata = '[project]\nname = "shop"\nversion = "1"\ndependencies = ["six"]\n'
    files = {"pyproject.toml": metadata, "requirements.txt": "six\nlxml", "main.py": "import six, lxml"}
    assert severities(tmp_path, files | more, "lxml") == [severity]


def test_a_list_that_lies_apart_from_some_scripts_may_be_for_a_tool(tmp_path):
    files = {"site/requirements.txt": "mkdocs-material", "api/requirements.txt": "lxml", "api/main.py": EAGER}
    files |= {"scripts/fill.py": EAGER}
    assert severities(tmp_path, files, "mkdocs-material") + severities(tmp_path, files, "lxml") == ["note", "warning"]


@pytest.mark.parametrize(("pins", "severity"), [("", "error"), ("werkzeug jinja2 itsdangerous click", "warning")])
def test_a_frozen_list_may_hold_what_an_older_release_requires(tmp_path, pins, severity):
    listed = "".join(f"{name}==1.0\n" for name in f"flask six {pins}".split())
    assert severities(tmp_path, {"requirements.txt": listed, "main.py": "import flask"}, "six") == [severity]


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "unidecode; python_version < '3.12'"},
        {"pyproject.toml": "[project]\nname = 'shop'", "environment.yml": "dependencies:\n- pip:\n  - unidecode\n"},
    ],
)
def test_a_phantom_may_be_for_another_environment(tmp_path, files):
    assert severities(tmp_path, files | {"main.py": ""}, "unidecode") == ["warning"]


@pytest.mark.parametrize(
    "listed",
    [
        "flask\nhumanize; python_version >= '3.9'",
        "flask==1\nwerkzeug==1\njinja2==1\nitsdangerous==1\nclick==1\nhumanize==1",
    ],
)
def test_a_marker_or_a_frozen_list_does_not_excuse_a_well_known_library(tmp_path, listed):
    files = MEDIUM | {"requirements.txt": listed, "main.py": "import flask"}
    assert severities(tmp_path, files, "humanize") == ["error"]


def test_a_script_that_imports_nothing_on_its_list_has_phantoms(tmp_path):
    assert severities(tmp_path, {"requirements.txt": COMMON, "sums.py": "import math"}, "redis") == ["error"]


def test_a_web_service_does_not_borrow_the_list_above(tmp_path):
    files = {"requirements.txt": "lxml", "main.py": EAGER}
    files |= {"api/requirements.txt": "flask", "api/main.py": "import flask, lxml"}
    assert severities(tmp_path, files, "lxml") == ["error"]


@pytest.mark.parametrize(("main", "severity"), [("import flask", "warning"), ("import flask, shop.manual", "error")])
def test_a_development_package_that_comes_by_luck_is_judged_by_its_place(tmp_path, main, severity):
    files = {"requirements.txt": "flask", "requirements-dev.txt": "jinja2", "shop/manual.py": "import jinja2"}
    assert severities(tmp_path, LARGE | files | {"main.py": main}, "jinja2") == [severity]


@pytest.mark.parametrize(
    ("more", "found"),
    [
        ("", []),
        ("[build-system]\nrequires = []\n[tool.uv]\npackage = false\n", []),
        ("[build-system]\nrequires = []\n", ["warning"]),
    ],
)
def test_an_application_may_keep_a_part_of_its_list_in_a_production_group(tmp_path, more, found):
    manifest = f"[project]\nname = 'shop'\ndependencies = ['click']\n[dependency-groups]\nprod = ['lxml']\n{more}"
    assert severities(tmp_path, {"pyproject.toml": manifest, "shop/__init__.py": "import click, lxml"}, "lxml") == found


@pytest.mark.parametrize(
    ("setup", "severity"), [("from commands import setup", "warning"), ("import setuptools", "error")]
)
def test_the_build_commands_of_setup_py_are_not_shipped(tmp_path, setup, severity):
    files = {
        "pyproject.toml": "[project]\nname = 'player'\nrequires-python = '>=3.10'\ndependencies = []\n",
        "setup.py": f"{setup}\nsetup(packages=discovered())\n",
        "player/__init__.py": "",
        "commands/__init__.py": "from distutils.core import setup\nimport yaml\n",
    }
    assert severities(tmp_path, files, "pyyaml") == [severity]


def test_an_older_release_may_have_the_imported_module(tmp_path):
    files = {"requirements.txt": "django-recaptcha==3.0.0\n", "main.py": "from captcha.fields import ReCaptchaField\n"}
    write_project(tmp_path, files)
    assert call("check", "--strict", tmp_path).returncode == 0


@pytest.mark.parametrize(("extra", "expected"), [("iam", []), ("sqs", ["error"])])
def test_an_extra_declares_the_package_that_it_is_named_for(tmp_path, extra, expected):
    files = {"requirements.txt": f"boto3-stubs[{extra}]\n", "main.py": "import mypy_boto3_iam\n"}
    assert severities(tmp_path, files, "mypy-boto3-iam") == expected


@pytest.mark.parametrize(("clone", "severity"), [("RUN git clone $MODEL /opt/model\n", "warning"), ("", "error")])
def test_an_image_may_install_the_list_of_a_repository_that_it_clones(tmp_path, clone, severity):
    installs = "RUN pip install -r /opt/model/requirements.txt\nRUN pip install -r requirements.txt\n"
    image = f'FROM python:3.12\nCOPY . .\n{clone}{installs}CMD ["python", "main.py"]\n'
    files = {"requirements.txt": "redis\n", "main.py": "import redis\nimport lxml\n", "Dockerfile": image}
    assert severities(tmp_path, files, "lxml") == [severity]
