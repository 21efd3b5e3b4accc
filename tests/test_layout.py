"""The rules of the source's layout that the import contracts in pyproject.toml cannot state."""

import ast
from collections import defaultdict

from cases import REPOSITORY

from depgap.static.python.scanner.trees import statements


def test_no_class_name_is_defined_twice():
    places = defaultdict(list)
    for top in ("static", "tracer"):
        for path in sorted((REPOSITORY / top).rglob("*.py")):
            for node in statements(ast.parse(path.read_text(encoding="utf-8")).body, into_functions=True):
                if isinstance(node, ast.ClassDef):
                    places[node.name].append(f"{path.relative_to(REPOSITORY)}:{node.lineno}")
    assert {name: found for name, found in places.items() if len(found) > 1} == {}


def test_every_module_of_tracer_lies_in_one_of_its_packages():
    assert [path.name for path in (REPOSITORY / "tracer").glob("*.py")] == ["__init__.py"]
