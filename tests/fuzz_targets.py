"""Each reader of untrusted text as a function of bytes, with samples. The property tests and scripts/fuzz share them.

A target raises only when its reader is at fault.
"""

import json
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from cases import load_cases, write_project

from depgap.static.model.errors import InputError
from depgap.static.node.scanner import syntax
from depgap.tracer.audit.static_audit import check
from depgap.tracer.compare.layers import Policy
from depgap.tracer.ecosystems import system
from depgap.tracer.ecosystems.node.symptoms import last_crash
from depgap.tracer.ecosystems.python.tracebacks import last_chain
from depgap.tracer.report.document import render_json
from depgap.tracer.trace import output_patterns, strace, untrusted
from depgap.tracer.trace.hook_log import read_hook_log

SOURCES = (".py", ".pyi", ".ipynb", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".vue", ".java", ".c", ".cpp", ".h")
STRACE = rb"""41    execve("/usr/bin/git", ["git"], 0x7ffd /* 4 vars */) = 0
41    execve("/usr/local/bin/dot", ["dot"], 0x7ffd /* 4 vars */) = -1 ENOENT (No such file or directory)
42    openat(AT_FDCWD</project>, "a\303\251.py", O_RDONLY|O_CLOEXEC) = 3</project/a\303\251.py>
42    openat(AT_FDCWD</project>, "in.csv", O_RDONLY) = -1 ENOENT (No such file or directory)
42    mkdir("/data", 0777) = -1 EROFS (Read-only file system)
42    read(0, 0x7ffd, 0x1000) = 0
42    bind(3<socket:[7]>, {sa_family=AF_INET, sin_port=htons(8000), sin_addr=inet_addr("0.0.0.0")}, 16) = 0
42    connect(4<socket:[8]>, {sa_family=AF_INET, sin_port=htons(5432), sin_addr=inet_addr("127.0.0.1")}, 16) = -1 EINPROGRESS
"""  # noqa: E501
HOOK = rb"""["load", "/opt/venv/lib/python3.12/site-packages/six.py"]
["ask", "six", "/opt/venv/lib/python3.12/site-packages/six.py", "/project/main.py", "1"]
["fail", "yaml", "/project/main.py", "2", "No module named 'yaml'", "/project/main.py"]
["miss", "lxml", "/project/main.py"]
["nolib", "zbar"]
["spawn", "git"]
["connect", "d\u00e9.example", "5432"]
["unset", "API_KEY", "/project/main.py", "/project/main.py", "3"]
["absent", "/project/a.csv", "/project/main.py", "/project/main.py", "4"]
["stdin", "prompt"]
["unreached", "localhost", "6379"]
"""
OUTPUT = b"""Traceback (most recent call last):
  File "/project/main.py", line 2, in <module>
    import yaml
ModuleNotFoundError: No module named 'yaml'

The above exception was the direct cause of the following exception:

\x1b[31msh: 1: dot: not found; libGL.so.1: cannot open shared object file; API key is not set\x1b[0m
"""
NODE_OUTPUT = b"""/project/index.js:3
Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'pg' imported from /project/db.js
    at async connect (file:///project/db.js:2:9) {
  code: 'ERR_MODULE_NOT_FOUND'
}
"""


@cache
def folder():
    return tempfile.TemporaryDirectory(prefix="depgap-fuzz-")


@cache
def fixture_files(of_source):
    """(case, path, text) of the manifests and settings of the static fixtures, or of their source files."""
    return [
        (name, path, text)
        for name, case in load_cases("*-check/*.toml").items()
        for path, text in case.get("files", {}).items()
        if text and (path.endswith(SOURCES) and not path.endswith(("setup.py", "conanfile.py"))) == of_source
    ]


@cache
def project(case):
    return write_project(Path(folder().name, case), load_cases(f"{case}.toml")[case]["files"])


def in_a_project(of_source):
    """The first two bytes choose a file of a fixture, and the rest replace it."""

    def target(data):
        files = fixture_files(of_source)
        case, path, text = files[int.from_bytes(data[:2], "big") % len(files)]
        root = project(case)
        (root / path).write_bytes(data[2:])
        syntax.parse.cache_clear()  # or a repeated input would cost less than a new one
        try:
            with suppress(InputError):
                json.loads(render_json(check(root, Policy(None, True), all_guards=True)).encode())
        finally:
            (root / path).write_bytes(text.encode())

    return target


def samples_in_projects(of_source):
    return [n.to_bytes(2, "big") + text.encode() for n, (_, _, text) in enumerate(fixture_files(of_source))]


def written(data):
    Path(folder().name, "log").write_bytes(data)
    return Path(folder().name), "log"


def assert_storable(texts):
    assert b"\0" not in "".join(texts).encode()


def read_strace(data):
    calls = strace.read_syscalls(untrusted.lines(*written(data)))
    assert_storable(
        calls.read | calls.executed | calls.not_executed | calls.absent.keys() | calls.refused_writes.keys()
    )
    return calls


def read_hook(data):
    log = read_hook_log(untrusted.events(*written(data)))
    assert_storable([*log.files["load"], *log.spawned, *log.misses, *(host for host, _ in log.endpoints)])
    assert_storable(lookup.name for lookup in (*log.unset_variables, *log.absent_files))
    return log


def read_output(data):
    lines = output_patterns.output_lines(data.decode(errors="replace"))
    for pattern in (
        output_patterns.NETWORK,
        output_patterns.DEVICE,
        output_patterns.STDIN,
        output_patterns.KEY,
        output_patterns.FILE,
        output_patterns.ARGUMENTS,
        output_patterns.ABSENCE,
    ):
        output_patterns.first(pattern, lines)
    words = output_patterns.last_words(lines, failed=True)
    system.absent_programs(words, ["dot"])
    system.absent_libraries(words)
    if crash := last_crash(lines):
        assert crash.headline in "".join(lines)
    chain = last_chain(lines)
    assert all(raised.lines[0].startswith(raised.kind) for raised in chain)
    return chain


TARGETS = {
    "manifests": (in_a_project(False), lambda: samples_in_projects(False)),
    "imports": (in_a_project(True), lambda: samples_in_projects(True)),
    "strace": (read_strace, lambda: [STRACE, *STRACE.splitlines()]),
    "hook": (read_hook, lambda: [HOOK, *HOOK.splitlines()]),
    "output": (read_output, lambda: [OUTPUT, NODE_OUTPUT]),
}
