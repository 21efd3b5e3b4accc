"""The default room: bubblewrap on an mmdebstrap root. It needs no daemon and no privileges."""

import json
import os
import re
import selectors
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import cgroups, fence, host, slirp, step_setup, toolchains
from depgap.tracer.rooms.derive import Images
from depgap.tracer.rooms.roots import Roots
from depgap.tracer.rooms.step import SYSTEM_PATH, Mount, Progress, RoomError, RoomName, Step, StepResult
from depgap.tracer.rooms.supervise import DRAIN_SECONDS, StartFailure, Stream, supervise, supervisor_argv, task_cap

# Never root, even for a root caller: archive tools that see user 0 try to change owners, and fail.
_USER = (1000, 1000)
_PROBE_SECONDS = 30
_TASKS_AROUND_A_STEP = 24  # the margin of `task_cap`, bwrap and slirp4netns
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")


class BubblewrapRoom:
    name: RoomName = "bubblewrap"

    def __init__(self, cache: Cache, progress: Progress) -> None:
        check()
        self._cache = cache
        self._progress = progress
        self._images = Images(Roots(cache, progress, _launcher(), _kernel_files()), self, cache, progress)

    def system_root(self, system_packages: tuple[str, ...] = ()) -> Path:
        return self._images.provide(system_packages)

    def execute(self, step: Step) -> StepResult:
        if step.network == "outbound":
            slirp.check()
        root = self.system_root(step.system_packages)
        toolchain = toolchains.provide(step.toolchain, self._cache, self._progress, self) if step.toolchain else None
        step = replace(step, limits=replace(step.limits, processes=min(step.limits.processes, most_tasks())))
        try:
            return self._execute(step, root, toolchain)
        except StartFailure as failure:
            raise _refusal(failure.message) from None
        except OSError as error:
            raise RoomError(f"the bubblewrap room failed: {error}", "`depgap doctor` checks this machine") from error

    def _execute(self, step: Step, root: Path, toolchain: Path | None) -> StepResult:
        name_server = slirp.NAME_SERVER if step.network == "outbound" else None
        resolver = "" if step.network == "loopback" else host.resolver(name_server)
        with ExitStack() as stack:
            mounts = stack.enter_context(step_setup.prepared_mounts(step, self._cache, toolchain, _USER, resolver))
            groups = stack.enter_context(cgroups.capped(step.limits.memory_bytes, task_cap(step.limits)))
            counters = [Mount(group, target) for target, group in groups.items()]
            options = _isolation() + ([] if step.network == "host" else ["--unshare-net"])
            options += _file_system(root, [*counters, *mounts])
            line = stack.enter_context(_started([*options, "--", *_rlimits(step), *supervisor_argv(as_root=False)]))

            def when_ready() -> None:
                supervisor = line.supervisor_pid()
                cgroups.enter(groups, supervisor)
                if step.network == "outbound":
                    stack.enter_context(slirp.connected(supervisor, step.allowed_hosts))
                if addresses := fence.own_addresses(step):
                    slirp.configure(supervisor, ["-c", *addresses], "give the room an address")

            return supervise(step, mounts, line, when_ready)


