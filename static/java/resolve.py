"""From the name of a class or package to the artifact that has it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from depgap.static.dotted import prefixes
from depgap.static.java import bounds, jdk, table
from depgap.static.java.built import JavaBuildFacts
from depgap.static.java.catalog import COMPILED_AWAY, closure, compile_path, is_starter
from depgap.static.java.deployed import level_to_run
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.source import maker_of, package_of, top_class_of
from depgap.static.knowledge.tables import Lookup, Names, matches
from depgap.static.memo import per_instance
from depgap.static.model.records import Claim, Package

_FILLER = frozenset({"java", "core", "api", "sdk", "client", "lib", "all", "jdk", "com", "org", "io", "net", "github"})
_BUNDLES = Names("java/packages", "bundles")
_ADAPTERS = Names("java/packages", "spring-adapters")
_STARTER_WORDS = Names("java/packages", "starter-words")
_MOVED_TO_JAKARTA = Names("java/packages", "moved-to-jakarta")
_ADDED_BY_PLUGINS = Lookup("java/builds", "added-by-plugins")
_WEAK, _STRONG = 2, 100
_OTHER_LANGUAGES = ("kotlin.", "scala.", "groovy.")


@dataclass(frozen=True, slots=True)
class ResolvedClass:
    providers: tuple[str, ...] = ()  # the first is the provider; the others are declared and have it too
    is_jdk: bool = False
    guessed: bool = False
    may_come_with: str | None = None  # something unknown may supply it, so it cannot be called missing


class ClassResolver:
    def __init__(
        self,
        build: MultiModuleBuild,
        claims: Sequence[Claim],
        packages: Mapping[str, Package],
        built: JavaBuildFacts | None,
    ) -> None:
        self._build, self._built, self._packages = build, built, packages
        self._claimed = dict.fromkeys(claim.name for claim in claims)
        self._supplied = closure(self._claimed, packages)
        self._for_runtime = closure((claim.name for claim in claims if claim.scope != "dev"), packages)
        self._visible = compile_path(build, claims, packages)
        self._release = built.release if built else jdk.release_for(level_to_run(build.project, build.own.java))
        self._own = build.classes(build.own)
        self._makers = set(map(maker_of, self._own))
        self._jars = built.classes if built else {}
        self._processors = self._claimed.keys() - {claim.name for claim in claims if claim.scope != "build"}

    @cached_property
    def _unknown_artifacts(self) -> list[str]:
        return [name for name in self._supplied if self._has_unknown_classes(name) and name not in self._processors]

    @cached_property
    def _added_by_plugins(self) -> list[str]:
        plugins = self._build.own.plugins if self._build.own.tool == "gradle" else ()
        rows = _ADDED_BY_PLUGINS.items() if plugins else ()
        return [one for glob, added in rows if any(matches(plugin, [glob]) for plugin in plugins) for one in added]

    def for_shipped_code(self, name: str) -> ResolvedClass:
        """Shipped code cannot use what only comes for the tests or the run, so it gets the usual provider instead."""
        answer = self.resolve(name)
        provider, carrier = next(iter(answer.providers), None), answer.may_come_with
        if provider and carrier and carrier in self._supplied and carrier not in self._visible:
            return self._unsupplied(name, self._visible)
        if provider in self._claimed and provider not in self._for_runtime:
            # The program may have a copy of its own, in an artifact that the table lacks.
            supplier = self._unknown_supplier(name, self._for_runtime)
            return ResolvedClass(may_come_with=supplier) if supplier else answer
        if not provider or provider in self._claimed or provider not in self._supplied:
            return answer
        if provider in self._for_runtime:
            supplier = None if self._built or provider in self._visible else self.supplier_to_the_compiler(name)
            return ResolvedClass(answer.providers, may_come_with=supplier) if supplier else answer
        return self._unsupplied(name, self._for_runtime) if self._known_providers(name) else answer

    def supplier_to_the_compiler(self, name: str) -> str | None:
        return self._unknown_supplier(name, self._visible)

    @per_instance
    def resolve(self, name: str) -> ResolvedClass:
        package, top_class = package_of(name), top_class_of(name)
        if top_class in self._own:
            return ResolvedClass()
        in_jars = [jar for jar, classes in self._jars.items() if top_class in classes and jar in self._supplied]
        known = self._known_providers(name)
        if jdk.has(name, self._release):
            # A copy in a declared jar is what keeps the project building on a later JDK.
            return ResolvedClass(tuple(jar for jar in in_jars or known if jar in self._claimed), is_jdk=True)
        if in_jars:
            return self._choose(in_jars)
        for key in (top_class, package):
            if owners := self._build.siblings_with(key):
                return self._choose(owners)
            if package in self._own:
                return ResolvedClass()
        holder, _, member = name.rpartition(".")
        if package == name and not member.islower():  # a top-level function or property of Kotlin
            if holder in self._own:
                return ResolvedClass()
            if owners := self._build.siblings_with(holder):  # only classes are indexed, so several may hold it
                return ResolvedClass(may_come_with=owners[0]) if owners[1:] else self._choose(owners)
        if named := [one for one, modules in self._build.project.settings.modules.items() if _holds(modules, name)]:
            return self._choose(named)
        if any(provider in self._supplied for provider in known if provider not in self._jars):
            answer = self._choose(known)
            if answer.providers[0] in self._claimed:
                return answer
        if not self._built and _holds(self._added_by_plugins, name):
            return ResolvedClass()
        return self._infer(name, known)

    def _infer(self, name: str, known: list[str]) -> ResolvedClass:
        """For a name that no declared artifact is known to have."""
        score, likeliest = self._likeliest(package_of(name))
        is_alike = likeliest in self._claimed and score >= (_STRONG if known else _WEAK)
        if is_alike and (self._built or bounds.may_supply(likeliest, name) is not False):
            return ResolvedClass((likeliest,), guessed=True)
        if declared := [one for one in table.further_providers(name) if one in self._claimed and not known]:
            return ResolvedClass((declared[0],), guessed=True)
        if any(provider in self._supplied for provider in known):
            return self._choose(known)
        if not known and self._may_be_own(name):
            return ResolvedClass()
        if self._built:
            # A class that the declared version lacks is the code's mistake, and no further artifact would help.
            package = package_of(name)
            if near := [jar for jar, classes in self._jars.items() if package in classes and not known]:
                return self._choose(near)
        return self._unsupplied(name, self._supplied)

    @per_instance
    def _likeliest(self, package: str) -> tuple[int, str]:
        return max(((_likeness(one, package), one) for one in self._unknown_artifacts), default=(0, ""))

    def _unsupplied(self, name: str, among: Iterable[str]) -> ResolvedClass:
        """The usual provider of a class that none of these artifacts is known to have."""
        known, supplier = self._known_providers(name), self._unknown_supplier(name, among)
        provider = known[0] if known else coined_name(name)
        # A row of the further table names a library's main artifact, which is a guess if another part may be there.
        is_named = bool(known) or (provider in table.FURTHER and not supplier)
        return ResolvedClass((provider,), guessed=not is_named, may_come_with=supplier)

    def _known_providers(self, name: str) -> list[str]:
        known = table.providers(name)
        if name.startswith("javax.") and (self._build.own.boot or 0) >= 3:
            return [provider for provider in known if provider not in _MOVED_TO_JAKARTA]
        if name.startswith("javax.") and self._build.own.boot == 2:
            return sorted(known, key=lambda provider: not provider.startswith("jakarta."))  # the ones that it manages
        return known

    def _choose(self, providers: Sequence[str]) -> ResolvedClass:
        """A copy that the run has comes before one that only the tests have, and a declared one before a lucky one."""
        ranked = sorted(
            providers,
            key=lambda one: (one not in self._for_runtime, one not in self._claimed, one not in self._supplied),
        )
        return ResolvedClass((ranked[0], *(one for one in ranked[1:] if one in self._claimed)))

    def _may_be_own(self, name: str) -> bool:
        """Whether it may be a class that the build generates, since those share the project's packages."""
        return maker_of(name) in self._makers or name.startswith(_OTHER_LANGUAGES) or not name[:1].islower()

    def _unknown_supplier(self, name: str, among: Iterable[str]) -> str | None:
        """What is likely enough to supply the class that it cannot be called missing."""
        own, known = self._build.own, self._known_providers(name)
        usual = known[0] if known else coined_name(name)
        is_obscure = not known and usual not in bounds.RARELY_BROUGHT
        if own.local_jars:
            return "a jar that the build names by its path"
        if own.generator and is_obscure:
            return f"the source that {own.generator} generates"
        if self._built:
            return None
        # The project's own libraries may bring anything, and a maker's libraries often bring each other.
        makers = {maker_of(own.name), maker_of(usual)} - {""}
        likeness = {one: _likeness(one, package_of(name)) for one in among if self._may_supply(name, one)}
        for one in sorted(likeness, key=lambda one: -likeness[one]):
            if is_obscure or _is_broad(one, usual, name) or maker_of(one) in makers or likeness[one] >= _WEAK:
                return one
        return None

    def _may_supply(self, name: str, artifact: str) -> bool:
        bounded = None if artifact in self._build.namesakes else bounds.may_supply(artifact, name)
        return self._has_unknown_requirements(artifact) if bounded is None else bounded

    @per_instance
    def _has_unknown_requirements(self, name: str) -> bool:
        return name not in self._packages or self._packages[name].requires is None

    def _has_unknown_classes(self, name: str) -> bool:
        return name not in self._packages or self._packages[name].modules is None


