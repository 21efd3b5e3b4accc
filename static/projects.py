"""Divides the files of a tree among its projects, and decides which projects are shipped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from depgap.static import paths
from depgap.static.model.errors import InputError, NoManifest, NothingSelected, UnsupportedManifest
from depgap.static.model.findings import Finding
from depgap.static.model.project import Project, Settings, Tree
from depgap.static.model.registry import ECOSYSTEMS, descriptor_of, descriptors
from depgap.static.no_manifest import (
    has_application_file,
    projects_without_manifest,
    unjudged_finding,
)
from depgap.static.other_languages import Unsupported, describe, find_unsupported, is_mainly, unsupported_findings
from depgap.static.settings import read_settings
from depgap.static.shipping import kinds_above, may_be_product, non_production_kinds


class SettingsByFolder(dict[str, Settings]):
    """Each folder's settings are read when they are first asked for, on top of those of the folder above."""

    def __init__(self, tree: Tree, ecosystem: str) -> None:
        self._tree = tree
        self._normalise = descriptor_of(ecosystem).normalise

    def __missing__(self, folder: str) -> Settings:
        outer = Settings() if folder in (".", self._tree.audited) else self[paths.parent(folder)]
        try:
            self[folder] = read_settings(self._tree, folder, outer, self._normalise)
        except InputError:
            if not non_production_kinds(folder):
                raise
            self[folder] = outer  # a fixture may be broken on purpose
        return self[folder]


def all_projects(tree: Tree, shown: Path, ecosystems: Sequence[str]) -> list[Project]:
    """Every source file ends up in a project, or in a finding that says it was not judged."""
    settings = {ecosystem: SettingsByFolder(tree, ecosystem) for ecosystem in ECOSYSTEMS}
    projects = [project for ecosystem in ECOSYSTEMS for project in _projects(tree, ecosystem, settings[ecosystem])]
    folders = (*(each["."] for each in settings.values()), *(project.settings for project in projects))
    excluded = tuple({glob: None for each in folders for glob in each.exclude})
    files = [file for file in tree.files if not paths.matches(file, excluded)] if excluded else tree.files
    loose = {ecosystem: _without_manifest(files, ecosystem, projects) for ecosystem in ECOSYSTEMS}
    unsupported = find_unsupported(tree, files, projects, [file for each in loose.values() for file in each])
    placed = {file for one in unsupported for file in one.sources}
    if not projects:
        others = [file for each in loose.values() for file in each if file not in placed]
        if ecosystems and not any(loose[ecosystem] for ecosystem in ecosystems):
            raise _nothing_selected(ecosystems, shown)
        raise _nothing_to_judge(tree, shown, unsupported, others)

    hosts = {project.path for project in projects if not project.script}
    hosts.update(paths.parent(file) for one in unsupported for file in one.manifests)
    declaring = list(projects)
    unread: list[Finding] = []
    for ecosystem, sources in loose.items():
        sources = [file for file in sources if file not in placed]
        found = projects_without_manifest(tree, ecosystem, sources, declaring, hosts, settings[ecosystem].__getitem__)
        judged = {file for project in found for file in project.files}
        if not ecosystems or ecosystem in ecosystems:
            unread += unjudged_finding(ecosystem, [file for file in sources if file not in judged])
        projects += found
    projects = _with_products(projects, hosts, unsupported)
    if not _has_product(files, projects, unsupported):
        projects = [replace(project, has_only_helpers=True) for project in projects]
    if unsupported and not ecosystems:
        mainly = is_mainly(tree, unsupported, list(_shipped_source(projects)))
        unread += unsupported_findings(unsupported, mainly)
    # Only now, so that a project is the same whether or not its neighbours are audited.
    projects = of_ecosystems(projects, ecosystems, shown)
    projects.sort(key=lambda one: (not one.shipped, not one.manifests, bool(one.script), one.path != ".", one.path))
    return [replace(projects[0], unread=tuple(unread)), *projects[1:]]


def chosen_project(tree: Tree, manifest: str) -> Project:
    ecosystem = next((name for name in ECOSYSTEMS if descriptor_of(name).folder_of(manifest)), next(iter(ECOSYSTEMS)))
    settings = SettingsByFolder(tree, ecosystem)
    found = _find_manifests(replace(tree, unfollowed=()), ecosystem, settings)
    if manifest in found:
        return Project(tree, ".", ecosystem, (manifest,), (manifest,), settings["."], chosen=True, script=manifest)
    others = {key: manifests for key, manifests in found.items() if manifest not in manifests}
    everyone = {**others, ".": (manifest,)}
    files = (file for file in _files_by_project(tree, everyone)["."] if not paths.matches(file, settings["."].exclude))
    return Project(tree, ".", ecosystem, (manifest,), tuple(files), settings["."], chosen=True, neighbours=everyone)


