"""Puts a module's claims, imports and mentions together."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

from depgap.static import paths
from depgap.static.intent import explained_claims
from depgap.static.java import doubts, table
from depgap.static.java.built import JavaBuildFacts
from depgap.static.java.catalog import Catalog, closure, is_starter
from depgap.static.java.certainty import JavaCertainty
from depgap.static.java.framework_api import framework_api
from depgap.static.java.implied import JavaProviders
from depgap.static.java.imports import RUN_SETTLES, JavaImports, named_classes
from depgap.static.java.mentions import BY_IMPORT, find_mentions
from depgap.static.java.mistakes import with_mistakes
from depgap.static.java.module import Module
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.resolve import ClassResolver
from depgap.static.java.source import package_of
from depgap.static.java.versions import fitting_version, released_together
from depgap.static.model.findings import UNKNOWN_CLAIMS, Finding
from depgap.static.model.project import Analysis, Project
from depgap.static.model.records import Import, Location, Mention, Package, in_order


def read_module(project: Project, built: JavaBuildFacts | None = None, loaded: Set[str] = frozenset()) -> Analysis:
    """`loaded` are the artifacts whose classes a run loaded."""
    build = MultiModuleBuild(project)
    own = build.own
    claims = (*own.claims, *(built.inherited if built else ()))
    claimed = [claim.name for claim in claims]
    packages = Catalog(build, claimed, built)
    resolver = ClassResolver(build, claims, packages, built)
    certainty = JavaCertainty(build, claims, packages)
    imports = JavaImports(build, resolver, certainty, claims, built)

    # What a module inherits is judged where it is declared, against every module that inherits it.
    mentions = [Mention(c.name, "setting", c.location) for c in claims if c.location.path != own.manifest]
    mentions += [Mention(claim.name, "setting", claim.location) for claim in (built.inherited if built else ())]
    mentions += [
        Mention(name, "compile", Location(own.manifest)) for name in sorted(built.compiled_against if built else ())
    ]
    mentions += imports.mentions
    implied = tuple(
        need if built or need.doubt else replace(need, doubt=next(certainty.of_the_build(need.packages[0]), ""))
        for need in JavaProviders(build, claims, packages).needs()
    )
    imported = {site.package for site in imports.found if site.package}
    used = imported | {one.package for one in mentions} | {name for need in implied for name in need.packages}
    if not used.issuperset(claimed):
        sought = set(closure(claimed, packages)) - used
        mentions += find_mentions(build, own, resolver, sought)
        mentions += _named_in(build, build.extra_sources(own), resolver, sought)
        mentions += _in_dependents(build, resolver, sought)
    used |= {one.package for one in mentions if one.kind != "string"} | loaded
    unused = [name for name in claimed if name not in used]

    unbuilt = [name for name in unused if not (built and built.compiled and name in built.classes)]
    # A module of tests alone has no program, so whatever it declares is there for the tests' libraries.
    present = closure((c.name for c in claims if c.scope in ("runtime", "extra") or not imports.shipped), packages)
    reasons = {
        **dict(explained_claims(project, (claim for claim in claims if claim.name in unbuilt))),
        **dict(doubts.possible_suppliers(filter(packages.__contains__, unbuilt), imports.first_unsettled, packages)),
        **dict(doubts.from_the_table(unbuilt, closure(sorted(used), packages), present, imports.found)),
        **dict(doubts.from_the_build(build, unbuilt if not build.children and not build.dependents else unused)),
        **(built.doubts if built else {}),
        **dict(doubts.sole_suppliers(claims, unused, used, packages)),
    }
    # Only what would be phantom is worth another pass through the source.
    suspects = [c for c in claims if c.name in unused and c.name not in reasons and _is_known(packages.get(c.name))]
    reasons.update(doubts.from_the_source(build, suspects, packages, unbuilt))
    needed = imported.union(need.packages[0] for need in implied).difference(claimed)
    unread = () if built else own.unread
    noted = [Finding(UNKNOWN_CLAIMS, "note", why, None, (where,), RUN_SETTLES) for where, why in unread]
    analysis = Analysis(
        project,
        claims,
        tuple(imports.found),
        in_order(mentions),
        packages,
        (*noted, *imports.findings()),
        build.scans.ignores(project, build.sources(own), [own.manifest]),
        hints={**dict(_guessed_hints(imports.found, own.manifest)), **dict(_hints(build, needed, packages))},
        doubts=reasons,
        implied=implied,
        framework_api=framework_api(build, claims, packages) if imported.difference(claimed) else {},
        hidden=imports.hidden,
        claims_complete=not unread,
        language_version=str(own.java) if own.java else None,
    )
    return with_mistakes(analysis, build, built)


def _is_known(package: Package | None) -> bool:
    return package is not None and package.modules is not None


def _hints(build: MultiModuleBuild, missing: Set[str], packages: Mapping[str, Package]) -> Iterator[tuple[str, str]]:
    """How to declare each missing artifact, at the version that the build already gets through another one."""
    own = build.own
    for name in missing:
        passed_on = (claim for one in packages for module in build.namesakes.get(one, ()) for claim in module.claims)
        if own.boot and name not in packages and (starter := table.starter_for(name)):
            yield name, f"add {starter}, which brings {name}, to {own.manifest}"
        elif own.boot and name.partition(":")[0] in table.MANAGED_BY_BOOT:
            yield name, f"add {name} to {own.manifest}, with no version, since Spring Boot manages it"
        elif relative := _managed_relative(name, own, packages):
            how = "with no version, since Spring Boot manages it" if own.boot else f"at the version of {relative}"
            yield name, f"add {name} to {own.manifest}, {how}"
        elif version := fitting_version(name, (*passed_on, *own.claims), packages):
            yield name, f"add {name}:{version} to {own.manifest}"
        elif name in packages and name not in build.namesakes:
            yield name, f"add {name} to {own.manifest}, at the version that the build already gets"
        elif version := table.suggested_version(name):
            yield name, f"add {name}:{version} to {own.manifest}"


def _guessed_hints(imports: Sequence[Import], manifest: str) -> Iterator[tuple[str, str]]:
    """Coordinates that were made up from a class's name would not resolve."""
    for site in reversed(imports):
        if site.package and site.guessed and site.origin == "missing":
            yield site.package, f"add the artifact that has {package_of(site.module)} to {manifest}"


