"""Finds the project folders in a tree, those without a manifest included."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from depgap.static.git_index import repository_of
from depgap.static.model.registry import descriptors
from depgap.static.other_languages import is_unsupported_manifest
from depgap.static.shipping import non_production_kinds
from depgap.tracer.report.names import folder_name, is_generic

_NEVER_PROJECTS = ("node_modules", "__pycache__", "site-packages")
_DEEPEST = 32


def project_folders(root: Path, depth: int | None = None) -> list[Path]:
    """The outermost folders that hold a manifest, source or a repository; with `depth`, all that lie that deep."""
    if depth is not None:
        level = [root]
        for _ in range(depth):
            level = [child for folder in level for child in _listing(folder)[1]]
        return level
    files, children = _listing(root)
    if any(map(_is_manifest, files)):
        return [root]
    found = [folder for child in children for folder in _search(child, _DEEPEST)]
    # A study keeps its own scripts and repository beside its projects, so at the top those prove nothing.
    members = (
        one for one in found if {"tests", "docs"}.isdisjoint(non_production_kinds(one.relative_to(root).as_posix()))
    )
    if _is_project(root, files, children) and not any(_is_manifest(f) for one in members for f in _listing(one)[0]):
        return [root]
    return found


def named_folders(roots: Sequence[Path], depth: int | None = None) -> list[tuple[str, Path]]:
    """The short names that labels are read from, and that a store gives to projects which are new to it."""
    absolute = list(dict.fromkeys(Path(os.path.abspath(root)) for root in roots))
    endings = Counter(root.parts[start:] for root in absolute for start in range(len(root.parts)))
    named: dict[Path, str] = {}
    for root in absolute:
        parts = next(n for n in range(1, len(root.parts) + 1) if endings[root.parts[-n:]] == 1)
        for folder in project_folders(root, depth) if root.is_dir() else [root]:
            prefix = root.parts[-parts:] if len(absolute) > 1 or folder == root else ()
            named.setdefault(folder, Path(*prefix, folder.relative_to(root)).as_posix())
    return [(name, folder) for folder, name in named.items()]


def telling_name(name: str, folder: Path) -> str:
    """`shop/backend` for a bare `backend`, which could be anybody's."""
    return folder_name(folder.resolve()) if is_generic(name) and repository_of(folder.resolve()) else name


def main_language(files: Iterable[str]) -> str:
    counts = Counter(filter(None, map(_language_of, files)))
    return counts.most_common(1)[0][0] if counts else ""


def is_script(path: str) -> bool:
    """Whether it is source code, and not one of the manifests that are written in the language itself."""
    name = os.path.basename(path)
    return any(name.endswith(one.suffixes) and name not in one.source_manifests for one in descriptors().values())


def _search(folder: Path, levels_left: int) -> Iterator[Path]:
    files, children = _listing(folder)
    if _is_project(folder, files, children) or not levels_left or not os.access(folder, os.R_OK | os.X_OK):
        yield folder
    else:
        found = [one for child in children for one in _search(child, levels_left - 1)]
        # A project that cannot be read gets a row that says so.
        yield from found or ([folder] if any(map(is_unsupported_manifest, files)) else [])


def _is_project(folder: Path, files: Sequence[str], children: Sequence[Path]) -> bool:
    if any(_language_of(file) or _is_manifest(file) for file in files):
        return True
    return folder / "src" in children or os.path.lexists(folder / ".git")


def _language_of(file: str) -> str | None:
    return next((name for name, descriptor in descriptors().items() if file.endswith(descriptor.suffixes)), None)


def _is_manifest(name: str) -> bool:
    # Any script could carry a manifest, so its name says nothing.
    return not is_script(name) and any(descriptor.folder_of(name) for descriptor in descriptors().values())


def _listing(folder: Path) -> tuple[list[str], list[Path]]:
    """The names of its files, and the folders worth entering. Links are not followed."""
    try:
        with os.scandir(folder) as listed:
            entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listed)
    except OSError:
        return [], []
    folders = (folder / name for name, is_folder in entries if is_folder and not name.startswith("."))
    return [name for name, is_folder in entries if not is_folder], [
        child for child in folders if child.name not in _NEVER_PROJECTS and not os.path.lexists(child / "pyvenv.cfg")
    ]
