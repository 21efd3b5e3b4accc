"""Starting a program under strace, and reading what it wrote."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

# -D makes the program the step's own process, so a child that it leaves behind cannot hold the step open.
# `status` makes strace print each call whole, even from several threads. `?` tolerates a call that Arm lacks.
_STRACE = (
    "strace -D -f --seccomp-bpf -qq -y -e signal=none -e status=successful,failed"
    " -e 'trace=?open,openat,?openat2,execve,connect,bind' -o \"$0\""
)
_AS_PROGRAM = 'exec "$@"'
# Where ptrace is refused the program runs all the same, and the absent log tells.
_TRACED = f"strace -o /dev/null true 2>/dev/null && exec {_STRACE} sh -c '{_AS_PROGRAM}' sh \"$@\"; {_AS_PROGRAM}"

_CALL = re.compile(r"\d+ +(\w+)\((.*)\) += (-?\d+)(.*)")
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_ADDRESS = re.compile(r'port=htons\((\d{1,5})\)[^"]*"([^"]*)"')
_NOT_A_READ = re.compile(r"O_DIRECTORY|O_WRONLY|O_CREAT|O_PATH")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"v": b"\v", b"f": b"\f"}
_DNS = 53


@dataclass(slots=True)
class Syscalls:
    read: set[str] = field(default_factory=set)
    executed: set[str] = field(default_factory=set)
    not_executed: set[str] = field(default_factory=set)  # base names; most are harmless walks along PATH
    unreached: dict[tuple[str, int], None] = field(default_factory=dict)  # in order
    looked_up_names: bool = False


def traced(argv: Sequence[str], log: str) -> tuple[str, ...]:
    return ("sh", "-c", _TRACED, log, *argv)


def untraced(argv: Sequence[str]) -> tuple[str, ...]:
    """Through the same shell, so that an absent program reads the same either way."""
    return ("sh", "-c", _AS_PROGRAM, "sh", *argv)


def read_syscalls(lines: Iterable[str]) -> Syscalls:
    calls = Syscalls()
    bound: set[int] = set()
    pending: list[tuple[str, int]] = []
    for line in lines:
        if not (call := _CALL.match(line)):
            continue
        name, arguments, failed, rest = call[1], call[2], call[3].startswith("-"), call[4]
        if name.startswith("open"):
            if not failed and rest.startswith("</") and not _NOT_A_READ.search(arguments.rpartition('"')[2]):
                calls.read.add(_unescape(rest[1:].partition(">")[0]))
        elif name == "execve":
            if path := _STRING.match(arguments):
                program = posixpath.normpath(_unescape(path[1]))
                if failed:
                    calls.not_executed.add(posixpath.basename(program))
                else:
                    calls.executed.add(program)
        elif address := _ADDRESS.search(arguments):
            host, port = address[2], int(address[1])
            if name == "bind":
                bound.add(port)
            elif port == _DNS:
                calls.looked_up_names = True
            elif "EINPROGRESS" in rest:
                pending.append((host, port))
            elif failed and port:
                calls.unreached[host, port] = None
    # strace does not see how a non-blocking connect ends.
    calls.unreached.update(dict.fromkeys(address for address in pending if address[1] not in bound))
    calls.not_executed -= {posixpath.basename(program) for program in calls.executed}
    return calls


def _unescape(text: str) -> str:
    def byte(match: re.Match[bytes]) -> bytes:
        code = match[1]
        return bytes([int(code, 8)]) if code[0] in b"01234567" else _NAMED_ESCAPES.get(code, code)

    return _ESCAPE.sub(byte, text.encode()).decode(errors="replace") if "\\" in text else text
