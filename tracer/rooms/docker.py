"""The room for machines where bubblewrap cannot work: a container in Docker or Podman."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import fence, host, recipe, step_setup, toolchains
from depgap.tracer.rooms.derive import Images
from depgap.tracer.rooms.docker_containers import LABEL, SHARE_FOLDERS, attached, container_of
from depgap.tracer.rooms.docker_engine import Engine
from depgap.tracer.rooms.docker_images import DockerImages, image_id
from depgap.tracer.rooms.step import Mount, Progress, RoomError, RoomName, Step, StepResult
from depgap.tracer.rooms.supervise import START_SECONDS, StartFailure, supervise, supervisor_argv, task_cap

if TYPE_CHECKING:
    from docker import APIClient

_NETWORK_MODES = {"host": "host", "outbound": "bridge", "loopback": "none"}
_FENCE_PACKAGES = ("iproute2",)  # in an image of its own, since its libraries would hide missing ones
_ABANDONED_SECONDS = START_SECONDS

# The engine's own start-up runs under the cap too.
_LEAST_MEMORY = 16 * 1024**2


class DockerRoom:
    name: RoomName = "docker"

    def __init__(self, cache: Cache, progress: Progress) -> None:
        self._cache = cache
        self._progress = progress
        self._engine = Engine.find()
        self._images = Images(DockerImages(self._engine, cache, progress), self, cache, progress)
        # Whichever user makes written files the caller's own.
        self._user = (0, 0) if self._engine.rootless else (os.geteuid(), os.getegid())
        self._sweep()

    def system_root(self, system_packages: tuple[str, ...] = ()) -> Path:
        return self._images.provide(system_packages)

    def execute(self, step: Step) -> StepResult:
        image = image_id(self.system_root(step.system_packages))
        is_configured = step.network == "outbound" or fence.own_addresses(step)
        fence_image = image_id(self.system_root(_FENCE_PACKAGES)) if is_configured else None
        toolchain = toolchains.provide(step.toolchain, self._cache, self._progress, self) if step.toolchain else None
        # A rootless engine's "host" is a network of its own, which cannot reach a name server on our loopback.
        on_host = None if self._engine.rootless else host.resolver()
        resolver = {"host": on_host, "outbound": None, "loopback": ""}[step.network]
        # Podman drops all its configured limits when a request names one.
        argv = ["/usr/bin/prlimit", "--core=0", *supervisor_argv(as_root=self._user[0] == 0)]
        try:
            with (
                step_setup.prepared_mounts(step, self._cache, toolchain, self._user, resolver) as mounts,
                self._engine.client() as api,
                container_of(api, image, argv, **self._settings(api, step, mounts)) as container,
                attached(api, container) as line,
            ):
                api.start(container)
                return supervise(step, mounts, line, lambda: _fence(api, fence_image, container, step))
        except RoomError as error:
            if any(sign in error.message for sign in ("path does not exist", "statfs ", "not shared", "perl script")):
                message = f"the Docker engine cannot see this machine's folders ({error.message})"
                raise RoomError(message, SHARE_FOLDERS) from error
            if isinstance(error, StartFailure):
                raise RoomError(f"Docker could not start a room: {error.message}") from None
            raise
        except OSError as error:
            raise RoomError(f"the Docker room failed: {error}", "`depgap doctor` checks this machine") from error

    def _settings(self, api: "APIClient", step: Step, mounts: Sequence[Mount]) -> dict[str, Any]:
        from docker import types

        memory = max(step.limits.memory_bytes, _LEAST_MEMORY) if self._engine.caps_memory else None
        # Before version 26, Docker leaves out ::1, where a client may look for the room's servers.
        wants_ipv6 = step.ignored_ports and step.network != "host" and os.path.exists("/proc/net/if_inet6")
        return {
            "user": "{}:{}".format(*self._user),
            "hostname": step_setup.HOSTNAME,
            "stdin_open": True,  # the SDK then sets StdinOnce, so losing depgap's connection closes stdin
            "host_config": api.create_host_config(
                mounts=[types.Mount(m.target, str(m.source), type="bind", read_only=not m.writable) for m in mounts],
                network_mode=_NETWORK_MODES[step.network],
                sysctls={"net.ipv6.conf.lo.disable_ipv6": "0"} if wants_ipv6 else None,
                mem_limit=memory,
                memswap_limit=memory,
                pids_limit=task_cap(step.limits) if self._engine.caps_tasks else None,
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


def _fence(api: "APIClient", image: str | None, room: str, step: Step) -> None:
    """Set the rules from a second container in the room's network, so that the room never holds the capability."""
    if image and step.network == "outbound":
        script = (recipe.FILES / "fence.sh").read_text()
        arguments = [script, "sh", *fence.arguments(step.allowed_hosts)]
        _configure(api, image, room, arguments, "block private addresses in the room")
    if image and (addresses := fence.own_addresses(step)):
        _configure(api, image, room, addresses, "give the room an address")


def _configure(api: "APIClient", image: str, room: str, shell_arguments: Sequence[str], what: str) -> None:
    access = api.create_host_config(
        network_mode=f"container:{room}", cap_drop=["ALL"], cap_add=["NET_ADMIN"], userns_mode="host", auto_remove=True
    )
    argv = ["sh", "-c", f"{shell_arguments[0]}\necho configured", *shell_arguments[1:]]
    with container_of(api, image, argv, host_config=access) as helper, attached(api, helper) as line:
        api.start(helper)
        said = b""
        while received := line.receive(START_SECONDS):
            said += b"".join(data for _, data in received)
    if b"configured" not in said.split():
        raise RoomError(f"could not {what}: {said.decode(errors='replace').strip()}")
