"""The Java that a project's Dockerfile builds and runs it on."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from depgap.static.command_files import may_be_deployed
from depgap.static.java.module import Module
from depgap.static.model.findings import MANIFESTS_DISAGREE, Finding
from depgap.static.model.project import Project
from depgap.static.model.records import Location

if TYPE_CHECKING:
    from depgap.static.docker_image import DockerImage
    from depgap.static.formats.dockerfile import BuildStage

# The tag of a JDK's own image starts with its version, and that of a build tool's ends with it.
_JAVA_IMAGE = (
    r"(?:^|/)(?:eclipse-temurin|openjdk|amazoncorretto|sapmachine|adoptopenjdk|zulu-openjdk[\w-]*|liberica-open[\w-]+):(?:1\.)?(\d+)"
    r"|(?:temurin|corretto|jdk|jre|distroless/java)-?(\d{1,2})(?!\d)"
)


def level_to_run(project: Project, level: int | None) -> int | None:
    """The image's Java, unless that is older than the language level, which `image_too_old` reports."""
    found = _java_of_image(project, lambda image: image.used_stages)
    return max(found[0], level or 0) if found else level


def level_to_build(project: Project, level: int | None) -> int | None:
    """The Java of the stage that builds for the image, which may be another than the image's own."""
    found = _java_of_image(project, lambda image: [*image.used_stages[1:], image.final])
    return max(found[0], level or 0) if found else level


def image_too_old(project: Project, own: Module) -> Iterator[Finding]:
    found = _java_of_image(project, lambda image: [image.final])
    if found and found[0] < (own.java or 0):
        version, at = found
        message = f"{own.manifest} compiles for Java {own.java}, and the image's Java {version} cannot load that"
        hint = f"start {at.path} from an image with Java {own.java} or later"
        yield Finding(MANIFESTS_DISAGREE, "error", message, None, (at,), hint)


def _java_of_image(
    project: Project, stages: "Callable[[DockerImage], Sequence[BuildStage]]"
) -> tuple[int, Location] | None:
    """The version in the first of these stages that has one."""
    if not project.shipped or not may_be_deployed(project.tree):
        return None
    from depgap.static.docker_image import images_of

    for image in images_of(project):
        for stage in stages(image):
            found = image.base(_JAVA_IMAGE, [stage])
            if found and len(found[0]) < 3 and int(found[0]) >= 8:
                return int(found[0]), found[1]
    return None
