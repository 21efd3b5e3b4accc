"""The fetch step: ready-made wheels from the caller's own index. It sees neither the project nor any of its code."""

import platform
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

from uv import find_uv_bin

from depgap.static.model.records import Claim
from depgap.tracer.ecosystems.job import Job, Logged, Plan
from depgap.tracer.ecosystems.python import kept_venvs, wheels
from depgap.tracer.ecosystems.python.bytecode import add_bytecode
from depgap.tracer.ecosystems.python.host_index import host_index
from depgap.tracer.ecosystems.python.install_plan import CONSTRAINTS, LISTS, REQUIREMENTS, write_lists
from depgap.tracer.ecosystems.python.package_index import Index, is_public, netrc_file
from depgap.tracer.ecosystems.python.venv import PYTHON, Venv, can_refuse_builds, venv_that_cannot_build
from depgap.tracer.rooms.step import HOME, Mount
from depgap.tracer.trace import output_patterns, untrusted

UV = "/opt/depgap/uv"
UV_ENVIRONMENT = {
    "UV_LINK_MODE": "copy",
    "UV_PYTHON_DOWNLOADS": "never",
    "UV_NO_PROGRESS": "1",
    "UV_NO_WRAP": "1",
    "NO_COLOR": "1",
}
LIKE_PIP = ("--no-config", "--python", PYTHON)

_CACHE = "/opt/depgap/cache"
_NETRC = "/opt/depgap/netrc"
_RESOLVED = "/opt/depgap/resolved"
_PINS = f"{_RESOLVED}/pins.txt"
_VISITORS = "visitors"
_MOST_WITHOUT_WHEELS = 6


def uv_mount() -> Mount:
    return Mount(Path(find_uv_bin()), UV)


def as_of_environment(job: Job) -> dict[str, str]:
    moment = f"{job.request.as_of}T00:00:00Z"
    return {"UV_EXCLUDE_NEWER": moment, "PIP_UPLOADED_PRIOR_TO": moment} if job.request.as_of else {}


def undated_options(job: Job) -> list[str]:
    """Only uv has them."""
    tomorrow = date.today() + timedelta(days=1)
    return [f"--exclude-newer-package={name}={tomorrow}" for name in job.request.undated]


def fetch(job: Job, venv: Venv, lists: Mount) -> Plan[tuple[Logged, Venv]]:
    """Succeeds only when the versions that uv would pick anyway all come as wheels. The environment may be another."""
    options = ("--quiet", "--refresh", "--no-build-isolation", "--no-header", "--no-annotate")
    resolve = ("compile", *options, REQUIREMENTS, "-c", CONSTRAINTS, "-o", _PINS)
    resolved = Mount(job.resources.scratch("resolved"), _RESOLVED, writable=True)
    # Only on the public index does a version always stand for the same files.
    is_shared = kept_venvs.may_keep(job, venv) and all(map(is_public, host_index().urls))
    if is_shared:
        done = yield from _uv_pip(job, venv.release, (lists, resolved), resolve)
        if not done.result.succeeded:
            return done, venv
        if kept := kept_venvs.find(job, venv, _pins(resolved)):
            return done, kept
    with _beside_cache(job, venv) as target:
        # --refresh would download every wheel again too, so the install is a second call without it.
        install = ("install", "--no-deps", "--no-build-isolation", *target, "-r", _PINS)
        done = yield from _uv_pip(job, venv.release, (lists, resolved), *[resolve] * (not is_shared), install)
    _finish(job, venv, done, _pins(resolved))
    return done, kept_venvs.keep(job, venv, _pins(resolved)) if is_shared and done.result.succeeded else venv


def fetch_wheels(job: Job, venv: Venv, index: Index, lines: str, is_locked: bool = False) -> Plan[Logged]:
    """Wheels only. A locked list needs no resolving."""
    with _beside_cache(job, venv) as target:
        install = ("install", "--no-build", *["--no-deps"] * is_locked, *target, "-r", REQUIREMENTS)
        done = yield from _uv_pip(job, venv.release, (_listed(job, lines),), install, index=index)
    _finish(job, venv, done, lines if is_locked else re.sub(r"(?m)^ \+ ", "", done.result.output))
    return done


def still_serves(job: Job, version: str, index: Index, lines: str) -> Plan[bool]:
    """Whether the index has a wheel for each line of a locked list. Nothing is downloaded."""
    arguments = ("compile", "--quiet", "--refresh", "--no-build", "--no-deps", REQUIREMENTS)
    return (yield from _uv_pip(job, version, (_listed(job, lines),), arguments, index=index)).result.succeeded


def _listed(job: Job, lines: str) -> Mount:
    lists = Mount(job.resources.scratch("lists"), LISTS)
    (lists.source / "requirements.txt").write_text(lines, encoding="utf-8")
    return lists


