"""Programs and shared libraries that a run needed and the base image lacks."""

import re
from collections.abc import Iterable, Sequence

from depgap.static.debian import contents
from depgap.static.model.findings import MISSING_SYSTEM, Finding
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import Need

_UNOPENED_LIBRARY = re.compile(r"(lib[\w.+-]*\.so[\d.]*): cannot open shared object file")
_ABSENT_TYPELIB = re.compile(
    r"name (\w+), introspection typelib not found|ValueError: Namespace (\w+) not available(?: for version ([\d.]+))?"
)
_SHELL_MISS = re.compile(
    r"^(?:\S*sh|\S+\.sh|/usr/bin/env|env): (?:(?:line )?\d+: )?(?:exec: )?\W?([\w.+-]+)\W?: "
    r"(?:(?:command )?not found|No such file or directory)"
)
_ABOUT_A_PROGRAM = re.compile(r"(?-i:\bPATH\b)|not installed|executable|\bbinary\b|\bcommand\b|\bapt(-get)? ", re.I)
_NAME_THEN_ABSENCE = re.compile(
    r"\b([\w.+-]{1,40})\W? (?:(?:executable|binary|command|program) )?(?:is|was|not|must|could)\b|"
    r"\b(?:find|locate|requires?|install|no) (?:the )?\W?([\w+-]{1,40})",
    re.IGNORECASE,
)


def shell_misses(lines: Sequence[str], words: Sequence[str], failed: bool) -> list[str]:
    """The shell's own "not found" lines that explain the ending, where the last words do not hold them."""
    if failed:
        return [line for line in lines if _SHELL_MISS.match(line)][-1:] if "127" in "".join(words) else []
    misses = filter(None, map(_SHELL_MISS.match, lines[-2:]))
    return [miss[0] for miss in misses if contents.names_a_program(miss[1])]


def absent_programs(words: Sequence[str], tried: Iterable[str]) -> list[str]:
    """A failed start alone proves nothing, since programs probe for optional helpers. The error has to name it."""
    found = [match[1] for line in words if (match := _SHELL_MISS.match(line))]
    complaints = "\n".join(line for line in words if output_patterns.ABSENCE.search(line) or "ENOENT" in line)
    found += [name for name in sorted(tried) if name and output_patterns.names(name, complaints) is not None]
    if not found:
        # A search along PATH leaves no trace, so the words have to name a program that Debian has.
        for line in filter(_ABOUT_A_PROGRAM.search, complaints.splitlines()):
            named = ((match[1] or match[2]).lower() for match in _NAME_THEN_ABSENCE.finditer(line))
            found += [name for name in named if contents.names_a_program(name)][:1]
    return list(dict.fromkeys(found))


def absent_libraries(words: Sequence[str], searched: Iterable[str] = ()) -> list[str]:
    """`searched` are the bare names that a loader looked for in vain."""
    text = "\n".join(words)
    if typelib := _ABSENT_TYPELIB.search(text):
        return [f"{'-'.join(filter(None, typelib.groups()))}.typelib"]
    complaints = "\n".join(line for line in words if output_patterns.ABSENCE.search(line))
    by_search = [
        f"lib{name}.so" for name in sorted(searched) if name and output_patterns.names(name, complaints) is not None
    ]
    # A loader may try several spellings, of which Debian has one.
    by_search.sort(key=lambda name: contents.package_of_library(name) is None)
    return list(dict.fromkeys(_UNOPENED_LIBRARY.findall(text)))[:1] or by_search[:1]


def finding_for(need: Need) -> Finding:
    name, is_program = need.name, need.kind == "program"
    package = contents.package_of_program(name) if is_program else contents.package_of_library(name)
    message = f"the {'program' if is_program else 'shared library'} {name} is not on a clean machine"
    message += f"; Debian has it in {package}" if package else ""
    hint = f"add {package or f'the Debian package that has {name}'} to apt.txt, or to `system-packages` in the settings"
    return Finding(MISSING_SYSTEM, "error", message, package or name, (need.location,) if need.location else (), hint)
