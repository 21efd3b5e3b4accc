"""Containers that are removed however depgap ends, and their standard streams."""

import os
import select
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from depgap.tracer.rooms.step import RoomError
from depgap.tracer.rooms.supervise import START_SECONDS, Stream

if TYPE_CHECKING:
    from docker import APIClient

LABEL = "depgap"
SHARE_FOLDERS = (
    "use an engine on this machine, or share the folder with the engine at the same path; "
    "DEPGAP_CACHE_DIR moves the cache"
)
_FRAME = struct.Struct(">BxxxL")  # the engine's header on each piece of a stream: which stream, and how long


@contextmanager
def container_of(api: "APIClient", image: str, argv: list[str], **settings: Any) -> Iterator[str]:
    from docker.errors import APIError

    # Named in advance, so that it can be removed even when the call that makes it is interrupted.
    name = f"depgap-{os.getpid()}-{os.urandom(6).hex()}"
    try:
        api.create_container(
            image, entrypoint=argv, name=name, labels={LABEL: "room"}, use_config_proxy=False, **settings
        )
        yield name
    finally:
        with suppress(OSError):  # the SDK's errors are OSErrors: it is gone already, or the engine is
            try:
                api.remove_container(name, force=True)
            except APIError as error:
                if error.status_code == 409:  # it is removing itself
                    api.wait(name, timeout=START_SECONDS, condition="removed")


class Attachment:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._buffer = b""
        self._waiting = select.poll()
        self._waiting.register(connection, select.POLLIN)

    def send(self, data: bytes) -> None:
        self._connection.sendall(data)

    def receive(self, seconds: float) -> list[tuple[Stream, bytes]] | None:
        frames: list[tuple[Stream, bytes]] = []
        while not frames and self._waiting.poll(seconds * 1000):
            if not (data := self._connection.recv(1024**2)):
                return None
            self._buffer += data
            while len(self._buffer) >= _FRAME.size:
                stream, length = _FRAME.unpack_from(self._buffer)
                if len(self._buffer) < (end := _FRAME.size + length):
                    break
                frames.append(("output" if stream == 1 else "report", self._buffer[_FRAME.size : end]))
                self._buffer = self._buffer[end:]
        return frames

    def hang_up(self) -> None:
        with suppress(OSError):
            socket.socket.shutdown(self._connection, socket.SHUT_WR)


@contextmanager
def attached(api: "APIClient", container: str) -> Iterator[Attachment]:
    """The SDK's own streams have no deadline and cannot tell a slow room from a lost engine."""
    stream: Any = api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
    connection = getattr(stream, "_sock", stream)
    try:
        if not isinstance(connection, socket.socket):
            raise RoomError("a Docker engine over SSH cannot see this machine's folders", SHARE_FOLDERS)
        yield Attachment(connection)
    finally:
        stream._response.close()
        connection.close()
