"""Where the place that runs the code may have a package, or the tree has the module, its absence is a warning."""

import pytest
from cases import write_project
from in_process import call
from verdicts import severities

HANDLER = "import lxml\n\ndef lambda_handler(event, context):\n    pass\n"
SAM = "Resources:\n  Reader:\n    Properties:\n"
IMAGE = 'COPY . .\nRUN pip install -r requirements.txt\nCMD ["python", "main.py"]\n'
APPLICATION = {"requirements.txt": "click\n", "main.py": "import click\nimport lxml\n"}


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"template.yaml": SAM}, "error"),
        ({"template.yaml": SAM + "      Layers:\n        - !Ref Common\n"}, "warning"),
        ({"infra/main.tf": 'resource "aws_lambda_function" "a" {\n  layers = [var.common]\n}'}, "warning"),
    ],
)
def test_a_layer_may_have_a_package_or_use_one(tmp_path, files, severity):
    files = files | {"requirements.txt": "requests\n", "handler.py": HANDLER}
    assert severities(tmp_path, files, "lxml") == severities(tmp_path, {}, "requests") == [severity]


def test_layers_mean_nothing_without_a_handler(tmp_path):
    assert severities(tmp_path, APPLICATION | {"model.yaml": "layers: 3\n"}, "lxml") == ["error"]


@pytest.mark.parametrize(
    ("start", "severity"),
    [
        ("FROM python:3.12-slim\n", "error"),
        ("FROM registry.example.com/mirror/python:3.12\n", "error"),
        ("FROM continuumio/miniconda3\n", "error"),
        ("FROM company/base:4\n", "warning"),
        ("FROM apache/airflow:2.9-python3.11\n", "warning"),
        ("ARG BASE\nFROM $BASE\n", "warning"),
    ],
)
def test_a_base_image_may_have_packages(tmp_path, start, severity):
    assert severities(tmp_path, APPLICATION | {"Dockerfile": start + IMAGE}, "lxml") == [severity]


def test_a_base_image_does_not_excuse_what_comes_by_luck(tmp_path):
    files = {"requirements.txt": "flask\n", "main.py": "import flask, jinja2\n"}
    assert severities(tmp_path, files | {"Dockerfile": "FROM company/base\n" + IMAGE}, "jinja2") == ["error"]


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"requirements.txt": "click\n# lxml and\n# numpy are provided by the cluster\n"}, "warning"),
        ({"requirements.txt": "click  # provides the commands\n"}, "error"),
        ({"requirements-dev.txt": "# The cluster provides these\nnumpy\nlxml\n"}, "warning"),
        ({"requirements-dev.txt": "# For tests\nnumpy\nlxml\n"}, "error"),
    ],
)
def test_a_comment_may_say_what_supplies_a_package(tmp_path, files, severity):
    assert severities(tmp_path, APPLICATION | files, "lxml") == [severity]


@pytest.mark.parametrize(("where", "severity"), [("layers/python", "warning"), ("tests/fakes", "error")])
def test_shared_code_in_the_tree_may_be_copied_beside_a_service(tmp_path, where, severity):
    files = {"api/requirements.txt": "", "api/main.py": "from shop_core import db\n"}
    files |= {f"{where}/requirements.txt": "", f"{where}/shop_core/__init__.py": "db = 1\n"}
    assert severities(tmp_path, files, "shop-core") == [severity]


@pytest.mark.parametrize(("folder", "severity"), [("libs/pyjnius", "warning"), ("libs/theme", "error")])
def test_a_submodule_may_have_the_module(tmp_path, folder, severity):
    files = {
        "requirements.txt": "",
        "main.py": "import jnius\n",
        ".gitmodules": f'[submodule "a"]\n\tpath = {folder}\n',
    }
    assert severities(tmp_path, files, "pyjnius") == [severity]


