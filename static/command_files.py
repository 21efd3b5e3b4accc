"""Which files hold commands for a project: task runners, containers, process managers, CI and shell scripts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from depgap.static import paths
from depgap.static.memo import per_tree
from depgap.static.model.project import Project, Tree
from depgap.static.text import MEGABYTE, text_or_nothing

_SCRIPT = re.compile(
    r"procfile.*|(?:.*\.)?(?:docker|container)file(?:\..*)?|(?:gnu)?makefile|\.?justfile|jenkinsfile|crontab"
    r"|earthfile|\.replit|.*\.(?:sh|bash|zsh|bat|cmd|ps1|mk|just|service|rake|smk)|sconstruct|sconscript"
    r"|(?:rake|jake|snake)file(?:\.\w+)?|package-scripts\.js|(?:tasks|noxfile|fabfile|dodo)\.py"
)
_SETTINGS_WITH_COMMANDS = re.compile(
    r"(?:^|/)(?:\.husky/[\w-]+|\.(?:github|circleci)/.*\.ya?ml|\.vscode/tasks\.json|supervisord?\.conf"
    r"|(?:[Tt]askfile(?:\.\w+)?|[^/]*compose[^/]*|\.?mise|render|railway|fly|nixpacks|cloudbuild|buildspec"
    r"|\.gitlab-ci|\.travis|\.pre-commit-config)\.(?:ya?ml|toml)|(?:railway|composer)\.json)$"
)
EDITOR_TASKS = (".vscode/tasks.json", ".vscode/launch.json")
_DEPLOYMENT_FOLDERS = frozenset(
    {".github", ".circleci", ".devcontainer", "bin", "ci", "compose", "deploy", "deployment", "deployments", "docker"}
    | {"infra", "k8s", "kubernetes", "ops", "scripts", "systemd"}
)
_LEVELS_ABOVE_THE_TREE = 2  # as from services/api to the top of its repository


def is_script(file_name: str) -> bool:
    """Whether any of its lines may be a command."""
    return _SCRIPT.fullmatch(file_name.lower()) is not None


def holds_commands(file: str) -> bool:
    is_settings = file.endswith((".yml", ".yaml", ".toml", ".json", ".conf")) or ".husky/" in file
    return is_script(paths.name_of(file)) or (is_settings and bool(_SETTINGS_WITH_COMMANDS.search(file)))


@per_tree
def may_be_deployed(tree: Tree) -> bool:
    """A quick test, which spares most checks the readers of Dockerfiles and workflows."""
    return any("erfile" in file or file.startswith((".github/workflows/", "render.y")) for file in tree.files)


def files_above(project: Project) -> Iterator[str]:
    """The files in the tree, outside a project's folder, that may start it."""
    for folder in paths.ancestors(project.path):
        for path in _command_files_in(project.tree, folder):
            owner = paths.nearest_above(path, project.neighbours)
            if owner is None or (owner != project.path and paths.is_within(project.path, owner)):
                yield path


def folders_above_the_tree(root: Path) -> Iterator[Path]:
    """For a project that is audited by its own path: the nearest folders above it, within its repository."""
    for folder in (root, *root.parents)[:_LEVELS_ABOVE_THE_TREE]:
        if folder == folder.parent or os.path.lexists(folder / ".git"):
            return
        yield folder.parent


def files_above_the_tree(root: Path) -> Iterator[str]:
    """Their paths are relative to `root`."""
    for level, folder in enumerate(folders_above_the_tree(root), 1):
        try:
            names = sorted(entry.name for entry in os.scandir(folder) if entry.is_file(follow_symlinks=False))
        except OSError:
            return
        yield from ("../" * level + name for name in names if _may_hold_commands(name))
        yield from ("../" * level + name for name in EDITOR_TASKS if os.path.isfile(folder / name))


def commands_above(project: Project) -> Iterator[str]:
    """The files above a project, in the tree or not, that hold commands and name its folder."""
    tree = project.tree
    folder = (tree.root / project.path).name
    for file in (*files_above(project), *files_above_the_tree(tree.root)):
        if holds_commands(file) and names_folder(shared_text(tree, file, MEGABYTE), folder):
            yield file


@per_tree
def shared_text(tree: Tree, file: str, limit: int) -> str:
    """The text of a file that every project beneath it searches."""
    return text_or_nothing(tree.root, file, limit)


def names_folder(text: str, folder: str) -> bool:
    name = paths.name_of(folder)
    return name in text and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) is not None


@per_tree
def _command_files_in(tree: Tree, folder: str) -> list[str]:
    """The files that may hold commands, directly in the folder or in one of its deployment folders."""
    found = []
    for path in paths.beneath(tree.files, folder):
        first, _, rest = paths.relative(path, folder).partition("/")
        is_near = not rest or first in _DEPLOYMENT_FOLDERS
        if (is_near and _may_hold_commands(paths.name_of(path))) or f"{first}/{rest}" in EDITOR_TASKS:
            found.append(path)
    return found


def _may_hold_commands(name: str) -> bool:
    is_settings = name.endswith((".yml", ".yaml", ".toml", ".conf")) and "lock" not in name
    return is_settings or is_script(name) or name in ("package.json", "tox.ini")
