import pytest

from depgap.static.errors import InputError
from depgap.static.toml_file import TomlFile

TEXT = """[project]
# "rich" was here
dependencies = [
    "rich-click",
    'rich',
    "colorama; os_name == \\"nt\\"",
]

[tool.poetry.dependencies]
zope = { version = "1", extras = ["rich"] }
"zope.interface" = "6"
rich.version = "13"
"""


@pytest.mark.parametrize(
    ("keys", "value", "line"),
    [
        (("project", "dependencies"), None, 3),
        (("project", "dependencies"), "rich", 5),
        (("project", "dependencies"), 'colorama; os_name == "nt"', 6),
        (("tool", "poetry", "dependencies", "zope.interface"), None, 11),
        (("tool", "poetry", "dependencies", "rich"), None, 12),
        (("tool", "poetry", "dependencies", "absent"), None, 9),
    ],
)
def test_a_key_or_a_string_is_found_on_its_line(keys, value, line):
    assert TomlFile("pyproject.toml", TEXT).locate(*keys, value=value).line == line


def test_a_number_too_long_to_convert_is_bad_input():
    with pytest.raises(InputError, match="too long"):
        TomlFile("pyproject.toml", "a = " + "9" * 5000)
