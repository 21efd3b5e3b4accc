"""The SQLite store: runs, the targets that each set out to audit, and their results."""

import json
import math
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from depgap.static.model.errors import DepgapError, InputError
from depgap.tracer.batch import schema
from depgap.tracer.batch.identity import names_of
from depgap.tracer.batch.places import Place, place_of
from depgap.tracer.batch.results import INCONCLUSIVE, Result, ResultRow, unpack
from depgap.tracer.batch.targets import Target
from depgap.tracer.report.document import SCHEMA, Document
from depgap.tracer.report.lines import printable

_LOCK_SECONDS = 120
_FACTS = ("problems", "claimed", "missing", "phantom", "figures", "loose", "folders")
_COLUMNS = """t.run, t.name, t.labels, git_commit, document, part, ecosystem, outcome, exit, cause, seconds, source,
    versions, facts"""
_WITH_RESULTS = "results r ON r.run = t.run AND r.target = t.name AND counted"
# A target that finished with no result had no project of the ecosystems that were asked for.
_OF_RUN = f"targets t LEFT JOIN {_WITH_RESULTS} WHERE t.run = ? AND (t.finished IS NULL OR r.run IS NOT NULL)"


@dataclass(frozen=True, slots=True)
class BatchRun:
    id: int
    started: str
    depgap: str
    static: bool


@contextmanager
def open_store(path: Path, *, write: bool = False) -> Iterator["Store"]:
    """Reading never changes the file: an older store is brought up to date in a temporary copy."""
    if not write and not path.is_file():
        raise InputError(f"there is no store at {path}", f"`depgap batch PATH --store {path}` makes one.")
    with ExitStack() as stack:
        try:
            # The default journal, not WAL: the store is one file that a CI cache or a network disk can hold.
            database = stack.enter_context(closing(_connect(str(path.absolute()))))
            if schema.version_of(database, path) < len(schema.STEPS):
                if not write:
                    copy = stack.enter_context(closing(_connect("")))
                    database.backup(copy)
                    database = copy
                schema.migrate(database, path)
        except sqlite3.Error as error:
            raise InputError(f"{path} cannot be opened as a store: {error}", "Check the --store path.") from error
        try:
            yield Store(database, path)
        except sqlite3.Error as error:
            remedy = "check its permissions and the free space; --resume continues a batch"
            raise DepgapError(f"the store {path} failed: {error}", remedy) from error


