"""Reads the log of an ecosystem's import hook. Each line is a JSON array of strings:

load      FILE                          code from the environment was executed
startup   FILE                          the same, but only because the interpreter's start-up asked
data      FILE                          another file of the environment was opened
ask       MODULE FILE ASKER LINE        an import succeeded, whether or not it loaded anything
fail      MODULE ASKER LINE TEXT FILE   an import raised TEXT in FILE
miss      MODULE ASKER                  a look-up found no such module, which may have been only a probe
nolib     NAME                          a search found no such shared library
spawn     PROGRAM
connect   HOST PORT                     a connection or a look-up was tried
unreached HOST PORT                     one failed
unset     NAME ASKER FILE LINE          ASKER read a variable that is not set, under the project's FILE and LINE
absent    PATH ASKER FILE LINE          the same for a file that is not there
notty     stdin ASKER FILE LINE         the same for asking whether stdin is a terminal
stdin     read|prompt                   stdin was read, or a person was asked for an answer
raised    REQUEST FATE MESSAGE TEXT     the request of that number met an error, which the language would print as TEXT
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from depgap.tracer.trace.untrusted import MOST_CLUES

_LOCAL_HOSTS = ("", "0.0.0.0", "::")


class Ask(NamedTuple):
    module: str
    file: str
    asker: str
    line: int


class FailedImport(NamedTuple):
    module: str
    asker: str
    line: int
    text: str
    origin: str  # the file that raised it


class FailedLookup(NamedTuple):
    name: str
    asker: str
    file: str
    line: int


class RequestError(NamedTuple):
    request: int
    fate: str  # "uncaught" by the project, "caught" along with any other, or "expected" by code that goes on
    message: str  # its beginning, by which an answer that quotes it is known
    text: str


@dataclass(slots=True)
class HookLog:
    files: dict[str, set[str]] = field(default_factory=lambda: {"load": set(), "startup": set(), "data": set()})
    asks: list[Ask] = field(default_factory=list)
    failures: list[FailedImport] = field(default_factory=list)
    misses: dict[str, str] = field(default_factory=dict)  # the last file that asked, by module
    absent_libraries: set[str] = field(default_factory=set)
    spawned: set[str] = field(default_factory=set)
    endpoints: list[tuple[str, int]] = field(default_factory=list)
    unreached: list[tuple[str, int]] = field(default_factory=list)
    unset_variables: list[FailedLookup] = field(default_factory=list)
    absent_files: list[FailedLookup] = field(default_factory=list)
    terminal_queries: list[FailedLookup] = field(default_factory=list)
    stdin: set[str] = field(default_factory=set)
    raised: list[RequestError] = field(default_factory=list)


def read_hook_log(events: Iterable[tuple[str, ...]]) -> HookLog:
    log = HookLog()
    lookups = {"unset": log.unset_variables, "absent": log.absent_files, "notty": log.terminal_queries}
    for event in events:
        match event:
            case ("load" | "startup" | "data" as kind, file):
                log.files[kind].add(file)
            case ("ask", module, file, asker, line):
                log.asks.append(Ask(module, file, asker, _number(line)))
            case ("fail", module, asker, line, text, origin):
                log.failures.append(FailedImport(module, asker, _number(line), text, origin))
            case ("miss", module, asker):
                log.misses[module] = asker
            case ("nolib", name) if len(log.absent_libraries) < MOST_CLUES:
                log.absent_libraries.add(name)
            case ("spawn", program) if len(log.spawned) < MOST_CLUES:
                log.spawned.add(program)
            case ("connect", host, port) if host not in _LOCAL_HOSTS:
                log.endpoints.append((host, _number(port)))
            case ("unreached", host, port):
                log.unreached.append((host, _number(port)))
            case (kind, name, asker, file, line) if kind in lookups:
                lookups[kind].append(FailedLookup(name, asker, file, _number(line)))
            case ("stdin", "read" | "prompt" as how):
                log.stdin.add(how)
            case ("raised", request, fate, message, text):
                log.raised.append(RequestError(_number(request), fate, message, text))
    # What stopped the program is among the last.
    bounded: list[list[Any]] = [log.failures, log.endpoints, log.unreached, log.raised, *lookups.values()]
    for clues in bounded:
        del clues[:-MOST_CLUES]
    log.misses = dict(list(log.misses.items())[-MOST_CLUES:])
    return log


def _number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 9 else 0
