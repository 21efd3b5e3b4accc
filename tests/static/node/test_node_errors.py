"""What makes a JavaScript finding an error: a file that is seen to load, and nothing else that answers for the name."""

import json

import pytest
from cases import write_project
from in_process import call

APP = {"private": True, "scripts": {"start": "node index.js"}}
LIBRARY = {"name": "kit", "version": "1.0.0", "main": "index.js", "files": ["*"]}
NEEDS = "const redis = require('redis');\nmodule.exports = redis;\n"
DEV = {"devDependencies": {"redis": "*"}}
WITH_A_NEIGHBOUR = {"index.js": "require('./lib/used')", "lib/used.js": "", "lib/store.js": NEEDS}


def severities(tmp_path, manifest, files):
    write_project(tmp_path, {"package.json": json.dumps(manifest), "index.js": ""} | files)
    report = json.loads(call("check", "--format", "json", "--ecosystem", "node", tmp_path).stdout)
    return {one["package"]: one["severity"] for project in report["projects"] for one in project["findings"]}


@pytest.mark.parametrize(
    ("entry", "in_application", "as_dev_dependency", "in_library"),
    [
        ("require('./lib/store')", "error", "error", "error"),
        ("exports.open = () => require('./lib/store')", "error", "error", "error"),
        ("new Worker(join(__dirname, 'lib', 'store.js'))", "error", "error", "error"),
        ("fs.readdirSync('./lib').map(load)", "error", "error", "error"),
        ("loadAll(resolve('./lib'))", "error", "error", "error"),
        ("exports.open = () => import(/* chunk */ './lib/store')", "error", "error", "error"),
        ("if (cached) require('./lib/store')", "error", "warning", "warning"),
        ("require('./lib/' + name)", "error", "warning", "warning"),
        ("try { require('./lib/store') } catch {}", "warning", "warning", "warning"),
        ("", "warning", "warning", "warning"),
    ],
)
def test_severity_follows_how_surely_the_file_loads(tmp_path, entry, in_application, as_dev_dependency, in_library):
    files = WITH_A_NEIGHBOUR | {"index.js": f"require('./lib/used');\n{entry}"}
    found = [severities(tmp_path, manifest, files)["redis"] for manifest in (APP, APP | DEV, LIBRARY)]
    assert found == [in_application, as_dev_dependency, in_library]


@pytest.mark.parametrize(
    ("entry", "guide", "severity"),
    [
        ("require('./lib/' + name)", "For this store, run `npm install redis`.", "warning"),
        ("require('./lib/' + name)", "npm install dayjs redis", "error"),
        ("require('./lib/store')", "For this store, run `npm install redis`.", "error"),
    ],
)
def test_an_application_may_leave_a_back_end_to_its_users(tmp_path, entry, guide, severity):
    files = WITH_A_NEIGHBOUR | {"index.js": f"require('dayjs');\n{entry}", "README.md": guide}
    assert severities(tmp_path, APP | {"dependencies": {"dayjs": "*"}}, files)["redis"] == severity


def front_end(build, *packages):
    return {"private": True, "scripts": {"build": build}, "dependencies": dict.fromkeys(packages, "*")}


UNUSED_COMPONENT = {
    "index.html": "<script type='module' src='/src/main.ts'></script>",
    "src/main.ts": "import './ui/card'",
    "src/ui/card.ts": "",
    "src/ui/store.ts": "export { createClient } from 'redis'",
}


@pytest.mark.parametrize(
    ("manifest", "files", "severity"),
    [
        (APP, {"jobs/store.js": NEEDS}, "warning"),
        (APP, {"jobs/store.js": "require('redis').flush()"}, "error"),
        (APP, {"theme/js/plugins/store.js": "require('redis').flush()"}, "warning"),
        (APP, WITH_A_NEIGHBOUR | {"lib/store.js": "require('redis').flush()"}, "error"),
        (APP, {"flush.js": "// First: npm install redis\nrequire('redis').flush()"}, "warning"),
        (APP, WITH_A_NEIGHBOUR | {"index.js": "require('./lib/used'); require('$lib/store')"}, "error"),
        (APP | DEV, WITH_A_NEIGHBOUR | {"Dockerfile": 'CMD ["node", "lib/store.js"]'}, "error"),
        (APP, {"public/libs/store.js": "require('redis')"}, "warning"),
        (front_end("vite build", "vite"), UNUSED_COMPONENT, "warning"),
        (front_end("vite build", "vite"), UNUSED_COMPONENT | {"src/old.js": "require('redis').flush()"}, "warning"),
        (APP, WITH_A_NEIGHBOUR | {".oxlintrc.json": '{"ignorePatterns": ["lib/store.js"]}'}, "warning"),
        (front_end("tsc && vite build", "vite"), UNUSED_COMPONENT, "error"),
        (front_end("tsc", "vite"), UNUSED_COMPONENT | {"tsconfig.json": '{"exclude": ["src/ui"]}'}, "warning"),
        (
            front_end("next build", "next"),
            {"app/page.js": "import './a'; export * from 'redis'", "app/a.js": ""},
            "error",
        ),
        ({"name": "kit", "version": "1.0.0", "main": "index.js"}, {".npmignore": "eg", "eg/a.js": NEEDS}, "warning"),
        (LIBRARY | {"exports": {".": "./index.js", "./*": "./lib/*.js"}}, WITH_A_NEIGHBOUR, "error"),
        (LIBRARY | {"host": {"nodes": ["lib/store.js"]}}, WITH_A_NEIGHBOUR, "error"),
        (LIBRARY | {"files": ["index.js", "lib/store.js"]}, WITH_A_NEIGHBOUR, "warning"),
        (LIBRARY | {"main": "absent.js"}, {"index.js": NEEDS}, "error"),
    ],
)
def test_the_ways_to_a_file(tmp_path, manifest, files, severity):
    assert severities(tmp_path, manifest, files)["redis"] == severity