@pytest.mark.parametrize(
    ("line", "module", "package", "severity"),
    [
        ("minio[ldap]", "ldap", "python-ldap", "warning"),
        ("sentry-sdk[flask]", "flask_login", "flask-login", "error"),
    ],
)
def test_an_extra_may_install_what_it_is_named_for(tmp_path, line, module, package, severity):
    assert severities(tmp_path, {"requirements.txt": line, "main.py": f"import {module}"}, package) == [severity]


@pytest.mark.parametrize(("own", "severity"), [("# see the list above\n", "warning"), ("flask\n", "error")])
def test_an_empty_list_may_stand_for_the_one_above(tmp_path, own, severity):
    files = {"requirements.txt": "flask\nlxml\nredis\nrich\n", "api/requirements.txt": own}
    files |= {"api/main.py": "import flask, lxml, redis, rich\n", "api/Dockerfile": "FROM python:3.12\n" + IMAGE}
    assert severities(tmp_path, files, "lxml")[-1] == severity


def test_what_a_doubtful_phantom_requires_is_in_doubt_too(tmp_path):
    files = {"requirements.txt": "rich\nblack; python_version > '3'\nclick\n", "main.py": "import rich\n"}
    assert severities(tmp_path, files, "click") == ["warning"]


def test_a_python_file_needs_no_suffix_or_first_line(tmp_path):
    files = {"requirements.txt": "requests\n", "main.py": "", "bin/sync": "# Syncs.\n\nimport requests\n"}
    assert severities(tmp_path, files, "requests") == []


@pytest.mark.parametrize(("source", "code"), [("index.js", 0), ("main.py", 1)])
def test_prose_named_as_a_list_does_not_stop_another_languages_audit(tmp_path, source, code):
    files = {"requirements.txt": "Chrome (any recent version)\n", "package.json": "{}", "index.js": "", source: ""}
    assert call("check", write_project(tmp_path, files)).returncode == code


def test_a_file_that_is_only_served_needs_no_manifest(tmp_path):
    client = "import com.google.gson.Gson;\nclass Client { public static void main(String[] a) {} }"
    files = {"package.json": "{}", "index.js": "", "site/public/Client.java": client}
    assert severities(tmp_path, files, "com.google.code.gson:gson") == []


@pytest.mark.parametrize(
    ("manifest", "severity"),
    [
        ("<package><exec_depend>python3-lxml</exec_depend></package>", "warning"),
        ("<Package><types/></Package>", "error"),
    ],
)
def test_a_ros_package_gets_its_packages_from_the_system(tmp_path, manifest, severity):
    assert severities(tmp_path, APPLICATION | {"package.xml": manifest}, "lxml") == [severity]


@pytest.mark.parametrize(("count", "severity"), [(3, "error"), (250, "warning")])
def test_a_large_project_in_another_language_may_list_its_tools(tmp_path, count, severity):
    files = {"requirements.txt": "rich\nisort\n", "main.py": "import rich\n"}
    assert severities(tmp_path, files | {f"data/{number}.txt": "" for number in range(count)}, "isort") == [severity]


@pytest.mark.parametrize(("source", "severity"), [({}, "warning"), ({"main.py": "print(1)\n"}, "error")])
def test_a_list_beside_no_python_source_may_be_for_tools(tmp_path, source, severity):
    assert severities(tmp_path, {"requirements.txt": "idna\n"} | source, "idna") == [severity]


SPACE = "---\ntitle: Reader\nsdk: gradio\n---\n"
NOTEBOOK = '{"cells": [{"cell_type": "code", "source": ["%s\\n", "import lxml"]}], "metadata": {}, "nbformat": 4}'


