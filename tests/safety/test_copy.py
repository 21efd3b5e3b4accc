"""What a room's copy of the project holds, and that what it lacks is never held against the project."""

import json
import subprocess

import pytest
from batch.helpers import commit, git
from cases import audit, write_project

from depgap.static.discover import discover
from depgap.tracer.batch import parcel
from depgap.tracer.run import workspace
from depgap.tracer.run.workspace import history
from depgap.tracer.run.workspace.credential_files import without_credentials
from depgap.tracer.run.workspace.withheld import Withheld
from depgap.tracer.trace.observation import Observation, Verdict

HUSH = "hush-9f3k"
KEY = "-----BEGIN EC PRIVATE KEY-----\n{}\n-----END EC PRIVATE KEY-----\n"
APP = {"requirements.txt": "", "main.py": ""}


@pytest.fixture(autouse=True)
def global_excludes(tmp_path, monkeypatch):
    settings = f"[core]\nexcludesFile = {tmp_path}/excludes\n"
    write_project(tmp_path, {"gitconfig": settings, "excludes": "*.mine\nnotes/private\nlocal_*.py\n*.lock\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def copied(root):
    (target := root.with_name("copy")).mkdir()
    workspace.copy_for_room(discover(root)[0], root, target, 1 << 30)
    return files_in(target)


@pytest.mark.parametrize("in_git", [True, False])
def test_credential_files_and_global_excludes_stay_out(tmp_path, in_git):
    root = write_project(tmp_path / "app", APP)
    if in_git:
        commit(root, {})
    names = ".envrc deploy/prod.env .env-staging .pypirc .netrc .git-credentials .aws/credentials .docker/config.json"
    names += " .streamlit/secrets.toml credentials.json tls/site.key release.jks main.tfstate a.mine notes/private/b"
    names += " aws_credentials gcp-credentials.json keys/api-key.txt .vault_pass .github_token ops_accessKeys.csv"
    names += " serviceAccountKey.json .pypirc.bak secrets.yml~ .dvc/config.local bot.session id_rsa"
    keys = {"id_ed25519": KEY.format(HUSH), "tls/both.pem": KEY.format(HUSH), "gcp.json": json.dumps(KEY.format(HUSH))}
    kept = dict.fromkeys([".env.example", "sample.env", "tls/ca.pem", "secrets.py", ".flaskenv", "uv.lock"], "")
    kept |= dict.fromkeys(
        ["en/auth.json", "tokens.json", "special_tokens_map.json", "id_rsa.pub", "reset_password.txt"], ""
    )
    keys["auth.json"] = json.dumps({"http-basic": HUSH})
    write_project(root, dict.fromkeys(names.split(), HUSH) | keys | kept)
    assert copied(root).keys() == {*APP, *kept}


@pytest.mark.parametrize("in_git", [True, False])
def test_a_file_with_an_ordinary_name_stays_out_only_if_it_holds_a_secret(tmp_path, in_git):
    root = write_project(tmp_path / "app", APP)
    published = {"demo/secrets.py": "PASSWORD = 'demo'\n"} if in_git else {}
    if in_git:
        commit(root, published)
    held = {
        "secrets.py": "WIFI = 'opensesame'\n",
        "env.sh": "export DB_PASSWORD=opensesame\n",
        "setenv.sh": "export DATABASE_URL=postgres://me:opensesame@db/shop\n",
        "openai_key.txt": HUSH,
        "notes.txt": f"mine is ghp_{HUSH * 3}",
        "apiKeys.js": f"export const mapsKey = 1, API_KEY = '{HUSH}';\n",
        "local_settings.py": f"SECRET_KEY = '{HUSH}'\n",
        "keys.json": json.dumps({"maps_key": HUSH}),
        "secrets.h": '#define WIFI "opensesame"\n',
    }
    new = {
        "shop/secrets.py": "import os\nAPI_KEY = os.environ['API_KEY']\n",
        "shop/credentials.py": "PASSWORD_KEY = 'password'\ndef load(): ...\n",
        "shop/keys.py": "UP_KEY = 'arrow-up'\n",
        "shop/settings.py": f"SECRET_KEY = '{HUSH}'\n",
        "shop/env.sh": 'export PORT=80\nexport TOKEN="$1"\n',
        "shop/keys.json": '{"key": "Enter"}',
        "answer_key.txt": "1 a\n2 c\n",
    }
    assert copied(write_project(root, held | new)).keys() == {*APP, *published, *new}


def test_a_worker_does_not_take_a_withheld_module_for_a_package(tmp_path):
    root = write_project(tmp_path / "app", APP | {"main.py": "import creds", "creds.py": f"KEY = '{HUSH}'"})
    (tmp_path / "worker").mkdir()
    there = parcel.unpack(parcel.pack(root), tmp_path / "worker")
    assert files_in(there)["creds.py"] == b""


@pytest.mark.parametrize(
    ("source", "said", "outcome"),
    [
        ("from secrets import *", "NameError: name 'KEY' is not defined", "incomplete"),
        ("import secrets", "AttributeError: module 'secrets' has no attribute 'KEY'", "incomplete"),
        ("try:\n    from secrets import KEY\nexcept ImportError:\n    KEY = None", "TypeError: None", "incomplete"),
        ("print(KEY)", "NameError: name 'KEY' is not defined", "code-error"),
    ],
)
def test_a_crash_for_want_of_a_withheld_module_is_undecided(tmp_path, source, said, outcome):
    (project,) = discover(write_project(tmp_path / "app", APP | {"main.py": source, "secrets.py": "KEY = 'a'"}))
    withheld = Withheld.of(project.tree, project.tree.root, project.manifests)
    crash = Observation(verdict=Verdict("code-error", said))
    assert withheld.excuse(crash, project).verdict.outcome == outcome


def test_what_is_committed_goes_in_unless_it_is_a_login_or_a_changed_secret(tmp_path):
    published = {"tests/server.key": KEY.format("dGVzdA"), "test.env": "PORT=1", "shared.mine": ""}
    commit(root := tmp_path / "app", APP | published | {".pypirc": HUSH, ".env": "KEY="})
    commit(root / "vendor/lib", {"lib.key": ""})
    write_project(root, {".env": f"KEY={HUSH}"})
    assert copied(root).keys() == {*APP, *published, "vendor/lib/lib.key"}


def test_a_worker_gets_what_a_room_would(tmp_path):
    commit(root := tmp_path / "app", APP | {"test.key": "", ".npmrc": f"_authToken={HUSH}\n"})
    write_project(root, {"prod.env": HUSH, "a.mine": HUSH})
    (tmp_path / "worker").mkdir()
    there = parcel.unpack(parcel.pack(root), tmp_path / "worker")
    assert HUSH not in str(files_in(there))
    assert copied(there).keys() == {*APP, "test.key", ".npmrc"}


@pytest.mark.parametrize(
    ("name", "text", "public"),
    [
        (".npmrc.bak", "force\n//a.example/:_authToken={0}\n", "force\n"),
        (".flaskenv", "FLASK_APP=shop\nSECRET_KEY={0}\n", "FLASK_APP=shop\nSECRET_KEY=\n"),
        (
            ".npmrc",
            "@a:registry=https://me:{0}@a.example/\n//a.example/:_authToken={0}\n_auth = {0}\n; {0}\nforce\n",
            "@a:registry=https://a.example/\nforce\n",
        ),
        (
            ".yarnrc.yml",
            "a:\n  npmAuthToken: {0}\n  npmAlwaysAuth: true\n",
            'a:\n  npmAuthToken: ""\n  npmAlwaysAuth: true\n',
        ),
        (".yarnrc", '"//a.example/:_authToken" "{0}"\nsave-prefix ""\n', 'save-prefix ""\n'),
        ("pip.conf", "index-url = https://{0}@a.example/simple\n", "index-url = https://a.example/simple\n"),
        (
            "gradle.properties",
            "nexusPassword={0}\nsigning.key=a\\\n  {0}\njsonwebtoken=0.12.6\nmonkey=1\n",
            "nexusPassword=\nsigning.key=\njsonwebtoken=0.12.6\nmonkey=1\n",
        ),
        (
            ".mvn/settings.xml",
            "<id>a</id><password>{0}</password><name>Private-Token</name> <value>{0}</value>",
            "<id>a</id><password></password><name>Private-Token</name> <value></value>",
        ),
    ],
)
def test_an_installers_settings_go_in_without_their_credentials(tmp_path, name, text, public):
    assert copied(write_project(tmp_path / "app", APP | {name: text.format(HUSH)}))[name].decode() == public
    assert without_credentials(name, public) == public


@pytest.mark.room
@pytest.mark.parametrize(
    ("files", "outcome"),
    [
        ({"main.py": "import local_settings", "local_settings.py": ""}, "incomplete"),
        ({"main.py": "import os\nint(1 if os.path.exists('prod.env') else None)", "prod.env": ""}, "incomplete"),
        ({"main.py": "raise RuntimeError('cannot load ../lib/sizes.o')", "../lib/sizes.c": ""}, "incomplete"),
        ({"main.py": "int(None)", "prod.env": ""}, "code-error"),
    ],
)
def test_only_a_failure_that_a_file_left_out_may_explain_is_undecided(tmp_path, files, outcome):
    assert audit("run", write_project(tmp_path / "app", APP | files), "--", "python", "main.py")["outcome"] == outcome


@pytest.mark.parametrize("packed", [False, True])
def test_the_history_holds_the_commits_and_tags_and_no_other_file(tmp_path, packed):
    commit(root := tmp_path / "app", APP | {"deleted": f"{HUSH} 1"})
    git(root, "tag", "--annotate", "--message=first", "v1.0")
    git(root, "switch", "--create", "unpublished")
    commit(root, {"branch": f"{HUSH} 2"})
    git(root, "switch", "main")
    (root / "deleted").unlink()
    commit(root, {".netrc": f"{HUSH} 3"})
    write_project(root, {"stashed": f"{HUSH} 4"})
    git(root, "stash", "--include-untracked")
    if packed:
        git(root, "gc")
    before = files_in(root)

    copy = write_project(tmp_path / "copy", APP)
    assert history.lend(root, copy, copy / ".git/objects", {".netrc"})
    assert git(copy, "describe", "--dirty") == git(root, "describe", "--dirty")
    everything = subprocess.check_output(["git", "cat-file", "--batch", "--batch-all-objects"], cwd=copy)
    assert HUSH.encode() not in everything
    assert git(copy, "for-each-ref", "--format=%(refname)").split() == ["refs/heads/main", "refs/tags/v1.0"]
    git(copy, "archive", "--output", tmp_path / "whole.tar", "HEAD")
    assert files_in(root) == before


def tagged(root, *options):
    write_project(root, APP)
    if subprocess.run(["git", "init", *options], cwd=root, capture_output=True).returncode:
        pytest.skip(f"this git lacks {options}")
    git(root, "add", ".")
    git(root, "commit", "--message=first")
    git(root, "tag", "--annotate", "--message=first", "v1.0")
    return root


@pytest.mark.parametrize("options", [(), ("--ref-format=reftable",)])
@pytest.mark.parametrize("kind", ["clone", "work tree", "submodule"])
def test_the_history_is_lent_from_any_kind_of_checkout(tmp_path, kind, options):
    root = first = tagged(tmp_path / "first", *options)
    if kind == "work tree":
        git(first, "worktree", "add", root := tmp_path / "linked")
        git(root, "commit", "--allow-empty", "--message=second")
    elif kind == "submodule":
        outer = tagged(tmp_path / "outer", *options)
        git(outer, "-c", "protocol.file.allow=always", "submodule", "add", first, "inner")
        root = outer / "inner"
    copy = write_project(tmp_path / "copy", APP)
    assert history.lend(root, copy, copy / ".git/objects", ())
    assert git(copy, "describe", "--dirty") == git(root, "describe", "--dirty")


def test_a_folder_cannot_borrow_the_history_of_another_repository(tmp_path):
    private = tagged(tmp_path / "private")
    git(private, "worktree", "add", tmp_path / "linked")
    for number, target in enumerate((private / ".git", private / ".git/worktrees/linked")):
        download = write_project(tmp_path / f"download-{number}", APP | {".git": f"gitdir: {target}\n"})
        assert not history.lend(download, tmp_path / "copy", tmp_path / "copy/.git/objects", ())
