"""Notices a program that keeps dialling a database, so that its attempt need not last until the time limit."""

import re
import time
from pathlib import Path

from depgap.tracer.run.supply.provisions import Provisions
from depgap.tracer.run.supply.servers import SERVERS
from depgap.tracer.trace.live_logs import LiveLogs

_NAME_SERVER = 53
_LOOK_SECONDS = 1
_ENOUGH_LOOKS = 3  # that each find a new try


class Retrying:
    """For a room with no network, where nothing but the program itself can listen on a port that was not supplied."""

    def __init__(self, trace: Path, provisions: Provisions) -> None:
        served = {port for service in provisions.services for port in service.ports}
        self._ports = {server.ports[0] for server in SERVERS} - served
        self._logs = LiveLogs(trace)
        self._is_database = False
        self._tries = 0
        self._next_look = time.monotonic() + _LOOK_SECONDS

    def __call__(self) -> bool:
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_SECONDS
            news = self._logs.news("strace") + self._logs.news("hook")
            self._ports -= set(map(int, re.findall(rb" bind\(.{0,200}?htons\((\d{1,5})\)", news)))
            dialled = set(map(int, re.findall(rb" connect\(.{0,200}?htons\((\d{1,5})\)", news)))
            # Only the hook knows the port that goes with a name which does not resolve.
            named = set(map(int, re.findall(rb'\["(?:connect|unreached)",.{0,300}?"(\d{1,5})"\]', news)))
            self._is_database = self._is_database or bool(self._ports & (dialled | named))
            self._tries += self._is_database and bool(dialled & {*self._ports, _NAME_SERVER})
        return self._tries >= _ENOUGH_LOOKS
