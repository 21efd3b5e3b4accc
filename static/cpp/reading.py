"""Holds a project's #include lines against what it declares."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from depgap.static import paths
from depgap.static.cpp.declared import MANAGERS, Declared, squeezed
from depgap.static.cpp.includes import Include
from depgap.static.cpp.providers import Providers, guessed_name
from depgap.static.cpp.reader import normalise
from depgap.static.cpp.sources import Sources
from depgap.static.debian import development
from depgap.static.debian.cmake_names import declaration_of
from depgap.static.findings import UNKNOWN_CLAIMS, Finding, unreadable_source
from depgap.static.inline import inline_ignores
from depgap.static.project import Project, Reading
from depgap.static.records import Guard, Import, Location, Mention, Origin, in_order
from depgap.static.text import text_or_nothing

OTHER_PLATFORM = re.compile(
    r"(?i)(win(dows|sock2?|base|user|def|error|inet|http|crypt)\w*|conio|io|direct|process|tchar|dos|ws2\w+|shlobj|shellapi"
    r"|psapi|strsafe|objbase|commctrl|intrin|crtdbg|stdafx|pch|mmsystem|d3d\w+|tlhelp32|iphlpapi|TargetConditionals|libproc|Arduino|util|libutil)\.h"
    r"|(?-i:mach|mach-o|machine|sys|android|avr|OpenGL|GLUT|Core[A-Z]\w+|Cocoa|CommonCrypto|Security|Foundation|IOKit|emscripten)/.*"
)
_UNKNOWN_HEADER = "no Debian package has {}: declare where it comes from, or add it to the project"
_GENERATED = re.compile(
    r"(?i)(.*/)?(.*(config|version|export|\.pb|\.tab|_generated|-protocol)\.h\w*|ui_.*|moc_.*|.*\.moc)"
)


@dataclass(frozen=True, slots=True)
class Built:
    """What a build adds to the files. Empty for a plain check."""

    compiled: frozenset[str] = frozenset()  # the project's files that the compiler read
    debian_headers: Mapping[str, str] = field(default_factory=dict)  # the package of each path outside the project
    brought_headers: Mapping[str, str | None] = field(default_factory=dict)  # made or downloaded, with the claim
    used: frozenset[str] = frozenset()  # Debian packages whose symbols were linked, or that the run opened
    overlinked: frozenset[str] = frozenset()  # in DT_NEEDED although no symbol of theirs is used


def reading_of(project: Project, declared: Declared, built: Built | None = None) -> Reading:
    built = built or Built()
    sources = sources_of(project, declared)
    providers = Providers(declared)
    resolver = _Resolver(declared, sources, providers, built)
    shipped = sources.shipped(declared.build.sources, built.compiled)
    imports = [resolver.site(file, include, shipped) for file, found in sources.includes.items() for include in found]

    mentions = [*resolver.mentions, *_mentions(project, sources, providers, built)]
    remark = "linked, so it is loaded at every start, yet nothing includes or calls it"
    texts = declared.build.texts
    listings = {claim.location.path for claim in declared.claims} - texts.keys()
    texts = texts | {path: text_or_nothing(project.tree.root, path) for path in sorted(listings)}
    return Reading(
        project,
        declared.claims,
        tuple(imports),
        in_order(mentions),
        providers.packages(resolver.undeclared),
        tuple(_unread(project, declared, sources)),
        (*sources.ignores, *(ignore for path in texts for ignore in inline_ignores(path, texts[path], normalise))),
        {name: remark for package in sorted(built.overlinked) for name in providers.claims_of(package)},
        claims_complete=declared.build.complete,
        hints={
            **{site.package: _UNKNOWN_HEADER.format(site.module) for site in imports if site.package and site.guessed},
            **{name: hint_for(project, declared, name, package) for name, package in resolver.undeclared.items()},
        },
    )


def sources_of(project: Project, declared: Declared) -> Sources:
    """Scanned once, however often a run reads the project again."""
    key = ("cpp", project.path, frozenset(declared.build.defines))
    return project.tree.remembered(key, lambda: Sources(project, declared.build.defines))


def hint_for(project: Project, declared: Declared, name: str, package: str) -> str:
    """How to declare a Debian package in this project's own terms."""
    if declared.manager:
        listing = project.manifests[-1]
        return f"add {name if name != package else f'the {MANAGERS[declared.manager]} port of {name}'} to {listing}"
    manifest, known = project.manifests[0], development.lookup(package)
    if declared.tool == "cmake" and (declaration := declaration_of(package)):
        link = f"link {declaration.link}" if declaration.link else ""
        steps = [f"add {declaration.commands[-1]}" if declaration.commands else "", link]
        return f"{' and '.join(filter(None, steps))} in {manifest}"
    if declared.tool == "make" and known and known.pkg_config_name:
        return f"add `pkg-config --cflags --libs {known.pkg_config_name}` to the flags in {manifest}"
    if declared.tool == "make" and known and known.link_name:
        return f"add -l{known.link_name} to the flags in {manifest}"
    return f"add {package} to {paths.join(project.path, 'apt.txt')}"


