"""What a Dockerfile's stages install with apt."""

import re
from collections.abc import Iterator, Sequence

from depgap.static.docker_image import DockerImage, images_of, read_image
from depgap.static.formats.shell_script import ShellCommand
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.model.registry import descriptor_of

_APT = ("apt", "apt-get")
_TAKE_A_VALUE = ("-o", "-t", "-c", "--option", "--target-release")
_MINIMAL_IMAGE = re.compile(r"slim|(?:^|/)(?:debian|ubuntu)(?:[:@]|$)")
_BRINGS_LIBRARIES = re.compile(r"\bldd\b|\.so\b|LD_LIBRARY_PATH|auditwheel|-static\b|_STATIC|SHARED_LIBS=O")
_SYSTEM_FOLDER = re.compile(r"(?:/usr)?(?:/?$|/(?:lib|lib64|s?bin|share)(?:/|$))")


def installed_by_dockerfiles(project: Project, plainly_named: Sequence[str]) -> Iterator[tuple[str, Location, bool]]:
    """Each package as it is written, its place, and whether the final image lacks it."""
    images = [read_image(project.tree, file) for file in plainly_named]
    # Where the -dev packages are judged as claims, only a Dockerfile that is surely the project's may make them.
    if not images and not descriptor_of(project.ecosystem).builds_with_debian:
        images = images_of(project)[:1]
    for image in images:
        kept = {word for command, _ in image.commands([image.final]) for word, _ in _packages(command)}
        is_bare = _has_only_its_own_packages(image)
        for command, _ in image.commands(image.stages):
            for word, line in _packages(command):
                yield word, Location(image.file, line), is_bare and word not in kept


def _has_only_its_own_packages(image: DockerImage) -> bool:
    """A full base image has many libraries already, and a stage may copy them from another or link them in."""
    borrows = any(copied.stage and _SYSTEM_FOLDER.match(copied.source) for copied in image.final.copies)
    return bool(_MINIMAL_IMAGE.search(image.final.image)) and not borrows and not _BRINGS_LIBRARIES.search(image.text)


def _packages(command: ShellCommand) -> Iterator[tuple[str, int]]:
    words = command.words
    start = next((number for number, word in enumerate(words) if word.rpartition("/")[2] in _APT), len(words))
    if "install" in words[start:]:
        for number in range(words.index("install", start) + 1, len(words)):
            if words[number - 1] not in _TAKE_A_VALUE:
                yield words[number], command.lines[number]
