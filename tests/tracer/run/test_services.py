"""A run gets the database that it asks for, with its tables, and an empty one is never held against it."""

from types import SimpleNamespace

import pytest
from cases import audit, write_project

from depgap import api
from depgap.static.discover import discover, read
from depgap.tracer.rooms import servers
from depgap.tracer.run.supply.servers import MONGODB, MYSQL, POSTGRESQL, REDIS
from depgap.tracer.run.supply.service_settings import ServiceSettings

room = pytest.mark.room


def run(tmp_path, files, *flags):
    return audit("run", write_project(tmp_path / "app", files), *flags)


def settings_of(tmp_path, files):
    analysis = read(discover(write_project(tmp_path, files))[0])
    return ServiceSettings(SimpleNamespace(analysis=analysis, project=analysis.project, copy=tmp_path), {})


def python_project(requirement, source, **others):
    return {"requirements.txt": requirement, "main.py": source, **others}


@room
def test_postgresql_answers_under_the_compose_name_with_tls_and_its_init_script(room_name, tmp_path):
    source = """\
import psycopg2
with psycopg2.connect(host="ledger", user="clerk", password="x", dbname="books", sslmode="verify-full") as db:
    (rows := db.cursor()).execute("create extension vector; select count(*) from shelves")
    assert rows.fetchone() == (0,)
psycopg2.connect("postgresql://other:y@10.8.0.4:5544/archive")
psycopg2.connect(dbname="by_socket")
"""
    compose = """\
services:
  ledger:
    image: pgvector/pgvector:pg17
    environment: {POSTGRES_DB: books, POSTGRES_USER: clerk}
    volumes: ["./setup:/docker-entrypoint-initdb.d:ro"]
"""
    files = python_project("psycopg2-binary", source) | {
        "compose.yaml": compose,
        "setup/1.sql": "create table shelves ();",
    }
    project = run(tmp_path, files, "--room", room_name)
    assert project["outcome"] == "ok"
    assert project["run"]["supplied"] == ["PostgreSQL at ledger:5432 and 10.8.0.4:5544 with setup/1.sql"]


@room
@pytest.mark.parametrize(
    ("requirement", "source", "supplied"),
    [
        (
            "pymysql",
            "import pymysql\n"
            "for tls in (None, {'check_hostname': False}):\n"
            "    db = pymysql.connect(host='sql', user='u', password='p', database='shop',"
            " ssl=tls, ssl_disabled=not tls)\n"
            "    db.cursor().execute('select * from orders')\n",
            "MySQL at sql:3306 with db/tables.sql",
        ),
        (
            "redis",
            "import redis\n"
            "assert redis.Redis('::1', password='p').incr('n') == 1\n"
            "assert redis.from_url('rediss://u:p@localhost?protocol=3').incr('n') == 2\n",
            "Redis at localhost:6379",
        ),
        (
            "pymongo",
            "import pymongo\n"
            "client = pymongo.MongoClient('mongodb://ann:p%40ss@store/notes', serverSelectionTimeoutMS=2000)\n"
            "client.notes.all.insert_one({})\n",
            "MongoDB at store:27017",
        ),
    ],
    ids=["mysql", "redis", "mongodb"],
)
def test_each_server_takes_the_projects_own_login(requirement, source, supplied, tmp_path):
    files = python_project(requirement, source) | {"db/tables.sql": "CREATE TABLE orders (id int) ENGINE=InnoDB;"}
    project = run(tmp_path, files)
    assert (project["outcome"], project["run"]["supplied"]) == ("ok", [supplied])


@room
def test_postgresql_for_a_java_program_whose_look_up_no_hook_sees(tmp_path):
    pom = """<project><modelVersion>4.0.0</modelVersion>
<groupId>t</groupId><artifactId>t</artifactId><version>1</version>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency><groupId>org.postgresql</groupId><artifactId>postgresql</artifactId><version>42.7.4</version>
</dependency></dependencies></project>"""
    source = """public class Main { public static void main(String[] arguments) throws Exception {
    java.sql.DriverManager.getConnection("jdbc:postgresql://till:6001/sales", "u", "p").close(); } }"""
    project = run(tmp_path, {"pom.xml": pom, "src/main/java/Main.java": source})
    assert (project["outcome"], project["run"]["supplied"]) == ("ok", ["PostgreSQL at till:6001"])


