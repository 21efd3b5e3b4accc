"""What a Node project and its packages can get at, and what a failing npm registry does to the verdict."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from cases import REPOSITORY, write_project
from safety.bench import finish, seed
from safety.npm_registry import TOKEN, NpmRegistry, lock_file
from safety.snooping import PLANTED

from depgap.tracer.cache import Cache
from depgap.tracer.ecosystems.node.fetch import CACHE, CONFIG
from depgap.tracer.ecosystems.node.toolchain import DEFAULT
from depgap.tracer.rooms import toolchains

AS_PUBLISHED = {"index.js": "console.log('as published')"}
MS_CHECKSUM = "sha512-6FlzubTLZG3J2a/NVCAleEhjzq5oxgHyaCU9yYXvcLsvoVaHJq/s5xXI6/XXP6tz7R9xAOtHnSO/tXtF3WRTlA=="
INNER = "node_modules/inner"


@pytest.fixture
def npm(bench, room, tmp_path, monkeypatch):
    """The caller's registry. Only the fetch step can reach it, and only with the token."""
    seed(bench.cache, [toolchains.provide([f"nodejs={DEFAULT}"], Cache.default(), print, room)])
    for name in [name for name in os.environ if name.lower().startswith("npm_config_")]:
        monkeypatch.delenv(name)
    with NpmRegistry() as server:
        (tmp_path / "npmrc").write_text(f"{server.origin.removeprefix('http:')}/:_authToken={TOKEN}\n")
        bench.environment |= {"npm_config_registry": server.origin, "npm_config_userconfig": str(tmp_path / "npmrc")}
        yield server


def using(*names):
    manifest = {"dependencies": dict.fromkeys(names, "*")}
    return {"package.json": json.dumps(manifest), "main.js": "".join(f"require('{n}');" for n in names)}


def side_by_side(bench, projects):
    """npm sleeps between its tries, and so these sleep at the same time."""
    started = {name: bench.start(project) for name, project in projects.items()}
    return {name: finish(audit) for name, audit in started.items()}


def steps_of(audit):
    return sorted(log.stem for log in Path(audit.run["log"]).parent.iterdir())


def test_neither_an_install_script_nor_the_program_gets_out_or_changes_the_next_audit(bench, npm, snoop):
    spoil = "find /project /opt/depgap/cache -name index.js -exec sed -i s/published/changed/ {} +"
    npm.publish("honest", AS_PUBLISHED)
    npm.publish("hostile", snoop.files, scripts={"postinstall": f"bash snoop.sh > /project/built; {spoil}"})
    main = "require('child_process').execSync('cat built; bash snoop.sh', {stdio: 'inherit'})"
    files = using("honest", "hostile") | {"main.js": f"require('hostile'); require.resolve('honest'); {main}"}
    hostile = bench.audit(snoop.project(bench, files))
    snoop.assert_contained(hostile, times=2)
    assert TOKEN not in bench.written()

    # The same manifest gets the tree that the cache has kept. The script spoils only its own copy, again.
    files["main.js"] = "require('hostile'); require('honest')"
    npm.asked.clear()
    assert bench.audit(files).run["output"] == "as changed\n"
    assert not [path for path in npm.asked if path.endswith(".tgz")]
    kept = [path.read_text() for path in bench.cache.glob("shared/npm/trees/*/honest/index.js")]
    assert set(kept) == {AS_PUBLISHED["index.js"]}

    assert bench.audit(using("honest")).run["output"] == "as published\n"
    npm.publish("honest", {"index.js": "console.log('newer')"}, version="1.1.0")
    assert bench.audit(using("honest")).run["output"] == "newer\n"


def test_settings_locks_and_paths_give_a_project_nothing_more(bench, npm, snoop, tmp_path):
    elsewhere, entry = snoop.bystander.origin, npm.publish("honest", AS_PUBLISHED)
    outside = write_project(tmp_path / "outside", {"package.json": json.dumps({"name": "far", "version": PLANTED})})
    npmrc = f"registry={elsewhere}\ncache=/tmp/own\nfetch-retries=0\nuser-agent=${{PLANTED}}\n"
    by_path = {"dependencies": {"far": f"file:{outside}", "settings": f"file:{CONFIG}"}}
    main = "try { require('settings') } catch {}\ntry { require('far') } catch {}\n"
    main += "require('child_process').execSync('bash snoop.sh', {stdio: 'inherit'})"

    def locked(**fields):
        lock = lock_file({"honest": "*"}, {"node_modules/honest": entry | fields})
        return using("honest") | {"package-lock.json": lock}

    audits = side_by_side(
        bench,
        {
            "npmrc": using("honest") | {".npmrc": npmrc},
            "paths": snoop.project(bench, {"package.json": json.dumps(by_path), "main.js": main}),
            "address": locked(resolved=f"{elsewhere}/honest/-/honest-1.0.0.tgz"),
            "inner field": locked(
                resolved="", _resolved=f"{elsewhere.replace('http', 'https')}/honest.tgz", integrity=""
            ),
        },
    )
    snoop.assert_contained(audits["paths"], times=1)
    audits["npmrc"].assert_undecided("out of reach")
    audits["inner field"].assert_undecided("out of reach")
    assert "fetch-1" not in steps_of(audits["npmrc"]) + steps_of(audits["paths"])
    assert audits["address"].run["output"] == "as published\n"
    snoop.assert_undisturbed(*audits.values())
    assert TOKEN not in bench.written()


