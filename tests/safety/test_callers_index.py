"""The caller's own Python index is honoured in every form, and a private name is asked of no other."""

import hashlib
import os

import pytest
from cases import write_project
from safety.registry import PASSWORD, USER, Registry, buildable, wheel

from depgap.tracer.ecosystems.python.host_index import callers_registries, host_index

PRIVATE = wheel("ledger", {"ledger.py": ""})
APP = {"requirements.txt": "ledger\nshared\n", "main.py": "import ledger, shared\n"}
OURS, THEIRS = "https://ours.example/simple", "https://theirs.example/simple"


@pytest.fixture
def configure(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_", "PDM_", "PIPENV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)

    def apply(variables, files=()):
        write_project(tmp_path, dict(files))
        places = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS"), str(tmp_path))
        for name, value in {**places, **variables}.items():
            monkeypatch.setenv(name, value)
        return host_index()

    return apply


@pytest.mark.parametrize(
    ("variables", "files", "expected"),
    [
        ({"UV_INDEX": f"corp={OURS} {THEIRS}"}, {}, (None, (OURS, THEIRS), True)),
        ({"UV_DEFAULT_INDEX": f"corp={OURS}"}, {}, (OURS, (), False)),
        ({"UV_INDEX": OURS, "UV_INDEX_STRATEGY": "unsafe-best-match"}, {}, (None, (OURS,), False)),
        ({"UV_INDEX": OURS, "PIP_EXTRA_INDEX_URL": THEIRS}, {}, (None, (OURS, THEIRS), True)),
        ({"PIP_EXTRA_INDEX_URL": THEIRS}, {}, (None, (THEIRS,), False)),
        ({}, {"uv/uv.toml": f'[pip]\nindex-url = "{OURS}"\nextra-index-url = ["{THEIRS}"]'}, (OURS, (THEIRS,), True)),
        ({}, {"uv/uv.toml": f'[[index]]\nurl = "{OURS}"\nexplicit = true'}, (None, (), False)),
        ({"UV_CONFIG_FILE": "own.toml"}, {"own.toml": f'[[index]]\nurl = "{OURS}"'}, (None, (OURS,), True)),
        ({"UV_NO_CONFIG": "1"}, {"uv/uv.toml": f'index-url = "{OURS}"'}, (None, (), False)),
        ({"UV_INDEX_URL": OURS}, {"pip/pip.conf": f"[global]\nindex-url = {THEIRS}"}, (OURS, (), False)),
        ({}, {"pdm/config.toml": f'[pypi]\nurl = "{OURS}"\n[pypi.b]\nurl = "{THEIRS}"'}, (OURS, (THEIRS,), False)),
    ],
)
def test_each_form_is_read(configure, variables, files, expected):
    index = configure(variables, files)
    assert (index.url, index.extra_urls, index.in_order) == expected


def test_a_named_indexs_login_reaches_only_the_fetch_step(configure):
    login = {"UV_INDEX_MY_CORP_USERNAME": "me", "UV_INDEX_MY_CORP_PASSWORD": "p@ss"}
    index = configure({"UV_INDEX": f"my-corp={OURS}", **login})
    assert index.environment(with_credentials=True)["UV_EXTRA_INDEX_URL"] == OURS.replace("//", "//me:p%40ss@")
    assert index.environment(with_credentials=False)["UV_EXTRA_INDEX_URL"] == OURS
    assert "p%40ss" in callers_registries()[0][0]


def test_a_build_gets_only_the_packages_of_a_folder_of_links(configure, tmp_path):
    index = configure({"PIP_FIND_LINKS": "wheels"}, {"wheels/a-1-py3-none-any.whl": "", "wheels/.netrc": "secret"})
    (copy := tmp_path / "copy").mkdir()
    (mount,) = index.folders_for_build(lambda _: copy)
    assert os.listdir(mount.source) == ["a-1-py3-none-any.whl"]
    assert index.environment(with_credentials=False)["PIP_FIND_LINKS"] == f"file://{mount.target}/"


@pytest.fixture
def private(bench, registry):
    """`registry` plays the public index, which has a namesake of the private package."""
    registry.publish(wheel("shared", {"shared.py": ""}), wheel("ledger", {"ledger.py": "raise SystemExit(9)"}))
    with Registry() as server:
        server.publish(PRIVATE)
        login = {"UV_INDEX_CORP_USERNAME": USER, "UV_INDEX_CORP_PASSWORD": PASSWORD}
        bench.environment |= {"UV_INDEX": f"corp={server.url}", **login}
        yield server
    assert not [path for path in registry.asked if "ledger" in path]


@pytest.mark.room
@pytest.mark.usefixtures("private")
def test_a_private_name_stays_private_through_a_build_and_a_failure(bench):
    package = buildable("app", "", ["ledger", "shared"]) | {"main.py": APP["main.py"]}
    assert bench.audit(package, "--", "python", "main.py").run["cause"] == ""
    assert bench.audit(APP | {"requirements.txt": "ledger==2\n"}).verdict == (1, "install-failed")


@pytest.mark.room
def test_a_lock_takes_each_package_from_its_own_index_and_its_environment_is_kept_while_it_is_sound(
    bench, registry, private
):
    def entry(name, index, archive):
        digest = hashlib.sha256(archive[1]).hexdigest()
        file = f'{{ url = "{private.origin}/files/{archive[0]}", hash = "sha256:{digest}" }}'
        return (
            f'[[package]]\nname = "{name}"\nversion = "1.0"\nsource = {{ registry = "{index}" }}\nwheels = [{file}]\n'
        )

    shared = next((name, data) for name, data in registry.files.items() if name.startswith("shared"))
    names = '[{ name = "ledger" }, { name = "shared" }]'
    lock = 'version = 1\nrequires-python = ">=3.10"\n'
    lock += '[[package]]\nname = "app"\nversion = "1"\nsource = { virtual = "." }\n'
    lock += f"dependencies = {names}\n[package.metadata]\nrequires-dist = {names}\n"
    lock += entry("ledger", private.url, PRIVATE) + entry("shared", "https://pypi.org/simple", shared)
    manifest = (
        '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["ledger", "shared"]\n'
    )
    project = bench.project({"pyproject.toml": manifest, "uv.lock": lock, "main.py": APP["main.py"]})
    assert bench.audit(project).verdict == (0, "ok")
    asked = len(registry.asked) + len(private.asked)
    again = bench.audit(project)
    assert (again.verdict, sorted(again.run["seconds"])) == ((0, "ok"), ["run"])
    assert len(registry.asked) + len(private.asked) == asked

    for file in bench.cache.glob("entries/python-environments/*/lib/*/site-packages/shared.py"):
        file.write_text("raise SystemExit(8)")
    assert bench.audit(project).verdict == (0, "ok")

    for done in bench.cache.glob("entries/served-locks/*.done"):  # as on the next night
        done.unlink()
    private.fault = "5xx"
    bench.audit(project).assert_undecided("out of reach")


@pytest.mark.room
def test_a_folder_of_wheels_serves_without_an_index(bench, registry, tmp_path):
    (folder := tmp_path / "wheels").mkdir()
    (folder / PRIVATE[0]).write_bytes(PRIVATE[1])
    bench.environment |= {"PIP_FIND_LINKS": str(folder), "PIP_NO_INDEX": "1"}
    assert bench.audit({"requirements.txt": "ledger\n", "main.py": "import ledger\n"}).verdict == (0, "ok")
    assert not registry.asked
