"""Configuring and building a project with the bare compiler and what it claims."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from depgap.static import paths
from depgap.static.cpp.declared import CppDeclarations
from depgap.static.cpp.descriptor import SOURCES
from depgap.tracer.ecosystems.cpp.evidence import BuildTrace, read_evidence
from depgap.tracer.ecosystems.job import PROBES, TRACE, Job, Logged, Plan
from depgap.tracer.rooms.step import Mount
from depgap.tracer.trace import untrusted

# One list for CMake and Make alike, so that projects share images.
COMPILER = ("cmake", "g++", "make", "pkgconf")

_TAPS = "/opt/depgap/taps"
_DOWNLOADS = re.compile(r"(?i)FetchContent|ExternalProject|CPM\w*Package|\bDOWNLOAD\b|\b(git +\w+|curl|wget) ")
_JOBS = "$(( $(nproc) < 4 ? $(nproc) : 4 ))"
# Many Makefiles are not safe in parallel, so only a serial failure counts.
_MAKE = f'make -j{_JOBS} "$@" >/dev/null 2>&1 || make "$@"'
_CMAKE_BUILD = f'cmake --build "$@" --parallel {_JOBS}'


@dataclass(frozen=True, slots=True)
class BuildResult:
    evidence: BuildTrace
    failure: Logged | None
    configured: bool = True


def may_download(declared: CppDeclarations) -> bool:
    return any(_DOWNLOADS.search(text) for text in declared.build.texts.values())


def build_folder(job: Job) -> str:
    """`build`, as a person would have it, unless the project has a use for that name."""
    folder, files = paths.join(job.project.path, "build"), job.project.tree.files
    return "build-depgap" if paths.holds(files, folder) or paths.beneath(files, folder) else "build"


def build(job: Job, declared: CppDeclarations, packages: tuple[str, ...]) -> Plan[BuildResult]:
    trace, taps = job.resources.scratch("build-trace"), _taps(job)
    _mark_as_changed(job)
    (taps / "start").touch()

    def step(label: str, argv: Sequence[str], environment: Mapping[str, str], foreign: bool = True) -> Plan[Logged]:
        mounts = (Mount(trace, TRACE, writable=True), Mount(taps, _TAPS), job.probes)
        return job.step(
            label,
            argv,
            "outbound" if foreign and may_download(declared) else "loopback",
            cwd=job.cwd,
            mounts=(job.copy_mount, *mounts, *job.history),
            environment={"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", **environment},
            system_packages=packages,
        )

    if declared.tool == "cmake":
        folder = build_folder(job)
        switches = [f"-D{name}={'ON' if on else 'OFF'}" for name, on in sorted(declared.build.switches.items())]
        # Without the wrappers: CMake's own trial compiles open headers and libraries that the project may never use.
        argv = ["cmake", "--fresh", "--no-warn-unused-cli", "-Wno-dev", "-S", ".", "-B", folder, *switches]
        configured = yield from step("configure", argv, {})
        if not configured.result.succeeded:
            return BuildResult(BuildTrace(), configured, configured=False)
        argv = ["bash", "-c", _CMAKE_BUILD, "cmake", folder]
    else:
        argv = ["bash", "-c", _MAKE, "make", "-f", paths.name_of(job.project.manifests[0])]
    built = yield from step("build", argv, {"COMPILER_PATH": _TAPS})
    if not built.result.succeeded:
        return BuildResult(read_evidence(trace), built)
    listed = yield from step("inspect", ["bash", f"{PROBES}/cpp/binaries.sh", job.cwd, f"{_TAPS}/start"], {}, False)
    return BuildResult(read_evidence(trace), None if listed.result.ending == "exited" else listed)


def _taps(job: Job) -> Path:
    """Wrappers that log what the compiler and linker read. They are copied, since pip may drop the execute bit."""
    folder = job.resources.scratch("taps")
    script = (job.probes.source / "tap.sh").read_bytes()
    for tool in ("cc1", "cc1plus", "collect2"):
        (folder / tool).write_bytes(script)
        (folder / tool).chmod(0o755)
    return folder


def _mark_as_changed(job: Job) -> None:
    """Objects and programs that came with the project were built elsewhere, and must not pass for up to date."""
    for file in job.project.files:
        if file.endswith(SOURCES) and untrusted.is_plain(job.copy, file) and (job.copy / file).is_file():
            os.utime(job.copy / file)
