"""An auditor that needs no room: a small registry resolves the manifest, and a function says how the run ends."""

from dataclasses import dataclass, field, replace
from datetime import date

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from depgap.static.debian.declared import system_claims
from depgap.static.discover import read
from depgap.static.model.findings import FailedBuild
from depgap.static.model.project import RuntimeFacts
from depgap.static.model.records import Location, Package, Requirement
from depgap.static.python.names import table
from depgap.tracer.audit.full_audit import Runner
from depgap.tracer.compare.layers import compare_layers
from depgap.tracer.ecosystems.install_failures import blame
from depgap.tracer.trace.observation import (
    Crash,
    Entry,
    Exercise,
    Load,
    MissingPackage,
    Observation,
    Verdict,
    failed_by_itself,
)


@dataclass
class World:
    releases: dict = field(default_factory=dict)  # by package: each version's age in years. Others have one release.
    brings: dict = field(default_factory=dict)
    install: object = lambda room: None  # may return a failure
    run: object = lambda room: None
    is_run_first: bool = False  # what `run` says happens above the imports of absent packages
    routes: object = None  # says how many of a server's thirty answer
    facts: dict = field(default_factory=dict)  # by package: fields of its metadata
    loads: tuple = ()  # whenever they are installed
    code_names: dict = field(default_factory=dict)  # by package: the one whose code asks for it
    rooms: list = field(default_factory=list)


@dataclass
class Room:
    analysis: object
    versions: dict
    python: str
    system: set
    as_of: date | None
    install_seconds: float

    def has(self, name, at_least="0"):
        return name in self.versions and Version(self.versions[name]) >= Version(at_least)

    def fails_to_build(self, name, *debian_packages):
        verdict = blame([name], "its build from source fails", self.analysis)
        lacking = tuple(package for package in debian_packages if package not in self.system)
        return replace(verdict, findings=(replace(verdict.findings[0], detail=FailedBuild(lacking)),))


def crash(headline, line=1, in_dependency=True):
    kind = headline.partition(":")[0]
    return failed_by_itself(headline, Crash(kind, headline, Location("main.py", line), True, in_dependency))


@dataclass(frozen=True)
class Scripted(Runner):
    world: World = None

    def relock(self, analysis, origin, create):
        return {}

    def audit_once(self, analysis, origin=None):
        python = analysis.language_version if (analysis.language_version or "")[:1].isdecimal() else "3.12"
        system = {claim.name for claim in system_claims(analysis.project)}
        room = Room(analysis, self._resolve(analysis), python, system, self.request.as_of, self.request.install_seconds)
        self.world.rooms.append(room)
        absent = [name for name, version in room.versions.items() if version is None]
        if failure := blame(absent, "no such version", analysis) if absent else self.world.install(room):
            seconds = (("install", room.install_seconds),) if failure.outcome == "incomplete" else ()
            return compare_layers(analysis, self.policy, Observation(failure, language_version=python, seconds=seconds))
        installed = tuple(self._package(name, version) for name, version in room.versions.items())
        analysis = read(analysis.project, RuntimeFacts(installed, all_guards=True))
        endings = (self._first_absent_import(analysis, room), self.world.run(room))
        verdict = next(filter(None, endings[::-1] if self.world.is_run_first else endings), Verdict("ok"))
        entry = Entry(("python", "main.py"), "", "python main.py")
        loads = tuple(Load(name, ("import",)) for name in self.world.loads if name in room.versions)
        seen = Observation(verdict, language_version=python, entry=entry, installed=installed, runtime=loads)
        gone = {package.name for package in self.request.formerly_installed} - room.versions.keys()
        named = tuple(pair for pair in self.world.code_names.items() if pair[0] in gone)
        exercise = Exercise("routes", 30, self.world.routes(room)) if self.world.routes and verdict.passed else None
        seen = replace(seen, exit_status=0 if verdict.passed else 1, still_named=named, exercise=exercise)
        return compare_layers(analysis, self.policy, replace(seen, depth="exercised" if verdict.passed else None))

    def _package(self, name, version):
        requires = tuple(map(Requirement, self.world.brings.get(name, ())))
        known = replace(table.lookup(name) or Package(name, "table"), **self.world.facts.get(name, {}))
        return replace(known, known_from="installed", version=version, requires=requires)

    def _resolve(self, analysis):
        claims = [one for one in analysis.claims if one.scope == "runtime" or one.group in self.request.groups]
        age = (date.today() - (self.request.as_of or date.today())).days / 365
        versions = {}
        for name in (name for claim in claims for name in (claim.name, *self.world.brings.get(claim.name, ()))):
            allowed = SpecifierSet(",".join(claim.spec for claim in claims if claim.name == name))
            least = 0 if name in self.request.undated else age
            released = [one for one, years in self.world.releases.get(name, {"1.0": 99}).items() if years > least]
            versions[name] = max(allowed.filter(released), key=Version, default=None)
        return versions

    def _first_absent_import(self, analysis, room):
        for site in analysis.imports:
            if site.package and site.shipped and site.guard != "branch" and site.package not in room.versions:
                absent = MissingPackage(site.package, site.module, site.location, guessed=site.guessed)
                return Verdict("missing-dependency", f"{site.package} is not installed", (absent,))
        return None
