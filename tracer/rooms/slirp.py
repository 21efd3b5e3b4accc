"""The outbound network of a bubblewrap room: slirp4netns, then the fence."""

import os
import select
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from depgap.tracer.rooms import fence, recipe
from depgap.tracer.rooms.step import SYSTEM_PATH, RoomError

NAME_SERVER = "10.0.2.3"
_TOOLS = {"slirp4netns": "slirp4netns", "ip": "iproute2", "nsenter": "util-linux"}
_NS_GET_USERNS = 0xB701
_READY_SECONDS = 60


def check() -> None:
    if lacking := [package for tool, package in _TOOLS.items() if not shutil.which(tool, path=_search_path())]:
        raise RoomError(
            f"a step with a network of its own needs {' and '.join(lacking)}",
            f"sudo apt-get install {' '.join(lacking)}",
        )
    if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        raise RoomError(
            "a step with a network of its own needs /dev/net/tun, which this user cannot open",
            "sudo modprobe tun && sudo chmod 666 /dev/net/tun; in a container, add --device /dev/net/tun",
        )


@contextmanager
def connected(pid: int, allowed_hosts: Sequence[str]) -> Iterator[None]:
    """Give the network namespace of `pid` a way out."""
    with _namespaces(pid) as (owner, network), _slirp(owner, network):
        script = str(recipe.FILES / "fence.sh")
        configure(pid, [script, *fence.arguments(allowed_hosts), NAME_SERVER], "block private addresses in the room")
        yield


@contextmanager
def _namespaces(pid: int) -> Iterator[tuple[int, int]]:
    import fcntl  # Windows has none

    with ExitStack() as cleanup:
        network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
        cleanup.callback(os.close, network)
        # The room's processes are one user namespace further in than the one that owns their network.
        owner = fcntl.ioctl(network, _NS_GET_USERNS)
        cleanup.callback(os.close, owner)
        yield owner, network


@contextmanager
def _slirp(owner: int, network: int) -> Iterator[None]:
    ready, tell_ready = os.pipe()
    argv = ["slirp4netns", "--configure", "--mtu=65520", "--disable-host-loopback", "--enable-seccomp"]
    argv += [f"--ready-fd={tell_ready}", "--exit-fd=0", "--netns-type=path", f"--userns-path=/proc/self/fd/{owner}"]
    with open(ready, "rb", buffering=0) as readiness, tempfile.TemporaryFile() as output:
        with open(tell_ready, "wb"):
            process = subprocess.Popen(
                [*argv, f"/proc/self/fd/{network}", "tap0"],
                env={"PATH": _search_path()},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                pass_fds=(owner, network, tell_ready),
                start_new_session=True,
            )
        with process:
            try:
                waiting = select.poll()
                waiting.register(readiness, select.POLLIN)
                if not (waiting.poll(_READY_SECONDS * 1000) and readiness.read(1)):
                    output.seek(0)
                    said = "; ".join(output.read().decode(errors="replace").splitlines()[-3:])
                    raise RoomError(f"slirp4netns could not connect the room: {said}", "try `--room docker`")
                yield
            finally:
                process.kill()


def configure(pid: int, shell_arguments: Sequence[str], what: str) -> None:
    """Run a shell in the network namespace of `pid`, with the capability that the room lacks."""
    with _namespaces(pid) as (owner, network):
        entering = ["--preserve-credentials", f"--user=/proc/self/fd/{owner}", f"--net=/proc/self/fd/{network}"]
        try:
            subprocess.run(
                ["nsenter", *entering, "sh", *shell_arguments],
                env={"PATH": _search_path()},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                pass_fds=(owner, network),
                timeout=_READY_SECONDS,
                check=True,
            )
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            raise RoomError(f"could not {what}: {error.stderr!s}".strip()) from error


def _search_path() -> str:
    return f"{os.environ.get('PATH') or SYSTEM_PATH}:/usr/sbin:/sbin"