@pytest.mark.parametrize(
    ("manifest", "name", "files", "severity"),
    [
        (APP, "jquery", {}, "error"),
        (APP, "jquery", {"bower.json": '{"dependencies": {"jquery": "*"}}'}, "warning"),
        (APP, "jquery", {"build/base.js": "exports.externals = [{jquery: 'var $'}]"}, "warning"),
        (APP, "jquery", {"shims.js": "define('jquery', [], () => $)"}, "warning"),
        (APP | {"bundleDependencies": ["jquery"]}, "jquery", {}, "warning"),
        (APP, "config", {"lib/config.js": ""}, "error"),
        (APP, "config", {"lib/own/config.js": "", "boot.js": "process.env.NODE_PATH = 'lib/own'"}, "warning"),
        (APP, "config", {"lib/own/config.js": "require('config') // NODE_PATH"}, "error"),
        (APP, "shopkit/orders", {}, "error"),
        (APP, "shopkit", {"shopkit/pay.js": ""}, "error"),
        ({"scripts": {"start": "node -r ./hook.js index.js"}}, "shopkit/orders", {}, "warning"),
        (front_end("webpack", "webpack"), "shopkit", {}, "warning"),
        (front_end("webpack", "webpack"), "react-shop-kit", {}, "error"),
        (LIBRARY | {"name": "my-express-kit"}, "express", {}, "error"),
        (LIBRARY | {"name": "kit-express-middleware"}, "express", {}, "warning"),
        (APP, "shopkit", {}, "error"),
        (LIBRARY, "shop-theme", {}, "error"),
        (LIBRARY, "shop-theme", {"lib/pack.js": "exports.map = (names) => (names['shop-theme'] = own)"}, "warning"),
        (APP, "shop-kit", {"Gruntfile.js": "exports.alias = ['kit.js:shop-kit']"}, "warning"),
        (APP, "@aws-sdk/client-s3", {}, "error"),
        (APP, "@aws-sdk/client-s3", {"resize.js": "exports.handler = () => {}"}, "warning"),
        (LIBRARY, "express", {}, "error"),
        (LIBRARY | {"name": "express-kit"}, "express", {}, "warning"),
    ],
)
def test_something_else_may_answer_for_the_name(tmp_path, manifest, name, files, severity):
    found = severities(tmp_path, manifest, files | {"index.js": f"require('{name}')"})
    assert list(found.values()) == [severity]


def test_a_programs_own_settings_map_no_names(tmp_path):
    settings = "// external services\nmodule.exports = {redis: 'localhost'}"
    files = {"index.js": "const config = require('./config');\n" + NEEDS, "config.js": settings}
    assert severities(tmp_path, APP, files) == {"redis": "error"}


@pytest.mark.parametrize(("more", "severity"), [("", "error"), (" && cached", "warning")])
def test_being_in_production_is_no_condition(tmp_path, more, severity):
    code = f"if (process.env.NODE_ENV === 'production'{more}) {{\n  require('redis')\n}}"
    assert severities(tmp_path, APP | DEV, {"index.js": code}) == {"redis": severity}


@pytest.mark.parametrize(
    ("code", "severity"), [("run(() => require('redis'))", "error"), ("a && require('redis')", "warning")]
)
def test_a_command_needs_what_its_functions_load(tmp_path, code, severity):
    manifest = {"name": "kit", "version": "1.0.0", "bin": "index.js"} | DEV
    assert severities(tmp_path, manifest, {"index.js": code}) == {"redis": severity}


def test_a_committed_folder_of_modules_answers_for_its_names(tmp_path):
    files = {"index.js": "require('./lib/a')", "lib/a.js": "require('ms')", "lib/node_modules/ms/index.js": ""}
    assert severities(tmp_path, APP, files) == {"ms": "warning"}


@pytest.mark.parametrize(
    ("scripts", "tools", "files", "errors"),
    [
        ({"start": "cross-env A=1 node index.js"}, "cross-env", {}, ["cross-env"]),
        ({"start": "run-p web watch", "web": "http-server out", "watch": "node w.js"}, "http-server", {}, []),
        ({"start": "gulp serve"}, "gulp", {}, []),
        ({"start": "cross-env A=1 forge dev"}, "cross-env", {}, []),
        ({"start": "cross-env NODE_ENV=development node index.js"}, "cross-env", {}, []),
        ({"start": "vite", "start:prod": "cross-env A=1 npm run start"}, "cross-env vite", {}, []),
        ({"start": "npm test && node index.js", "test": "cross-env A=1 node t.js"}, "cross-env", {}, []),
        ({"start": "node scripts/serve.js"}, "vite", {"scripts/serve.js": "require('vite')"}, []),
        ({"start": "node index.js"}, "vscode", {"index.js": "require('vscode')"}, []),
        ({"start": "expo start"}, "expo ms", {"index.js": "import 'ms'"}, []),
        ({"build": "webpack"}, "webpack css-loader", {"index.js": "require('!!css!./a.css')"}, []),
    ],
)
def test_what_production_needs_of_the_development_packages(tmp_path, scripts, tools, files, errors):
    manifest = {"private": True, "scripts": scripts, "devDependencies": dict.fromkeys(tools.split(), "*")}
    assert [name for name, one in severities(tmp_path, manifest, files).items() if one == "error"] == errors


@pytest.mark.parametrize(
    ("build", "severity"), [("tsc", "error"), ("cp -r src dist", "error"), ("sh build.sh", "warning")]
)
def test_a_build_that_is_not_understood_may_bundle(tmp_path, build, severity):
    manifest = {"private": True, "scripts": {"build": build, "start": "node dist/app.js"}} | DEV
    assert severities(tmp_path, manifest, {"src/app.ts": NEEDS})["redis"] == severity


