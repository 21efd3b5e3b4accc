"""The image that a project's Dockerfile builds: its stages, and where its paths come from in the tree."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from depgap.static import paths
from depgap.static.formats.dockerfile import BuildStage, RunStep, instructions_in, stages_in
from depgap.static.formats.shell_script import ShellCommand
from depgap.static.memo import per_tree
from depgap.static.model.project import Project, Tree
from depgap.static.model.records import Location
from depgap.static.text import text_or_nothing

Place = tuple[str, str]  # a path in the image, and the tree's path that it comes from

NOT_PRODUCTION = re.compile(r"(?i)(?<![a-z])(dev|develop(ment)?|local|tests?|e2e|ci|debug|lint|docs)(?![a-z])")
_DOCKERFILE = re.compile(r"(?i)([\w-]+\.)*(docker|container)file([.-](?!md$|dockerignore$)[\w.-]+)?")
_MOST_PLACES = 200


class DockerImage:
    def __init__(self, tree: Tree, file: str) -> None:
        self.tree, self.file = tree, file
        self.text = text_or_nothing(tree.root, file)
        self.stages = stages_in(self.text)
        self.final = final_stage(self.stages)
        self._places: dict[int, list[Place]] = {}

    @cached_property
    def used_stages(self) -> list[BuildStage]:
        """The final stage, and then those that it takes files from."""
        by_name = {key: stage for number, stage in enumerate(self.stages) for key in (stage.name, str(number)) if key}
        used = [self.final]
        for stage in used:  # the list grows
            for copied in (*stage.copies, *(mount for step in stage.steps for mount in step.mounts)):
                if (earlier := by_name.get(copied.stage)) and not any(earlier is known for known in used):
                    used.append(earlier)
        return used

    @cached_property
    def setup_text(self) -> str:
        """What every stage runs and sets."""
        return "\n".join(one.text for one in instructions_in(self.text) if one.keyword in ("RUN", "ARG", "ENV"))

    def commands(self, stages: Iterable[BuildStage]) -> Iterator[tuple[ShellCommand, list[Place]]]:
        """Each command of the stages' RUN steps once, with where the files that it can see come from."""
        done: set[int] = set()
        for stage in stages:
            for step in stage.steps:
                if id(step) not in done:
                    done.add(id(step))
                    places = [*self._mounted(step), *self.places(stage)]
                    yield from ((command, places) for command in step.commands())

    def places(self, stage: BuildStage) -> list[Place]:
        if id(stage) not in self._places:
            self._places[id(stage)] = places_of(self.tree, self._context, self.stages, stage)
        return self._places[id(stage)]

    def base(self, pattern: str, stages: Sequence[BuildStage] = ()) -> tuple[str, Location] | None:
        """What the pattern's group matches in the name of the nearest outside image that it fits."""
        for stage in stages or self.used_stages:
            if found := re.search(pattern, stage.image.partition("@")[0]):
                return next(filter(None, found.groups()), ""), Location(self.file, stage.line)
        return None

    @cached_property
    def _context(self) -> str:
        return context_of(self.tree, self.file, self.stages)

    def _mounted(self, step: RunStep) -> list[Place]:
        own = (mount for mount in step.mounts if not mount.stage)
        return [(paths.join(mount.target), paths.join(self._context, mount.source.lstrip("/"))) for mount in own]


def images_of(project: Project) -> list[DockerImage]:
    """The production images, likeliest first. A Dockerfile above the project counts if it copies its folder."""
    images = []
    for file in sorted(dockerfiles(project), key=lambda file: "prod" not in paths.name_of(file).lower()):
        image = read_image(project.tree, file)
        name = re.escape(paths.name_of(project.path))
        if is_own(image, project) or re.search(rf"(?im)^\s*(?:COPY|ADD)\b.*\s(?:\S*/)?{name}[/ ].*\S", image.text):
            images.append(image)
    return sorted(images, key=lambda image: not is_own(image, project))


def is_own(image: DockerImage, project: Project) -> bool:
    return paths.is_within(image.file, project.path)


@per_tree
def read_image(tree: Tree, file: str) -> DockerImage:
    return DockerImage(tree, file)


def dockerfiles(project: Project) -> list[str]:
    folders = [paths.join(folder, inner) for folder in paths.upwards(project.path) for inner in (".", "docker")]
    named = (file for file in project.tree.files if "erfile" in file and paths.parent(file) in folders)
    files = [f for f in named if _DOCKERFILE.fullmatch(name := paths.name_of(f)) and not NOT_PRODUCTION.search(name)]
    return sorted(files, key=lambda file: (folders.index(paths.parent(file)), len(file)))


def final_stage(stages: Sequence[BuildStage], target: str = "") -> BuildStage:
    """The stage named `target`, or else the last. Stages named for development are passed over."""
    for_production = [stage for stage in stages if not NOT_PRODUCTION.search(stage.name)]
    named = [stage for stage in for_production if target and stage.name == target]
    return (named or for_production or stages or [BuildStage("", {}, {})])[-1]


def context_of(tree: Tree, dockerfile: str, stages: Sequence[BuildStage]) -> str:
    """Guesses the build context: the nearest folder that has the most of what the Dockerfile copies."""
    sources = {copied.source for stage in stages for copied in stage.copies if not copied.stage}
    folders = [folder for folder in paths.ancestors(dockerfile) if paths.name_of(folder) != "docker"] or ["."]
    folders.append(paths.parent(dockerfile))
    return max(folders, key=lambda folder: sum(exists(tree, paths.join(folder, source)) for source in sources))


def places_of(tree: Tree, context: str, stages: Sequence[BuildStage], final: BuildStage) -> list[Place]:
    """Maps the paths of the stage `final` to the tree's, by following COPY through the stages.

    A copy that keeps its name also maps the folder above: after `COPY api/src /app/src`, /app stands for api.
    """
    by_stage: dict[str, list[Place]] = {}
    for number, stage in enumerate(stages):
        exact: list[Place] = []
        for earlier, source, target in reversed(stage.copies[:_MOST_PLACES]):
            source = paths.join("/", source) if earlier else paths.join(context, source.lstrip("/"))
            known = by_stage.get(earlier, []) if earlier else [(source, source)]
            exact += [(paths.join(target, posixpath.relpath(at, source)), to) for at, to in known if _is_in(at, source)]
            for found in sources_of(known, source) if earlier else [source]:
                is_file = paths.holds(tree.files, found) or "*" in found
                if is_file and (target.endswith("/") or target == stage.workdir):
                    exact = [place for place in exact if place != (paths.join(target), found)]
                    exact.append((paths.join(target, paths.name_of(found)), found))
                else:
                    exact.append((paths.join(target), found))
        places = sorted(dict.fromkeys(exact), key=lambda place: -len(place[0]))[:_MOST_PLACES]
        for at, source in places:  # the list grows
            if paths.name_of(at) == paths.name_of(source):
                places.append((posixpath.dirname(at), paths.parent(source)))
        by_stage[stage.name] = by_stage[str(number)] = list(dict.fromkeys(places))
        if stage is final:
            return by_stage[str(number)]
    return []


def sources_of(places: Iterable[Place], path: str) -> list[str]:
    """Where an absolute path of the image may come from, likeliest first."""
    found = (paths.join(source, posixpath.relpath(path, at)) for at, source in places if _is_in(path, at))
    return list(dict.fromkeys(found))


def exists(tree: Tree, path: str) -> bool:
    return paths.holds(tree.files, path) or bool(paths.beneath(tree.files, path))


def _is_in(path: str, folder: str) -> bool:
    return folder == "/" or path == folder or path.startswith(f"{folder}/")
