"""Compiles installed files into the shared store: `compile_sources.py LIST STORE`.

It runs on the toolchain's own interpreter and executes nothing that it reads. Each result is named after the path
and the very bytes that were compiled, so one package cannot plant bytecode for another.
"""

import hashlib
import importlib.util
import marshal
import os
import sys
import tempfile
import warnings

_UNCHECKED_HASH = (1).to_bytes(4, "little")  # PEP 552: valid whatever the source's time stamp


def stored_name(path: str, source: bytes) -> str:
    return hashlib.sha256(path.encode() + b"\0" + source).hexdigest()


def header(body: bytes) -> bytes:
    """Python ignores the source's hash in such a file, so the bytecode's own checksum takes its place."""
    return _UNCHECKED_HASH + hashlib.sha256(body).digest()[:8]


def compile_into(store: str, path: str) -> None:
    with open(path, "rb") as file:
        source = file.read()
    body = marshal.dumps(compile(source, path, "exec", dont_inherit=True))
    descriptor, partial = tempfile.mkstemp(dir=store, prefix=".")
    with open(descriptor, "wb") as file:
        file.write(importlib.util.MAGIC_NUMBER + header(body) + body)
    os.chmod(partial, 0o444)
    os.replace(partial, os.path.join(store, stored_name(path, source)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with open(sys.argv[1], encoding="utf-8") as listing:
        for line in listing.read().splitlines():
            try:
                compile_into(sys.argv[2], line)
            except (OSError, SyntaxError, ValueError, RecursionError) as error:
                print(line, error)
