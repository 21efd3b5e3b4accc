"""A package is phantom only when no code could use it. Each project also declares `tqdm`, which nothing uses."""

import json
import subprocess

import pytest
from cases import write_project
from in_process import call, checked

ALONE = {"requirements.txt": "tqdm\nhumanize\n", "main.py": ""}
SERVICES = {"api/requirements.txt": "tqdm\nhumanize\n", "api/main.py": "", "web/requirements.txt": "", "web/app.py": ""}
USES = "import humanize\n"


def verdicts(root):
    """The phantom and the unconfirmed packages of the project that declares tqdm."""
    projects = json.loads(call("check", "--format", "json", root).stdout)["projects"]
    project = next(one for one in projects if "tqdm" in {claim["name"] for claim in one["layers"]["claimed"]})
    return project["phantom"], project["unconfirmed"]


@pytest.mark.parametrize(
    "files",
    [
        SERVICES | {"api/main.py": "from lib import sizes\n", "lib/sizes.py": USES},
        SERVICES | {"api/main.py": "import sizes\n", "lib/text/sizes.py": USES},
        SERVICES | {"api/main.py": "from ..lib import a\n", "lib/a.py": "from . import b\n", "lib/b.py": USES},
        SERVICES | {"api/main.py": "from web import app\n", "web/app.py": USES},
        ALONE | {"main.py": "import jobs.mail\n", "jobs/mail.py": USES, "jobs/requirements.txt": "humanize\nrq\n"},
        ALONE | {"depgap.toml": 'exclude = ["old"]\n', "old/report.py": USES},
        ALONE | {"main.py": "from made import client\n", ".gitignore": "made/\n", "made/client.py": USES},
    ],
    ids=["above", "anywhere", "relative", "sibling", "subproject", "excluded", "ignored-by-git"],
)
def test_an_import_in_code_beyond_the_project_is_use(files, tmp_path):
    assert verdicts(write_project(tmp_path, files)) == (["tqdm"], [])


def test_an_import_in_a_linked_folder_is_use(tmp_path):
    write_project(tmp_path, SERVICES | {"lib/sizes.py": USES})
    (tmp_path / "api/helpers").symlink_to("../lib")
    assert verdicts(tmp_path) == (["tqdm"], [])


@pytest.mark.parametrize(
    "files",
    [
        ALONE | {"site/requirements.txt": "humanize\n", "site/app.py": USES},
        ALONE | {"site/requirements.txt": "rq\nclick\n", "site/app.py": USES},
        SERVICES | {"api/main.py": 'APPS = ["billing.apps.Billing"]\n', "billing/models.py": USES},
        SERVICES | {"ops/seed.py": USES + 'if __name__ == "__main__":\n    pass\n'},
        {"api/requirements.txt": "tqdm\nhumanize\n", "api/main.py": "", "ml/train.py": USES},
    ],
    ids=["copy-of-its-list", "completes-its-list", "named-by-a-string", "program-without-a-list", "only-list"],
)
def test_code_that_may_run_with_the_list_leaves_a_doubt(files, tmp_path):
    assert verdicts(write_project(tmp_path, files)) == (["tqdm"], ["humanize"])


@pytest.mark.parametrize(
    "files",
    [
        SERVICES | {"web/app.py": "from lib import sizes\n", "lib/sizes.py": USES},
        SERVICES | {"api/main.py": 'from lib import other\nHOST = "web"\n', "lib/other.py": "", "lib/sizes.py": USES},
        SERVICES | {"api/main.py": 'HOST = "web"\n', "web/app.py": USES},
        ALONE | {"worker/requirements.txt": "humanize\nrq\nclick\n", "worker/app.py": USES},
        SERVICES | {"package.json": '{"dependencies": {\n"humanize": "1"\n}}'},
        ALONE | {"main.py": "import json, pickle\njson.load(file)\npickle.dump(1, file)\n# pickle.load(file)\n"},
        ALONE | {"main.py": "import pickle\npickle.loads(pickle.dumps(1))\n"},
        ALONE | {"main.py": "import pickle\npickle.dump(1, open(CACHE, 'wb'))\npickle.load(open(CACHE, 'rb'))\n"},
        ALONE | {"tests/test_copy.py": "import pickle\npickle.dump(1, file)\npickle.load(file)\n"},
        ALONE | {"main.py": "import sh\n# sh.humanize()\nsh.ls(flush.humanize)\n"},
        ALONE | {"main.py": "from importlib.metadata import entry_points\nentry_points(group='shop.themes')\n"},
    ],
)
def test_a_package_that_nothing_can_reach_stays_phantom(files, tmp_path):
    assert verdicts(write_project(tmp_path, files)) == (["humanize", "tqdm"], [])


