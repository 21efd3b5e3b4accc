"""What a library leaves to its users, and which code may rely on what an extra brings in."""

import pytest
from cases import write_project
from in_process import checked

RAISES = "try:\n  import redis\nexcept ImportError:\n  raise ImportError('install redis')\n"
LAZY = "def save():\n  import redis\n"
FOR_TESTS = '[dependency-groups]\ntest = ["redis"]\n'
WEB = 'optional-dependencies.web = ["flask"]\n'
NOTE, WARNING = ["DG105 note redis"], ["DG101 warning redis"]


def findings(tmp_path, files, more="", name="kiln"):
    manifest = f'''[build-system]
requires = ["setuptools"]
[project]
name = "{name}"
version = "1"
classifiers = ["Programming Language :: Python"]
{more}'''
    package = {"kiln/__init__.py": "from . import heat", "kiln/heat.py": "HOT = 1", "kiln/clay.py": "WET = 1"}
    report = checked(write_project(tmp_path, {"pyproject.toml": manifest} | package | files))
    assert report["missing"] == sorted(one["package"] for one in report["findings"] if one["kind"] == "missing")
    return [f"{one['code']} {one['severity']} {one['package']}" for one in report["findings"]]


@pytest.mark.parametrize(
    ("files", "more"),
    [
        ({"kiln/cache.py": RAISES}, ""),
        ({"kiln/cache.py": RAISES, "kiln/__init__.py": "", "README.md": "Optional: redis"}, ""),
        ({"kiln/redis_store.py": RAISES, "kiln/__init__.py": ""}, ""),
        ({"kiln/redis_store.py": "import redis"}, ""),
        ({"kiln/contrib/__init__.py": "", "kiln/contrib/cache.py": "import redis"}, ""),
        ({"kiln/heat.py": LAZY}, FOR_TESTS),
        ({"kiln/cache.py": "class RedisStore:\n  def save(self):\n    import redis"}, ""),
        ({"kiln/heat.py": LAZY, "README.md": "Optional: redis"}, ""),
        ({"kiln/cache.py": RAISES, "kiln/heat.py": "import typing\nif typing.TYPE_CHECKING:\n  import redis"}, ""),
    ],
)
def test_an_integration_is_a_note(files, more, tmp_path):
    assert findings(tmp_path, files, more) == NOTE


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"kiln/cache.py": "import redis"}, WARNING),
        ({"kiln/heat.py": RAISES}, WARNING),
        ({"kiln/cache.py": LAZY}, WARNING),
        ({"kiln/cache.py": RAISES, "kiln/__init__.py": ""}, WARNING),
        ({"kiln/cache.py": RAISES, "README.md": "    from kiln.cache import save"}, WARNING),
        ({"kiln/cache.py": RAISES, "kiln/clay.py": "import redis"}, WARNING),
        ({"kiln/redis_store.py": "import redis", "kiln/clay.py": "from . import redis_store"}, WARNING),
        ({"kiln/redis_store.py": "import redis", "kiln/heat.py": "def fire():\n  from . import redis_store"}, WARNING),
        ({"kiln/heat.py": LAZY}, ["DG101 error redis"]),
    ],
)
def test_a_package_stays_missing_without_a_sign_at_every_place(files, expected, tmp_path):
    assert findings(tmp_path, files) == expected


def test_a_package_that_only_the_metadata_lacks_is_not_optional(tmp_path):
    files = {"kiln/heat.py": "import click\n" + LAZY, "requirements.txt": "click\nredis\n"}
    assert "DG103 warning redis" in findings(tmp_path, files, 'dependencies = ["click"]')


@pytest.mark.parametrize(("folder", "expected"), [("server", ["DG103 warning redis"]), ("kiln/plugins", [])])
def test_a_list_beside_the_package_gives_its_users_nothing(folder, expected, tmp_path):
    files = {"kiln/cache.py": "import click, redis", f"{folder}/requirements.txt": "redis"}
    assert findings(tmp_path, files, 'dependencies = ["click"]') == expected


@pytest.mark.parametrize(("needed", "expected"), [("acme_kit", NOTE), ("flask", WARNING)])
def test_a_command_that_needs_an_extra_puts_nothing_in_the_core(needed, expected, tmp_path):
    more = f'optional-dependencies.panel = ["{needed}"]\nscripts.kiln-panel = "kiln.panel:main"'
    assert findings(tmp_path, {"kiln/panel.py": f"import {needed}, redis"}, more) == expected


def test_an_application_has_no_integrations(tmp_path):
    files = {"requirements.txt": "", "main.py": "", "cache.py": RAISES}
    assert checked(write_project(tmp_path, files))["missing"] == ["redis"]


@pytest.mark.parametrize("code", ["DG101", "DG105"])
def test_an_ignore_may_name_either_code(code, tmp_path):
    assert findings(tmp_path, {"kiln/redis_store.py": f"import redis  # depgap: ignore[{code}]"}) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"kiln/views.py": "import flask, jinja2"}, []),
        ({"kiln/web_pages.py": "import jinja2"}, []),
        ({"kiln/views.py": "import flask\nfrom . import pages", "kiln/pages.py": "import jinja2"}, []),
        ({"kiln/views.py": "import flask", "kiln/clay.py": "import jinja2"}, ["DG101 warning jinja2"]),
    ],
)
def test_only_the_feature_of_an_extra_may_rely_on_what_it_brings(files, expected, tmp_path):
    assert findings(tmp_path, files, WEB) == expected


def test_the_core_is_found_under_a_part_of_the_name(tmp_path):
    assert findings(tmp_path, {"kiln/heat.py": "import flask"}, WEB, "python-kiln") == ["DG101 error flask"]


def test_users_of_a_library_do_not_get_its_pixi_environment(tmp_path):
    more = 'dependencies = ["click"]\n[tool.pixi.workspace]\nchannels = []\n[tool.pixi.dependencies]\nattrs = "*"'
    assert findings(tmp_path, {"kiln/heat.py": "import attrs, click"}, more) == ["DG101 error attrs"]


def test_type_checkers_bring_their_own_typing_extensions(tmp_path):
    source = "import typing\nif typing.TYPE_CHECKING:\n  from typing_extensions import Self\n  import redis"
    assert findings(tmp_path, {"kiln/heat.py": source}) == WARNING