def of_ecosystems(projects: list[Project], ecosystems: Sequence[str], shown: Path) -> list[Project]:
    selected = [project for project in projects if not ecosystems or project.ecosystem in ecosystems]
    if not selected:
        raise _nothing_selected(ecosystems, shown)
    return selected


def _find_manifests(tree: Tree, ecosystem: str, settings: SettingsByFolder) -> Mapping[str, tuple[str, ...]]:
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


def _nothing_selected(ecosystems: Sequence[str], shown: Path) -> NothingSelected:
    return NothingSelected(f"no {' or '.join(ecosystems)} project found in {shown}", "change or leave out --ecosystem")


def _without_manifest(files: Sequence[str], ecosystem: str, projects: Sequence[Project]) -> list[str]:
    keys = {project.script or project.path for project in projects if project.ecosystem == ecosystem}
    suffixes = descriptor_of(ecosystem).suffixes
    sources = [] if "." in keys else [file for file in files if file.endswith(suffixes)]
    return [file for file in sources if file not in keys and paths.nearest_above(file, keys) is None]


def _shipped_source(projects: Sequence[Project]) -> Iterator[str]:
    for project in projects:
        suffixes = descriptor_of(project.ecosystem).suffixes
        for file in project.files if project.shipped else ():
            if file.endswith(suffixes) and not kinds_above(file, project.path):
                yield file


def _has_product(files: Sequence[str], projects: Sequence[Project], unsupported: Sequence[Unsupported]) -> bool:
    suffixes = tuple(suffix for descriptor in descriptors().values() for suffix in descriptor.suffixes)
    homes = {project.path for project in projects if project.shipped}
    return any(one.sources for one in unsupported) or any(
        may_be_product(file, paths.nearest_above(file, homes) or ".") for file in files if file.endswith(suffixes)
    )


def _with_products(projects: list[Project], hosts: set[str], unsupported: list[Unsupported]) -> list[Project]:
    """A name such as `dev` marks a folder as not shipped. If the tree ships nothing else, that folder is shipped."""
    if all(project.shipped for project in projects):
        return projects
    has_product = any(_shipped_source(projects)) or any(one.sources for one in unsupported)
    # Where nothing is shipped, the kind of folder that most likely holds the product.
    kinds = {
        kind
        for project in projects
        for kind in non_production_kinds(project.path)[:1]
        if not paths.is_hidden(project.path)
    }
    likeliest = next((kind for kind in ("helpers", "examples", "build", "tests", "docs") if kind in kinds), None)

    def is_product(project: Project) -> bool:
        reasons = non_production_kinds(project.path)
        if paths.is_hidden(project.path) or (
            len(set(reasons)) > 1 and (has_product or {*reasons} != {"build", "helpers"})
        ):
            return False
        if not has_product:
            return reasons[0] == likeliest
        # One of several, such as tools/importer beside services/api, unless it lies inside another project.
        # A list directly in tools/ is for its scripts, unless an application lies there.
        is_for_scripts = non_production_kinds(paths.name_of(project.path)) and not has_application_file(
            project.path, project.files
        )
        is_peer = paths.nearest_above(project.path, hosts) is None and not is_for_scripts
        return reasons[0] == "helpers" and is_peer

    return [one if one.shipped or not is_product(one) else replace(one, shipped=True) for one in projects]


def _nothing_to_judge(tree: Tree, shown: Path, unsupported: list[Unsupported], others: list[str]) -> InputError:
    listed = [one for one in unsupported if one.manifests] or unsupported
    named = "".join(f"; {describe(one)}" for one in listed)
    if named and (not others or is_mainly(tree, unsupported, others)):
        languages = ", ".join(descriptor.words.language for descriptor in descriptors().values())
        return UnsupportedManifest(f"nothing in {shown} can be audited{named}", f"depgap reads {languages}.")
    return NoManifest(
        f"no manifest found for the code in {shown}{named}",
        "add one (requirements.txt, pyproject.toml, package.json, pom.xml, build.gradle, CMakeLists.txt), "
        "name it with --manifest, or let `depgap fix` write it",
    )


def _projects(tree: Tree, ecosystem: str, settings: SettingsByFolder) -> Iterator[Project]:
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
            shipped=not non_production_kinds(folder) or paths.matches(key, own.shipped),
            script=script,
            neighbours=found,
        )


def _files_by_project(tree: Tree, found: Mapping[str, tuple[str, ...]]) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {key: [] for key in found}
    for file in tree.files:
        owner = file if file in files else paths.nearest_above(file, files)
        if owner is not None:
            files[owner].append(file)
    return files
