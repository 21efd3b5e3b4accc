"""What is known about each artifact: from the build if there was one, else from a sibling module or the table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from depgap.static.graph import reachable
from depgap.static.java import table
from depgap.static.java.built import JavaBuildFacts
from depgap.static.java.module import API, COMPILE_ONLY, FOR_THE_RUN_ALONE, Module
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.knowledge.tables import Lookup, Names, Patterns
from depgap.static.memo import per_instance
from depgap.static.model.records import Claim, Package, Requirement

_EXPORTING = ("api", "compileOnlyApi", "compile")
_STARTERS = Patterns("java/packages", "starters")
COMPILED_AWAY = Names("java/packages", "compiled-away")
_LOADED_BY_NAME = Lookup("java/packages", "loaded-by-name")


@lru_cache(maxsize=4096)
def is_starter(name: str) -> bool:
    """Declared for what it brings in, by its makers' convention, whether or not it has code of its own."""
    return _STARTERS.search(name)


class Closure(Set[str]):
    """The roots and all that they bring in, nearest first. It is walked only when the roots do not answer, since a
    walk from every module of a long chain would grow with the square of its length."""

    def __init__(self, roots: Iterable[str], describe: Callable[[str], Package | None]) -> None:
        self._roots, self._describe = dict.fromkeys(roots), describe

    def __contains__(self, name: object) -> bool:
        return name in self._roots or name in self._all

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> dict[str, None]:
        return reachable(self._roots, lambda name: _required(self._describe(name)))


def closure(roots: Iterable[str], packages: Mapping[str, Package]) -> Closure:
    return Closure(roots, packages.get)


def compile_path(build: MultiModuleBuild, claims: Iterable[Claim], packages: Mapping[str, Package]) -> Closure:
    """The most that the compiler of shipped code is known to get. Builds often give it their processors too."""

    def describe(name: str) -> Package | None:
        if name not in build.namesakes:
            return packages.get(name)
        return Package(name, "project", requires=tuple(map(Requirement, exported_by(build, name))))

    return Closure((one.name for one in claims if one.scope != "dev" and one.group not in FOR_THE_RUN_ALONE), describe)


def exported_by(build: MultiModuleBuild, name: str) -> Iterator[str]:
    """What another module of the build gives to its users' compiler. Old Gradle gives them `runtime` too."""
    for module in build.namesakes.get(name, ()):
        for one in module.claims:
            if module.tool == "gradle":
                is_exported = one.group in (*_EXPORTING, "runtime")
            else:
                is_exported = _is_passed_on(one, module) and one.group not in FOR_THE_RUN_ALONE
            if is_exported:
                yield one.name


def _is_passed_on(claim: Claim, module: Module) -> bool:
    return claim.scope == "runtime" and claim.group not in COMPILE_ONLY and claim.name not in module.optional


class Catalog(Mapping[str, Package]):
    """The claimed artifacts and all that they bring in, as far as anything is known of them."""

    def __init__(self, build: MultiModuleBuild, claimed: Iterable[str], built: JavaBuildFacts | None) -> None:
        self._describe = cache(lambda name: _describe(name, build, built))
        self._names = Closure(claimed, self._describe)

    def __getitem__(self, name: str) -> Package:
        if name in self._names and (package := self._package(name)):
            return package
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(filter(self._describe, self._names)))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @per_instance
    def _package(self, name: str) -> Package | None:
        package: Package | None = self._describe(name)
        if package and package.requires and (package.modules == () or is_starter(name)):
            # A starter stands for everything beneath it, and not just for its first level.
            beneath = list(Closure([name], self._describe))[1:]
            return replace(package, modules=(), requires=tuple(map(Requirement, beneath)))
        return package


def _required(package: Package | None) -> list[str]:
    return [need.name for need in package.requires or ()] if package else []


def _describe(name: str, build: MultiModuleBuild, built: JavaBuildFacts | None) -> Package | None:
    known = None
    if name in build.namesakes:
        siblings = tuple(build.namesakes[name])
        known = build.tree.remembered(("java sibling", siblings), lambda: _sibling(name, siblings, build))
    elif artifact := table.ARTIFACTS.get(name):
        needs = table.requires(name)
        requires = None if needs is None else tuple(map(Requirement, needs))
        modules = tuple(dict.fromkeys(prefix.strip("~.*") for prefix in artifact.provides))
        known = Package(name, "table", modules=modules, requires=requires, serves=table.coordinates(artifact.serves))
    elif hosts := next((hosts for text, hosts in _LOADED_BY_NAME.items() if text in name), None):
        known = Package(name, "table", serves=hosts)
    if built and (installed := built.packages.get(name)):
        if known is None:
            return installed
        held = known.modules if installed.modules is None else installed.modules
        return replace(installed, serves=known.serves, extras=known.extras, modules=held)
    if known is None and (named := build.project.settings.modules.get(name)):
        return Package(name, "project", modules=named)
    return known


def _sibling(name: str, modules: Sequence[Module], build: MultiModuleBuild) -> Package:
    claims = [claim for module in modules for claim in module.claims]
    held = tuple(sorted({build.scan(file).package for module in modules for file in build.sources(module)}))
    is_opaque = any(module.generator for module in modules) or not (held or claims)
    passed_on = tuple(
        Requirement(one.name) for module in modules for one in module.claims if _is_passed_on(one, module)
    )
    requires = None if any(module.unread for module in modules) else passed_on
    exported = tuple(Requirement(one.name, one.extras) for one in claims if one.group in _EXPORTING)
    left_to_users = [one.name for one in claims if one.scope == "extra" or one.group in COMPILE_ONLY]
    left_to_users += [name for module in modules for name in module.optional]
    backends = tuple(one for one in left_to_users if one not in COMPILED_AWAY)
    return Package(name, "project", None, None if is_opaque else held, requires, {API: exported}, backends)
