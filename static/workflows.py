"""What a repository's workflows install when they deploy it, and whether one publishes it."""

import re
from collections.abc import Iterator
from typing import Any

from depgap.static import paths
from depgap.static.command_files import shared_text
from depgap.static.formats.shell_script import ShellCommand, commands_in
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project, Tree
from depgap.static.model.records import Location
from depgap.static.text import MEGABYTE

_BLUEPRINT = "render.yaml"
_PLAIN_BUILD = re.compile(r"pip3? install -r [\w./-]+|poetry install|uv sync(?: --frozen| --locked)?")
_DEPLOYS = re.compile(
    r"azure/(?:webapps-deploy|functions-action)|appleboy/ssh-action|google-github-actions/deploy-|beanstalk-deploy"
    r"|heroku-deploy|update-function-code|\b(?:serverless|sls|sam|eb|zappa|chalice|gcloud app) deploy"
)
_NOT_THE_PRODUCT = re.compile(r"(?i)gh-pages|-pages@|mkdocs|sphinx|jupyter-book|pypi|twine|\bcdk\b|ansible|pulumi")
_CHECKS = re.compile(r"(?i)(?<![a-z])(tests?|lint|checks?|docs?|e2e|ci|coverage|security|quality)(?![a-z])")


def any_workflow_matches(tree: Tree, pattern: str) -> bool:
    return any(re.search(pattern, shared_text(tree, file, MEGABYTE)) for file in _workflows(tree))


def deploy_commands(tree: Tree, word: str) -> Iterator[tuple[str, list[ShellCommand]]]:
    """Of each deploying file that holds the word. The commands' folders start at the tree's root, as `/`."""
    for file in (*_workflows(tree), *([_BLUEPRINT] if paths.holds(tree.files, _BLUEPRINT) else ())):
        text = shared_text(tree, file, MEGABYTE)
        if word in text and (file == _BLUEPRINT or _deploys(file, text)):
            yield file, list(_commands(file, text))


def start_commands(project: Project) -> Iterator[tuple[str, Location]]:
    """Those of a Render blueprint's services in the project's folder, unless their build may install the program."""
    if not paths.holds(project.tree.files, _BLUEPRINT):
        return
    from depgap.static.formats.yaml_file import line_of

    root = _parsed(_BLUEPRINT, shared_text(project.tree, _BLUEPRINT, MEGABYTE))
    for service in _items(_at(root, "services")):
        start, build, folder = (_text(_at(service, key)) for key in ("startCommand", "buildCommand", "rootDir"))
        if start and paths.join(".", folder or ".") == project.path and _PLAIN_BUILD.fullmatch(build.strip()):
            yield start, Location(_BLUEPRINT, line_of(_at(service, "startCommand")))


def _workflows(tree: Tree) -> list[str]:
    return [file for file in paths.beneath(tree.files, ".github/workflows") if file.endswith((".yml", ".yaml"))]


def _deploys(file: str, text: str) -> bool:
    is_named = re.search(r"deploy|(?<![a-z])cd(?![a-z])", paths.name_of(file).lower())
    return bool(is_named or _DEPLOYS.search(text)) and not _NOT_THE_PRODUCT.search(text)


def _commands(file: str, text: str) -> Iterator[ShellCommand]:
    from depgap.static.formats.yaml_file import line_of

    root = _parsed(file, text)
    scripts = [(_at(one, "buildCommand"), _at(one, "rootDir")) for one in _items(_at(root, "services"))]
    for name, job in (pair for pair in _items(_at(root, "jobs")) if isinstance(pair, tuple)):
        if "deploy" in str(name.value) or "build" in str(name.value) or not _CHECKS.search(str(name.value)):
            usual = _at(job, "defaults", "run", "working-directory") or _at(
                root, "defaults", "run", "working-directory"
            )
            for step in _items(_at(job, "steps")):
                scripts.append(
                    (_at(step, "run") or _at(step, "with", "script"), _at(step, "working-directory") or usual)
                )
    for script, folder in scripts:
        if script and isinstance(script.value, str):
            yield from _in_script(
                script.value, line_of(script) + (script.style == "|"), str(folder.value if folder else ".")
            )


def _in_script(script: str, first_line: int, folder: str) -> Iterator[ShellCommand]:
    script = re.sub(r"\$\{\{[^}\n]*\}\}", "${EXPRESSION}", script)
    return commands_in(script, {}, paths.join("/", folder), lambda offset: first_line + script.count("\n", 0, offset))


def _parsed(file: str, text: str) -> Any:
    from depgap.static.formats.yaml_file import parse_yaml

    try:
        return parse_yaml(file, text)
    except InputError:
        return None


def _text(node: Any) -> str:
    return node.value if node and isinstance(node.value, str) else ""


def _at(node: Any, *keys: str) -> Any:
    from depgap.static.formats.yaml_file import member

    for key in keys:
        node = pair[1] if (pair := member(node, key)) else None
    return node


def _items(node: Any) -> list[Any]:
    """A list's nodes, or a mapping's pairs of them."""
    return node.value if node and isinstance(node.value, list) else []