@pytest.mark.parametrize(
    ("files", "package", "severity"),
    [
        ({"README.md": SPACE, "main.py": "import gradio, lxml"}, "gradio", "warning"),
        ({"README.md": SPACE, "main.py": "import gradio, lxml"}, "lxml", "error"),
        ({"main.py": "import lxml\nNODE_CLASS_MAPPINGS = {}"}, "lxml", "warning"),
        ({"main.py": "from comfy_api.latest import io\nimport lxml"}, "lxml", "warning"),
        ({"main.py": "import os, folder_paths, lxml"}, "lxml", "warning"),
        ({"main.py": "# On a TPU, import torch_xla too.\nimport lxml"}, "lxml", "error"),
        ({"main.py": "import os, lxml\nos.environ['SM_MODEL_DIR']"}, "lxml", "warning"),
        ({"main.py": "import lxml, modules.other\nimport modules.scripts"}, "lxml", "warning"),
        ({"main.py": "# Databricks notebook source\nimport lxml"}, "lxml", "warning"),
        ({"main.py": "import bpy, lxml"}, "lxml", "warning"),
        ({"main.py": "import torch\nimport torch_npu"}, "torch", "warning"),
        ({"main.py": "import jinja2", "requirements.txt": "flask"}, "flask", "warning"),
        ({"main.py": "from google.colab import drive\nimport lxml"}, "lxml", "warning"),
        ({"main.py": "import pymysql\npymysql.install_as_MySQLdb()\nimport MySQLdb"}, "mysqlclient", "warning"),
        ({"main.py": "import Quartz", "requirements.txt": "pyobjc"}, "pyobjc-framework-quartz", "warning"),
        ({"main.py": "import flask_cors", "requirements.txt": "flask"}, "flask-cors", "error"),
        ({"environment.yml": "dependencies:\n  - anaconda\n"}, "lxml", "warning"),
        ({"environment.yml": "channels:\n  - anaconda\ndependencies:\n  - click\n"}, "lxml", "error"),
    ],
)
def test_a_known_host_has_its_own_packages(tmp_path, files, package, severity):
    assert severities(tmp_path, APPLICATION | files, package) == [severity]


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"install.sh": "pip install -r requirements.txt \\\n  lxml\n"}, "warning"),
        ({"setup.sh": "sudo apt-get install -y python3-lxml\n"}, "warning"),
        ({"install.sh": "pip install lxml-html-clean\necho pip install lxml\n"}, "error"),
        ({"run_tests.sh": "pip install lxml\n"}, "error"),
        ({"flake.nix": "python3.withPackages (ps: [ ps.lxml ])"}, "warning"),
        ({"main.py": "import os\nos.system('pip install lxml')\nimport lxml"}, "warning"),
        ({"main.py": "'Run pip install lxml first.'\nimport lxml"}, "error"),
        ({"main.py": "image = Image.debian_slim().pip_install('lxml')\nimport lxml"}, "warning"),
        ({"main.py": "", "read.ipynb": NOTEBOOK % "%pip install lxml"}, "warning"),
        ({"read.ipynb": NOTEBOOK % "%pip install lxml"}, "error"),
        ({"main.py": "", "cell.py": "!pip install -q lxml\nimport lxml"}, "warning"),
        ({"main.py": "", "cell.py": "!pip install -q six\nimport lxml"}, "error"),
        ({"main.py": "", "cell.py": "%conda install six \\\n  lxml\nimport lxml"}, "warning"),
        ({"main.py": "", "cell.py": "'''\n!pip install lxml\n'''\nimport lxml"}, "error"),
        ({"README.md": "pip install git+https://example.com/lxml/lxml.git"}, "warning"),
    ],
)
def test_a_project_may_install_a_package_by_name_as_it_is_set_up(tmp_path, files, severity):
    assert severities(tmp_path, APPLICATION | files, "lxml") == [severity]


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"main.py": "import rich"}, "error"),
        ({"main.py": "import rich\nexec(answer)"}, "note"),
        ({"main.py": "import rich\napp.exec()\nexec('a = 1')"}, "error"),
        ({"main.py": "import rich, crewai", "requirements.txt": "rich\ncrewai\nseaborn"}, "warning"),
        ({"main.py": "import rich", "report.qmd": "```{python}\nimport os, seaborn\n```"}, "note"),
        ({"main.py": "import rich", "plot.cpp": 'PyImport_ImportModule("seaborn");'}, "note"),
        ({"site.yml": "- hosts: all"}, "warning"),
    ],
)
def test_code_that_is_no_python_file_may_use_a_package(tmp_path, files, severity):
    assert severities(tmp_path, {"requirements.txt": "rich\nseaborn\n"} | files, "seaborn") == [severity]


