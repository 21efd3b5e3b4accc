"""System call filters. A dozen instructions of classic BPF are assembled here, since libseccomp is not everywhere."""

import errno
import os
import struct
from collections.abc import Iterable

from depgap.tracer.rooms.step import RoomError

# By machine, as in <linux/audit.h> and <asm/unistd.h>.
_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7, "ppc64le": 0xC0000015}
_Numbers = dict[str, tuple[int | None, int | None, int | None]]
_USED: _Numbers = {"prctl": (157, 167, 171), "socket": (41, 198, 326)}

# What no namespace divides (key rings, the kernel's log), and large parts of the kernel that programs do without.
_ABSENT: _Numbers = {
    "add_key": (248, 217, 269),
    "request_key": (249, 218, 270),
    "keyctl": (250, 219, 271),
    "syslog": (103, 116, 103),
    "bpf": (321, 280, 361),
    "perf_event_open": (298, 241, 319),
    "userfaultfd": (323, 282, 364),
    "io_uring_setup": (425, 425, 425),  # its opens would also pass strace by
    "open_by_handle_at": (304, 265, 346),
    "socketcall": (None, None, 102),  # a way round the test of a socket's family
}
_OWNERSHIP: _Numbers = {
    "chown": (92, None, 181),
    "fchown": (93, 55, 95),
    "lchown": (94, None, 16),
    "fchownat": (260, 54, 289),
}
_IDENTITY: _Numbers = {
    "setuid": (105, 146, 23),
    "setgid": (106, 144, 46),
    "setreuid": (113, 145, 70),
    "setregid": (114, 143, 71),
    "setresuid": (117, 147, 164),
    "setresgid": (119, 149, 169),
    "setgroups": (116, 159, 81),
}
_FLUSHES: _Numbers = {"fsync": (74, 82, 118), "fdatasync": (75, 83, 148), "sync_file_range": (277, 84, None)}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_AT_NUMBER, _AT_ARCHITECTURE, _AT_FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _ERRNO, _X32_CALLS = 0x7FFF0000, 0x00050000, 0x40000000
_AF_VSOCK = 40


def number(call: str) -> int:
    return _on_this_machine({call: (_USED | _ABSENT)[call]})[0]


def for_steps(as_root: bool) -> bytes:
    """Archive tools that find themselves root restore owners, and stop when they may not. They are told it worked."""
    return _program(_on_this_machine(_OWNERSHIP) if as_root else [])


def for_dpkg() -> bytes:
    """A namespace of one user has nobody to give files to. Flushing each file would double the time."""
    return _program(_on_this_machine(_OWNERSHIP | _IDENTITY | _FLUSHES))


def _on_this_machine(calls: _Numbers) -> list[int]:
    machine = os.uname().machine
    if machine not in _ARCHITECTURES:
        raise RoomError(f"rooms do not work on {machine}", f"use one of {', '.join(_ARCHITECTURES)}")
    column = list(_ARCHITECTURES).index(machine)
    return [found for numbers in calls.values() if (found := numbers[column]) is not None]


def _program(pretended: Iterable[int]) -> bytes:
    """Each instruction is an operation, how far to jump if true and if false, and a value."""
    answers = dict.fromkeys(_on_this_machine(_ABSENT), errno.ENOSYS) | dict.fromkeys(pretended, 0)
    code = [
        # Another architecture's calls have other numbers.
        (_LOAD, 0, 0, _AT_ARCHITECTURE),
        (_IF_EQUAL, 0, 2, _ARCHITECTURES[os.uname().machine]),
        (_LOAD, 0, 0, _AT_NUMBER),
        (_IF_AT_LEAST, 0, 1, _X32_CALLS),
        (_RETURN, 0, 0, _ERRNO | errno.ENOSYS),
    ]
    for call, answer in answers.items():
        code += [(_IF_EQUAL, 0, 1, call), (_RETURN, 0, 0, _ERRNO | answer)]
    code += [
        # A virtual machine's sockets to its host lie outside every network namespace.
        (_IF_EQUAL, 0, 3, number("socket")),
        (_LOAD, 0, 0, _AT_FIRST_ARGUMENT),
        (_IF_EQUAL, 0, 1, _AF_VSOCK),
        (_RETURN, 0, 0, _ERRNO | errno.EAFNOSUPPORT),
        (_RETURN, 0, 0, _ALLOW),
    ]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in code)