@pytest.mark.parametrize("node", [DEFAULT, 16, "18.15", 24], ids=["npm 10", "npm 8", "npm 9", "npm 11"])
def test_a_published_package_cannot_steer_the_fetch_step(bench, npm, snoop, room, node):
    """That step has the host's network, the token and the shared cache."""
    if node != DEFAULT:
        if room.name != "bubblewrap":
            pytest.skip("the guard is the same in each room")
        seed(
            bench.cache,
            [toolchains.provide([f"nodejs={node}{'.0' * ('.' in str(node))}"], Cache.default(), print, room)],
        )
    elsewhere = snoop.bystander.origin
    secure, inner = elsewhere.replace("http", "https"), npm.publish("inner", AS_PUBLISHED)
    in_cache = os.path.relpath(f"{CACHE}/trees/chosen", "/opt/depgap/target/node_modules/link")

    def wrapped(name, packages):
        files = {"npm-shrinkwrap.json": lock_file({"inner": "*"}, packages), "index.js": "require('inner')"}
        npm.publish(name, files, dependencies={"inner": "*"})

    npm.publish("deep", dependencies={"inner": f"{secure}/inner.tgz"})
    npm.publish("by-url", dependencies={"deep": "*"})
    npm.publish("by-git", optionalDependencies={"inner": f"git+{elsewhere}/inner.git"})
    npm.publish("by-path", dependencies={"inner": f"file:{CONFIG}"})
    wrapped("folder", {INNER: {"version": "1.0.0", "resolved": f"file:{CONFIG}"}})
    link = {INNER: {"link": True, "resolved": in_cache}, in_cache: {"version": "1.0.0", "dependencies": {"inner": "*"}}}
    wrapped("link", link | {f"{in_cache}/{INNER}": inner})
    wrapped("mirrored", {INNER: inner | {"resolved": f"{secure}/inner/-/inner-1.0.0.tgz"}})

    names = ("by-url", "by-git", "by-path", "folder", "link", "mirrored")
    audits = side_by_side(bench, {name: using(name) | {".nvmrc": str(node)} for name in names})
    snoop.assert_undisturbed(*audits.values())
    assert not list(bench.cache.glob("shared/npm/trees/chosen"))
    assert TOKEN not in bench.written()
    # An archive with a checksum can come from the caller's own registry, wherever its author had it from.
    assert audits["mirrored"].run["language_version"].startswith(f"{node}.")
    assert audits.pop("mirrored").run["output"] == "as published\n"
    assert {name: steps_of(audit) for name, audit in audits.items()} == {n: ["build-1", "fetch-1"] for n in audits}
    for audit in audits.values():
        audit.assert_undecided("out of reach")


