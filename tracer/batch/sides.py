"""The two sides of a diff: the documents of a folder, a git revision, a JSON report or a stored run."""

import json
from dataclasses import replace
from pathlib import Path

from depgap.static.model.errors import InputError, NoManifest, NothingSelected
from depgap.tracer.batch.auditing import audits_of, files_of
from depgap.tracer.batch.comparison import NOTHING, Side, compare
from depgap.tracer.batch.git import Remote, commit_of, git
from depgap.tracer.batch.results import BAD_INPUT, ResultRow, unpack
from depgap.tracer.batch.search import is_script
from depgap.tracer.batch.store import BatchRun, Store
from depgap.tracer.batch.targets import AuditOptions
from depgap.tracer.compare.audit import FAILED
from depgap.tracer.report.document import SCHEMA, Document, project_document
from depgap.tracer.rooms.step import Progress


def revision_of(project: Path, revision: str) -> Remote | None:
    """It is checked out elsewhere, so the caller's work tree, index and stash stay as they are."""
    commit = commit_of(project, revision)
    if commit is None:
        return None
    top, inside = (git(project, "rev-parse", flag) for flag in ("--show-toplevel", "--show-prefix"))
    return Remote(Path(top).as_uri(), revision, commit, inside or ".")


def side_of(source: Path | Remote, terms: AuditOptions, progress: Progress) -> Side:
    return _reported(source) if isinstance(source, Path) and source.is_file() else _audited(source, terms, progress)


def _audited(source: Path | Remote, terms: AuditOptions, progress: Progress) -> Side:
    """A manifest that is absent or does not parse is a problem of that side, which the other may have fixed."""
    with files_of(source if isinstance(source, Path) else replace(source, folder=".")) as (folder, _):
        project = folder if isinstance(source, Path) else folder / source.folder
        if not project.is_dir() or not project.resolve().is_relative_to(folder.resolve()):
            return {}
        try:
            return _by_project([project_document(audit) for audit in audits_of(project, terms, progress)])
        except NothingSelected:
            return {}
        except NoManifest:
            return {(".", ""): _stand_in("no-manifest", "no manifest found")}
        except InputError as error:
            return {(".", ""): _stand_in("bad-manifest", error.message)}


def _reported(file: Path) -> Side:
    try:
        report = json.loads(file.read_bytes())
        if report["schema"] > SCHEMA:
            raise InputError(f"{file} was written by a later depgap", "Upgrade depgap.")
        side = _by_project(report["projects"])
        compare(side, side)  # reads every field that a diff needs
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        remedy = "Give what `depgap check` or `depgap run` wrote with --format json."
        raise InputError(f"{file} is not a JSON report of an audit", remedy) from None
    return side


def stored_sides(store: Store, old: int | None, new: int | None) -> list[tuple[str, Side]]:
    later = store.run(new)
    before = [run for run in store.runs() if run.id < later.id and run.static == later.static]
    if old is None and not before:
        raise InputError(f"{store.path} has no run before run {later.id} to compare it with")
    runs = (before[-1] if old is None else store.run(old), later)
    rows = {run: store.rows(run) for run in runs}
    pending = {row.target for run in runs for row in rows[run] if row.outcome == "pending"}

    def side(run: BatchRun) -> Side:
        return {(row.name, row.ecosystem): _stored(store, row) for row in rows[run] if row.target not in pending}

    return [(f"run {run.id}", side(run)) for run in runs]


def _stored(store: Store, row: ResultRow) -> Document:
    if packed := store.packed(row):
        return unpack(packed)
    return _stand_in(row.outcome, row.cause) if row.exit == BAD_INPUT else {**NOTHING, "outcome": row.outcome}


def _stand_in(kind: str, message: str) -> Document:
    finding: Document = {"code": "", "kind": kind, "severity": "error", "package": None, "locations": []}
    return {**NOTHING, "exit": FAILED, "findings": [{**finding, "message": message}]}


def _by_project(documents: list[Document]) -> Side:
    side = {}
    for document in documents:
        manifests = document["manifests"]
        name = manifests[0] if manifests and all(map(is_script, manifests)) else document["path"]
        side[name, document["ecosystem"]] = document
    return side