def test_in_a_flood_only_what_surely_loads_is_an_error(tmp_path):
    names = ("axios", "dayjs", "lodash", "moment", "uuid")
    files = {"index.js": NEEDS + "serve(resolve('./web'))", "web/a.js": "".join(f"require('{n}');" for n in names)}
    assert severities(tmp_path, APP, files) == {"redis": "error"} | dict.fromkeys(names, "warning")


def test_a_flood_does_not_excuse_a_file_that_a_function_imports(tmp_path):
    names = ("axios", "dayjs", "lodash", "moment", "redis", "uuid")
    files = {"index.js": "const page = () => import('./a.js')", "a.js": "".join(f"require('{n}');" for n in names)}
    assert severities(tmp_path, APP, files) == dict.fromkeys(names, "error")


def test_a_server_may_lie_deep_where_no_entry_point_is_known(tmp_path):
    write_project(tmp_path, {"package.json": '{"name": "shop"}', "src/web/api/boot.js": NEEDS + "app.listen(80)"})
    result = call("check", tmp_path)
    assert result.returncode == 1
    assert "redis" in result.stdout


@pytest.mark.parametrize(
    ("host", "name", "severity"),
    [("@tanstack/react-query", "@tanstack/react-table", "error"), ("@supabase/ssr", "@supabase/supabase-js", None)],
)
def test_one_makers_libraries_are_unrelated_but_for_known_peers(tmp_path, host, name, severity):
    manifest = APP | {"dependencies": {host: "*", name: "*"}}
    assert severities(tmp_path, manifest, {"index.js": f"require('{host}')"}).get(name) == severity


@pytest.mark.parametrize(
    ("own", "severity"), [({}, "warning"), (APP, "error"), ({"scripts": {"dev": "npx nodemon index.js"}}, "error")]
)
def test_a_folder_with_no_install_of_its_own_finds_the_packages_above(tmp_path, own, severity):
    inner = {"main": "index.js", "dependencies": {"ms": "*"}} | own
    files = {"app/package.json": json.dumps(inner), "app/index.js": "require('ms');" + NEEDS}
    assert severities(tmp_path, APP | {"dependencies": {"redis": "*"}}, files) == {"redis": severity}


@pytest.mark.parametrize(("build", "severity"), [("webpack", "warning"), ("vite build", "error")])
def test_one_part_of_a_project_may_hold_the_packages_of_another(tmp_path, build, severity):
    files = {
        "host/package.json": json.dumps(front_end("tsc", "redis", "ms") | {"devDependencies": {"typescript": "*"}}),
        "host/index.js": "",
        "addon/package.json": json.dumps(front_end(build, build.split()[0])),
        "addon/index.js": NEEDS,
    }
    write_project(tmp_path, {"package.json": json.dumps(APP)} | files)
    report = json.loads(call("check", "--format", "json", tmp_path).stdout)
    found = {(one["code"], one["package"]): one["severity"] for each in report["projects"] for one in each["findings"]}
    assert found == {("DG101", "redis"): severity, ("DG201", "redis"): "warning", ("DG201", "ms"): "error"}


def test_a_loader_lists_only_the_folders_near_it(tmp_path):
    files = {"index.js": "fs.readdirSync('utils').map(load)", "site/old/utils/store.js": NEEDS}
    assert severities(tmp_path, APP, files) == {"redis": "warning"}


def test_a_chore_may_use_a_dev_dependency(tmp_path):
    manifest = {"private": True, "main": "index.js", "scripts": {"validate": "node validate.js"}} | DEV
    assert severities(tmp_path, manifest, {"validate.js": NEEDS}) == {}


def test_a_package_that_brings_an_undeclared_import_is_not_phantom(tmp_path):
    manifest = APP | {"dependencies": {"mongoose": "*"}}
    found = severities(tmp_path, manifest, {"index.js": "require('mongodb')"})
    assert found == {"mongodb": "error", "mongoose": "note"}


def test_a_published_command_may_gather_its_workspaces_members(tmp_path):
    command = {"name": "kit", "version": "1.0.0", "bin": "cli.js", "dependencies": {"web": "*"}}
    files = {"p/kit/package.json": json.dumps(command), "p/kit/cli.js": "", "p/web/package.json": '{"name": "web"}'}
    assert severities(tmp_path, {"private": True, "workspaces": ["p/*"]}, files) == {"web": "note"}


def test_a_hosts_plug_in_may_import_what_the_host_supplies(tmp_path):
    files = {"addons/mail/package.json": '{"name": "mail"}', "addons/mail/index.js": "require('shop-exports')"}
    assert severities(tmp_path, APP, files) == {"shop-exports": "warning"}


def test_a_manifest_with_no_source_proves_no_phantom(tmp_path):
    assert severities(tmp_path, APP, {"widgets/package.json": '{"dependencies": {"d3": "*"}}'}) == {"d3": "warning"}


def test_an_inner_projects_stylesheet_uses_the_packages_above(tmp_path):
    files = {"web/package.json": '{"name": "web"}', "web/site.scss": "@import '~bulma/bulma';"}
    assert "error" not in severities(tmp_path, APP | {"dependencies": {"bulma": "*"}}, files).values()


def test_a_small_bundle_holds_what_it_requires(tmp_path):
    bundle = "(function e(t){})({1:[function(require,module,exports){\nrequire('redis')\n},{}]})"
    assert severities(tmp_path, APP, {"drag.js": bundle}) == {}


