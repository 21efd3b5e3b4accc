"""The tracers' logs of a step that is still running."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

_MOST_BYTES = 4 * 1024**2


class LiveLogs:
    def __init__(self, trace: Path) -> None:
        self._trace = trace
        self._offsets = Counter[str]()

    def news(self, name: str) -> bytes:
        """The whole lines added since the last call. The program can put a link or a pipe in the log's place."""
        flags = os.O_NOFOLLOW | os.O_NONBLOCK
        with suppress(OSError), open(self._trace / name, "rb", opener=lambda path, _: os.open(path, flags)) as file:
            news = os.pread(file.fileno(), _MOST_BYTES, self._offsets[name])
            news = news[: news.rfind(b"\n") + 1] if len(news) < _MOST_BYTES else news
            self._offsets[name] += len(news)
            return news
        return b""
