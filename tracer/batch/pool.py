"""Audits targets on this machine, some at a time."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from functools import partial
from multiprocessing.connection import wait

from depgap.tracer.batch.results import Result
from depgap.tracer.batch.targets import Target
from depgap.tracer.batch.worker import Worker

Finished = Generator[tuple[Target, list[Result]], None, None]


def audit_here(targets: Iterable[Target], jobs: int, progress: Callable[[Target, str], None]) -> Finished:
    """Yields each target once, as it finishes. Closing the generator stops the audits that are under way."""
    waiting = deque(targets)
    busy: dict[Worker, Target] = {}
    idle: list[Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                worker = idle.pop() if idle else Worker()
                if not worker.alive:
                    worker.stop()
                    worker = Worker()
                busy[worker] = waiting.popleft()
                worker.give(busy[worker])
            left = min(worker.deadline for worker in busy) - time.monotonic()
            wait([worker.line for worker in busy], min(max(left, 0), 3600))
            for worker, target in list(busy.items()):
                if (results := worker.take(partial(progress, target))) is not None:
                    del busy[worker]
                    idle.append(worker)
                    yield target, results
    finally:
        for worker in (*busy, *idle):
            worker.hang_up()
        for worker in (*busy, *idle):
            worker.stop()
