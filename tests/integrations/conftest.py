import pytest
from cases import clone_work_tree, write_project


@pytest.fixture
def shop(tmp_path):
    """One package is missing and one is phantom."""
    return write_project(tmp_path / "shop", {"requirements.txt": "tabulate\n", "main.py": "import idna\n"})


@pytest.fixture
def checkout(tmp_path):
    return clone_work_tree(tmp_path / "checkout")
