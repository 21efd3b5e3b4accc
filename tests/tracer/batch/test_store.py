"""What users stored must open, whole, in every later release."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from batch.helpers import document, outcomes_of, record, summary_of
from in_process import call

from depgap.static.model.errors import InputError
from depgap.tracer.batch import schema
from depgap.tracer.batch.results import unaudited
from depgap.tracer.batch.store import open_store
from depgap.tracer.batch.targets import AuditOptions, Target
from depgap.tracer.report.formats import FORMATS


def sql(store, script):
    with closing(sqlite3.connect(store)) as database:
        database.executescript(script)


@pytest.mark.parametrize("version", range(1, len(schema.STEPS) + 1))
def test_a_store_of_each_version_opens_whole_and_takes_a_new_run(store, version):
    sql(store, (Path(__file__).parent / f"stores/{version}.sql").read_text())
    for name in ("text", "json", "csv", "markdown", "html"):
        code, report, errors = call("report", "--store", store, "--format", name)
        assert (code, "missing pyyaml" in report) == (0, True), errors
    for name in FORMATS:
        assert call("report", "--store", store, "--format", name)[0] == 0
    (change,) = summary_of(store).changes
    assert (change.project, change.kind, change.new_problems[-1]) == ("app", "broken", "missing pyyaml")
    with open_store(store) as opened:
        ((row, stored),) = opened.documents(opened.run(1))
    assert (row.labels, stored["layers"]["installed"][0]["name"]) == ({"trial": "1"}, "six")

    record(store, {"app": document()})
    assert summary_of(store).changes[0].kind == "mended"


def test_reading_migrates_a_copy_and_writing_migrates_the_file(store, monkeypatch):
    record(store, {"a": document()})
    before = store.read_bytes()
    monkeypatch.setattr(schema, "STEPS", [*schema.STEPS, lambda db: db.execute("ALTER TABLE runs ADD note")])
    with open_store(store) as opened:
        assert opened.database.execute("SELECT note FROM runs").fetchall() == [(None,)]
    assert store.read_bytes() == before
    record(store, {"a": document()})

    monkeypatch.undo()
    before = store.read_bytes()
    with pytest.raises(InputError, match="this depgap reads up to version"):
        record(store, {"a": document()})
    assert store.read_bytes() == before


def test_a_migration_that_fails_changes_nothing(store, monkeypatch):
    record(store, {"a": document()})
    steps = [lambda db: db.execute("DROP TABLE results"), lambda db: db.execute("nonsense")]
    monkeypatch.setattr(schema, "STEPS", [*schema.STEPS, *steps])
    with pytest.raises(InputError):
        record(store, {})
    monkeypatch.undo()
    assert outcomes_of(store) == [("a", "ok")]


@pytest.mark.parametrize(
    "make", [lambda path: sql(path, "CREATE TABLE mine (a)"), lambda path: path.write_text("a" * 200)]
)
def test_somebody_elses_file_is_left_alone(store, make):
    make(store)
    before = store.read_bytes()
    with pytest.raises(InputError, match="store"):
        record(store, {})
    assert store.read_bytes() == before


def test_a_target_takes_only_its_first_result(store):
    record(store, {"a": document()})
    with open_store(store, write=True) as opened:
        opened.add(opened.run(), "a", [unaudited("incomplete", "a second batch resumed the same run")])
    assert outcomes_of(store) == [("a", "ok")]


def test_new_targets_start_first_and_then_those_that_took_longest(store):
    targets = [Target(name, Path(), AuditOptions(), {}) for name in ("quick", "slow", "new")]
    result = unaudited("incomplete", "")
    with open_store(store, write=True) as opened:
        for static, seconds in ((False, {"quick": 1, "slow": 90}), (True, {"quick": 2, "slow": 1})):
            run = opened.begin(targets[:2], "1", static)
            for name in seconds:
                opened.add(run, name, [replace(result, row=replace(result.row, seconds=seconds[name]))])
        ordered = opened.longest_first(opened.begin(targets, "1", static=False), targets)
    assert [target.name for target in ordered] == ["new", "slow", "quick"]
