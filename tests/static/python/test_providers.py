"""Which distribution is named for an undeclared module."""

import pytest
from cases import write_project
from in_process import checked


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import django, kronos", ["django", "django-kronos"]),
        ("import django, haystack", ["django", "django-haystack"]),
        ("import django, dotenv", ["django", "python-dotenv"]),
        ("import django, account", ["django", "django-user-accounts"]),
        ("from zipstream import ZipStream", ["zipstream-ng"]),
        ("from build.util import project_wheel_metadata", ["build"]),
        ("import newsplease, adafruit_ssd1306", ["adafruit-circuitpython-ssd1306", "news-please"]),
        ("import haystack", ["haystack-ai"]),
        ("import lxml.html\ndef links(page):\n  return page.cssselect('a')", ["cssselect", "lxml"]),
    ],
)
def test_the_provider_fits_the_rest_of_the_code(source, expected, tmp_path):
    assert checked(write_project(tmp_path, {"requirements.txt": "", "main.py": source}))["missing"] == expected


def test_a_member_of_a_namespace_does_not_have_its_siblings(tmp_path):
    files = {
        "setup.py": "from setuptools import setup\nsetup(name='jaraco.kiln', packages=['jaraco', 'jaraco.kiln'])",
        "jaraco/__init__.py": "__path__ = __import__('pkgutil').extend_path(__path__, __name__)",
        "jaraco/kiln/__init__.py": "import jaraco.functools\nimport jaraco.kiln.heat",
        "jaraco/kiln/heat.py": "",
    }
    assert checked(write_project(tmp_path, files))["missing"] == ["jaraco-functools"]


@pytest.mark.parametrize(("listed", "expected"), [("namespace_packages=['acme']", []), ("", ["setuptools"])])
def test_the_start_of_a_listed_namespace_is_not_installed(listed, expected, tmp_path):
    files = {
        "setup.py": f"from setuptools import setup\nsetup(name='acme.kiln', packages=['acme', 'acme.kiln'], {listed})",
        "acme/__init__.py": "__import__('pkg_resources').declare_namespace(__name__)",
        "acme/kiln/__init__.py": "",
    }
    assert checked(write_project(tmp_path, files))["missing"] == expected
