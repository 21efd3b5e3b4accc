"""What a program lacks is supplied, and nothing that was made up is ever held against it."""

import json

import pytest
from cases import audit, depgap, write_project

from depgap.static.discover import discover, read
from depgap.tracer.run.supply.made_up import value_for
from depgap.tracer.run.workspace.snapshot import Snapshot

room = pytest.mark.room
HIDDEN_IMPORT = "__import__('ya' + 'ml')\n"


def run(tmp_path, files, *flags):
    return audit("run", write_project(tmp_path / "app", {"requirements.txt": "", **files}), *flags)


@room
def test_settings_come_from_the_projects_files_and_the_rest_is_made_up(room_name, tmp_path):
    files = {
        ".env.example": "MODE=quiet\nPAY_KEY=\n",
        ".env.production.example": "MODE=live\n",
        "compose.yaml": "services:\n  app:\n    build: .\n    environment:\n      - REGION=${REGION:-north}\n",
        "Dockerfile": "FROM python:3.12\nENV STATE=/srv/state\n",
        "rates.example.ini": "7",
        "main.py": """\
import os, pathlib
open("started", "x")
env = os.environ
assert (env["MODE"], env["REGION"]) == ("live", "north") and len(env["PAY_KEY"]) >= 32
int(env["WORKERS"]), int(open("rates.ini").read())
pathlib.Path(env["STATE"]).mkdir()
"""
        + HIDDEN_IMPORT,
    }
    project = run(tmp_path, files, "--room", room_name)
    assert (project["outcome"], project["missing"]) == ("missing-dependency", ["pyyaml"])
    first = project["run"]["attempts"][0]
    assert (first["supplied"], first["outcome"]) == ([], "needs-input")
    assert {"rates.ini from rates.example.ini", "the folder /srv"} < set(project["run"]["supplied"])


@room
@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        ("{'a': 1}[os.environ['MODE']]", "needs-input"),
        ("__import__(os.environ['PLUGIN'])", "needs-input"),
        ("key = os.getenv('API_KEY')\nif not key or key[:3] != 'sk-':\n    raise ValueError('no good')", "needs-input"),
        ("os.getenv('API_KEY')\nraise ValueError('totals differ')", "code-error"),
        ("os.environ['API_KEY']\nprint(totl)", "code-error"),
    ],
)
def test_only_a_crash_that_no_made_up_value_can_have_caused_is_the_projects(source, outcome, tmp_path):
    assert run(tmp_path, {"main.py": f"import os\n{source}\n"})["outcome"] == outcome


@room
def test_a_settings_class_gets_a_value_of_each_fields_type(tmp_path):
    source = """\
from pydantic_settings import BaseSettings
class Settings(BaseSettings, env_prefix="SHOP_"):
    shelves: int
    open_late: bool
Settings()
"""
    project = run(tmp_path, {"requirements.txt": "pydantic-settings\n", "main.py": source})
    assert (project["outcome"], project["run"]["depth"]) == ("ok", "exercised")


@room
@pytest.mark.parametrize("flag", ["--as-given", "--network"])
def test_nothing_is_made_up_as_given_or_with_a_network(flag, tmp_path):
    project = run(tmp_path, {"main.py": "import os\nos.environ['API_KEY']\n"}, flag)
    assert [attempt["outcome"] for attempt in project["run"]["attempts"]] == ["needs-input"]


@room
def test_the_callers_values_reach_the_run_and_neither_a_build_nor_a_report(tmp_path):
    show = "console.log('saw', process.env.ONE, process.env.TWO);"
    files = {
        "package.json": json.dumps({"main": "main.js", "scripts": {"build": "node build.js"}}),
        "build.js": "require('fs').writeFileSync('built', String(process.env.ONE));",
        "main.js": f"{show} console.log('build saw', require('fs').readFileSync('built', 'utf8')); process.exit(1);",
    }
    (tmp_path / "values").write_text('export TWO="second-secret"\n')
    flags = ("--set", "ONE=first-secret", "--set-file", tmp_path / "values", "--also", "json=-")
    done = depgap("run", write_project(tmp_path / "app", files), *flags)
    assert "saw **** ****" in done.stdout
    assert "build saw undefined" in done.stdout
    assert "-secret" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("requirements", "url"),
    [
        ("sqlalchemy\nasyncpg\n", "postgresql+asyncpg://"),
        ("psycopg\n", "postgresql://"),
        ("sqlmodel\npymysql\n", "mysql+pymysql://"),
        ("sqlalchemy\n", "sqlite:///"),
    ],
)
def test_a_made_up_database_url_selects_the_declared_driver(requirements, url, tmp_path):
    [project] = discover(write_project(tmp_path, {"requirements.txt": requirements}))
    assert value_for("DATABASE_URL", read(project), "").startswith(url)


def test_a_restored_copy_gets_back_its_own_files_and_none_that_it_never_had(tmp_path):
    original = write_project(tmp_path / "original", {"data.txt": "old", "key.pem": "secret"})
    copy = write_project(tmp_path / "copy", {"key.pem": "rewritten"})
    (copy / "data.txt").hardlink_to(original / "data.txt")
    snapshot = Snapshot(copy, original)
    (copy / "data.txt").unlink()
    (copy / "data.txt").symlink_to(original / "key.pem")
    write_project(copy, {"key.pem": "changed", "made/new.txt": ""})
    snapshot.restore()
    assert {path.name: path.read_text() for path in copy.iterdir()} == {"data.txt": "old", "key.pem": "changed"}
    assert (original / "key.pem").read_text() == "secret"


@room
def test_a_module_beside_the_audited_folder_is_no_missing_package(tmp_path):
    write_project(tmp_path, {"common/stations.py": ""})  # the name of a little-known package too
    project = run(tmp_path, {"main.py": "import sys\nsys.path.insert(0, '../common')\nimport stations\n"})
    assert (project["outcome"], project["missing"]) == ("incomplete", [])
    assert "../common/stations, which is outside the audited folder" in project["run"]["cause"]


@room
def test_a_crash_that_follows_a_made_up_value_still_gets_the_variables_that_it_read(tmp_path):
    source = (
        "import os\nos.environ['API_KEY']\nuser = [os.getenv('POSTGRES_USER')]\nfor name in user:\n    name.upper()\n"
    )
    project = run(tmp_path, {"main.py": source})
    assert (project["outcome"], project["run"]["supplied"]) == ("ok", ["API_KEY, POSTGRES_USER (made up)"])


@room
def test_a_variable_that_the_source_asks_a_settings_library_for_is_supplied(tmp_path):
    source = """\
from environs import Env
users = [Env().str("POSTGRES_USER", None)]
for name in users:
    name.upper()
"""
    project = run(tmp_path, {"requirements.txt": "environs\n", "main.py": source})
    assert (project["outcome"], project["run"]["supplied"]) == ("ok", ["POSTGRES_USER (made up)"])
