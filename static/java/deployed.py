"""The Java that a project's Dockerfile runs it on."""

from collections.abc import Iterator

from depgap.static.java.module import Module
from depgap.static.model.findings import MANIFESTS_DISAGREE, Finding
from depgap.static.model.project import Project
from depgap.static.model.records import Location

# The tag of a JDK's own image starts with its version, and that of a build tool's ends with it.
_JAVA_IMAGE = (
    r"(?:^|/)(?:eclipse-temurin|openjdk|amazoncorretto|sapmachine|adoptopenjdk|zulu-openjdk[\w-]*|liberica-open[\w-]+):(?:1\.)?(\d+)"
    r"|(?:temurin|corretto|jdk|jre|distroless/java)-?(\d{1,2})(?!\d)"
)


def java_of_image(project: Project, final_only: bool = False) -> tuple[int, Location] | None:
    """That of the final stage, or else of the stage that builds for it."""
    if not project.shipped or not any("erfile" in file for file in project.tree.files):
        return None
    from depgap.static.docker_image import images_of

    for image in images_of(project):
        if (found := image.base(_JAVA_IMAGE, [image.final] if final_only else ())) and 8 <= int(found[0][:3]) < 40:
            return int(found[0]), found[1]
    return None


def level_to_run(project: Project, level: int | None) -> int | None:
    """An image that is too old for the classes is a finding, and the run goes on without it."""
    found = java_of_image(project)
    return max(found[0], level or 0) if found else level


def image_too_old(project: Project, own: Module) -> Iterator[Finding]:
    if own.java and (found := java_of_image(project, final_only=True)) and found[0] < own.java:
        message = (
            f"{own.manifest} compiles for Java {own.java}, and the image has Java {found[0]}, which cannot load that"
        )
        hint = f"start {found[1].path} from an image with Java {own.java} or later"
        yield Finding(MANIFESTS_DISAGREE, "error", message, None, (found[1],), hint)
