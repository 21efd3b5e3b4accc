"""The store's tables, and how a store of any earlier version is brought up to date.

A released step is never edited: a change is a new step at the end, with a frozen sample in tests/tracer/batch/stores/.
A new store is made by taking every step, so it cannot differ from a migrated one. Documents are never rewritten,
and a step that needs a new column can fill it from them.
"""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path

from depgap.static.model.errors import InputError

APPLICATION_ID = int.from_bytes(b"dgap", "big")

_FIRST = """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    started TEXT NOT NULL,
    depgap TEXT NOT NULL,
    static INTEGER NOT NULL
);
CREATE TABLE targets (
    run INTEGER NOT NULL REFERENCES runs,
    name TEXT NOT NULL,
    labels TEXT NOT NULL,
    terms TEXT NOT NULL,
    finished TEXT,
    folder TEXT NOT NULL DEFAULT '.',
    PRIMARY KEY (run, name)
) WITHOUT ROWID;
CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    schema INTEGER NOT NULL,
    zlib_json BLOB NOT NULL
);
CREATE TABLE results (
    run INTEGER NOT NULL,
    target TEXT NOT NULL,
    counted INTEGER NOT NULL,
    git_commit TEXT,
    document INTEGER REFERENCES documents,
    part TEXT NOT NULL,
    ecosystem TEXT NOT NULL,
    outcome TEXT NOT NULL,
    exit INTEGER NOT NULL,
    cause TEXT NOT NULL,
    seconds REAL NOT NULL,
    source TEXT NOT NULL,
    facts TEXT NOT NULL,
    versions BLOB,
    FOREIGN KEY (run, target) REFERENCES targets
);
CREATE INDEX results_by_run ON results (run, target, counted, outcome)
"""


def _create(database: sqlite3.Connection) -> None:
    for statement in _FIRST.split(";"):  # not `executescript`, which would end the transaction
        database.execute(statement)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def _add_projects(database: sqlite3.Connection) -> None:
    """Version 1 knew a project by its name and folder alone. The next batch that audits it adds where it lies."""
    database.execute("CREATE TABLE projects (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, place TEXT NOT NULL)")
    latest = database.execute("SELECT name, folder, max(run) AS last FROM targets GROUP BY name ORDER BY last")
    rows = [(name, json.dumps({"folder": folder})) for name, folder, _ in latest]
    database.executemany("INSERT INTO projects (name, place) VALUES (?, ?)", rows)


# The step at index N takes version N to N + 1.
STEPS: list[Callable[[sqlite3.Connection], None]] = [_create, _add_projects]


def version_of(database: sqlite3.Connection, path: Path) -> int:
    """0 for an empty file. Refuses what is not a store, or is a later release's."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION_ID and (application or version or tables):
        raise InputError(f"{path} is a database, but not a depgap store", "Give --store another file.")
    if version > len(STEPS):
        raise InputError(
            f"{path} is a version {version} store, and this depgap reads up to version {len(STEPS)}",
            "Upgrade depgap. The store has not been changed.",
        )
    return int(version)


def migrate(database: sqlite3.Connection, path: Path) -> None:
    """All steps or none."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        for step in STEPS[version_of(database, path) :]:  # asked under the lock: another process may have done it
            step(database)
        database.execute(f"PRAGMA user_version = {len(STEPS)}")
