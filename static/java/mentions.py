"""Where a project names an artifact without importing it: class names and JDBC URLs in strings and configuration."""

import re
from collections.abc import Iterator, Mapping, Set
from functools import partial

from depgap.static import paths
from depgap.static.command_files import commands_above, holds_commands
from depgap.static.java import table
from depgap.static.java.descriptor import SUFFIXES
from depgap.static.java.module import Module
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.resolve import ClassResolver
from depgap.static.knowledge.selections import Selections
from depgap.static.knowledge.tables import Names
from depgap.static.model.records import Location, Mention, MentionKind

_CONFIGURATION = (
    *(".properties", ".yml", ".yaml", ".xml", ".conf", ".json", ".toml", ".ini", ".factories", ".imports"),
    # Templates, rules and aspects, which are compiled or interpreted with the class path.
    *(".jsp", ".jspf", ".jspx", ".tag", ".tld", ".xhtml", ".fxml", ".gsp", ".jte", ".jrxml", ".drl", ".bpmn", ".aj"),
)
_PAGES = (".html", ".js", ".ftl", ".ftlh", ".mustache")
_CLASS = re.compile(r"(?<![\w.])(?:[a-z]\w*\.)+[A-Z]\w*")
_JAR = re.compile(r"(?<![\w.-])([\w.-]{1,80}?)(?:-[\d$*][\w.${}*-]{0,40})?\.jar\b")
_IN_A_PAGE = Names("java/loaders", "page-marks")
_WEBJAR = re.compile(r"webjars/([\w.-]+)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|^[ \t]*#[^\n]*", re.DOTALL | re.MULTILINE)
_LARGEST_SETTINGS = 100_000  # characters of JSON
BY_IMPORT = Selections("java/selects", "import")  # as Lombok's @Slf4j selects a logger


def find_mentions(
    build: MultiModuleBuild, module: Module, resolver: ClassResolver, sought: Set[str]
) -> Iterator[Mention]:
    webjars = [name for name in sought if name.startswith("org.webjars")]
    for location, text in _texts(build, module):
        named = table.drivers(text)
        named += [name for artifact in _WEBJAR.findall(text) for name in webjars if name.endswith(f":{artifact}")]
        for name in dict.fromkeys(_CLASS.findall(text)):
            named += resolver.resolve(name).providers
        # What lies outside the audited folder can raise a doubt, and proves no use.
        kind: MentionKind = "string" if location.path.startswith("../") else "setting"
        yield from (Mention(name, kind, location) for name in named if name in sought)
        # As an agent or on a class path that a command spells out.
        for jar in _JAR.findall(text) if ".jar" in text else ():
            yield from (Mention(name, "string", location) for name in sought if name.endswith(f":{jar}"))
    by_package = {build.scan(file).package: file for file in build.all_sources(module)}
    for name in sorted(sought):
        if file := _user_in_its_package(build, module, name, by_package):
            yield Mention(name, "compile", Location(file))
    for file in build.all_sources(module):
        for required, line in build.scan(file).modules:
            # A module's name is usually its main package, and the compiler insists on every one.
            for name in sought:
                if name in resolver.resolve(required).providers or required.split(".")[-1] in name:
                    yield Mention(name, "compile", Location(file, line))


def _user_in_its_package(
    build: MultiModuleBuild, module: Module, name: str, by_package: Mapping[str, str]
) -> str | None:
    """Code needs no import for a class in its own package, wherever that class comes from."""
    if name not in build.namesakes:
        return next((file for package, file in by_package.items() if name in table.providers(package)), None)
    # Kotlin's top-level functions and properties are not indexed, so sharing their package is enough.
    kotlin = (file for sibling in build.namesakes[name] for file in build.sources(sibling) if file.endswith(".kt"))
    if shared := sorted(by_package.keys() & {build.scan(file).package for file in kotlin}):
        return by_package[shared[0]]
    parts = (one.rpartition(".") for sibling in build.namesakes[name] for one in build.classes(sibling))
    classes = {simple for package, _, simple in parts if package in by_package and simple[:1].isupper()}
    files = build.all_sources(module) if classes else ()
    return next((file for file in files if not classes.isdisjoint(re.findall(r"\w+", build.text(file)))), None)


def _texts(build: MultiModuleBuild, module: Module) -> Iterator[tuple[Location, str]]:
    """A module's texts are read once, however many others ask what it uses."""
    for file in (*build.all_files(module), *(commands_above(build.project) if module is build.own else ())):
        key = (file, file == module.manifest)
        yield from build.tree.remembered(("java texts", *key), partial(_texts_with_names, build, *key))


def _texts_with_names(build: MultiModuleBuild, file: str, is_manifest: bool) -> list[tuple[Location, str]]:
    return [
        (Location(file, line), text)
        for text, line in _texts_in(build, file, is_manifest)
        if ("." in text and (".jar" in text or _CLASS.search(text))) or "webjars/" in text or table.drivers(text)
    ]


def _texts_in(build: MultiModuleBuild, file: str, is_manifest: bool) -> Iterator[tuple[str, int]]:
    if file.endswith(SUFFIXES):
        yield from build.scan(file).strings
    elif "META-INF/services/" in file:
        yield f"{paths.name_of(file)} {build.text(file)}", 0
    elif file.endswith((*_CONFIGURATION, *_PAGES)) or is_manifest or holds_commands(file):
        text, is_page = build.text(file), file.endswith(_PAGES)
        is_data = file.endswith(".json") and len(text) > _LARGEST_SETTINGS
        if is_data or (is_page and not any(mark in text for mark in _IN_A_PAGE)):
            return
        for number, line in enumerate(without_remarks(text).split("\n"), 1):
            is_coordinate = is_manifest and re.search(r"<(group|artifact)Id>|\w:[\w-]+:", line)
            if (not is_page or any(mark in line for mark in _IN_A_PAGE)) and not is_coordinate:
                yield line, number


def without_remarks(settings: str) -> str:
    """XML, YAML or properties without their comments, each line where it was."""
    return _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), settings)
