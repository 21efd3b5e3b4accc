"""The tables of knowledge about libraries, and the rules that the ecosystems share."""

import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

import pytest
import tomli

from depgap.static.java import table as java_table
from depgap.static.knowledge.plugins import PluginRow, find_host
from depgap.static.knowledge.selections import Selections
from depgap.static.knowledge.tables import Lookup, Names, Table, matches
from depgap.static.model.registry import descriptors

ROOT = Path(__file__).parents[2]
DECLARATION = re.compile(
    r'(?:(\w+) = )?(?:Names|Lookup|Records|Rows|Patterns|Selections)\(\s*"([\w/-]+)",\s*"([\w-]+)"'
)
SOURCES = {
    path: path.read_text(encoding="utf-8")
    for top in ("static", "tracer", "scripts")
    for path in sorted((ROOT / top).rglob("*.py"))
}
TABLES = {
    (path.relative_to(ROOT / "static").as_posix().replace("/data/", "/").removesuffix(".toml"), name): groups
    for path in sorted(ROOT.glob("static/*/data/**/*.toml"))
    for name, groups in tomli.loads(path.read_text(encoding="utf-8")).items()
}


def test_every_row_has_its_reason():
    unexplained = [key for key, groups in TABLES.items() for group in groups if not group.get("reason", "").strip()]
    assert TABLES
    assert unexplained == []


def test_every_table_is_read_by_some_rule():
    declared = [found for text in SOURCES.values() for found in DECLARATION.findall(text)]
    assert {(file, name) for _, file, name in declared} == TABLES.keys()
    code = "\n".join(SOURCES.values())
    assert [constant for constant, _, _ in declared if constant and code.count(constant) < 2] == []


def test_a_table_parsed_alone_is_what_its_whole_file_holds():
    assert {key: Table(*key).groups for key in TABLES} == TABLES


def test_every_row_fits_its_shape_and_no_key_is_repeated():
    tables = [each.backports for each in descriptors().values() if each.backports]
    for path, text in SOURCES.items():
        parts = path.relative_to(ROOT).with_suffix("").parts
        if parts[0] != "scripts" and DECLARATION.search(text):
            module = import_module(".".join(("depgap", *parts)))
            tables += [value for value in vars(module).values() if isinstance(value, Table)]
    for table in tables:
        rows = list(table)
        assert rows, table.name
        if isinstance(table, Mapping):
            assert len(rows) == sum(len(group) - 1 for group in table.groups), table.name
        elif isinstance(table, Names):
            assert all(group.keys() <= {"reason", "names", "includes"} for group in table.groups), table.name
        for row in rows:
            re.compile(getattr(row, "pattern", ""))


def test_every_artifact_that_a_row_names_by_its_id_has_a_row():
    for name, artifact in java_table.ARTIFACTS.items():
        assert all(
            ":" in other for other in (*java_table.coordinates(artifact.serves), *(java_table.requires(name) or ()))
        )
    assert {name for row in java_table.DRIVERS for name in row.packages} <= java_table.ARTIFACTS.keys()


def test_a_look_up_that_misses_parses_nothing():
    table = Lookup("node/packages", "brings")
    assert table.get("left-pad") is None
    assert "groups" not in vars(table)
    assert "qs" in table["express"]
    assert table.get("reason") is None


def test_names_include_other_tables():
    assert {"nodemon", "tsx", "babel-node"} <= Names("node/commands", "launchers")


@pytest.mark.parametrize(("name", "fits"), [("a", True), ("b-x", True), ("b-utils", False), ("ab", False)])
def test_a_later_glob_can_exclude(name, fits):
    assert matches(name, ["a", "b-*", "!b-utils"]) is fits


def test_a_plug_in_needs_its_host_in_use():
    rows = [PluginRow("by prefix", ("host-*",), ("host",)), PluginRow("starts itself", ("hook",))]
    assert find_host(rows, "host-x", {"host", "other"}) == ("host", "by prefix")
    assert find_host(rows, "host-x", {"other"}) is None
    assert find_host(rows, "hook", set()) == ("", "starts itself")


def test_evidence_is_read_both_ways():
    settings = Selections("node/selects", "setting")
    assert settings.packages("environment=jsdom", ["vitest"]) == ["jsdom"]
    assert settings.packages("environment=jsdom", ["eslint"]) == []
    assert [row.keys for row in settings.selecting({"jsdom"})] == [("environment=jsdom",)]
