import pytest

from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.errors import InputError

TEXT = """[project]
# "rich" was here
dependencies = [
    "rich-click",  # and not "rich"
    'rich',
    "colorama; os_name == \\"nt\\"",
]

[tool.poetry.dependencies]
zope = { version = "1", extras = ["rich"] }
"zope.interface" = "6"
rich.version = "13"

[[tool.depgap.ignore]]
note = '''
[tool.poetry.dependencies]
'''
[[ tool.depgap.ignore ]]
since = 2024-05-01 07:30:00
[tool.depgap.ignore.why]
text = "]"
"""


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        (("project", "dependencies"), 3),
        (("project", "dependencies", "1"), 5),
        (("project", "dependencies", "2"), 6),
        (("tool", "poetry", "dependencies", "zope.interface"), 11),
        (("tool", "poetry", "dependencies", "rich"), 12),
        (("tool", "poetry", "dependencies", "absent"), 9),
        (("tool", "depgap", "ignore", "1", "why", "text"), 21),
    ],
)
def test_a_value_is_found_on_its_line_whatever_comments_and_strings_quote(keys, line):
    assert TomlFile("pyproject.toml", TEXT).locate(*keys).line == line


def test_a_number_too_long_to_convert_is_bad_input():
    with pytest.raises(InputError, match="too long"):
        TomlFile("pyproject.toml", "a = " + "9" * 5000)
