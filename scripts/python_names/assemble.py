"""Joins the sources and the corrections into the table's records."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from packaging.utils import canonicalize_name

from depgap.static.model.records import Package, Requirement
from depgap.static.python.names import rows
from depgap.static.python.providers import stems_for
from depgap.static.python.stdlib import was_ever_standard
from depgap.static.version_numbers import numbers
from python_names.corrections import Corrections
from python_names.debian import DebianFacts
from python_names.modules import ModuleNames
from python_names.pypi import Listed, Locked

WELL_KNOWN_RANK = 5000  # further down the ranking, being in Debian or in the corrections must vouch for it

_UNRANKED = 10**6
_NAMESAKE_ADVANTAGE = 10
_SHORTEST_TELLING_NAME = 4
_MAX_PROVIDERS = 8
_DEVELOPMENT_EXTRA = re.compile(r"(?:dev|test|doc|lint|typing|type|bench|build|coverage)\w*(?:-.*)?")


@dataclass(frozen=True, slots=True)
class Sources:
    listing: dict[str, Listed]
    ranks: dict[str, int]
    once_ranked: set[str]
    locks: dict[str, Locked]
    debian: dict[str, DebianFacts]
    english_words: set[str]


def assemble(sources: Sources, fixes: Corrections) -> dict[str, str]:
    return _Assembly(sources, fixes).records()


class _Assembly:
    def __init__(self, sources: Sources, fixes: Corrections) -> None:
        self._sources = sources
        self._fixes = fixes
        self._modules = ModuleNames(sources.listing, sources.debian, sources.ranks, fixes)
        # Debian's names alone do not count: PyPI may have nothing, or something else, under them.
        known = {*sources.listing, *sources.ranks, *sources.locks, *fixes.modules, *fixes.requires}
        self._names = {name for name in known if re.fullmatch(r"[a-z0-9][a-z0-9-]*", name)}
        self._vouched = {*sources.debian, *fixes.modules, *fixes.requires}.intersection(sources.ranks)
        self._vouched.update(names[0] for names in fixes.best.values())
        self._common_words = sources.english_words | fixes.programmers_words | fixes.junk
        self._conditional = defaultdict(set)
        for requirement, dependents in fixes.required_by.items():
            for dependent in dependents:
                self._conditional[dependent].add(Requirement(requirement))

    def records(self) -> dict[str, str]:
        packages = {name: self._package(name) for name in self._names}
        providers = self._providers(packages.values())
        records = {rows.NAMESPACES_KEY: " ".join(sorted(self._modules.namespaces))}
        for name, package in packages.items():
            package = replace(package, serves=self._serves(package, providers))
            if package != Package(name, "table") or name in self._sources.ranks:
                records[name] = rows.encode_package(package, self._standing(package, providers))
        for module, names in providers.items():
            if names != [canonicalize_name(module)]:
                records[rows.module_key(module)] = " ".join(names)
        return records

    def _is_well_known(self, name: str) -> bool:
        is_popular = self._sources.ranks.get(name, _UNRANKED) <= WELL_KNOWN_RANK or name in self._vouched
        return is_popular and name not in self._fixes.look_alikes

    def _standing(self, package: Package, providers: dict[str, list[str]]) -> str:
        name = package.name
        if self._is_well_known(name):
            return rows.WELL_KNOWN
        if name not in self._fixes.established and not (self._is_on_record(name) and self._is_telling(package)):
            return ""
        module, *others = package.modules or ("",)
        is_its_own = not others and providers.get(module) == [name] and self._is_coined(module)
        return rows.OWNS_ITS_MODULE if is_its_own else rows.ESTABLISHED

    def _is_on_record(self, name: str) -> bool:
        """Anyone can take the name of a package that only Debian has, so the modules and the version must agree too."""
        listed, debian = self._sources.listing.get(name), self._debian(name)
        if not listed or not listed.modules or name in self._fixes.look_alikes:
            return False
        is_packaged = debian.modules and numbers(listed.version)[:2] in (numbers(one)[:2] for one in debian.versions)
        return name in self._sources.ranks or name in self._sources.once_ranked or bool(is_packaged)

    def _is_telling(self, package: Package) -> bool:
        """`import canvas` more often means a module of the project or of a host application than PyPI's."""
        for module in package.modules or ():
            word = module.lower()
            is_common = len(word) < _SHORTEST_TELLING_NAME or word in self._common_words
            is_taken = module in self._fixes.hosted or was_ever_standard(module)
            if (is_common or is_taken) and word.replace("_", "") in stems_for(package.name):
                return False
        return bool(package.modules)

    def _is_coined(self, module: str) -> bool:
        """Anybody could call a module `celery_utils` or `featureflags`."""
        if module in self._fixes.hosted or was_ever_standard(module):
            return False
        for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", module):
            word = word.lower()
            halves = ({word[:cut], word[cut:]} for cut in range(3, len(word) - 2))
            is_common = word in self._common_words or any(half <= self._common_words for half in halves)
            if len(word) >= _SHORTEST_TELLING_NAME and not is_common and not self._is_well_known(word):
                return True
        return False

    def _package(self, name: str) -> Package:
        package = Package(name, "table", modules=self._modules.of(name))
        debian = self._debian(name)
        requires = self._requires(name, debian)
        extras = self._extras(name)
        # Where better sources overrule Debian's requirements, the rest are mostly optional features or older needs.
        optional = debian.optional.union(debian.requires or ()) & self._names
        optional.update(need.name for needs in extras.values() for need in needs)
        optional.difference_update(self._fixes.not_required.get(name, ()))
        backends = {backend for backend in optional if backend not in self._fixes.development}
        backends.update(self._fixes.backends.get(name, ()))
        backends -= {name, *(need.name for need in requires or ())}
        commands = self._fixes.commands.get(name) or sorted(debian.commands)
        return replace(
            package, requires=requires, extras=extras, backends=tuple(sorted(backends)), commands=tuple(commands)
        )

    def _debian(self, name: str) -> DebianFacts:
        """Debian's facts, unless its modules show it to be another project of the same name."""
        debian = self._sources.debian.get(name) or DebianFacts()
        listed = self._sources.listing.get(name)
        if name in self._sources.ranks or not (listed and listed.modules and debian.modules):
            return debian
        roots = {module.partition(".")[0] for module in debian.modules}
        return debian if roots.intersection(listed.modules) else DebianFacts()

    def _requires(self, name: str, debian: DebianFacts) -> tuple[Requirement, ...] | None:
        locked = self._sources.locks.get(name)
        if locked or name in self._fixes.requires:
            needs = {*(locked.requires if locked else ()), *self._fixes.requires.get(name, ())}
        elif family := self._family(name):
            needs = {*self._fixes.families[family], *map(Requirement, self._names.intersection(debian.requires or ()))}
            needs.discard(Requirement(name))
        elif debian.requires is not None:
            needs = {Requirement(requirement) for requirement in debian.requires & self._names}
        else:
            return None
        needs |= self._conditional[name]
        unwanted = self._fixes.not_required.get(name, ())
        return _merged(need for need in needs if need.name not in unwanted)

    def _family(self, name: str) -> str | None:
        patterns = self._fixes.families if name in self._sources.ranks else ()
        return next((pattern for pattern in patterns if re.fullmatch(pattern, name)), None)

    def _extras(self, name: str) -> dict[str, tuple[Requirement, ...]]:
        locked = self._sources.locks[name].extras if name in self._sources.locks else {}
        labelled = self._fixes.extras.get(name, {})
        return {
            extra: _merged([*locked.get(extra, ()), *labelled.get(extra, ())])
            for extra in sorted({*locked, *labelled})
            if not _DEVELOPMENT_EXTRA.fullmatch(extra)
        }

    def _serves(self, package: Package, providers: dict[str, list[str]]) -> tuple[str, ...]:
        name = package.name
        if name in self._fixes.serves:
            return tuple(self._fixes.serves[name])
        words = name.split("-")
        for length in range(len(words) - 1, 0, -1):
            if hosts := self._fixes.plugins.get("-".join(words[:length])):
                return tuple(hosts)
        stubbed = [module.removesuffix("-stubs") for module in package.modules or () if module.endswith("-stubs")]
        subjects = []
        if named := re.fullmatch(r"types-(.+)|(.+)-stubs", name) or (stubbed and re.fullmatch(r"(.+)-types()", name)):
            subjects.append(named[1] or named[2])
            subjects += [p for module in stubbed for p in providers.get(module, ()) if self._is_well_known(p)]
        return tuple(dict.fromkeys(subject for subject in subjects if subject in self._names and subject != name))

    def _providers(self, packages: Iterable[Package]) -> dict[str, list[str]]:
        candidates = defaultdict(list)
        for package in packages:
            for module in package.modules or ():
                if not module.endswith("-stubs"):
                    candidates[module].append(package.name)
        providers = {module: self._ordered(module, names) for module, names in candidates.items()}
        for module, best in self._fixes.best.items():
            providers[module] = [*best, *(name for name in providers.get(module, ()) if name not in best)]
        return {
            module: names
            for module, names in providers.items()
            # An empty record hides a namesake that would otherwise be suggested.
            if names or canonicalize_name(module) in candidates[module]
        }

    def _ordered(self, module: str, names: list[str]) -> list[str]:
        ranks = self._sources.ranks
        namesake = canonicalize_name(module)

        def order(name: str) -> tuple[bool, float, str]:
            advantage = _NAMESAKE_ADVANTAGE if name == namesake else 1
            is_named = namesake.replace("-", "") in name.replace("-", "")
            if name not in ranks and is_named and (name in self._fixes.established or self._is_on_record(name)):
                advantage += _NAMESAKE_ADVANTAGE  # so tornado-redis comes before an obscure tornadoredis
            return not self._is_well_known(name), ranks.get(name, _UNRANKED) / advantage, name

        if module.lower() in self._fixes.junk:
            return []
        # Anyone can upload a module of any name, so an obscure provider must be the only one whose name fits.
        on_record = (ranks, self._sources.once_ranked, self._sources.debian, self._fixes.established)
        credible = [name for name in names if name == namesake or any(name in source for source in on_record)]
        if not credible and len(fitting := [name for name in names if _fits(name, namesake)]) == 1:
            credible = fitting
        return sorted(credible, key=order)[:_MAX_PROVIDERS]


def _fits(name: str, namesake: str) -> bool:
    """Whether it is the module's name but for hyphens and the words for a language or a framework."""
    plain = re.sub(r"-?(?:circuit)?python3?(?:-sdk)?-?|^py-?|-?py$|^django-", "-", name).replace("-", "")
    return namesake.replace("-", "") in (plain, name.replace("-python-", "").replace("-", ""), name.replace("-", ""))


def _merged(needs: Iterable[Requirement]) -> tuple[Requirement, ...]:
    extras: dict[str, set[str]] = defaultdict(set)
    for need in needs:
        extras[need.name].update(need.extras)
    return tuple(Requirement(name, tuple(sorted(extras[name]))) for name in sorted(extras))
