"""Where a host or the project's own set-up may supply a JavaScript package, its absence is a warning."""

import json

import pytest
from verdicts import severities

NEEDS = "require('lodash');\n"
HANDLER = NEEDS + "exports.handler = async (event) => {};\n"
START = {"start": "node index.js"}
DEV = {"devDependencies": {"lodash": "*"}}


def application(**fields):
    return {"package.json": json.dumps({"private": True, "scripts": START} | fields), "index.js": NEEDS}


@pytest.mark.parametrize(
    ("fields", "files", "severity"),
    [
        ({}, {}, "error"),
        ({}, {"install.sh": "npm ci && npm install --no-save lodash\n"}, "warning"),
        ({}, {"install.sh": "npm install -g lodash\necho npm install lodash\n"}, "error"),
        ({}, {"run-tests.sh": "npm install lodash\n"}, "error"),
        ({"scripts": START | {"postinstall": "npm i lodash@4"}}, {}, "warning"),
        ({"scripts": START | {"pretest": "npm i lodash"}}, {}, "error"),
        ({}, {"index.js": "require('child_process').execSync('npm install lodash');\n" + NEEDS}, "warning"),
        ({}, {"index.js": HANDLER}, "error"),
        ({}, {"index.js": HANDLER, "serverless.yml": "provider:\n  layers:\n    - common\n"}, "warning"),
        ({}, {"index.js": "require.main.require('lodash');"}, "warning"),
        ({}, {"index.js": NEEDS + "exports.plugin = new PanelPlugin(Chart);"}, "warning"),
        ({"engines": {"lodash": "4"}}, {}, "warning"),
        (
            {"devDependencies": {"electron": "*"}},
            {"release/app/package.json": '{"dependencies": {"lodash": "*"}}'},
            "warning",
        ),
        (DEV, {".npmrc": "save-exact=true\n"}, "error"),
        (DEV, {".npmrc": "include=dev\n"}, "warning"),
        (DEV, {"app.json": '{"env": {"NPM_CONFIG_PRODUCTION": {"value": "false"}}}'}, "warning"),
        ({"devDependencies": {"lodash": "*", "serverless-esbuild": "*"}}, {}, "warning"),
    ],
)
def test_something_other_than_the_manifest_may_install_it(tmp_path, fields, files, severity):
    assert severities(tmp_path, application(**fields) | files, "lodash")[0] == severity


def test_a_package_that_answers_for_another_name_is_in_use(tmp_path):
    files = application(dependencies={"react-native-web": "*"}) | {"index.js": "require('react-native');"}
    assert severities(tmp_path, files, "react-native") == severities(tmp_path, {}, "react-native-web") == []


def test_a_package_that_is_declared_by_its_path_carries_its_dependencies(tmp_path):
    files = application(dependencies={"base": "./base"}) | {"base/package.json": '{"dependencies": {"lodash": "*"}}'}
    assert severities(tmp_path, files, "base") == ["note"]


@pytest.mark.parametrize(("code", "severity"), [("runInNewContext(code, { require })", "note"), ("run(code)", "error")])
def test_code_that_is_handed_require_may_use_any_package(tmp_path, code, severity):
    files = application(dependencies={"lodash": "*"}) | {"index.js": f"require('vm').{code};"}
    assert severities(tmp_path, files, "lodash") == [severity]


@pytest.mark.parametrize(
    ("package", "files", "severity"),
    [
        ("dotenv", {"nodemon.json": '{"exec": "node index.js"}'}, "error"),
        ("dotenv", {"nodemon.json": '{"exec": "node -r dotenv/config index.js"}'}, "warning"),
        ("dotenv", {"ecosystem.config.js": "exports.apps = [{ node_args: '--require dotenv/config' }];"}, "warning"),
        ("lodash", {"page.nvue": "<script>import _ from 'lodash'</script>"}, "warning"),
        ("marked", {"settings.rb": "MARKED = 'node_modules/.bin/marked'"}, "warning"),
        ("openai", {"index.js": "require('langchain/llms/openai');"}, "warning"),
        ("openai", {"index.js": "require('langchain/llms/ollama');"}, "error"),
    ],
)
def test_a_preload_or_a_part_of_a_library_may_use_a_package(tmp_path, package, files, severity):
    files = application(dependencies={package: "*", "langchain": "*"}) | {"index.js": "require('langchain');"} | files
    assert severities(tmp_path, files, package) == [severity]


@pytest.mark.parametrize(("folder", "severity"), [("assets", "warning"), ("plugins", "error")])
def test_a_command_may_copy_its_assets_into_a_new_project(tmp_path, folder, severity):
    files = application(bin="index.js") | {
        "index.js": f"fs.readdirSync('./{folder}').map(load)",
        f"{folder}/app.js": NEEDS,
    }
    assert severities(tmp_path, files, "lodash") == [severity]


def test_a_package_may_be_where_a_minified_copy_comes_from(tmp_path):
    files = application(dependencies={"lodash": "*"}) | {"index.js": "", "dist/lodash.min.js": ""}
    assert severities(tmp_path, files, "lodash") == ["warning"]


@pytest.mark.parametrize(
    ("file", "severity"),
    [("app/[...all]/page.jsx", "error"), ("app/_old/page.jsx", "warning"), ("app/a/page.backup.jsx", "warning")],
)
def test_only_what_next_takes_for_a_route_is_loaded(tmp_path, file, severity):
    manifest = '{"scripts": {"build": "next build"}, "dependencies": {"next": "15"}}'
    page = "import 'framer-motion'; export default function Page() {}"
    files = {"package.json": manifest, "app/page.jsx": "", file: page}
    assert severities(tmp_path, files, "framer-motion") == [severity]


@pytest.mark.parametrize(("code", "severity"), [("export default 1", "warning"), ("app.listen(80)", "error")])
def test_a_stray_file_may_belong_to_another_project(tmp_path, code, severity):
    files = {"frontend/package.json": '{"dependencies": {"axios": "1"}}', "frontend/index.js": "require('axios')"}
    assert severities(tmp_path, files | {"app/admin/index.js": f"import 'axios'\n{code}"}, "axios") == [severity]


@pytest.mark.parametrize(("setting", "severity"), [("NODE_PATH", "warning"), ("OTHER", "error")])
def test_a_global_install_is_found_through_node_path(tmp_path, setting, severity):
    image = f"FROM node:22\nENV {setting}=/usr/local/lib/node_modules\nRUN npm install --global axios\nCOPY . .\n"
    files = {"package.json": "{}", "index.js": "require('axios')", "Dockerfile": image}
    assert severities(tmp_path, files, "axios") == [severity]


@pytest.mark.parametrize(("main", "expected"), [("index.ts", []), ("index.js", ["error"])])
def test_a_member_that_is_only_source_may_count_on_its_root(tmp_path, main, expected):
    files = {
        "package.json": '{"private": true, "workspaces": ["shared"], "dependencies": {"dayjs": "1"}}',
        "shared/package.json": f'{{"name": "a", "version": "1.0.0", "main": "{main}", "dependencies": {{"ms": "2"}}}}',
        f"shared/{main}": "import 'dayjs'\nimport 'ms'\n",
    }
    assert severities(tmp_path, files, "dayjs") == expected


def test_architect_supplies_its_shared_folders(tmp_path):
    files = {"package.json": "{}", "index.js": "require('@architect/views/layout')"}
    assert "error" not in severities(tmp_path, files, "@architect/views")
