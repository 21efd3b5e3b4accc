"""Needs that show only in the files around the code, and files around the code that need nothing."""

import json

import pytest
from cases import write_project
from in_process import checked

SEQUELIZE = "const {Sequelize} = require('sequelize');\nnew Sequelize(process.env.DB_URL);\n"
KNEX = "require('knex')({client: process.env['DB_KIND'], connection: {}});\n"
COMPOSE = "services:\n  app:\n    {}\n    environment:\n      {}\n"
BOOT = {
    "build.gradle": "dependencies { implementation 'org.springframework.boot:spring-boot-starter-jdbc:3.2.0' }",
    "src/main/java/App.java": "import org.springframework.boot.SpringApplication;\n"
    "class App { public static void main(String[] all) { SpringApplication.run(App.class); } }",
}
SETTINGS = "src/main/resources/application.properties"
POSTGRES = "org.postgresql:postgresql"


def node(declared, code, **fields):
    manifest = {"private": True, "dependencies": dict.fromkeys(declared.split(), "*"), **fields}
    return {"package.json": json.dumps(manifest), "index.js": code}


def cmake(port, required):
    return {
        "CMakeLists.txt": f"project(x C)\nfind_package({required} REQUIRED)\nadd_executable(x main.c)\n",
        "vcpkg.json": json.dumps({"dependencies": [port]}),
        "main.c": "",
    }


def missing(tmp_path, files):
    found = checked(write_project(tmp_path, files))["findings"]
    return ", ".join(f"{one['severity']} {one['package']}" for one in found if one["kind"] == "missing")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (node("sequelize", SEQUELIZE) | {"Dockerfile": "FROM node\nENV DB_URL=postgres://db/shop"}, "error pg"),
        (node("sequelize", SEQUELIZE) | {".env.example": "DB_URL=mysql://db/shop"}, "warning mysql2"),
        (node("sequelize", SEQUELIZE) | {"Dockerfile": "FROM base\nENV OLD_URL=mysql://db/shop"}, ""),
        (node("knex", KNEX) | {"compose.yaml": COMPOSE.format("build: .", "DB_KIND: pg")}, "error pg"),
        (node("knex", KNEX) | {"compose.yaml": COMPOSE.format("image: wiki", "DB_KIND: pg")}, ""),
        (
            BOOT | {SETTINGS: "spring.datasource.url=${DB}", "Dockerfile": "FROM base\nENV DB=jdbc:postgresql://db"},
            f"error {POSTGRES}",
        ),
        (BOOT | {".env.example": "SPRING_DATASOURCE_URL=jdbc:postgresql://db"}, f"warning {POSTGRES}"),
        (BOOT | {"Dockerfile": "FROM base\nENV KEYCLOAK_DB=jdbc:postgresql://db"}, ""),
    ],
)
def test_a_variable_chooses_the_driver(tmp_path, files, expected):
    assert missing(tmp_path, files) == expected


def test_a_finding_names_the_variable_and_not_its_value(tmp_path):
    files = node("sequelize", SEQUELIZE) | {"Dockerfile": "FROM base\nENV DB_URL=postgres://me:secret@db/shop"}
    (finding,) = checked(write_project(tmp_path, files))["findings"]
    assert "DB_URL in Dockerfile:2" in finding["message"]
    assert "secret" not in json.dumps(finding)


@pytest.mark.parametrize(("required", "expected"), [("yaml-cpp", "error yaml-cpp"), ("ZLIB", "warning zlib")])
def test_an_unknown_port_excuses_only_a_library_that_many_require(tmp_path, required, expected):
    assert missing(tmp_path, cmake("acme-tables", required)) == expected


def test_a_list_that_the_image_installs_may_have_any_name(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["six", "toolz"]\n',
        "live.txt": "six\n",
        "Dockerfile": "FROM python:3.12\nCOPY . .\nRUN pip install -r live.txt\nCMD python main.py\n",
        "main.py": "import six, toolz\n",
    }
    assert missing(tmp_path, files) == "error toolz"


