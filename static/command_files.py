"""Which files hold commands for a project: task runners, containers, process managers, CI and shell scripts."""

import re

from depgap.static import paths
from depgap.static.project import Project
from depgap.static.text import MEGABYTE, text_or_nothing

_NAME = re.compile(
    r"(GNUm|[Mm])akefile|\.?[Jj]ustfile|[Tt]askfile(\.\w+)?\.ya?ml|\.?mise\.toml|Rakefile|Earthfile|Tiltfile|Jenkinsfile"
    r"|(.*\.)?(Docker|Container)file.*|.*compose.*\.ya?ml|Procfile.*|supervisord?\.conf|crontab|\.replit"
    r"|(render|app|railway|fly|nixpacks|cloudbuild|buildspec|\.gitlab-ci|\.travis|\.pre-commit-config)\.(ya?ml|toml|json)"
    r"|.*\.(sh|bash|zsh|bat|cmd|ps1|mk|just|service)"
)
_PLACE = re.compile(r"(^|/)(\.husky/[\w-]+|\.(github|circleci)/.*\.ya?ml|\.vscode/tasks\.json)$")


def holds_commands(file: str) -> bool:
    return bool(_NAME.fullmatch(paths.name_of(file)) or ("." in file and _PLACE.search(file)))


def command_files_above(project: Project) -> list[str]:
    """Those outside its folder that name that folder, and lie in no project beside it."""
    if project.path == ".":
        return []
    tree = project.tree
    found = []
    for file in tree.remembered("command files", lambda: list(filter(holds_commands, tree.files))):
        owner = paths.nearest_above(file, project.neighbours) or "."
        is_above = paths.is_within(project.path, owner) and not paths.is_within(file, project.path)
        if is_above and names_folder(text_or_nothing(tree.root, file, MEGABYTE), project.path):
            found.append(file)
    return found


def names_folder(text: str, folder: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(paths.name_of(folder))}(?![\w-])", text) is not None