def test_a_component_drops_what_it_imports_for_types(tmp_path):
    component = "<script setup lang='ts'>\nimport { Point } from 'geojson';\nlet at: Point;\n</script>"
    files = {"src/main.ts": "import './Map.vue'", "src/Map.vue": component}
    assert severities(tmp_path, front_end("vite build", "vite"), files) == {"geojson": "warning"}


def test_a_tools_file_is_no_entry_point(tmp_path):
    manifest = {"name": "site", "version": "1.0.0", "main": "Gruntfile.js"} | DEV
    assert severities(tmp_path, manifest, {"Gruntfile.js": NEEDS}) == {}


def test_a_bundler_takes_in_a_package_that_is_listed_twice(tmp_path):
    assert severities(tmp_path, front_end("vite build", "vite", "redis") | DEV, {"index.js": NEEDS}) == {}


@pytest.mark.parametrize(("settings", "severity"), [("", "error"), ("shamefully-hoist=true", "warning")])
def test_pnpm_hides_a_frameworks_api_unless_it_hoists(tmp_path, settings, severity):
    manifest = APP | {"packageManager": "pnpm@9.0.0", "dependencies": {"react-router-dom": "*"}}
    files = {"index.js": "require('react-router-dom'); require('react-router')", ".npmrc": settings}
    assert severities(tmp_path, manifest, files) == {"react-router": severity}


@pytest.mark.parametrize(
    ("name", "files", "severity"),
    [
        ("dayjs", {}, "error"),
        ("rxjs", {}, "note"),
        ("acme-adapter-disk", {}, "warning"),
        ("acme-kit-disk", {}, "note"),
        ("core-js", {}, "warning"),
        ("lightningcss-linux-x64-gnu", {}, "warning"),
        ("dayjs", {"Gulpfile.js": ""}, "warning"),
        ("dayjs", {"patches/acme-kit.patch": "+require('dayjs')"}, "warning"),
        ("acme-colors", {}, "warning"),
        ("shopkit", {}, "error"),
        ("shopkit", {"site/assets.go": "copy(modules, `shopkit`)"}, "warning"),
        ("dayjs", {"site/assets.go": "// like dayjs"}, "error"),
        ("bulma", {"theme.scss": '@import url("~/bulma/css/bulma.css") layer(base);'}, "warning"),
        ("bulma", {"theme.scss": '@import url("https://cdn.example/bulma/css/bulma.css");'}, "error"),
        ("concurrently", {"composer.json": '{"scripts": {"dev": [\n"npx concurrently a b"\n]}}'}, None),
        ("concurrently", {"tools/serve.go": 'run("npx --yes concurrently a b")'}, "warning"),
        ("bufferutil", {}, "note"),
        ("husky", {}, "note"),
        ("dayjs", {"angular.json": '{"allowedDependencies": [], "scripts": ["node_modules/dayjs/a.js"]}'}, None),
        ("acme-adapter-disk", {"stores.yml": "adapter: disk\n"}, "note"),
        ("dayjs", {"views/top.ejs": "<script src='/lib/dayjs/dayjs.min.js'></script>"}, "note"),
        ("dayjs", {"views/top.ejs": "<script src='https://cdn.example/dayjs/dayjs.min.js'></script>"}, "error"),
        ("dayjs", {"window.html": "<script>const dayjs = require('dayjs')</script>"}, "note"),
        ("url-loader", {"styles.js": "use('url-loader?limit=1')"}, "note"),
        ("pm2", {}, "warning"),
        ("pm2", {"README.md": "```sh\npm2 start index.js\n```"}, "note"),
        ("csso", {"README.md": "`csso` is a dependency of acme-kit."}, "note"),
        ("acme-cli", {}, "note"),
        ("nan", {"binding.gyp": "{}"}, None),
    ],
)
def test_a_phantom_is_a_package_that_nothing_could_load_unseen(tmp_path, name, files, severity):
    manifest = APP | {"dependencies": {"acme-kit": "*", name: "*"}}
    assert severities(tmp_path, manifest, files | {"index.js": "require('acme-kit')"}).get(name) == severity


@pytest.mark.parametrize(
    ("host", "name"), [("@acme/tailwind-icons", "@iconify-json/mdi"), ("eslint-plugin-vue", "vue-eslint-parser")]
)
def test_a_tool_in_use_may_find_its_own_kind_of_package(tmp_path, host, name):
    manifest = APP | {"dependencies": {name: "*"}, "devDependencies": {host: "*"}}
    assert severities(tmp_path, manifest, {"tool.config.js": f"require('{host}')"})[name] == "note"


def test_a_build_tool_may_load_its_other_parts(tmp_path):
    assert severities(tmp_path, front_end("webpack", "webpack", "css-loader"), {}) == {"css-loader": "note"}
    assert severities(tmp_path, front_end("", "css-loader"), {}) == {"css-loader": "warning"}


def test_a_site_in_another_language_may_serve_its_packages(tmp_path):
    write_project(tmp_path, {"web/package.json": '{"dependencies": {"d3": "*"}}', "site.php": ""})
    assert severities(tmp_path, APP, {}) == {"d3": "note"}


def test_a_workspace_root_may_hold_the_driver_of_a_members_package(tmp_path):
    root = {"private": True, "workspaces": ["db"], "dependencies": {"pg": "*", "ms": "*"}}
    files = {"db/package.json": '{"name": "db", "dependencies": {"knex": "*"}}', "db/index.js": "require('knex')"}
    assert severities(tmp_path, root, files) == {"pg": "note", "ms": "error"}


def test_the_install_links_a_member_for_the_root(tmp_path):
    files = {"index.js": "require('@kit/db')", "db/package.json": '{"name": "@kit/db"}'}
    assert severities(tmp_path, APP | {"workspaces": ["db"]}, files) == {"@kit/db": "warning"}
    assert severities(tmp_path, APP, files) == {"@kit/db": "error"}