@pytest.mark.parametrize(
    ("path", "head"),
    [
        ("src/android/Main.java", ""),
        ("lib/charts/Main.java", ""),
        ("Main.java", "//DEPS com.google.code.gson:gson:2\n"),
    ],
)
def test_java_that_another_tool_builds_needs_no_manifest(tmp_path, path, head):
    code = "import com.google.gson.Gson;\nclass Main { public static void main(String[] a) {} }"
    files = {"package.json": "{}", "index.js": "", path: head + code}
    assert severities(tmp_path, files, "com.google.code.gson:gson") == []


@pytest.mark.parametrize(
    ("line", "code", "package"),
    [
        ("pycrypto", "from Crypto.Cipher import AES", "pycryptodome"),
        ("pyephem", "import ephem", "ephem"),
        ("pandas==0.25.3\nxlrd==1.2.0", "import pandas\npandas.read_excel('a.xlsx')", "openpyxl"),
    ],
)
def test_an_old_package_has_what_its_own_day_gave_it(tmp_path, line, code, package):
    assert severities(tmp_path, {"requirements.txt": line, "main.py": code}, package) == []


@pytest.mark.parametrize(
    ("files", "package", "severity"),
    [
        ({"make_exe.py": "import PyInstaller.__main__"}, "pyinstaller", "warning"),
        ({"infra/app.py": "import aws_cdk"}, "aws-cdk-lib", "warning"),
        ({"main.py": "import aws_cdk"}, "aws-cdk-lib", "error"),
        ({"main_old.py": "import arrow"}, "arrow", "warning"),
        ({"main copy.py": "import arrow"}, "arrow", "warning"),
        ({"main.py": "import temp", "temp.py": "import arrow"}, "arrow", "error"),
    ],
)
def test_a_packaging_script_or_an_old_copy_is_not_the_program(tmp_path, files, package, severity):
    assert severities(tmp_path, {"requirements.txt": "", "main.py": ""} | files, package) == [severity]


@pytest.mark.parametrize(("group", "severity"), [("api", "warning"), ("lint", "error")])
def test_a_group_that_an_application_may_install_brings_its_extras(tmp_path, group, severity):
    manifest = f"[project]\nname = 'shop'\ndependencies = []\n[dependency-groups]\n{group} = ['psycopg[pool]']"
    files = {"pyproject.toml": manifest, "main.py": "import psycopg_pool"}
    assert severities(tmp_path, files, "psycopg-pool") == [severity]


def test_a_backport_that_its_marker_keeps_to_older_pythons_does_not_fail_the_gate(tmp_path):
    files = {"requirements.txt": "importlib-metadata; python_version < '3.8'", "main.py": "import importlib.metadata"}
    assert severities(tmp_path, files, "importlib-metadata") == ["warning"]


@pytest.mark.parametrize(("count", "severity"), [(5, "error"), (200, "warning")])
def test_much_code_with_no_manifest_is_built_some_other_way(tmp_path, count, severity):
    files = {"web/package.json": "{}", "web/index.js": "", "backend/main.py": "import lxml"}
    assert severities(tmp_path, files | {f"backend/part{number}.py": "" for number in range(count)}, "lxml") == [
        severity
    ]


