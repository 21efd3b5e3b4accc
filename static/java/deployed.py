"""The Java that a project's Dockerfile runs it on."""

from collections.abc import Iterator

from depgap.static.command_files import may_be_deployed
from depgap.static.java.module import Module
from depgap.static.model.findings import MANIFESTS_DISAGREE, Finding
from depgap.static.model.project import Project
from depgap.static.model.records import Location

# The tag of a JDK's own image starts with its version, and that of a build tool's ends with it.
_JAVA_IMAGE = (
    r"(?:^|/)(?:eclipse-temurin|openjdk|amazoncorretto|sapmachine|adoptopenjdk|zulu-openjdk[\w-]*|liberica-open[\w-]+):(?:1\.)?(\d+)"
    r"|(?:temurin|corretto|jdk|jre|distroless/java)-?(\d{1,2})(?!\d)"
)


def level_to_run(project: Project, level: int | None) -> int | None:
    """The image's Java, unless that is older than the language level, which `image_too_old` reports."""
    found = _java_of_image(project)
    return max(found[0], level or 0) if found else level


def image_too_old(project: Project, own: Module) -> Iterator[Finding]:
    found = _java_of_image(project, final_only=True)
    if found and found[0] < (own.java or 0):
        version, at = found
        message = f"{own.manifest} compiles for Java {own.java}, and the image's Java {version} cannot load that"
        hint = f"start {at.path} from an image with Java {own.java} or later"
        yield Finding(MANIFESTS_DISAGREE, "error", message, None, (at,), hint)


def _java_of_image(project: Project, final_only: bool = False) -> tuple[int, Location] | None:
    """The version in the final stage, or else in a stage that builds for it."""
    if not project.shipped or not may_be_deployed(project.tree):
        return None
    from depgap.static.docker_image import images_of

    for image in images_of(project):
        for stage in [image.final] if final_only else image.used_stages:
            found = image.base(_JAVA_IMAGE, [stage])
            if found and len(found[0]) < 3 and int(found[0]) >= 8:
                return int(found[0]), found[1]
    return None
