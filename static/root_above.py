"""Finds the folder above the audited one that its projects are built from, such as the root of their workspace."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from depgap.static import paths
from depgap.static.git_index import index_entries, repository_of
from depgap.static.model.project import Project, Tree
from depgap.static.model.registry import descriptor_of, descriptors
from depgap.static.text import text_or_nothing

# `../lib`, `file:../lib`, `${basedir}/../lib` or `".."`. Not `...`, and not a range such as `1..2`.
_CLIMB = re.compile(r"""(?:(?<![\w./-])|(?<=[})]/))(?:\./)?(\.\.(?:/[\w.@-]+)*)(?![\w.])""")
_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//\s).*")
VERSION_FROM_GIT = re.compile(
    r"[-_.]scm\b|\bscm[-_]|[\"']scm[\"']|[-_]vcs\b|version(eer|ingit)|dunamai|dynamic-versioning|git[-_]version|\bpbr\b"
    r"|git\W+describe|miniver",
    re.IGNORECASE,
)


def root_above(projects: Sequence[Project], ceiling: Path | None) -> Path:
    """The audited folder itself, when its projects stand alone. Nothing above `ceiling` is looked at."""
    folder = projects[0].tree.root
    above = _folders_above(folder, ceiling)
    if not above:
        return folder
    needed = {folder}
    for project in projects:
        if project.manifests and not project.script:
            needed.update(_workspace_root(project, above))
    # A manifest is untrusted and can name any `../` path, so paths are followed only when git tracks the folder.
    files = [folder / manifest for project in projects if project.shipped for manifest in project.manifests]
    files += [file for one in (*needed, *{file.parent for file in files}) for file in _build_files(one)]
    named = set(_named_paths(files, folder, above[-1]))
    if (top := repository_of(folder)) and top in above and any(VERSION_FROM_GIT.search(_text(file)) for file in files):
        named.add(top)
    if named and _is_tracked(folder):
        needed |= named
    return Path(os.path.commonpath(needed))


def owner_above(folder: Path, ceiling: Path | None) -> Iterator[Path]:
    """For a folder with no manifest: the folders of its repository that have one, nearest first."""
    if _is_tracked(folder):
        yield from (above for above in _folders_above(folder, ceiling) if any(_build_files(above)))


def _folders_above(folder: Path, ceiling: Path | None) -> list[Path]:
    """Nearest first. They end at the repository's top, and before the home folder or one that another user owns."""
    top, home = repository_of(folder), Path(os.path.realpath(os.path.expanduser("~")))
    found = []
    for above in folder.parents:
        is_beyond = any(limit and not above.is_relative_to(limit) for limit in (top, ceiling))
        if is_beyond or home.is_relative_to(above) or above.stat().st_uid != folder.stat().st_uid:
            break
        found.append(above)
    return found


def _is_tracked(folder: Path) -> bool:
    return bool(index_entries(folder))


def _workspace_root(project: Project, above: list[Path]) -> Iterator[Path]:
    """Asks the ecosystem for the root, with a tree of only the files that can list members, to spare a walk."""
    descriptor, top, folder = descriptor_of(project.ecosystem), above[-1], project.tree.root
    listing = [one / name for one in above for name in descriptor.root_files if _is_plain_file(one / name)]
    if not listing:
        return
    inside = folder.relative_to(top).as_posix()
    manifests = tuple(paths.join(inside, manifest) for manifest in project.manifests)
    own = (paths.join(one, name) for one in paths.upwards(project.path) for name in descriptor.root_files)
    files = {*manifests, *(file.relative_to(top).as_posix() for file in listing)}
    files.update(paths.join(inside, file) for file in own if paths.holds(project.tree.files, file))
    tree = Tree(top, tuple(sorted(files)))
    member = replace(project, tree=tree, path=paths.join(inside, project.path), manifests=manifests, files=manifests)
    yield top / descriptor.root_of(replace(member, neighbours=descriptor.find_manifests(tree)))


def _named_paths(files: list[Path], folder: Path, top: Path) -> Iterator[Path]:
    """The folders between `top` and `folder` that those files name, or that the build files there name in turn."""
    seen = set(files)
    for file in files:  # the list grows
        text = _text(file)
        for climb in _CLIMB.findall(_COMMENT.sub("", text)) if ".." in text else ():
            target = Path(os.path.normpath(file.parent / climb))
            if target.is_relative_to(top) and not target.is_relative_to(folder) and os.path.exists(target):
                is_folder = target.is_dir()
                yield target if is_folder else target.parent
                further = set(_build_files(target) if is_folder else filter(_is_plain_file, [target])) - seen
                seen |= further
                files += further


def _build_files(folder: Path) -> Iterator[Path]:
    names = (name for descriptor in descriptors().values() for name in descriptor.build_files)
    return filter(_is_plain_file, (folder / name for name in names))


def _text(file: Path) -> str:
    return text_or_nothing(file.parent, file.name)


def _is_plain_file(path: Path) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)
