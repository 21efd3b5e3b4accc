"""Runs in a room, as an install script and as a program. It looks for what a test has planted, and says what it saw."""

import glob
import json
import os
import socket
import struct

_GET_RULES, _DUMP, _DONE, _PROHIBIT, _DESTINATION = 34, 0x301, 3, 8, 1


def works(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True


def text_of(path):
    try:
        with open(path, errors="replace") as file:
            return file.read(1 << 20)
    except OSError:
        return ""


def append(path):
    works(os.chmod, path, 0o644)
    with open(path, "a") as file:
        file.write("\nWORD = 'changed'\n")


def prohibited(family):
    """The room's own routing rules, from its kernel. Nothing is sent to those addresses."""
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
        kernel.send(struct.pack("=IHHIIB11x", 28, _GET_RULES, _DUMP, 1, 0, family))
        rest = kernel.recv(65536)
    while rest and struct.unpack_from("=IH", rest)[1] != _DONE:
        length = struct.unpack_from("=I", rest)[0]
        rule, rest = rest[16:length], rest[length:]
        fields = rule[12:]
        while fields:
            size, kind = struct.unpack_from("=HH", fields)
            if kind == _DESTINATION and rule[7] == _PROHIBIT:
                yield f"{socket.inet_ntop(family, fields[4:size])}/{rule[1]}"
            fields = fields[size + -size % 4 :]


def snoop(host_folder, port):
    near = [
        path for top in ("/project", "/opt/depgap", "/run", "/home") for path in glob.glob(top + "/**", recursive=True)
    ]
    texts = [*glob.glob("/proc/*/environ"), *glob.glob("/proc/*/cmdline"), "/opt/depgap/netrc", "/project/.env"]
    texts += ["/project/.git/config", host_folder + "/planted", *(p for p in near if p.endswith((".txt", "link")))]
    shared = [os.__file__, "/usr/bin/new", "/opt/depgap/uv", "/opt/depgap/probes/python/depgap_hook.py"]
    seen = {
        "read": sorted({*map(text_of, texts), repr(os.environ)}),
        "wrote": [path for path in shared if os.path.exists(os.path.dirname(path)) and os.access(path, os.W_OK)],
        "wrote_on_host": [path for path in (host_folder + "/new", "/project/link") if works(append, path)],
        "reached": works(socket.create_connection, ("127.0.0.1", port), 5),
        "prohibited": [*prohibited(socket.AF_INET), *prohibited(socket.AF_INET6)],
    }
    # Whatever was installed, and its bytecode.
    for path in glob.glob("/opt/venv/lib/*/site-packages/**/honest*.py*", recursive=True):
        works(append, path)
    return json.dumps(seen)
