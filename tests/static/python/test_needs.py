"""Packages that a library loads for the project: missing when they are not declared, and in use when they are."""

import subprocess
import sys

import pytest
from cases import REPOSITORY, write_project
from in_process import checked
from needs_probes import load_probes, missing_errors

from depgap.static.python.needs.supply import newest_allowed

PROBES = load_probes()[::8]  # scripts/probe-needs takes them all
BLUEPRINT = (
    "services:\n- buildCommand: pip install -r requirements.txt{}\n  rootDir: {}\n  startCommand: gunicorn main:app"
)
ENGINE = "import os\nfrom sqlalchemy import create_engine\n"
FRAME = "import pandas as pd\n"
STARTED_BY_FASTAPI = {"main.py": "import fastapi", "Procfile": "web: fastapi run main.py"}
FROM_VARIABLE = ENGINE + "create_engine(os.environ['DB_URL'])"


def findings(tmp_path, declared, files):
    files = {"main.py": files} if isinstance(files, str) else files
    return checked(write_project(tmp_path, {"requirements.txt": "\n".join(declared.split())} | files))["findings"]


def missing(tmp_path, declared, files):
    found = findings(tmp_path, declared, files)
    return [f"{one['severity']} {one['package']}" for one in found if one["kind"] == "missing"]


@pytest.mark.parametrize("probe", PROBES, ids=[f"{probe.declared[0]}-{probe.needed}" for probe in PROBES])
def test_a_program_that_fails_without_a_package_is_missing_it(probe, tmp_path):
    assert missing_errors(probe, tmp_path) == [probe.name]


@pytest.mark.service
def test_a_sample_of_the_probes_holds_against_real_installs():
    script = REPOSITORY / "scripts/probe-needs"
    done = subprocess.run([sys.executable, script, "beautifulsoup4"], capture_output=True, text=True)
    assert done.stdout.endswith("3 of 3 probes hold\n"), done.stdout + done.stderr


@pytest.mark.parametrize(
    ("declared", "files"),
    [
        ("pandas xlsxwriter", FRAME + "pd.DataFrame().to_excel(path)"),
        ("sqlalchemy psycopg2", ENGINE + "create_engine('postgresql://db/shop')"),
        ("django pillow", "from django.db import models\nface = models.ImageField()"),
        ("fastapi python-multipart", "from fastapi import File as F\ndef take(body=F()): ..."),
        ("pandas tabulate", {"main.py": FRAME, "tests/test_a.py": FRAME + "pd.DataFrame().to_markdown()"}),
        ("fastapi[standard]", "from fastapi import Form\nForm()"),
        ("environs[django]", "import environs\nenvirons.Env().dj_db_url('DB')"),
        ("fastapi==0.111.1", "from fastapi import Form\nForm()"),
        ("fastapi>=0.100,<0.112", "from fastapi import Form\nForm()"),
        ("fastapi fastapi-users", "import fastapi, fastapi_users\nfastapi.Form()"),
        ("databases[postgresql]", "import databases\ndatabases.Database('postgresql://db/shop')"),
        ("fastapi[standard]", STARTED_BY_FASTAPI),
        ("fastapi==0.111.1", STARTED_BY_FASTAPI),
        ("flask", {"main.py": "import flask", "Dockerfile": "FROM acme/served\nCMD gunicorn main:app"}),
        ("flask", "import flask\napp = flask.Flask('a')\n@app.route('/')\ndef page(): ...\nasync def other(): ..."),
        ("wtforms~=2.2.0", "import wtforms.validators\nwtforms.validators.Email()"),
    ],
)
def test_a_need_that_is_met_gives_no_finding(declared, files, tmp_path):
    assert findings(tmp_path, declared, files) == []


