"""What starts a project once it is deployed: its Procfile, its Render blueprint or its image for production."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from depgap.static import paths
from depgap.static.formats.procfile import read_procfile
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.workflows import start_commands

if TYPE_CHECKING:
    from depgap.static.docker_image import DockerImage

# Under any other name it may build a worker, a proxy or a tool.
_MAIN = re.compile(r"(?i)(?:prod(?:uction)?\.)?(?:docker|container)file(?:[.-]prod(?:uction)?)?")


def main_image(project: Project) -> "DockerImage | None":
    if not any("erfile" in file for file in project.files):
        return None
    from depgap.static.docker_image import images_of, is_own

    own = (image for image in images_of(project) if is_own(image, project))
    return next((image for image in own if _MAIN.fullmatch(paths.name_of(image.file))), None)


def deployed_commands(project: Project) -> Iterator[tuple[str, Location]]:
    for process in read_procfile(project):
        if process.name in ("web", "worker"):
            yield process.command, process.location
    yield from start_commands(project)
    if (image := main_image(project)) and image.final.argv:
        yield " ".join(image.final.argv), Location(image.file, image.final.command_line)
