"""Finds the calls that import a module named by a string literal."""

import re
from typing import NamedTuple

from depgap.static.lines import LineCounter
from depgap.static.python.scanner.lexer import skip_to

# Each function, and the modules that offer it. Projects have their own functions of these names, with other meanings.
_OWNERS = {"import_module": "importlib", "__import__": "importlib|builtins|__builtin__", "importorskip": "pytest"}
_GAP = r"(?:\s|\\\n|#.*\n)*"
_ARGUMENT = re.compile(
    rf"""[ \t]*\({_GAP}(?:(?:name|modname)\s*=\s*)?[rRuUfF]?(?P<quote>\"\"\"|'''|["'])"""
    rf"(?P<module>[^\W\d]\w*(?:\.\w+)*)(?P=quote){_GAP}(?=[,)])"
)
# import_module(".moves", "six")
_RELATIVE_TO = re.compile(r"""\(\s*["'](\.\w[\w.]*)["']\s*,\s*(?:package\s*=\s*)?["']([^\W\d][\w.]*)["']\s*,?\s*\)""")
# A positive level, as the last argument of __import__, makes the name relative.
_LEVEL = r"(?:[^()]|\([^()]*\))*?,\s*(?:level\s*=\s*)?[1-9]\s*,?\s*\)"
_RECEIVER = re.compile(r"(?<![\w.])(?:(\w+)\.)?\Z")


class LiteralCall(NamedTuple):
    module: str
    line: int
    function: str  # under its own name, whatever the alias


def literal_calls(text: str) -> list[LiteralCall]:
    candidates = sorted(
        candidate for function in _OWNERS if function in text for candidate in _candidates(text, function)
    )
    calls = []
    position, lines = 0, LineCounter(text)
    for start, module, function in candidates:
        position = skip_to(text, position, start)
        if position == start:
            calls.append(LiteralCall(module, lines.at(start), function))
    return calls


def _candidates(text: str, function: str) -> list[tuple[int, str, str]]:
    if function == "import_module" and "importlib" not in text:
        return []
    receivers, bare_names = _spellings(text, function)
    found = []
    for name in bare_names | {function}:
        start = text.find(name)
        while start >= 0:
            argument = _ARGUMENT.match(text, start + len(name))
            relative = function == "import_module" and _RELATIVE_TO.match(text, start + len(name))
            module = argument["module"] if argument else relative[2] + relative[1] if relative else None
            if module and (receiver := _RECEIVER.search(text, max(start - 80, 0), start)):
                is_known = (name == function and receiver[1] in receivers) if receiver[1] else name in bare_names
                has_level = argument and function == "__import__" and re.compile(_LEVEL).match(text, argument.end())
                if is_known and not has_level:
                    found.append((start, module, function))
            start = text.find(name, start + len(name))
    return found


def _spellings(text: str, function: str) -> tuple[set[str], set[str]]:
    """The names that stand for the function's module, and those that stand for the function itself."""
    owners = _OWNERS[function]
    # Each pattern starts with a literal, which the engine finds many times faster than a choice of words.
    receivers = {name for owner in owners.split("|") for name in (owner, *re.findall(rf"{owner} +as +(\w+)", text))}
    bare_names = {function} if function == "__import__" else set()
    for listed in re.findall(rf"from +(?:{owners}) +import *(\([^)]*|(?:.*\\\n)*.*)", text):
        bare_names.update(
            alias or function for alias in re.findall(rf"(?:\b{function}\b|\*)(?:\s+as\s+(\w+))?", listed)
        )
    for use in re.finditer(rf"{function} *(?:#.*)?$", text, re.MULTILINE):
        before = text[text.rfind("\n", 0, use.start()) + 1 : use.start()]
        assigned = re.search(r"(?:^|[;:])\s*(\w+) *= *(?:(\w+)\.)?$", before)
        if assigned and (assigned[2] in receivers if assigned[2] else function in bare_names):
            bare_names.add(assigned[1])
    return receivers, bare_names