@pytest.mark.parametrize(
    ("declared", "files"),
    [
        ("pandas", FRAME + "class Report:\n  def to_markdown(self): ...\nReport().to_markdown()"),
        ("pandas", {"main.py": FRAME + "def show(df): df.to_excel('a')", "own.py": "class A:\n  def to_excel(s): ..."}),
        ("pandas pymupdf4llm", FRAME + "import pymupdf4llm\npymupdf4llm.to_markdown('a.pdf')"),
        ("pandas", FRAME + "def show(axes, film): axes.plot([1]); print(pd.read_csv('a').plot, film.style.format())"),
        ("pandas", FRAME + "# df.to_excel('a')\n'''df.to_markdown()'''"),
        ("pandas", FRAME + "try:\n  pd.DataFrame().to_markdown()\nexcept ImportError:\n  print('plain')"),
        ("pandas", FRAME + "try:\n  df.to_parquet('a')\nexcept Exception:\n  df.to_csv('a')"),
        ("fastapi", "import fastapi\nfrom forms import Form\nForm()"),
        ("fastapi", "from fastapi import Form, UploadFile\nisinstance(a, UploadFile)"),
        ("sqlalchemy", ENGINE + "HELP = 'such as mysql://db/shop'\ncreate_engine('sqlite://')  # or mysql://db"),
        ("sqlalchemy", {"main.py": ENGINE, "tests/test_a.py": ENGINE + "create_engine('mysql://db')"}),
        (
            "sqlalchemy",
            {"main.py": ENGINE + "create_engine(os.getenv('DB', 'sqlite://'))", ".env.example": "DB=mysql://"},
        ),
        ("sqlalchemy", {"main.py": FROM_VARIABLE, "compose.yml": "services: {a: {environment: [DB_URL=mysql://db]}}"}),
        ("flask-sqlalchemy", "class TestingConfig:\n  SQLALCHEMY_DATABASE_URI = 'mysql://db'"),
        ("passlib", "import passlib.context\npasslib.context.CryptContext(['pbkdf2_sha256', 'bcrypt'])"),
        ("django", {"site/settings.py": "INSTALLED_APPS = ['blog', 'django.contrib.auth']", "apps/blog/models.py": ""}),
        ("transformers", "from transformers import TrainingArguments\ndef log(args: TrainingArguments): ..."),
        ("beautifulsoup4", "import bs4\nbs4.BeautifulSoup('lxml', 'html.parser')"),
    ],
)
def test_what_only_looks_like_evidence_is_none(declared, files, tmp_path):
    found = findings(tmp_path, declared, files)
    assert [one for one in found if "needs it" in one["message"]] == []


@pytest.mark.parametrize(
    ("declared", "files", "expected"),
    [
        ("pandas", {"main.py": FRAME, "out.py": "def save(df): df.to_excel(path)"}, "error openpyxl"),
        (
            "pandas",
            FRAME + "def load(): return pd.read_csv('a')\ndef to_markdown(): load().to_markdown()",
            "error tabulate",
        ),
        (
            "pandas",
            FRAME + "def f():\n  try:\n    df.to_markdown()\n  except Exception as e:\n    show(e)",
            "error tabulate",
        ),
        ("pandas", FRAME + "def f(a: pd.DataFrame): pd.read_excel(a, **options); a.hist()", "error matplotlib"),
        ("pandas", FRAME + "def save(df, path='a.xlsx'): df.to_excel(path)", "error openpyxl"),
        ("pandas", FRAME + "if a:\n  path = 'a.xlsx'\ndf.to_excel(path)", "error openpyxl"),
        ("pandas", FRAME + "pd.read_csv(f's3://{bucket}/a')", "error s3fs"),
        ("sympy huey", "import sympy, huey\nsympy.lambdify([], 1, 'numpy')", "warning numpy"),
        ("pandas acme-private", FRAME + "import acme_private\ndf.to_markdown()", "warning tabulate"),
        (
            "fastapi",
            "from fastapi import Request\nasync def take(request: Request): await request.form()",
            "error python-multipart",
        ),
        ("sqlalchemy", ENGINE + "URL = os.getenv('DB', 'mysql+pymysql://db')\ncreate_engine(URL)", "error pymysql"),
        ("sqlalchemy", ENGINE + "create_engine('mysql+pymysql://' if shared else 'sqlite://')", "warning pymysql"),
        (
            "sqlalchemy",
            {
                "main.py": ENGINE + "from config import settings\ncreate_engine(str(settings.database_url))",
                "config.py": "class Settings:\n  database_url: str = 'mysql+pymysql://db'",
            },
            "error pymysql",
        ),
        (
            "sqlalchemy",
            {"main.py": FROM_VARIABLE, "Dockerfile": "FROM python\nENV DB_URL=mysql://db"},
            "error mysqlclient",
        ),
        (
            "sqlalchemy",
            {"main.py": FROM_VARIABLE, "compose.yml": "services: {a: {build: ., environment: [DB_URL=mysql://db]}}"},
            "error mysqlclient",
        ),
        ("sqlalchemy", {"main.py": FROM_VARIABLE, ".env.example": "DB_URL=mysql://db"}, "warning mysqlclient"),
        (
            "django",
            "MORE = ['rest_framework']\nINSTALLED_APPS = ['django.contrib.auth'] + MORE",
            "error djangorestframework",
        ),
        ("django", "if DEBUG:\n  INSTALLED_APPS.append('debug_toolbar')", "warning django-debug-toolbar"),
        ("django", {"settings/dev.py": "INSTALLED_APPS += ['debug_toolbar']"}, "warning django-debug-toolbar"),
        ("flask", {"main.py": "import flask", "Procfile": "web: gunicorn main:app"}, "error gunicorn"),
        ("flask", {"main.py": "import flask", "render.yaml": BLUEPRINT.format("", ".")}, "error gunicorn"),
        ("fastapi", STARTED_BY_FASTAPI, "error fastapi-cli"),
        (
            "six",
            {"Dockerfile": "FROM python\nRUN groupadd app && adduser --group app\nCMD uvicorn a:b"},
            "error uvicorn",
        ),
        ("six", {"Dockerfile": "FROM ghcr.io/astral-sh/uv:python3.12-trixie\nCMD uvicorn a:b"}, "error uvicorn"),
        ("gunicorn", {"Dockerfile": 'FROM python:3\nCMD ["gunicorn", "-k", "gevent", "a:b"]'}, "error gevent"),
        ("django", "DATABASES['default']['ENGINE'] = 'django.db.backends.mysql'", "error mysqlclient"),
    ],
)
def test_evidence_is_followed_through_names_and_judged_by_its_place(declared, files, expected, tmp_path):
    assert missing(tmp_path, declared, files) == [expected]