@pytest.mark.parametrize(("version", "expected"), [("12", {}), ("22", {"husky": "error"})])
def test_npm_6_leaves_prepare_out_of_an_install_for_production(tmp_path, version, expected):
    manifest = {"private": True, "scripts": {"prepare": "husky"}, "devDependencies": {"husky": "*"}}
    image = f"FROM node:{version}\nCOPY package.json .\nRUN npm install --production\n"
    assert severities(tmp_path, manifest, {"Dockerfile": image}) == expected


def test_a_root_with_no_program_may_repeat_what_its_members_declare(tmp_path):
    root = {"private": True, "workspaces": ["db"], "dependencies": {"dayjs": "*", "ms": "*"}}
    member = {"db/package.json": '{"name": "db", "dependencies": {"ms": "*"}}', "db/index.js": "require('ms')"}
    write_project(tmp_path, {"package.json": json.dumps(root)} | member)
    report = json.loads(call("check", "--format", "json", tmp_path).stdout)
    assert [name for project in report["projects"] for name in project["phantom"]] == ["dayjs"]


@pytest.mark.parametrize(("main", "severity"), [("dist/kit.js", "warning"), ("src/kit.js", "error")])
def test_a_task_runner_may_call_the_bundler(tmp_path, main, severity):
    manifest = LIBRARY | {"main": main, "devDependencies": {"webpack": "*", "redis": "*"}}
    assert severities(tmp_path, manifest, {"Gruntfile.js": "", "src/kit.js": NEEDS}) == {"redis": severity}


@pytest.mark.parametrize(("path", "severity"), [("./node_modules/ms", "error"), ("./web/node_modules/ms", "warning")])
def test_a_path_may_lead_to_another_folders_packages(tmp_path, path, severity):
    assert severities(tmp_path, APP, {"index.js": f"require('{path}')"}) == {"ms": severity}


@pytest.mark.parametrize(("code", "severity"), [("require 'redis'", "error"), ("if a\n  require 'redis'", "warning")])
def test_an_indented_line_of_coffeescript_is_conditional(tmp_path, code, severity):
    assert severities(tmp_path, APP | DEV, {"index.js": "require('./a')", "a.coffee": code}) == {"redis": severity}


def test_a_scope_that_templates_map_to_a_folder_may_be_no_package(tmp_path):
    files = {"index.js": "require('@shared/schema');\nrequire('@acme-billing/client');\n"}
    assert severities(tmp_path, APP, files) == {"@shared/schema": "warning", "@acme-billing/client": "error"}


def test_a_package_that_a_build_copies_from_node_modules_is_not_phantom(tmp_path):
    copy = "module.exports = { cwd: './node_modules', src: ['./leaflet/dist/leaflet.js'] };\n"
    manifest = APP | {"dependencies": {"leaflet": "*", "left-pad": "*"}}
    found = severities(tmp_path, manifest, {"copy.js": copy})
    assert [name for name in found if found[name] == "error"] == ["left-pad"]


@pytest.mark.parametrize(
    ("scripts", "severity"),
    [
        ({"build": "vite build"}, "error"),
        ({"build": "npm run clean && yarn bundle", "bundle": "cross-env A=1 webpack", "clean": "rm -r out"}, "error"),
        ({"start": "./bin/www.js"}, "error"),
        ({"build": "forge build"}, "warning"),
        ({"dev": "forge"}, "warning"),
        ({"start": "node node_modules/forge/cli.js"}, "warning"),
    ],
)
def test_an_unknown_toolchain_may_load_or_supply_all_but_plain_libraries(tmp_path, scripts, severity):
    manifest = {"private": True, "scripts": scripts, "dependencies": {"bcrypt": "*", "lodash": "*"}}
    files = {"src/main.js": "import 'jquery';\nimport 'axios';", "bin/www.js": "require('../src/main')"}
    found = severities(tmp_path, manifest, files)
    assert [found[name] for name in ("bcrypt", "jquery", "lodash", "axios")] == [severity, severity, "error", "error"]


def test_an_add_on_of_an_unknown_toolchain_may_supply_a_plain_library(tmp_path):
    manifest = front_end("forge build") | {"devDependencies": {"forge-moment-shim": "*"}}
    assert severities(tmp_path, manifest, {"src/main.js": "import 'moment'"}) == {"moment": "warning"}


@pytest.mark.parametrize(
    ("host", "spec", "entry", "severity"),
    [
        ({}, "*", {}, "error"),
        ({}, "*", {"bin": {"shop": "cli.js"}}, "warning"),
        ({"dependencies": {"inner": "*"}}, "*", {}, "warning"),
        ({"dependencies": {"inner": "*"}}, "1.0.0", {}, "warning"),
    ],
)
def test_the_lock_shows_a_command_or_a_pin(tmp_path, host, spec, entry, severity):
    declared = {"dependencies": {"acme": "*", "shopkit": spec}}
    entries = {"acme": host, "inner": {"dependencies": {"shopkit": "*"}}, "shopkit": entry}
    packages = {f"node_modules/{name}": {"version": "1.0.0"} | facts for name, facts in entries.items()}
    lock = json.dumps({"lockfileVersion": 3, "packages": {"": declared} | packages})
    found = severities(tmp_path, APP | declared, {"index.js": "require('acme')", "package-lock.json": lock})
    assert found == {"shopkit": severity}


