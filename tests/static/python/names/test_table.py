import re
from pathlib import Path

import pytest

from depgap.static.model.records import Requirement
from depgap.static.python.names.table import is_namespace, is_well_known, lookup, providers
from depgap.static.python.providers import may_be_installed, provider_of


def popular():
    for word in re.sub("#.*", "", Path(__file__).with_name("popular.txt").read_text()).split():
        module, _, name = word.partition("=")
        yield module, name or re.sub("[._]", "-", module).lower()


def required(name):
    return {need.name for need in lookup(name).requires}


def test_popular_modules_get_their_usual_provider():
    assert {module: providers(module) for module, name in popular() if providers(module)[:1] != (name,)} == {}


def test_popular_distributions_list_their_modules():
    def provides(name, module):
        return any(module == own or module.startswith((f"{own}.", f"{own}_v")) for own in lookup(name).modules or ())

    assert [(name, module) for module, name in popular() if not provides(name, module)] == []


@pytest.mark.parametrize(
    "module", ["google", "google.cloud", "google.cloud.no_such_api", "tests", "utils", "src.main", "", "not_on_pypi_9z"]
)
def test_no_provider(module):
    assert providers(module) == ()


def test_namespaces():
    assert all(map(is_namespace, ["google", "google.cloud", "azure.storage", "jaraco", "zope", "ruamel", "backports"]))
    assert not any(map(is_namespace, ["google.protobuf", "django", "flask", "airflow", "langgraph"]))


def test_a_namespace_member_claims_only_its_own_part():
    assert lookup("jaraco-functools").modules == ("jaraco.functools",)


def test_look_alikes_and_obscure_names_are_not_well_known():
    assert all(map(is_well_known, ["requests", "pillow", "opencv-python", "python-dotenv", "langchain"]))
    assert not any(map(is_well_known, ["sklearn", "jwt", "fitz", "serial", "abhirpdf", "not-on-pypi-9z"]))


@pytest.mark.parametrize("module", ["pandas_datareader", "jnius", "webapp2", "ggplot", "mayavi", "cms", "south"])
def test_a_less_used_package_that_is_on_record_may_be_installed(module):
    name, guessed = provider_of(module)
    assert may_be_installed(name, guessed)
    assert not is_well_known(name)  # so a local module of that name still wins, and no look-alike is warned of


@pytest.mark.parametrize(
    ("module", "provider"),
    [
        ("memcache", "python-memcached"),
        ("pandas_ta", "pandas-ta"),
        ("paste.deploy", "pastedeploy"),
        ("imdb", "cinemagoer"),
        ("rest_framework_jwt", "drf-jwt"),
        ("webapp2_extras.sessions", "webapp2"),
        ("facebook", "facebook-sdk"),
        ("web", "web-py"),
        ("Quandl", "quandl"),
        ("google.appengine.ext.ndb", "appengine-python-standard"),
        ("bpy.props", "bpy"),
        ("haystack.query", "django-haystack"),
        ("chatterbot", "chatterbot"),
        ("tornadoredis", "tornado-redis"),
        ("skfuzzy.control", "scikit-fuzzy"),
    ],
)
def test_a_module_leads_to_the_ranked_project_that_is_meant(module, provider):
    name, guessed = provider_of(module)
    assert (name, may_be_installed(name, guessed)) == (provider, True)


@pytest.mark.parametrize(
    "modules",
    [
        "maya sublime pymel idaapi",
        "canvas clipboard auth Image scene",
        "social runtime",
        "apt bcc",
        "sklearn_x9 Tkinter",
        "knittingpattern pycrypt",
        "celery_utils featureflags password_generator",
    ],
    ids=[
        "of a host",
        "a common word",
        "under another name",
        "only Debian's",
        "not on record",
        "ranked for one year",
        "made of words",
    ],
)
def test_a_module_that_is_likelier_someone_elses_is_not_installed(modules):
    assert [module for module in modules.split() if may_be_installed(*provider_of(module))] == []


def test_an_obscure_distribution_still_has_modules():
    assert lookup("abc-instagram").modules == ("abc_instagram",)
    assert lookup("abc-instagram").requires is None


@pytest.mark.parametrize("name", ["not-on-pypi-9z", "", ":PIL", "#namespaces", "é"])
def test_unknown(name):
    assert lookup(name) is None


def test_metapackage():
    assert (lookup("bs4").modules, required("bs4")) == ((), {"beautifulsoup4"})


def test_requirements_of_other_platforms_and_versions_count():
    assert "colorama" in required("click")
    assert "exceptiongroup" in required("anyio")
    assert "importlib-metadata" in required("flask")


def test_requirements_that_only_debian_has_do_not():
    assert lookup("six").requires == ()
    assert "six" not in required("urllib3")
    assert "uvicorn" not in required("fastapi")


def test_extras():
    assert Requirement("uvicorn", ("standard",)) in lookup("fastapi").extras["standard"]
    assert Requirement("bcrypt") in lookup("passlib").extras["bcrypt"]


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        ("beautifulsoup4", "lxml"),
        ("fastapi", "uvicorn"),
        ("fastapi", "python-multipart"),
        ("flask", "gunicorn"),
        ("django", "psycopg2-binary"),
        ("pandas", "openpyxl"),
        ("sqlalchemy", "asyncpg"),
    ],
)
def test_backends(name, backend):
    assert backend in lookup(name).backends


def test_development_tools_are_never_backends():
    backends = {backend for _, name in popular() for backend in lookup(name).backends}
    assert backends.isdisjoint({"pytest", "mypy", "black", "sphinx", "coverage", "setuptools", "six"})


@pytest.mark.parametrize(
    ("name", "subject"),
    [("types-pyyaml", "pyyaml"), ("pandas-stubs", "pandas"), ("pytest-cov", "pytest"), ("flake8-bugbear", "flake8")],
)
def test_serves(name, subject):
    assert subject in lookup(name).serves


def test_commands():
    assert "django-admin" in lookup("django").commands
    assert "pygmentize" in lookup("pygments").commands