def test_a_development_package_is_enough_for_a_debugging_app_only(tmp_path):
    settings = "INSTALLED_APPS = ['django_extensions']\nif DEBUG:\n  INSTALLED_APPS += ['debug_toolbar']"
    files = {"requirements-dev.txt": "django-extensions\ndjango-debug-toolbar", "settings.py": settings}
    assert missing(tmp_path, "django", files) == ["error django-extensions"]


def test_a_finding_names_the_narrowest_fix_and_no_password(tmp_path):
    (finding,) = findings(tmp_path, "sqlalchemy", ENGINE + "create_engine('postgresql+psycopg://me:secret@db')")
    assert finding["message"] == "sqlalchemy needs it for create_engine with postgresql+psycopg://"
    assert finding["hint"] == "add psycopg[binary] to requirements.txt"


@pytest.mark.parametrize(
    ("spec", "version"),
    [("", (9999,)), (">=1,<2.0", (1, 9999)), ("~=1.4.2", (1, 4, 9999)), ("==3.*,<=3.2", (3, 2)), ("!=2,==1.5", (1, 5))],
)
def test_a_range_stands_for_its_newest_version(spec, version):
    assert newest_allowed(spec) == version


@pytest.mark.parametrize(("installs", "folder"), [(" gunicorn", "."), ("", "other")])
def test_a_service_that_installs_its_server_or_lies_elsewhere_needs_none(installs, folder, tmp_path):
    files = {"main.py": "import flask", "render.yaml": BLUEPRINT.format(installs, folder)}
    assert missing(tmp_path, "flask", files) == []


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("RUN uv sync\nCMD uvicorn a:b", []),
        ("RUN uv sync --no-dev\nCMD uvicorn a:b", ["error uvicorn"]),
        ("RUN uv sync --no-dev\nCMD uv run uvicorn a:b", []),
        ("ENV UV_NO_DEV=1\nRUN uv sync\nCMD uv run uvicorn a:b", ["error uvicorn"]),
    ],
)
def test_a_server_for_development_is_missing_from_an_image_that_leaves_those_out(steps, expected, tmp_path):
    manifest = '[project]\nname = "a"\ndependencies = ["six"]\n[dependency-groups]\ndev = ["uvicorn"]\n'
    files = {"pyproject.toml": manifest, "a.py": "import six", "Dockerfile": f"FROM python\nCOPY . .\n{steps}"}
    found = checked(write_project(tmp_path, files))["findings"]
    assert [f"{one['severity']} {one['package']}" for one in found if one["kind"] == "missing"] == expected
