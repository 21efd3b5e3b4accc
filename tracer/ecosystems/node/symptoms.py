"""What a Node run's errors and failed imports say about how it ended."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from depgap.static.knowledge.tables import Patterns
from depgap.static.model.project import Analysis
from depgap.static.model.records import Location
from depgap.static.node.layout import layout_of
from depgap.static.node.sources import node_sources
from depgap.static.node.specifiers import is_built_in, package_of
from depgap.static.node.well_known import is_well_known
from depgap.tracer.ecosystems.node.owners import NodeOwners
from depgap.tracer.ecosystems.plugin import Symptoms
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.hook_log import HookLog
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import PROJECT, Crash, MissingPackage, Need

_FRAME = re.compile(r"\s+at (?:.*\()?(?:async )?(?:file://)?([^()]+?):(\d+):\d+\)?(?: \{)?$|\s+at .*")
_SOURCE_LINE = re.compile(r"(?:file://)?(/\S+):(\d+)$")
_HEADLINE = re.compile(r"(?:.*?[\s:])??((?:[A-Z]\w*)?(?:Error|Exception)|^error(?=: ))(?: \[\w+\])?(?::|$)")
_NOT_FOUND = re.compile(
    r"""(?:Cannot find (?:module|package|type definition file for)|Can't resolve|[Cc]ould not resolve"""
    r"""|[Ff]ailed to resolve import|Preprocessor dependency):? ['"]([^'"\n]+)['"]"""
    r"""(?: (?:imported )?from ['"]?(/[^\s'"]+))?"""
)
_ALWAYS_A_FAULT = re.compile(
    r"^(SyntaxError(?!.*JSON)|ReferenceError)|is not a (function|constructor)|Cannot find module|ERR_(REQUIRE_ESM"
    r"|MODULE_NOT_FOUND|PACKAGE_PATH_NOT_EXPORTED|UNKNOWN_FILE_EXTENSION|UNSUPPORTED_DIR_IMPORT)|Missing parameter name"
)
_ABOUT_AN_ABSENT_VALUE = re.compile(r"(?i)undefined|\brequire[sd]\b|missing|must (be|have)|provided|empty|invalid")
_REFUSED_OPTION = re.compile(r"(?i)(unknown|bad) option:? \W?--?(?!help)\w")
_NO_BROWSER = Patterns("node/downloads", "no-browser")


@dataclass(frozen=True, slots=True)
class Thrown:
    kind: str
    headline: str
    lines: tuple[str, ...]
    frames: tuple[tuple[str, int], ...]  # innermost first


def last_crash(lines: Sequence[str]) -> Thrown | None:
    """The last error that was printed with its stack. One that is nested in it, as a cause is, stays part of it."""
    frames = [index for index, line in enumerate(lines) if _FRAME.match(line)]
    heads = (i for i in range(frames[-1] if frames else -1, -1, -1) if not lines[i].startswith((" ", "\t")))
    for index in heads:
        if head := _HEADLINE.match(lines[index]):
            above = [match for line in lines[max(index - 4, 0) : index] if (match := _SOURCE_LINE.match(line))]
            below = [match for line in lines[index:] if (match := _FRAME.match(line)) and match[1]]
            said = [
                line for line in lines[index:] if not _FRAME.match(line) and not line.startswith(("Node.js v", "Bun v"))
            ]
            places = tuple((match[1], int(match[2][:9])) for match in (*above, *below))
            return Thrown(head[1], lines[index][head.start(1) :], tuple(said[:40]), places)
    return None


