"""The CMake commands that ask for something from outside."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from depgap.static.cpp.cmake.variables import UNKNOWN, Word
from depgap.static.cpp.dependencies import BuildDependency, Kind, Reach
from depgap.static.cpp.flags import linked_names, pkg_config_modules, queried
from depgap.static.knowledge.tables import Names
from depgap.static.model.records import Location

_FIND_PACKAGE_WORDS = {"REQUIRED", "QUIET", "EXACT", "MODULE", "CONFIG", "NO_MODULE", "GLOBAL", "COMPONENTS"}
_SEARCH_WORDS = re.compile(r"NAMES\w*|HINTS|PATHS|PATH_SUFFIXES|CONFIGS|DOC|REQUIRED|NO_\w+|\w+_CMAKE_FIND_ROOT_PATH")
_PKG_CONFIG_WORDS = re.compile(r"REQUIRED|QUIET|IMPORTED_TARGET|GLOBAL|STATIC_TARGET|NO_CMAKE_\w+")
_PROCESS_WORDS = re.compile(r"\b(?:COMMAND|WORKING_DIRECTORY|TIMEOUT|(?:OUTPUT|ERROR|RESULTS?)_\w+)\b")
_LINK_WORDS = re.compile(r"(LINK_)?(PUBLIC|PRIVATE|INTERFACE)(_LIBRARIES)?|debug|optimized|general")
_GENERATED = re.compile(r"\$<(?:BUILD_INTERFACE|LINK_ONLY|\$<PLATFORM_ID:Linux>):(.*)>")
_LIBRARY_FILE = re.compile(r"(?:/usr/lib/(?:[\w-]+/)?)?lib([\w.+-]+?)\.(?:a|so)")
_COMPANION_TARGETS = Names("cpp/packages", "companion-targets")
_SHORT_CPM = re.compile(r"(?:(?:gh|gl|bb):)?([^@#]+)(?:[@#](.+))?")


def wants_of(command: str, words: Sequence[Word], here: Location, reach: Reach) -> Iterator[BuildDependency]:
    if not words:
        return
    if command in ("find_package", "find_dependency", "cpmfindpackage") and words[0].text != "NAME":
        yield from _find_package(words, here, reach)
    elif command in ("find_library", "find_path", "find_file"):
        yield from _search("library" if command == "find_library" else "header", words[1:], here, reach)
    elif command in ("pkg_check_modules", "pkg_search_module"):
        yield from _pkg_config(words[1:], reach, any_one=command == "pkg_search_module")
    elif command in ("target_link_libraries", "link_libraries"):
        yield from _linked(words[command != "link_libraries" :], reach)
    elif command in ("target_link_options", "add_link_options", "set_target_properties"):
        yield from flag_wants(words, reach)
    elif command == "execute_process":
        yield from _queries(" ".join(word.text for word in words), here, reach)
    elif command in ("fetchcontent_declare", "externalproject_add", "cpmaddpackage", "cpmfindpackage"):
        yield from _download(command, words, here, reach)


def flag_wants(words: Sequence[Word], reach: Reach) -> Iterator[BuildDependency]:
    for word in words:
        for name in linked_names(word.text):
            yield BuildDependency("library", name, word.location, reach, certain=word.certain)
        yield from _queries(word.text, word.location, reach)


def _queries(text: str, here: Location, reach: Reach) -> Iterator[BuildDependency]:
    command = _PROCESS_WORDS.sub(";", text)
    yield from (BuildDependency(kind, name, here, reach, spec, required=False) for kind, name, spec in queried(command))


def _find_package(words: Sequence[Word], here: Location, reach: Reach) -> Iterator[BuildDependency]:
    name, *rest = (word.text for word in words)
    if UNKNOWN in name:
        return
    version = rest[0] if rest and rest[0][:1].isdigit() else ""
    listed = takewhile(lambda text: text == "REQUIRED" or not _SEARCH_WORDS.fullmatch(text) or "MODULE" in text, rest)
    components = tuple(
        text
        for text in listed
        if text not in (*_FIND_PACKAGE_WORDS, "OPTIONAL_COMPONENTS", version) and UNKNOWN not in text
    )
    after_names = rest[rest.index("NAMES") + 1 :] if "NAMES" in rest else []
    others = tuple(takewhile(lambda text: text not in _FIND_PACKAGE_WORDS, after_names))
    if others and "COMPONENTS" in rest:
        components = tuple(text for text in rest[rest.index("COMPONENTS") + 1 :] if text not in _FIND_PACKAGE_WORDS)
    spec = version and f"{'==' if 'EXACT' in rest else '>='}{version.partition('...')[0]}"
    name, *alternatives = others or (name,)
    yield BuildDependency(
        "find_package", name, here, reach, spec, components, tuple(alternatives), required="REQUIRED" in rest
    )


def _search(kind: Kind, words: Sequence[Word], here: Location, reach: Reach) -> Iterator[BuildDependency]:
    texts = [word.text for word in words]
    listed = texts[texts.index("NAMES") + 1 :] if "NAMES" in texts else texts[:1]
    names = [name for name in takewhile(lambda text: not _SEARCH_WORDS.fullmatch(text), listed) if UNKNOWN not in name]
    if kind == "library":
        names = [file[1] if (file := _LIBRARY_FILE.fullmatch(name)) else name for name in names]
    if names:
        yield BuildDependency(kind, names[0], here, reach, alternatives=tuple(names[1:]), required="REQUIRED" in texts)


def _pkg_config(words: Sequence[Word], reach: Reach, any_one: bool) -> Iterator[BuildDependency]:
    required = any(word.text == "REQUIRED" for word in words)
    modules = [
        (name, spec, word.location)
        for word in words
        if not _PKG_CONFIG_WORDS.fullmatch(word.text) and UNKNOWN not in word.text
        for name, spec in pkg_config_modules(word.text)
    ]
    others = tuple(name for name, _, _ in modules[1:]) if any_one else ()
    for name, spec, location in modules[:1] if any_one else modules:
        yield BuildDependency("pkg-config", name, location, reach, spec, alternatives=others, required=required)


def _linked(words: Sequence[Word], reach: Reach) -> Iterator[BuildDependency]:
    """A bare name may turn out to be one of the project's own targets, which the caller knows only at the end."""
    for word in words:
        text = generated[1] if (generated := _GENERATED.fullmatch(word.text)) else word.text
        if "::" in text and text in _COMPANION_TARGETS:
            yield BuildDependency("library", text.partition("::")[2], word.location, reach)
        elif file := _LIBRARY_FILE.fullmatch(text):
            yield BuildDependency("library", file[1], word.location, reach)
        elif text.lstrip().startswith("-"):
            yield from flag_wants([word._replace(text=text)], reach)
        elif re.fullmatch(r"\w[\w.+-]*", text, re.ASCII) and not _LINK_WORDS.fullmatch(text):
            yield BuildDependency("library", text, word.location, reach, required=False, certain=word.certain)


def _download(command: str, words: Sequence[Word], here: Location, reach: Reach) -> Iterator[BuildDependency]:
    texts = [word.text for word in words]

    def after(*keywords: str) -> str:
        return next((texts[index + 1] for index, text in enumerate(texts[:-1]) if text in keywords), "")

    name, source = texts[0], after("GIT_REPOSITORY", "URL", "GITHUB_REPOSITORY", "GITLAB_REPOSITORY")
    version = after("GIT_TAG", "VERSION")
    if command.startswith("cpm") and after("NAME"):
        name = after("NAME")
    elif command.startswith("cpm") and (short := _SHORT_CPM.match(after("URI") or name)):
        source, version = short[1], short[2] or ""
        name = source.rstrip("/").rpartition("/")[2].removesuffix(".git")
    if name and source and UNKNOWN not in name:
        spec = "" if UNKNOWN in version else version
        yield BuildDependency("fetch", name, here, reach, spec, source=source.replace(UNKNOWN, "*"))
