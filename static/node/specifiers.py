"""What the text of an import says by itself."""

import re
from functools import lru_cache

_BUILT_INS = """
    _http_agent _http_client _http_common _http_incoming _http_outgoing _http_server _stream_duplex
    _stream_passthrough _stream_readable _stream_transform _stream_wrap _stream_writable _tls_common _tls_wrap
    assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel
    dns dns/promises domain events fs fs/promises http http2 https inspector inspector/promises module net os path
    path/posix path/win32 perf_hooks process punycode querystring readline readline/promises repl stream
    stream/consumers stream/promises stream/web string_decoder sys timers timers/promises tls trace_events tty url
    util util/types v8 vm wasi worker_threads zlib
"""
BUILT_INS = frozenset(_BUILT_INS.split())

_PACKAGE = re.compile(r"(@[A-Za-z0-9][\w.-]*/[\w-][\w.-]*|[A-Za-z0-9][\w.-]*)(?:$|[/?])", re.ASCII)


def is_built_in(specifier: str) -> bool:
    return specifier in BUILT_INS or specifier.startswith(("node:", "bun:"))


@lru_cache(maxsize=16384)
def package_of(specifier: str) -> str | None:
    """None for a path, a URL, `virtual:x`, `#x`, `@/x` and whatever else no package could be called."""
    if specifier.startswith((".", "/")):
        specifier = specifier.partition("node_modules/")[2]
    match = _PACKAGE.match(specifier)
    return match[1] if match else None


def types_package(name: str) -> str:
    return "@types/" + name.removeprefix("@").replace("/", "__")


def subject_of_types(name: str) -> str | None:
    if not name.startswith("@types/"):
        return None
    scope, scoped, rest = name.removeprefix("@types/").partition("__")
    return f"@{scope}/{rest}" if scoped else scope