@pytest.mark.parametrize(
    "source",
    [
        "import sys\nsys.path.append(ELSEWHERE)\nimport shop_settings\n",
        "from ..lib import sizes\n",
        "from lib import sizes\n",
        "import linked.sizes\n",
    ],
)
def test_an_import_from_outside_the_audited_folder_leaves_all_in_doubt(source, tmp_path):
    write_project(tmp_path, SERVICES | {"api/main.py": source, "lib/sizes.py": USES})
    (tmp_path / "api/linked").symlink_to("../lib")
    assert verdicts(tmp_path / "api") == ([], ["humanize", "tqdm"])


@pytest.mark.parametrize(
    "source",
    [
        "import pickle as pk\npk.load(file)",
        "from joblib import load\nload(path)",
        "import dill\ndill.loads(blob)",
        "from joblib import load as read\nread(path)",
        "import joblib\nmodels = list(map(joblib.load, paths))",
        "import joblib\nmodels = {'#1': joblib.load(path)}",
        "import yaml\nyaml.load(file, Loader=yaml.Loader)",
        "import shelve\nshelve.open(path)",
        "import pickle\npickle.dump(1, open(path, 'wb'))\npickle.load(open(path, 'rb'))",
        "import pandas\npandas.read_pickle(path)",
        "import numpy\nnumpy.load(path, allow_pickle=True)",
        "import mlflow.pyfunc\nmlflow.pyfunc.load_model(uri)",
    ],
)
def test_saved_objects_may_need_any_package_that_has_classes_to_save(source, tmp_path):
    write_project(tmp_path, {"requirements.txt": "tqdm\nsortedcontainers\n", "main.py": source})
    assert verdicts(tmp_path) == (["tqdm"], ["sortedcontainers"])


@pytest.mark.parametrize(
    ("call", "is_phantom"),
    [
        ("torch.load(path)", False),
        ("torch.load(path, weights_only=True)", True),
        ("net.load_state_dict(torch.load(path))", True),
    ],
)
def test_a_checkpoint_of_weights_needs_no_package(call, is_phantom, tmp_path):
    write_project(tmp_path, {"requirements.txt": "torch\nomegaconf\n", "main.py": f"import torch\n{call}\n"})
    assert checked(tmp_path)["phantom"] == (["omegaconf"] if is_phantom else [])


