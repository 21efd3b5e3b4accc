"""What a native program's output and the loader's searches say about how it ended."""

import re
from collections.abc import Mapping, Sequence

from depgap.static import paths
from depgap.static.model.records import Location
from depgap.tracer.ecosystems import system
from depgap.tracer.ecosystems.plugin import Symptoms
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import Crash, Need
from depgap.tracer.trace.strace import Syscalls

_LIBRARY = re.compile(r"/(?:usr/)?lib/(?:.*/)?(lib[\w.+-]+?\.so[\d.]*)")
_UNCAUGHT = re.compile(r"terminate called after throwing an instance of '(.*)'")
_FAULT = re.compile(r"Assertion .* failed|stack smashing detected|double free|free\(\): invalid|Sanitizer: ")


def examine(lines: Sequence[str], failed: bool, syscalls: Syscalls, strings: Mapping[str, Location]) -> Symptoms:
    """`strings` are the shared libraries that the source names, without their versions."""
    words = output_patterns.last_words(lines, failed)

    def place(library: str) -> Location | None:
        return strings.get(library.rstrip(".0123456789"))

    # A program need not print what dlerror says; that it names the library and looked for it in vain will do.
    silent = list(filter(place, _unopened(syscalls))) if failed and not output_patterns.shows_usage(lines) else []
    libraries = system.absent_libraries(words) or silent[-1:]
    needs = tuple(Need("library", library, location=place(library)) for library in libraries)
    return Symptoms(words, _crash(words) if failed else None, needs=needs)


def _unopened(syscalls: Syscalls) -> list[str]:
    """What the loader looked for and never found. It opens a link, and strace names the file behind it."""
    sought = dict.fromkeys(found[1] for path in syscalls.absent if (found := _LIBRARY.fullmatch(path)))
    stems = {paths.name_of(path).partition(".so")[0] for path in syscalls.read if ".so" in path}
    return [name for name in sought if name.partition(".so")[0] not in stems]


def _crash(words: Sequence[str]) -> Crash | None:
    if thrown := _UNCAUGHT.search("\n".join(words)):
        what = next((line.partition("what():")[2].strip() for line in words if "what():" in line), "")
        return Crash(thrown[1], f"uncaught {thrown[1]}{f': {what}' if what else ''}")
    line = output_patterns.first(_FAULT, words)
    return Crash("abort", line, is_fault="Assertion" not in line) if line else None
