"""Turns the places that name a module into Import records, with the package and origin of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from depgap.static import paths
from depgap.static.knowledge.tables import Lookup, Names, matches
from depgap.static.memo import per_instance
from depgap.static.model.records import Claim, Guard, Import, Location, Mention, Origin
from depgap.static.node import tools
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.layout import Layout
from depgap.static.node.manifest import Manifest
from depgap.static.node.plugins import asked_for
from depgap.static.node.roles import ScriptRoles
from depgap.static.node.scanner.sites import Site
from depgap.static.node.scripts import is_for_development, production_scripts
from depgap.static.node.sources import STYLES, TYPESCRIPT
from depgap.static.node.specifiers import POLYFILLS, is_built_in, package_of, types_package
from depgap.static.node.well_known import is_well_known

_VIEW_ENGINES = Names("node/packages", "view-engines")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_VIRTUAL = Lookup("node/packages", "virtual-modules")
_HOST_MODULES = Names("node/packages", "host-modules")
_RUN_TIME_HOSTS = Names("node/packages", "run-time-hosts")
_SERVES = Names("node/commands", "serves")
_MANY_MISSING = 6  # packages
_OTHER_PLATFORM = re.compile(r"\.(windows|win32|macos|darwin|deno)\.\w+$")


class NodeImports:
    def __init__(self, layout: Layout, catalog: NodeCatalog) -> None:
        self._layout, self._catalog = layout, catalog
        self._manifest, self._local, self._shipped = layout.manifest, layout.local, layout.shipped
        self._sources, self.roles = layout.sources, ScriptRoles(layout, catalog)
        self._for_runtime = {claim.name for claim in self._manifest.claims if claim.scope != "dev"}
        self._above = {claim.name: claim for above in layout.workspace.above[::-1] for claim in above.claims[::-1]}
        self._available = self._manifest.names.union(self._above)
        self.found: list[Import] = []
        self.mentions: list[Mention] = []
        self.stems: list[tuple[str, Location]] = []  # how computed names start
        self.built_in: set[str] = set()  # what shipped code imports, and a build takes into its output
        self.inherited: dict[str, Claim] = {}  # the claims of manifests above that meet this project's needs

    def add_source(self, file: str) -> None:
        scan = self._sources[file]
        # A bundle or a vendored file is slow to parse, and can only show that a declared package is in use.
        matters = self._shipped.answers_for(file) or any(self._may_be_declared(site) for site in scan.candidates)
        for site in scan.sites if matters else scan.certain:
            if site.form == "stem":
                self.stems.append((site.specifier, Location(file, site.line)))
            elif not site.specifier.startswith(".") or "node_modules/" in site.specifier:
                for specifier in self._specifiers(site, file):
                    self._add(specifier, site, file)

    def doubt_guesses(self) -> None:
        """Where many packages seem to be missing, a guess at what loads is too often wrong even in a small tree."""
        lacking = [
            (number, site)
            for number, site in enumerate(self.found)
            if site.package and site.package not in self._for_runtime and site.package not in self.inherited
            if site.shipped and site.guard == "none" and site.in_source and not site.doubt
        ]
        is_flood = len({site.package for _, site in lacking}) >= _MANY_MISSING
        for number, site in lacking:
            file = site.location.path
            fails_the_build = site.origin == "missing" and self.roles.type_checks.fails_without(site.module, file)
            if file in self._shipped and not fails_the_build:
                self.found[number] = replace(site, doubt=self.roles.doubt_about(file, is_flood))

    def _may_be_declared(self, site: Site) -> bool:
        return site.form != "import" or "!" in site.specifier or package_of(site.specifier) in self._available

    def add_from_run(self, asked: Sequence[tuple[str, Location]]) -> None:
        """What a run asked for by a name that the source does not show."""
        written = {(site.package, site.location.path) for site in self.found}
        for specifier, place in asked:
            name = package_of(specifier)
            if not name or (name, place.path) in written or is_built_in(specifier):
                continue
            written.add((name, place.path))
            if name in self._manifest.names or not self._is_own(specifier, name, place.path):
                self._record(specifier, name, place, "none", place.path in self._shipped, in_source=False)

    def add_scripts(self) -> None:
        # Users of a package that lists its files or has commands start those, and its scripts are for its developers.
        is_packed = self._manifest.is_published and ("files" in self._manifest.data or bool(self._manifest.commands))
        in_production = [] if is_packed or self._layout.unknown_tool else production_scripts(self._layout.scripts)
        for script in self._layout.scripts:
            for call in script.calls:
                starts = script in in_production and not is_for_development(call)
                shipped = starts and call.program in _SERVES
                providers = self._catalog.providers(call.program, self._available)
                self.mentions += [Mention(name, "command", script.location) for name in providers]
                usual = tools.PROVIDERS.get(call.program, ())[:1]
                needed = [name for name in usual if not call.fetched and name not in self._catalog.brought_in]
                if shipped and not call.fetched and call.program in tools.PROVIDERS:
                    needed = sorted(providers, key=lambda name: name not in self._for_runtime)[:1] or needed
                for name in needed if shipped or not providers else ():
                    self._record(name, name, script.location, "none", shipped)
                for specifier in call.preloads:
                    name = package_of(specifier) or specifier
                    if name in self._available or not self._local.has_top_level(specifier):
                        compiles = specifier in tools.COMPILING_PRELOADS
                        self._record(specifier, name, script.location, "none", starts and not compiles)
                        self.mentions.append(Mention(name, "command", script.location))

    def add_configuration(self) -> None:
        for configuration in self._layout.configurations:
            for value, meanings in asked_for(configuration):
                place = Location(configuration.path, value.line)
                if value.names[-1:] == ("types",):
                    meanings = [self._types_provider(meanings[0]), types_package(meanings[0])]
                if declared := [name for name in meanings if name in self._available]:
                    self.mentions += [Mention(name, "plugin", place) for name in declared[:1]]
                elif self._manifest.name in meanings or self._names_own_file(value.text, place):
                    continue
                elif self._catalog.brought_in.isdisjoint(meanings):
                    self._record(meanings[0], meanings[0], place, "none", shipped=False)

    def _names_own_file(self, text: str, place: Location) -> bool:
        name = package_of(text) or text
        return self._local.has_top_level(text) or self._is_own(text, name, place.path)

    def _specifiers(self, site: Site, file: str) -> Iterator[str]:
        specifier = site.specifier
        if site.form == "engine":
            if specifier in _VIEW_ENGINES and specifier not in self._own_engines:
                yield specifier
        elif site.form == "style":
            yield from self._style_package(specifier)
        elif specifier.startswith("#"):
            yield from (target for target in self._local.subpath_targets(specifier) if not target.startswith("."))
        elif "!" in specifier:  # webpack's inline loaders
            *loaders, module = specifier.lstrip("-").split("!")
            yield from (*filter(None, map(self._loader, loaders)), module)
        elif package_of(specifier) in self._manifest.names:
            yield specifier
        else:
            yield from self._local.package_targets(specifier, file) or [specifier]

    def _loader(self, written: str) -> str | None:
        """Old webpack adds the suffix itself, and AMD's plug-ins such as `text!` are no packages."""
        name = package_of(written) or ""
        if name.endswith("loader") or (name in self._available and f"{name}-loader" not in self._available):
            return written
        return f"{name}-loader" if f"{name}-loader" in self._available else None

    def _style_package(self, specifier: str) -> Iterator[str]:
        """A bare name in a stylesheet is a neighbouring file first."""
        plain = re.sub(r"^(~|pkg:|npm:|node_modules/)", "", specifier)
        name = package_of(plain)
        if not name:
            return
        is_explicit = plain != specifier or "node_modules/" in plain
        is_own = self._local.has_stylesheet(plain) or (not name.startswith("@") and self._local.has_top_level(name))
        if name in self._available or is_explicit or (not is_own and (name[0] == "@" or is_well_known(name))):
            yield plain

    def _add(self, specifier: str, site: Site, file: str) -> None:
        place, name = Location(file, site.line), package_of(specifier)
        shipped = file in self._shipped and not site.development
        # A bundler for the browser takes the package of that name in place of Node's module.
        if is_built_in(specifier) and not (
            name in self._manifest.names and name in POLYFILLS and self._shipped.is_built_in(file)
        ):
            self.found.append(Import(specifier, place, "stdlib", shipped=shipped))
            return
        if name is None:
            # As in `astro:content`, a module that a package makes up.
            if (maker := specifier.partition(":")[0]) in self._manifest.names:
                self.mentions.append(Mention(maker, "compile", place))
            return
        guard: Guard = "typing" if file.endswith(_DECLARATIONS) else site.guard
        if site.form == "types":
            specifier = name = self._types_provider(name)
        elif site.form == "doc" and name not in self._available and not self._is_type_checked(file):
            self.mentions.append(Mention(types_package(name), "compile", place))
            return
        elif guard == "none" and _OTHER_PLATFORM.search(file):
            guard = "branch"
        doubt = ""
        if name not in self._for_runtime:
            if shipped and guard != "typing" and self._shipped.is_built_in(file):
                self.built_in.add(name)
            if self._is_own(specifier, name, file):
                answering = (name, types_package(name), *self._makers_of(specifier))
                self.mentions += [Mention(named, "compile", place) for named in answering]
                return
            is_declared = name in self._available
            if not is_declared and not self._shipped.answers_for(file):
                return
            if is_declared and (name in _RUN_TIME_HOSTS or self._layout.has_dev_packages(file) or _is_style(site)):
                shipped = False
            if guard == "none" and (shipped or not is_declared) and self.is_dropped(specifier, file):
                guard = "typing"
            if guard == "typing" and not is_declared and not is_well_known(name):
                name = self._types_provider(name)
            if guard == "none" and shipped:
                guard, doubt = self.roles.of(file, site._replace(specifier=specifier), name)
        self._record(specifier, name, place, guard, shipped, doubt=doubt)

    def _record(
        self,
        specifier: str,
        name: str,
        place: Location,
        guard: Guard,
        shipped: bool,
        in_source: bool = True,
        doubt: str = "",
    ) -> None:
        for needed in (name, types_package(name)) if guard == "typing" else (name,):
            if needed in self._above and needed not in self._manifest.names:
                self._inherit(self._above[needed], shipped and guard != "typing")
        is_declared = name in self._manifest.names or name in self.inherited
        origin: Origin = "declared" if is_declared else "missing"
        self.found.append(Import(specifier, place, origin, name, guard, shipped, in_source=in_source, doubt=doubt))

    def _inherit(self, claim: Claim, in_production: bool) -> None:
        """A package that is installed by itself, or published, cannot count on the folders above it."""
        root, own = self._layout.workspace.root, self._manifest
        # A member whose entry point is TypeScript is only for its workspace's builds, with or without `private`.
        is_published = own.is_published and own.names and not own.string("main").endswith((".ts", ".tsx"))
        is_installed_with = root is not own and not is_published
        if not in_production or (is_installed_with and claim.name in root.names) or not self._layout.project.shipped:
            self.inherited[claim.name] = claim

    def _types_provider(self, name: str) -> str:
        types = types_package(name)
        if name in self._available or name.startswith("@types/") or (name[0] == "@" and types not in self._available):
            return name
        return types if types in self._available or is_well_known(types) else name

    def _is_type_checked(self, file: str) -> bool:
        """Whether the compiler reads its JSDoc comments."""
        checks_all = self._local.compiler(paths.parent(file)).options.get("checkJs")
        return not file.endswith(TYPESCRIPT) and bool(checks_all or b"@ts-check" in self._sources[file].code)

    def is_dropped(self, specifier: str, file: str) -> bool:
        is_typed = file.endswith(TYPESCRIPT) or self._sources[file].grammar == "typescript"
        return is_typed and specifier in self._erased(file)

    @per_instance
    def _erased(self, file: str) -> set[str]:
        from depgap.static.node.scanner.erasure import erased_imports

        is_kept = self._local.compiler(paths.parent(file)).options.get("verbatimModuleSyntax")
        return set() if is_kept else erased_imports(self._sources[file])

    def _is_own(self, specifier: str, name: str, file: str) -> bool:
        """Whether something other than an installed package answers for this name."""
        if name == self._manifest.name:
            return True
        if not specifier.startswith(".") and self._local.resolve(specifier, file):
            return True
        if self._local.is_built_later(specifier, file):
            return True
        if name in self._manifest.names:
            return False
        # A bundler may be told to search any folder.
        may_search = not self._layout.project.manifests or (self._shipped.bundlers and specifier != name)
        if may_search and self._local.is_beside(specifier, file):
            return True
        if name in _HOST_MODULES or specifier.partition("/")[0] in _HOST_MODULES:
            return True
        if self._local.is_alias(specifier, file) or any(name == above.name for above in self._outer_packages):
            return True
        if self._makers_of(specifier):
            return True
        if any(paths.wildcard_part(pattern, specifier) is not None for pattern in self._mapped_by_pages):
            return True
        if is_well_known(name) and not (self._shipped.bundlers and specifier != name):
            return False
        is_ambient = any(paths.wildcard_part(pattern, specifier) is not None for pattern in self._ambient)
        return self._local.has_top_level(specifier) or (is_ambient and not is_well_known(name))

    def _makers_of(self, specifier: str) -> list[str]:
        """The declared packages that answer for this name themselves."""
        return [host for host, virtual in _VIRTUAL.items() if host in self._available and matches(specifier, virtual)]

    @cached_property
    def _outer_packages(self) -> Sequence[Manifest]:
        """An example or a test project may import the package that it lies in."""
        return () if self._layout.project.shipped else self._layout.workspace.above

    @cached_property
    def _own_engines(self) -> set[str]:
        return {name for file in self._shipped.files for name in self._sources[file].engines}

    @cached_property
    def _ambient(self) -> set[str]:
        return {name for file in self._shipped.files for name in self._sources[file].provides} - {"*"}

    @cached_property
    def _mapped_by_pages(self) -> set[str]:
        return {name for file in self._shipped.files if file.endswith(".html") for name in self._sources[file].provides}


def _is_style(site: Site) -> bool:
    """Only a build can follow an import of a stylesheet."""
    return site.form == "style" or site.specifier.endswith(STYLES)
