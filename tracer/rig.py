"""One pass over one project: its plan is driven through a room, and the evidence is joined."""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import cast

from depgap.static.debian.declared import SystemClaim, system_claims
from depgap.static.errors import DepgapError, InputError
from depgap.static.findings import UNINSTALLABLE, Finding
from depgap.static.model.registry import descriptor_of
from depgap.static.project import Project, Reading
from depgap.tracer import workspace
from depgap.tracer.cache import Cache
from depgap.tracer.ecosystems.options import notes_on_options, require_essential_options
from depgap.tracer.ecosystems.plugin import Ecosystem
from depgap.tracer.ecosystems.seam import CannotLock, Job, Locker, Plan, Request, T
from depgap.tracer.join.audit import Audit
from depgap.tracer.join.judge import Policy, judge, with_difference
from depgap.tracer.observation import PASSED, Observation, undecided
from depgap.tracer.probes import untrusted
from depgap.tracer.rooms import toolchains
from depgap.tracer.rooms.choose import open_room
from depgap.tracer.rooms.step import NoSuchPackage, Room, RoomName, Step
from depgap.tracer.run import driver
from depgap.tracer.safeguards import Safeguards
from depgap.tracer.upkeep import with_intact_cache
from depgap.tracer.workspace.withheld import Withheld


@dataclass(frozen=True)
class Rig:
    request: Request
    policy: Policy
    room_name: RoomName | None
    cache: Cache
    progress: Callable[[str], None]

    @cached_property
    def room(self) -> Room:
        return open_room(self.room_name, self.cache, self.progress)

    def audit_once(self, reading: Reading, origin: Path | None = None) -> Audit:
        """`origin` is the user's folder, when the reading is of an edited copy."""
        static = judge(reading, self.policy)

        def observe() -> tuple[Reading, Observation]:
            with self.cache.scratch() as scratch:
                return self._observe(reading, _Session(self, reading.project, scratch), origin)

        descriptor = descriptor_of(reading.project.ecosystem)
        try:
            require_essential_options(self.request, descriptor)
            reading, observation = with_intact_cache(self.cache, self.progress, observe, lambda got: _passed(got[1]))
            reading = replace(reading, findings=(*reading.findings, *notes_on_options(self.request, descriptor)))
        except InputError:
            raise
        except DepgapError as error:
            self.progress(f"{error.message}; {error.remedy}" if error.remedy else error.message)
            observation = Observation(undecided("incomplete", error.message, error.remedy))
        return with_difference(judge(reading, self.policy, observation), static)

    def relock(self, reading: Reading, origin: Path, create: bool) -> dict[str, bytes]:
        """The project's lock files as their own tool refreshes them."""
        if "lock" not in descriptor_of(reading.project.ecosystem).options:
            if create:
                raise CannotLock(f"{reading.project.ecosystem} projects have no lock file that depgap writes")
            return {}
        ecosystem = cast(Locker, _ecosystem(reading))

        def lock() -> dict[str, bytes | None]:
            with self.cache.scratch() as scratch:
                session = _Session(self, reading.project, scratch)
                job, _ = self._job(reading, session, origin)
                return {
                    path: untrusted.content(job.copy, path) for path in session.drive(ecosystem.relock(job, create))
                }

        locks = with_intact_cache(self.cache, self.progress, lock, lambda _: True)
        if unwritten := [path for path, content in locks.items() if content is None]:
            raise CannotLock(f"{unwritten[0]} was not written")
        return {path: content for path, content in locks.items() if content is not None}

    def _job(self, reading: Reading, session: "_Session", origin: Path | None) -> tuple[Job, list[Finding]]:
        project, copy = reading.project, session.scratch("copy")
        origin = origin or project.tree.root
        session.withheld = workspace.copy_for_room(project, origin, copy, self.request.limits.disk_bytes)
        packages, refused = self._obtainable(system_claims(project))
        history = workspace.lend_history(project, origin, copy, session.scratch("git"), session.withheld)
        return Job(reading, self.request, copy, packages, session, session.progress, history), refused

    def _observe(self, reading: Reading, session: "_Session", origin: Path | None) -> tuple[Reading, Observation]:
        room = self.room
        job, refused = self._job(reading, session, origin)
        reading, observation = session.drive(driver.observe(job, _ecosystem(reading)))
        observation = session.withheld.excuse(session.safeguards.on_observation(observation), reading.project.tree)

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


def _passed(observation: Observation) -> bool:
    verdict = observation.verdict
    return verdict.outcome in PASSED and not verdict.lacks and not verdict.findings


def _ecosystem(reading: Reading) -> Ecosystem:
    descriptor = descriptor_of(reading.project.ecosystem)
    if descriptor.runner is None:
        raise DepgapError(f"{descriptor.words.language} projects can only be checked, not run")
    return cast(Ecosystem, import_module(descriptor.runner))


@dataclass
class _Session:
    """The supplies of one project's audit, and the loop that takes its steps."""

    rig: Rig
    project: Project
    folder: Path
    seconds: dict[str, float] = field(default_factory=dict)
    withheld: Withheld = field(init=False)  # what the copy lacks
    _logs_made: Counter[str] = field(default_factory=Counter)
    _labels: dict[Path, str] = field(default_factory=dict)

    @cached_property
    def safeguards(self) -> Safeguards:
        return Safeguards.of(self.rig.request, self.project)

    def progress(self, message: str) -> None:
        self.rig.progress(self.safeguards.redactor.text(message))

    def scratch(self, label: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{label}-", dir=self.folder))

    def log(self, label: str) -> Path:
        self._logs_made[label] += 1
        log = self._logs / f"{label}-{self._logs_made[label]}.log"
        self._labels[log] = label
        return log

    def shared(self, name: str) -> Path:
        return self.rig.cache.folder(name)

    def toolchain(self, specs: tuple[str, ...]) -> Path:
        return toolchains.provide(specs, self.rig.cache, self.rig.progress, self.rig.room)

    def system_root(self, system_packages: tuple[str, ...]) -> Path:
        return self.rig.room.system_root(system_packages)

    def drive(self, plan: Plan[T]) -> T:
        try:
            with closing(plan):  # its clean-up must run while the scratch folder is still there
                step = next(plan)
                while True:
                    step = self._take(step, plan)
        except StopIteration as finished:
            return cast(T, finished.value)

    def _take(self, step: Step, plan: Plan[T]) -> Step:
        try:
            result = self.rig.room.execute(self.safeguards.on_step(step))
        except NoSuchPackage as error:
            return plan.throw(error)
        label = self._labels[step.log]
        self.seconds[label] = self.seconds.get(label, 0) + result.seconds
        return plan.send(result)

    @cached_property
    def _logs(self) -> Path:
        return self.rig.cache.log_folder((self.project.tree.root / self.project.path).name)