class Examiner:
    def __init__(self, analysis: Analysis, owners: NodeOwners) -> None:
        self._analysis, self._owners = analysis, owners
        self._sites = {(site.package, site.location.path): site for site in reversed(analysis.imports)}
        self._plain = {(s.package, s.location.path): s for s in reversed(analysis.imports) if s.guard == "none"}

    def examine(self, launch: Launch) -> Symptoms:
        lines, failed, hook = launch.lines, launch.failed, launch.hook
        thrown = last_crash(lines) if launch.result.ending == "exited" else None
        said = [line for line in lines if not _FRAME.match(line)]
        words = (
            list(thrown.lines)
            if thrown and (failed or _ends_with(lines, thrown))
            else output_patterns.last_words(said, failed)
        )
        location = next(
            filter(None, (self._owners.locate(*frame) for frame in (thrown.frames if thrown else ()))), None
        )

        missing_packages = list(self._swallowed(hook))
        if failed or "hook" not in launch.tracers:
            missing_packages += self.named_by("\n".join(words), hook, location)
        if failed and thrown and not missing_packages:
            missing_packages += self._looked_up_in_vain(thrown, hook, location)
        symptoms = Symptoms(
            words, None, tuple({missing.package: missing for missing in reversed(missing_packages)}.values())
        )

        if failed and (
            line := output_patterns.first(_REFUSED_OPTION, lines[:5])
        ):  # usage follows, but no input would fix it
            return replace(symptoms, crash=Crash("", line, is_fault=True))
        if failed and not missing_packages and (skipped := self._skipped_by_the_installer(hook, "\n".join(said[-60:]))):
            return replace(symptoms, needs=(Need("unavailable", skipped),))
        if line := next(filter(_NO_BROWSER.search, words), "").strip():
            need = Need("unavailable", f"it needs a browser that it downloads: {line}", "output")
            return replace(symptoms, needs=(need,))
        if not thrown or not failed:
            return symptoms
        is_fault = bool(_ALWAYS_A_FAULT.search(thrown.headline))
        in_dependency = any("/node_modules/" in line for line in lines[-30:])
        needs = (Need("arguments", "", "crash", location),) if self._wants_arguments(thrown, location) else ()
        return replace(
            symptoms, crash=Crash(thrown.kind, thrown.headline, location, is_fault, in_dependency), needs=needs
        )

    def named_by(self, text: str, hook: HookLog, location: Location | None) -> Iterator[MissingPackage]:
        """The absent packages that an error points to."""
        for match in _NOT_FOUND.finditer(text):
            asker = match[2] or next((miss.asker for miss in reversed(hook.failures) if miss.module == match[1]), "")
            if missing := self._missing(match[1], asker, location):
                yield missing
        # A library that loads a driver says so in its own words.
        complaints = "\n".join(line for line in text.split("\n") if re.search(r"(?i)install|missing|requires", line))
        for miss in reversed(hook.failures) if complaints else ():
            name = package_of(miss.module)
            if name and _holds_name(name, complaints):
                yield from filter(None, [self._missing(miss.module, miss.asker, location)])
                return

    def _looked_up_in_vain(self, crash: Thrown, hook: HookLog, location: Location | None) -> Iterator[MissingPackage]:
        """A package that a library could not find, and quotes in the error that it threw."""
        quoted = set(re.findall(r"""(?<=['"`])[\w@][\w@/.-]*(?=['"`])""", crash.headline))
        thrower = crash.frames[0][0] if crash.frames else ""
        if self._owners.of(thrower) not in (None, PROJECT):
            for request in sorted(quoted.intersection(hook.misses)):
                if (name := package_of(request)) and self._is_package(name) and not self._owners.has(name):
                    yield from filter(None, [self._missing(request, thrower, location)])

    def _swallowed(self, hook: HookLog) -> Iterator[MissingPackage]:
        """The project's imports that failed with no fallback of their own, whoever caught the error later."""
        optional = {c.name for c in self._analysis.claims if c.scope == "extra" or c.group == "optionalDependencies"}
        for miss in hook.failures:
            place, name = self._owners.locate(miss.asker, miss.line), package_of(miss.module)
            site = self._plain.get((name, place.path)) if place else None
            if site and site.shipped and site.in_source and name not in optional:
                yield from filter(None, [self._missing(miss.module, miss.asker, place)])

    def _missing(self, specifier: str, asker: str, location: Location | None) -> MissingPackage | None:
        name = package_of(specifier)
        if not name or is_built_in(specifier) or specifier.startswith((".", "/")):
            return None
        owner = self._owners.of(asker)
        can_find_it = owner in (None, PROJECT) or "/node_modules/" in asker
        if self._owners.has(name) and can_find_it:  # only a file in it is absent
            return None
        if self._was_skipped(name, owner):
            return None
        place = self._owners.locate(asker, 0)
        sites = [site for key, site in self._sites.items() if key[0] == name]
        if place and (name, place.path) in self._sites:
            sites = [self._plain.get((name, place.path)) or self._sites[name, place.path]]
        if owner not in (None, PROJECT) and not sites:
            return MissingPackage(name, specifier, location, wanted_by=owner)
        if sites:
            return MissingPackage(name, specifier, min(sites, key=lambda site: not site.shipped).location)
        # The source takes it for an alias or a file of the project's own, so no package would help.
        return MissingPackage(name, specifier, location or place) if self._is_package(name) else None

    def _skipped_by_the_installer(self, hook: HookLog, last_output: str) -> str:
        for miss in reversed(hook.failures):
            name, owner = package_of(miss.module) or "", self._owners.of(miss.asker)
            if (
                name
                and (f"'{miss.module}'" in last_output or _holds_name(name, last_output))
                and self._was_skipped(name, owner)
            ):
                return f"the installer could not get {name}, an optional dependency of {owner}, and went on without it"
        return ""

    def _was_skipped(self, name: str, owner: str | None) -> bool:
        """Installers drop an optional dependency that a registry fails to deliver. A lock that omits it is at fault."""
        package = next((package for package in self._owners.packages if package.name == owner), None)
        if not package or name not in package.backends or all(need.name != name for need in package.requires or ()):
            return False
        lock = layout_of(self._analysis.project).lock
        return not (lock and lock.packages) or name in lock.packages

    def _is_package(self, name: str) -> bool:
        return is_well_known(name) or any(claim.name == name for claim in self._analysis.claims)

    def _wants_arguments(self, thrown: Thrown, location: Location | None) -> bool:
        """An absent argument is `undefined`, which fails only where it is used."""
        if re.search(r"(?i)\busage\b", thrown.headline) or output_patterns.ARGUMENTS.search(thrown.headline):
            return not output_patterns.KEY.search(thrown.headline)
        if not location or not _ABOUT_AN_ABSENT_VALUE.search(thrown.headline):
            return False
        lines = node_sources(self._analysis.project.tree)[location.path].code.decode(errors="replace").split("\n")
        statement = lines[max(location.line - 1, 0) : location.line + (0 if "Cannot read" in thrown.headline else 6)]
        used = set(re.findall(r"[\w$]+", "\n".join(statement[:6])[:2000]))
        assignments = (re.match(r"\s*(?:const|let|var)\s([^=]+)=", line) for line in lines[: location.line])
        feeding = [m.string for m in assignments if m and used.intersection(re.findall(r"[\w$]+", m[1]))]
        return any("process.argv" in line and "||" not in line for line in (*statement, *feeding))


def _holds_name(package: str, text: str) -> bool:
    return package in text and bool(re.search(rf"(?<![\w/-]){re.escape(package)}(?![\w/-])", text))


def _ends_with(lines: Sequence[str], crash: Thrown) -> bool:
    """Whether a caught error was the last thing printed."""
    is_last = bool(_FRAME.match(lines[-1])) or lines[-1] in ("}", "]")
    return is_last and not output_patterns.NON_FATAL.search(crash.lines[0])
