"""One pass over one project: its plan is driven through a room, and the layers are compared."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import cast

from depgap.static.debian.declared import SystemClaim, system_claims
from depgap.static.model.errors import DepgapError, InputError
from depgap.static.model.findings import UNINSTALLABLE, Finding
from depgap.static.model.project import Analysis, Project
from depgap.static.model.registry import descriptor_of
from depgap.tracer.cache import Cache
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.layers import Policy, compare_layers, with_difference
from depgap.tracer.ecosystems.job import CannotLock, Job, Locker, Plan, Request, T
from depgap.tracer.ecosystems.options import notes_on_options, require_essential_options
from depgap.tracer.ecosystems.plugin import Ecosystem
from depgap.tracer.rooms import servers, toolchains
from depgap.tracer.rooms.cache_gc import with_intact_cache
from depgap.tracer.rooms.choose import open_room
from depgap.tracer.rooms.step import NoSuchPackage, Room, RoomName, Step
from depgap.tracer.run import driver, workspace
from depgap.tracer.run.safeguards import Safeguards
from depgap.tracer.run.workspace.withheld import Withheld
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import PASSED, Observation, undecided


@dataclass(frozen=True)
class Auditor:
    request: Request
    policy: Policy
    room_name: RoomName | None
    cache: Cache
    progress: Callable[[str], None]
    withheld_by_sender: Withheld | None = None  # on a cluster's worker

    @cached_property
    def room(self) -> Room:
        return open_room(self.room_name, self.cache, self.progress)

    def audit_once(self, analysis: Analysis, origin: Path | None = None) -> Audit:
        """`origin` is the user's folder, when the analysis is of an edited copy."""
        static = compare_layers(analysis, self.policy)

        def observe() -> tuple[Analysis, Observation]:
            with self.cache.scratch() as scratch:
                return self._observe(analysis, _Session(self, analysis.project, scratch), origin)

        descriptor = descriptor_of(analysis.project.ecosystem)
        try:
            require_essential_options(self.request, descriptor)
            analysis, observation = with_intact_cache(self.cache, self.progress, observe, lambda got: _passed(got[1]))
            analysis = replace(analysis, findings=(*analysis.findings, *notes_on_options(self.request, descriptor)))
        except InputError:
            raise
        except DepgapError as error:
            self.progress(f"{error.message}; {error.remedy}" if error.remedy else error.message)
            observation = Observation(undecided("incomplete", error.message, error.remedy))
        return with_difference(compare_layers(analysis, self.policy, observation), static)

    def relock(self, analysis: Analysis, origin: Path, create: bool) -> dict[str, bytes]:
        """The project's lock files as their own tool refreshes them."""
        if "lock" not in descriptor_of(analysis.project.ecosystem).options:
            if create:
                raise CannotLock(f"{analysis.project.ecosystem} projects have no lock file that depgap writes")
            return {}
        ecosystem = cast(Locker, _ecosystem(analysis))

        def lock() -> dict[str, bytes | None]:
            with self.cache.scratch() as scratch:
                session = _Session(self, analysis.project, scratch)
                job, _ = self._job(analysis, session, origin)
                return {
                    path: untrusted.content(job.copy, path) for path in session.drive(ecosystem.relock(job, create))
                }

        locks = with_intact_cache(self.cache, self.progress, lock, lambda _: True)
        if unwritten := [path for path, content in locks.items() if content is None]:
            raise CannotLock(f"{unwritten[0]} was not written")
        return {path: content for path, content in locks.items() if content is not None}

    def _job(self, analysis: Analysis, session: "_Session", origin: Path | None) -> tuple[Job, list[Finding]]:
        project, copy = analysis.project, session.scratch("copy")
        origin = origin or project.tree.root
        session.withheld = workspace.copy_for_room(project, origin, copy, self.request.limits.disk_bytes)
        if self.withheld_by_sender:
            session.withheld = session.withheld.after(self.withheld_by_sender)
        packages, refused = self._obtainable(system_claims(project))
        history = workspace.lend_history(project, origin, copy, session.scratch("git"), session.withheld)
        return Job(analysis, self.request, copy, packages, session, session.progress, history), refused

    def _observe(self, analysis: Analysis, session: "_Session", origin: Path | None) -> tuple[Analysis, Observation]:
        room = self.room
        job, refused = self._job(analysis, session, origin)
        analysis, observation = session.drive(driver.observe(job, _ecosystem(analysis)))
        observation = session.withheld.excuse(session.safeguards.on_observation(observation), analysis.project)

        verdict = observation.verdict
        if refused and verdict.outcome == "missing-system":
            verdict = undecided("incomplete", f"{verdict.cause}, and the room's Debian lacks {refused[0].package}")
        verdict = replace(verdict, findings=(*verdict.findings, *refused))
        return analysis, replace(observation, verdict=verdict, room=room.name, seconds=tuple(session.seconds.items()))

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
    return verdict.outcome in PASSED and not verdict.missing_packages and not verdict.findings


def _ecosystem(analysis: Analysis) -> Ecosystem:
    descriptor = descriptor_of(analysis.project.ecosystem)
    if descriptor.runner is None:
        raise DepgapError(f"{descriptor.words.language} projects can only be checked, not run")
    return cast(Ecosystem, import_module(descriptor.runner))


@dataclass
class _Session:
    """The supplies of one project's audit, and the loop that takes its steps."""

    auditor: Auditor
    project: Project
    folder: Path
    seconds: dict[str, float] = field(default_factory=dict)
    withheld: Withheld = field(init=False)  # what the copy lacks
    _logs_made: Counter[str] = field(default_factory=Counter)
    _labels: dict[Path, str] = field(default_factory=dict)

    @cached_property
    def safeguards(self) -> Safeguards:
        return Safeguards.of(self.auditor.request, self.project)

    def progress(self, message: str) -> None:
        self.auditor.progress(self.safeguards.redactor.text(message))

    def scratch(self, label: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{label}-", dir=self.folder))

    def log(self, label: str) -> Path:
        self._logs_made[label] += 1
        log = self._logs / f"{label}-{self._logs_made[label]}.log"
        self._labels[log] = label
        return log

    def shared(self, name: str) -> Path:
        return self.auditor.cache.folder(name)

    def toolchain(self, specs: tuple[str, ...]) -> Path:
        return toolchains.provide(specs, self.auditor.cache, self.auditor.progress, self.auditor.room)

    def releases(self, package: str) -> list[str]:
        return toolchains.releases(package, self.auditor.cache, self.auditor.progress)

    def kept(self, kind: str, key: str, max_age: float) -> Path | None:
        return self.auditor.cache.kept(kind, key, time.time() - max_age)

    def keep(self, kind: str, key: str, label: str, folder: Path) -> Path:
        def move(entry: Path) -> None:
            for child in folder.iterdir():
                child.rename(entry / child.name)

        return self.auditor.cache.entry(kind, key, move, label, time.time() - 60)

    def server(self, name: str, specs: tuple[str, ...]) -> Path:
        return servers.provide(name, specs, self.auditor.cache, self.auditor.progress, self.auditor.room)

    def system_root(self, system_packages: tuple[str, ...]) -> Path:
        return self.auditor.room.system_root(system_packages)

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
            result = self.auditor.room.execute(self.safeguards.on_step(step))
        except NoSuchPackage as error:
            return plan.throw(error)
        label = self._labels[step.log]
        self.seconds[label] = self.seconds.get(label, 0) + result.seconds
        return plan.send(result)

    @cached_property
    def _logs(self) -> Path:
        return self.auditor.cache.log_folder((self.project.tree.root / self.project.path).name)
