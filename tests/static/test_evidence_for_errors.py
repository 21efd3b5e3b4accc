"""An error needs code that users reach, and no sign that the authors chose the gap."""

import json

import pytest
from cases import write_project
from in_process import call, checked

METADATA = (
    '[build-system]\nrequires = ["hatchling"]\n[project]\nname = "kit"\nversion = "1"\ndependencies = ["requests"]\n'
)
PUBLISHED = METADATA + 'classifiers = ["Programming Language :: Python"]\n'
LIBRARY = {"pyproject.toml": PUBLISHED, "kit/__init__.py": "import requests"}
NODE_LIBRARY = {"name": "kit", "version": "1.0.0", "main": "index.js", "files": ["*.js"]}
NODE_APPLICATION = {"private": True, "scripts": {"start": "node index.js"}}
LAZY_REQUIRE = "exports.load = () => require('redis');\n"


def findings(tmp_path, files):
    return sorted(f"{one['severity']} {one['package']}" for one in checked(write_project(tmp_path, files))["findings"])


@pytest.mark.parametrize(
    ("manifest", "files", "severity"),
    [
        (NODE_LIBRARY, {"index.js": LAZY_REQUIRE}, "error"),
        (NODE_LIBRARY, {"store.js": "require('redis')"}, "warning"),
        (NODE_LIBRARY, {"redis-store.js": "require('redis')"}, "warning"),
        (NODE_LIBRARY, {"redis-store.js": "require('redis')", "index.js": "require('./redis-store')"}, "error"),
        (NODE_LIBRARY, {"index.js": LAZY_REQUIRE, "README.md": "npm i redis"}, "warning"),
        (
            NODE_LIBRARY,
            {"index.js": "".join(LAZY_REQUIRE.replace("redis", one) for one in ("redis", "pg", "ws"))},
            "warning",
        ),
        (NODE_LIBRARY | {"peerDependenciesMeta": {"redis": {"optional": True}}}, {"index.js": LAZY_REQUIRE}, "warning"),
        (NODE_LIBRARY | {"devDependencies": {"redis": "*"}}, {"index.js": LAZY_REQUIRE}, "warning"),
        (NODE_LIBRARY | {"devDependencies": {"redis": "*"}}, {"index.js": "require('redis')"}, "error"),
        (NODE_APPLICATION, {"flush.js": "require('redis')"}, "error"),
        (NODE_APPLICATION | {"devDependencies": {"redis": "*"}}, {"index.js": LAZY_REQUIRE}, "error"),
        (NODE_APPLICATION | {"devDependencies": {"redis": "*"}}, {"flush.js": "require('redis')"}, "warning"),
        (
            NODE_APPLICATION | {"devDependencies": {"redis": "*"}},
            {"routes/a.js": "require('redis')", "index.js": "fs.readdirSync('routes').map(mount)"},
            "error",
        ),
    ],
)
def test_what_a_node_project_needs_for_all_of_its_users(tmp_path, manifest, files, severity):
    assert f"{severity} redis" in findings(tmp_path, {"package.json": json.dumps(manifest), "index.js": ""} | files)


@pytest.mark.parametrize(
    ("fields", "code", "expected"),
    [
        ({"devDependencies": {"chokidar": "*"}}, "exports.watch = () => require('chokidar')", []),
        ({"devDependencies": {"chokidar": "*"}}, "require('chokidar')", ["error chokidar"]),
        (
            {"dependencies": {"sequelize": "*"}},
            "const Db = require('sequelize');\nnew Db('postgres://db/a')",
            ["error pg"],
        ),
    ],
)
def test_a_watcher_and_a_driver(tmp_path, fields, code, expected):
    assert findings(tmp_path, {"package.json": json.dumps(NODE_APPLICATION | fields), "index.js": code}) == expected


@pytest.mark.parametrize(
    ("lines", "severity"),
    [
        ("six  # required by a plug-in", "note"),
        ("# CVE-2020-1\nsix>=1.16", "note"),
        ("six<1.16", "note"),
        ("six; sys_platform == 'win32'", "note"),
        ("six>=1.16  # for compatibility", "warning"),
    ],
)
def test_a_pin_for_another_package_is_no_phantom(tmp_path, lines, severity):
    files = {"requirements.txt": f"acme-billing\n{lines}", "main.py": "import acme_billing"}
    assert findings(tmp_path, files) == [f"{severity} six"]


@pytest.mark.parametrize(("marker", "expected"), [("", ["warning opencv-python-headless"]), ("; os_name == 'nt'", [])])
def test_two_builds_of_one_project(tmp_path, marker, expected):
    files = {"requirements.txt": f"opencv-python{marker}\nopencv-python-headless", "main.py": "import cv2"}
    assert findings(tmp_path, files) == expected


def front_end(scripts, tools, files):
    manifest = {"private": True, "scripts": scripts, "devDependencies": dict.fromkeys(tools.split(), "*")}
    return {"package.json": json.dumps(manifest)} | files


def bundled(settings, files):
    build = f"const settings = {settings};\nrequire('esbuild').build(settings);"
    return front_end({"build": "node build.js"}, "esbuild", {"build.js": build} | files)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (bundled("{externals: {react: 'Host.React'}}", {"src/a.js": "import 'react'"}), []),
        (bundled("{externals: ['react']}", {"src/a.js": "import 'react'"}), ["error react"]),
        (bundled("{}", {"web/js/site/a.js": "require('site/b')", "web/js/site/b.js": ""}), []),
        (
            front_end(
                {"start": "npm run app:dev", "app:dev": "vite & wait-on x && echo"}, "vite wait-on", {"a.js": ""}
            ),
            [],
        ),
        ({"requirements.txt": "torch\nonnx", "main.py": "import torch\ntorch.onnx.export(model)"}, []),
        ({"requirements.txt": "pytest", "main.py": "", "tests/main_test.py": "def test_it(): pass"}, []),
        (LIBRARY | {"kit/contrib/db.py": "import peewee\npeewee.MySQLDatabase('a')"}, []),
        (LIBRARY | {"binder/requirements.txt": "pandas", "binder/tour.py": ""}, []),
        (
            {
                "build.gradle": "dependencies { testImplementation 'io.javalin:javalin:6.0.0' }",
                "src/main/kotlin/Use.kt": "package io.javalin.kit\nimport io.javalin.kit.json.newNode",
                "src/main/kotlin/Json.kt": "package io.javalin.kit.json\nfun newNode() = 1",
            },
            [],
        ),
        (
            {
                "CMakeLists.txt": "project(x CXX)\nadd_executable(x main.cpp)\n",
                "vcpkg.json": json.dumps({"dependencies": ["asio", "openssl"]}),
                "main.cpp": "#include <asio/ssl.hpp>",
            },
            [],
        ),
    ],
)
def test_no_error_for_what_something_else_supplies_or_loads(tmp_path, files, expected):
    report = json.loads(call("check", "--format", "json", write_project(tmp_path, files)).stdout)
    found = (one for project in report["projects"] for one in project["findings"] if one["severity"] == "error")
    assert [f"error {one['package']}" for one in found] == expected
