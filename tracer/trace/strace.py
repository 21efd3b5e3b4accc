"""Starting a program under strace, and reading what it wrote."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from depgap.tracer.trace.untrusted import MOST_CLUES, ReadBudget, storable

# -D makes the program the step's own process, so a child that it leaves behind cannot hold the step open.
# `status` makes strace print each call whole, even from several threads. `?` tolerates a call that Arm lacks.
_STRACE = "strace -D -f --seccomp-bpf -qq -y -e signal=none -e status=successful,failed -e raw=read"
_CALLS = "?open,openat,?openat2,?mkdir,mkdirat,execve,connect,bind,inotify_add_watch"
# Each traced call stops the program, and these are frequent, so they are traced only where no hook reports them.
_LOOKUP_CALLS = "?stat,newfstatat,statx,?access,faccessat,read"
_AS_PROGRAM = 'exec "$@"'

_CALL = re.compile(r"\d+ +(\w+)\((.*)\) += (-?\d+)(.*)")
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_ADDRESS = re.compile(r'(\d{1,5})\)[^"]*"([^"]{0,64})"')
_NOT_A_READ = re.compile(r"O_DIRECTORY|O_WRONLY|O_CREAT|O_PATH")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"v": b"\v", b"f": b"\f"}
_DNS = 53
_FOLDER_AND_PATH = re.compile(r'(?:\w+<(/[^>]*)>, )?"((?:[^"\\]|\\.)+)"')
# Loaders search these on every start.
_SEARCHED = re.compile(r"/(site-packages|node_modules|__pycache__|opt/toolchain)/")


@dataclass(slots=True)
class Syscalls:
    read: set[str] = field(default_factory=set)
    executed: set[str] = field(default_factory=set)
    not_executed: set[str] = field(default_factory=set)  # base names; most are harmless walks along PATH
    unreached: dict[tuple[str, int], None] = field(default_factory=dict)  # in order
    absent_sockets: set[str] = field(default_factory=set)  # the paths of Unix sockets where nothing listened
    bound: set[int] = field(default_factory=set)
    looked_up_names: bool = False
    absent: dict[str, None] = field(default_factory=dict)  # looked for in vain; this and the next two keep the latest
    refused_writes: dict[str, None] = field(default_factory=dict)
    written: dict[str, None] = field(default_factory=dict)
    read_stdin: bool = False


def traced(argv: Sequence[str], log: str, with_lookups: bool) -> tuple[str, ...]:
    calls = f"{_CALLS},{_LOOKUP_CALLS}" if with_lookups else _CALLS
    command = f"""{_STRACE} -e 'trace={calls}' -o "$0" sh -c '{_AS_PROGRAM}' sh "$@" """
    # Where ptrace is refused the program runs all the same, and the absent log tells.
    return ("sh", "-c", f"strace -o /dev/null true 2>/dev/null && exec {command}; {_AS_PROGRAM}", log, *argv)


def untraced(argv: Sequence[str]) -> tuple[str, ...]:
    """Through the same shell, so that an absent program reads the same either way."""
    return ("sh", "-c", _AS_PROGRAM, "sh", *argv)


def read_syscalls(lines: Iterable[str], cwd: str = "/") -> Syscalls:
    calls = Syscalls()
    pending: dict[tuple[str, int], None] = {}
    budget = ReadBudget()
    for line in lines:
        if not (call := _CALL.match(line)) or call[1] == "inotify_add_watch":  # only a live run is asked about those
            continue
        name, arguments, failed, rest = call[1], call[2], call[3].startswith("-"), call[4]
        if name == "read":
            calls.read_stdin = calls.read_stdin or arguments.startswith("0,")
        elif name not in ("execve", "connect", "bind"):
            flags = arguments.rpartition('"')[2]
            if not failed and rest.startswith("</") and not _NOT_A_READ.search(flags):
                budget.add(calls.read, _unescape(rest[1:].partition(">")[0]))
            writes = name.startswith("mkdir") or any(flag in flags for flag in ("O_WRONLY", "O_RDWR", "O_CREAT"))
            if (writes or not _SEARCHED.search(arguments)) and (named := _FOLDER_AND_PATH.match(arguments)):
                file = posixpath.normpath(posixpath.join(_unescape(named[1] or cwd), _unescape(named[2][:4096])))
                _note_file(calls, file, writes, rest.split()[0] if failed and rest.strip() else "")
        elif name == "execve":
            if path := _STRING.match(arguments):
                program = posixpath.normpath(_unescape(path[1]))
                if not failed:
                    budget.add(calls.executed, program)
                elif len(calls.not_executed) < MOST_CLUES:
                    budget.add(calls.not_executed, posixpath.basename(program))
        elif name == "connect" and failed and (path := _STRING.match(arguments.partition("sun_path=")[2])):
            budget.add(calls.absent_sockets, path[1])
        elif address := _ADDRESS.match(arguments.partition("port=htons(")[2]):
            host, port = address[2].removeprefix("::ffff:"), int(address[1])  # a JVM dials IPv4 through IPv6
            if name == "bind":
                calls.bound.add(port)
            elif port == _DNS:
                calls.looked_up_names = True
            elif len(pending) + len(calls.unreached) >= MOST_CLUES:
                continue
            elif "EINPROGRESS" in rest:
                pending[host, port] = None
            elif failed and port:
                calls.unreached[host, port] = None
    # strace does not see how a non-blocking connect ends.
    calls.unreached.update(dict.fromkeys(address for address in pending if address[1] not in calls.bound))
    calls.not_executed -= {posixpath.basename(program) for program in calls.executed}
    return calls


def _note_file(calls: Syscalls, path: str, writes: bool, error: str) -> None:
    if "/__pycache__" in path:
        return
    if not error and writes:
        _keep_latest(calls.written, path)
    elif error == "ENOENT" and not writes:
        _keep_latest(calls.absent, path)
    elif error in ("EROFS", "EACCES", "ENOENT") and writes:
        _keep_latest(calls.refused_writes, path)


def _keep_latest(paths: dict[str, None], path: str) -> None:
    paths[path] = None
    if len(paths) > MOST_CLUES:
        del paths[next(iter(paths))]


def _unescape(text: str) -> str:
    def byte(match: re.Match[bytes]) -> bytes:
        code = match[1]
        return bytes([int(code, 8)]) if code[0] in b"01234567" else _NAMED_ESCAPES.get(code, code)

    return storable(_ESCAPE.sub(byte, text.encode()).decode(errors="replace") if "\\" in text else text)
