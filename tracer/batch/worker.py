"""A process that audits one target after another, so that an audit which crashes or hangs takes only itself down."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from depgap.tracer.batch.results import Result, unaudited
from depgap.tracer.batch.targets import Target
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
        self.line = Connection(ours.detach())
        self.deadline = self._seconds = 0.0

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def give(self, target: Target) -> None:
        self._seconds = target.terms.seconds
        self.deadline = time.monotonic() + self._seconds
        with suppress(OSError):  # `take` finds it dead
            self.line.send(target)

    def take(self, progress: Progress) -> list[Result] | None:
        """The results, if the audit is over. This does not wait for it."""
        try:
            while self.line.poll():
                message: str | list[Result] = self.line.recv()
                if not isinstance(message, str):
                    return message
                progress(message)
        except (EOFError, OSError):
            status = self.stop()
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return [unaudited("incomplete", f"the process that audited it died: {how}")]
        if time.monotonic() < self.deadline:
            return None
        self.stop()
        return [unaudited("incomplete", f"the audit took more than {self._seconds:g} s (--project-timeout)")]

    def hang_up(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def stop(self) -> int:
        self.hang_up()
        self.line.close()
        try:
            return self._process.wait(CLEAN_UP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()


def serve(descriptor: int) -> None:
    from depgap.tracer.batch.auditing import audit_target

    os.set_inheritable(descriptor, False)
    line = Connection(descriptor)
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        was_interrupted = interrupts.catch()
        threading.Thread(target=_await_hang_up, daemon=True).start()
        try:
            while not was_interrupted():
                line.send(audit_target(line.recv(), line.send))
        finally:
            interrupts.ignore()


def _await_hang_up() -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(CLEAN_UP_SECONDS)
    os._exit(1)
