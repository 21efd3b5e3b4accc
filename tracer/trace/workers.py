"""Tells a worker, which is meant to stay up without listening, from a program that hangs or is not done yet.

A timer or a sleep shows nothing, since a hang has one too. A worker is mostly idle, and either has a scheduler, a
queue or a file watcher, or keeps reading the same file and reporting on it, as a monitor does.
"""

import os
import re
import time
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from depgap.static.knowledge.tables import Rows
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.live_logs import LiveLogs

QUIET_SECONDS = 8
_LOOK_SECONDS = 1
_ENOUGH_ROUNDS = 3
_MOST_LOGS = 20
_FAILED_CALL = re.compile(r"(?m)^.* = -1 E.*$")
# Runtimes read /sys and their own process's files by themselves.
_OPENED = re.compile(r"(?m) = \d+<(/(?!sys/|dev/|trace/|proc/\d).*)>$")


class _Worker(NamedTuple):
    reason: str
    waits_with: str
    pattern: str


_WORKERS = Rows("knowledge/workers", "workers", _Worker)


class WorkerWatch:
    def __init__(self, trace: Path, output: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self._trace, self._output, self._clock = trace, output, clock
        self._logs = LiveLogs(trace)
        self._looks = deque[tuple[float, bool]]()  # those of the last QUIET_SECONDS, and whether it was busy
        self._began = self._last_read = self._last_news = 0.0
        self._printed = 0
        self._waits_with = ""
        self._rounds = Counter[str]()  # by file: how often it was opened between one report and the next
        self._opened: set[str] = set()

    def look(self, is_busy: bool) -> bool:
        """Whether it is a worker that has nothing more to show."""
        now = self._clock()
        if not self._looks:
            self._began = self._last_read = self._last_news = now
        self._looks.append((now, is_busy))
        while now - self._looks[0][0] > QUIET_SECONDS:
            self._looks.popleft()
        if now - self._last_read < _LOOK_SECONDS:
            return False
        self._last_read = now
        if self._read_news():
            self._last_news = now
        return bool(self._waits_with) and now - self._last_news >= QUIET_SECONDS and self._is_mostly_idle

    @property
    def standing_work(self) -> str:
        if not self._is_mostly_idle:
            return ""
        if self._waits_with:
            return f"with {self._waits_with}"
        return "and repeats its work" if max(self._rounds.values(), default=0) >= _ENOUGH_ROUNDS else ""

    @property
    def _is_mostly_idle(self) -> bool:
        has_settled = self._last_read - self._began >= QUIET_SECONDS
        return has_settled and 2 * sum(is_busy for _, is_busy in self._looks) < len(self._looks)

    def _read_news(self) -> bool:
        """Whether it has printed or loaded anything. strace's log grows even while a program only polls."""
        has_loaded = False
        for name in untrusted.names(self._trace, _MOST_LOGS):
            news = self._logs.news(name).decode(errors="replace")
            if name == "strace":
                news = _FAILED_CALL.sub("", news)
                self._opened.update(_OPENED.findall(news)[-untrusted.MOST_CLUES :])
            elif news:
                has_loaded = True
            if not self._waits_with:
                self._waits_with = next((row.waits_with for row in _WORKERS if re.search(row.pattern, news)), "")
        printed, self._printed = self._printed, os.path.getsize(self._output)
        if has_loaded:  # it is still starting, or has gone on to other work
            self._rounds.clear()
        elif printed != self._printed:
            self._rounds = Counter({path: self._rounds[path] + 1 for path in self._opened}) or self._rounds
        if has_loaded or printed != self._printed or len(self._opened) > untrusted.MOST_CLUES:
            self._opened.clear()
        return has_loaded or printed != self._printed
