"""Sorts a module name into the standard library, local code, a declared package or a missing one."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from depgap.static import paths
from depgap.static.dotted import prefixes
from depgap.static.memo import per_instance
from depgap.static.model.project import Project
from depgap.static.model.records import SCOPES, Claim, Origin, Package
from depgap.static.python import stdlib
from depgap.static.python.catalog import PythonCatalog
from depgap.static.python.local import LocalModules
from depgap.static.python.manifests.neighbours import Neighbours
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.names import table
from depgap.static.python.providers import (
    ModuleMap,
    add_on_behind,
    below_namespace,
    has_telling_members,
    is_telling,
    provider_of,
    redirected,
    resembles,
    stem_of,
    stems_for,
)
from depgap.static.python.scanner.scan import SourceFile
from depgap.static.shipping import non_production_kinds

_FOLDER_ABOVE = re.compile(r"""["']((?:\.\./)+[\w/-]{1,200})["']""")


class ResolvedModule(NamedTuple):
    origin: Origin
    package: str | None = None
    guessed: bool = False
    twins: tuple[str, ...] = ()  # other declared packages that provide the same module


STDLIB, LOCAL = ResolvedModule("stdlib"), ResolvedModule("local")


class ModuleResolver:
    def __init__(
        self,
        project: Project,
        claims: Sequence[Claim],
        catalog: PythonCatalog,
        local: LocalModules,
        sources: Mapping[str, SourceFile],
        versions: tuple[stdlib.Version, ...],
        installed: Sequence[Package],
    ) -> None:
        self._project = project
        self._claims = sorted(claims, key=lambda claim: SCOPES.index(claim.scope))
        self._catalog = catalog
        self._local, self._sources = local, sources
        self._versions = versions
        self._installed = installed
        self._names = dict.fromkeys(claim.name for claim in self._claims)
        self._for_users = {claim.name for claim in claims if claim.scope in ("runtime", "extra")}
        self._declared = ModuleMap(package for name in self._names if (package := catalog.get(name)))
        self.shadows: dict[str, str] = {}  # declared packages, and the local file that is imported in their place

    def answers(
        self, module: str, names: tuple[str, ...], file: str, source: SourceFile
    ) -> Iterator[tuple[str, ResolvedModule]]:
        """`from google.cloud import storage, bigquery` names two modules, each with a provider of its own."""
        if answer := self.by_top_level(module.partition(".")[0], paths.parent(file)):
            yield module, answer
        elif names and names != ("*",) and self._is_namespace(module):
            for member in (f"{module}.{name}" for name in names):
                yield member, self._answer(member, (), file, source)
        else:
            yield module, self._answer(module, names, file, source)
            for target in redirected(module, names):
                yield target, self._answer(target, (), file, source)

    def packages_behind(self, module: str) -> list[str]:
        """For a module that a library imports: the package to declare, and the other declared ones that would do."""
        answer = self._provider(module)
        return [answer.package or module, *answer.twins]

    @per_instance
    def by_top_level(self, top: str, folder: str) -> ResolvedModule | None:
        """The answer where the first name settles it, as it does for most imports."""
        standard = self.standard(top)
        is_local = not standard and not self._is_namespace(top) and self._is_surely_local(top, folder)
        return LOCAL if is_local else standard

    @per_instance
    def standard(self, top: str) -> ResolvedModule | None:
        """For a module of the standard library; the answer is a package where a backport is declared."""
        presence = stdlib.presence(top, self._versions)
        if presence == "never":
            return None
        providers = self._declared.providers(top)
        for claim in self._claims:
            is_backport = claim.name in providers or claim.name in (normalise(top), f"standard-{top}")
            is_needed = presence == "sometimes" or claim.marker is not None
            if is_backport and is_needed and claim.scope in ("runtime", "extra"):
                return ResolvedModule("declared", claim.name)
        return STDLIB

    @per_instance
    def _is_namespace(self, module: str) -> bool:
        return table.is_namespace(module) or bool(
            not self._declared.providers(module) and self._declared.members(module)
        )

    @per_instance
    def _is_surely_local(self, module: str, folder: str, *, shared: bool = False) -> bool:
        if file := self._local.surely(module, folder, shared=shared):
            self.shadows.update(dict.fromkeys(self._declared_providers(module), file))
        return file is not None

    def _lies_above(self, top: str, folder: str, source: SourceFile) -> bool:
        """In a folder such as `../common` that the file names, which may be beyond the audited one."""
        places = (self._project.tree.root / folder / named / top for named in _FOLDER_ABOVE.findall(source.text))
        return any(os.path.isfile(f"{place}.py") or os.path.isfile(place / "__init__.py") for place in places)

    def _answer(self, module: str, names: tuple[str, ...], file: str, source: SourceFile) -> ResolvedModule:
        top, folder = module.partition(".")[0], paths.parent(file)
        members = [module, *(f"{module}.{name}" for name in names)]
        if self._is_namespace(top) and self._is_surely_local(below_namespace(module), folder, shared=True):
            return LOCAL
        answer = self._provider(module)
        if answer.origin == "missing" and (telling := next(filter(is_telling, members), None) or self._telling(top)):
            answer = self._provider(telling)
        # Some tools install a stray `utils` or `tests`, which must not capture a script's sibling of that name.
        is_stray = answer.package not in self._for_users and not resembles(answer.package or "", module)
        is_own = (self._local.surely(member, folder, shared=True) for member in members)
        if answer.origin == "declared":
            if self._local.is_packaged(top) and any(is_own):
                return LOCAL  # its plug-ins install into the same folder
            has_namesake = is_stray and self._local.has_any(top)
            if has_namesake and self._local.nearby(module, file, well_known=True, edits_path=False):
                return LOCAL
            # `from acme import plugin` may reach into a second distribution that installs beneath the first.
            deeper = (name for member in members[1:] for name in self._declared.providers(member))
            return answer._replace(twins=tuple(dict.fromkeys((*answer.twins, *deeper))))
        if any(is_own):
            return LOCAL
        if not answer.guessed and not file.endswith(".pyi") and self._local.is_only_stubbed(top):
            return answer
        if self._is_foreign_member(module, answer.package or ""):
            return self._from_neighbour(module) or answer
        well_known = not answer.guessed and table.is_well_known(answer.package or "")
        if not well_known or self._local.has_any(top):
            edits_path = source.names_import_path
            if any(self._local.nearby(one, file, well_known=well_known, edits_path=edits_path) for one in members):
                return LOCAL
        if not well_known and source.extends_import_path and self._lies_above(top, folder, source):
            return LOCAL
        # No package is known to provide it, and this file puts folders on the path or writes that module itself.
        is_made_here = answer.guessed and (source.extends_import_path or source.may_make(top))
        return self._from_neighbour(module) or (LOCAL if is_made_here else answer)

    def _is_foreign_member(self, module: str, package: str) -> bool:
        """Whether it is a known member of a namespace, where the project's folder of that name has only others."""
        namespace, _, member = below_namespace(module).rpartition(".")
        return bool(namespace) and table.is_established(package) and not self._local.has_any(member)

    def _declared_providers(self, module: str) -> list[str]:
        if found := self._declared.providers(module):
            return found
        # The table may be older than the package, and a private package is not in it at all.
        own_names = {normalise(name) for name in prefixes(module) if not table.is_namespace(name)}
        return [name for name in self._names if name in own_names and self._may_provide_more(name)]

    def _may_provide_more(self, name: str) -> bool:
        package = self._catalog.get(name)
        return (
            package is None or package.modules is None or (package.known_from != "installed" and bool(package.modules))
        )

    @per_instance
    def _provider(self, module: str) -> ResolvedModule:
        if found := self._declared_providers(module) or (self._is_namespace(module) and self._declared.members(module)):
            return ResolvedModule("declared", found[0], twins=tuple(found[1:]))
        if found := self._brought_in.providers(module) or (
            self._is_namespace(module) and self._brought_in.members(module)
        ):
            return ResolvedModule("missing", found[0])
        if alike := self._unknown_by_stem.get(stem_of(module)):
            return ResolvedModule("declared", alike, guessed=True)
        name, guessed = provider_of(module, self._installed)
        is_installed = any(package.name == name for package in self._installed)
        if not is_installed and (add_on := add_on_behind(module, name, self._imports)):
            name, guessed = add_on, not table.is_established(add_on)
        return ResolvedModule("declared" if name in self._names else "missing", name, guessed)

    @per_instance
    def _telling(self, top: str) -> str | None:
        """A module beneath it, imported anywhere in the project, that shows which provider is meant."""
        raws = (raw for source in self._sources.values() for raw in source.imports) if has_telling_members(top) else ()
        return next((raw.module for raw in raws if raw.module.startswith(f"{top}.") and is_telling(raw.module)), None)

    @per_instance
    def _imports(self, top: str) -> bool:
        return any(raw.module.partition(".")[0] == top for source in self._sources.values() for raw in source.imports)

    def _from_neighbour(self, module: str) -> ResolvedModule | None:
        """A sibling in a monorepo must be declared like any package, but an example may import its own project."""
        if len(self._project.neighbours) < 2:
            return None
        modules, folders = self._project.tree.remembered("python neighbours' modules", self._neighbours)
        for name in modules.providers(module):
            if not self._project.shipped or paths.is_within(self._project.path, folders[name]):
                return LOCAL
            return ResolvedModule("declared" if name in self._names else "missing", name)
        return None

    @cached_property
    def _unknown_by_stem(self) -> dict[str, str]:
        """The declared packages whose modules are unknown."""
        found: dict[str, str] = {}
        for name in self._names:
            package = self._catalog.get(name)
            for stem in stems_for(name) if package is None or package.modules is None else ():
                found.setdefault(stem, name)
        return found

    @cached_property
    def _brought_in(self) -> ModuleMap:
        return ModuleMap(self._catalog.closure(self._claims).values())

    def _neighbours(self) -> tuple[ModuleMap, dict[str, str]]:
        neighbours = Neighbours(self._project)
        folders = {name: folder for name, folder in neighbours.folders.items() if not non_production_kinds(folder)}
        return ModuleMap(package for folder in folders.values() if (package := neighbours.at(folder))), folders