def check() -> None:
    """Raise RoomError unless bubblewrap can make the namespaces and mounts of a room."""
    argv = [*_launcher(), *_isolation(), "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"]
    try:
        probe = subprocess.run([*argv, "true"], capture_output=True, text=True, timeout=_PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _refusal(str(error)) from error
    if probe.returncode:
        raise _refusal(probe.stderr.strip())


@cache
def version() -> tuple[int, ...]:
    with suppress(OSError, subprocess.TimeoutExpired):
        said = subprocess.run([_program(), "--version"], capture_output=True, text=True, timeout=_PROBE_SECONDS).stdout
        return tuple(map(int, re.findall(r"\d+", said)))
    return ()


def counts_tasks_by_room() -> bool:
    """RLIMIT_NPROC is kept for each user namespace since Linux 5.14, and never binds root."""
    return os.geteuid() != 0 and tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (5, 14)


def most_tasks() -> int:
    """What the caller's hard limit leaves for a step. Under it, a step that wants more ends for that stated reason."""
    import resource  # Windows has none

    hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    if hard == resource.RLIM_INFINITY or os.geteuid() == 0:
        return sys.maxsize
    return max(hard - _tasks_of_user() - _TASKS_AROUND_A_STEP, 1)


def _tasks_of_user() -> int:
    count = 0
    for entry in os.scandir("/proc"):
        with suppress(OSError):
            if entry.name.isdigit() and entry.stat().st_uid == os.getuid():
                count += len(os.listdir(f"{entry.path}/task"))
    return count


def _program() -> str:
    if program := shutil.which("bwrap"):
        return program
    raise RoomError("bubblewrap is not installed", "sudo apt-get install bubblewrap")


def _launcher() -> list[str]:
    """bwrap binds the host's device nodes. Root's step owns those, and could change their modes for the whole machine.

    So root starts bwrap in a mount namespace where they are read-only, which still lets a step write to a device.
    bwrap's own read-only mounts would not: they are also `nodev`.
    """
    if os.geteuid() != 0:
        return [_program()]
    mount_points = ["/dev", *filter(os.path.ismount, _DEVICES)]
    script = "".join(f"mount --no-mtab -o remount,bind,ro {path} && " for path in mount_points) + 'exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", f"PATH={SYSTEM_PATH}; {script}", "sh", _program()]


def _refusal(said: str) -> RoomError:
    if re.search(r"setting up uid map|RTM_NEWADDR", said):
        remedy = (
            "AppArmor keeps bwrap from using user namespaces, as on Ubuntu 24.04. Allow it: echo 'abi <abi/4.0>, "
            f"profile bwrap {_program()} flags=(unconfined) {{ userns, }}' | sudo tee /etc/apparmor.d/bwrap "
            "&& sudo apparmor_parser --replace /etc/apparmor.d/bwrap"
        )
    elif "Resource temporarily unavailable" in said:
        remedy = "raise this user's limit on processes (`ulimit -u` shows it)"
    elif re.search(r"namespace|unshare failed|mount proc|make / slave|pivot_root", said):
        remedy = (
            "allow user namespaces (sysctl user.max_user_namespaces and kernel.unprivileged_userns_clone); "
            "a container needs the options that images/depgap.Dockerfile lists"
        )
    else:
        remedy = "`depgap doctor` checks this machine"
    return RoomError(f"bubblewrap could not start a room: {said}", remedy)


def _isolation() -> list[str]:
    options = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    options += ["--uid", str(_USER[0]), "--gid", str(_USER[1]), "--hostname", step_setup.HOSTNAME]
    options += ["--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1"]
    return options + (["--disable-userns"] if version() >= (0, 8) else [])


def _rlimits(step: Step) -> list[str]:
    tasks = [f"--nproc={task_cap(step.limits)}"] if counts_tasks_by_room() else []
    return ["/usr/bin/prlimit", "--core=0", *tasks]


def _file_system(root: Path, mounts: Sequence[Mount]) -> list[str]:
    lacking = {target for mount in mounts if not os.path.lexists(root / (target := _resolved(root, mount.target)))}
    options = [*_image(root, "", lacking), *_kernel_files()]
    # Numerical libraries read the processor's layout here.
    options += ["--ro-bind-try", "/sys/devices/system/cpu", "/sys/devices/system/cpu"]
    for mount in mounts:
        options += ["--bind" if mount.writable else "--ro-bind", str(mount.source), f"/{_resolved(root, mount.target)}"]
    return [*options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]


def _kernel_files() -> list[str]:
    return ["--proc", "/proc", *_kernel_settings(), "--dev", "/dev"]


def _kernel_settings() -> Iterator[str]:
    """bwrap leaves /proc/sys writable, and root needs no capability to change the kernel's settings."""
    yield from ("--ro-bind", "/proc/sys", "/proc/sys")
    if os.geteuid() == 0:
        for entry in os.scandir("/proc"):
            if entry.name.isdigit() or entry.name == "sys" or entry.is_symlink():
                continue
            if entry.is_dir() or entry.stat().st_mode & 0o222:
                yield from ("--ro-bind", entry.path, entry.path)


def _resolved(root: Path, target: str) -> str:
    """A target relative to the root, past links such as /lib to usr/lib."""
    top, slash, rest = target.lstrip("/").partition("/")
    return (os.readlink(root / top).lstrip("/") if (root / top).is_symlink() else top) + slash + rest


def _image(root: Path, folder: str, lacking: set[str]) -> Iterator[str]:
    """Bind the image in as few pieces as leave space for the new mount points. Overlays need bubblewrap 0.11."""
    for entry in os.scandir(root / folder):
        path = folder + entry.name
        if path in ("dev", "proc", "sys", "tmp"):
            yield from ("--dir", f"/{path}")
        elif entry.is_symlink():
            yield from ("--symlink", os.readlink(entry), f"/{path}")
        elif entry.is_dir() and (not os.listdir(entry) or any(target.startswith(f"{path}/") for target in lacking)):
            yield from ("--dir", f"/{path}", *_image(root, f"{path}/", lacking))
        else:
            yield from ("--ro-bind", entry.path, f"/{path}")


class _Pipes:
    def __init__(self, process: "subprocess.Popen[bytes]", info: int) -> None:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self._stdin = process.stdin
        self._info = info
        self._open = selectors.PollSelector()
        self._open.register(process.stdout, selectors.EVENT_READ, "output")
        self._open.register(process.stderr, selectors.EVENT_READ, "report")

    def supervisor_pid(self) -> int:
        return int(json.loads(os.read(self._info, 65536))["child-pid"])

    def send(self, data: bytes) -> None:
        self._stdin.write(data)
        self._stdin.flush()

    def receive(self, seconds: float) -> list[tuple[Stream, bytes]] | None:
        if not self._open.get_map():
            return None
        received = []
        for key, _ in self._open.select(seconds):
            if data := os.read(key.fd, 65536):
                received.append((key.data, data))
            else:
                self._open.unregister(key.fileobj)
        return received

    def hang_up(self) -> None:
        with suppress(BrokenPipeError):
            self._stdin.close()


@contextmanager
def _started(options: list[str]) -> Iterator[_Pipes]:
    info, tell_info = os.pipe()
    with open(info, "rb"):
        with open(tell_info, "wb"):
            process = subprocess.Popen(
                [*_launcher(), "--info-fd", str(tell_info), *options],
                env={},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=(tell_info,),
                start_new_session=True,
            )
        with process:
            pipes = _Pipes(process, info)
            try:
                yield pipes
            finally:
                # bwrap holds the pipes until the kernel has ended every process of the room.
                pipes.hang_up()
                deadline = time.monotonic() + DRAIN_SECONDS
                while time.monotonic() < deadline and pipes.receive(1) is not None:
                    pass
                process.kill()
