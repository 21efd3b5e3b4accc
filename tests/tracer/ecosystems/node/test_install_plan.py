"""How a project is to be installed and started, and what the fetch step may see."""

import json
from types import SimpleNamespace

import pytest
from cases import write_project

from depgap.static.discover import discover
from depgap.static.model.records import Package
from depgap.static.node.layout import layout_of
from depgap.static.node.manifest import Manifest
from depgap.tracer.ecosystems.node.entry import Entries
from depgap.tracer.ecosystems.node.fetch import ready_made
from depgap.tracer.ecosystems.node.install_cache import inputs
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan
from depgap.tracer.ecosystems.node.lock_use import unfollowed_lock, unused_locks
from depgap.tracer.ecosystems.node.managers import wanted_releases
from depgap.tracer.ecosystems.node.registry import host_registry
from depgap.tracer.ecosystems.node.start import as_production
from depgap.tracer.ecosystems.node.toolchain import node_for
from depgap.tracer.ecosystems.node.variation import lower_bound


def layout(root, manifest, files=None):
    return layout_of(discover(write_project(root, {"package.json": json.dumps(manifest), **(files or {})}))[0])


@pytest.mark.parametrize(
    ("asked", "node"),
    [
        *[(None, "22"), (">=14", "22"), (">= 23", "24"), ("^18.17.0 || ^20", "20"), (">=22.30", "24"), (">=31", "32")],
        *[("18.12.1", "18.12.1"), ("~18.12", "18.12.1"), ("18.14.0", "18.20.5"), ("20.30.0", "20.9.0")],
        *[("21", "22"), ("8.x", "12"), ("40", "32")],
    ],
)
def test_node_version(asked, node):
    releases = ["10.22.0", "12.22.6", "18.12.1", "18.20.5", "20.9.0", "22.3.0", "24.3.0", "25.2.1", "31.0.0", "32.0.0"]
    assert node_for(asked, SimpleNamespace(releases=lambda _: releases)) == node


@pytest.mark.parametrize(
    ("manifest", "files", "asked"),
    [
        ({"engines": {"node": ">=18"}, "devEngines": {"runtime": [{"name": "node", "version": "^24"}]}}, {}, "^24"),
        ({"engines": {"node": ">=18"}}, {".nvmrc": "lts/lithium\r\n"}, "26"),
        ({"engines": {"node": ">=18"}}, {".nvmrc": "lts/*\n"}, ">=18"),
        ({}, {"mise.toml": '[tools]\nnode = "20.9"\n'}, "20.9"),
    ],
)
def test_where_node_is_asked_for(manifest, files, asked, tmp_path):
    assert NodeInstallPlan(layout(tmp_path, manifest, files), "22", False).asked("node").range == asked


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
        ({"scripts": {"start": "bun --hot run a.ts"}}, {"a.ts": ""}, "bun run a.ts"),
        ({"module": "a.ts"}, {"a.ts": "", "b.ts": "", "bun.lock": "{}"}, "bun a.ts"),
        ({}, {"index.js": "Bun.serve({})", "bun.lock": "{}"}, "bun index.js"),
        ({}, {"index.js": "", "bun.lock": "{}"}, "node index.js"),
    ],
)
def test_entry_point(manifest, files, shown, tmp_path):
    chosen, _ = Entries(layout(tmp_path, manifest, files), ()).choose_in(tmp_path)
    assert (chosen and chosen.entry.shown) == shown


PNPM_9 = {"pnpm-lock.yaml": "lockfileVersion: '9.0'\n"}
PINS_PNPM = "---\nlockfileVersion: '9.0'\npackages:\n  pnpm@12.1.0:\n---\nlockfileVersion: '9.0'\n"
LINKS = {"workspaces": ["a"], "dependencies": {"a": "workspace:*"}}


