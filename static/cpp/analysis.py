"""Puts a C or C++ project's claims, includes and mentions together."""

from collections.abc import Iterator

from depgap.static import paths
from depgap.static.cpp.built import NativeBuildFacts
from depgap.static.cpp.certainty import CppCertainty
from depgap.static.cpp.declared import MANAGERS, CppDeclarations
from depgap.static.cpp.declared import declared as read_declared
from depgap.static.cpp.other_code import OtherCppCode
from depgap.static.cpp.providers import Providers
from depgap.static.cpp.resolve import HeaderResolver
from depgap.static.cpp.sources import CppSources
from depgap.static.cpp.unlisted import unlisted_libraries
from depgap.static.debian import development
from depgap.static.debian.cmake_names import declaration_of
from depgap.static.knowledge.selections import Selections
from depgap.static.model.findings import UNKNOWN_CLAIMS, Finding
from depgap.static.model.project import Analysis, Project, RuntimeFacts
from depgap.static.model.records import Location, Mention, in_order

_BY_SUFFIX = Selections("cpp/selects", "suffix")
_BY_HEADER = Selections("cpp/selects", "header")
_UNKNOWN_HEADER = "no Debian package has {}: declare where it comes from, or add it to the project"


def read_project(project: Project, facts: RuntimeFacts) -> Analysis:
    return analysis_of(project, read_declared(project))


def analysis_of(project: Project, declared: CppDeclarations, built: NativeBuildFacts | None = None) -> Analysis:
    built = built or NativeBuildFacts()
    sources = sources_of(project, declared)
    providers = Providers(declared)
    resolver = HeaderResolver(declared, sources, providers, built)
    shipped = sources.shipped(declared.build.sources, built.compiled)
    imports = [resolver.site(file, include, shipped) for file, found in sources.includes.items() for include in found]

    certainty = CppCertainty(project, declared, sources)
    if not built.compiled:
        imports = [certainty.with_doubt(site, resolver.undeclared) for site in imports]

    mentions = [*resolver.mentions, *_mentions(project, sources, providers, built)]
    other = OtherCppCode(project, declared, sources)
    mentions += other.mentions(HeaderResolver(declared, sources, providers, built))
    doubt = next(other.doubts(), None)
    remark = "linked, so it is loaded at every start, yet nothing includes or calls it"
    unlisted = tuple(unlisted_libraries(declared, project.manifests[-1])) if declared.manager else ()
    manifests = (*declared.build.texts, *sorted({claim.location.path for claim in declared.claims}))
    return Analysis(
        project,
        declared.claims,
        tuple(imports),
        in_order(mentions),
        providers.packages(resolver.undeclared),
        tuple(_unread(project, declared, sources)),
        sources.ignores(project, sources.includes, manifests),
        {name: remark for package in sorted(built.overlinked) for name in providers.claims_of(package) if not doubt},
        doubts={
            **dict(() if built.compiled else certainty.of_unused(imports, resolver.unseen)),
            **{claim.name: doubt for claim in declared.claims if doubt},
        },
        claims_complete=declared.build.complete,
        implied=unlisted,
        hints={
            **{need.packages[0]: f"add {need.packages[0]} to {project.manifests[-1]}" for need in unlisted},
            **{site.package: _UNKNOWN_HEADER.format(site.module) for site in imports if site.package and site.guessed},
            **{name: _hint_for(project, declared, name, package) for name, package in resolver.undeclared.items()},
        },
    )


def sources_of(project: Project, declared: CppDeclarations) -> CppSources:
    """Scanned once, however often a run reads the project again."""
    key = ("cpp", project.path, frozenset(declared.build.defines))
    return project.tree.remembered(key, lambda: CppSources(project, declared.build.defines))


def _hint_for(project: Project, declared: CppDeclarations, name: str, package: str) -> str:
    """How to declare a Debian package in this project's own terms."""
    if declared.manager:
        listing = project.manifests[-1]
        return f"add {name if name != package else f'the {MANAGERS[declared.manager]} port of {name}'} to {listing}"
    manifest, known = (*project.manifests, "")[0], development.lookup(package)
    if declared.tool == "cmake" and (declaration := declaration_of(package)):
        link = f"link {declaration.link}" if declaration.link else ""
        steps = [f"add {declaration.commands[-1]}" if declaration.commands else "", link]
        return f"{' and '.join(filter(None, steps))} in {manifest}"
    if declared.tool == "make" and known and known.pkg_config_name:
        return f"add `pkg-config --cflags --libs {known.pkg_config_name}` to the flags in {manifest}"
    if declared.tool == "make" and known and known.link_name:
        return f"add -l{known.link_name} to the flags in {manifest}"
    return f"add {package} to {paths.join(project.path, 'apt.txt')}"


def _mentions(
    project: Project, sources: CppSources, providers: Providers, built: NativeBuildFacts
) -> Iterator[Mention]:
    manifest = Location((*project.manifests, project.path)[0])
    for package in built.used:
        yield from (Mention(name, "compile", manifest) for name in providers.claims_of(package))
    yield from (Mention(name, "compile", manifest) for name in built.brought_headers.values() if name)
    for package, file in _BY_SUFFIX.for_files(project.files):
        yield from (Mention(name, "compile", Location(file)) for name in providers.claims_of(package))
    for file, includes in sources.includes.items():
        for include in includes:
            names = (name for package in _BY_HEADER.packages(include.header) for name in providers.claims_of(package))
            yield from (Mention(name, "compile", Location(file, include.line)) for name in names)
    for library, location in sources.library_strings.items():
        for package in development.with_library(library[3:-3]):
            yield from (Mention(name, "string", location) for name in providers.claims_of(package))


def _unread(project: Project, declared: CppDeclarations, sources: CppSources) -> Iterator[Finding]:
    yield from sources.findings(project.files, lambda file: not sources.is_non_production(file), "includes")
    if not declared.build.complete:
        message = "the build files loop or nest too deeply to be read to the end"
        yield Finding(
            UNKNOWN_CLAIMS, "warning", message, None, (Location(project.manifests[0]),), makes_incomplete=True
        )
