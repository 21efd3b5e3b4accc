"""Finds the lock file that goes with a project's manifests, and so the tool that installs it."""

from collections.abc import Iterator
from contextlib import suppress

from depgap.static import paths
from depgap.static.graph import reachable
from depgap.static.memo import per_tree
from depgap.static.model.errors import InputError
from depgap.static.model.findings import Finding, unreadable_manifest
from depgap.static.model.project import Project, Tree
from depgap.static.model.records import Package
from depgap.static.python.declared import Tool
from depgap.static.python.manifests.file_names import format_of_chosen
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.text import text_or_nothing


def choose_lock(
    project: Project, essential: list[PythonManifest], findings: list[Finding]
) -> tuple[Tool, str | None, list[Package]]:
    """The tool, the lock file and its packages. One that cannot be read is added to `findings`."""
    own_tool: Tool = next((manifest.tool for manifest in essential if manifest.tool), "pip")
    for tool, path in _lock_files(project, {format_of_chosen(manifest.path) for manifest in essential}):
        locked = _locked(project.tree, path, tool)
        if isinstance(locked, InputError):
            findings.append(unreadable_manifest(path, locked, "warning"))
            continue
        packages = list(locked.values()) if paths.parent(path) == project.path else _members_part(locked, essential)
        if packages is not None:
            return (own_tool, None, packages) if own_tool == "conda" else (tool, path, packages)
    return own_tool, None, []


@per_tree
def _locked(tree: Tree, path: str, tool: Tool) -> dict[str, Package] | InputError:
    from depgap.static.python.manifests.locks import read_lock

    try:
        return {package.name: package for package in read_lock(tree.root, path, tool)}
    except InputError as error:
        return error


def _members_part(locked: dict[str, Package], manifests: list[PythonManifest]) -> list[Package] | None:
    """What one member can reach of its workspace's lock. None when it is no member."""

    def needs(name: str) -> list[str]:
        package = locked.get(name)
        lists = (package.requires or (), *package.extras.values()) if package else ()
        return [need.name for listed in lists for need in listed]

    own = [manifest.name for manifest in manifests if manifest.name and manifest.name in locked]
    claimed = [claim.name for manifest in manifests for claim in manifest.claims]
    return [locked[name] for name in reachable((*own, *claimed), needs) if name in locked] if own else None


def workspace_root(project: Project) -> str:
    """The folder of the uv workspace that lists the project, or else its own."""
    from depgap.static.formats.toml_file import TomlFile

    for path in paths.named(project.tree.files, paths.ancestors(project.path), ["pyproject.toml"]):
        with suppress(InputError):
            toml = TomlFile.read(project.tree.root, path)
            members, excluded = (toml.strings("tool", "uv", "workspace", key) for key in ("members", "exclude"))
            inside = paths.relative(project.path, paths.parent(path))
            if paths.matches(inside, tuple(members)) and not paths.matches(inside, tuple(excluded)):
                return paths.parent(path)
    return project.path


def _lock_files(project: Project, formats: set[str]) -> Iterator[tuple[Tool, str]]:
    candidates: list[tuple[Tool, str]] = []
    if project.script:
        candidates = [("uv", paths.name_of(project.script) + ".lock")]
    elif "pyproject" in formats:
        candidates = [("uv", "uv.lock"), ("poetry", "poetry.lock"), ("pdm", "pdm.lock")]
        # A project that has changed tools may have left the old lock behind, so the manifest's own tables decide.
        if sum(paths.holds(project.tree.files, paths.join(project.path, name)) for _, name in candidates) > 1:
            text = text_or_nothing(project.tree.root, paths.join(project.path, "pyproject.toml"))
            candidates.sort(key=lambda candidate: f"[tool.{candidate[0]}" not in text)
    if "pipfile" in formats:
        candidates.append(("pipenv", "Pipfile.lock"))
    if not project.script:
        candidates.append(("pylock", "pylock.toml"))
    found = [(tool, paths.join(project.path, name)) for tool, name in candidates]
    if "pyproject" in formats:  # the members of a uv workspace share its lock file
        found += [("uv", paths.join(folder, "uv.lock")) for folder in paths.ancestors(project.path)]
    return ((tool, path) for tool, path in found if paths.holds(project.tree.files, path))
