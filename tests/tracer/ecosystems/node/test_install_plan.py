"""How a project is to be installed and started, and what the fetch step may see."""

import json

import pytest
from cases import write_project

from depgap.static.discover import discover
from depgap.static.node.layout import layout_of
from depgap.static.node.manifest import Manifest
from depgap.tracer.ecosystems.node.entry import Entries
from depgap.tracer.ecosystems.node.fetch import ready_made
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan
from depgap.tracer.ecosystems.node.registry import host_registry
from depgap.tracer.ecosystems.node.start import as_production
from depgap.tracer.ecosystems.node.toolchain import major_for
from depgap.tracer.ecosystems.node.variation import lower_bound


def layout(root, manifest, files=None):
    return layout_of(discover(write_project(root, {"package.json": json.dumps(manifest), **(files or {})}))[0])


@pytest.mark.parametrize(
    ("asked", "major"),
    [(None, 22), (">=14", 22), (">= 23", 24), ("^18.17.0 || ^20", 20), ("18.12.1", 18), ("21", 22), ("8.x", None)],
)
def test_node_version(asked, major):
    assert major_for(asked) == major


@pytest.mark.parametrize(
    ("spec", "lowest"),
    [("^4", "4.0.0"), (">=1.2 <3", "1.2.0"), ("npm:a@~1.2.3", "npm:a@1.2.3"), ("*", "*"), ("<2", "<2")],
)
def test_lower_bound(spec, lowest):
    assert lower_bound(spec) == lowest


@pytest.mark.parametrize(
    ("script", "line", "files"),
    [
        ("node --watch app.js", "node app.js", ["app.js"]),
        ("nodemon -e js,ejs -r dotenv/config app.js -p 1", "node --require=dotenv/config app.js -p 1", ["app.js"]),
        ("nodemon", "node main.js", ["main.js"]),
        ("cross-env A='b c' nodemon app.js", "A='b c' node app.js", ["app.js"]),
        ("pm2 start app.js --name shop", "node app.js --name shop", ["app.js"]),
        ("npm run dev", "tsx src/a.ts", ["src/a.ts"]),
        ("node -r ts-node/register a.ts", "tsx a.ts", ["a.ts"]),
        ("tsc && node dist/a.js", "node dist/a.js", ["dist/a.js"]),
        ("node -e 'a && b'", "node -e 'a && b'", []),
    ],
)
def test_start_script_in_production(script, line, files):
    manifest = Manifest("package.json", data={"main": "main.js", "scripts": {"dev": "ts-node-dev --respawn src/a.ts"}})
    start = as_production(script, manifest)
    assert (start.line, list(start.files), start.needs_dev) == (line, files, False)


@pytest.mark.parametrize(
    ("manifest", "files", "shown"),
    [
        ({"scripts": {"start": "node a.js"}}, {"a.js": "", "b.js": "", "Procfile": "web: node b.js"}, "node b.js"),
        ({"name": "x", "bin": "cli.js", "main": "a.js"}, {"cli.js": "", "a.js": ""}, "node cli.js"),
        ({"name": "x", "exports": {".": {"types": "./a.d.ts", "default": "./a.js"}}}, {"a.js": ""}, "import x"),
        ({"main": "dist/a.js"}, {"src/a.ts": "", "src/b.ts": ""}, "tsx src/a.ts"),
        ({"main": "index.js"}, {"server.js": "", "seed.js": ""}, "node server.js"),
        ({}, {"job.js": "require('./part')", "part.js": "", "job.test.js": ""}, "node job.js"),
        ({"scripts": {"start": "pm2 start a.json -s"}}, {"a.json": '{"script": "b.js"}', "b.js": ""}, "node b.js"),
        ({}, {"start.sh": 'wait-for-db\nexec "$@"', "one.js": ""}, "node one.js"),
        ({}, {"one.js": "", "two.js": ""}, None),
    ],
)
def test_entry_point(manifest, files, shown, tmp_path):
    chosen, _ = Entries(layout(tmp_path, manifest, files), ()).choose_in(tmp_path)
    assert (chosen and chosen.entry.shown) == shown


@pytest.mark.parametrize(
    ("manifest", "files", "package"),
    [
        ({}, {"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "pnpm@8"),
        ({"packageManager": "pnpm@10.1.0+sha512.a"}, {"package-lock.json": "{}"}, "pnpm@10.1.0"),
        ({"packageManager": "yarn@https://example.org/a.tgz"}, {}, "yarn@1"),
        ({}, {"yarn.lock": "__metadata:\n  version: 6\n"}, "@yarnpkg/cli-dist@4"),
        ({}, {"package-lock.json": "{}"}, None),
    ],
)
def test_package_manager(manifest, files, package, tmp_path):
    assert NodeInstallPlan(layout(tmp_path, manifest, files), 22, False).manager_package == package


def lock(place, **entry):
    return {"package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {place: entry}})}


@pytest.mark.parametrize(
    ("manifest", "files"),
    [
        ({"dependencies": {"a": "someone/repository"}}, {}),
        ({"dependencies": {"a": "https://example.org/a.tgz"}}, {}),
        ({"dependencies": {"../a": "1"}}, {}),
        ({"overrides": {"a": {"b": "file:b"}}}, {}),
        ({}, {".npmrc": "registry=https://example.org"}),
        ({}, lock("node_modules/../../cache/a", version="1.0.0")),
        ({}, lock("node_modules/a", link=True, resolved="../cache")),
        ({}, lock("node_modules/a", resolved="git+ssh://example.org/a.git")),
    ],
)
def test_the_fast_path_steps_aside(manifest, files, tmp_path):
    assert ready_made(NodeInstallPlan(layout(tmp_path, manifest, files), 22, False)) is None


def test_the_fast_path_sees_no_script_and_no_address(tmp_path):
    manifest = {"scripts": {"prepare": "a"}, "dependencies": {"a": "1"}}
    locked = lock("node_modules/a", version="1.0.0", resolved="https://example.org/a/-/a-1.0.0.tgz", integrity="sha1-a")
    files = ready_made(NodeInstallPlan(layout(tmp_path, manifest, locked), 22, False))
    assert files["package.json"] == {"dependencies": {"a": "1"}}
    assert files["package-lock.json"]["packages"] == {"node_modules/a": {"version": "1.0.0", "integrity": "sha1-a"}}


def test_only_the_fetch_step_gets_credentials(tmp_path, monkeypatch):
    own = "@shop:registry=https://me:hunter2@example.org/\n//example.org/:_authToken=${SHOP_TOKEN}\nscript-shell=a\n"
    (tmp_path / "own").write_text(own)
    monkeypatch.delenv("npm_config_userconfig", raising=False)
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(tmp_path / "own"))
    monkeypatch.setenv("SHOP_TOKEN", "token-1")
    registry, written = host_registry(), {}
    for with_credentials in (True, False):
        registry.write(tmp_path, "/config", with_credentials)
        written[with_credentials] = (tmp_path / "npmrc").read_text()
    assert {"token-1", "bWU6aHVudGVyMg=="} <= set(registry.secrets)
    assert all(secret in written[True] and secret not in written[False] for secret in registry.secrets)
    assert "@shop:registry=https://example.org/\n" in written[False]
    assert "script-shell" not in written[True]
