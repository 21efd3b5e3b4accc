"""The JVM's own log of exceptions. It shows those that a server's handler catches and tells nobody of."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from depgap.tracer.ecosystems.job import TRACE
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.hook_log import RequestError

_PREFIX = "thrown-"
_MOST_LOGS = 200
_THROWN = re.compile(r"\[(\d{13})ms\] Exception <a '([\w/$]+)'\{\w+\}(?:: (.*))?>")
_IN_CLASS = re.compile(r" thrown in .* in '([\w/]+)")


def options(release: int) -> tuple[str, ...]:
    return (f"-Xlog:exceptions:file={TRACE}/{_PREFIX}%p:timemillis:filecount=2,filesize=50m",) if release > 8 else ()


def request_errors(trace: Path, files: Sequence[str], sent_at: Sequence[float]) -> Iterator[RequestError]:
    """Those that reached one of the project's classes. The log has an entry for each method that one passes."""
    own = {re.sub(r".*/(java|kotlin)/|\.\w+$", "", f"/{file}") for file in files}
    for name in untrusted.names(trace, _MOST_LOGS):
        for line, following in pairwise(untrusted.lines(trace, name) if name.startswith(_PREFIX) else ()):
            if (thrown := _THROWN.match(line)) and (place := _IN_CLASS.search(following)) and place[1] in own:
                request, message = bisect_right(sent_at, (int(thrown[1]) + 1) / 1000) - 1, thrown[3] or ""
                if request >= 0:
                    yield RequestError(request, "caught", message[:80], f"{thrown[2].replace('/', '.')}: {message}")
