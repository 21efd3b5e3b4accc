"""Shares the static pass's bulk work among processor cores.

A forked child already holds the texts, so only small results cross a pipe. A process pool would pickle the texts, and
importing one costs a tenth of a whole check.
"""

import marshal
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO

_MOST_PROCESSES = 4  # beyond this, forking costs more than it saves


def parallel_map(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """`map`, for a function that changes nothing and returns what `marshal` accepts."""
    count = min(_usable_cores(), len(items))
    if count < 2:
        return list(map(function, items))
    results: list[Any] = [None] * len(items)
    with ExitStack() as children:
        pipes = [None, *(_start(function, items[share::count], children) for share in range(1, count))]
        for share, pipe in enumerate(pipes):
            # Whatever kept a child from answering, doing its share here gives the result or the real exception.
            results[share::count] = _answer(pipe) or list(map(function, items[share::count]))
    return results


def _usable_cores() -> int:
    """One where a fork is unsafe: beside another thread, which may hold a lock, and outside Linux."""
    with suppress(OSError):
        if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
            return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)
    return 1


def _start(function: Callable[[Any], Any], items: Sequence[Any], children: ExitStack) -> BinaryIO | None:
    try:
        reading, writing = os.pipe()
        pipe = children.enter_context(os.fdopen(reading, "rb"))
        with os.fdopen(writing, "wb") as output:
            if (child := os.fork()) == 0:
                try:
                    pipe.close()
                    output.write(marshal.dumps(list(map(function, items))))
                    output.flush()
                finally:
                    os._exit(0)
    except OSError:  # a limit on processes or open files
        return None
    children.callback(_end, child)
    return pipe


def _answer(pipe: BinaryIO | None) -> list[Any]:
    try:
        return list(marshal.loads(pipe.read())) if pipe else []
    except (EOFError, ValueError):
        return []


def _end(child: int) -> None:
    with suppress(ChildProcessError, ProcessLookupError):  # a caller that ignores SIGCHLD has none to wait for
        if os.waitpid(child, os.WNOHANG)[0] == 0:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
