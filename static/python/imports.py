"""Turns what the scanner found into imports that know their provider, their guard and whether they are shipped."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from depgap.static import paths
from depgap.static.knowledge.tables import Lookup
from depgap.static.memo import per_instance
from depgap.static.model.project import ParallelMap
from depgap.static.model.records import Guard, Import, Location, Mention
from depgap.static.python import stdlib
from depgap.static.python.always_loaded import CoreModules
from depgap.static.python.context import PythonContext
from depgap.static.python.names import table
from depgap.static.python.optional import ExtraFeatures, Integrations
from depgap.static.python.resolve import STDLIB, ResolvedModule
from depgap.static.python.roles import FileRoles
from depgap.static.python.scanner.scan import RawImport, SourceFile
from depgap.static.text import text_or_nothing

_BUILD_ENVIRONMENT = ("setuptools", "wheel")  # what pip provides to a build that names nothing
_KERNELS = Lookup("python/packages", "kernels")
_NEWER_NAMES = Lookup("python/packages", "newer-names")
_WORTH_FORKING = 500_000  # characters of source to parse, above which several processes share the work


class _Reach(NamedTuple):
    guard: Guard | Literal["standard"]  # "standard" is a path for other versions of Python
    shipped: bool  # users can come to it
    optional: str = ""


class _Site(NamedTuple):
    file: str
    source: SourceFile
    raw: RawImport
    module: str
    answer: ResolvedModule
    in_source: bool


class PythonImports:
    def __init__(self, context: PythonContext) -> None:
        self._facts, self._versions, self._sources = context.facts, context.versions, context.sources.own
        self._project = context.project
        self._local, self._resolver, self._shipped = context.local, context.resolver, context.shipped
        self._listed: set[str] = set()  # the standard and local modules that already have a site
        self._settled: dict[str, set[str]] = defaultdict(set)  # by folder: the modules known to be standard or local
        declared, claims = context.declared, context.declared.claims
        self._always_met = {claim.name for claim in claims if claim.scope == "runtime" and not claim.marker}
        self._in_extras = {claim.name for claim in claims if claim.scope == "extra"}
        self._catalog, self._runtime = context.catalog, [claim for claim in claims if claim.scope == "runtime"]
        self._core = CoreModules(context)
        self.roles = FileRoles(context, self._core)
        self._integrations = Integrations(context, self._core, self.roles.reach)
        self._features = ExtraFeatures(context, self._core)
        self._for_build = {claim.name for claim in claims if claim.scope == "build"}.union(_BUILD_ENVIRONMENT)
        self._workspace_tools = declared.workspace_tools
        self.found: list[Import] = []
        self.twins: dict[str, Mention] = {}  # declared packages that provide a module credited to another
        self._find()

    def _find(self) -> None:
        sites = [site for file, source in self._sources.items() for site in self._in_source(file, source)]
        if self._facts.imports:
            sites += self._only_in_the_run(sites)
        reaches = self._reaches(sites)
        for number, site in enumerate(sites):
            answer, at = site.answer, Location(site.file, site.raw.line)
            guard, shipped, optional = reaches.get(number) or ("none", site.file in self._shipped, "")
            if guard == "standard":
                answer, guard = STDLIB, "none"
            # Under an ordinary `if`, the test may well be whether the extra is installed.
            core = bool(self._in_extras) and self._is_core(site)
            core = core and (guard in ("branch", "raises") or site.source.is_top_level(site.raw))
            is_luck = number in reaches and not core and self._is_luck(site)
            found = (site.module, at, answer.origin, answer.package, guard, shipped, answer.guessed, site.in_source)
            self.found.append(Import(*found, in_core=core, optional=optional, beyond_extras=is_luck))
            for twin in answer.twins:
                self.twins.setdefault(twin, Mention(twin, "setting", at))

    def _in_source(self, file: str, source: SourceFile) -> Iterator[_Site]:
        folder = paths.parent(file)
        settled = self._settled[folder]
        for raw in source.imports:
            if raw.module in settled:
                continue
            answer = self._resolver.by_top_level(raw.module.partition(".")[0], folder)
            if answer and answer.package is None:
                if self._facts.every_site or raw.module not in self._listed:
                    yield _Site(file, source, raw, raw.module, answer, True)
                if not self._facts.every_site:
                    self._listed.add(raw.module)
                    settled.add(raw.module)
            else:
                yield from self._sites(file, source, raw, in_source=True)

    def _only_in_the_run(self, sites: list[_Site]) -> list[_Site]:
        known = {(site.module.partition(".")[0], Location(site.file, site.raw.line)) for site in sites}
        found: list[_Site] = []
        for module, at in sorted(set(self._facts.imports)):
            if (module.partition(".")[0], at) not in known:
                raw = RawImport(module, (), at.line, True)
                found += self._sites(at.path, self._sources.get(at.path) or SourceFile(""), raw, in_source=False)
        return found

    def _sites(self, file: str, source: SourceFile, raw: RawImport, *, in_source: bool) -> Iterator[_Site]:
        for module, answer in self._resolver.answers(raw.module, raw.names, file, source):
            if answer.package is None or not self._needs_no_claim(file, answer):
                yield _Site(file, source, raw, module, answer, in_source)

    def _needs_no_claim(self, file: str, answer: ResolvedModule) -> bool:
        """Whether an import needs no declaration: a build's or workspace's tool, or a made-up name in test data."""
        if answer.origin == "missing" and answer.package in self._workspace_tools and file not in self._shipped:
            return True
        if answer.origin == "missing" and answer.package == "setuptools" and self._is_left_out_of_wheel(file):
            return True
        if self._shipped.is_build_file(file):
            return answer.package in self._for_build
        return (
            answer.origin == "missing" and self._shipped.is_data(file) and not table.is_well_known(answer.package or "")
        )

    def _is_left_out_of_wheel(self, file: str) -> bool:
        """setuptools installs no `__init__.py` for what its settings list as a namespace package."""
        if file not in self._sources or "declare_namespace(" not in self._sources[file].text:
            return False
        root = self._project.tree.root
        return any("namespace_packages" in text_or_nothing(root, path) for path in self._project.manifests)

    def _reaches(self, sites: list[_Site]) -> dict[int, _Reach]:
        """By index, for the sites where a guard could change a finding. Finding a guard means parsing the file."""
        by_file: dict[str, list[int]] = {}
        for number, site in enumerate(sites):
            if site.answer.package and (self._facts.all_guards or self._could_be_a_finding(site)):
                by_file.setdefault(site.file, []).append(number)
        groups = sorted(by_file.values(), key=lambda numbers: len(sites[numbers[0]].source.text))
        is_much = sum(len(sites[numbers[0]].source.text) for numbers in groups) > _WORTH_FORKING
        run: ParallelMap = self._facts.parallel_map if is_much else map
        found = run(lambda numbers: [(number, self._reach(sites[number])) for number in numbers], groups)
        return {number: reach for group in found for number, reach in group}

    def _could_be_a_finding(self, site: _Site) -> bool:
        # Outside the core an extra meets an import whatever guards it, and finding a guard means parsing the file.
        package = site.answer.package
        is_met = package in self._always_met or (package in self._in_extras and not self._is_core(site))
        return not is_met and (site.file in self._shipped or site.answer.origin == "missing")

    def _is_luck(self, site: _Site) -> bool:
        package = site.answer.package or ""
        return package not in self._always_met and self._features.is_luck(site.file, site.source, site.raw, package)

    def _is_core(self, site: _Site) -> bool:
        package = site.answer.package
        if package is None or package in self._always_met or not self._core.needs(site.file, package):
            return False
        return site.source.is_top_level(site.raw) or site.source.is_in_top_level_guard(site.raw)

    def _reach(self, site: _Site) -> _Reach:
        file, source, raw, module, answer, in_source = site
        guard, shipped = self._guard(source, raw, file), file in self._shipped
        if not self._could_be_a_finding(site):
            return _Reach(guard, shipped)
        shipped = shipped and (not in_source or self._shipped.reaches(file, source, raw))
        # Type checkers have typing_extensions among their stubs of the standard library.
        is_built_in = guard == "typing" and module == "typing_extensions"
        if answer.origin == "missing" and (is_built_in or (guard != "none" and _is_standard(module))):
            return _Reach("standard", shipped)
        if guard == "none" and shipped and in_source:
            guard = self.roles.guard(file, source, raw, answer.package or module)
        if shipped and any(map(file.endswith, _KERNELS.keys_with(answer.package or ""))):
            return _Reach("fallback", shipped)
        optional = shipped and in_source and self._integrations.sign_of(file, source, raw, answer.package or "", guard)
        return _Reach(guard, shipped, optional or "")

    def _guard(self, source: SourceFile, raw: RawImport, file: str) -> Guard:
        if not source.imports:
            return "none"
        guard = source.guard(raw, self._versions)
        if guard == "none" and file in self._shipped and (flag_sources := self._flag_sources(source, raw, file)):
            guard = source.guard(raw, self._versions, flag_sources)
        if guard == "fallback" and self._is_needed_backport(raw) and any(map(_is_standard, source.tried_first(raw))):
            return "branch"
        if guard not in ("none", "raises"):
            return guard
        # The import in a handler is only reached when the first choice is absent.
        for first in source.tried_first(raw):
            if first.partition(".")[0] == raw.module.partition(".")[0]:
                continue
            presence = stdlib.presence(first.partition(".")[0], self._versions)
            if presence == "sometimes":
                return "branch"
            answers = (answer for _, answer in self._resolver.answers(first, (), file, source))
            if not any(answer.origin == "missing" or self._is_absent(answer, file, source, raw) for answer in answers):
                return "fallback"
        return guard

    def _is_absent(self, first: ResolvedModule, file: str, source: SourceFile, raw: RawImport) -> bool:
        """Whether the core tries first what only an extra has, so that a plain install needs the second choice."""
        package = first.package or ""
        if package not in self._in_extras or not source.is_in_top_level_guard(raw):
            return False
        return self._core.needs(file, package) and package not in self._catalog.installed_with(self._runtime)

    def _is_needed_backport(self, raw: RawImport) -> bool:
        """Whether the oldest supported Python lacks what it imports, even if it has the module tried first."""
        names = {raw.module, *raw.names}
        versions = (version for version, newer in _NEWER_NAMES.items() if not names.isdisjoint(newer))
        return any(tuple(map(int, version.split("."))) > self._versions[0] for version in versions)

    def _flag_sources(self, source: SourceFile, raw: RawImport, file: str) -> list[SourceFile]:
        """The local modules that this file imports and that try the same import, so that they may set its flag."""
        if source.is_plain(raw):
            return []
        root = raw.module.partition(".")[0]
        others = filter(None, map(self._sources.get, self._imported_files(file, source)))
        return [other for other in others if other.may_probe(root)]

    @per_instance
    def _imported_files(self, file: str, source: SourceFile) -> list[str]:
        found = (self._local.files_behind(raw.module, raw.names, paths.parent(file)) for raw in source.with_relative)
        return sorted({path for files in found for path in files} - {file})


def _is_standard(module: str) -> bool:
    return stdlib.was_ever_standard(module.partition(".")[0])
