"""Sorts an #include into the standard library, local code, a declared package or a missing one."""

import re
from collections.abc import Mapping

from depgap.static import paths
from depgap.static.cpp.built import NativeBuildFacts
from depgap.static.cpp.declared import CppDeclarations, squeezed
from depgap.static.cpp.includes import Include
from depgap.static.cpp.providers import OUTSIDE_DEBIAN, Providers, guessed_name
from depgap.static.cpp.sources import CppSources
from depgap.static.debian import development
from depgap.static.knowledge.tables import Patterns
from depgap.static.memo import per_instance
from depgap.static.model.records import Guard, Import, Location, Mention, Origin

OTHER_PLATFORM = Patterns("cpp/packages", "other-platforms")
_CONFIGURED = re.compile(r"(?i)(.*/)?(.*(config|version|export)\.h\w*|ui_.*|moc_.*|.*\.moc)")
_GENERATED = re.compile(rf"{_CONFIGURED.pattern}|.*(\.pb|\.tab|_generated|-protocol)\.h\w*")


class HeaderResolver:
    def __init__(
        self, declared: CppDeclarations, sources: CppSources, providers: Providers, built: NativeBuildFacts
    ) -> None:
        self._sources, self._providers, self._compiled = sources, providers, built.compiled
        self._name = squeezed(declared.build.name)
        self._words = set(re.findall(r"[\w+.-]+", " ".join(declared.build.texts.values())))
        self._opened: dict[str, list[tuple[str, str | None, bool]]] = {}  # by file name: path, owner, from Debian
        for headers, in_debian in ((built.brought_headers, False), (built.debian_headers, True)):
            for path, owner in sorted(headers.items(), key=lambda item: (len(item[0]), item[0])):
                self._opened.setdefault(paths.name_of(path), []).append((path, owner, in_debian))
        self.mentions: list[Mention] = []
        self.undeclared: dict[str, str] = {}
        self.unseen: list[Import] = []  # of headers that neither the project nor a known library has

    def site(self, file: str, include: Include, shipped: Mapping[str, bool]) -> Import:
        location, own = Location(file, include.line), self._sources.own_files(file, include)
        if own and (include.quoted or self._compiled.intersection(own)):
            return Import(include.header, location, "local", shipped=file in shipped)
        origin, names, guessed = self._resolve(include.header, include.quoted, bool(own))
        self.mentions += [Mention(name, "compile", location) for name in names[origin != "local" :]]
        # A file that no default build reads, such as a library's optional adapter, needs nothing until it is used.
        is_read = shipped.get(file, self._sources.is_non_production(file) and not self._sources.is_vendored(file))
        is_noise = guessed and file not in shipped
        guard: Guard = "none" if include.reached and is_read and not is_noise else "fallback"
        package = names[0] if origin in ("declared", "missing") else None
        site = Import(include.header, location, origin, package, guard, file in shipped, guessed)
        is_absent = guessed or (origin == "local" and not own and not _CONFIGURED.fullmatch(include.header))
        if is_absent and site.shipped and include.reached:
            self.unseen.append(site)
        return site

    def _is_own_folder(self, header: str) -> bool:
        folder = header.partition("/")[0]
        is_made = paths.name_of(header) in self._words
        return squeezed(folder) == self._name or (
            is_made and any(f"/{folder}/" in f"/{one}" for one in self._sources.includes)
        )

    @per_instance
    def _resolve(self, header: str, quoted: bool, is_own: bool) -> tuple[Origin, list[str], bool]:
        """The origin, the claims or package that it may come from, and whether the name is a guess."""
        providers = self._providers
        namesakes = self._opened.get(paths.name_of(header), ())
        opened = next((found for found in namesakes if found[0].endswith(f"/{header}")), None)
        if opened and not opened[2]:
            return ("declared", [opened[1]], False) if opened[1] else ("local", [], False)
        owner = opened[1] if opened else providers.owner(header, quoted)
        if owner == development.TOOLCHAIN:
            return "stdlib", [], False
        claims = providers.claims_of(owner) if owner else []
        alike = providers.named_like(header)
        if is_own and not opened:
            return "local", claims, False  # a bundled copy, which the declared library may stand in for
        if claims or (alike and not opened):
            return "declared", sorted(claims, key=lambda name: name not in alike) or alike, False
        if not opened and "/" in header and self._is_own_folder(header):
            return "local", [], False  # generated, even if Debian packages this very project
        is_made = paths.name_of(header) in self._words or _GENERATED.fullmatch(header)
        if owner and (opened or not (quoted and is_made and "/" not in header)):
            self.undeclared[name := providers.name_of(owner)] = owner
            return "missing", [name], False
        if OTHER_PLATFORM.search(header):
            return "stdlib", [], False
        name = guessed_name(header)
        return ("local", [], False) if is_made or (quoted and name not in OUTSIDE_DEBIAN) else ("missing", [name], True)
