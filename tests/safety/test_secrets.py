"""Tokens in registry URLs and in the traced command, and the private addresses that a caller opens."""

import json
import shlex
import sqlite3
import zlib
from pathlib import Path

import pytest
from cases import write_project
from safety.bench import finish, seed
from safety.npm_registry import NpmRegistry
from safety.registry import Registry, buildable, wheel

from depgap import api
from depgap.static.discover import discover
from depgap.static.logins import WITHHELD_URL
from depgap.static.model.errors import InputError
from depgap.tracer.cache import Cache
from depgap.tracer.ecosystems.java import registry as maven
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.ecosystems.node.toolchain import DEFAULT as NODE
from depgap.tracer.ecosystems.python.host_index import host_index
from depgap.tracer.rooms import toolchains
from depgap.tracer.rooms.redactor import Redactor
from depgap.tracer.run.command_secrets import command_secrets
from depgap.tracer.run.safeguards import Safeguards

TOKEN = "Qv7Lm2Xc9Rt4"


def logs_of(audit):
    return "".join(log.read_text() for log in Path(audit.run["log"]).parent.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "app --api-key {}",
        "app --db-password={}",
        "env SHOP_TOKEN={} app",
        "java -Dspring.datasource.password={} App",
        "curl -H 'Authorization: Bearer {}' localhost",
        "curl -u me:{} localhost",
        "app postgres://me:{}@db/shop",
        "app 'https://hooks.example/send?to=me&access_token={}'",
        "app https://hooks.example/services/{}",
        "sh -c 'prepare && app --secret {}'",
        "app --jwt={}",
        "app https://blobs.example/a?sv=1&sig={}",
        "app ghp_{0}{0}",
        "app {0}{0}",
    ],
)
def test_a_secret_is_found_however_a_command_gives_it(command):
    argv = shlex.split(command.format(TOKEN))
    shown = Redactor(phrases=command_secrets(argv)).text(shlex.join(argv))
    assert TOKEN not in shown
    assert shown.startswith(argv[0])


def test_a_command_without_secrets_is_shown_as_it_is():
    assert command_secrets(shlex.split("python -u main.py --max-tokens 4096 --no-auth serve --monkey=business")) == {}


@pytest.mark.parametrize("token", ["hunter2", "xK9f-2", "p@ss!"])
@pytest.mark.parametrize(
    "given", ["--token-value {}", "--api-key-2={}", "--token-prod {}", "API_KEY_2={}", "-p {}", "-t {}", "-t={}"]
)
def test_a_short_token_is_masked_wherever_it_is_repeated(given, token):
    argv = ["app", *given.format(token).split()]
    assert token not in Redactor(phrases=command_secrets(argv)).text(f"{shlex.join(argv)}: refused {token}")


def test_ports_numbers_paths_and_words_are_no_tokens():
    values = (
        "8080 127.0.0.1:80:80/tcp 0.5 30s 1e-3 out/run1 ./a9Z test_*.py no:cacheprovider shop:v1.2 es2020 Books $PORT"
    )
    argv = [word for value in values.split() for word in ("-p", value, "-t", value)]
    argv += shlex.split("-t 'say 2 things!' --token-file keys/a1.txt --auth-mode basic --token-limit 9 -pthread -p80")
    assert command_secrets(argv) == {}
    assert "xK9f" in command_secrets(["mysql", "-pxK9f"])


def test_a_password_that_is_a_common_word_is_masked_only_where_it_is_given():
    redactor = Redactor(phrases=command_secrets(["app", "--password", "mysql"]))
    assert redactor.text("app --password mysql: No module named 'mysql'").endswith(" ****: No module named 'mysql'")


def test_the_program_gets_its_token_and_no_log_report_or_store_does(bench):
    program = f"import sys; print(sys.argv, sys.argv[2] == {TOKEN[::-1]!r}[::-1]); raise ValueError(sys.argv[2])"
    project, command = bench.project({"main.py": program}), ("--", "python", "main.py", "--token", TOKEN)
    text = finish(bench.call("run", project, "--room", bench.room, *command))
    assert "python main.py --token ****" in text.stdout
    assert "ValueError: ****" in text.stdout

    finish(bench.call("batch", project, "--room", bench.room, "--store", store := bench.folder / "s.db", *command))
    with sqlite3.connect(store) as database:
        (document,) = [zlib.decompress(row[0]).decode() for row in database.execute("select zlib_json from documents")]
    database.close()
    assert "'****'] True" in document
    assert TOKEN not in text.stdout + text.stderr + document + bench.written() + str(store.read_bytes())