@pytest.mark.parametrize(("listed", "severity"), [("lxml==5.0", "warning"), ("rich==13.0", "error")])
def test_an_image_may_install_a_list_that_is_not_read_as_a_manifest(tmp_path, listed, severity):
    image = "FROM python:3.12\nCOPY . .\nRUN pip install -r ops/pins.list\n"
    assert severities(tmp_path, APPLICATION | {"Dockerfile": image, "ops/pins.list": listed}, "lxml") == [severity]


@pytest.mark.parametrize(("step", "severity"), [("COPY lib.py /opt/jnius/lib.py", "warning"), ("", "error")])
def test_an_image_may_make_a_module(tmp_path, step, severity):
    files = {"requirements.txt": "", "main.py": "import jnius", "Dockerfile": f"FROM python:3.12\n{step}\n{IMAGE}"}
    assert severities(tmp_path, files, "pyjnius") == [severity]


def test_condas_c_library_is_no_copy_of_a_standard_module(tmp_path):
    files = {"environment.yml": "dependencies:\n  - python\n  - zlib\n", "main.py": "import zlib"}
    assert "error" not in severities(tmp_path, files, "zlib")


@pytest.mark.parametrize(("listed", "severity"), [("'core'", "note"), ("", "error")])
def test_a_project_that_installs_another_may_rely_on_its_list(tmp_path, listed, severity):
    files = {"core/pyproject.toml": "[project]\nname = 'core'\ndependencies = ['gradio']", "core/core/__init__.py": ""}
    files |= {"ui/pyproject.toml": f"[project]\nname = 'ui'\ndependencies = [{listed}]", "ui/main.py": "import gradio"}
    assert severities(tmp_path, files, "gradio")[0] == severity


@pytest.mark.parametrize(("handler", "expected"), [("import click", []), ("import click, server", ["error"])])
def test_a_lambdas_own_list_needs_only_what_its_handler_imports(tmp_path, handler, expected):
    steps = "      - run: pip install -r requirements-lambda.txt -t .\n      - run: aws lambda update-function-code\n"
    files = {
        ".github/workflows/deploy.yml": f"on: push\njobs:\n  deploy:\n    steps:\n{steps}",
        "server.py": "import lxml",
    }
    files |= {"requirements.txt": "click\nlxml\n", "requirements-lambda.txt": "click\n"}
    files |= {"handler.py": f"{handler}\ndef lambda_handler(event, context): pass"}
    assert severities(tmp_path, files, "lxml") == expected


def test_a_list_that_lies_apart_may_be_for_absent_code(tmp_path):
    files = {"cloud/function/requirements.txt": "requests\nrich\nredis\n", "main.py": "import rich"}
    assert "error" not in severities(tmp_path, files, "requests")


def test_a_run_time_list_beside_the_metadata_is_not_called_one_for_development(tmp_path):
    metadata = "[project]\nname = 'shop'\ndependencies = ['click']\nclassifiers = ['Topic :: Utilities']"
    files = {"pyproject.toml": metadata, "requirements.txt": "click\nlxml\n", "shop/__init__.py": "import click, lxml"}
    assert "listed only at requirements.txt:2" in call("check", write_project(tmp_path, files)).stdout


@pytest.mark.parametrize(("unused", "severity"), [("requests", "warning"), ("selenium", "error")])
def test_a_package_of_unknown_requirements_may_well_require_a_common_one(tmp_path, unused, severity):
    files = {"requirements.txt": f"python-logging-loki\n{unused}\n", "main.py": "import logging_loki\n"}
    assert severities(tmp_path, files, unused) == [severity]


@pytest.mark.parametrize(("start", "severity"), [("import parts.part0", "error"), ("import parts.part1", "warning")])
def test_luck_is_no_error_in_a_module_that_a_large_application_never_loads(tmp_path, start, severity):
    files = {f"parts/part{number}.py": "pass\n" for number in range(60)} | {"parts/part0.py": "import jinja2\n"}
    files |= {"requirements.txt": "flask\n", "main.py": f"import flask\n{start}\n"}
    assert severities(tmp_path, files, "jinja2") == [severity]


