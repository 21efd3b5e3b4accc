"""Finds the lock file that goes with a project's manifests, and so the tool that installs it."""

from collections.abc import Iterator
from contextlib import suppress

from depgap.static import paths
from depgap.static.model.errors import InputError
from depgap.static.model.findings import Finding, unreadable_manifest
from depgap.static.model.project import Project
from depgap.static.model.records import Package
from depgap.static.python.declared import Tool
from depgap.static.python.manifests.file_names import format_of_chosen
from depgap.static.python.manifests.manifest import PythonManifest


def choose_lock(
    project: Project, essential: list[PythonManifest], findings: list[Finding]
) -> tuple[Tool, str | None, list[Package]]:
    """The tool, the lock file and its packages. One that cannot be read is added to `findings`."""
    own_tool: Tool = next((manifest.tool for manifest in essential if manifest.tool), "pip")
    for tool, path in _lock_files(project, {format_of_chosen(manifest.path) for manifest in essential}):
        from depgap.static.python.manifests.locks import read_lock

        try:
            packages = read_lock(project.tree.root, path, tool)
        except InputError as error:
            findings.append(unreadable_manifest(path, error, "warning"))
            continue
        is_ours = paths.parent(path) == project.path or any(
            package.name == manifest.name for package in packages for manifest in essential
        )
        if is_ours:
            return (own_tool, None, packages) if own_tool == "conda" else (tool, path, packages)
    return own_tool, None, []


def workspace_root(project: Project) -> str:
    """The folder of the uv workspace that lists the project, or else its own."""
    from depgap.static.formats.toml_file import TomlFile

    for folder in paths.ancestors(project.path):
        if paths.holds(project.tree.files, path := paths.join(folder, "pyproject.toml")):
            with suppress(InputError):
                toml = TomlFile.read(project.tree.root, path)
                members, excluded = (toml.strings("tool", "uv", "workspace", key) for key in ("members", "exclude"))
                inside = paths.relative(project.path, folder)
                if paths.matches(inside, tuple(members)) and not paths.matches(inside, tuple(excluded)):
                    return folder
    return project.path


def _lock_files(project: Project, formats: set[str]) -> Iterator[tuple[Tool, str]]:
    candidates: list[tuple[Tool, str]] = []
    if project.script:
        candidates = [("uv", paths.name_of(project.script) + ".lock")]
    elif "pyproject" in formats:
        candidates = [("uv", "uv.lock"), ("poetry", "poetry.lock"), ("pdm", "pdm.lock")]
    if "pipfile" in formats:
        candidates.append(("pipenv", "Pipfile.lock"))
    if not project.script:
        candidates.append(("pylock", "pylock.toml"))
    found = [(tool, paths.join(project.path, name)) for tool, name in candidates]
    if "pyproject" in formats:  # the members of a uv workspace share its lock file
        found += [("uv", paths.join(folder, "uv.lock")) for folder in paths.ancestors(project.path)]
    return ((tool, path) for tool, path in found if paths.holds(project.tree.files, path))
