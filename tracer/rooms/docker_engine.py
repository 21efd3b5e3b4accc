"""The connection to a Docker or Podman engine, and its errors in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from depgap.tracer.rooms.step import RoomError

if TYPE_CHECKING:
    from docker import APIClient

_SYSTEM_SOCKET = "/var/run/docker.sock"
_START_ONE = "start Docker or Podman's socket, or set DOCKER_HOST"


@dataclass(frozen=True, slots=True)
class Engine:
    address: str
    version: str
    api_version: str
    rootless: bool
    caps_memory: bool
    caps_tasks: bool

    @classmethod
    def find(cls) -> "Engine":
        return cls.at(_address())

    @classmethod
    def at(cls, address: str) -> "Engine":
        with _client(address, "auto", 30) as api:
            info = api.info()
            return cls(
                address=address,
                version=info.get("ServerVersion", ""),
                api_version=api.api_version,
                rootless=any("rootless" in option for option in info.get("SecurityOptions") or ()),
                caps_memory=bool(info.get("MemoryLimit")),
                caps_tasks=bool(info.get("PidsLimit")),
            )

    @contextmanager
    def client(self, timeout: int = 120) -> Iterator["APIClient"]:
        """A client for one thread. A failure of the engine inside the block becomes a RoomError."""
        with _client(self.address, self.api_version, timeout) as api:
            yield api


def _address() -> str:
    if chosen := os.environ.get("DOCKER_HOST"):
        return chosen
    runtime = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    sockets = [_SYSTEM_SOCKET, f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock", "/run/podman/podman.sock"]
    for socket in sockets:
        if os.access(socket, os.R_OK | os.W_OK):
            return f"unix://{socket}"
    if os.path.exists(_SYSTEM_SOCKET):
        raise RoomError(f"this user may not open {_SYSTEM_SOCKET}", "join the docker group, or use a rootless engine")
    raise RoomError("no Docker engine was found", _START_ONE)


@contextmanager
def _client(address: str, api_version: str, timeout: int) -> Iterator["APIClient"]:
    import docker
    from docker.utils import kwargs_from_env
    from urllib3.exceptions import HTTPError

    try:
        tls = kwargs_from_env().get("tls", False)
        with docker.APIClient(address, version=api_version, timeout=timeout, tls=tls) as api:
            yield api
    except docker.errors.APIError as error:
        raise RoomError(f"the Docker engine refused: {error.explanation}", "`depgap doctor` checks it") from error
    except (docker.errors.DockerException, HTTPError, OSError) as error:
        cause: BaseException = error
        while cause.__context__:  # the SDK wraps the reason in four layers
            cause = cause.__context__
        raise RoomError(f"the Docker engine at {address} does not answer: {cause}", _START_ONE) from error
