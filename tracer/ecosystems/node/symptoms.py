"""What a Node run's errors and failed imports say about how it ended."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from depgap.static.findings import Finding
from depgap.static.node import tools
from depgap.static.node.known import is_well_known
from depgap.static.node.layout import layout_of
from depgap.static.node.sources import Sources
from depgap.static.node.specifiers import is_built_in, package_of
from depgap.static.project import Reading
from depgap.static.records import Location, Need
from depgap.tracer.ecosystems import signs, system
from depgap.tracer.ecosystems.launch import Launch
from depgap.tracer.ecosystems.node.owners import HookLog, Owners
from depgap.tracer.ecosystems.outcome import WANTS_ARGUMENTS, Symptoms
from depgap.tracer.observation import PROJECT, Lack
from depgap.tracer.probes import untrusted

_FRAME = re.compile(r"\s+at (?:.*\()?(?:async )?(?:file://)?([^()]+?):(\d+):\d+\)?(?: \{)?$|\s+at .*")
_SOURCE_LINE = re.compile(r"(?:file://)?(/\S+):(\d+)$")
_HEADLINE = re.compile(r"(?:.*?[\s:])??((?:[A-Z]\w*)?(?:Error|Exception))(?: \[\w+\])?(?::|$)")
_NOT_FOUND = re.compile(
    r"""(?:Cannot find (?:module|package|type definition file for)|Can't resolve|[Cc]ould not resolve"""
    r"""|[Ff]ailed to resolve import|Preprocessor dependency) ['"]([^'"\n]+)['"](?: imported from (\S+))?"""
)
_ALWAYS_A_FAULT = re.compile(
    r"^(SyntaxError(?!.*JSON)|ReferenceError)|is not a (function|constructor)|Cannot find module|ERR_(REQUIRE_ESM"
    r"|MODULE_NOT_FOUND|PACKAGE_PATH_NOT_EXPORTED|UNKNOWN_FILE_EXTENSION|UNSUPPORTED_DIR_IMPORT)|Missing parameter name"
)
_ABOUT_AN_ABSENT_VALUE = re.compile(r"(?i)undefined|\brequire[sd]\b|missing|must (be|have)|provided|empty|invalid")
_VARIABLE = re.compile(r"process\.env(?:\.|\[['\"])(?!NODE_ENV|PORT\b)(\w+)\b(?!['\"\]]*\s*(?:\|\||\?\?|[=!]==?))")
_REFUSED_OPTION = re.compile(r"(?i)(unknown|bad) option:? \W?--?(?!help)\w")
_DOWNLOADED_BROWSER = re.compile(
    r"Could not find (Chrom|expected browser)|Executable doesn't exist at|playwright install"
)


@dataclass(frozen=True, slots=True)
class Crash:
    headline: str
    lines: tuple[str, ...]
    frames: tuple[tuple[str, int], ...]  # innermost first


def last_crash(lines: Sequence[str]) -> Crash | None:
    """The last error that was printed with its stack. One that is nested in it, as a cause is, stays part of it."""
    frames = [index for index, line in enumerate(lines) if _FRAME.match(line)]
    heads = (i for i in range(frames[-1] if frames else -1, -1, -1) if not lines[i].startswith((" ", "\t")))
    for index in heads:
        if head := _HEADLINE.match(lines[index]):
            above = [match for line in lines[max(index - 4, 0) : index] if (match := _SOURCE_LINE.match(line))]
            below = [match for line in lines[index:] if (match := _FRAME.match(line)) and match[1]]
            said = [line for line in lines[index:] if not _FRAME.match(line) and not line.startswith("Node.js v")]
            places = tuple((match[1], int(match[2][:9])) for match in (*above, *below))
            return Crash(lines[index][head.start(1) :], tuple(said[:40]), places)
    return None


