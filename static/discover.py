"""Finds the projects in a folder, and hands each to the reader of its ecosystem."""

import gc
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from depgap.static import paths
from depgap.static.model.errors import InputError, NoManifest, NotFetched, UnsupportedManifest
from depgap.static.model.findings import Finding, Severity, unreadable_manifest
from depgap.static.model.project import Analysis, Project, RuntimeFacts, SkippedPath
from depgap.static.model.registry import ECOSYSTEMS, descriptor_of
from depgap.static.no_manifest import with_importers_claims, with_size_doubt
from depgap.static.projects import SettingsByFolder, all_projects, chosen_project, of_ecosystems
from depgap.static.root_above import owner_above, root_above
from depgap.static.shipping import may_be_product
from depgap.static.skipped_paths import with_skipped_paths
from depgap.static.walk import walk

_NO_FACTS = RuntimeFacts()


def discover(
    path: Path, manifest: Path | None = None, skipped: Sequence[SkippedPath] = (), ecosystems: Sequence[str] = ()
) -> list[Project]:
    """The root project first. `path` is a folder, a manifest, or a script that carries its own manifest.

    `skipped` is what the folder lacks, when it is a copy from another machine. `ecosystems` leaves out the others.
    """
    _require(path)
    if path.is_dir():
        root = path.resolve()
        if manifest is not None and not os.path.lexists(manifest) and os.path.lexists(path / manifest):
            manifest = path / manifest
    elif manifest is None:
        root, manifest = _root_for(path), path
    else:
        raise InputError(f"{path} is a file, and --manifest names another", "Give the project's folder as PATH.")

    tree = walk(root)
    tree = replace(tree, skipped=tuple(sorted({*tree.skipped, *skipped})))
    if manifest is not None:
        _require(manifest)
        chosen = chosen_project(tree, paths.from_host(manifest.parent.resolve() / manifest.name, root))
        return [with_skipped_paths(project) for project in of_ecosystems([chosen], ecosystems, manifest)]
    return [with_skipped_paths(project) for project in all_projects(tree, path, ecosystems)]


def discover_in_context(
    path: Path,
    manifest: Path | None = None,
    skipped: Sequence[SkippedPath] = (),
    ceiling: Path | None = None,
    ecosystems: Sequence[str] = (),
) -> list[Project]:
    """The same projects, in a tree that starts at the root above them if they are built from one.

    A folder with no manifest stands for the projects above that answer for its files. Neither lies above `ceiling`.
    """
    try:
        projects = discover(path, manifest, skipped, ecosystems)
    except NoManifest:
        if owners := _owners(path.resolve(), ceiling):
            return of_ecosystems(owners, ecosystems, path)
        raise
    if not manifest and all(map(_is_fragment, projects)) and (owners := _owners(path.resolve(), ceiling)):
        return of_ecosystems(owners, ecosystems, path)
    root = root_above(projects, ceiling)
    return projects if root == projects[0].tree.root else _in_tree_of(root, projects)


def _owners(folder: Path, ceiling: Path | None) -> list[Project]:
    for above in owner_above(folder, ceiling):
        with suppress(NoManifest, UnsupportedManifest):
            projects = discover(above)
            if (root := root_above(projects, ceiling)) != above:
                projects = _in_tree_of(root, projects)
            tree = replace(projects[0].tree, audited=folder.relative_to(root).as_posix())
            if owners := [replace(one, tree=tree) for one in projects if _has_source_in(one, tree.audited)]:
                return owners
    return []


def _has_source_in(project: Project, folder: str) -> bool:
    suffixes = descriptor_of(project.ecosystem).suffixes
    is_whole = bool(project.manifests) and not _is_fragment(project)
    return is_whole and any(file.endswith(suffixes) for file in paths.beneath(project.files, folder))


def _is_fragment(project: Project) -> bool:
    return descriptor_of(project.ecosystem).is_fragment(project)