@dataclass(frozen=True, slots=True)
class Store:
    database: sqlite3.Connection
    path: Path

    def runs(self) -> list[BatchRun]:
        found = self.database.execute("SELECT id, started, depgap, static FROM runs ORDER BY id")
        return [BatchRun(number, started, release, bool(static)) for number, started, release, static in found]

    def run(self, number: int | None = None) -> BatchRun:
        """The latest when no number is given."""
        runs = self.runs()
        if not runs:
            raise InputError(f"{self.path} holds no run yet", "`depgap batch` adds one.")
        for run in reversed(runs):
            if number in (None, run.id):
                return run
        raise InputError(f"{self.path} has no run {number}", f"Its runs are {runs[0].id} to {runs[-1].id}.")

    def identify(self, targets: Sequence[Target]) -> list[Target]:
        """The targets under the names that they have in this store, which notes where each now lies."""
        places = [place_of(target.source, self.path) for target in targets]
        with self._transaction():
            stored = self.database.execute("SELECT name, place FROM projects ORDER BY id")
            names = names_of(targets, places, {name: Place(**json.loads(place)) for name, place in stored})
            for target, name, place in zip(targets, names, places, strict=True):
                values = (name, json.dumps({} if target.named else asdict(place)))
                self.database.execute("INSERT OR REPLACE INTO projects (name, place) VALUES (?, ?)", values)
        return [replace(target, name=name) for target, name in zip(targets, names, strict=True)]

    def unfinished_run(self, targets: Sequence[Target]) -> BatchRun | None:
        """The latest run, if it stopped before one of these targets."""
        query = "SELECT name FROM targets WHERE run = (SELECT max(id) FROM runs) AND finished IS NULL"
        pending = {name for (name,) in self.database.execute(query)}
        return self.run() if any(target.name in pending for target in targets) else None

    def begin(self, targets: Sequence[Target], release: str, static: bool) -> BatchRun:
        with self._transaction():
            values = (_now(), release, static)
            added = self.database.execute("INSERT INTO runs (started, depgap, static) VALUES (?, ?, ?)", values)
            run = BatchRun(added.lastrowid or 0, *values)
            self._plan(run, targets)
        return run

    def resume(self, run: BatchRun, targets: Sequence[Target]) -> list[Target]:
        """Those that have no result yet. New ones join the run."""
        with self._transaction():
            query = "SELECT name, terms FROM targets WHERE run = ? AND finished IS NOT NULL"
            finished = dict(self.database.execute(query, (run.id,)))
            for target in targets:
                changed = finished.get(target.name, target.terms.digest) != target.terms.digest
                if changed or run.static != (target.terms.request is None):
                    raise InputError(
                        f"run {run.id} was begun with other settings for {target.name}",
                        "Give the same flags as then, or leave out --resume to begin a new run.",
                    )
            rest = [target for target in targets if target.name not in finished]
            self._plan(run, rest)
        return rest

    def add(self, run: BatchRun, target: str, results: Sequence[Result]) -> None:
        """All of a target's results or none, and only the first time."""
        with self._transaction():
            claim = "UPDATE targets SET finished = ? WHERE run = ? AND name = ? AND finished IS NULL"
            if self.database.execute(claim, (_now(), run.id, target)).rowcount:
                for result in results:
                    self._insert(run, target, result)

    def rows(self, run: BatchRun) -> list[ResultRow]:
        """A target that the run has not reached is a `pending` row."""
        query = f"SELECT {_COLUMNS} FROM {_OF_RUN} ORDER BY t.name, r.rowid"
        return list(map(_row, self.database.execute(query, (run.id,))))

    def earlier_rows(self, run: BatchRun, upto: int) -> list[ResultRow]:
        """For each of the run's targets: its latest results of the same kind, and its latest conclusive ones."""
        query = f"""
            WITH latest AS (
                SELECT target, max(run) AS last, max(CASE WHEN conclusive THEN run END) AS decided FROM (
                    SELECT run, target, min(outcome NOT IN {INCONCLUSIVE}) AS conclusive FROM results
                    WHERE counted AND run IN (SELECT id FROM runs WHERE id <= ? AND static = ?) GROUP BY run, target
                ) WHERE target IN (SELECT name FROM targets WHERE run = ?) GROUP BY target
            )
            SELECT {_COLUMNS} FROM latest
            CROSS JOIN targets t ON t.name = latest.target AND t.run IN (last, decided) CROSS JOIN {_WITH_RESULTS}"""
        return list(map(_row, self.database.execute(query, (upto, run.static, run.id))))

    def longest_first(self, run: BatchRun, targets: Sequence[Target]) -> list[Target]:
        """By the last run of the same kind, with new ones first, so that no long audit is left to run alone."""
        query = "SELECT target, seconds FROM results WHERE run = (SELECT max(id) FROM runs WHERE id < ? AND static = ?)"
        seconds = dict(self.database.execute(query, (run.id, run.static)))
        return sorted(targets, key=lambda target: -seconds.get(target.name, math.inf))

    def folders(self, run: BatchRun) -> dict[str, str]:
        """Each target of the run, with its place in its repository."""
        return dict(self.database.execute("SELECT name, folder FROM targets WHERE run = ?", (run.id,)))

    def outcomes(self, run: BatchRun) -> Iterator[tuple[str, str, str, int]]:
        """Labels as JSON, ecosystem, outcome and how many rows have them: a trend needs no more."""
        return self.database.execute(
            f"""SELECT labels, coalesce(ecosystem, ''), coalesce(outcome, 'pending'), count(*)
            FROM {_OF_RUN} GROUP BY 1, 2, 3""",
            (run.id,),
        )

    def packed(self, row: ResultRow) -> bytes | None:
        found = self.database.execute("SELECT zlib_json FROM documents WHERE id = ?", (row.document,)).fetchone()
        return found[0] if found else None

    def documents(self, run: BatchRun) -> Iterator[tuple[ResultRow, Document]]:
        """Every project document of a run, one at a time. Its paths are relative to the folder of `row.target`."""
        query = f"""SELECT {_COLUMNS} FROM targets t JOIN results r ON r.run = t.run AND r.target = t.name
            WHERE t.run = ? ORDER BY t.name, r.rowid"""
        for row in map(_row, self.database.execute(query, (run.id,)).fetchall()):
            if packed := self.packed(row):
                yield row, unpack(packed)

    def _plan(self, run: BatchRun, targets: Sequence[Target]) -> None:
        self.database.executemany(
            "INSERT OR REPLACE INTO targets (run, name, labels, terms, folder) VALUES (?, ?, ?, ?, ?)",
            ((run.id, one.name, json.dumps(one.labels), one.terms.digest, printable(one.folder)) for one in targets),
        )

    def _insert(self, run: BatchRun, target: str, result: Result) -> None:
        row, document = result.row, None
        if result.packed:
            keep = "INSERT INTO documents (schema, zlib_json) VALUES (?, ?)"
            document = self.database.execute(keep, (SCHEMA, result.packed)).lastrowid
        values = {
            "run": run.id,
            "target": target,
            "counted": result.counted,
            "git_commit": row.commit,
            "document": document,
            "facts": json.dumps({name: getattr(row, name) for name in _FACTS}, separators=(",", ":")),
        }
        for name in ("part", "ecosystem", "outcome", "exit", "cause", "seconds", "source", "versions"):
            values[name] = getattr(row, name)
        self.database.execute(f"INSERT INTO results ({', '.join(values)}) VALUES (:{', :'.join(values)})", values)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            yield


def _connect(file: str) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=_LOCK_SECONDS, isolation_level=None)


def _row(values: Any) -> ResultRow:
    run, target, labels, *columns, facts = values
    if facts is None:
        return ResultRow(run, target, json.loads(labels))
    return ResultRow(run, target, json.loads(labels), *columns, **json.loads(facts))


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
