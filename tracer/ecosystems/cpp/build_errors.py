"""From a failed build's output to what it lacked, and to whose fault that is."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from depgap.static import paths
from depgap.static.cpp import debian_names
from depgap.static.cpp.declared import MANAGERS, CppDeclarations
from depgap.static.cpp.dependencies import BuildDependency, Kind, Reach
from depgap.static.cpp.providers import Providers, guessed_name
from depgap.static.cpp.resolve import OTHER_PLATFORM
from depgap.static.debian import contents, development
from depgap.static.debian.cmake_names import found_as
from depgap.static.model.findings import BUILD_FAILED, Finding
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.tracer.ecosystems import install_failures, system
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import MissingPackage, Need, Verdict, undecided

_NO_HEADER = re.compile(r"fatal error: '?([^\s:']+)'?(?:: No such file or directory| file not found)")
_PLACE = re.compile(r"^(?:CMake Error at )?([^\s:][^:]*):(\d+)[: ]")
_NOT_FOUND: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("find_package", re.compile(r'Could NOT find ([\w+.-]*\w)|configuration file provided by "([\w+.-]+)"')),
    ("pkg-config", re.compile(r"Package '?([\w+.-]+)'?(?:, required by '[^']*',| was)? not found")),
    ("pkg-config", re.compile(r"required packages were not found: - ([\w+.-]+)")),
    ("library", re.compile(r"cannot find -l([\w+.-]+)|using the following names: ([\w+.-]+)")),
)
_NO_TARGET = re.compile(r"links to:? (?:target )?\"?([\w-]+::[\w:+-]+)\"? but the target was not found")
_UNLINKED = re.compile(r"/lib([\w+-]+)\.so[\d.]*: error adding symbols: DSO missing")
_NO_PROGRAM = re.compile(r"g?make(?:\[\d+\])?: ([\w.+-]+): (?:No such file or directory|Command not found)")
_COMPILER_NAME = re.compile(r"clang(\+\+)?(-\d+)?|(gcc|g\+\+)-\d+")
_FAILED_DOWNLOAD = re.compile(r"(?i)failed to clone|unable to access 'http|download(ing)?\b.{0,200}failed")
_TOO_OLD = re.compile(
    r"CMake [\d.]+ or higher is required|[Ff]ound unsuitable version|compatible with requested version"
    r"|matches requested version|but version of \S+ is|has version '[^']*', required version|CMAKE_CUDA_COMPILER|nvcc"
)
_ERROR = re.compile(r"\berror\b:|undefined reference|multiple definition|\*\*\* |^CMake Error")
# Errors in the project's own files that no version of a library explains: syntax, and the standard library.
_WHATEVER_THE_VERSION = re.compile(
    r"error: (expected |stray |missing terminating|unterminated)|(in namespace|is not a member of) 'std(::[\w:]+)?'"
    r"|note: '[\w:]+' is defined in header '<|Cannot find source file|Parse error"
)


@dataclass(frozen=True, slots=True)
class BuildFailure:
    lines: Sequence[str]
    project: Project
    declared: CppDeclarations
    installed: Collection[str]  # the Debian packages in the build's image
    configured: bool = True

    def undetected_want(self) -> BuildDependency | None:
        """Something that the build asks for and Debian has, which reading its files did not show."""
        for want in self._not_found():
            offer = next(iter(debian_names.offers(want)), ())
            if {*offer, *debian_names.component_packages(want)} - {development.TOOLCHAIN, *self.installed}:
                return want
        for program in filter(_COMPILER_NAME.fullmatch, self._absent_programs()):
            if (package := contents.package_of_program(program)) and package not in self.installed:
                return BuildDependency("debian", package, Location(self.project.manifests[0]), Reach(scope="build"))
        return None

    def verdict(self) -> Verdict:
        messages = list(self._messages())
        if line := output_patterns.first(_FAILED_DOWNLOAD, self.lines):
            why = output_patterns.first(output_patterns.NETWORK, self.lines) or line
            return undecided("incomplete", f"the build could not download what it asks for: {why}")
        if verdict := install_failures.infrastructure_error(self.lines[-40:], {}):
            return verdict
        for line in self.lines:
            if header := _NO_HEADER.search(line):
                return self._absent_header(header[1], line)
        if programs := self._absent_programs():
            if _COMPILER_NAME.fullmatch(programs[0]) or programs[0] in (*MANAGERS, "nvcc", "sudo"):
                return undecided("incomplete", f"the build wants {programs[0]}, which rooms do not have")
            finding = system.finding_for(Need("program", programs[0], "output", Location(self.project.manifests[0])))
            return Verdict("missing-system", finding.message, findings=(finding,))
        if absent := self._unlinked(messages):
            return _missing_dependency(replace(absent, module=absent.package), absent.module)
        if line := output_patterns.first(_TOO_OLD, messages):
            return undecided("incomplete", f"the room's Debian does not have the version that it asks for: {line}")
        for want in self._not_found():
            if not debian_names.offers(want):
                hint = "if the name is right, list the Debian package that has it in apt.txt"
                return undecided("incomplete", f"the build asks for {want.name}, which Debian does not have", hint)
        return self._failed(next(iter(messages), self.lines[-1] if self.lines else "it printed nothing"))

    def _messages(self) -> Iterator[str]:
        """Each error in one line. CMake's go on over the indented lines that follow."""
        for index, line in enumerate(self.lines):
            if line.startswith("CMake Error"):
                following = self.lines[index + 1 : index + 15]
                end = next((n for n, text in enumerate(following) if not text.startswith(" ")), len(following))
                yield " ".join(" ".join((line, *following[:end])).split())
            elif _ERROR.search(line) or "cannot find -l" in line or "DSO missing" in line:
                yield line.strip()

    def _not_found(self) -> Iterator[BuildDependency]:
        # When configuring, an optional look-up that fails is reported in the same words, but not as an error.
        for message in self.lines if self.configured else self._messages():
            for kind, pattern in _NOT_FOUND:
                if found := pattern.search(message):
                    location = self._place(message) or Location(self.project.manifests[0])
                    missing = re.search(r"\(missing: ([\w ]+)\)", message)
                    components = tuple(missing[1].split()) if missing else ()
                    yield BuildDependency(kind, found[found.lastindex or 1], location, components=components)

    def _absent_programs(self) -> list[str]:
        closing = self.lines[-8:]
        by_make = [found[1] for line in closing if (found := _NO_PROGRAM.match(line))]
        return by_make or (system.absent_programs(closing, ()) if "Error 127" in " ".join(closing) else [])

    def _absent_header(self, header: str, line: str) -> Verdict:
        providers, location = Providers(self.declared), self._place(line)
        if any(f"/{file}".endswith(f"/{header}") for file in self.project.files):
            return self._failed(line, f"{header} is in the project, but its folder is not on the include path")
        owner = providers.owner(header, quoted=False)
        if owner == development.TOOLCHAIN:
            return self._failed(line)
        if owner in self.installed:
            return self._failed(line, f"{owner} has {header}, but its folder is not on the include path")
        brought = {d.claim.name for d in self.declared.dependencies if not d.from_debian or not d.debian}
        optional = {claim.name for claim in self.declared.claims if claim.scope != "runtime" and not claim.source}
        names = {*providers.named_like(header), *(providers.claims_of(owner) if owner else ())}
        if suppliers := sorted(names & brought - optional):
            if any(d.want.kind == "fetch" and d.claim.name in suppliers for d in self.declared.dependencies):
                return self._failed(line, f"link this target to {suppliers[0]}, which has {header}")
            return undecided("incomplete", f"{header} belongs to {suppliers[0]}, which the room could not get")
        if owner:
            return _missing_dependency(MissingPackage(providers.name_of(owner), header, location))
        if older := sorted(names & self._stood_in().keys()):
            return undecided("incomplete", f"Debian's {older[0]}, which stands in, has no {header}")
        if OTHER_PLATFORM.search(header):
            return undecided("incomplete", f"{header} belongs to another operating system, and rooms are Linux")
        if any(f"<{header}>" in text for text in self.lines):
            return _missing_dependency(MissingPackage(guessed_name(header), header, location, guessed=True))
        return self._failed(line)

    def _unlinked(self, messages: Sequence[str]) -> MissingPackage | None:
        """A library that the build uses and never looks for."""
        providers = Providers(self.declared)
        for message in messages:
            if found := _NO_TARGET.search(message):
                want = BuildDependency("find_package", found_as(found[1]), Location(""))
            elif found := _UNLINKED.search(message):
                want = BuildDependency("library", found[1], Location(""))
            else:
                continue
            for package, *_ in debian_names.offers(want)[:1]:
                if package != development.TOOLCHAIN and not providers.claims_of(package):
                    return MissingPackage(providers.name_of(package), found[1], self._place(message))
        return None

    def _failed(self, message: str, hint: str = "") -> Verdict:
        location = self._place(message)
        cause = re.sub(r"^CMake Error at \S+ \(\w+\): |^\S+:\d+:(\d+:)? ", "", message) if location else message
        cause = cause.replace(f"{COPY}/", "").partition(" Tried extensions")[0][:240]
        if "undefined reference" in message:
            hint = "link the library that defines it (-lm for <math.h>), or add the file that does to the build"
        dependencies = self.declared.dependencies
        if absent := [d.claim.name for d in dependencies if d.want.kind == "submodule"]:
            remedy = "git submodule update --init --recursive"
            return undecided("incomplete", f"the submodule {absent[0]} is not checked out, and the build fails", remedy)
        if (stood_in := self._stood_in()) and not self._is_own_fault(message):
            manager = next(iter(stood_in.values()))
            return undecided("incomplete", f"it does not build with Debian's packages in place of {manager}'s: {cause}")
        finding = Finding(BUILD_FAILED, "error", cause, None, (location,) if location else (), hint)
        return Verdict("build-failed", cause, findings=(finding,))

    def _stood_in(self) -> dict[str, str]:
        """Conan or vcpkg, by each of its claims that Debian meets."""
        managed = (one for one in self.declared.dependencies if one.want.kind in MANAGERS and one.debian)
        return {one.claim.name: MANAGERS[one.want.kind] for one in managed}

    def _is_own_fault(self, message: str) -> bool:
        """The compiler's advice on an error follows its quotation of the source."""
        start = next((index for index, line in enumerate(self.lines) if line.strip() == message), len(self.lines))
        advice = takewhile(lambda line: not _ERROR.search(line), self.lines[start + 1 : start + 8])
        return bool(self._place(message)) and any(map(_WHATEVER_THE_VERSION.search, (message, *advice)))

    def _place(self, message: str) -> Location | None:
        if not (place := _PLACE.match(message)) or len(place[2]) > 9:
            return None
        path = posixpath.normpath(posixpath.join(COPY, self.project.path, place[1])).removeprefix(f"{COPY}/")
        if not paths.holds(self.project.tree.files, path):
            # A recursive make prints paths from its own folder.
            path = next((file for file in self.project.files if file.endswith(f"/{place[1]}")), "")
        return Location(path, int(place[2])) if path else None


def _missing_dependency(absent: MissingPackage, what: str = "") -> Verdict:
    return Verdict(
        "missing-dependency",
        f"the build needs {what or absent.module}, and nothing declares {absent.package}",
        (absent,),
    )