@pytest.mark.parametrize(
    ("count", "is_locked", "errors"),
    [(3, True, {"lodash", "immutable", "shopkit"}), (12, False, {"lodash", "immutable"}), (12, True, {"lodash"})],
)
def test_among_many_packages_with_unknown_peers_one_may_be_a_peer(tmp_path, count, is_locked, errors):
    used = [f"part{number}" for number in range(count)]
    names = [*used, "lodash", "immutable", "shopkit"]
    files = {"index.js": "".join(f"require('{name}');" for name in used)}
    if is_locked:
        files["yarn.lock"] = "".join(f'{name}@*:\n  version "1.0.0"\n' for name in names)
    found = severities(tmp_path, APP | {"dependencies": dict.fromkeys(names, "*")}, files)
    assert {name for name in found if found[name] == "error"} == errors


def test_another_section_of_the_manifest_may_name_a_package(tmp_path):
    manifest = APP | {"dependencies": {"d3": "*", "ms": "*"}, "overrides": {"d3": "$d3"}}
    assert severities(tmp_path, manifest, {}) == {"d3": "warning", "ms": "error"}


def test_a_folder_on_the_search_path_may_import_its_own_index(tmp_path):
    files = {
        "index.js": "process.env.NODE_PATH = 'src';\nrequire('./src/config/bar')",
        "src/config/index.js": "",
        "src/config/bar.js": "require('config')",
    }
    assert severities(tmp_path, APP, files) == {"config": "warning"}


@pytest.mark.parametrize(
    ("scripts", "file", "is_error"),
    [
        ({"start": "node development.js"}, "development.js", False),
        ({"start": "node devices.js"}, "devices.js", True),
        ({"start": "electron .", "dev": "node dev-runner.js"}, "dev-runner.js", False),
        ({"start": "node make.js && electron ."}, "make.js", False),
    ],
)
def test_a_script_that_starts_development_may_use_its_packages(tmp_path, scripts, file, is_error):
    manifest = {"private": True, "main": "index.js", "scripts": scripts, "devDependencies": {"esbuild": "*"}}
    assert ("error" in severities(tmp_path, manifest, {file: "require('esbuild')"}).values()) == is_error


def test_a_folder_may_be_named_index(tmp_path):
    files = {"index.js": "new Worker('pages/index/index.js')", "pages/index/index.js": NEEDS}
    assert severities(tmp_path, APP, files) == {"redis": "error"}


@pytest.mark.parametrize(("tools", "severity"), [({}, "error"), ({"webpack": "*"}, "note")])
def test_a_declared_bundler_may_take_a_polyfill(tmp_path, tools, severity):
    manifest = APP | {"dependencies": {"punycode": "*"}, "devDependencies": tools}
    assert severities(tmp_path, manifest, {"index.js": "require('punycode')"}) == {"punycode": severity}


@pytest.mark.parametrize(("served", "severity"), [({}, "error"), ({"public/sync.js": ""}, "warning")])
def test_an_address_names_the_served_file_before_a_source_file_of_that_name(tmp_path, served, severity):
    manifest = {"private": True, "scripts": {"build": "vite build"}, "devDependencies": {"vite": "*"}}
    files = {
        "index.html": '<script type="module" src="/src/main.js"></script>',
        "src/main.js": "navigator.serviceWorker.register('/sync.js')",
        "tsconfig.json": '{"exclude": ["src/sync.js"]}',
        "src/sync.js": "import axios from 'axios';\nexport default axios;\n",
    }
    assert severities(tmp_path, manifest, files | served) == {"axios": severity}


REFERRING = {
    "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
    "tsconfig.app.json": '{"include": ["lib"]}',
}


# Each row for `tsc` is what TypeScript 5.9 does.
@pytest.mark.parametrize(
    ("build", "files", "severity"),
    [
        ("next build", {}, "error"),
        ("next build", {"next.config.js": "module.exports = {typescript: {ignoreBuildErrors: true}}"}, "warning"),
        ("next build", {"next.config.js": "// ignoreBuildErrors: true"}, "error"),
        ("tsc && next build", {"next.config.js": "module.exports = {typescript: {ignoreBuildErrors: true}}"}, "error"),
        ("next build", {"lib/old/store.ts": "// @ts-nocheck\nexport { createClient } from 'redis';"}, "warning"),
        ("next build", {"lib/old/store.ts": "export { createClient } from 'redis';\n// @ts-nocheck"}, "error"),
        ("next build", {"lib/old/store.ts": "/* @ts-nocheck */\nexport { createClient } from 'redis';"}, "error"),
        ("next build", {"lib/old/store.ts": "// @ts-ignore\nexport { createClient } from 'redis';"}, "warning"),
        ("next build", {"lib/old/store.ts": "import 'redis';\nexport const a = require('redis');"}, "warning"),
        ("tsc && vite build", REFERRING, "warning"),
        ("tsc -b && vite build", REFERRING, "error"),
        ("tsc -b && vite build", REFERRING | {"tsconfig.app.json": '{"include": ["app"]}'}, "warning"),
        ("tsc -p tsconfig.json", REFERRING, "warning"),
        ("tsc -p tsconfig.app.json", REFERRING, "error"),
        ("tsc --noCheck", {}, "warning"),
        ("tsc", {"tsconfig.json": '{"files": ["app/page.tsx"]}'}, "warning"),
        ("tsc", {"tsconfig.json": '{"include": ["lib/*.ts"]}'}, "warning"),
        ("tsc", {"tsconfig.json": '{"include": ["lib/**/*.ts"]}'}, "error"),
        ("tsc", {"tsconfig.json": '{"extends": "./base"}', "base.json": '{"exclude": ["lib"]}'}, "warning"),
    ],
)
def test_a_file_that_nothing_loads_fails_only_a_build_that_checks_it(tmp_path, build, files, severity):
    tools = {"next": "*", "vite": "*", "typescript": "*"}
    manifest = {"private": True, "scripts": {"build": build}, "devDependencies": tools}
    source = {"tsconfig.json": "{}", "app/page.tsx": "", "lib/old/store.ts": "export { createClient } from 'redis';"}
    assert severities(tmp_path, manifest, source | files)["redis"] == severity