@pytest.mark.parametrize(
    "files",
    [
        {"tasks.py": "from invoke import task\n@task\ndef docs(c):\n    c.run(f'yamllint {c.cwd}')\n"},
        {"fabfile.py": "from fabric import task\n@task\ndef lint(c):\n    c.sudo('yamllint .')\n"},
        {"noxfile.py": "import nox\n@nox.session\ndef lint(session):\n    session.run('yamllint', '.')\n"},
        {"dodo.py": "def task_lint():\n    return {'actions': ['yamllint .']}\n"},
        {"tasks/lint.py": "def lint(c):\n    c.run('yamllint .')\n"},
        {"../tasks.py": "def lint(c):\n    c.run('cd api && yamllint .')\n"},
        {"Rakefile": 'task :lint do\n  sh "yamllint ."\nend\n'},
        {"Snakefile": "rule lint:\n    shell: 'yamllint .'\n"},
        {"lint.py": "import sh\nsh.yamllint('.')\n"},
        {"lint.py": "import sh as shell\nshell.uv.run.yamllint('.')\n"},
        {"lint.py": "from sh import yamllint\n"},
        {"lint.py": "import sh\nsh.Command('yamllint')('.')\n"},
        {"lint.py": "from plumbum.cmd import yamllint\n"},
        {"lint.py": "from plumbum import local\nlocal.cmd.yamllint('.')\n"},
        {".vscode/tasks.json": '// lint\n{"tasks": [{"label": "a", "command": "yamllint ."},]}'},
        {".vscode/tasks.json": '{"tasks": [{"linux": {"args": ["run", "yamllint", "."], "command": "uv"}}]}'},
        {"../.vscode/tasks.json": '{"tasks": [{"command": "cd api && yamllint ."}]}'},
        {"run.sh": "yamllint-daemon start\n"},
        {"tox.ini": "[testenv]\ncommands =\n    yamllint .\n"},
        {"tox.toml": '[env_run_base]\ncommands = [["yamllint", "."]]\n'},
        {"justfile": "lint:\n    @yamllint .\n"},
        {"Makefile": "lint:\n\t$(VENV)/bin/yamllint .\n"},
        {"Makefile": "LINT ?= yamllint\nlint:\n\t$(LINT) .\n"},
        {"Taskfile.yml": "tasks:\n  lint:\n    cmds:\n      - yamllint .\n"},
        {"Taskfile.yml": "tasks:\n  lint: yamllint .\n"},
        {"pyproject.toml": '[tool.poe.tasks]\nlint = "yamllint ."\n'},
        {"pyproject.toml": '[tool.poe.tasks]\nlint = { cmd = "yamllint ." }\n'},
        {"pyproject.toml": '[tool.poe]\ntasks.lint.shell = "yamllint ."\n'},
        {"poe_tasks.toml": '[tasks]\nlint = "yamllint ."\n'},
        {"mise.toml": '[tasks.lint]\nrun = "yamllint ."\n'},
        {"../docker-compose.prod.yml": "services:\n  lint:\n    build: api\n    command: yamllint .\n"},
        {"../deploy/compose.yaml": "services:\n  lint:\n    command:\n      - yamllint\n"},
        {"../justfile": "lint:\n    cd api && yamllint .\n"},
        {"../package.json": '{"scripts": {\n"lint": "cd api && yamllint ."\n}}'},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_command_in_a_task_keeps_its_package(files, tmp_path):
    write_project(tmp_path, SERVICES)
    write_project(tmp_path / "api", files | {"requirements.txt": "tqdm\nyamllint\n"})
    assert verdicts(tmp_path)[0] == ["tqdm"]


def test_a_compose_file_above_the_audited_folder_counts_within_its_repository(tmp_path):
    compose = "services:\n  worker:\n    build: ./api\n    command: rq worker\n"
    write_project(tmp_path, SERVICES | {"api/requirements.txt": "tqdm\nrq\n", "compose.yaml": compose})
    assert verdicts(tmp_path / "api") == (["tqdm"], ["rq"])
    subprocess.run(["git", "init", "-q", tmp_path / "api"], check=True)
    assert verdicts(tmp_path / "api") == (["rq", "tqdm"], [])


@pytest.mark.parametrize(
    "files",
    [{"run.sh": "celery -A jobs worker\n"}, {"celery/jobs.py": "from celery import shared_task\n"}],
    ids=["command", "member-that-it-lacks"],
)
def test_a_folder_named_after_a_tool_does_not_replace_it(files, tmp_path):
    files = files | {"requirements.txt": "tqdm\ncelery\n", "celery/__init__.py": "", "main.py": "import celery\n"}
    assert verdicts(write_project(tmp_path, files)) == (["tqdm"], [])


@pytest.mark.parametrize(
    ("declared", "source", "unconfirmed"),
    [
        ("hydra-core hydra-colorlog", "import hydra", ["hydra-colorlog"]),
        ("webrtcvad setuptools", "import webrtcvad", ["setuptools"]),
        ("pretty-errors", "", ["pretty-errors"]),
        ("poetry poetry-dotenv-plugin", "import poetry", ["poetry-dotenv-plugin"]),
        ("flake8-bugbear", "import pkg_resources\npkg_resources.iter_entry_points('flake8.x')", ["flake8-bugbear"]),
        ("starlette uvicorn wsproto", "import starlette\nWebSocketRoute('/feed', feed)", ["uvicorn"]),
        ("sqlalchemy aiomysql cryptography", "import sqlalchemy", ["aiomysql", "cryptography"]),
        ("protobuf", "import orders_pb2", []),
        ("gymnasium ale-py", "import gymnasium", ["ale-py"]),
    ],
)
def test_plug_ins_and_backends_are_kept(declared, source, unconfirmed, tmp_path):
    write_project(tmp_path, {"requirements.txt": "\n".join(["tqdm", *declared.split()]), "main.py": source})
    assert verdicts(tmp_path) == (["tqdm"], unconfirmed)


@pytest.mark.parametrize(
    ("declared", "files", "phantom"),
    [
        ("mopidy mopidy-mpd", {"run.sh": "mopidy\n"}, []),
        ("flask flask-cors", {"run.sh": "flask run\n", "main.py": "import flask\n"}, ["flask-cors"]),
        ("flask cryptography", {"run.sh": "flask run --cert=adhoc\n"}, []),
        ("celery celery-redbeat", {"run.sh": "celery beat -S redbeat.Scheduler\n", "main.py": "import celery\n"}, []),
        ("jupyterlab", {"run.sh": "jupyter lab\n"}, []),
        ("humanize", {"site.wsgi": USES}, []),
        ("humanize", {"page.mako": "<%! import humanize %>\n"}, []),
        ("snakemake humanize", {"Snakefile": USES}, []),
    ],
)
def test_a_tool_keeps_its_plug_ins_and_what_its_files_import(declared, files, phantom, tmp_path):
    write_project(tmp_path, ALONE | {"requirements.txt": "\n".join(["tqdm", *declared.split()])} | files)
    assert verdicts(tmp_path)[0] == [*phantom, "tqdm"]


@pytest.mark.parametrize(
    ("folder", "is_inside"),
    [
        ("'lib'", True),
        ("os.path.dirname(__file__)", True),
        ("HERE", True),
        ("str(Path(__file__).resolve().parents[1])", True),
        ("str(Path(__file__).resolve().parents[2])", False),
        ("os.path.join(HERE, '..', '..')", False),
        ("'../lib'", False),
        ("'/opt/lib'", False),
        ("os.environ['LIB']", False),
        ("\n    folder\n", False),
    ],
)
def test_only_a_search_path_that_may_leave_the_tree_hides_a_phantom(folder, is_inside, tmp_path):
    source = f"HERE = os.path.dirname(__file__)\nsys.path.insert(0, {folder})\nimport shop_settings\n"
    write_project(tmp_path, ALONE | {"jobs/mail.py": source})
    assert verdicts(tmp_path)[0] == (["humanize", "tqdm"] if is_inside else [])


def test_a_list_that_two_projects_include_keeps_what_either_needs(tmp_path):
    including = {f"{folder}/requirements.txt": "-r ../requirements.txt\n" for folder in ("api", "web")}
    write_project(tmp_path, SERVICES | including | {"requirements.txt": "tqdm\nhumanize\n", "web/app.py": USES})
    assert verdicts(tmp_path) == (["tqdm"], ["humanize"])


def test_the_backend_of_a_development_tool_in_use_is_unconfirmed(tmp_path):
    files = {"requirements.txt": "tqdm\nlxml\n", "requirements-dev.txt": "beautifulsoup4\n", "main.py": ""}
    write_project(tmp_path, files | {"tests/test_page.py": "import bs4\n"})
    assert verdicts(tmp_path) == (["tqdm"], ["lxml"])


@pytest.mark.parametrize(
    ("record", "entry_points", "is_phantom"),
    [
        ("extra/__init__.py\nextra_hook.pth", "", False),
        ("sitecustomize.py", "", False),
        ("hostlib_plugins/extra.py", "", False),
        ("hostlib/contrib/extra/__init__.py", "", False),
        ("extra/__init__.py", "[hostlib.codecs]\nx = extra", False),
        ("extra/__init__.py", "[unheard_of_group]\nx = extra", False),
        ("extra/__init__.py", "[pytest11]\nx = extra\n[console_scripts]\nx = extra:main", True),
        ("company/extra/__init__.py\nextra-1-nspkg.pth", "", True),
    ],
)
def test_installed_metadata_shows_what_acts_without_an_import(record, entry_points, is_phantom, tmp_path):
    files = {"extra-1.dist-info/entry_points.txt": entry_points}
    for name, listed in (("python_hostlib", "hostlib/__init__.py"), ("extra", record)):
        files[f"{name}-1.dist-info/METADATA"] = f"Name: {name}\nVersion: 1\n"
        files[f"{name}-1.dist-info/RECORD"] = listed
    environment = write_project(tmp_path / "site-packages", files)
    root = write_project(tmp_path / "app", {"requirements.txt": "python-hostlib\nextra\n", "main.py": "import hostlib"})
    assert checked(root, "--env", environment)["phantom"] == (["extra"] if is_phantom else [])


def test_a_module_that_python_3_0_kept_as_a_stub_is_no_package_to_add(tmp_path):
    (finding,) = checked(write_project(tmp_path, {"requirements.txt": "", "main.py": "import md5\n"}))["findings"]
    assert "a module of Python 2" in finding["hint"]


def test_a_bundler_and_what_it_requires_are_not_phantom(tmp_path):
    frozen = ["altgraph", "macholib", "pefile", "pyinstaller", "pyinstaller-hooks-contrib", "pywin32-ctypes"]
    write_project(tmp_path, {"requirements.txt": "\n".join([*frozen, "tqdm"]), "main.py": ""})
    assert verdicts(tmp_path) == (["tqdm"], frozen)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("tests/test_model.py", "import pickle\npickle.load(file)\n"),
        ("tests/test_model.py", "import pickle\npickle.dump(1, a)\npickle.load(open('tests/old.pkl', 'rb'))\n"),
        ("scripts/score.py", "import joblib\njoblib.load(path)\n"),
        ("scripts/test_score.py", "import joblib\njoblib.load(path)\n"),
        ("benchmarks/score.py", "import pandas\npandas.read_pickle(path)\n"),
    ],
)
def test_a_test_or_script_that_loads_saved_objects_leaves_a_doubt(name, source, tmp_path):
    write_project(tmp_path, {"requirements.txt": "tqdm\nsortedcontainers\n", "main.py": "", name: source})
    assert verdicts(tmp_path) == (["tqdm"], ["sortedcontainers"])


def test_a_module_that_the_file_registers_is_its_own(tmp_path):
    source = "import sys\nsys.modules['wire_types'] = make()\nimport wire_types\n"
    assert checked(write_project(tmp_path, {"requirements.txt": "", "main.py": source}))["missing"] == []
