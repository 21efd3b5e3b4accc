"""What is read from an installed environment."""

import pytest
from cases import write_project

from depgap.static.model.errors import InputError
from depgap.static.model.records import Package, Requirement
from depgap.static.python.environment import file_owners, read_environment
from depgap.static.python.providers import provider_of

SITE = "lib/python3.12/site-packages"


def install(root, name, files, headers="", entry_points=""):
    folder = f"{SITE}/{name}-1.0.dist-info"
    metadata = f"Name: {name}\nVersion: 1.0\n{headers}\nRequires-Dist: only-in-the-description\n"
    record = "".join(f"{file},,\n" for file in [*files, f"{name}-1.0.dist-info/RECORD"])
    texts = {"METADATA": metadata, "RECORD": record, "entry_points.txt": entry_points}
    write_project(root, {f"{folder}/{file}": text for file, text in texts.items()})


def test_a_wheel(tmp_path):
    headers = (
        "Requires-Dist: Click[fast] (>=8)\n"
        "Requires-Dist: colorama; os_name == 'nt'\n"
        "Requires-Dist: pytz (>dev)\n"
        "Requires-Dist: lxml; python_version > '3' and extra == 'XML'\n"
        'Requires-Dist: pytest; extra == "test"\n'
    )
    files = [
        "acme/__init__.py",
        "acme/sub/a.py",
        "_acme.cpython-312-x86_64-linux-gnu.so",
        "tests/a/../b",
        "../../../bin/go",
    ]
    install(tmp_path, "Acme_Kit", files, headers, "[console_scripts]\nacme = acme:main\n[pytest11]\nacme = acme\n")
    assert read_environment(tmp_path) == (
        Package(
            "acme-kit",
            "installed",
            "1.0",
            modules=("_acme", "acme"),
            requires=(Requirement("click", ("fast",)), Requirement("colorama"), Requirement("pytz")),
            extras={"test": (Requirement("pytest"),), "xml": (Requirement("lxml"),)},
            backends=("lxml",),
            serves=("pytest",),
            commands=("acme", "go"),
            entry_point_groups=("pytest11",),
            markers={"colorama": '(os_name == "nt")'},
        ),
    )
    assert read_environment(tmp_path / SITE) == read_environment(tmp_path)
    owners = file_owners(tmp_path)
    assert owners["bin/go"] == owners[f"{SITE}/acme/sub/a.py"] == "acme-kit"


@pytest.mark.parametrize(
    ("files", "modules"),
    [
        (["acme/db/__init__.py", "acme/db/rows.py", "acme/util.py"], ("acme.db", "acme.util")),
        (["google/__init__.py", "google/acme/__init__.py"], ("google.acme",)),
        (["acme.py", "__pycache__/acme.cpython-312.pyc", "tests/__init__.py"], ("acme",)),
        (["acme-stubs/__init__.pyi"], ()),
        ([], ()),
        (["__editable__.acme.pth", "__editable___acme_finder.py"], None),
    ],
)
def test_modules(tmp_path, files, modules):
    install(tmp_path, "acme", files)
    assert read_environment(tmp_path)[0].modules == modules


def test_an_egg(tmp_path):
    texts = {
        "PKG-INFO": "Name: old\n",
        "top_level.txt": "ancient\n",
        "requires.txt": "six\n\n[xml:os_name=='nt']\nlxml\n",
    }
    write_project(tmp_path, {f"old.egg-info/{file}": text for file, text in texts.items()})
    (package,) = read_environment(tmp_path)
    assert (package.modules, package.requires, package.backends) == (("ancient",), (Requirement("six"),), ("lxml",))


def test_a_link_out_of_the_environment_is_not_read(tmp_path):
    install(tmp_path / "other", "acme", [])
    (tmp_path / "env" / SITE).mkdir(parents=True)
    (tmp_path / "env" / SITE / "acme-1.0.dist-info").symlink_to(tmp_path / "other" / SITE / "acme-1.0.dist-info")
    assert read_environment(tmp_path / "env") == ()


def test_a_folder_that_is_no_environment(tmp_path):
    with pytest.raises(InputError, match="holds no Python environment"):
        read_environment(tmp_path)


def test_an_installed_provider_beats_the_table_and_a_guess_is_labelled():
    fork = Package("yaml-fork", "installed", modules=("yaml",))
    assert provider_of("yaml.loader") == ("pyyaml", False)
    assert provider_of("yaml.loader", [fork]) == ("yaml-fork", False)
    assert provider_of("acme_in_house_kit.rows") == ("acme-in-house-kit", True)
