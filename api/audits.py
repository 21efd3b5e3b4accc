"""The three commands as functions."""

import math
import os
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from depgap.api.results import FixReport, Report
from depgap.static.model.errors import InputError
from depgap.static.model.registry import ecosystems_named
from depgap.tracer.audit import static_audit
from depgap.tracer.batch.branch_point import AuditFolder, BranchPoint
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.baseline import Baseline
from depgap.tracer.compare.layers import Policy
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.rooms.step import Limits

if TYPE_CHECKING:
    from depgap.tracer.audit.full_audit import Runner

StrPath = str | os.PathLike[str]
_USUAL = Request()

# Before Python 3.12, a thread that asks while another's first call is under way gets half of the settings.
sysconfig.get_config_vars()


@dataclass(frozen=True, slots=True, kw_only=True)
class Room:
    """Where a project runs, what it is given, and within which limits."""

    name: Literal["bubblewrap", "docker"] | None = None
    network: bool = False
    allow_hosts: Sequence[str] = ()
    as_given: bool = False
    exercise: bool = False
    variables: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    variable_files: Sequence[StrPath] = ()
    variables_in_build: bool = False
    timeout: float = _USUAL.limits.seconds
    install_timeout: float = _USUAL.install_seconds
    max_memory: int = _USUAL.limits.memory_bytes
    max_disk: int = _USUAL.limits.disk_bytes
    max_output: int = _USUAL.limits.output_bytes
    max_processes: int = _USUAL.limits.processes
    progress: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        if self.name not in ("bubblewrap", "docker", None):
            raise InputError(f"there is no room named {self.name!r}", "give 'bubblewrap', 'docker' or None")
        for limit in ("timeout", "install_timeout", "max_memory", "max_disk", "max_output", "max_processes"):
            if not 0 < getattr(self, limit) < math.inf:
                raise InputError(f"{limit} must be above 0")


_USUAL_ROOM = Room()


def check(
    path: StrPath = ".",
    *,
    manifest: StrPath | None = None,
    ecosystems: Sequence[str] = (),
    gate: int | None = None,
    strict: bool = False,
    allow: Sequence[str] | None = None,
    baseline: StrPath | None = None,
    since: str | None = None,
) -> Report:
    """Hold the manifest against the source. Runs nothing. `allow=[]` leaves only the standard library."""

    def audit(path: Path, manifest: Path | None, policy: Policy) -> list[Audit]:
        return static_audit.check(path, policy, manifest, all_guards=True)

    return _report(audit, Path(path), _path(manifest), _policy(gate, strict, allow, ecosystems), baseline, since)


def run(
    path: StrPath = ".",
    command: Sequence[str] = (),
    *,
    room: Room = _USUAL_ROOM,
    manifest: StrPath | None = None,
    ecosystems: Sequence[str] = (),
    gate: int | None = None,
    strict: bool = False,
    allow: Sequence[str] | None = None,
    baseline: StrPath | None = None,
    since: str | None = None,
    extras: Sequence[str] = (),
    groups: Sequence[str] = (),
    as_of: date | None = None,
    lowest: bool = False,
    repair: bool = False,
    test: bool = False,
) -> Report:
    """Check, then install only the manifest in a clean room and trace the entry point, or `command`."""
    extras, groups = _words("extras", extras), _words("groups", groups)
    request = Request(extras=extras, groups=groups, as_of=as_of, lowest=lowest, repair=repair, test=test)
    runner = _runner(room, command, _policy(gate, strict, allow, ecosystems), request)

    def audit(path: Path, manifest: Path | None, policy: Policy) -> list[Audit]:
        return replace(runner, policy=policy).audit_all(path, manifest)

    return _report(audit, Path(path), _path(manifest), runner.policy, baseline, since, runner.progress)


def fix(
    path: StrPath = ".",
    command: Sequence[str] = (),
    *,
    room: Room = _USUAL_ROOM,
    manifest: StrPath | None = None,
    ecosystems: Sequence[str] = (),
    allow: Sequence[str] | None = None,
    lock: bool = False,
    write: bool = False,
) -> FixReport:
    """Find a manifest patch and try it in a fresh room. The folder is written only with `write`."""
    from depgap.tracer.fix.folder import fix_folder

    runner = _runner(room, command, _policy(None, False, allow, ecosystems))
    return FixReport.of(fix_folder(runner, Path(path), _path(manifest), lock=lock, write=write))


def _runner(room: Room, command: Sequence[str], policy: Policy, request: Request = _USUAL) -> "Runner":
    from depgap.tracer.audit.full_audit import Runner
    from depgap.tracer.cache import Cache
    from depgap.tracer.rooms.fence import checked_host
    from depgap.tracer.run.supply.callers import callers_variables

    files = room.variable_files
    request = replace(
        request,
        command=_words("command", command),
        limits=Limits(room.timeout, room.max_memory, room.max_processes, room.max_disk, room.max_output),
        install_seconds=room.install_timeout,
        network=room.network,
        allowed_hosts=tuple(map(checked_host, _words("allow_hosts", room.allow_hosts))),
        as_given=room.as_given,
        exercise=room.exercise,
        variables=callers_variables(room.variables, [files] if isinstance(files, str | os.PathLike) else files),
        variables_in_build=room.variables_in_build,
    )
    return Runner(request, policy, room.name, Cache.default(), room.progress or (lambda _: None))


def _policy(gate: int | None, strict: bool, allow: Sequence[str] | None, ecosystems: Sequence[str]) -> Policy:
    if gate is not None and gate < 0:
        raise InputError("gate must be 0 or more")
    allowed = None if allow is None else _words("allow", allow)
    return Policy(gate, strict, allowed, ecosystems_named(_words("ecosystems", ecosystems)))


def _words(name: str, value: Sequence[str]) -> tuple[str, ...]:
    if isinstance(value, str):  # to a type checker, a string is a sequence of strings
        raise InputError(f"{name} must be a list of strings, not one string", f"give {value.split()!r}")
    return tuple(value)


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def _report(
    audit: AuditFolder,
    path: Path,
    manifest: Path | None,
    policy: Policy,
    baseline: StrPath | None,
    since: str | None,
    progress: Callable[[str], None] = lambda _: None,
) -> Report:
    accepted = None if baseline is None else Baseline.read(Path(baseline))
    branch_point = None if since is None else BranchPoint.find(path, since)
    audits = audit(path, manifest, policy)
    if accepted:
        audits = [accepted.apply(one) for one in audits]
    return Report.of(branch_point.only_new(audits, audit, policy, progress) if branch_point else audits)
