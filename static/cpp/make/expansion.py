"""Make's variables and functions. A shell command stays as text between backquotes, since nothing is run."""

import re
from collections.abc import Callable, Sequence

from depgap.static.paths import wildcard_part

UNKNOWN = "\ufffc"  # stands for text that only running make would give

_BUILT_IN = {"CC": "cc", "CXX": "g++", "MAKE": "make", "PKG_CONFIG": "pkg-config", "RM": "rm -f", "AR": "ar"}
_UNAME = re.compile(
    r"(?:sh -c ')?uname(?: -s)?(?P<lower> *\| *tr \W*(?:A-Z|upper)\W+(?:a-z|lower)[]:'\"]*)?"
    r"(?: 2> *[\w/]+)?(?: *\|\| *echo [\w' ]+)?'?"
)
_FUNCTION = re.compile(r"([a-z-]+)\s+(.*)", re.DOTALL)
_BRACKET = re.compile(r"[(){},]")
_LONGEST = 200_000
_DEEPEST = 30
_MOST_WORK = 40_000_000  # characters


class Expander:
    def __init__(self, wildcard: Callable[[str], Sequence[str]]) -> None:
        self.variables = dict(_BUILT_IN)
        self.assigned: set[str] = set()
        self._wildcard = wildcard
        self._open: list[str] = []
        self._work = 0

    @property
    def exhausted(self) -> bool:
        return self._work > _MOST_WORK

    def expand(self, text: str, depth: int = 0) -> str:
        parts: list[str] = []
        position = size = 0
        while (start := text.find("$", position)) >= 0:
            parts.append(text[position:start])
            bracketed = text[start + 1 : start + 2] in ("(", "{")
            end = _closing(text, start + 1) if bracketed else start + 1
            inside = text[start + 2 : end] if bracketed else text[end : end + 1]
            self._work += 100 + len(inside)
            if self.exhausted or depth > _DEEPEST or size > _LONGEST:
                return "".join((*parts, UNKNOWN))
            parts.append("$" if inside == "$" else self._reference(inside, depth + 1))
            position, size = end + 1, size + len(parts[-1])
        self._work += size + len(text)
        return "".join((*parts, text[position:]))

    def _reference(self, inside: str, depth: int) -> str:
        if function := _FUNCTION.fullmatch(inside):
            return self._call(function[1], function[2], depth)
        name, _, substitution = self.expand(inside, depth).partition(":")
        if UNKNOWN in name or name[:1] in "@<^?*+":
            return UNKNOWN
        if name in self._open:
            return ""
        self._open.append(name)
        value = self.expand(self.variables.get(name, ""), depth)
        self._open.pop()
        old, equals, new = substitution.partition("=")
        return _patsubst(*((old, new) if "%" in old else (f"%{old}", f"%{new}")), value) if equals else value

    def _call(self, name: str, written: str, depth: int) -> str:
        if name == "shell":
            return shell_output(self.expand(written, depth))
        raw = _arguments(written)
        if name == "foreach" and len(raw) == 3:
            results = []
            for word in self.expand(raw[1], depth).split():
                self.variables[raw[0].strip()] = word
                results.append(self.expand(raw[2], depth))
                self._work += 100
                if self.exhausted:
                    break
            return " ".join(results)[:_LONGEST]
        arguments = [self.expand(argument, depth) for argument in raw]
        first, second, third = (*arguments, "", "")[:3]
        if name == "call":
            self.variables.update({str(number): text for number, text in enumerate(arguments)})
            return self._reference(first.strip(), depth)
        if name == "if":
            return f"{second} {third}" if is_unknown(first) else second if first.strip() else third
        if name == "wildcard":
            self._work += 5000 * len(first.split())
            globs = first.split()[:200]
            return " ".join(UNKNOWN if g.startswith("/") else " ".join(self._wildcard(g)) for g in globs).strip()
        if name in ("filter", "filter-out", "findstring") and is_unknown(first + second):
            return f"{second} {UNKNOWN}"
        return _text_function(name, first, second, third)


def shell_output(command: str) -> str:
    if uname := _UNAME.fullmatch(command.strip()):
        return "linux" if uname["lower"] else "Linux"
    return f"`{command.replace('`', ' ')}`"


def is_unknown(text: str) -> bool:
    return UNKNOWN in text or "`" in text


def _text_function(name: str, first: str, second: str, third: str) -> str:
    if name in ("addprefix", "addsuffix"):
        affix, words = first.strip()[:200], second.split()
        return " ".join(affix + word if name == "addprefix" else word + affix for word in words)
    if name == "patsubst":
        return _patsubst(first.strip(), second.strip(), third)
    if name == "subst":
        return third.replace(first, second[:200]) if first else third
    if name == "findstring":
        return first if first in second else ""
    if name in ("filter", "filter-out"):
        patterns = first.split()[:200]
        kept = (
            w
            for w in second.split()
            if any(wildcard_part(p, w, "%") is not None for p in patterns) == (name == "filter")
        )
        return " ".join(kept)
    if name == "notdir":
        return " ".join(word.rpartition("/")[2] for word in first.split())
    if name == "basename":
        return " ".join(re.sub(r"\.\w*$", "", word) for word in first.split())
    if name in ("strip", "sort", "abspath", "realpath"):
        return " ".join(first.split())
    return "" if name in ("info", "warning", "error") else UNKNOWN


def _patsubst(pattern: str, replacement: str, text: str) -> str:
    stems = ((word, wildcard_part(pattern, word, "%")) for word in text.split())
    return " ".join(word if stem is None else replacement[:200].replace("%", stem, 1) for word, stem in stems)


def _closing(text: str, opening: int) -> int:
    depth = 0
    pair = "()" if text[opening] == "(" else "{}"
    for bracket in _BRACKET.finditer(text, opening):
        depth += (bracket[0] == pair[0]) - (bracket[0] == pair[1])
        if not depth:
            return bracket.start()
    return len(text)


def _arguments(text: str) -> list[str]:
    found, depth, start = [], 0, 0
    for mark in _BRACKET.finditer(text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if mark[0] == "," and not depth:
            found.append(text[start : mark.start()])
            start = mark.end()
    return [*found, text[start:]]


def compared(text: str) -> tuple[str, str] | None:
    """The two sides of an ifeq, unexpanded."""
    if text.startswith("(") and len(sides := _arguments(text[1 : _closing(text, 0)])) == 2:
        return sides[0], sides[1]
    quoted = re.fullmatch(r"""(["'])(.*?)\1\s+(["'])(.*)\3""", text)
    return (quoted[2], quoted[4]) if quoted else None
