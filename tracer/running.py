"""The full audit: each project's plan is driven through a room, and the evidence is joined."""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import cast

from depgap.static.debian.declared import SystemClaim, system_claims
from depgap.static.discover import discover, read
from depgap.static.errors import DepgapError, InputError
from depgap.static.findings import UNINSTALLABLE, Finding
from depgap.static.project import Project, Reading
from depgap.static.records import EcosystemName
from depgap.tracer import workspace
from depgap.tracer.cache import Cache
from depgap.tracer.ecosystems.outcome import undecided
from depgap.tracer.ecosystems.seam import Ecosystem, Job, Plan, Request, T
from depgap.tracer.join.audit import Audit
from depgap.tracer.join.judge import Policy, judge, with_difference
from depgap.tracer.observation import Observation
from depgap.tracer.rooms import toolchains
from depgap.tracer.rooms.choose import open_room
from depgap.tracer.rooms.step import NoSuchPackage, Room, RoomName, Step

ECOSYSTEMS: dict[EcosystemName, str] = {"python": "depgap.tracer.ecosystems.python.observe"}


@dataclass(frozen=True)
class Runner:
    request: Request
    policy: Policy
    room_name: RoomName | None
    cache: Cache
    progress: Callable[[str], None]

    @cached_property
    def room(self) -> Room:
        return open_room(self.room_name, self.cache, self.progress)

    def audit_all(self, path: Path, manifest: Path | None = None) -> list[Audit]:
        """A given command belongs to the first project; any others find their own entry points."""
        readings = [read(project) for project in discover(path, manifest)]
        with_code = [reading for reading in readings if reading.project.shipped and _has_code(reading)]
        runnable = [readings[0], *with_code] if self.request.command or not with_code else with_code
        others = replace(self, request=replace(self.request, command=()))
        return [
            (others if index else self).audit(reading)
            if any(reading is other for other in runnable)
            else judge(reading, self.policy)
            for index, reading in enumerate(readings)
        ]

    def audit(self, reading: Reading) -> Audit:
        static = judge(reading, self.policy)
        try:
            with self.cache.scratch() as scratch:
                reading, observation = self._observe(reading, _Session(self, reading.project, scratch))
        except InputError:
            raise
        except DepgapError as error:
            self.progress(f"{error.message}; {error.remedy}" if error.remedy else error.message)
            observation = Observation(undecided("incomplete", error.message, error.remedy))
        return with_difference(judge(reading, self.policy, observation), static)

    def _observe(self, reading: Reading, session: "_Session") -> tuple[Reading, Observation]:
        project, room = reading.project, self.room
        copy = session.scratch("copy")
        workspace.copy_tree(project.tree, copy, self.request.limits.disk_bytes)
        packages, refused = self._obtainable(system_claims(project))
        history = workspace.lend_history(project, copy)
        job = Job(reading, self.request, copy, packages, session, self.progress, history)
        ecosystem = cast(Ecosystem, import_module(ECOSYSTEMS[project.ecosystem]))
        reading, observation = session.drive(ecosystem.observe(job))

        verdict = observation.verdict
        if refused and verdict.outcome == "missing-system":
            verdict = undecided("incomplete", f"{verdict.cause}, and the room's Debian lacks {refused[0].package}")
        verdict = replace(verdict, findings=(*verdict.findings, *refused))
        return reading, replace(observation, verdict=verdict, room=room.name, seconds=tuple(session.seconds.items()))

    def _obtainable(self, claims: Sequence[SystemClaim]) -> tuple[tuple[str, ...], list[Finding]]:
        """A Dockerfile may be written for another release, so a name that this one lacks is only a warning."""
        names, refused = {claim.name for claim in claims}, []
        while names:
            try:
                self.room.system_root(tuple(sorted(names)))
                break
            except NoSuchPackage as error:
                unknown = names.intersection(error.names) or set(names)
                names -= unknown
                refused += [
                    Finding(UNINSTALLABLE, "warning", error.message, claim.name, (claim.location,))
                    for claim in claims
                    if claim.name in unknown
                ]
        return tuple(sorted(names)), refused


def _has_code(reading: Reading) -> bool:
    """A workspace's root may only gather its members."""
    claims = any(claim.scope == "runtime" for claim in reading.claims)
    return claims or bool(reading.project.settings.command) or any(site.shipped for site in reading.imports)


@dataclass
class _Session:
    """The supplies of one project's audit, and the loop that takes its steps."""

    runner: Runner
    project: Project
    folder: Path
    seconds: dict[str, float] = field(default_factory=dict)
    _logs_made: Counter[str] = field(default_factory=Counter)

    def scratch(self, label: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{label}-", dir=self.folder))

    def log(self, label: str) -> Path:
        self._logs_made[label] += 1
        return self._logs / f"{label}-{self._logs_made[label]}.log"

    def shared(self, name: str) -> Path:
        return self.runner.cache.folder(name)

    def toolchain(self, specs: tuple[str, ...]) -> Path:
        return toolchains.provide(specs, self.runner.cache, self.runner.progress, self.runner.room)

    def system_root(self, system_packages: tuple[str, ...]) -> Path:
        return self.runner.room.system_root(system_packages)

    def drive(self, plan: Plan[T]) -> T:
        try:
            step = next(plan)
            while True:
                step = self._take(step, plan)
        except StopIteration as finished:
            return cast(T, finished.value)

    def _take(self, step: Step, plan: Plan[T]) -> Step:
        try:
            result = self.runner.room.execute(step)
        except NoSuchPackage as error:
            return plan.throw(error)
        label = step.log.stem.rpartition("-")[0]
        self.seconds[label] = self.seconds.get(label, 0) + result.seconds
        return plan.send(result)

    @cached_property
    def _logs(self) -> Path:
        return self.runner.cache.log_folder((self.project.tree.root / self.project.path).name)