def _is_broad(artifact: str, provider: str, name: str) -> bool:
    """Whether it is of a kind that is declared for the libraries that it brings, this one perhaps among them."""
    if provider in COMPILED_AWAY:
        return False
    if provider.startswith("org.springframework") and "spring" in artifact:
        return not (artifact in _ADAPTERS and bounds.is_named_for_other_parts(artifact, name))
    if provider in bounds.RARELY_BROUGHT:
        group, _, own_name = artifact.partition(":")
        if not _words(provider.partition(":")[2]).isdisjoint(_words(own_name).difference(_STARTER_WORDS)):
            return True
        if group in bounds.STARTER_GROUPS:
            return False
    return is_starter(artifact) or artifact in _BUNDLES


def may_replace(other: str, provider: str, name: str) -> bool:
    """Whether an artifact may be a fork, an earlier home or a bundle of the class's usual provider."""
    (group, _, artifact), (usual_group, _, usual) = other.lower().partition(":"), provider.lower().partition(":")
    has_its_name = usual.removesuffix("-api") in artifact and bool(_words(usual))
    is_at_home = name.startswith(f"{group}.") and group not in table.UNRELATED_GROUPS
    return (has_its_name or is_at_home) and (group != usual_group or other in _BUNDLES)


@lru_cache(maxsize=16384)  # the modules of a build ask about the same pairs
def _likeness(coordinates: str, package: str) -> int:
    """How much a package's name resembles coordinates. Strong when it has the group and every word of the artifact."""
    group, _, artifact = coordinates.lower().partition(":")
    parts = package.lower().split(".")
    group_words, artifact_words = _words(group), _words(artifact)
    # Many vendors publish their own copy of a standard API.
    if parts[0] in ("javax", "jakarta") and artifact_words.intersection(parts[1:3]) and re.search("api|spec", artifact):
        return _STRONG
    in_group = len(group_words.intersection(parts))
    if is_starter(coordinates):
        artifact_words = artifact_words.difference(_STARTER_WORDS)
        if group in bounds.STARTER_GROUPS:
            return 0
    own_words = {word for word in artifact_words if not any(word in other for other in group_words)}
    matched = len(own_words.intersection(parts))
    if in_group and matched == len(own_words) and (matched or in_group == len(group_words)):
        return _STRONG + in_group + 2 * matched
    is_named = artifact.replace("-", "") in parts or (bool(artifact_words) and artifact_words.issubset(parts))
    return 2 * (in_group + is_named) + 2 * matched * bool(in_group)


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(word for word in re.split(r"[-._]", text) if not re.fullmatch(r"\d*|jdk\d.*", word)) - _FILLER


def _holds(modules: Sequence[str], name: str) -> bool:
    return not set(modules).isdisjoint(prefixes(name))


def coined_name(name: str) -> str:
    """Coordinates for a class that nothing is known to have: a likely artifact's, or else made up from its name."""
    if likely := table.further_providers(name):
        return likely[0]
    parts = package_of(name).split(".")
    return f"{'.'.join(parts[:2])}:{parts[:3][-1]}"
