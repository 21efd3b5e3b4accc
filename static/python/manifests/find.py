"""Groups the manifests of a tree into projects."""

import os
import re
from pathlib import Path

from depgap.static import paths
from depgap.static.model.errors import InputError
from depgap.static.model.project import Tree
from depgap.static.python.manifests.file_contents import carries_manifest, is_manifest
from depgap.static.python.manifests.file_names import (
    METADATA_FILES,
    SOURCE_SUFFIXES,
    format_of,
    home_folder,
    scope_of_file,
)
from depgap.static.shipping import non_production_kinds
from depgap.static.text import text_or_nothing


def find_manifests(tree: Tree) -> dict[str, tuple[str, ...]]:
    _refuse_unfollowed(tree)
    by_folder: dict[str, list[str]] = {}
    for path in tree.files:
        if (kind := format_of(path)) and is_manifest(tree, path, kind):
            by_folder.setdefault(home_folder(path), []).append(path)
    sources = [path for path in tree.files if path.endswith(SOURCE_SUFFIXES)]
    scripts = {path for path in sources if carries_manifest(tree, path)}
    sources = [path for path in sources if path not in scripts]

    projects = _group(tree, by_folder, sources, has_scripts=bool(scripts))
    projects |= _declared_in_dockerfiles(tree, projects, sources)
    if all(non_production_kinds(paths.parent(key) if key in scripts else key) for key in (*projects, *scripts)) and any(
        not non_production_kinds(paths.parent(path)) for path in sources
    ):
        return {}  # a manifest for the docs or the tests must not make the shipped code look audited
    for folder, manifests in projects.items():
        # One that only configures tools still names the build's requirements and the layout.
        if paths.holds(tree.files, pyproject := paths.join(folder, "pyproject.toml")) and pyproject not in manifests:
            manifests.append(pyproject)
        manifests += sorted(_installed_lists(tree, folder).difference(manifests))
    found = {folder: tuple(sorted(manifests)) for folder, manifests in projects.items()}
    return dict(sorted((found | {script: (script,) for script in scripts}).items()))


def folder_of(manifest: str) -> str | None:
    return home_folder(manifest) if format_of(manifest) or manifest.endswith((".py", ".pyw")) else None


def _declared_in_dockerfiles(tree: Tree, projects: dict[str, list[str]], sources: list[str]) -> dict[str, list[str]]:
    """For code that no other manifest answers for."""
    if not any(path.endswith("Dockerfile") for path in tree.files):
        return {}
    orphans = [path for path in sources if paths.nearest_above(path, projects) is None]
    if not orphans:
        return {}
    from depgap.static.python.manifests.install_commands import literal_lists

    return {folder: list(files) for folder, files in literal_lists(tree).items() if paths.beneath(orphans, folder)}


def _installed_lists(tree: Tree, folder: str) -> set[str]:
    """The lists that the Dockerfile hands to pip, under names that do not show what they are."""
    dockerfile = paths.join(folder, "Dockerfile")
    text = text_or_nothing(tree.root, dockerfile) if paths.holds(tree.files, dockerfile) else ""
    named = {paths.join(folder, word) for word in re.findall(r"(?<![\w./-])[\w./-]+\.txt\b", text)}
    unusual = {path for path in named if paths.holds(tree.files, path) and not format_of(path)}
    if not unusual:
        return set()
    from depgap.static.docker_image import read_image

    image = read_image(tree, dockerfile)
    commands = (one for one, _ in image.commands(image.used_stages) if {"pip", "pip3"}.intersection(one.words))
    return unusual & {paths.join(folder, word) for one in commands for word in one.option("-r", "--requirement")}


def _is_packaged(manifests: list[str]) -> bool:
    return any(paths.name_of(path).lower() in METADATA_FILES for path in manifests)


def _group(tree: Tree, by_folder: dict[str, list[str]], sources: list[str], has_scripts: bool) -> dict[str, list[str]]:
    """A bare list of requirements makes a project only where it has code of its own to answer for."""
    sources = [path for path in sources if not path.endswith(".conf.py")]  # a server's settings are no program
    coded = {paths.nearest_above(path, by_folder) for path in sources}
    projects: dict[str, list[str]] = {}
    strays: list[str] = []
    for folder in sorted(by_folder, key=lambda name: (name != ".", name)):
        manifests = by_folder[folder]
        outer = paths.nearest_above(folder, by_folder)
        below = paths.relative(folder, outer or ".")
        kinds = non_production_kinds(below)
        is_sample = bool({"examples", "data", "vendored"} & set(kinds)) or (below.count("/") > 1 and bool(kinds))
        if len(by_folder) == 1 and folder not in coded and not kinds and sources:
            strays.append(folder)  # the only manifest, kept apart from the code
        elif _is_packaged(manifests) or (folder in coded and (outer is None or is_sample)):
            projects[folder] = manifests
        elif is_sample and folder not in coded:
            continue
        elif kinds or folder not in coded or (outer and _is_part_of_package(tree, folder, outer, by_folder[outer])):
            strays.append(folder)
        else:
            projects[folder] = manifests

    orphans = [path for path in sources if paths.nearest_above(path, projects) is None]
    for folder in strays:
        outer = folder if folder in projects else paths.nearest_above(folder, projects)
        if outer is None and folder in coded:
            outer = folder
        elif outer is None and not non_production_kinds(folder):
            # deploy/requirements.txt answers for the code beside deploy/ when nothing else does.
            homes = (above for above in paths.upwards(folder) if paths.beneath(orphans, above))
            outer = next(homes, None if projects or has_scripts else folder)
        if outer is not None:
            projects.setdefault(outer, []).extend(by_folder[folder])
    return projects


def _is_part_of_package(tree: Tree, folder: str, outer: str, outer_manifests: list[str]) -> bool:
    inside = paths.relative(folder, outer) == "src" or paths.holds(tree.files, f"{folder}/__init__.py")
    return inside and _is_packaged(outer_manifests)


def _refuse_unfollowed(tree: Tree) -> None:
    for path in tree.unfollowed:
        if format_of(path) not in (None, "conda") and scope_of_file(path) == "runtime":
            raise InputError(f"{path} is a link that {_link_fault(tree.root / path)}", "Put the file itself there.")


def _link_fault(link: Path) -> str:
    try:
        os.stat(link)
    except FileNotFoundError:
        return "leads nowhere"
    except OSError:
        return "leads round in a loop"
    return "leads out of the audited folder"