def _managed_relative(name: str, own: Module, packages: Mapping[str, Package]) -> str | None:
    """An artifact that is released with it, and whose version comes from a parent or a BOM outside the tree."""
    versionless = [claim.name for claim in own.claims if not claim.spec and not claim.source]
    starters = [other for other in versionless if is_starter(other)]
    managed = (*versionless, *closure(starters, packages))
    return next((other for other in managed if released_together(name, other)), None)


def _in_dependents(build: MultiModuleBuild, resolver: ClassResolver, sought: Set[str]) -> Iterator[Mention]:
    """Use in the modules that inherit this one's claims, or that get them only by depending on it."""
    for module in (*build.children, *build.dependents):
        declared = {claim.name for claim in module.claims if paths.parent(claim.location.path) == module.folder}
        wanted = sought - declared
        yield from _named_in(build, build.all_sources(module), resolver, wanted)
        yield from find_mentions(build, module, resolver, wanted)


def _named_in(
    build: MultiModuleBuild, files: Sequence[str], resolver: ClassResolver, sought: Set[str]
) -> Iterator[Mention]:
    for name, location, answer in named_classes(build, files, resolver):
        selected = (one for other in BY_IMPORT.modules(name) for one in resolver.resolve(other).providers)
        providers = (*answer.providers, *selected)
        yield from (Mention(one, "compile", location) for one in providers if one in sought)
