"""Finds the projects in a folder, and hands each to the reader of its ecosystem."""

import gc
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from depgap.static import paths
from depgap.static.errors import InputError, NoManifest
from depgap.static.findings import unreadable_manifest
from depgap.static.model.registry import ECOSYSTEMS, descriptor_of
from depgap.static.project import Project, Reading, Seen, Settings, Tree
from depgap.static.settings import read_settings
from depgap.static.shipping import aside_kinds
from depgap.static.walk import walk

_NOTHING_SEEN = Seen()


def discover(path: Path, manifest: Path | None = None) -> list[Project]:
    """The root project first. `path` is a folder, a manifest, or a script that carries its own manifest."""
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
    if manifest is not None:
        _require(manifest)
        return [_chosen_project(tree, os.path.relpath(manifest.parent.resolve() / manifest.name, root))]
    projects = [project for ecosystem in ECOSYSTEMS for project in _projects(tree, ecosystem)]
    if not projects:
        raise NoManifest(
            f"no manifest found for the code in {path}",
            "add one (requirements.txt, pyproject.toml, package.json, pom.xml, build.gradle, CMakeLists.txt), "
            "name it with --manifest, or let `depgap fix` write it",
        )
    return sorted(projects, key=lambda one: (not one.shipped, bool(one.script), one.path != ".", one.path))


def read(project: Project, seen: Seen = _NOTHING_SEEN) -> Reading:
    # Reading makes many records and syntax trees but no cycles, and looking for them costs a quarter of the time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return descriptor_of(project.ecosystem).read(project, seen)
    except InputError as error:
        if project.shipped:
            raise
        # A test's or an example's manifest may be broken on purpose.
        return Reading(project, (), (), (), {}, (unreadable_manifest(project.manifests[0], error, "note"),))
    finally:
        if was_collecting:
            gc.enable()


def reload_settings(project: Project) -> Project:
    """For a copy of the project in which files have been edited."""
    return replace(project, settings=_SettingsByFolder(project.tree, project.ecosystem)[project.path])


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


class _SettingsByFolder(dict[str, Settings]):
    def __init__(self, tree: Tree, ecosystem: str) -> None:
        self._tree = tree
        self._normalise = descriptor_of(ecosystem).normalise

    def __missing__(self, folder: str) -> Settings:
        outer = Settings() if folder == "." else self[paths.parent(folder)]
        try:
            self[folder] = read_settings(self._tree, folder, outer, self._normalise)
        except InputError:
            if not aside_kinds(folder):
                raise
            self[folder] = outer  # a fixture may be broken on purpose
        return self[folder]


def _find_manifests(tree: Tree, ecosystem: str, settings: _SettingsByFolder) -> Mapping[str, tuple[str, ...]]:
    def kept(files: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(file for file in files if not paths.matches(file, settings["."].exclude))

    found = descriptor_of(ecosystem).find_manifests(
        replace(tree, files=kept(tree.files), unfollowed=kept(tree.unfollowed))
    )
    return {
        key: manifests
        for key, manifests in found.items()
        if key == "." or not paths.matches(key, settings[paths.parent(key)].exclude)
    }


def _projects(tree: Tree, ecosystem: str) -> Iterator[Project]:
    settings = _SettingsByFolder(tree, ecosystem)
    found = _find_manifests(tree, ecosystem, settings)
    files = _files_by_project(tree, found) if found else {}
    for key, manifests in found.items():
        script = key if key in manifests else None
        folder = paths.parent(key) if script else key
        own = settings[folder]
        yield Project(
            tree,
            folder,
            ecosystem,
            manifests,
            tuple(file for file in files[key] if not paths.matches(file, own.exclude)),
            own,
            shipped=not aside_kinds(folder) or paths.matches(key, own.shipped),
            script=script,
            neighbours=found,
        )


def _chosen_project(tree: Tree, manifest: str) -> Project:
    ecosystem = next((name for name in ECOSYSTEMS if descriptor_of(name).folder_of(manifest)), next(iter(ECOSYSTEMS)))
    settings = _SettingsByFolder(tree, ecosystem)
    found = _find_manifests(replace(tree, unfollowed=()), ecosystem, settings)
    if manifest in found:
        return Project(tree, ".", ecosystem, (manifest,), (manifest,), settings["."], chosen=True, script=manifest)
    others = {key: manifests for key, manifests in found.items() if manifest not in manifests}
    everyone = {**others, ".": (manifest,)}
    files = (file for file in _files_by_project(tree, everyone)["."] if not paths.matches(file, settings["."].exclude))
    return Project(tree, ".", ecosystem, (manifest,), tuple(files), settings["."], chosen=True, neighbours=everyone)


def _files_by_project(tree: Tree, found: Mapping[str, tuple[str, ...]]) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {key: [] for key in found}
    for file in tree.files:
        owner = file if file in files else paths.nearest_above(file, files)
        if owner is not None:
            files[owner].append(file)
    return files
