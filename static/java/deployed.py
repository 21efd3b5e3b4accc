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
    """An image that is too old for the classes is a finding, and the run goes on without it."""
    found = _javas_of_image(project)
    return max(found[0][0], level or 0) if found else level


def level_to_build(project: Project, level: int | None) -> int | None:
    """A room has one JDK. An earlier stage may build on an older one, which the build's plug-ins can depend on."""
    found = _javas_of_image(project)
    return max(min(found)[0], level or 0) if found else level


def image_too_old(project: Project, own: Module) -> Iterator[Finding]:
    for version, at in _javas_of_image(project, final_only=True):
        if version < (own.java or 0):
            message = f"{own.manifest} compiles for Java {own.java}, and the image's Java {version} cannot load that"
            hint = f"start {at.path} from an image with Java {own.java} or later"
            yield Finding(MANIFESTS_DISAGREE, "error", message, None, (at,), hint)


def _javas_of_image(project: Project, final_only: bool = False) -> list[tuple[int, Location]]:
    """That of the final stage, and then of those that build for it."""
    if not project.shipped or not may_be_deployed(project.tree):
        return []
    from depgap.static.docker_image import images_of

    for image in images_of(project):
        named = (image.base(_JAVA_IMAGE, [stage]) for stage in image.used_stages[: 1 if final_only else None])
        if found := [
            (int(version), at) for version, at in filter(None, named) if len(version) < 3 and int(version) >= 8
        ]:
            return found
    return []