def _in_tree_of(root: Path, projects: list[Project]) -> list[Project]:
    """What is shipped and which settings hold is still decided from the audited folder down."""
    from depgap.static.relocate import relocated

    inner, outer = projects[0].tree, walk(root)
    audited = inner.root.relative_to(root).as_posix()
    move = partial(paths.join, audited)
    # The root's repository may ignore the audited folder.
    tree = replace(outer, files=tuple(sorted({*outer.files, *map(move, inner.files)})), audited=audited)
    settings = {name: SettingsByFolder(tree, name) for name in {project.ecosystem for project in projects}}
    around = {name: descriptor_of(name).find_manifests(replace(tree, unfollowed=())) for name in settings}
    neighbours: dict[str, dict[str, tuple[str, ...]]] = {}
    for project in projects:
        if project.neighbours and project.ecosystem not in neighbours:
            outside = {key: one for key, one in around[project.ecosystem].items() if not paths.is_within(key, audited)}
            inside = {move(key): tuple(map(move, one)) for key, one in project.neighbours.items()}
            neighbours[project.ecosystem] = outside | inside

    def placed(project: Project) -> Project:
        return replace(
            project,
            settings=settings[project.ecosystem][project.path],
            neighbours=neighbours.get(project.ecosystem, {}),
            importers=tuple(map(placed, project.importers)),
        )

    return [placed(relocated(project, move, tree)) for project in projects]


def read(project: Project, facts: RuntimeFacts = _NO_FACTS) -> Analysis:
    # A reader makes many objects that live to its end, and searching them for cycles costs a quarter of its time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        analysis = descriptor_of(project.ecosystem).read(project, facts)
        if project.importers and any(site.origin == "missing" for site in analysis.imports):
            return with_importers_claims(analysis, list(map(_read_once, project.importers)))
        return with_size_doubt(analysis)
    except InputError as error:
        if project.shipped and not _is_stray(project):
            raise
        # A test's or an example's manifest may be broken on purpose.
        finding = _unreadable(project, error, "warning" if project.shipped else "note")
        return Analysis(project, (), (), (), {}, (finding,))
    finally:
        if was_collecting:
            gc.enable()


def read_among_others(project: Project, facts: RuntimeFacts = _NO_FACTS) -> Analysis:
    """One broken manifest must not hide the verdicts on the rest of a tree. `require_any_read` comes after."""
    try:
        return read(project, facts)
    except InputError as error:
        finding = _unreadable(project, error, "warning" if isinstance(error, NotFetched) else "error")
        findings = (replace(finding, makes_incomplete=True),)
        return Analysis(project, (), (), (), {}, findings, claims_complete=False, failure=error)


def require_any_read(analyses: Sequence[Analysis]) -> None:
    """A broken manifest is bad input if no project is left, or if it may declare for one beneath it."""
    others = [one.project for one in analyses if one.project.shipped and one.project.manifests and not one.failure]
    for analysis in analyses:
        if analysis.failure and (not others or any(_is_beneath(other, analysis.project) for other in others)):
            raise analysis.failure


def _is_beneath(inner: Project, outer: Project) -> bool:
    is_a_folder = bool(outer.manifests) and not outer.script
    return is_a_folder and inner.ecosystem == outer.ecosystem and paths.is_within(inner.path, outer.path)


def read_all(projects: Sequence[Project], facts: RuntimeFacts) -> list[Analysis]:
    analyses = [read_among_others(project, facts) for project in projects]
    require_any_read(analyses)
    return analyses


def _unreadable(project: Project, error: InputError, severity: Severity) -> Finding:
    return unreadable_manifest(project.manifests[0] if project.manifests else project.path, error, severity)


def _read_once(importer: Project) -> Analysis:
    """Several folders of shared code may have the same importers."""
    key = ("importer", importer.ecosystem, importer.path, importer.manifests)
    return importer.tree.remembered(key, partial(read_among_others, importer))


def _is_stray(project: Project) -> bool:
    """Whether the tree's source is all in other languages, as where `requirements.txt` is only prose."""

    def has_source(ecosystem: str) -> bool:
        suffixes = descriptor_of(ecosystem).suffixes
        return any(file.endswith(suffixes) for file in project.tree.files if may_be_product(file))

    return not project.chosen and not has_source(project.ecosystem) and any(map(has_source, ECOSYSTEMS))


def reload_settings(project: Project) -> Project:
    """For a copy of the project in which files have been edited."""
    return replace(project, settings=SettingsByFolder(project.tree, project.ecosystem)[project.path])


def _require(path: Path) -> None:
    try:
        path.stat()
    except FileNotFoundError as error:
        raise InputError(f"no such file or folder: {path}", "Check the path.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}", "Check the path and its links.") from error


def _root_for(file: Path) -> Path:
    absolute = (file.parent.resolve() / file.name).as_posix()
    for ecosystem in ECOSYSTEMS:
        if folder := descriptor_of(ecosystem).folder_of(absolute):
            return Path(folder)
    raise InputError(f"{file} is not a manifest", "Give the project's folder, and name the file with --manifest.")
