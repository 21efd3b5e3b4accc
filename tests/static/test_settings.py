"""What settings and ignore comments say, and how wrong ones are refused."""

import pytest
from cases import write_project

from depgap.static.discover import discover
from depgap.static.ignore_comments import ignores_in
from depgap.static.model.errors import InputError
from depgap.static.model.project import Ignore
from depgap.static.model.records import Location


def test_a_nested_project_inherits_rules_but_not_the_command(tmp_path):
    files = dict.fromkeys(["requirements.txt", "a.py", "api/requirements.txt", "api/a.py", "api/old/b.py"], "")
    files["depgap.toml"] = "command = \"python a.py 'one word'\"\ngate = 2\nignore = [\n  'PyYAML',\n]\n"
    files["api/depgap.toml"] = 'exclude = ["old"]\nignore = [{ code = "dg101", path = "*.py" }]\n'
    root, api = discover(write_project(tmp_path, files))
    assert root.settings.command == ("python", "a.py", "one word")
    assert (api.settings.command, api.settings.gate) == ((), 2)
    assert api.settings.ignores == (
        Ignore(Location("depgap.toml", 4), package="pyyaml"),
        Ignore(Location("api/depgap.toml", 2), code="DG101", path="api/*.py"),
    )
    assert "api/old/b.py" not in api.files
    assert "api/old/b.py" in api.tree.files


def test_an_excluded_folder_holds_no_project(tmp_path):
    files = {"requirements.txt": "", "a.py": "", "old/pyproject.toml": "[project", "depgap.toml": 'exclude = ["old"]'}
    assert [project.path for project in discover(write_project(tmp_path, files))] == ["."]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("exit_status = 1", "Did you mean `exit-status`"),
        ("network = true", "command line"),
        ("gate = true", "whole number"),
        ("strict = 'yes'", "true or false"),
        ("exclude = [1]", "array of strings"),
        ("ignore = ['DG999']", "unknown finding code"),
        ("ignore = [{ pakage = 'six' }]", "Did you mean `package`"),
        ("ignore = [{ reason = 'noisy' }]", "silence everything"),
        ('command = "python \'a"', "quotes"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_line(tmp_path, line, said):
    write_project(tmp_path, {"requirements.txt": "", "pyproject.toml": f"[tool.depgap]\n\n{line}\n"})
    with pytest.raises(InputError, match=r"pyproject\.toml:3") as refusal:
        discover(tmp_path)
    assert said in f"{refusal.value.message} {refusal.value.remedy}"


def test_settings_in_two_files_are_refused(tmp_path):
    write_project(tmp_path, {"requirements.txt": "", "pyproject.toml": "[tool.depgap]\n", "depgap.toml": ""})
    with pytest.raises(InputError, match="both"):
        discover(tmp_path)


def test_comments_in_any_language():
    text = "a // depgap: ignore[DG101, Left, right]\n# depgap: ignore\nb # depgap: ignored\n"
    assert [(one.package, one.code, one.line) for one in ignores_in("f", text, str.lower)] == [
        ("left", "DG101", 1),
        ("right", "DG101", 1),
        (None, None, 3),
    ]