@pytest.mark.parametrize(("block", "severity"), [("if on_gpu:", "warning"), ("for _ in on_gpu:", "error")])
def test_a_package_for_special_hardware_may_be_left_to_those_who_have_it(tmp_path, block, severity):
    files = {"requirements.txt": "", "main.py": f"def load(on_gpu):\n    {block}\n        import jax\n\nload(0)\n"}
    assert severities(tmp_path, files, "jax") == [severity]


@pytest.mark.parametrize(
    ("listed", "guide", "expected"),
    [
        ("lxml\n", "pip install -r docs/requirements.txt", []),
        ("lxml\nsphinx\n", "pip install -r docs/requirements.txt", ["error"]),
        ("lxml\n", "pip install .", ["error"]),
    ],
)
def test_the_only_list_may_lie_among_the_docs(tmp_path, listed, guide, expected):
    files = {"pyproject.toml": '[project]\nname = "app"\n', "main.py": "import lxml\n"}
    assert severities(tmp_path, files | {"docs/requirements.txt": listed, "README.md": guide}, "lxml") == expected


@pytest.mark.parametrize(("header", "severity"), [("", "warning"), ("# autogenerated by pip-compile\n", "error")])
def test_an_edited_list_may_be_newer_than_its_source(tmp_path, header, severity):
    files = {"requirements.in": "six\n", "requirements.txt": f"{header}lxml==5.0\nsix==1.16\n"}
    assert severities(tmp_path, files | {"main.py": "import lxml, six\n"}, "lxml") == [severity]


@pytest.mark.parametrize(
    ("comment", "severity"), [("Inherits from parent requirements", "warning"), ("Dates", "error")]
)
def test_a_list_may_say_that_it_adds_to_the_one_above(tmp_path, comment, severity):
    files = {"requirements.txt": "lxml\n", "main.py": "import lxml\n", "job/requirements.txt": f"# {comment}\nsix\n"}
    job = "import lxml, six\nif __name__ == '__main__':\n    pass\n"
    assert severities(tmp_path, files | {"job/rollover.py": job}, "lxml") == [severity]


def test_an_extra_that_is_named_for_a_package_outweighs_a_locks_luck(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "app"\ndependencies = ["apispec[yaml]"]\n',
        "requirements.txt": "# autogenerated by pip-compile\napispec==6.0\npyyaml==6.0\n    # via apispec\n",
        "main.py": "import apispec, yaml\n",
    }
    assert severities(tmp_path, files, "pyyaml") == ["warning"]


def test_a_plug_in_does_not_provide_the_modules_of_its_host(tmp_path):
    plug_in = "vision-agents-plugins-fish"  # the table lists it under its host's folder
    metadata = f"""
        [project]
        name = "host"
        scripts.host = "vision_agents.cli:main"
        optional-dependencies.fish = ["{plug_in}"]
        [tool.hatch.build.targets.wheel]
        packages = ["vision_agents"]
    """
    files = {
        "vision_agents/cli/__init__.py": "from vision_agents.cli.run import main\n",
        "vision_agents/cli/run.py": "",
    }
    assert severities(tmp_path, files | {"pyproject.toml": metadata}, plug_in) == []


@pytest.mark.parametrize(("name", "severity"), [("dev", "warning"), ("serve", "error")])
def test_a_script_for_developers_is_not_shipped(tmp_path, name, severity):
    files = {f"notes/{number}.md": "" for number in range(12)} | {"requirements.txt": "", f"{name}.py": "import lxml\n"}
    assert severities(tmp_path, files | {"main.py": "print()\n"}, "lxml") == [severity]


def test_debians_tools_for_a_manual_bring_nothing_in(tmp_path):
    files = {"requirements.txt": "zarr\n", "main.py": "import zarr, jinja2\n"}
    assert "DG101  jinja2" in call("check", write_project(tmp_path, files)).stdout