@pytest.mark.parametrize(
    "files",
    [
        node("", "", scripts={"start": "node index.js"}) | {"debug-login.js": "require('six')"},
        node("", "") | {"archive/page.js": "require('six')"},
        {"requirements.txt": "toolz", "main.py": "import toolz", "check_rows.py": "import six"},
    ],
)
def test_a_leftover_script_is_not_shipped(tmp_path, files):
    assert missing(tmp_path, files) == "warning six"


def test_a_script_that_tests_itself_may_import_pytest(tmp_path):
    script = "import os\nimport pytest\n\ndef test_merge(): ...\n"
    files = {"requirements.txt": "", "requirements-dev.txt": "pytest", "main.py": "", "merge.py": script}
    assert missing(tmp_path, files) == ""


def test_the_settings_of_an_idle_library_are_a_warning(tmp_path):
    files = {"requirements.txt": "celery", "settings.py": "CELERY_RESULT_BACKEND = 'django-db'"}
    assert missing(tmp_path, files) == "warning django-celery-results"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import bpy", "warning bpy"),
        ("import boto3\ndef lambda_handler(event, context): ...", "warning boto3"),
        ("import boto3", "error boto3"),
        ("def beep():\n    import win32api", "warning pywin32"),
        ("import win32api", "error pywin32"),
    ],
)
def test_a_module_of_the_host_or_of_one_platform(tmp_path, code, expected):
    assert missing(tmp_path, {"requirements.txt": "", "main.py": code}) == expected


@pytest.mark.parametrize(
    ("script", "file", "expected"),
    [("swagger", "spec-out.js", ""), ("lint", "db/seeders/users.js", ""), ("worker", "mail.js", "error faker")],
)
def test_a_chore_may_use_a_development_package(tmp_path, script, file, expected):
    scripts = {"start": "node index.js", script: "eslint" if script == "lint" else f"node {file}"}
    files = node("", "", scripts=scripts, devDependencies={"faker": "*", "eslint": "*"})
    assert missing(tmp_path, files | {file: "require('faker')"}) == expected


PROBED = "def render():\n    for one in ('six',):\n        if not find_spec(one):\n            return\n    import six"
SVG = "import qrcode\ncode = qrcode.QRCode({})\ncode.make_image()"


@pytest.mark.parametrize(
    ("declared", "files", "expected"),
    [
        ("", {"main.py": "", "populate.py": "import six"}, "warning six"),
        ("", {"main.py": "import populate", "populate.py": "import six"}, "error six"),
        ("", {"main.py": PROBED}, "warning six"),
        ("qrcode", {"main.py": SVG.format("image_factory=Svg")}, ""),
        ("qrcode", {"main.py": SVG.format("")}, "error pillow"),
    ],
)
def test_an_import_or_a_call_that_production_may_not_need(tmp_path, declared, files, expected):
    assert missing(tmp_path, {"requirements.txt": declared, "requirements-dev.txt": "six"} | files) == expected


def test_a_start_script_that_ends_in_a_development_server_is_for_development(tmp_path):
    tools = {"cross-env": "*", "webpack-dev-server": "*"}
    files = node("", "", scripts={"start": "cross-env PORT=1 webpack-dev-server"}, devDependencies=tools)
    assert missing(tmp_path, files) == ""


@pytest.mark.parametrize(
    "files",
    [
        node("rollup-plugin-a", "") | {"CONTRIBUTING.md": "    npx rollup \\\n  -p rollup-plugin-a\n"},
        {"requirements.txt": "ruamel.yaml\nruamel.yaml.clib", "main.py": "import ruamel.yaml"},
    ],
)
def test_a_package_for_a_typed_command_or_for_speed_is_no_phantom(tmp_path, files):
    assert checked(write_project(tmp_path, files))["phantom"] == []


def test_a_build_that_reads_the_manifest_does_not_run_its_other_scripts(tmp_path):
    scripts = {"build": "webpack", "e2e": "wdio run"}
    files = node("", "", scripts=scripts, devDependencies={"webpack": "*", "webpack-cli": "*"})
    locked = {f"node_modules/{name}": {"version": "5.0.0"} for name in ("webpack", "webpack-cli")}
    files["package-lock.json"] = json.dumps({"lockfileVersion": 3, "packages": locked})
    assert missing(tmp_path, files | {"webpack.config.js": "require('./package.json')"}) == "warning @wdio/cli"