def _pins(resolved: Mount) -> str:
    return "".join(untrusted.lines(resolved.source, "pins.txt"))


@contextmanager
def _beside_cache(job: Job, venv: Venv) -> Iterator[tuple[str, ...]]:
    """uv's options for filling the environment. Hard links cannot cross mounts, so it moves into the cache's folder."""
    visitors = job.resources.shared("uv") / _VISITORS
    visitors.mkdir(exist_ok=True)
    visit = venv.folder.rename(visitors / f"{venv.folder.parent.name}.{venv.folder.name}")
    try:
        mode = "hardlink" if venv.shares_files else "copy"
        yield "--prefix", f"{_CACHE}/{_VISITORS}/{visit.name}", "--link-mode", mode
    finally:
        visit.rename(venv.folder)


def _finish(job: Job, venv: Venv, done: Logged, pins: str) -> None:
    wheels.require_intact(job.resources.shared("uv"), pins)
    if done.result.succeeded:
        add_bytecode(job, venv)


def seed(job: Job, venv: Venv, claims: Sequence[Claim], constraints: Sequence[Claim], refusal: str) -> Plan[None]:
    """Fetch those claims that need no build. The build step resolves again, and keeps what it would have picked."""
    for _ in range(_MOST_WITHOUT_WHEELS if can_refuse_builds() else 0):
        rest = [claim for claim in claims if not claim.source and output_patterns.names(claim.name, refusal) is None]
        if not rest or (refusal and len(rest) == len(claims)):
            return
        done, _ = yield from fetch(job, venv, write_lists(job, rest, [pin for pin in constraints if not pin.source]))
        if done.result.succeeded:
            return
        claims, refusal = rest, done.result.output


def version_with_wheels(job: Job, claims: Sequence[Claim], versions: Sequence[str]) -> Plan[str]:
    """The first of the versions for which the fewest claims lack a wheel."""
    best, fewest = versions[0], _MOST_WITHOUT_WHEELS
    for version in versions if can_refuse_builds() else ():
        lacking = yield from _count_without_wheels(job, list(claims), versions[0], version, fewest)
        if lacking < fewest:
            best, fewest = version, lacking
        if not fewest:
            break
    return best


def _count_without_wheels(job: Job, claims: list[Claim], at_hand: str, version: str, most: int) -> Plan[int]:
    target = ("--python-version", f"{version}.99", "--python-platform", f"{platform.machine()}-manylinux_2_36")
    arguments = ("compile", "--quiet", "--no-build", "--no-deps", *target, REQUIREMENTS)
    for dropped in range(most):
        done = yield from _uv_pip(job, at_hand, (write_lists(job, claims),), arguments)
        if done.result.succeeded:
            return dropped
        # uv stops at the first claim that it cannot meet.
        reason = re.split(r"\bhint:", done.result.output)[0]
        rest = [claim for claim in claims if output_patterns.names(claim.name, reason) is None]
        if len(rest) == len(claims):
            break
        claims = rest
    return most


def lowest_versions(job: Job, claims: Sequence[Claim], version: str) -> Plan[dict[str, str]]:
    """The oldest releases that the claims allow together. Those that it would take a build to tell are left out."""
    if not can_refuse_builds():
        return {}
    arguments = ("compile", "--quiet", "--no-build-isolation", "--resolution", "lowest-direct", REQUIREMENTS)
    done = yield from _uv_pip(job, version, (write_lists(job, claims),), arguments)
    outputs = [done.result.output] if done.result.succeeded else []
    # One source release spoils the whole answer, and a bound such as >=2.2 need not name a release that exists.
    for claim in () if outputs else claims:
        done = yield from _uv_pip(job, version, (write_lists(job, [claim]),), (*arguments, "--no-deps"))
        if done.result.succeeded:
            outputs.append(done.result.output)
    return dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", "\n".join(outputs)))


def _uv_pip(
    job: Job, version: str, mounts: Sequence[Mount], *calls: Sequence[str], index: Index | None = None
) -> Plan[Logged]:
    index, netrc = index or host_index(), netrc_file()
    interpreter = venv_that_cannot_build(job, version)
    return job.step(
        "fetch",
        ("sh", "-c", " && ".join(shlex.join((UV, "pip", *call, *LIKE_PIP, *undated_options(job))) for call in calls)),
        "host",
        cwd=HOME,
        mounts=(
            uv_mount(),
            interpreter.mount(writable=False),
            Mount(job.resources.shared("uv"), _CACHE, writable=True),
            *([Mount(netrc, _NETRC)] if netrc else []),
            *host_index().folders,
            *mounts,
        ),
        environment={
            **UV_ENVIRONMENT,
            **index.environment(with_credentials=True),
            "UV_CACHE_DIR": f"{_CACHE}/cache",
            "NETRC": _NETRC,
            **as_of_environment(job),
        },
        toolchain=interpreter.toolchain,
    )
