"""Audits one target. Whatever goes wrong becomes a result."""

import hashlib
import os
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from depgap.static import paths
from depgap.static.model.errors import DepgapError, InputError, NoManifest, NothingSelected, UnsupportedManifest
from depgap.static.model.project import Project
from depgap.static.model.registry import descriptor_of
from depgap.static.no_manifest import sample_without_manifest
from depgap.static.walk import walk
from depgap.tracer.audit.static_audit import check
from depgap.tracer.batch.git import GitError, Remote, check_out
from depgap.tracer.batch.results import Result, result_of, unaudited
from depgap.tracer.batch.search import main_language
from depgap.tracer.batch.targets import AuditOptions, Target
from depgap.tracer.cache import Cache
from depgap.tracer.cache.inventory import sha256_of
from depgap.tracer.compare.audit import Audit
from depgap.tracer.report.document import project_document
from depgap.tracer.rooms.step import Progress

_FOLDER_DEPTH = 3  # deep enough for a nested project, without storing a large tree's every folder each night


def audit_target(target: Target, progress: Progress) -> list[Result]:
    began, commit = time.monotonic(), None
    try:
        with files_of(target.source) as (folder, commit):
            results = _audit_folder(folder, target.terms, progress)
    except Exception as error:
        results = [result_of_error(error)]
    seconds = round(time.monotonic() - began, 2)
    return [replace(result, row=replace(result.row, commit=commit, seconds=seconds)) for result in results]


def result_of_error(error: Exception) -> Result:
    if isinstance(error, DepgapError):
        return unaudited("incomplete", error.message)
    if os.environ.get("DEPGAP_DEBUG"):
        traceback.print_exception(error)
    return unaudited("incomplete", str(error) if isinstance(error, OSError) else f"internal error: {error!r}")


@contextmanager
def files_of(source: Path | Remote) -> Iterator[tuple[Path, str | None]]:
    """The project on this machine's disk, and its commit when it was checked out for the purpose."""
    if isinstance(source, Path):
        if not os.access(source, os.R_OK):
            raise DepgapError(f"{source} does not exist or cannot be read")
        yield source, None
        return
    with Cache.default().scratch() as scratch:
        (checkout := scratch / "checkout").mkdir()
        commit = check_out(source, checkout)
        folder = (checkout / source.folder).resolve()
        if not folder.is_dir() or not folder.is_relative_to(checkout.resolve()):
            raise GitError(f"commit {commit[:12]} has no folder {source.folder}")
        yield folder, commit


def audits_of(folder: Path, terms: AuditOptions, progress: Progress) -> list[Audit]:
    manifest = folder / terms.manifest if terms.manifest else None
    if terms.request is None:
        return check(folder, terms.policy, manifest, all_guards=True, skipped=terms.skipped)
    from depgap.tracer.audit.full_audit import Runner

    runner = Runner(terms.request, terms.policy, terms.room, Cache.default(), progress, terms.withheld)
    return runner.audit_all(folder, manifest, terms.skipped)


def part_of(audit: Audit) -> str:
    return audit.analysis.project.script or audit.analysis.project.path


def _audit_folder(folder: Path, terms: AuditOptions, progress: Progress) -> list[Result]:
    try:
        static = audits_of(folder, replace(terms, request=None), progress)
        # Before the run, so that a file which changes meanwhile does not pass for the one that was audited.
        sources = {_key(audit): (_digest(audit.analysis.project), audit.metrics.gap) for audit in static}
        audits = audits_of(folder, terms, progress) if terms.request else static
    except NothingSelected:
        return []
    except UnsupportedManifest as error:
        return [unaudited("incomplete", error.message)]
    except InputError as error:
        language = main_language(walk(folder.resolve()).files) if folder.is_dir() else ""
        if isinstance(error, NoManifest):
            return [unaudited("no-manifest", "no manifest found" if language else "no source found", language)]
        return [unaudited("bad-manifest", error.message, language)]
    results = []
    for audit in audits:
        source, static_gap = sources.get(_key(audit), ("", None))
        counted = audit.analysis.project.shipped or audit is audits[0]
        result = result_of(project_document(audit), part_of(audit), source, static_gap, counted)
        project = audit.analysis.project
        row = replace(result.row, loose=sample_without_manifest(project), folders=_source_folders(project))
        results.append(replace(result, row=row))
    return results


def _source_folders(project: Project) -> list[str]:
    suffixes = descriptor_of(project.ecosystem).suffixes
    folders = {paths.parent(file) for file in project.files if file.endswith(suffixes)}
    depth = project.path.count("/") + 1 + _FOLDER_DEPTH
    return sorted({"/".join(folder.split("/")[:depth]) for folder in folders})


def _key(audit: Audit) -> tuple[str, str]:
    return part_of(audit), audit.analysis.project.ecosystem


def _digest(project: Project) -> str:
    digest = hashlib.sha256()
    for path in sorted({*project.files, *project.manifests}):
        content = hashlib.sha256().digest()  # of a file that cannot be read
        with suppress(OSError):
            content = sha256_of(project.tree.root / path)
        digest.update(os.fsencode(path) + b"\0" + content)
    return digest.hexdigest()[:32]
