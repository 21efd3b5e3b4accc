"""Turns the class names in a module's source into imports that know their provider."""

from collections.abc import Iterator, Sequence
from itertools import chain

from depgap.static.java import table
from depgap.static.java.built import JavaBuildFacts
from depgap.static.java.certainty import JavaCertainty
from depgap.static.java.mentions import BY_IMPORT
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.resolve import ClassResolver, ResolvedClass
from depgap.static.java.source import package_of
from depgap.static.model.findings import ABSENT, UNKNOWN_CLAIMS, Finding
from depgap.static.model.records import Claim, Import, Location, Mention, Origin

RUN_SETTLES = "`depgap run` reads the real class path"


class JavaImports:
    """The places where the module's own source names a class."""

    def __init__(
        self,
        build: MultiModuleBuild,
        resolver: ClassResolver,
        certainty: JavaCertainty,
        claims: Sequence[Claim],
        built: JavaBuildFacts | None,
    ) -> None:
        self.found: list[Import] = []
        self.mentions: list[Mention] = []
        self.hidden: dict[str, str] = {}
        self._build, self._claims, self._built, self._certainty = build, claims, built, certainty
        self._resolver = resolver
        self._for_runtime = {claim.name for claim in claims if claim.scope in ("runtime", "extra")}
        self._claimed = {claim.name for claim in claims}
        self.shipped = set(build.shipped(build.own))
        self._unsettled: dict[str, dict[str, Location]] = {}
        for name, location, answer in named_classes(build, build.sources(build.own), resolver):
            self._add(name, location, resolver.for_shipped_code(name) if location.path in self.shipped else answer)
            # The written code does not name the logger's library, so having it by any route is enough.
            for logger in BY_IMPORT.modules(name):
                self.mentions += [Mention(one, "compile", location) for one in resolver.resolve(logger).providers]

    @property
    def first_unsettled(self) -> Location | None:
        """An import that something may supply unseen."""
        noted = (place for packages in self._unsettled.values() for place in packages.values())
        return next(chain(noted, (site.location for site in self.found if site.doubt)), None)

    def findings(self) -> Iterator[Finding]:
        for supplier, packages in self._unsettled.items():
            first, *others = packages
            subject = f"{first} and {len(others)} more are" if others else f"{first} is"
            message = f"{subject} imported, and may or may not come with {supplier}"
            hint = "" if self._built else RUN_SETTLES
            yield Finding(UNKNOWN_CLAIMS, "note", message, None, tuple(packages.values()), hint)
        yield from self._hidden_by_scope() if self._build.own.tool == "maven" else self._hidden_by_configuration()
        yield from self._build.scans.findings(sorted(self.shipped), lambda file: True)

    def _hidden_by_scope(self) -> Iterator[Finding]:
        """In Maven a direct declaration decides the scope, whatever else brings the artifact in."""
        for claim in (one for one in self._claims if one.group == "runtime" and one.scope == "runtime"):
            if sites := [site for site in self.found if site.package == claim.name and site.shipped]:
                doubt = "" if self._built else self._certainty.of_the_scope(claim.name, sites)
                message = f"declared with runtime scope ({claim.location}), so the compiler does not see it"
                message += f"; {doubt}" if doubt else ""
                places, hint = tuple(site.location for site in sites), f"remove the scope of {claim.name}"
                yield Finding(ABSENT, "warning" if doubt else "error", message, claim.name, places, hint)

    def _hidden_by_configuration(self) -> Iterator[Finding]:
        """In Gradle another dependency may still give it to the compiler."""
        for claim in (one for one in self._claims if one.group == "runtimeOnly" and not self._built):
            sites = (site for site in self.found if site.package == claim.name and site.shipped and not site.guessed)
            if not self._build.own.unread and (places := tuple(one.location for one in sites if self._fails(one))):
                message = f"declared as runtimeOnly ({claim.location}), so the compiler does not see it"
                yield Finding(ABSENT, "error", message, claim.name, places, f"declare {claim.name} as implementation")

    def _fails(self, site: Import) -> bool:
        name, provider = site.module, site.package or ""
        if not self._certainty.is_hidden(name, provider) or self._resolver.supplier_to_the_compiler(name):
            return False
        return not any(self._certainty.doubts(name, site.location.path, provider, False))

    def _add(self, name: str, location: Location, answer: ResolvedClass) -> None:
        shipped = location.path in self.shipped
        provider = None if answer.is_jdk else next(iter(answer.providers), None)
        if shipped and self._built and self._built.compiled and provider not in self._built.packages:
            provider = None  # it compiled without that artifact, so the build wrote the class
        elif answer.may_come_with:
            self._unsettled.setdefault(answer.may_come_with, {}).setdefault(package_of(name), location)
            return
        self.mentions += [Mention(other, "compile", location) for other in answer.providers[not answer.is_jdk :]]
        origin: Origin = "stdlib" if answer.is_jdk else "local"
        if provider:
            origin = "declared" if provider in self._claimed else "missing"
        doubt = ""
        if provider and shipped and provider not in self._for_runtime and not self._built:
            doubt = next(self._certainty.doubts(name, location.path, provider, answer.guessed), "")
            if self._certainty.is_hidden(name, provider):
                self.hidden[provider] = "it comes only for run time, so the compiler does not see it"
        self.found.append(
            Import(name, location, origin, provider, shipped=shipped, guessed=answer.guessed, doubt=doubt)
        )


def named_classes(
    build: MultiModuleBuild, files: Sequence[str], resolver: ClassResolver
) -> Iterator[tuple[str, Location, ResolvedClass]]:
    for file in files:
        scanned = build.scan(file)
        for name, line in scanned.imports:
            yield name, Location(file, line), resolver.resolve(name)
        for name, line in scanned.qualified:
            answer = resolver.resolve(name)
            is_sure = name.count(".") > 1 or table.providers(name)
            if answer.is_jdk or (answer.providers and is_sure and not answer.guessed):
                yield name, Location(file, line), answer
