"""Reading what the import hook wrote. The format is described in the hook itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from depgap.tracer.probes.untrusted import MOST_CLUES

_LOCAL_HOSTS = ("", "0.0.0.0", "::")
_NUMERIC = str.maketrans("", "", "0123456789.")


class Ask(NamedTuple):
    module: str
    file: str
    asker: str
    line: int


class Failure(NamedTuple):
    module: str
    asker: str
    line: int
    kind: str  # the exception's class
    absent: str  # the module that it names
    text: str
    origin: str  # the file that raised it


@dataclass(slots=True)
class HookLog:
    files: dict[str, set[str]] = field(default_factory=lambda: {"load": set(), "startup": set(), "data": set()})
    asks: list[Ask] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    misses: dict[str, str] = field(default_factory=dict)  # the last file that asked, by module
    absent_libraries: set[str] = field(default_factory=set)
    spawned: set[str] = field(default_factory=set)
    endpoints: list[tuple[str, int]] = field(default_factory=list)

    @property
    def named_endpoints(self) -> tuple[tuple[str, int], ...]:
        """Names first, since an address is usually what a name resolved to."""
        return tuple(sorted(dict.fromkeys(self.endpoints), key=lambda endpoint: not endpoint[0].translate(_NUMERIC)))


def read_hook_log(events: Iterable[tuple[str, ...]]) -> HookLog:
    log = HookLog()
    for event in events:
        match event:
            case ("load" | "startup" | "data" as kind, file):
                log.files[kind].add(file)
            case ("ask", module, file, asker, line):
                log.asks.append(Ask(module, file, asker, _number(line)))
            case ("fail", module, asker, line, kind, absent, text, origin):
                log.failures.append(Failure(module, asker, _number(line), kind, absent, text, origin))
            case ("miss", module, asker):
                log.misses[module] = asker
            case ("nolib", name) if len(log.absent_libraries) < MOST_CLUES:
                log.absent_libraries.add(name)
            case ("spawn", program) if len(log.spawned) < MOST_CLUES:
                log.spawned.add(program)
            case ("connect", host, port) if host not in _LOCAL_HOSTS and len(log.endpoints) < MOST_CLUES:
                log.endpoints.append((host, _number(port)))
    # The failure that stopped the program is among the last.
    del log.failures[:-MOST_CLUES]
    log.misses = dict(list(log.misses.items())[-MOST_CLUES:])
    return log


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0
