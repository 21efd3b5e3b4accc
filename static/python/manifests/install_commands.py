"""What a project's Dockerfile, or else its deploy workflow, installs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from depgap.static import paths
from depgap.static.docker_image import DockerImage, Place, images_of, is_own, read_image, sources_of
from depgap.static.formats.shell_script import UNKNOWN, ShellCommand
from depgap.static.knowledge.tables import Names
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project, Settings, Tree
from depgap.static.model.records import Claim, Location
from depgap.static.python.declared import Deployment
from depgap.static.python.manifests.file_names import format_of_chosen, scope_of_file
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.python.manifests.neighbours import Neighbours
from depgap.static.python.manifests.requirement import is_url, name_from_source, normalise, parse_requirement
from depgap.static.text import text_or_nothing
from depgap.static.workflows import deploy_commands

_INSTALLERS = Names("python/deploying", "installers")
_TAKE_A_VALUE = Names("python/deploying", "options-with-values")
_PIP = re.compile(
    r"(?:\S*/)?(?:pip[\d.]*|uv pip|python[\d.]* (?:-\w )*-m (?:uv )?pip) (?:-\S+ )*(?:install|wheel|sync)\b"
)
_FROM_THE_MANIFEST = re.compile(
    r"\b(?:uv (?:sync|export|build|pip compile)|(?:poetry|pdm|pipenv|flit|pixi) (?:-\S+ )*(?:install|sync|export|build"
    r"|requirements|lock)|pip-(?:compile|sync)|setup\.py|(?:conda|mamba) (?:env|install|create))\b"
)
_SYSTEM_PACKAGE = r"\bpy(?:thon)?3-(?!pip|dev|venv|setuptools|wheel)"
_MAY_INSTALL = re.compile(rf"^(?:make|just|task|(?:ba)?sh|\S+\.sh)(?: |$)|{_SYSTEM_PACKAGE}")
_PYTHON_IMAGE = r"(?:(?:^|/)python:|(?:^|/)uv:.*python|[-:]python)(3\.\d+|2\.7)"
_IMAGE_WITHOUT_PACKAGES = re.compile(r"(?:^|/)(?<!lambda/)(?:python3?|debian|ubuntu|alpine|cuda|uv)(?:[:@]|-debian|$)")
_STARTS_NO_PRODUCT = re.compile(r"\b(?:pytest|tox|jupyter\S*|sleep|tail|mkdocs|sphinx\S*)\b|^\S*sh$|^$")


def with_contents(deployment: Deployment, manifests: Sequence[PythonManifest], neighbours: Neighbours) -> Deployment:
    """Adds the claims, constraints and options of the requirements files that the deployment installs."""
    lists = [manifest for manifest in manifests if manifest.path in deployment.files]
    lines = tuple(neighbours.named(claim) for manifest in lists for claim in manifest.claims)
    installs_itself = any(claim.source == manifest.folder for manifest in lists for claim in manifest.claims)
    # Its own release from the index brings what its metadata lists.
    releases = [claim for claim in deployment.literal if any(claim.name == one.name for one in manifests)]
    installs_itself = installs_itself or bool(releases)
    return replace(
        deployment,
        extras=[*deployment.extras, *(extra for claim in releases for extra in claim.extras)],
        lines=lines,
        constraints=tuple(claim for manifest in lists for claim in manifest.constraints),
        options=tuple(option for manifest in lists for option in manifest.options),
        is_read_by_metadata=any(set(one.included) & set(deployment.files) for one in manifests if one.is_metadata),
        installs_metadata=deployment.installs_metadata or installs_itself,
        is_whole=deployment.is_whole and not installs_itself and not any(manifest.computed for manifest in lists),
    )


def literal_lists(tree: Tree) -> dict[str, tuple[str, ...]]:
    """The Dockerfiles that name packages themselves, by their folder."""
    found: dict[str, tuple[str, ...]] = {}
    for file in (file for file in tree.files if paths.name_of(file) == "Dockerfile"):
        project = Project(tree, paths.parent(file), "python", (), (), Settings())
        deployment = _from_image(project, read_image(tree, file))
        if deployment and deployment.literal and deployment.is_whole:
            found[project.path] = (file,)
    return found


def python_of_image(project: Project) -> tuple[str, Location] | None:
    return next(filter(None, (image.base(_PYTHON_IMAGE) for image in images_of(project))), None)


def other_supplies(project: Project) -> Iterator[str]:
    """What gives the project's images packages besides pip: a base image that has some, and the system's packages."""
    for image in images_of(project):
        if image.final.image and not _IMAGE_WITHOUT_PACKAGES.search(image.final.image):
            yield image.final.image
        yield from re.findall(rf"{_SYSTEM_PACKAGE}([\w.-]+)", image.setup_text)


def read_deployment(project: Project) -> Deployment | None:
    for image in images_of(project):
        if found := _from_image(project, image):
            return found
    for file, commands in deploy_commands(project.tree, "pip"):
        found = _from_commands(project, file, [(command, [("/", ".")]) for command in commands], None)
        # A list of tools alone, such as a provider's client, says nothing of what is deployed.
        if found and (found.files or _is_in_a_manifest(project, found.literal)):
            return found
    return None


def _is_in_a_manifest(project: Project, literal: Sequence[Claim]) -> bool:
    texts = (text_or_nothing(project.tree.root, path) for path in project.manifests)
    words = {normalise(word) for text in texts for word in re.findall(r"[\w.-]+", text)}
    return any(claim.name in words for claim in literal)


def _from_image(project: Project, image: DockerImage) -> Deployment | None:
    found = _from_commands(project, image.file, image.commands(image.used_stages), image)
    if found is None or not (found.files or is_own(image, project)):
        return None
    started = " ".join(image.final.argv)
    found.is_whole &= (
        bool(_IMAGE_WITHOUT_PACKAGES.search(image.final.image))
        and not _STARTS_NO_PRODUCT.search(started)
        and not re.search(r"\b(?:uv|poetry|pipenv|pdm|pip3?)\b", started)
        and not any(_MAY_INSTALL.search(" ".join(command.words)) for command, _ in image.commands(image.used_stages))
    )
    return found


def _from_commands(
    project: Project, file: str, commands: Iterable[tuple[ShellCommand, list[Place]]], image: DockerImage | None
) -> Deployment | None:
    found, is_all_read = None, True
    for command, places in commands:
        line = " ".join(command.words)
        pip = _PIP.match(line)
        if not pip and not _FROM_THE_MANIFEST.search(line):
            is_all_read &= not _PIP.search(line)  # behind a wrapper, such as `sudo -u app` or `su -c`
            continue
        found = found or Deployment(Location(file, command.lines[0]), image)
        if command.is_conditional:
            found.is_whole = False
        elif pip:
            if not (found.files or found.literal or found.installs_metadata):
                found.at = Location(file, command.lines[0])
            _add_pip(found, project, command, len(pip[0].split()), places)
        else:
            _add_tool(found, command)
    if found:
        found.is_whole &= is_all_read and not found.installs_metadata and bool(found.files or found.literal)
    return found


def _add_tool(found: Deployment, command: ShellCommand) -> None:
    line = " ".join(command.words)
    found.installs_metadata = True
    found.extras += [normalise(one) for value in command.option("--extra", "--extras", "-E") for one in value.split()]
    found.extras += ["*"] if "--all-extras" in command.words else []
    is_narrowed = (
        re.search(r"--(?:no-dev|no-default-groups|no-group|only|without|prod)", line)
        or "UV_NO_DEV" in command.variables
    )
    found.installs_development |= bool(
        re.search(r"(?:uv sync|(?:poetry|pdm) (?:install|sync))", line) and not is_narrowed
    )


def _add_pip(found: Deployment, project: Project, command: ShellCommand, start: int, places: list[Place]) -> None:
    words = command.words
    for number in range(start, len(words)):
        option, word = words[number - 1], words[number]
        if joined := re.fullmatch(r"(--requirement|--editable)=(.*)|(-[re])(.+)", word):
            option, word = joined[1] or joined[3], joined[2] or joined[4]
        is_list = re.fullmatch(r"--requirements?|-[Uq]*r", option) or (words[start - 1] == "sync" and word[:1] != "-")
        if option in _TAKE_A_VALUE or word.startswith("-"):
            continue
        if is_list:
            _add_list(found, project, [*sources_of(places, paths.join(command.folder, word))], word)
        else:
            _add_literal(found, word, Location(found.at.path, command.lines[number]))


def _add_list(found: Deployment, project: Project, sources: list[str], word: str) -> None:
    if project.path == "." and not found.image:  # a script on a server works in a folder of its own
        sources.append(paths.join(word))
    path = next((source for source in sources if paths.holds(project.tree.files, source)), "")
    if path not in project.manifests:
        found.is_whole = False
        found.installs_absent_list |= not path
        found.other_lists += [path] if path else []
    elif format_of_chosen(path) != "requirements":
        found.installs_metadata = True
    elif scope_of_file(paths.name_of(path)) == "dev":
        found.installs_development = found.image is not None
        found.is_whole &= found.image is None  # a workflow installs it for its tests
    elif path not in found.files:
        found.files.append(path)


def _add_literal(found: Deployment, word: str, at: Location) -> None:
    claim = None
    with suppress(InputError):
        claim = None if word == UNKNOWN else parse_requirement(word, at, "runtime")
    if claim is None:
        found.is_whole = False
    elif claim.source and not is_url(claim.source):
        if "*" not in word or "dist/" in word:  # a folder of wheels holds what `pip wheel` was asked for
            found.installs_metadata = True
            found.extras += claim.extras
    elif claim.name not in _INSTALLERS:
        # A local version, such as 2.1.0+cpu, exists only on the index that the command names.
        spec = re.sub(r"\+[\w.]+", "", claim.spec)
        found.literal.append(replace(claim, name=claim.name or name_from_source(claim.source or word), spec=spec))