@pytest.mark.parametrize(("scripts", "severity"), [({"build": "node bundle.js"}, "warning"), (APP["scripts"], "error")])
def test_a_build_may_find_a_path_from_the_top_of_the_project(tmp_path, scripts, severity):
    files = {"index.js": "require('colors/theme/dark.js')", "colors/theme/dark.js": ""}
    assert severities(tmp_path, {"private": True, "scripts": scripts}, files)["colors"] == severity


@pytest.mark.parametrize(
    ("command", "severity"), [("npm install cors \\\n  express@4", "warning"), ("npm install -g express", "error")]
)
def test_an_image_may_install_the_packages_of_code_with_no_manifest(tmp_path, command, severity):
    files = {"Dockerfile": f"FROM node:22\nRUN {command}\n", "server.js": "require('express')().listen(80)"}
    write_project(tmp_path, files | {"requirements.txt": "", "main.py": ""})
    projects = json.loads(call("check", "--format", "json", tmp_path).stdout)["projects"]
    found = {one["package"]: one["severity"] for project in projects for one in project["findings"]}
    assert found == {"express": severity}


LARGER = {f"test/case{number}.js": "" for number in range(40)}


@pytest.mark.parametrize(
    ("scripts", "entry", "in_a_larger_tree"),
    [
        ({}, "exports.open = () => require('./lib/store')", "error"),
        ({}, "new Worker(join(__dirname, 'lib/store.js'))", "error"),
        ({}, "for (const name of fs.readdirSync('./lib')) require(`./lib/${name}`)", "error"),
        ({"fill": "node lib/store.js"}, "", "error"),
        ({}, "", "warning"),
        ({}, "require('./lib/' + settings.store)", "warning"),
        ({}, "fs.readdirSync('./lib').forEach(show)", "warning"),
        ({}, "// moved from lib/store.js", "warning"),
    ],
)
def test_a_guess_that_a_file_loads_is_enough_only_in_a_small_tree(tmp_path, scripts, entry, in_a_larger_tree):
    manifest = APP | {"scripts": APP["scripts"] | scripts}
    files = {"index.js": entry, "lib/store.js": "require('redis').flush()"}
    assert severities(tmp_path, manifest, files) == {"redis": "error"}
    assert severities(tmp_path, manifest, files | LARGER) == {"redis": in_a_larger_tree}


@pytest.mark.parametrize(("entry", "severity"), [("require('./lib/db')", "error"), ("", "warning")])
def test_a_need_without_an_import_counts_where_its_file_loads(tmp_path, entry, severity):
    files = LARGER | {"index.js": entry, "lib/db.js": "module.exports = require('drizzle-orm/node-postgres')"}
    assert severities(tmp_path, APP | {"dependencies": {"drizzle-orm": "*"}}, files) == {"pg": severity}


@pytest.mark.parametrize(("entry", "severity"), [("import './Old.vue'", "error"), ("", "warning")])
def test_a_bundler_compiles_only_the_styles_that_it_comes_to(tmp_path, entry, severity):
    files = LARGER | {"src/main.js": entry, "src/Old.vue": "<style lang='less'></style>"}
    assert severities(tmp_path, front_end("vite build", "vite"), files)["less"] == severity


def test_a_bundlers_entry_needs_no_suffix(tmp_path):
    files = LARGER | {"webpack.config.js": "module.exports = {entry: {a: ['./web/shop']}}", "web/shop.js": NEEDS}
    assert severities(tmp_path, front_end("webpack", "webpack"), files) == {"redis": "error"}


@pytest.mark.parametrize(
    ("more", "files", "severity"),
    [
        ({}, {}, "warning"),
        ({"main": "src/app.js"}, {}, "error"),
        ({}, {"Dockerfile": 'CMD ["node", "src/app.js"]'}, "error"),
        ({}, {"Dockerfile": "COPY src/app.js ."}, "warning"),
        ({"scripts": {"start": "node src/app.js"}}, {}, "error"),
        ({"scripts": {"start": "cross-env NODE_ENV=development node src/app.js"}}, {}, "warning"),
    ],
)
def test_only_what_is_started_or_published_may_lack_its_dev_dependencies(tmp_path, more, files, severity):
    files = LARGER | files | {"src/app.js": NEEDS}
    assert severities(tmp_path, {"private": True} | DEV | more, files)["redis"] == severity


@pytest.mark.parametrize(("start", "severity"), [("node index.js", "error"), ("next start", "warning")])
def test_a_private_member_lacks_its_dev_dependencies_only_under_a_server(tmp_path, start, severity):
    user = {"name": "shop", "scripts": {"start": start}, "dependencies": {"db": "*"}}
    files = {"p/db/package.json": json.dumps({"name": "db", "main": "index.js"} | DEV), "p/db/index.js": NEEDS}
    files |= {"p/shop/package.json": json.dumps(user), "p/shop/index.js": "require('db')"}
    assert severities(tmp_path, {"private": True, "workspaces": ["p/*"]}, LARGER | files)["redis"] == severity


@pytest.mark.parametrize(("comment", "severity"), [("", "error"), ("// For this store: npm install redis", "warning")])
def test_a_function_may_say_that_its_package_is_for_the_user_to_install(tmp_path, comment, severity):
    code = f"exports.open = () => {{\n  {comment}\n  return require('redis')\n}}"
    assert severities(tmp_path, APP, {"index.js": code}) == {"redis": severity}


