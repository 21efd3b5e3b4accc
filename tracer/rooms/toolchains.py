"""Toolchains from conda-forge, installed once for the path that they have in a room."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from depgap.static.logins import mask_logins
from depgap.tracer.cache import DAY, Cache
from depgap.tracer.rooms import recipe
from depgap.tracer.rooms.ageing import renewed
from depgap.tracer.rooms.step import (
    MOST_ADDED_BYTES,
    TOOLCHAIN,
    Limits,
    Mount,
    NoSuchPackage,
    Progress,
    Room,
    RoomError,
    Step,
)
from depgap.tracer.rooms.tether import run_tethered

MAX_AGE_SECONDS = 30 * DAY
ENVIRONMENT_MAX_AGE_SECONDS = 20 * 3600  # a project's own conda packages: each night's audit resolves them afresh
_TOOL = re.compile(r"(python|pip|nodejs|openjdk|maven|gradle)(?![\w.-])")
_REVISION = "1"  # raise it when a change here makes cached toolchains wrong
_BYTECODE = "/bytecode"
_COMPILE_SECONDS = 900


def provide(specs: Iterable[str], cache: Cache, progress: Progress, room: Room) -> Path:
    """The toolchain's folder on the host. Python's bytecode is compiled in `room`."""
    wanted = sorted({spec.strip() for spec in specs})

    def build(prefix: Path) -> None:
        progress(f"installing {', '.join(wanted)} from conda-forge (once)")
        install(wanted, prefix, TOOLCHAIN, cache)
        if libraries := [path.parent for path in prefix.glob("lib/python3.*/os.py") if not path.parent.is_symlink()]:
            _compile(prefix, libraries[0], cache, room)

    key = " ".join([*wanted, recipe.SUITE, os.uname().machine, _REVISION])
    only_tools = all(_TOOL.match(spec) for spec in wanted)
    max_age = MAX_AGE_SECONDS if only_tools else ENVIRONMENT_MAX_AGE_SECONDS
    return renewed(cache, "toolchains", key, ", ".join(wanted), max_age, build, progress)


def install(specs: Sequence[str], prefix: Path, target: str, cache: Cache) -> None:
    """`target` is the path that the prefix has in a room."""
    if unusable := tuple(spec for spec in specs if not spec or "\0" in spec):
        raise NoSuchPackage(f"{unusable[0]!r} is not a conda spec", unusable)
    _ask_conda(f"install {', '.join(specs)}", prefix, prefix, target, cache.folder("conda"), MOST_ADDED_BYTES, *specs)


def releases(package: str, cache: Cache, progress: Progress) -> list[str]:
    """The versions that conda-forge has for this machine, oldest first."""

    def build(folder: Path) -> None:
        listed = _ask_conda(f"list the releases of {package}", folder, "--releases", cache.folder("conda"), package)
        (folder / "releases").write_text(listed)

    key, label = f"{package} {os.uname().machine}", f"the list of {package} releases"
    folder = renewed(cache, "releases", key, label, ENVIRONMENT_MAX_AGE_SECONDS, build, progress)
    return (folder / "releases").read_text().split()


def _ask_conda(task: str, empty_folder: Path, *arguments: object) -> str:
    """The last line of its output."""
    argv = [sys.executable, "-m", "depgap.tracer.rooms.conda", *map(str, arguments)]
    # `-m` imports from the working folder, so that must be an empty one and never the project.
    job = run_tethered("installing the toolchain", argv, cwd=empty_folder)
    last_line = job.stdout.strip().rpartition("\n")[2]
    if job.returncode == 0:
        return last_line
    failure = json.loads(last_line) if last_line.startswith('{"message"') else {}
    if failure.get("names"):
        raise NoSuchPackage(failure["message"], tuple(failure["names"]))
    # A conda channel may carry its token in its path.
    reason = re.sub(r"/t/[^/\s]+", "", mask_logins(" ".join(failure.get("message", last_line).split())))
    raise RoomError(
        f"could not {task} from conda-forge: {reason}",
        "check the network and the cache's free space, or set DEPGAP_CONDA_CHANNEL to a mirror of conda-forge",
    )


def _compile(prefix: Path, library: Path, cache: Cache, room: Room) -> None:
    """A read-only Python would compile every module at every start.

    The toolchain's files are hard links into the shared download cache, so even this step cannot write them.
    """
    with cache.scratch() as scratch:
        (bytecode := scratch / "bytecode").mkdir()
        # Unchecked hashes stay valid when a copy of the cache changes the files' times.
        options = ("-qq", "-f", "-j0", "--invalidation-mode=unchecked-hash", "-x", "/(tests?|idlelib|turtledemo)/")
        step = Step(
            argv=(
                f"{TOOLCHAIN}/bin/python3",
                "-S",
                "-B",
                "-m",
                "compileall",
                *options,
                f"{TOOLCHAIN}/lib/{library.name}",
            ),
            network="loopback",
            limits=Limits(_COMPILE_SECONDS),
            log=scratch / "log",
            mounts=(Mount(prefix, TOOLCHAIN), Mount(bytecode, _BYTECODE, writable=True)),
            environment={"PYTHONPYCACHEPREFIX": _BYTECODE},  # the -X option does not reach compileall's workers
        )
        result = room.execute(step)
        # Status 1 is usual: packages ship files that are not meant to compile.
        if result.status not in (0, 1, 2):
            raise RoomError(f"the toolchain's Python does not run ({result.ending}): {result.output[-300:].strip()}")
        _move_bytecode(bytecode, prefix.resolve())


def _move_bytecode(bytecode: Path, prefix: Path) -> None:
    for folder, _, names in os.walk(bytecode):
        inside = Path("/", os.path.relpath(folder, bytecode))
        if not names or not inside.is_relative_to(TOOLCHAIN):
            continue
        target = (prefix / inside.relative_to(TOOLCHAIN) / "__pycache__").resolve()
        if target.is_relative_to(prefix) and target.parent.is_dir():
            target.mkdir(exist_ok=True)
            for name in names:
                if name.endswith(".pyc") and not os.path.islink(f"{folder}/{name}"):
                    os.replace(f"{folder}/{name}", target / name)
