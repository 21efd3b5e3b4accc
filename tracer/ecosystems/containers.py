"""What a project's Dockerfiles and compose files start, with the image's paths traced back to the project's."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from depgap.static import docker_image, paths
from depgap.static.docker_image import NOT_PRODUCTION
from depgap.static.formats import compose
from depgap.static.formats.untyped import as_list
from depgap.static.model.project import Project, Tree
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.entrypoint_scripts import Process, final_processes
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import Entry, ImageContents

_CHORE = re.compile(
    r"(?<![a-z])(migrat\w*|seed|collectstatic|init_?db|healthcheck|pytest|unittest|tests?(?=/)|setup\.py)(?![a-z])"
)
_ROOMS_OWN = {"PORT": "8000"}
_MOST_IMAGES = 12


@dataclass(frozen=True, slots=True)
class Image:
    tree: Tree
    places: tuple[tuple[str, str], ...]  # a path in the image and the tree's path that it comes from, likeliest first
    contents: ImageContents

    def in_tree(self, path: str) -> list[str]:
        """Where an absolute path of the image may come from. A build's output is not there yet."""
        return docker_image.sources_of(self.places, path)

    def existing(self, path: str) -> str | None:
        return next((found for found in self.in_tree(path) if docker_image.exists(self.tree, found)), None)

    def script(self, name: str, workdir: str) -> str:
        folders = (workdir,) if "/" in name else (workdir, "/usr/local/bin", "/usr/bin", "/bin")
        file = next(filter(None, (self.existing(paths.join(folder, name)) for folder in folders)), "")
        return text_or_nothing(self.tree.root, file) if paths.holds(self.tree.files, file) else ""


@dataclass(frozen=True, slots=True)
class ContainerCommand:
    """An ecosystem takes it only if it knows the program, and the project has what that is told to run."""

    process: Process
    image: Image
    reason: str

    @property
    def program(self) -> str:
        return paths.name_of(self.process.argv[0])

    @property
    def folders(self) -> list[str]:
        """Those of the tree that its working folder may stand for."""
        return [
            folder
            for folder in self.image.in_tree(self.process.workdir)
            if docker_image.exists(self.image.tree, folder)
        ]

    def sources_of(self, word: str) -> list[str]:
        return self.image.in_tree(paths.join(self.process.workdir, word))

    def entry(
        self, project: Project, head: Sequence[str], arguments: Sequence[str], folder: str, settings: Sequence[str] = ()
    ) -> Entry:
        """`head` starts the program in the room, in that folder of the tree and with those `NAME=value` settings."""
        kept = self._in_room(arguments)
        move = ("-C", paths.join(COPY, folder)) if folder != project.path else ()
        argv = (*(("env", *move, *settings) if move or settings else ()), *head, *kept)
        shown = shlex.join((*head, *kept))
        if move:
            shown = f"cd {shlex.quote(posixpath.relpath(f'/{folder}', f'/{project.path}'))} && {shown}"
        is_partial = self.process.is_prepared or len(kept) < len(list(filter(None, arguments)))
        return Entry(argv, self.reason, shown, image=replace(self.image.contents, is_partial=is_partial))

    def _in_room(self, arguments: Sequence[str]) -> list[str]:
        """Without the options that name what only the image has, and with a port that needs no privilege."""
        kept: list[str] = []
        for before, word in zip(("", *arguments), arguments, strict=False):
            flag, equals, value = word.partition("=") if word.startswith("-") and "=" in word else ("", "", word)
            if value.startswith("/") and not value.startswith(("/dev/", "/tmp")) and value != "/":
                found = self.image.existing(paths.join(value))
                is_empty_folder = "." not in value and paths.name_of(value.rstrip("/")) in self.image.contents.made
                value = paths.join(COPY, found) if found else "/tmp" if is_empty_folder else ""
            elif re.search(r"port|bind|listen|^-[bp]$", flag or before):
                value = "" if value.startswith("unix:") else re.sub(r"(^|:)\d{1,3}$|(:)$", r"\1\g<2>8000", value)
            if value and word != "--help":
                kept.append(flag + equals + value)
            elif not word.startswith("-") and re.fullmatch(r"-[\w-]+", before) and kept[-1:] == [before]:
                kept.pop()
        return kept


