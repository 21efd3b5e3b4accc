"""The conditions of `if()`, as far as the files decide them for a default build with GCC on Linux."""

import re
from collections.abc import Callable, Sequence

from depgap.static.cpp.cmake.variables import UNKNOWN, Variables, Word
from depgap.static.cpp.logic import Truth, all_of, any_of, negated

PLATFORM = {
    **dict.fromkeys(("UNIX", "LINUX", "CMAKE_HOST_UNIX", "CMAKE_COMPILER_IS_GNUCC", "CMAKE_COMPILER_IS_GNUCXX"), "1"),
    **dict.fromkeys(("CMAKE_SYSTEM_NAME", "CMAKE_HOST_SYSTEM_NAME"), "Linux"),
    **dict.fromkeys(("CMAKE_C_COMPILER_ID", "CMAKE_CXX_COMPILER_ID"), "GNU"),
    **dict.fromkeys(("WIN32", "WIN64", "MSVC", "MINGW", "MSYS", "CYGWIN", "APPLE", "IOS", "ANDROID", "BSD"), "0"),
    **dict.fromkeys(("EMSCRIPTEN", "HAIKU", "XCODE", "CMAKE_HOST_WIN32", "CMAKE_HOST_APPLE", "SKBUILD"), "0"),
    "CMAKE_CROSSCOMPILING": "0",
    "CMAKE_DL_LIBS": "dl",
    "PROJECT_IS_TOP_LEVEL": "1",
}
_FALSE = re.compile(r"(?i)|0|off|no|false|n|ignore|(.*-)?notfound")
_TRUE = re.compile(r"(?i)on|yes|true|y|[1-9]\d*")
# Unset, these are the user's to give. Any other name may come from a command that is not modelled.
_SWITCH = re.compile(r"(?!CMAKE_)(\w+_)?(BUILD|ENABLE|DISABLE|USE|WITH|WITHOUT)_\w+")
_DEEPEST = 40


def is_true(text: str) -> bool:
    return not _FALSE.fullmatch(text)


def decide(words: Sequence[Word], variables: Variables, exists: Callable[[str], Truth], depth: int = 0) -> Truth:
    if depth > _DEEPEST or not words:
        return None
    for operator, combine in (("OR", any_of), ("AND", all_of)):
        if len(parts := _split(words, operator)) > 1:
            return combine([decide(part, variables, exists, depth + 1) for part in parts])
    first = "" if words[0].quoted else words[0].text
    if first == "NOT":
        return negated(decide(words[1:], variables, exists, depth + 1))
    if first == "(":
        return decide(words[1:-1], variables, exists, depth + 1)
    if any(UNKNOWN in word.text for word in words):
        return None
    if len(words) == 1:
        return _alone(words[0], variables)
    if len(words) == 2 and first == "DEFINED":
        if value := variables.get(words[1].text):
            return value.certain or None
        return False if words[1].text.startswith("ENV{") or _SWITCH.fullmatch(words[1].text) else None
    if len(words) == 2 and first == "EXISTS":
        return exists(words[1].text)
    return _compared(words, variables) if len(words) == 3 else None


def _split(words: Sequence[Word], operator: str) -> list[list[Word]]:
    parts: list[list[Word]] = [[]]
    depth = 0
    for word in words:
        text = "" if word.quoted else word.text
        depth += (text == "(") - (text == ")")
        if text == operator and not depth:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def _alone(word: Word, variables: Variables) -> Truth:
    if _TRUE.fullmatch(word.text) or _FALSE.fullmatch(word.text):
        return is_true(word.text)
    if (value := variables.get(word.text)) is None:
        return False if _SWITCH.fullmatch(word.text) else None
    return is_true(value.text) if value.certain and UNKNOWN not in value.text else None


def _compared(words: Sequence[Word], variables: Variables) -> Truth:
    def operand(word: Word, is_left: bool) -> str | None:
        if value := None if word.quoted else variables.get(word.text):
            return value.text if value.certain and UNKNOWN not in value.text else None
        is_unset_variable = not word.quoted and (word.text.startswith("CMAKE_") or (is_left and word.text.isupper()))
        return None if is_unset_variable else word.text

    left, right = operand(words[0], True), operand(words[2], False)
    if left is None or right is None:
        return None
    if words[1].text == "STREQUAL":
        return left == right
    # Only plain alternatives: a project's own pattern could take for ever to match.
    if words[1].text == "MATCHES" and re.fullmatch(r"[\w|()^$ ]+", pattern := right.replace(".*", "")):
        return any(choice in left for choice in re.findall(r"[\w ]+", pattern))
    return None
