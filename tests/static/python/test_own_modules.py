"""Code that belongs to the project is never answered with a package."""

from cases import write_project
from in_process import checked


def findings(root, files):
    return checked(write_project(root, {"requirements.txt": "", **files}))["findings"]


def test_an_absent_module_with_a_usual_name_asks_for_its_files(tmp_path):
    (finding,) = findings(tmp_path, {"main.py": "from utils.images import resize\n"})
    assert finding["severity"] == "error"
    assert "add its files" in finding["hint"]


def test_files_that_were_attached_to_a_prompt_are_not_shipped(tmp_path):
    (finding,) = findings(tmp_path, {"main.py": "", "attached_assets/main.py": "import requests\n"})
    assert finding["severity"] == "warning"


def test_an_attached_file_that_the_program_imports_is_shipped(tmp_path):
    files = {"main.py": "from attached_assets import client\n", "attached_assets/client.py": "import requests\n"}
    assert [finding["severity"] for finding in findings(tmp_path, files)] == ["error"]