def test_the_guard_steps_aside_for_an_untested_npm(room, tmp_path):
    node = toolchains.provide([f"nodejs={DEFAULT}"], Cache.default(), print, room) / "bin/node"
    write_project(tmp_path, {"package.json": '{"version": "99.0.0"}', "bin/npm-cli.js": "console.log('installing')"})
    guard = REPOSITORY / "tracer/ecosystems/node/probes/fetch_guard.cjs"
    done = subprocess.run([node, "--require", guard, tmp_path / "bin/npm-cli.js"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("", "DEPGAP_STEP_ASIDE: this npm is untested\n")


def test_a_workspaces_links_and_a_packages_bundle_keep_to_the_fetch_step(bench, npm):
    bundle = {f"{INNER}/package.json": '{"name": "inner", "version": "1.0.0"}', "index.js": "require('inner')"}
    bundle[f"{INNER}/index.js"] = AS_PUBLISHED["index.js"]
    npm.publish("bundler", bundle, dependencies={"inner": "*"}, bundleDependencies=["inner"])
    files = {
        "package.json": json.dumps({"workspaces": ["member"], "dependencies": {"member": "*"}}),
        "main.js": "require('member')",
        "member/package.json": json.dumps({"name": "member", "version": "1.0.0", "dependencies": {"bundler": "*"}}),
        "member/index.js": "require('bundler')",
    }
    assert bench.audit(files).run["output"] == "as published\n"


def test_a_registry_that_fails(bench, npm):
    """npm passes over an optional package that it cannot get, and a tree without it must not be judged or kept."""
    for name in ("hung", "down", "cut", "unlisted", "unpacked"):
        npm.publish(name, AS_PUBLISHED)
    for name in ("unlisted", "unpacked"):
        npm.publish(f"with-{name}", {"index.js": f"require('{name}')"}, optionalDependencies={name: "*"})
    npm.faults = {"/down": "5xx", "/cut/-/cut-1.0.0.tgz": "cut", "/hung": "stall", "/unlisted": "5xx"}
    npm.faults["/unpacked/-/unpacked-1.0.0.tgz"] = "5xx"

    bench.audit(using("hung"), "--install-timeout=3").assert_undecided("limit on time")
    audits = side_by_side(bench, {name: using(name) for name in ("down", "cut", "with-unlisted", "with-unpacked")})
    for audit in audits.values():
        audit.assert_undecided("out of reach")
        assert TOKEN not in audit.stdout + audit.stderr
    assert TOKEN not in bench.written()

    # npm would fall back on the list of versions that it has kept, which lacks this one.
    npm.publish("with-unlisted", version="2.0.0")
    npm.faults = {"/with-unlisted": "drop"}
    newer = using("with-unlisted") | {"package.json": json.dumps({"dependencies": {"with-unlisted": "2"}})}
    later = side_by_side(bench, {"newer": newer, "cut": using("cut"), "optional": using("with-unpacked")})
    later.pop("newer").assert_undecided("out of reach")
    assert [(audit.verdict, audit.run["output"]) for audit in later.values()] == [((0, "ok"), "as published\n")] * 2


def test_a_locked_install_is_downloaded_once_and_no_script_changes_what_is_kept(bench, room):
    if room.name != "bubblewrap":
        pytest.skip("the cache is the same in each room")
    seed(bench.cache, [toolchains.provide([f"nodejs={DEFAULT}"], Cache.default(), print, room)])
    lock = "lockfileVersion: '9.0'\nsettings:\n  autoInstallPeers: true\n  excludeLinksFromLockfile: false\n"
    lock += "importers:\n  .:\n    dependencies:\n      ms:\n        specifier: 2.1.3\n        version: 2.1.3\n"
    lock += f"packages:\n  ms@2.1.3:\n    resolution: {{integrity: {MS_CHECKSUM}}}\nsnapshots:\n  ms@2.1.3: {{}}\n"

    def audit(**scripts):
        manifest = {"packageManager": "pnpm@10.15.0", "dependencies": {"ms": "2.1.3"}, "scripts": scripts}
        files = {"package.json": json.dumps(manifest), "pnpm-lock.yaml": lock}
        return bench.audit(files | {"main.js": "console.log(require('ms')('1s'))"})

    spoil = "grep -rl 's = 1000' /project/node_modules /opt/depgap/cache | xargs sed -i 's/s = 1000/s = 7/'"
    assert audit(postinstall=spoil).run["output"] == "7\n"
    honest = audit(postinstall="true")
    assert honest.run["output"] == "1000\n"
    assert "reused 1, downloaded 0" in Path(honest.run["log"]).with_name("build-1.log").read_text()
    audit()
    again = audit()
    assert (again.run["output"], "build-1" in steps_of(again)) == ("1000\n", False)


def test_a_damaged_tree_is_unpacked_again(bench, npm):
    npm.publish("fragile", AS_PUBLISHED)
    assert bench.audit(using("fragile")).verdict == (0, "ok")
    [file] = bench.cache.glob("shared/npm/trees/*/fragile/index.js")
    file.write_text("")
    assert bench.audit(using("fragile")).run["output"] == "as published\n"


@pytest.mark.usefixtures("npm")
def test_a_build_step_that_loses_an_optional_package_is_not_judged(bench):
    # Nothing listens on the room's own loopback.
    settings = "@far:registry=http://localhost:9/\nfetch-retries=0\n"
    files = {"package.json": json.dumps({"optionalDependencies": {"@far/away": "1"}}), ".npmrc": settings}
    bench.audit(files | {"index.js": "throw new Error('no engine')"}).assert_undecided("optional package")
