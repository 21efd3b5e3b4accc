"""The CMake commands that set variables."""

import re
from collections.abc import Collection, Sequence

from depgap.static import paths
from depgap.static.cpp.cmake import conditions, requests
from depgap.static.cpp.cmake.frame import Frame
from depgap.static.cpp.cmake.variables import ROOT, UNKNOWN, Word
from depgap.static.cpp.dependencies import FOR_DEVELOPMENT, TESTS, Build
from depgap.static.cpp.globs import matching
from depgap.static.model.records import Location

_SETS_ITS_LAST = ("string", "math", "list", "cmake_path")


class Assignments:
    def __init__(self, build: Build, files: Sequence[str], switched_on: Collection[str]) -> None:
        self._build, self._files = build, files
        self._switched_on = {name.lower() for name in switched_on}
        self.work = 0

    def take(self, name: str, words: list[Word], frame: Frame) -> bool:
        """Whether the command is one that only sets variables."""
        variables, texts = frame.variables, [word.text for word in words]
        if name == "set" and "CACHE" in texts:
            if "BOOL" in texts and "FORCE" not in texts:
                self.option(texts[0], texts[1], frame)
            elif texts[0] not in variables or "FORCE" in texts:
                variables.assign(texts[0], words[1 : texts.index("CACHE")], frame.certain)
        elif name in ("set", "unset"):
            target = frame.outer if texts[-1] == "PARENT_SCOPE" else variables
            values = [
                w._replace(text=text) for w in words[1:] if w.text != "PARENT_SCOPE" for text in w.text.split(";")
            ]
            target.assign(texts[0], values, frame.certain)
            self._note_flags(texts[0], values, frame)
        elif name == "string" and texts[0] in ("APPEND", "PREPEND") and len(texts) > 1:
            self._note_flags(texts[1], words[2:], frame)
        elif name == "cmake_parse_arguments":
            _parse_arguments(words, frame)
        elif name in ("option", "cmake_dependent_option"):
            self.option(texts[0], texts[2] if len(texts) > 2 else "OFF", frame)
        elif name == "list" and texts[0] in ("APPEND", "PREPEND") and len(texts) > 1:
            variables.assign(texts[1], (*variables.words_of(texts[1]), *words[2:]), frame.certain)
        elif name == "list" and texts[0] == "REMOVE_ITEM" and len(texts) > 1:
            gone = {frame.in_tree(text) or text for text in texts[2:]} if frame.certain else set()
            kept = [w for w in variables.words_of(texts[1]) if (frame.in_tree(w.text) or w.text) not in gone]
            variables.assign(texts[1], kept)
        elif name == "list" and texts[0] == "FILTER" and len(texts) > 1:
            variables.assign(texts[1], _filtered(variables.words_of(texts[1]), texts[2:], frame))
        elif name == "file" and texts[0].startswith("GLOB") and len(texts) > 1:
            variables.assign(texts[1], self._glob(texts[2:], texts[0] != "GLOB", frame), frame.certain)
        elif name == "aux_source_directory":
            found = self._glob([f"{texts[0]}/*"], False, frame)
            variables.assign(texts[-1], (*variables.words_of(texts[-1]), *found), frame.certain)
        elif name in _SETS_ITS_LAST:
            if texts[0] in ("TOUPPER", "TOLOWER", "REPLACE", "GET", "LENGTH") and name != "math":
                variables.assign_text(texts[3] if texts[0] == "REPLACE" and len(texts) > 3 else texts[-1], UNKNOWN)
        else:
            return False
        return True

    def option(self, name: str, default: str, frame: Frame) -> None:
        """The audit builds for production: no tests or documentation, unless the caller asks for them."""
        if name in frame.variables:
            return
        is_for_tests = _is_for_development(name) and "test" in name.lower()
        if name.lower() in self._switched_on or (is_for_tests and TESTS in self._switched_on):
            self._build.switches[name], default = True, "ON"
        elif _is_for_development(name) and conditions.is_true(default):
            self._build.switches[name], default = False, "OFF"
        frame.variables.assign_text(name, default)

    def _note_flags(self, variable: str, values: Sequence[Word], frame: Frame) -> None:
        if re.fullmatch(r"CMAKE_\w+_(FLAGS|STANDARD_LIBRARIES)", variable):
            self._build.wants += requests.flag_wants(values, frame.reach)

    def _glob(self, patterns: Sequence[str], recursive: bool, frame: Frame) -> list[Word]:
        found: list[str] = []
        for pattern in patterns:
            if "*" in pattern and (glob := frame.in_tree(pattern)):
                files = paths.beneath(self._files, paths.parent(glob.partition("*")[0] + "x"))
                self.work += len(files) // 10
                found += matching(files, glob, recursive)
        return [Word(f"{ROOT}/{file}", Location(frame.path)) for file in found]


def _filtered(words: Sequence[Word], arguments: Sequence[str], frame: Frame) -> list[Word]:
    """Only a plain pattern is tried, since a project's own could take for ever to match."""
    mode, _, pattern, *_ = (*arguments, "", "", "")
    plain = re.fullmatch(r"(\^?)(\.\*)?((?:[\w/<>-]|\\*\.)+?)(\.\*)?(\$?)", pattern[:200])
    if not plain or not frame.certain:
        return [word._replace(certain=False) for word in words]
    start, end = "" if plain[2] else plain[1], "" if plain[4] else plain[5]
    wanted = re.compile(start + re.sub(r"\\+", r"\\", plain[3]) + end)
    return [word for word in words if bool(wanted.search(word.text)) == (mode == "INCLUDE")]


def _parse_arguments(words: Sequence[Word], frame: Frame) -> None:
    """Sets the keywords that a call gives. The others stay unknown, since the call's own words may be."""
    if words[0].text == "PARSE_ARGV":  # its count is nearly always that of the named parameters
        words = [*words[2:6], *frame.variables.words_of("ARGN")]
    if len(words) < 4:
        return
    prefix, (options, *with_values) = words[0].text, (set(word.text.split(";")) for word in words[1:4])
    keywords = options.union(*with_values) - {""}
    given: dict[str, list[Word]] = {}
    values = given["UNPARSED_ARGUMENTS"] = []
    for word in words[4:]:
        if word.text and word.text in options:
            given[word.text], values = [word._replace(text="TRUE")], given["UNPARSED_ARGUMENTS"]
        elif word.text in keywords:
            values = given.setdefault(word.text, [])
        else:
            values.append(word)
    for keyword in keywords | given.keys():
        if given.get(keyword):
            frame.variables.assign(f"{prefix}_{keyword}", given[keyword])
        else:
            frame.variables.pop(f"{prefix}_{keyword}", None)


def _is_for_development(option: str) -> bool:
    return bool(FOR_DEVELOPMENT.search(option)) and not re.search(r"(?i)disable|skip|(^|_)no_|without|check", option)