class _Resolver:
    def __init__(self, declared: Declared, sources: Sources, providers: Providers, built: Built) -> None:
        self._sources, self._providers, self._compiled = sources, providers, built.compiled
        self._name = squeezed(declared.build.name)
        self._words = set(re.findall(r"[\w+.-]+", " ".join(declared.build.texts.values())))
        self._asked: dict[tuple[str, bool, bool], tuple[Origin, list[str], bool]] = {}
        self._seen: dict[str, list[tuple[str, str | None, bool]]] = {}
        for headers, in_debian in ((built.brought_headers, False), (built.debian_headers, True)):
            for path, owner in sorted(headers.items(), key=lambda item: (len(item[0]), item[0])):
                self._seen.setdefault(paths.name_of(path), []).append((path, owner, in_debian))
        self.mentions: list[Mention] = []
        self.undeclared: dict[str, str] = {}

    def site(self, file: str, include: Include, shipped: Mapping[str, bool]) -> Import:
        location, own = Location(file, include.line), self._sources.own_files(file, include)
        if own and (include.quoted or self._compiled.intersection(own)):
            return Import(include.header, location, "local", shipped=file in shipped)
        if (key := (include.header, include.quoted, bool(own))) not in self._asked:
            self._asked[key] = self._resolve(*key)
        origin, names, guessed = self._asked[key]
        self.mentions += [Mention(name, "compile", location) for name in names[origin != "local" :]]
        # A file that no default build reads, such as a library's optional adapter, needs nothing until it is used.
        is_read = shipped.get(file, self._sources.is_aside(file) and not self._sources.is_vendored(file))
        is_noise = guessed and file not in shipped
        guard: Guard = "none" if include.reached and is_read and not is_noise else "fallback"
        package = names[0] if origin in ("declared", "missing") else None
        return Import(include.header, location, origin, package, guard, file in shipped, guessed)

    def _resolve(self, header: str, quoted: bool, is_own: bool) -> tuple[Origin, list[str], bool]:
        """The origin, the claims or package that it may come from, and whether the name is a guess."""
        providers = self._providers
        seen = next((found for found in self._seen.get(paths.name_of(header), ()) if _is_at(found[0], header)), None)
        if seen and not seen[2]:
            return ("declared", [seen[1]], False) if seen[1] else ("local", [], False)
        owner = seen[1] if seen else providers.owner(header, quoted)
        if owner == development.TOOLCHAIN:
            return "stdlib", [], False
        claims = providers.claims_of(owner) if owner else []
        alike = providers.named_like(header)
        if is_own and not seen:
            return "local", claims, False  # a bundled copy, which the declared library may stand in for
        if claims or (alike and not seen):
            return "declared", sorted(claims, key=lambda name: name not in alike) or alike, False
        if not seen and "/" in header and squeezed(header.partition("/")[0]) == self._name:
            return "local", [], False  # generated, even if Debian packages this very project
        is_made = paths.name_of(header) in self._words or _GENERATED.fullmatch(header)
        if owner and (seen or not (quoted and is_made and "/" not in header)):
            self.undeclared[name := providers.name_of(owner)] = owner
            return "missing", [name], False
        if OTHER_PLATFORM.fullmatch(header):
            return "stdlib", [], False
        return ("local", [], False) if quoted or is_made else ("missing", [guessed_name(header)], True)


def _is_at(path: str, header: str) -> bool:
    return path.endswith(f"/{header}")


def _mentions(project: Project, sources: Sources, providers: Providers, built: Built) -> Iterator[Mention]:
    manifest = Location(project.manifests[0])
    for package in built.used:
        yield from (Mention(name, "compile", manifest) for name in providers.claims_of(package))
    yield from (Mention(name, "compile", manifest) for name in built.brought_headers.values() if name)
    # The code that uses the library is generated from these.
    for schema in [file for file in project.files if file.endswith(".proto")][:1]:
        names = (name for package in ("libprotobuf-dev", "libgrpc++-dev") for name in providers.claims_of(package))
        yield from (Mention(name, "compile", Location(schema)) for name in names)
    for library, location in sources.library_strings.items():
        for package in development.with_library(library[3:-3]):
            yield from (Mention(name, "string", location) for name in providers.claims_of(package))


def _unread(project: Project, declared: Declared, sources: Sources) -> Iterator[Finding]:
    for file, reason in sources.faults.items():
        yield unreadable_source(file, reason, shipped=not sources.is_aside(file), lacking="includes")
    if not declared.build.complete:
        message = "the build files loop or nest too deeply to be read to the end"
        yield Finding(UNKNOWN_CLAIMS, "warning", message, None, (Location(project.manifests[0]),), blind=True)
