"""Turns what the scanner found into imports that know their provider, their guard and whether they are shipped."""

from collections.abc import Mapping, Sequence

from depgap.static.python import stdlib
from depgap.static.python.declared import Declared
from depgap.static.python.manifests.entry_points import host_of
from depgap.static.python.resolve import STDLIB, Answer, Resolver
from depgap.static.python.shipped import Shipped
from depgap.static.python.source.scan import RawImport, SourceFile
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
    ) -> None:
        self._resolver = resolver
        self._shipped = shipped
        self._versions = versions
        self._always_there = {claim.name for claim in claims if claim.scope == "runtime" and not claim.marker}
        self._for_build = {claim.name for claim in claims if claim.scope == "build"}.union(_BUILD_ENVIRONMENT)
        self._plugins = [(host_of(group), module.replace(".", "/")) for group, module in declared.plugins]
        self.found: list[Import] = []
        self.twins: dict[str, Mention] = {}  # declared packages that provide a module credited to another

    def add_source(self, file: str, source: SourceFile) -> None:
        for raw in source.imports:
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
            elif not (self._shipped.is_build_file(file) and answer.package in self._for_build):
                self.found.append(self._third_party(module, at, answer, source, raw, in_source))
                for twin in answer.twins:
                    self.twins.setdefault(twin, Mention(twin, "setting", at))

    def _third_party(
        self, module: str, at: Location, answer: Answer, source: SourceFile, raw: RawImport, in_source: bool
    ) -> Import:
        shipped = at.path in self._shipped
        guard: Guard = "none"
        could_be_a_finding = answer.package not in self._always_there and (shipped or answer.origin == "missing")
        if could_be_a_finding:
            guard = self._guard(source, raw, at.path)
            if guard != "none" and answer.origin == "missing" and stdlib.was_ever_standard(module.partition(".")[0]):
                answer, guard = STDLIB, "none"  # a path for other versions of Python
            if shipped and self._shipped.is_library_module(at.path) and source.under_main(raw):
                shipped = False
            if shipped and self._is_host(answer.package, at.path):
                guard = "fallback"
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

    def _is_host(self, package: str | None, file: str) -> bool:
        """A plug-in module is only ever loaded by its host, so the host is there when it imports it."""
        return any(host == package and f"/{module}" in f"/{file}" for host, module in self._plugins)
