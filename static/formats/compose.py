"""A compose file's services, with their variables filled in as they would be on a machine that sets none."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from depgap.static import paths
from depgap.static.formats.shell_words import fill_in
from depgap.static.formats.untyped import as_dict, as_list
from depgap.static.model.project import Project
from depgap.static.text import text_or_nothing

_FILE_NAME = re.compile(r"(docker-)?compose([.-][\w.-]+)?\.ya?ml")
_FOR_DEVELOPMENT = re.compile(r"dev|local|test|override|debug|ci\b")


class ComposeService(NamedTuple):
    name: str
    file: str
    image: str
    context: str | None  # the folder that it is built from, in the tree
    dockerfile: str | None
    entrypoint: tuple[str, ...]
    command: tuple[str, ...]
    environment: dict[str, str]  # a variable that it takes from its caller is empty
    settings: Mapping[str, Any]  # all of them, as they are written


def services_near(project: Project, variables: Mapping[str, str] | None = None) -> list[ComposeService]:
    """Of the compose files in the project's folder and above it: the nearest first, and production before the rest."""
    folders = paths.upwards(project.path)
    files = [file for file in project.tree.files if "compose" in file and paths.parent(file) in folders]
    files.sort(key=lambda file: (folders.index(paths.parent(file)), _is_for_development(file), len(file)))
    return [
        service
        for file in files
        if _FILE_NAME.fullmatch(paths.name_of(file))
        for service in services_in(file, text_or_nothing(project.tree.root, file), variables or {})
    ]


def builds(service: ComposeService, project: Project) -> bool:
    """Whether the service is built from the project's own folder."""
    return project.path in (service.context, service.dockerfile and paths.parent(service.dockerfile))


def services_in(file: str, text: str, variables: Mapping[str, str]) -> Iterator[ComposeService]:
    """A file that compose would refuse has none."""
    import yaml

    try:
        services = as_dict(as_dict(yaml.safe_load(text)).get("services"))
    except (yaml.YAMLError, RecursionError, ValueError):
        return

    def text_of(value: object) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        return fill_in(str(value), variables) if isinstance(value, str | int | float) else ""

    def words_of(value: object) -> tuple[str, ...]:
        with suppress(ValueError):
            return tuple(map(text_of, value) if isinstance(value, list) else shlex.split(text_of(value)))
        return ()

    for name, settings in services.items():
        settings = as_dict(settings)
        build, given = settings.get("build"), settings.get("environment")
        context = dockerfile = None
        if build:
            folder = build if isinstance(build, str) else as_dict(build).get("context", ".")
            context = paths.join(paths.parent(file), text_of(folder))
            dockerfile = paths.join(context, text_of(as_dict(build).get("dockerfile", "Dockerfile")))
        environment = {str(key): text_of(value) for key, value in as_dict(given).items()}
        for pair in map(text_of, as_list(given)):
            environment[pair.partition("=")[0]] = pair.partition("=")[2]
        image, entrypoint, command = (settings.get(key) for key in ("image", "entrypoint", "command"))
        yield ComposeService(
            str(name),
            file,
            text_of(image),
            context,
            dockerfile,
            words_of(entrypoint),
            words_of(command),
            environment,
            settings,
        )


def _is_for_development(file: str) -> bool:
    return bool(_FOR_DEVELOPMENT.search(paths.name_of(file)))
