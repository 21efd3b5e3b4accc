"""Finds what to run: the given command, a start script, the main class, or failing those every class."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import islice

from depgap.static import paths
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.model.findings import ENTRY_POINT, Finding
from depgap.static.model.records import Location
from depgap.tracer.ecosystems import start_files
from depgap.tracer.ecosystems.containers import container_commands
from depgap.tracer.ecosystems.java import jars
from depgap.tracer.ecosystems.java.build_environment import SETTINGS, BuildEnvironment
from depgap.tracer.ecosystems.java.graph import Graph
from depgap.tracer.ecosystems.job import PROBES, Job
from depgap.tracer.trace.observation import Entry

_BUILD_TOOL = re.compile(r"\b(mvnw?|gradlew?)\b")
_LAUNCHER_GOAL = re.compile(r"exec:java|spring-boot:run|:?run|:?bootRun")
_LAUNCHER_OPTION = re.compile(r"(?:-Dexec\.(mainClass|args)|-Dspring-boot\.run\.(arguments)|--(args))=(.*)")
_CONVENTIONAL = re.compile(r".*(Main|App|Application|Launcher|Server|Cli|CLI)(Kt)?")
_CLASS_PATH_OPTIONS = ("-cp", "-classpath", "--class-path")
_LOAD_ALL = (
    f'javac -proc:none -d /tmp {PROBES}/java/LoadClasses.java && exec java -cp "/tmp:$CLASSPATH" LoadClasses "$0"'
)


def is_build_command(job: Job) -> bool:
    return bool(job.command and _BUILD_TOOL.fullmatch(paths.name_of(job.command[0])))


def is_launcher(job: Job) -> bool:
    """Such as `mvn exec:java`, which stands for the main class that it would start."""
    return is_build_command(job) and any(map(_LAUNCHER_GOAL.fullmatch, job.command))


def from_command(job: Job) -> Entry | None:
    """A command may name the jar, so the build has to make one."""
    if job.command:
        given = Entry(job.command, "the given command", shlex.join(job.command), given=True)
        return None if is_launcher(job) else given
    for command in start_files.start_commands(job.project):
        if re.search(r"\bjava\b", command.text) and not re.search(r"\b(mvnw?|gradlew?|javac)\b", command.text):
            entry = start_files.as_entry(command, job.project)
            return entry if isinstance(entry, Entry) else None
    return None


def from_classes(build_env: BuildEnvironment, modules: MultiModuleBuild, graph: Graph) -> Iterator[Entry | Finding]:
    """Warnings, and then the entry point if there is one."""
    folders = [folder for output in graph.outputs if (folder := build_env.on_host(output)) and folder.is_dir()]
    files = sorted(entry for folder in folders for entry in jars.entries(folder) if entry.endswith(".class"))
    compiled = [file.removesuffix(".class").replace("/", ".") for file in files if not file.endswith("-info.class")]
    options = _launcher_options(build_env.job)
    arguments = tuple(options.get("args", options.get("arguments", "")).split())

    def starting(name: str, reason: str) -> Entry:
        argv = ("java", name, *arguments)
        return Entry(argv, reason, shlex.join(argv), given=bool(arguments))

    yield from islice(_from_containers(build_env.job, modules, compiled), 0 if build_env.job.command else 1)
    if named := options.get("mainClass") or modules.own.main_class:
        is_elsewhere = not named.startswith(tuple({name.rpartition(".")[0] for name in compiled}))
        if named in compiled or (is_elsewhere and _is_in_a_jar(build_env, graph, named)):
            yield starting(named, "the main class that the build names")
            return
        message = f"the build names the main class {named}, which is not in the project"
        yield Finding(ENTRY_POINT, "warning", message, None, (Location(modules.own.manifest),), "fix the name")
    mains = sorted(_main_classes(modules, set(compiled)))
    if mains:
        is_plain, _, _, name = mains[0]
        reason = "the only main class" if len(mains) == 1 else f"the likeliest of {len(mains)} main classes"
        yield starting(name, reason if is_plain else "the Spring Boot application")
    elif compiled:
        (build_env.settings / "classes").write_text("\n".join(compiled), encoding="utf-8", errors="replace")
        argv = ("sh", "-c", _LOAD_ALL, f"{SETTINGS}/classes")
        # A WAR is an application, so loading its classes says little about what it needs.
        is_war = modules.own.is_war
        reason = "a WAR that no server here can run" if is_war else "a library, with no main class"
        yield Entry(argv, reason, "load every class", shallow=True, library=not is_war)


def _from_containers(job: Job, modules: MultiModuleBuild, compiled: Sequence[str]) -> Iterator[Entry]:
    """The class and the arguments are the container's. The JVM's options and the class path are the room's."""
    for command in container_commands(job.project, job.copy):
        words = list(filter(None, command.process.argv[1:])) if command.program == "java" else []
        position = next((n for n, word in enumerate(words) if word in compiled or word.endswith((".jar", ".war"))
                         if words[n - 1] not in _CLASS_PATH_OPTIONS), None)  # fmt: skip
        if position is None:
            continue
        name: str | None = words[position]
        if name not in compiled:
            owners = [paths.nearest_above(jar, job.project.neighbours) for jar in command.sources_of(words[position])]
            likeliest = next((main[3] for main in sorted(_main_classes(modules, set(compiled)))), None)
            name = (modules.own.main_class or likeliest) if owners[:1] == [job.project.path] else None
        if name and name in compiled:
            yield command.entry(job.project, ("java", name), words[position + 1 :], job.project.path)


def _main_classes(modules: MultiModuleBuild, compiled: set[str]) -> Iterator[tuple[bool, bool, int, str]]:
    for file in modules.shipped(modules.own):
        scanned = modules.scan(file)
        stem = paths.name_of(file).partition(".")[0]
        for simple in (f"{stem[:1].upper()}{stem[1:]}Kt", stem) if scanned.has_main else ():
            if (name := f"{scanned.package}.{simple}".lstrip(".")) in compiled:
                yield not scanned.starts_boot, not _CONVENTIONAL.fullmatch(simple), name.count("."), name
                break


def _is_in_a_jar(build_env: BuildEnvironment, graph: Graph, name: str) -> bool:
    return name in jars.contents(filter(None, map(build_env.on_host, graph.class_path("runtime")))).classes


def _launcher_options(job: Job) -> dict[str, str]:
    found = filter(None, map(_LAUNCHER_OPTION.fullmatch, job.command))
    return {option[1] or option[2] or option[3]: option[4] for option in found}