@pytest.mark.parametrize(
    ("manifest", "files", "release"),
    [
        ({}, {"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "pnpm 8"),
        ({}, {"pnpm-lock.yaml": PINS_PNPM}, "pnpm 12.1.0"),
        ({}, {"pnpm-workspace.yaml": "catalog:\n  a: ^1\n"}, "pnpm 10"),
        ({"engines": {"pnpm": ">=8"}}, PNPM_9, "pnpm 9"),
        ({"engines": {"pnpm": ">= 10.2"}}, PNPM_9, "pnpm >=10.2"),
        ({"engines": {"npm": "please use pnpm", "pnpm": "8"}}, {}, "pnpm 8"),
        ({"devEngines": {"packageManager": [{"name": "npm"}, {"name": "pnpm"}]}}, PNPM_9, "pnpm 9"),
        ({"packageManager": "pnpm@10.1.0+sha512.a"}, {"package-lock.json": "{}"}, "pnpm 10.1.0"),
        ({"packageManager": "yarn@https://example.org/a.tgz"}, {}, "yarn 1"),
        ({"engines": {"yarn": "https://example.org/a.tgz"}}, {"yarn.lock": ""}, "yarn 1"),
        ({}, {"yarn.lock": "__metadata:\n  version: 6\n"}, "yarn 3"),
        ({}, {".yarnrc.yml": "yarnPath: .yarn/releases/yarn-3.2.1.cjs\n"}, "yarn 3.2.1"),
        (LINKS, {}, "yarn 4"),
        (LINKS | {"catalog": {}}, {}, "bun *"),
        ({}, {"bun.lockb": "\0"}, "bun 1.2"),
        ({}, {"bun.lock": "{}", ".bun-version": "1.3.2"}, "bun 1.3.2"),
        ({}, {"bun.lock": "{}", "package-lock.json": "{}"}, "npm *"),
        ({"scripts": {"dev": "bun a.ts"}}, {"bun.lock": "{}", "package-lock.json": "{}"}, "bun *"),
    ],
)
def test_package_manager(manifest, files, release, tmp_path):
    plan = NodeInstallPlan(layout(tmp_path, manifest, files), "22", False)
    assert f"{plan.manager} {next(wanted_releases(plan, plan.manager))}" == release


def test_the_nearest_releases_follow_the_one_that_is_named(tmp_path):
    plan = NodeInstallPlan(layout(tmp_path, {"packageManager": "pnpm@40.2.1"}), "22", False)
    assert list(wanted_releases(plan, "pnpm")) == ["40.2.1", "40.2", "40", "<40", "9", "*"]


LOCKED = {"yarn.lock": 'a@^1:\n  version "1.0.0"\n'}


def test_a_lock_that_is_not_followed_gets_a_note(tmp_path):
    plan = NodeInstallPlan(layout(tmp_path, {"dependencies": {"a": "^1"}}, LOCKED | {"bun.lock": "{}"}), "22", False)
    assert [note.message for note in unused_locks(plan)] == [
        "the run did not follow bun.lock: yarn installs this project"
    ]
    assert not list(unfollowed_lock(plan, [Package("a", "installed", "1.0.0")]))
    [note] = unfollowed_lock(plan, [Package("a", "installed", "1.1.0")])
    assert note.message.endswith("a 1.1.0")


@pytest.mark.parametrize(
    ("spec", "files", "is_kept"),
    [
        ("^1", {".npmrc": "a=b", "index.js": ""}, True),
        ("^2", {}, False),
        ("file:a", {}, False),
        ("^1", {".yarnrc.yml": "plugins:\n  - a.cjs\n"}, False),
        ("^1", {".pnpmfile.cjs": ""}, False),
        ("^1", {"yarn.lock": LOCKED["yarn.lock"] + '  resolved "git+https://example.org/a"\n'}, False),
    ],
)
def test_an_install_is_kept_only_when_its_lock_and_settings_decide_it(spec, files, is_kept, tmp_path):
    manifest = {"dependencies": {"a": spec}, "scripts": {"start": "node ."}}
    found = inputs(tmp_path, NodeInstallPlan(layout(tmp_path, manifest, LOCKED | files), "22", False))
    assert (found and sorted(found)) == ([".npmrc", "package.json", "yarn.lock"] if is_kept else None)
    assert not found or b"scripts" not in found["package.json"]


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
    assert ready_made(NodeInstallPlan(layout(tmp_path, manifest, files), "22", False)) is None


def test_the_fast_path_sees_no_script_and_no_address(tmp_path):
    manifest = {"scripts": {"prepare": "a"}, "dependencies": {"a": "1"}}
    locked = lock("node_modules/a", version="1.0.0", resolved="https://example.org/a/-/a-1.0.0.tgz", integrity="sha1-a")
    files = ready_made(NodeInstallPlan(layout(tmp_path, manifest, locked), "22", False))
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