def container_commands(project: Project, copy: Path) -> Iterator[ContainerCommand]:
    """Likeliest first. A file that is not in the room's copy may hold secrets, and is not read."""
    services = [
        service
        for service in compose.services_near(project, _ROOMS_OWN)
        if untrusted.is_file(copy, service.file) and not service.settings.get("profiles")
        if (service.dockerfile or _volumes(service)) and not NOT_PRODUCTION.search(service.name)
    ]
    serving = [one for one in services if one.settings.get("ports") or one.settings.get("expose")]
    # Beside a server, the other services are its workers and chores.
    others = [one for one in services if not any(server.context == one.context for server in serving)]
    first = [one for one in serving if not NOT_PRODUCTION.search(paths.name_of(one.file))]
    starts: list[tuple[str | None, compose.ComposeService | None]] = [
        *((one.dockerfile, one) for one in first if not NOT_PRODUCTION.search(one.dockerfile or "")),
        *((file, None) for file in docker_image.dockerfiles(project)),
        *((one.dockerfile, one) for one in (*serving, *others)),
    ]
    for dockerfile, service in starts[:_MOST_IMAGES]:
        if dockerfile is None or untrusted.is_file(copy, dockerfile):
            yield from _commands(project.tree, dockerfile, service)


def is_started_by_container(project: Project, script: str) -> bool:
    """Whether a CMD or an ENTRYPOINT names the script. Such a script needs its image, so it is never run."""
    images = (docker_image.read_image(project.tree, file) for file in docker_image.dockerfiles(project))
    words = (word for image in images for stage in image.stages for word in stage.argv)
    return any(re.search(rf"(?<![\w.-]){re.escape(script)}", word) for word in words)


def _commands(tree: Tree, dockerfile: str | None, service: compose.ComposeService | None) -> Iterator[ContainerCommand]:
    stages = docker_image.read_image(tree, dockerfile).stages if dockerfile else []
    build = service.settings.get("build") if service else None
    started = [stage for stage in stages if stage.argv] or stages
    stage = docker_image.final_stage(started, str(build.get("target", "")).lower() if isinstance(build, dict) else "")
    context = (
        service.context if service and service.context else docker_image.context_of(tree, dockerfile or ".", stages)
    )
    places = [*(_volumes(service) if service else ()), *docker_image.places_of(tree, context, stages, stage)]
    made = [paths.name_of(copied.target.rstrip("/")) for copied in stage.copies if copied.stage]
    made += [paths.name_of(word.rstrip("/")) for run in stage.runs for word in _made_by(run)]
    installed = frozenset(word for run in stage.runs for word in re.findall(r"[\w.-]+", run))
    image = Image(tree, tuple(places), ImageContents(frozenset(filter(None, made)), installed))

    argv, workdir, environment = stage.argv, stage.workdir, {**_ROOMS_OWN, **stage.environment}
    reason = f"the {'CMD' if stage.cmd else 'ENTRYPOINT'} of {dockerfile}"
    if service:
        workdir = paths.join(workdir, str(service.settings.get("working_dir", ".")))
        environment |= {name: value for name, value in service.environment.items() if value}
        if service.entrypoint or service.command:
            argv = (*(service.entrypoint or stage.entrypoint), *service.command)
            reason = f"the command of {service.name} in {service.file}"
    for process in final_processes(Process(argv, workdir, environment), image.script):
        line = " ".join(process.argv)
        if "\0" not in line and not _CHORE.search(line):
            yield ContainerCommand(process, image, reason)


def _volumes(service: compose.ComposeService) -> list[tuple[str, str]]:
    mounts = (str(volume).split(":") for volume in as_list(service.settings.get("volumes")))
    return [
        (paths.join(mount[1]), paths.join(paths.parent(service.file), mount[0]))
        for mount in mounts
        if mount[0].startswith(".") and mount[1:] and mount[1].startswith("/")
    ]


def _made_by(run: str) -> list[str]:
    return [
        word for words in re.findall(r"\b(?:mkdir|touch) ([^;&|]+)", run) for word in words.split() if word[0] != "-"
    ]
