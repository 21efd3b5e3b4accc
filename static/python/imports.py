"""Turns what the scanner found into imports that know their provider, their guard and whether they are shipped."""

from collections.abc import Mapping, Sequence

from depgap.static import paths
from depgap.static.python import stdlib
from depgap.static.python.declared import Declared
from depgap.static.python.manifests.entry_points import host_of
from depgap.static.python.names import table
from depgap.static.python.resolve import STDLIB, Answer, Resolver
from depgap.static.python.shipped import Shipped
from depgap.static.python.source.scan import RawImport, SourceFile
from depgap.static.python.sources import is_top_level
from depgap.static.records import Claim, Guard, Import, Location, Mention

_BUILD_ENVIRONMENT = ("setuptools", "wheel")  # what pip provides to a build that names nothing


class Imports:
    def __init__(
        self,
        declared: Declared,
        claims: Sequence[Claim],
        resolver: Resolver,
        shipped: Shipped,
        versions: tuple[stdlib.Version, ...],
        all_guards: bool,
    ) -> None:
        self._all_guards = all_guards
        self._resolver = resolver
        self._shipped = shipped
        self._versions = versions
        self._always_met = {claim.name for claim in claims if claim.scope == "runtime" and not claim.marker}
        # An extra meets an import whatever guards it, and finding a guard means parsing the file.
        self._always_met |= {claim.name for claim in claims if claim.scope == "extra"}
        self._for_build = {claim.name for claim in claims if claim.scope == "build"}.union(_BUILD_ENVIRONMENT)
        self._plugins = [(host_of(group), module.replace(".", "/")) for group, module in declared.plugins]
        self.found: list[Import] = []
        self.twins: dict[str, Mention] = {}  # declared packages that provide a module credited to another

    def add_source(self, file: str, source: SourceFile) -> None:
        folder, shipped = paths.parent(file), file in self._shipped
        for raw in source.imports:
            answer = self._resolver.by_top_level(raw.module.partition(".")[0], folder)
            if answer and answer.package is None:
                self.found.append(Import(raw.module, Location(file, raw.line), answer.origin, None, "none", shipped))
            else:
                self._add(file, source, raw, in_source=True)

    def add_seen(self, seen: Sequence[tuple[str, Location]], sources: Mapping[str, SourceFile | None]) -> None:
        known = {(site.module.partition(".")[0], site.location) for site in self.found} if seen else set()
        for module, at in sorted(set(seen)):
            if (module.partition(".")[0], at) not in known:
                raw = RawImport(module, (), at.line, True)
                self._add(at.path, sources.get(at.path) or SourceFile(""), raw, in_source=False)

    def _add(self, file: str, source: SourceFile, raw: RawImport, *, in_source: bool) -> None:
        at, shipped = Location(file, raw.line), file in self._shipped
        for module, answer in self._resolver.answers(raw.module, raw.names, file, source.text):
            if answer.package is None:
                self.found.append(Import(module, at, answer.origin, None, "none", shipped, False, in_source))
            elif not self._is_beside_the_point(file, answer):
                self.found.append(self._third_party(module, at, answer, source, raw, in_source))
                for twin in answer.twins:
                    self.twins.setdefault(twin, Mention(twin, "setting", at))

    def _is_beside_the_point(self, file: str, answer: Answer) -> bool:
        """A build's own tools, and the made-up names in test inputs and templates."""
        if self._shipped.is_build_file(file):
            return answer.package in self._for_build
        return (
            answer.origin == "missing" and self._shipped.is_data(file) and not table.is_well_known(answer.package or "")
        )

    def _third_party(
        self, module: str, at: Location, answer: Answer, source: SourceFile, raw: RawImport, in_source: bool
    ) -> Import:
        shipped = at.path in self._shipped
        guard: Guard = "none"
        could_be_a_finding = answer.package not in self._always_met and (shipped or answer.origin == "missing")
        if could_be_a_finding:
            guard = self._guard(source, raw, at.path)
            if guard != "none" and answer.origin == "missing" and stdlib.was_ever_standard(module.partition(".")[0]):
                answer, guard = STDLIB, "none"  # a path for other versions of Python
            shipped = shipped and (not in_source or self._shipped.reaches(at.path, source, raw))
            if shipped and self._is_host(answer.package, at.path, source, raw):
                guard = "fallback"
        elif self._all_guards:
            guard = self._guard(source, raw, at.path)
        return Import(module, at, answer.origin, answer.package, guard, shipped, answer.guessed, in_source)

    def _guard(self, source: SourceFile, raw: RawImport, file: str) -> Guard:
        if not source.imports:
            return "none"
        guard = source.guard(raw, self._versions)
        if guard not in ("none", "raises"):
            return guard
        # The import in a handler is only reached when the first choice is absent.
        for first in source.tried_first(raw):
            if first.partition(".")[0] == raw.module.partition(".")[0]:
                continue
            presence = stdlib.presence(first.partition(".")[0], self._versions)
            if presence == "sometimes":
                return "branch"
            if all(answer.origin != "missing" for _, answer in self._resolver.answers(first, (), file, source.text)):
                return "fallback"
        return guard

    def _is_host(self, package: str | None, file: str, source: SourceFile, raw: RawImport) -> bool:
        """A plug-in's code is only ever run by its host, so the host is there when that code imports it."""
        modules = [module for host, module in self._plugins if host == package]
        return any(f"/{module}" in f"/{file}" or not is_top_level(source, raw) for module in modules)
