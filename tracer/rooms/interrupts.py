"""Ctrl-C and SIGTERM, for a process that is depgap's own."""

import os
import signal
import sys
from collections.abc import Callable
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_RETRY_SECONDS = 0.01
_HAS_ALARM = sys.platform != "win32"


def catch() -> Callable[[], bool]:
    """Both signals raise KeyboardInterrupt from now on. The result tells whether one has come.

    Clean-up after an interruption may fail in turn, and its error then takes the place of the KeyboardInterrupt.
    """
    received: list[int] = []

    def interrupt(number: int, _: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def unraisable(event: "sys.UnraisableHookArgs") -> None:
        if event.exc_type is KeyboardInterrupt and _HAS_ALARM:  # it came during a finaliser, where Python drops it
            signal.signal(signal.SIGALRM, interrupt)
            signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
        elif os.environ.get("DEPGAP_DEBUG"):
            sys.__unraisablehook__(event)

    sys.unraisablehook = unraisable
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # a shell's background job ignores it
        signal.signal(signal.SIGINT, interrupt)
    return lambda: bool(received)


def release() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def ignore() -> None:
    """For the process's last moments, when nothing is left to catch the exception."""
    for number in (*_SIGNALS, signal.SIGALRM) if _HAS_ALARM else _SIGNALS:
        signal.signal(number, signal.SIG_IGN)
