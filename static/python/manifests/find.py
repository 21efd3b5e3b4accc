"""Decides which files are manifests, and which project each belongs to."""

import os
import re
from pathlib import Path

from depgap.static import paths
from depgap.static.errors import InputError
from depgap.static.project import Tree
from depgap.static.python.manifests.file_names import (
    METADATA_FILES,
    SOURCE_SUFFIXES,
    Format,
    format_of,
    home_folder,
    scope_of_file,
)
from depgap.static.shipping import aside_kinds
from depgap.static.text import read_text

_DECLARES: dict[Format, str] = {
    "pyproject": r"^project\.|^\s*\[\s*[\"']?(?:project\b|dependency-groups|tool\.(?:poetry|pdm|flit|uv\.workspace))",
    "setup.cfg": r"^\[(?:options[.\]]|metadata\][^\[]*^name\b)",
    "setup.py": r"^\s*(?:from|import)\b.*\b(?:setuptools|distutils|skbuild|cx_Freeze)|\binstall_requires\b",
    "pixi": r"^\s*python\s*=|pypi-dependencies",  # Pixi also serves projects in other languages
    "conda": r"^dependencies\s*:",
}
_LIKE_A_REQUIREMENT = r"\s*(?:--?[a-z]|\.|\S+://|[\w./-]+\s*(?:\[.*\])?\s*(?:[<>=!~;@(#\\]|--|$))"
_SCRIPT_BLOCK = re.compile(rb"(?:^(?:\xef\xbb\xbf)?|[\r\n])# /// script[ \t]*[\r\n]")
_SCRIPT_HEAD_BYTES = 16_384


def find_manifests(tree: Tree) -> dict[str, tuple[str, ...]]:
    _refuse_unfollowed(tree)
    by_folder: dict[str, list[str]] = {}
    for path in tree.files:
        if (kind := format_of(path)) and _is_manifest(tree, path, kind):
            by_folder.setdefault(home_folder(path), []).append(path)
    sources = [path for path in tree.files if path.endswith(SOURCE_SUFFIXES)]
    scripts = {path for path in sources if _carries_manifest(tree, path)}
    sources = [path for path in sources if path not in scripts]

    projects = _group(tree, by_folder, sources, has_scripts=bool(scripts))
    if all(aside_kinds(paths.parent(key) if key in scripts else key) for key in (*projects, *scripts)) and any(
        not aside_kinds(paths.parent(path)) for path in sources
    ):
        return {}  # a manifest for the docs or the tests must not make the shipped code look audited
    for folder, manifests in projects.items():
        # One that only configures tools still names the build's requirements and the layout.
        if paths.holds(tree.files, pyproject := paths.join(folder, "pyproject.toml")) and pyproject not in manifests:
            manifests.append(pyproject)
    found = {folder: tuple(sorted(manifests)) for folder, manifests in projects.items()}
    return dict(sorted((found | {script: (script,) for script in scripts}).items()))


def folder_of(manifest: str) -> str | None:
    return home_folder(manifest) if format_of(manifest) or manifest.endswith((".py", ".pyw")) else None


def _is_packaged(manifests: list[str]) -> bool:
    return any(paths.name_of(path).lower() in METADATA_FILES for path in manifests)


def _group(tree: Tree, by_folder: dict[str, list[str]], sources: list[str], has_scripts: bool) -> dict[str, list[str]]:
    """A bare list of requirements makes a project only where it has code of its own to answer for."""
    coded = {paths.nearest_above(path, by_folder) for path in sources}
    projects: dict[str, list[str]] = {}
    strays: list[str] = []
    for folder in sorted(by_folder, key=lambda name: (name != ".", name)):
        manifests = by_folder[folder]
        outer = paths.nearest_above(folder, by_folder)
        below = paths.relative(folder, outer or ".")
        kinds = aside_kinds(below)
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
        elif outer is None and not aside_kinds(folder):
            # deploy/requirements.txt answers for the code beside deploy/ when nothing else does.
            homes = (above for above in paths.upwards(folder) if paths.beneath(orphans, above))
            outer = next(homes, None if projects or has_scripts else folder)
        if outer is not None:
            projects.setdefault(outer, []).extend(by_folder[folder])
    return projects


def _is_part_of_package(tree: Tree, folder: str, outer: str, outer_manifests: list[str]) -> bool:
    inside = paths.relative(folder, outer) == "src" or paths.holds(tree.files, f"{folder}/__init__.py")
    return inside and _is_packaged(outer_manifests)


def _is_manifest(tree: Tree, path: str, kind: Format) -> bool:
    name = paths.name_of(path).lower()
    if kind == "pipfile" or (name in ("requirements.txt", "requirements.in") and scope_of_file(path) == "runtime"):
        return True
    try:
        text = read_text(tree.root, path)
    except InputError:
        return kind != "conda" or name.startswith("environment.")  # its reader says what is wrong
    if kind == "requirements":
        lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")]
        # A specification in prose, or another tool's list, may have the same name.
        return sum(not re.match(_LIKE_A_REQUIREMENT, line) for line in lines) * 2 <= len(lines)
    if kind == "setup.py" and paths.parent(path) != "." and paths.holds(tree.files, path[:-8] + "__init__.py"):
        # Most likely a module that happens to be called setup.
        return "install_requires" in text and re.search(r"^(?:from|import) setuptools\b", text, re.M) is not None
    return re.search(_DECLARES[kind], text, re.M) is not None


def _carries_manifest(tree: Tree, path: str) -> bool:
    if path.endswith(".ipynb") or (
        paths.parent(path) != "." and paths.holds(tree.files, paths.parent(path) + "/__init__.py")
    ):
        return False
    try:
        with open(f"{tree.root}/{path}", "rb") as file:
            head = file.read(_SCRIPT_HEAD_BYTES)
    except OSError:  # reported when its imports are read
        return False
    block = _SCRIPT_BLOCK.search(head)
    # A block inside a triple-quoted string is somebody's example.
    return block is not None and not any(head.count(quotes, 0, block.start()) % 2 for quotes in (b'"""', b"'''"))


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