class Examiner:
    def __init__(self, reading: Reading, owners: Owners) -> None:
        self._reading, self._owners = reading, owners
        self._sites = {(site.package, site.location.path): site for site in reversed(reading.imports)}
        self._plain = {(s.package, s.location.path): s for s in reversed(reading.imports) if s.guard == "none"}

    def examine(self, launch: Launch, failed: bool, hook: HookLog) -> Symptoms:
        lines = signs.output_lines(launch.result.output)
        crash = last_crash(lines) if failed or launch.result.ending == "exited" else None
        said = [line for line in lines if not _FRAME.match(line)]
        words = signs.last_words(said, failed)
        if crash and (failed or _ends_with(lines, crash)):
            words = list(crash.lines)
        if launch.result.ending == "time" and hook.unreached:
            words.append("connection refused")
        places = (self._owners.locate(*frame) for frame in (crash.frames if crash else ()))
        location = next(filter(None, places), None)

        lacks = list(self._swallowed(hook))
        if failed or "hook" not in launch.tracers:
            lacks += self.named_by("\n".join(words), hook, location)
        if failed and crash and not lacks:
            lacks += self._looked_up_in_vain(crash, hook, location)
        absent: list[Finding] = []
        if not lacks:
            absent = [system.library_finding(name, location) for name in system.absent_libraries(words)]
        if not lacks and not absent:
            misses = system.shell_misses(lines, words, failed)
            for program in system.absent_programs([*words, *misses], launch.syscalls.not_executed):
                if lack := self._of_command(program, location):
                    lacks.append(lack)
                else:
                    absent.append(system.program_finding(program, location))

        symptoms = Symptoms(
            words,
            tuple({lack.package: lack for lack in reversed(lacks)}.values()),
            tuple(absent),
            endpoints=tuple(hook.unreached),
        )
        if failed and (line := signs.first(_REFUSED_OPTION, lines[:5])):  # usage follows, but no input would mend it
            return replace(symptoms, crash=line, crash_is_fault=True)
        if failed and not lacks and (skipped := self._skipped_by_the_installer(hook, "\n".join(said[-60:]))):
            return replace(symptoms, absent_system=(), room_limit=skipped)
        if line := signs.first(_DOWNLOADED_BROWSER, words):
            return replace(symptoms, absent_system=(), room_limit=f"it needs a browser that it downloads: {line}")
        return self._with_crash(symptoms, crash, location) if crash and failed else symptoms

    def named_by(self, text: str, hook: HookLog, location: Location | None) -> Iterator[Lack]:
        """The absent packages that an error points to."""
        for match in _NOT_FOUND.finditer(text):
            asker = match[2] or next((miss.asker for miss in reversed(hook.misses) if miss.request == match[1]), "")
            if lack := self._lack(match[1], asker, location):
                yield lack
        # A library that loads a driver says so in its own words.
        complaints = "\n".join(line for line in text.split("\n") if re.search(r"(?i)install|missing|requires", line))
        for miss in reversed(hook.misses) if complaints else ():
            name = package_of(miss.request)
            if name and _holds_name(name, complaints):
                yield from filter(None, [self._lack(miss.request, miss.asker, location)])
                return

    def _looked_up_in_vain(self, crash: Crash, hook: HookLog, location: Location | None) -> Iterator[Lack]:
        """A package that a library could not find, and quotes in the error that it threw."""
        quoted = set(re.findall(r"""(?<=['"`])[\w@][\w@/.-]*(?=['"`])""", crash.headline))
        thrower = crash.frames[0][0] if crash.frames else ""
        if self._owners.of(thrower) not in (None, PROJECT):
            for request in sorted(quoted.intersection(hook.unfound)):
                if (name := package_of(request)) and self._is_package(name) and not self._owners.has(name):
                    yield from filter(None, [self._lack(request, thrower, location)])

    def _swallowed(self, hook: HookLog) -> Iterator[Lack]:
        """The project's imports that failed with no fallback of their own, whoever caught the error later."""
        optional = {c.name for c in self._reading.claims if c.scope == "extra" or c.group == "optionalDependencies"}
        for miss in hook.misses:
            place, name = self._owners.locate(miss.asker, miss.line), package_of(miss.request)
            site = self._plain.get((name, place.path)) if place else None
            if site and site.shipped and site.in_source and name not in optional:
                yield from filter(None, [self._lack(miss.request, miss.asker, place)])

    def _lack(self, specifier: str, asker: str, location: Location | None) -> Lack | None:
        name = package_of(specifier)
        if not name or is_built_in(specifier) or specifier.startswith((".", "/")):
            return None
        owner = self._owners.of(asker)
        if self._owners.has(name) and owner in (None, PROJECT):  # only a file in it is absent
            return None
        if self._was_skipped(name, owner):
            return None
        place = self._owners.locate(asker, 0)
        sites = [site for key, site in self._sites.items() if key[0] == name]
        if place and (name, place.path) in self._sites:
            sites = [self._plain.get((name, place.path)) or self._sites[name, place.path]]
        if owner not in (None, PROJECT) and not sites:
            return Lack(name, specifier, location, wanted_by=owner)
        if sites:
            return Lack(name, specifier, min(sites, key=lambda site: not site.shipped).location)
        # The source takes it for an alias or a file of the project's own, so no package would mend it.
        return Lack(name, specifier, location) if self._is_package(name) else None

    def _skipped_by_the_installer(self, hook: HookLog, last_output: str) -> str:
        for miss in reversed(hook.misses[-untrusted.MOST_CLUES :]):
            name, owner = package_of(miss.request) or "", self._owners.of(miss.asker)
            if (
                name
                and (f"'{miss.request}'" in last_output or _holds_name(name, last_output))
                and self._was_skipped(name, owner)
            ):
                return f"the installer could not get {name}, an optional dependency of {owner}, and went on without it"
        return ""

    def _was_skipped(self, name: str, owner: str | None) -> bool:
        """Installers drop an optional dependency that a registry fails to deliver. A lock that omits it is at fault."""
        package = next((package for package in self._owners.packages if package.name == owner), None)
        if not package or name not in package.backends or Need(name) not in (package.requires or ()):
            return False
        lock = layout_of(self._reading.project).lock
        return not (lock and lock.packages) or name in lock.packages

    def _is_package(self, name: str) -> bool:
        return is_well_known(name) or any(claim.name == name for claim in self._reading.claims)

    def _of_command(self, program: str, location: Location | None) -> Lack | None:
        claimed = {claim.name for claim in self._reading.claims}
        providers = tools.PROVIDERS.get(program, ())
        names = [name for name in (*providers, program, f"{program}-cli") if name in claimed] or providers
        if not names:
            return None
        places = (site.location for site in self._reading.imports if site.package == names[0])
        return Lack(names[0], names[0], location or next(places, Location(self._reading.project.manifests[0])))

    def _with_crash(self, symptoms: Symptoms, crash: Crash, location: Location | None) -> Symptoms:
        is_fault, wants = bool(_ALWAYS_A_FAULT.search(crash.headline)), ""
        if re.search(r"(?i)\busage\b", crash.headline) or signs.ARGUMENTS.search(crash.headline):
            wants = "" if signs.KEY.search(crash.headline) else WANTS_ARGUMENTS
        elif location and _ABOUT_AN_ABSENT_VALUE.search(crash.headline):
            wants = self._unset_input(crash, location)
        return replace(symptoms, crash=crash.headline, crash_location=location, crash_is_fault=is_fault, wants=wants)

    def _unset_input(self, crash: Crash, location: Location) -> str:
        """An absent argument or variable is `undefined`, which fails only where it is used."""
        lines = Sources.of(self._reading.project.tree)[location.path].code.decode(errors="replace").split("\n")
        statement = lines[max(location.line - 1, 0) : location.line + (0 if "Cannot read" in crash.headline else 6)]
        used = set(re.findall(r"[\w$]+", "\n".join(statement[:6])[:2000]))
        assignments = (re.match(r"\s*(?:const|let|var)\s([^=]+)=", line) for line in lines[: location.line])
        feeding = [m.string for m in assignments if m and used.intersection(re.findall(r"[\w$]+", m[1]))]
        for line in (*statement, *feeding):
            if variable := _VARIABLE.search(line):
                return f"it wants the environment variable {variable[1]}"
            if re.search(r"=\s*process\.env\b(?![.\[])", line):
                return "it wants an environment variable"
            if "process.argv" in line and "||" not in line:
                return WANTS_ARGUMENTS
        return ""


def _holds_name(package: str, text: str) -> bool:
    return package in text and bool(re.search(rf"(?<![\w/-]){re.escape(package)}(?![\w/-])", text))


def _ends_with(lines: Sequence[str], crash: Crash) -> bool:
    """Whether a caught error was the last thing printed."""
    is_last = bool(_FRAME.match(lines[-1])) or lines[-1] in ("}", "]")
    return is_last and not signs.SHRUG.search(crash.lines[0])
