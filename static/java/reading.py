"""Puts a module's claims, imports and mentions together."""

from collections.abc import Iterator, Mapping, Sequence, Set

from depgap.static import paths
from depgap.static.findings import ABSENT, UNKNOWN_CLAIMS, Finding, unreadable_source
from depgap.static.inline import inline_ignores
from depgap.static.java import doubts, table
from depgap.static.java.built import Built
from depgap.static.java.catalog import catalog, closure
from depgap.static.java.family import Family
from depgap.static.java.mentions import LOMBOK_LOGGERS, find_mentions
from depgap.static.java.module import Module
from depgap.static.java.reader import normalise
from depgap.static.java.resolve import Answer, Resolver
from depgap.static.java.source import package_of
from depgap.static.project import Project, Reading
from depgap.static.records import Claim, Import, Location, Mention, Origin, Package, in_order

_RUN_SETTLES = "`depgap run` reads the real class path"


def read_module(project: Project, built: Built | None = None, loaded: Set[str] = frozenset()) -> Reading:
    """`loaded` are the artifacts whose classes a run loaded."""
    family = Family(project)
    own = family.own
    claims = (*own.claims, *(built.inherited if built else ()))
    claimed = [claim.name for claim in claims]
    packages = catalog(family, claimed, built)
    resolver = Resolver(family, claims, packages, built)
    sites = _Sites(family, resolver, claims, built)

    # What a module inherits is judged where it is declared, against every module that inherits it.
    mentions = [Mention(c.name, "setting", c.location) for c in claims if c.location.path != own.manifest]
    mentions += [Mention(claim.name, "setting", claim.location) for claim in (built.inherited if built else ())]
    mentions += [
        Mention(name, "compile", Location(own.manifest)) for name in sorted(built.compiled_against if built else ())
    ]
    mentions += sites.mentions
    used = {site.package for site in sites.imports if site.package} | {one.package for one in mentions}
    supplied = closure(claimed, packages).keys()
    if not used.issuperset(claimed):
        mentions += find_mentions(family, own, resolver, supplied - used)
        mentions += _by_relatives(family, resolver, supplied - used)
    used |= {one.package for one in mentions} | loaded
    idle = [name for name in claimed if name not in used]

    unbuilt = [name for name in idle if not (built and built.compiled and name in built.classes)]
    reasons = {
        **dict(doubts.from_the_table(unbuilt, closure(sorted(used), packages), sites.imports)),
        **dict(doubts.from_the_build(family, unbuilt if not family.heirs and not family.dependents else idle)),
        **(built.doubts if built else {}),
        **dict(doubts.sole_suppliers(claims, idle, used, packages)),
    }
    unread = () if built else own.unread
    noted = [Finding(UNKNOWN_CLAIMS, "note", why, None, (where,), _RUN_SETTLES) for where, why in unread]
    commented = dict.fromkeys([own.manifest, *(file for file in family.sources(own) if family.scan(file).has_ignores)])
    return Reading(
        project,
        claims,
        tuple(sites.imports),
        in_order(mentions),
        dict(sorted(packages.items())),
        (*noted, *sites.findings()),
        tuple(ignore for file in commented for ignore in inline_ignores(file, family.text(file), normalise)),
        hints=dict(_hints(own, sites.imports, packages)),
        doubts=reasons,
        claims_complete=not unread,
        language_version=str(own.java) if own.java else None,
    )


def _hints(own: Module, imports: Sequence[Import], packages: Mapping[str, Package]) -> Iterator[tuple[str, str]]:
    """With the version that the build already uses, if it has the artifact by luck."""
    for name in {site.package for site in imports if site.package and site.origin == "missing"}:
        if own.boot and name not in packages and (starter := table.starter_for(name)):
            yield name, f"add {starter}, which brings {name}, to {own.manifest}"
        elif version := (packages[name].version if name in packages else None) or table.suggested_version(name):
            yield name, f"add {name}:{version} to {own.manifest}"


class _Sites:
    """The places where the module's own source names a class."""

    def __init__(self, family: Family, resolver: Resolver, claims: Sequence[Claim], built: Built | None) -> None:
        self.imports: list[Import] = []
        self.mentions: list[Mention] = []
        self._family, self._claims, self._built = family, claims, built
        self._claimed = {claim.name for claim in claims}
        self._shipped = set(family.shipped(family.own))
        self._unsettled: dict[str, dict[str, Location]] = {}
        for name, location, answer in _named(family, family.own, resolver):
            self._add(name, location, resolver.for_shipped_code(name) if location.path in self._shipped else answer)
            # The written code does not name the logger's library, so having it by any route is enough.
            if logger := LOMBOK_LOGGERS.get(name):
                self.mentions += [Mention(one, "compile", location) for one in resolver.resolve(logger).providers]

    def findings(self) -> Iterator[Finding]:
        for supplier, packages in self._unsettled.items():
            first, *others = packages
            subject = f"{first} and {len(others)} more are" if others else f"{first} is"
            message = f"{subject} imported, and may or may not come with {supplier}"
            hint = "" if self._built else _RUN_SETTLES
            yield Finding(UNKNOWN_CLAIMS, "note", message, None, tuple(packages.values()), hint)
        for claim in self._claims:
            # In Maven a direct declaration decides the scope, whatever else brings the artifact in.
            if claim.group == "runtime" and claim.scope == "runtime" and self._family.own.tool == "maven":
                places = tuple(site.location for site in self.imports if site.package == claim.name and site.shipped)
                if places:
                    message = f"declared with runtime scope ({claim.location}), so the compiler does not see it"
                    yield Finding(ABSENT, "error", message, claim.name, places, f"remove the scope of {claim.name}")
        for file in sorted(self._shipped):
            if fault := self._family.scan(file).fault:
                yield unreadable_source(file, fault, shipped=True)

    def _add(self, name: str, location: Location, answer: Answer) -> None:
        shipped = location.path in self._shipped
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
        self.imports.append(Import(name, location, origin, provider, shipped=shipped, guessed=answer.guessed))


def _named(family: Family, module: Module, resolver: Resolver) -> Iterator[tuple[str, Location, Answer]]:
    for file in family.sources(module):
        scanned = family.scan(file)
        for name, line in scanned.imports:
            yield name, Location(file, line), resolver.resolve(name)
        for name, line in scanned.qualified:
            answer = resolver.resolve(name)
            is_sure = name.count(".") > 1 or table.providers(name)
            if answer.is_jdk or (answer.providers and is_sure and not answer.guessed):
                yield name, Location(file, line), answer


def _by_relatives(family: Family, resolver: Resolver, sought: Set[str]) -> Iterator[Mention]:
    """Use in the modules that inherit this one's claims, or that get them only by depending on it."""
    for module in (*family.heirs, *family.dependents):
        declared = {claim.name for claim in module.claims if paths.parent(claim.location.path) == module.folder}
        wanted = sought - declared
        for name, location, answer in _named(family, module, resolver):
            providers = (*answer.providers, *resolver.resolve(LOMBOK_LOGGERS.get(name, name)).providers)
            yield from (Mention(one, "compile", location) for one in providers if one in wanted)
        yield from find_mentions(family, module, resolver, wanted)