@pytest.mark.parametrize(("spec", "is_missing"), [("^5.6.2", False), ("^10.0.0", True), ("*", True)])
def test_an_old_release_of_a_host_may_need_nothing_beside_it(tmp_path, spec, is_missing):
    code = "const { NestFactory } = require('@nestjs/core');\nNestFactory.create(Shop);"
    found = severities(tmp_path, APP | {"dependencies": {"@nestjs/core": spec}}, {"index.js": code})
    assert ("@nestjs/platform-express" in found) == is_missing


def test_a_library_may_generate_a_module_that_bears_its_name(tmp_path):
    files = {"index.js": "require('kit-settings/current'); require('other-settings')"}
    found = severities(tmp_path, LIBRARY | {"name": "@acme/kit"}, files)
    assert found == {"kit-settings": "warning", "other-settings": "error"}


@pytest.mark.parametrize(("more", "severity"), [({}, "error"), ({"start:prod": "node dist/main.js"}, "warning")])
def test_a_compiling_hook_is_for_development_where_production_starts_otherwise(tmp_path, more, severity):
    manifest = {"private": True, "scripts": APP["scripts"] | more, "devDependencies": {"ts-node": "*"}}
    assert severities(tmp_path, manifest, {"index.js": "require('ts-node/register')"}) == {"ts-node": severity}


@pytest.mark.parametrize(("more", "found"), [({}, {"http-server": "error"}), ({"bin": "index.js"}, {})])
def test_users_of_a_published_command_do_not_run_its_start_script(tmp_path, more, found):
    manifest = {"name": "kit", "version": "1.0.0", "main": "index.js", "scripts": {"start": "http-server docs"}}
    assert severities(tmp_path, manifest | more | {"devDependencies": {"http-server": "*"}}, {}) == found


@pytest.mark.parametrize(
    ("file", "severity"),
    [("app/shop/page.js", "error"), ("src/app/route.js", "error"), ("app/shop/old.js", "warning")],
)
def test_a_framework_loads_its_routes_and_not_their_neighbours(tmp_path, file, severity):
    files = LARGER | {"app/page.js": "", file: "export * from 'redis'"}
    assert severities(tmp_path, front_end("next build", "next"), files) == {"redis": severity}


@pytest.mark.parametrize(("page", "severity"), [("import './site.css'", "error"), ("", "warning")])
def test_a_stylesheet_among_routes_is_no_route(tmp_path, page, severity):
    files = LARGER | {"pages/index.js": page, "pages/site.css": "@import 'bulma';"}
    assert severities(tmp_path, front_end("next build", "next"), files) == {"bulma": severity}


def test_any_of_a_projects_images_may_install_a_package_by_name(tmp_path):
    image = "FROM node:22\nCOPY . .\nRUN npm ci"
    files = {"index.js": NEEDS, "Dockerfile": image, "Dockerfile.worker": f"{image} && npm install redis"}
    assert severities(tmp_path, APP, files) == {"redis": "warning"}


@pytest.mark.parametrize(("declared", "severity"), [("shop-react-scripts", "warning"), ("shop-scripts", "error")])
def test_a_fork_of_a_tool_may_give_its_command(tmp_path, declared, severity):
    assert severities(tmp_path, front_end("react-scripts build", declared), {})["react-scripts"] == severity


@pytest.mark.parametrize(("main", "severity"), [("dist/kit.js", "note"), ("absent.js", "error")])
def test_a_launcher_of_an_absent_build_proves_no_phantom(tmp_path, main, severity):
    manifest = {"name": "kit", "version": "1.0.0", "main": main, "bin": "bin/kit.js", "dependencies": {"dayjs": "*"}}
    write_project(tmp_path, {"kit/package.json": json.dumps(manifest), "kit/bin/kit.js": "import(path)"})
    assert severities(tmp_path, APP, {}) == {"dayjs": severity}


@pytest.mark.parametrize(("start", "severity"), [("passport-", "note"), ("./ways/", "error")])
def test_a_variable_may_hold_the_start_of_a_packages_name(tmp_path, start, severity):
    code = f"const file = '{start}' + way;\nrequire(file);"
    manifest = APP | {"dependencies": {"passport-github": "*"}}
    assert severities(tmp_path, manifest, {"index.js": code}) == {"passport-github": severity}


def test_a_bundle_that_is_loaded_still_holds_what_it_requires(tmp_path):
    bundle = "(function e(t){})({1:[function(require,module,exports){\nrequire('redis')\n},{}]})"
    assert severities(tmp_path, APP, {"index.js": "require('./all')", "all.js": bundle}) == {"redis": "warning"}


@pytest.mark.parametrize(("specifier", "severity"), [("$lib/new/store", "warning"), ("$lib/old/store", "error")])
def test_an_unknown_alias_leads_to_the_file_whose_path_fits_best(tmp_path, specifier, severity):
    files = LARGER | {"index.js": f"require('{specifier}')", "src/new/store.js": "", "src/old/store.js": NEEDS}
    assert severities(tmp_path, APP, files) == {"redis": severity}


@pytest.mark.parametrize(("section", "severity"), [({}, "error"), (DEV, "warning")])
def test_a_type_check_is_no_reason_to_move_a_dev_dependency(tmp_path, section, severity):
    manifest = {"private": True, "scripts": APP["scripts"] | {"build": "tsc"}} | section
    files = {"index.js": "list(resolve('./lib'))", "lib/store.ts": "export { createClient } from 'redis'"}
    assert severities(tmp_path, manifest, LARGER | files)["redis"] == severity


@pytest.mark.parametrize(("language", "found"), [("jade", {}), ("html", {"jade": "error"})])
def test_a_components_block_uses_the_compiler_of_its_language(tmp_path, language, found):
    files = {"src/main.js": "import './App.vue'", "src/App.vue": f"<template lang='{language}'></template>"}
    assert severities(tmp_path, front_end("vite build", "vite", "jade"), files) == found
