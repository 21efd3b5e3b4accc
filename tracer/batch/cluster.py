"""Audits targets on Dask workers. The files travel with each task, and only this process writes the store."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from depgap.static.model.errors import DepgapError, InputError
from depgap.tracer.batch import parcel
from depgap.tracer.batch.auditing import files_of, result_of_error
from depgap.tracer.batch.pool import Finished, audit_locally
from depgap.tracer.batch.results import Result, unaudited
from depgap.tracer.batch.targets import AuditOptions, Target
from depgap.tracer.cache import Cache
from depgap.tracer.rooms.step import Progress

_LOOK_SECONDS = 5
_RESUME = "what has finished is stored; run the same command with --resume"


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A Dask client. TLS and time-outs come from Dask's own configuration."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError(
            "--scheduler needs Dask distributed, which is not installed",
            'install depgap with its `cluster` extra: pip install ".[cluster]" in its folder',
        ) from None
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise DepgapError(
            f"cannot connect to the scheduler at {address}: {error}", "check the address and Dask's TLS settings"
        ) from None
    try:
        _require_same_release(client)
        yield client
    finally:
        client.close()


def audit_on_cluster(client: Any, targets: Iterable[Target], jobs: int | None, progress: Progress) -> Finished:
    """Dask gives a lost worker's tasks to another; each target has one future, and so one result."""
    waiting = deque(targets)
    sent: dict[Any, tuple[Target, str | None]] = {}
    done: SimpleQueue[Any] = SimpleQueue()
    threads = None
    while waiting or sent:
        if done.empty():
            before, threads = threads, _threads(client)
            if not threads and before != 0:
                progress("waiting for a worker to join the scheduler")
        # Twice the threads, so that no worker waits while the next project is packed.
        while waiting and done.empty() and len(sent) < (jobs or 2 * (threads or 1)):
            target = waiting.popleft()
            try:
                with files_of(target.source) as (folder, commit):
                    packed = parcel.pack(folder)
            except Exception as error:
                yield target, [result_of_error(error)]
                continue
            with warnings.catch_warnings():
                # Dask would have the parcel scattered, but scattered data dies with its worker.
                warnings.filterwarnings("ignore", "Sending large graph")
                future = client.submit(audit_parcel, _Opaque(packed, target.terms), pure=False)
            sent[future] = target, commit
            future.add_done_callback(done.put)
        try:
            future = done.get(timeout=_LOOK_SECONDS if sent else 0)
        except Empty:
            continue
        target, commit = sent.pop(future)
        yield target, [replace(one, row=replace(one.row, commit=commit)) for one in _results(future)]


class _Opaque:
    """Dask takes apart the dataclasses and tuples among a task's arguments."""

    def __init__(self, files: parcel.Parcel, terms: AuditOptions) -> None:
        self.files, self.terms = files, terms


def audit_parcel(task: _Opaque) -> list[Result]:
    """Runs on a Dask worker, and audits in a child process, which can die without taking the worker along."""
    try:
        with Cache.default().scratch() as scratch:
            folder: Path = parcel.unpack(task.files, scratch)
            terms = replace(task.terms, skipped=task.files.skipped, withheld=task.files.withheld)
            with closing(audit_locally([Target(folder.name, folder, terms)], 1, lambda *_: None)) as finished:
                return next(finished)[1]
    except Exception as error:
        return [result_of_error(error)]


def _results(future: Any) -> list[Result]:
    try:
        results: list[Result] = future.result()
    except import_module("distributed").KilledWorker:
        return [unaudited("incomplete", "every worker that tried it died")]
    except Exception as error:
        if future.status != "error":
            raise DepgapError("the scheduler has gone, or has cancelled the batch", _RESUME) from None
        return [result_of_error(error)]
    return results


def _threads(client: Any) -> int:
    try:
        return int(sum(client.nthreads().values()))
    except Exception as error:
        raise DepgapError(f"the scheduler has gone: {error}", _RESUME) from None


def _require_same_release(client: Any) -> None:
    ours = version("depgap")
    remedy = f"install depgap {ours} with its `cluster` extra on the scheduler and on every worker"
    try:
        theirs = {"the scheduler": client.run_on_scheduler(version, "depgap"), **client.run(version, "depgap")}
    except ImportError:
        raise DepgapError("depgap is not installed throughout the cluster", remedy) from None
    for place, release in theirs.items():
        if release != ours:
            raise DepgapError(f"{place} has depgap {release}", remedy)
