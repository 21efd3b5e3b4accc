"""What a project tells its installer besides its dependencies: indexes, extras and groups."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from depgap.static import paths
from depgap.static.formats.toml_file import TomlFile
from depgap.static.formats.untyped import as_dict, as_list
from depgap.static.graph import reachable
from depgap.static.memo import per_tree
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project, Tree
from depgap.static.model.records import Claim
from depgap.static.python.declared import Declarations
from depgap.static.python.manifests.lock_choice import workspace_root
from depgap.static.python.names import table
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.ecosystems.python.package_index import Index, from_uv_settings, is_public

_INDEX_OPTIONS = ("--index-url", "--no-index", "--find-links", "--extra-index-url")
_UV_RESOLUTION = ("override-dependencies", "dependency-metadata", "prerelease", "extra-build-dependencies")
_PIPFILE_TABLES = ("source", "requires", "scripts", "pipenv", "packages")


class ExtrasAndGroups(NamedTuple):
    """As the project spells them."""

    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


@per_tree
def toml_at(tree: Tree, folder: str, name: str = "pyproject.toml") -> TomlFile:
    """Empty for a file that is absent or broken, which its reader or its tool reports."""
    path = paths.join(folder, name)
    with suppress(InputError):
        if paths.holds(tree.files, path):
            return TomlFile.read(tree.root, path)
    return TomlFile(path, "")


def uv_settings(project: Project) -> Iterator[tuple[TomlFile, tuple[str, ...]]]:
    """Each file, and the keys under which the settings lie in it. Those that win come first."""
    for folder in dict.fromkeys((project.path, workspace_root(project))):
        yield toml_at(project.tree, folder, "uv.toml"), ()
        yield toml_at(project.tree, folder), ("tool", "uv")


def project_index(project: Project, declared: Declarations) -> Index:
    """The indexes that its settings name, for an installer that does not read those."""
    found = Index()
    for toml, keys in uv_settings(project):
        found = found.over(from_uv_settings(as_dict(toml.get(*keys)), Path(COPY, paths.parent(toml.path))))
    if declared.requirement_files:
        return replace(found, explicit_urls=())
    pyproject, pipfile = toml_at(project.tree, project.path), toml_at(project.tree, project.path, "Pipfile")
    lists = (pyproject.get("tool", "poetry", "source"), pyproject.get("tool", "pdm", "source"), pipfile.get("source"))
    sources = [one for listed in lists if isinstance(listed, list) for one in listed if isinstance(one, dict)]
    urls = [url for url in (*found.explicit_urls, *(str(one.get("url", "")) for one in sources)) if url]
    private = tuple(url for url in urls if not is_public(url))
    return found.over(Index(extra_urls=private, in_order=bool(private)))


def has_own_resolution(project: Project, declared: Declarations) -> bool:
    """Whether its tool is told something that pip is not, and may therefore succeed where pip fails."""
    is_told = any(toml.get(*keys, key) for toml, keys in uv_settings(project) for key in _UV_RESOLUTION)
    return bool(
        is_told
        or toml_at(project.tree, project.path).get("tool", "pdm", "resolution")
        or project_index(project, declared).urls
    )


def claims_to_ask_about(project: Project, declared: Declarations, claims: Iterable[Claim]) -> list[Claim]:
    """Those whose names may go to the caller's index. With an index of the project's own, any other may be private."""
    has_own = project_index(project, declared).urls or any(
        o.startswith(_INDEX_OPTIONS) for o in declared.installer_options
    )
    return [claim for claim in claims if not claim.source and (not has_own or table.is_well_known(claim.name))]


def has_public_names_only(project: Project, claims: Iterable[Claim]) -> bool:
    return all(not one.source and table.is_well_known(one.name) for one in claims) and builds_with_public_packages(
        project
    )


def builds_with_public_packages(project: Project) -> bool:
    """Whether every package of the tree names only well-known build requirements."""
    for folder in {project.path, *project.neighbours}:
        needs = toml_at(project.tree, folder).get("build-system", "requires")
        names = (re.split(r"[^\w.-]", str(need).strip())[0] for need in as_list(needs))
        if not all(table.is_well_known(canonicalize_name(name)) for name in names):
            return False
    return True


def selectable(project: Project, tool: str) -> ExtrasAndGroups:
    """The extras and groups that this tool can be asked for."""
    if tool == "pipenv":
        tables = toml_at(project.tree, project.path, "Pipfile").data
        return ExtrasAndGroups(groups=tuple(name for name in tables if name not in _PIPFILE_TABLES))
    toml = toml_at(project.tree, project.path)
    extras = [*as_dict(toml.get("project", "optional-dependencies")), *as_dict(toml.get("tool", "poetry", "extras"))]
    groups = [*as_dict(toml.get("dependency-groups"))]
    if tool == "pdm":
        groups += as_dict(toml.get("tool", "pdm", "dev-dependencies"))
    else:
        groups += [
            *as_dict(toml.get("tool", tool, "group")),
            *["dev"] * bool(toml.get("tool", tool, "dev-dependencies")),
        ]
    return ExtrasAndGroups(tuple(dict.fromkeys(extras)), tuple(dict.fromkeys(groups)))


def with_included(project: Project, own_name: str | None, names: set[str]) -> set[str]:
    """Those extras and groups, and the ones that they take in by `include-group` or by the project's own name."""
    toml = toml_at(project.tree, project.path)
    tables = (as_dict(toml.get("project", "optional-dependencies")), as_dict(toml.get("dependency-groups")))

    def included(wanted: str) -> Iterator[str]:
        lists = (entries for one in tables for name, entries in one.items() if canonicalize_name(name) == wanted)
        for entry in (entry for entries in lists if isinstance(entries, list) for entry in entries):
            if isinstance(entry, dict):
                yield canonicalize_name(str(entry.get("include-group", "")))
            elif (own := re.match(r"\s*([\w.-]+)\s*\[(.*?)\]", str(entry))) and canonicalize_name(own[1]) == own_name:
                yield from (canonicalize_name(extra.strip()) for extra in own[2].split(","))

    return set(reachable(names, included))
