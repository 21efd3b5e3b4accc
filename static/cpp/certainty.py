"""What `check` cannot be sure of: that a header's library is lacking, or that a declared one is needless."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property

from depgap.static import paths
from depgap.static.cpp import debian_names
from depgap.static.cpp.declared import MANAGERS, TEST_FRAMEWORKS, CppDeclarations, Dependency
from depgap.static.cpp.descriptor import DESCRIPTOR, HEADERS
from depgap.static.cpp.providers import OFTEN_BROUGHT, OUTSIDE_DEBIAN, PORTS_BRING, installed_with
from depgap.static.cpp.resolve import OTHER_PLATFORM
from depgap.static.cpp.sources import CppSources
from depgap.static.debian import development
from depgap.static.graph import reachable
from depgap.static.knowledge.tables import Names
from depgap.static.model.project import Project
from depgap.static.model.records import Import
from depgap.static.text import text_or_nothing

_OFTEN_BUNDLED = Names("cpp/packages", "often-bundled")
_SELF_CONTAINED = Names("cpp/packages", "self-contained")
# Comments, source files, and the variables and targets that only refer to a declaration.
_DECLARES_NOTHING = re.compile(r"#.*|[\w/.-]{1,200}\.(?:c|cc|cpp|cxx|o)\b|\$[({]\w+[)}]|\b[\w-]{1,80}::[\w-]+")
# Conditions, switches and macros, which put nothing on the include path.
_TESTS_OR_SWITCHES = re.compile(
    r"(?i:\b(?:(?:else|end)?if|else|\w*compile_definitions) ?\([^()]{0,500}\)|\bset ?\(\w+ +(?:ON|OFF|TRUE|FALSE)\))"
    r"|(?<![\w-])-D[A-Z\d_]+(?![\w=:])"
)
_SAYS_OR_NAMES = re.compile(r"(?i)\b(?:message|option|project) ?\([^()]{0,500}\)|\becho [^\n`$>|;&]*")
_PROGRAM = re.compile(r"(?i)\badd_executable ?\(\s*([\w-]+)")
_SUB_MAKE = re.compile(r"(?i)\bmake\b[^\n]{0,200}? -f ?([\w./-]+)")
_COMMAND = re.compile(r"\b(([A-Za-z\d]{3,})_\w+) ?\(")
_BUILDS_MORE = re.compile(r"\b(?:git clone|wget|curl -|pip3? install|vcpkg|conan|cargo|npm|gem)\b")
_LINKS_STATICALLY = re.compile(r"-static(?![\w-])|-Bstatic|\blib[\w+-]+\.a\b")


class CppCertainty:
    def __init__(self, project: Project, declared: CppDeclarations, sources: CppSources) -> None:
        self._project, self._declared, self._build, self._sources = project, declared, declared.build, sources
        self._for_runtime = [one for one in declared.dependencies if one.claim.scope in ("runtime", "extra")]
        self._names = {one.claim.name for one in self._for_runtime}
        self._ports = {one.claim.name for one in self._for_runtime if one.want.kind in MANAGERS}

    def with_doubt(self, site: Import, undeclared: Mapping[str, str]) -> Import:
        """`undeclared` gives the Debian package of each undeclared name."""
        if not site.package or not site.shipped or site.guard == "fallback" or site.package in self._names:
            return site
        return replace(site, doubt=next(self._of_missing(site, undeclared.get(site.package)), ""))

    def _of_missing(self, site: Import, package: str | None) -> Iterator[str]:
        file = site.location.path
        if site.package in TEST_FRAMEWORKS:
            yield "a file that includes a test framework is likely a test"
        if self._sources.is_vendored(file):
            yield "the file belongs to a bundled library, which has a build of its own"
        if self._declared.tool and file not in self._compiled:
            yield "no build file is seen to compile this file"
        yield from self._build.gaps
        yield from self._other_builds
        known = development.lookup(package) if package else None
        is_easily_bundled = not (known and known.link_name) or package in _OFTEN_BUNDLED
        is_well_known = site.guessed and (site.package in OUTSIDE_DEBIAN or site.package in _SELF_CONTAINED)
        for one in self._unknown:
            if one.claim.name in OUTSIDE_DEBIAN and (package or is_well_known):
                may_bring = (package or site.package) in _all_that_comes_with(one.claim.name)
            else:
                may_bring = is_easily_bundled or self._sources.is_vendored(f"{one.claim.name}/")
            if may_bring:
                yield f"it may come with {one.claim.name}"
        if package is None:
            if site.module.isidentifier():
                yield "it is named like a standard header, which another compiler may have"
            if is_well_known:
                yield from self._named_by_the_build(site.module, "")
            elif site.guessed and (self._build.searches_outside or self._may_add_headers):
                yield "it may lie in a folder that the build adds to the include path"
        elif package in self._brought_by_ports:
            yield "a declared library brings it"
        elif package in self._installed:
            if package not in development.with_header(site.module):
                yield "that library's own flags put it on the include path"
        else:
            yield from self._named_by_the_build(site.module, package)

    def of_unused(self, imports: Sequence[Import], unseen: Sequence[Import]) -> Iterator[tuple[str, str]]:
        """Each claim that may be needed although nothing includes its headers, with the reason."""
        included = {site.package for site in imports}
        certain = {one.claim.name for one in self._for_runtime if one.want.certain and one.want.reach.active}
        for one in self._for_runtime:
            if one.claim.scope == "runtime" and one.claim.name not in certain:
                yield one.claim.name, "the build asks for it under a condition that only a build can decide"
            elif reason := next(self._may_need(one, included), None):
                yield one.claim.name, reason
            elif unseen:
                yield one.claim.name, f"{unseen[0].module}, included at {unseen[0].location}, may be its own or use it"

    def _may_need(self, dependency: Dependency, included: Set[str | None]) -> Iterator[str]:
        want, package = dependency.want, next(iter(dependency.debian), "")
        for other in self._unknown:
            # A port brings what it requires, but its headers may use a common library if that is there.
            is_port = other.claim.name in self._ports
            may_use = not is_port or (package in OFTEN_BROUGHT and other.claim.name in included)
            if may_use and other.claim.name != dependency.claim.name:
                yield f"{other.claim.name} may need it, and its code was not read"
        yield from (f"code that was not read may use it: {gap}" for gap in self._build.gaps)
        if want.components and not any(package in offer for offer in debian_names.offers(want)):
            yield f"a component of {want.name}, which may load it as a plug-in"
        if want.kind == "library" and _LINKS_STATICALLY.search(self._text):
            yield "the build links a library statically, and that may need it"
        if want.kind == "debian" and _BUILDS_MORE.search(text_or_nothing(self._project.tree.root, want.location.path)):
            yield f"{want.location.path} also gets other software, whose build may need it"
        if dependency.claim.name not in included:
            yield from self._signs_of_use(dependency, package)

    def _signs_of_use(self, dependency: Dependency, package: str) -> Iterator[str]:
        """A library is also used through a bundled copy of its header, another header, or its CMake commands."""
        words = _words_for(dependency.claim.name if dependency.want.kind in MANAGERS else "", package)
        for file in self._sources.includes if words else ():
            parts = re.split(r"[/.]", paths.relative(file, self._project.path).lower())
            if file.endswith(HEADERS) and not words.isdisjoint(part.removeprefix("lib") for part in parts):
                yield f"{file} may be a copy of its header"
            text = text_or_nothing(self._project.tree.root, file).lower()
            for word in sorted(words):
                if f"{word}::" in text and re.search(rf'(?m)^[^/*"\n]*\b{word}::', text):
                    yield f"{file} uses the namespace {word}"
        for command, prefix in _COMMAND.findall(self._text) if dependency.want.kind == "find_package" else ():
            if dependency.want.name.lower().startswith(prefix.lower()):
                yield f"the build calls {command}, which may be its own"

    @cached_property
    def _compiled(self) -> Set[str]:
        return self._sources.read_for(file for file, active in self._build.sources.items() if active)

    @cached_property
    def _other_builds(self) -> list[str]:
        """Signs that the project is not built as it was read."""
        found = []
        if not self._declared.tool:
            unread = (file for file in self._project.files if file.endswith(DESCRIPTOR.other_builds))
            found += [f"{file} is not read, and may declare it" for file in unread][:1]
        if paths.holds(self._project.tree.files, paths.join(self._project.path, "package.xml")):
            found.append("package.xml is not read, and may declare it")
        for file in self._compiled if self._declared.tool else self._sources.includes:
            for include in self._sources.includes.get(file, ()):
                is_foreign = include.reached and OTHER_PLATFORM.search(include.header)
                if is_foreign and not (
                    development.with_header(include.header) or self._sources.own_files(file, include)
                ):
                    return [*found, f"{file} includes {include.header}, so it is built for another platform"]
        return found

    @cached_property
    def _unknown(self) -> list[Dependency]:
        """Those of which neither the headers nor the requirements are known."""
        taken = (one for one in self._for_runtime if one.want.reach.active or one.want.kind == "submodule")
        return [one for one in taken if not one.debian and one.claim.name.lower() not in _SELF_CONTAINED]

    @cached_property
    def _may_add_headers(self) -> bool:
        """A system library's headers are all known. Those of a port, a download or a toolkit's tools are not."""
        return any(not one.debian or one.want.components or one.claim.name in self._ports for one in self._for_runtime)

    @cached_property
    def _installed(self) -> Set[str]:
        return reachable((package for one in self._for_runtime for package in one.debian), installed_with).keys()

    @cached_property
    def _brought_by_ports(self) -> Set[str]:
        ported = (package for one in self._for_runtime if one.want.kind in MANAGERS for package in one.debian)
        return reachable(ported, lambda package: PORTS_BRING.get(package, ())).keys() - self._installed

    @cached_property
    def _text(self) -> str:
        """The build files, without their messages and the names of the project's own programs."""
        text = "\n".join(self._build.texts.values())
        # A file that `make -f` runs is not evaluated, so its text is searched too.
        handed_on = (paths.join(self._project.path, name) for name in sorted(set(_SUB_MAKE.findall(text))))
        tree = self._project.tree
        text += "".join(f"\n{text_or_nothing(tree.root, file)}" for file in handed_on if paths.holds(tree.files, file))
        programs = set(_PROGRAM.findall(text))
        text = _SAYS_OR_NAMES.sub(" ", _DECLARES_NOTHING.sub(" ", text))
        return re.sub(r"[\w-]+", lambda word: " " if word[0] in programs else word[0], text)

    @cached_property
    def _declaring_text(self) -> str:
        return _TESTS_OR_SWITCHES.sub(" ", self._text)

    def _named_by_the_build(self, header: str, package: str) -> Iterator[str]:
        """As `mpicc` names MPI, or `-I/usr/include/eigen3` Eigen."""
        known, text = development.lookup(package) if package else None, self._declaring_text
        named = [f"lib{known.link_name}.a"] if known and f"lib{known.link_name}.a" in text else []
        for word in sorted(_words_for(header, package)):
            if word not in self._build.name.lower() and re.search(rf"(?i)(?<![a-z])(?:lib|-l)?{word}", text):
                named.append(word)
        yield from (f"the build files name {word}, and may declare it in a way that is not read" for word in named)


def _all_that_comes_with(name: str) -> Set[str]:
    return reachable(
        [name], lambda one: (*OUTSIDE_DEBIAN.get(one, ()), *PORTS_BRING.get(one, ()), *installed_with(one))
    ).keys()


def _words_for(name: str, package: str) -> set[str]:
    """The first word of each name that a library goes by, where that is long enough to tell."""
    known = development.lookup(package) if package else None
    names = (name, *((known.link_name, known.pkg_config_name, known.cmake_name) if known else ()))
    words = (re.split(r"[^a-z\d]", one.lower().removeprefix("lib"))[0] for one in names)
    return {word for word in words if len(word) > 2}