@room
def test_a_server_that_connects_for_a_request_gets_its_database_and_migrations(tmp_path):
    source = """\
import flask, sqlalchemy
app = flask.Flask(__name__)
engine = sqlalchemy.create_engine("postgresql+psycopg2://web:pw@localhost/site")
@app.get("/notes")
def notes():
    with engine.connect() as db:
        return __import__("ya" + "ml").dump(db.execute(sqlalchemy.text("select * from notes")).all())
"""
    environment = """\
from alembic import context
from main import engine
with engine.begin() as db:
    context.configure(connection=db)
    context.run_migrations()
"""
    files = python_project("flask\nalembic\nsqlalchemy\npsycopg2-binary", source) | {
        "alembic.ini": "[alembic]\nscript_location = history\n",
        "history/env.py": environment,
        "history/versions/one.py": "from alembic import op\nrevision, down_revision = 'one', None\n"
        "def upgrade():\n    op.execute('create table notes ()')\n",
    }
    project = run(tmp_path, files)
    assert (project["outcome"], project["missing"]) == ("missing-dependency", ["pyyaml"])


@room
@pytest.mark.parametrize(
    ("migration", "outcome"), [("throw new Error('no')", "ok"), ("require('left' + '-pad')", "missing-dependency")]
)
def test_a_failed_migration_counts_only_for_a_fault_of_its_dependencies(migration, outcome, tmp_path):
    files = {
        "package.json": '{"scripts": {"start": "node main.js", "db:migrate": "node tables.js"}}',
        "main.js": "require('net').connect(5432, 'localhost').end()",
        "tables.js": migration,
    }
    project = run(tmp_path, files)
    assert project["outcome"] == outcome
    assert ("DG309" in [finding["code"] for finding in project["findings"]]) == (outcome == "ok")


CACHED = """\
import socket
try:
    cache = socket.create_connection(("localhost", 6379))
except OSError:
    pass
cache.sendall(b"KEYS *\\r\\n")
"""


@room
@pytest.mark.parametrize(
    ("source", "flags", "outcome"),
    [
        (CACHED, [], "ok"),
        (CACHED + "cache.recv(99).split()[2]", [], "needs-service"),
        (CACHED + "print(totl)", [], "code-error"),
        ("import socket, time\nwhile socket.socket().connect_ex(('127.0.0.1', 6379)):\n    time.sleep(0.5)", [], "ok"),
        ("import socket\nsocket.create_connection(('localhost', 6379))", ["--as-given"], "needs-service"),
    ],
    ids=["hides-the-refusal", "wants-data", "has-a-bug", "waits", "as-given"],
)
def test_neither_an_absent_database_nor_an_empty_one_is_the_projects_fault(source, flags, outcome, tmp_path):
    assert run(tmp_path, python_project("", source), *flags)["outcome"] == outcome


@room
def test_a_server_that_cannot_be_had_leaves_the_run_undecided(tmp_path, monkeypatch):
    root = write_project(tmp_path / "app", python_project("", CACHED))
    assert api.run(root, room=api.Room(as_given=True)).projects[0].outcome == "code-error"  # and Python is cached
    monkeypatch.setattr(servers, "_REVISION", "not cached")
    monkeypatch.setenv("DEPGAP_CONDA_CHANNEL", (tmp_path / "empty").as_uri())
    [project] = api.run(root).projects
    assert project.outcome == "needs-service"
    assert "the room cannot have Redis" in project.findings[0].message


@pytest.mark.parametrize(
    ("files", "server"),
    [
        ({"db.py": "pool = connect(database='shop', port=7001)"}, MYSQL),
        ({"main.py": "REDIS_PORT = int(os.getenv('REDIS_PORT', 7001))"}, REDIS),
        ({"compose.yml": "services:\n  store:\n    image: mongo:7\n    ports: ['7001:27017']"}, MONGODB),
        ({"main.py": "DB_PORT = 3306\nBROKER_PORT = 7001"}, None),
        ({"main.py": "# see the database\nget('http://localhost:7001/')"}, None),
    ],
)
def test_an_unusual_port_is_a_databases_only_where_a_setting_says_so(files, server, tmp_path):
    assert settings_of(tmp_path, {"requirements.txt": "pymysql", **files}).server_at(7001) is server


@pytest.mark.parametrize(
    ("source", "server"),
    [
        ('redisConnect("store", 6379)', REDIS),
        ('mysql_real_connect(db, "store", "u", "p", "shop", 0, NULL, 0)', MYSQL),
        ('PQconnectdb("host=store dbname=shop")', POSTGRESQL),
        ('#define SMTP_HOST "store"', None),
    ],
)
def test_the_source_names_the_host_of_a_look_up_that_no_hook_sees(source, server, tmp_path):
    settings = settings_of(tmp_path, {"main.c": f"#include <libpq-fe.h>\n{source}", "Makefile": "app: main.c"})
    assert [(one.server, one.host) for one in settings.addresses] == ([(server, "store")] if server else [])
