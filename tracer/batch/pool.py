"""Audits targets on this machine, some at a time."""

import signal
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from functools import partial
from multiprocessing.connection import wait

from depgap.tracer.batch.auditing import audit_target
from depgap.tracer.batch.results import Result, unaudited
from depgap.tracer.batch.targets import Target
from depgap.tracer.batch.worker import Worker

Finished = Generator[tuple[Target, list[Result]], None, None]


def audit_locally(targets: Iterable[Target], jobs: int, progress: Callable[[Target, str], None]) -> Finished:
    """Yields each target once, as it finishes. Closing the generator stops the audits that are under way."""
    waiting = deque(targets)
    busy: dict[Worker, tuple[Target, float]] = {}  # with the deadline
    idle: list[Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                worker = idle.pop() if idle else Worker()
                if not worker.alive:
                    worker.stop()
                    worker = Worker()
                target = waiting.popleft()
                busy[worker] = target, time.monotonic() + target.terms.seconds
                worker.give(partial(audit_target, target))
            left = min(deadline for _, deadline in busy.values()) - time.monotonic()
            wait([worker.connection for worker in busy], min(max(left, 0), 3600))
            for worker, (target, deadline) in list(busy.items()):
                if (results := _results(worker, target, deadline, progress)) is not None:
                    del busy[worker]
                    idle.append(worker)
                    yield target, results
    finally:
        for worker in (*busy, *idle):
            worker.hang_up()
        for worker in (*busy, *idle):
            worker.stop()


def _results(
    worker: Worker, target: Target, deadline: float, progress: Callable[[Target, str], None]
) -> list[Result] | None:
    """None while the audit is under way. This does not wait for it."""
    try:
        while worker.connection.poll():
            message: str | list[Result] = worker.connection.recv()
            if not isinstance(message, str):
                return message
            progress(target, message)
    except (EOFError, OSError):
        status = worker.stop()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return [unaudited("incomplete", f"the process that audited it died: {how}")]
    if time.monotonic() < deadline:
        return None
    worker.stop()
    return [unaudited("incomplete", f"the audit took more than {target.terms.seconds:g} s (--project-timeout)")]