def test_a_token_in_the_index_url_serves_the_fetch_and_is_withheld_from_a_build(bench):
    with Registry() as index:
        index.authorization = None
        index.publish(wheel("honest", {"honest.py": ""}))
        bench.environment["PIP_INDEX_URL"] = f"{index.origin}/{TOKEN}/simple"
        spy = "import os; open('/project/seen', 'w').write(repr(os.environ)[::-1])\n"
        built = bench.audit(
            buildable("spy", spy) | {"main.py": "print(open('seen').read())"}, "--", "python", "main.py"
        )
        fetched = bench.audit({"requirements.txt": "honest", "main.py": "import honest"})
        assert f"/{TOKEN}/simple/honest/" in index.asked
    assert built.verdict == fetched.verdict == (0, "ok")
    seen = logs_of(built)[::-1]  # reversed, so that masking cannot hide it
    assert WITHHELD_URL in seen
    assert TOKEN not in seen


def test_npm_leaves_no_token_in_its_records_and_a_build_without_it_is_undecided(bench, room):
    seed(bench.cache, [toolchains.provide([f"nodejs={NODE}"], Cache.default(), print, room)])
    with NpmRegistry() as npm:
        npm.authorization, npm.origin = None, f"{npm.origin}/{TOKEN}"
        npm.publish("honest")
        npm.pages = {f"/{TOKEN}{path}": page for path, page in npm.pages.items()}
        bench.environment["npm_config_registry"] = f"{npm.origin}/"
        files = {"package.json": json.dumps({"dependencies": {"honest": "1"}}), "index.js": "require('honest')"}
        search = f"grep -rl '{TOKEN[:-1]}[{TOKEN[-1]}]' /project /opt/depgap; grep -c resolved package-lock.json"
        fetched = bench.audit(files, "--", "sh", "-c", f"node index.js; {search}")
        in_build = bench.audit(files | {".npmrc": "fetch-retries=0\n"})
    assert (fetched.verdict, fetched.run["output"]) == ((0, "ok"), "1\n")
    in_build.assert_undecided("needs a credential")
    assert TOKEN not in in_build.stdout + logs_of(in_build) + logs_of(fetched)


@pytest.fixture
def private_registries(tmp_path, monkeypatch):
    mirror = f"<mirror><id>a</id><url>https://10.3.0.3/{TOKEN}m/maven</url><mirrorOf>*</mirrorOf></mirror>"
    home = write_project(tmp_path / "home", {".m2/settings.xml": f"<settings><mirrors>{mirror}</mirrors></settings>"})
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PIP_INDEX_URL", "https://10.3.0.1/simple")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"https://extra.test/simple?key={TOKEN}p")
    monkeypatch.setenv("npm_config_registry", f"https://10.3.0.2:8443/{TOKEN}n/")
    monkeypatch.setenv("HTTPS_PROXY", "me:proxy-word@10.3.0.4:3128")


@pytest.mark.usefixtures("private_registries")
def test_only_the_callers_registries_and_hosts_are_opened_and_all_tokens_are_masked(tmp_path):
    files = {
        "requirements.txt": f"--extra-index-url https://10.6.6.6/{TOKEN}r/simple",
        ".npmrc": "registry=http://10.6.6.7",
    }
    (project,) = discover(write_project(tmp_path / "app", files))
    safeguards = Safeguards.of(Request(allowed_hosts=("192.168.7.0/24",)), project)
    opened = {host for host in safeguards.allowed_hosts if host.startswith(("10.", "192."))}
    assert opened == {"192.168.7.0/24", "10.3.0.1", "10.3.0.2", "10.3.0.3", "10.3.0.4"}
    assert set(safeguards.redactor.text(f"{TOKEN}m {TOKEN}n {TOKEN}p {TOKEN}r proxy-word").split()) == {"****"}
    for_builds = maven.maven_settings() + str(host_index().environment(with_credentials=False))
    assert TOKEN not in for_builds


def test_allow_host_reaches_the_room_from_the_command_line_only(bench):
    files = {"apt.txt": "iproute2", "main.py": ""}
    routes = ["sh", "-c", "for to in 10.9.8.7 10.9.8.8; do ip route get $to >/dev/null 2>&1 && echo $to; done; true"]
    project = bench.project(files)
    assert bench.audit(project, "--network", "--allow-host=10.9.8.7", "--", *routes).run["output"] == "10.9.8.7\n"
    assert bench.audit(project, "--allow-host", "10.0.0.1 lookup main").code == 2
    assert "cannot widen" in bench.audit(files | {"depgap.toml": "allow-host = ['10.9.8.7']"}).stderr


def test_the_api_refuses_what_is_no_host(tmp_path):
    with pytest.raises(InputError, match="not a host"):
        api.run(tmp_path, room=api.Room(allow_hosts=["http://10.0.0.1/"]))
