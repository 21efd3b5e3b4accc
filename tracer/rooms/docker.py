"""The room for machines where bubblewrap cannot work: a container in Docker or Podman."""

import os
import select
import socket
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import furnish, host, recipe, toolchains
from depgap.tracer.rooms.docker_engine import Engine
from depgap.tracer.rooms.docker_images import DockerImages
from depgap.tracer.rooms.step import Mount, Progress, RoomError, RoomName, Step, StepResult
from depgap.tracer.rooms.supervise import START_SECONDS, StartFailure, Stream, supervise, supervisor_argv, task_cap

if TYPE_CHECKING:
    from docker import APIClient

LABEL = "depgap"
_NETWORK_MODES = {"host": "host", "outbound": "bridge", "loopback": "none"}
_FENCE_PACKAGES = ("iproute2",)  # in an image of its own, since its libraries would hide missing ones
_ABANDONED_SECONDS = 3600
_FRAME = struct.Struct(">BxxxL")  # the engine's header on each piece of a stream: which stream, and how long

# The engine's own start-up runs under the cap too.
_LEAST_MEMORY = 16 * 1024**2

_SHARE_FOLDERS = (
    "use an engine on this machine, or share the folder with the engine at the same path; "
    "DEPGAP_CACHE_DIR moves the cache"
)


class DockerRoom:
    name: RoomName = "docker"

    def __init__(self, cache: Cache, progress: Progress) -> None:
        self._cache = cache
        self._progress = progress
        self._engine = Engine.find()
        self._images = DockerImages(self._engine, cache, progress)
        # Whichever user makes written files the caller's own.
        self._user = (0, 0) if self._engine.rootless else (os.geteuid(), os.getegid())
        self._sweep()

    def system_root(self, system_packages: tuple[str, ...] = ()) -> Path:
        return self._images.package_database(system_packages)

    def execute(self, step: Step) -> StepResult:
        image = self._images.provide(step.system_packages)
        fence_image = self._images.provide(_FENCE_PACKAGES) if step.network == "outbound" else None
        toolchain = toolchains.provide(step.toolchain, self._cache, self._progress, self) if step.toolchain else None
        resolver = {"host": host.resolver(), "outbound": None, "loopback": ""}[step.network]
        try:
            with (
                furnish.furnished(step, self._cache, toolchain, self._user, resolver) as mounts,
                self._engine.client() as api,
                _container(api, image, supervisor_argv(), **self._settings(api, step, mounts)) as container,
                _attached(api, container) as line,
            ):
                api.start(container)
                return supervise(step, mounts, line, lambda: _fence(api, fence_image, container))
        except RoomError as error:
            if any(sign in error.message for sign in ("path does not exist", "statfs ", "not shared", "perl script")):
                message = f"the Docker engine cannot see this machine's folders ({error.message})"
                raise RoomError(message, _SHARE_FOLDERS) from error
            if isinstance(error, StartFailure):
                raise RoomError(f"Docker could not start a room: {error.message}") from None
            raise
        except OSError as error:
            raise RoomError(f"the Docker room failed: {error}", "`depgap doctor` checks this machine") from error

    def _settings(self, api: "APIClient", step: Step, mounts: Sequence[Mount]) -> dict[str, Any]:
        from docker import types

        memory = max(step.limits.memory_bytes, _LEAST_MEMORY) if self._engine.caps_memory else None
        return {
            "user": "{}:{}".format(*self._user),
            "hostname": furnish.HOSTNAME,
            "stdin_open": True,  # the SDK then sets StdinOnce, so losing depgap's connection closes stdin
            "host_config": api.create_host_config(
                mounts=[types.Mount(m.target, str(m.source), type="bind", read_only=not m.writable) for m in mounts],
                network_mode=_NETWORK_MODES[step.network],
                mem_limit=memory,
                memswap_limit=memory,
                pids_limit=task_cap(step.limits) if self._engine.caps_tasks else None,
                ulimits=[types.Ulimit(name="core", soft=0, hard=0)],
                log_config=types.LogConfig(type="none"),
                read_only=True,
                cap_drop=["ALL"],
                # SELinux labels would have to be written onto the caller's files.
                security_opt=["no-new-privileges", "label=disable"],
                userns_mode="host",  # an engine that remaps users would leave files that are not the caller's
                init=False,
                auto_remove=True,
            ),
        }

    def _sweep(self) -> None:
        """A container that has run removes itself. One that depgap died before starting does not."""
        with suppress(RoomError), self._engine.client() as api:
            for container in api.containers(all=True, filters={"label": LABEL, "status": ["created", "exited"]}):
                if time.time() - container["Created"] > _ABANDONED_SECONDS:
                    api.remove_container(container["Id"])


@contextmanager
def _container(api: "APIClient", image: str, argv: list[str], **settings: Any) -> Iterator[str]:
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


def _fence(api: "APIClient", image: str | None, room: str) -> None:
    """Set the rules from a second container in the room's network, so that the room never holds the capability."""
    if image is None:
        return
    access = api.create_host_config(
        network_mode=f"container:{room}", cap_drop=["ALL"], cap_add=["NET_ADMIN"], userns_mode="host", auto_remove=True
    )
    script = (recipe.FILES / "fence.sh").read_text() + "echo fenced"
    with _container(api, image, ["sh", "-c", script], host_config=access) as fence, _attached(api, fence) as line:
        api.start(fence)
        said = b""
        while received := line.receive(START_SECONDS):
            said += b"".join(data for _, data in received)
    if b"fenced" not in said.split():
        raise RoomError(f"could not block link-local addresses in the room: {said.decode(errors='replace').strip()}")


class _Attachment:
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
def _attached(api: "APIClient", container: str) -> Iterator[_Attachment]:
    """The SDK's own streams have no deadline and cannot tell a slow room from a lost engine."""
    stream: Any = api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
    connection = getattr(stream, "_sock", stream)
    try:
        if not isinstance(connection, socket.socket):
            raise RoomError("a Docker engine over SSH cannot see this machine's folders", _SHARE_FOLDERS)
        yield _Attachment(connection)
    finally:
        stream._response.close()
        connection.close()
