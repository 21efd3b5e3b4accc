"""A process that does one task after another, so that a task can crash, hang or be stopped on its own."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from depgap.tracer.rooms import interrupts
from depgap.tracer.rooms.step import Progress

CLEAN_UP_SECONDS = 45

# `-m` would put the current folder, which may be an audited project, first on the import path.
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"


class Worker:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *filter(None, sys.path)],
                stdin=subprocess.PIPE,  # never written: its end tells the worker to stop, even after a SIGKILL here
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.connection = Connection(ours.detach())

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def give(self, task: Callable[[Progress], object]) -> None:
        """The task is pickled. `connection` then brings progress as strings, and last a result of another type."""
        with suppress(OSError):  # the reader of `connection` finds it dead
            self.connection.send(task)

    def hang_up(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def stop(self) -> int:
        self.hang_up()
        self.connection.close()
        try:
            return self._process.wait(CLEAN_UP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        was_interrupted = interrupts.catch()
        threading.Thread(target=_await_hang_up, daemon=True).start()
        try:
            while not was_interrupted():
                connection.send(connection.recv()(connection.send))
        finally:
            interrupts.ignore()


def _await_hang_up() -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(CLEAN_UP_SECONDS)
    os._exit(1)
