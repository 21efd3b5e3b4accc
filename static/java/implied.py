"""Artifacts that a program needs at run time and never imports: JDBC drivers, and the implementations of an API."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from depgap.static import paths
from depgap.static.deployed_variables import DeployedVariables
from depgap.static.java import table
from depgap.static.java.catalog import closure, is_starter
from depgap.static.java.mentions import BY_IMPORT, without_remarks
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.source import maker_of, without_comments
from depgap.static.knowledge.tables import Lookup, Names, Rows, Strings, matches
from depgap.static.model.records import Claim, Guard, Implied, Location, Package


class ProviderRow(NamedTuple):
    reason: str  # it appears in the finding, with the text that matched for `{}`
    hosts: Strings  # it holds where one of these is on the class path
    pattern: str
    packages: Strings  # any one will do
    files: Strings = ()  # globs for the resources to search, at any depth; none for the source
    beside: str = ""  # it holds only if some source matches this
    unless: str = ""  # it does not hold in a file that matches this
    boots: Strings = ()  # the major versions of Spring Boot for which it holds; none for any build
    words: Strings = ()  # an unknown artifact may bring it only if its name has one of these; none for any name


_PROVIDERS = Rows("java/selects", "providers", ProviderRow)
_NOT_DRIVERS = Names("java/packages", "not-drivers")
_DRIVER_WORDS = Lookup("java/packages", "driver-words")
_BROAD_STARTERS = Names("java/packages", "broad-starters")
_JDBC_USERS = Names("java/packages", "jdbc-users")
_SETTINGS = re.compile(
    r"(application|bootstrap)(-(?P<profile>[\w-]+))?\.(properties|ya?ml)|hibernate\.cfg\.xml|persistence\.xml"
    r"|(?P<own>db|database|jdbc|config|hibernate|mybatis-config)\.(properties|xml)"
)
_DEVELOPMENT = re.compile(r"dev|test|local")
_OVERRIDDEN = re.compile(r"profile|\$\{[\w.]+:jdbc")
_CONNECTS = re.compile(r"\.(getConnection|setJdbcUrl|setUrl|url)\(")
_ABOUT_A_DATABASE = re.compile(r"jdbc:|Driver|JDBC|_UR[LI]$")
_COMPARES = re.compile(r"\.(startsWith|contains|equals\w*|replace\w*|matches)\(|\bcase\b|print|\blog")
_VARIABLE = re.compile(r"""(?:\$\{|getenv\(")([A-Z][A-Z\d_]*)""")
_URL_VARIABLES = Lookup("java/packages", "url-variables")
_DRIVER_CLASS = re.compile(
    r"""(?i:driver[\w.-]*["']?\s*(?:[=:>]|value=)\s*|Class\.forName\(\s*)["']?([a-z][\w.]+\.\w*(?:Driver|JDBC))\b"""
)


class JavaProviders:
    def __init__(self, build: MultiModuleBuild, claims: Sequence[Claim], packages: Mapping[str, Package]) -> None:
        self._build, self._packages = build, packages
        self._declared = [claim.name for claim in claims if claim.scope != "dev"]
        self._supplied = closure(self._declared, packages)
        self._sources = build.shipped(build.own)
        resources = paths.join(build.own.folder, "src/main/resources")
        self._resources = [file for file in build.files(build.own) if paths.is_within(file, resources)]

    def needs(self) -> Iterator[Implied]:
        if self._build.own.local_jars:
            return
        yield from self._selected_by_imports()
        if not self._is_program:
            return
        yield from self._providers()
        found = list(self._drivers())
        has_another = bool(found and table.DRIVERS.selecting(self._supplied))
        for need, is_chosen in found:
            if not is_chosen and (has_another or len({one.packages for one, _ in found}) > 1):
                need = replace(need, doubt="the project may use another database in its place")
            yield need

    @cached_property
    def _is_program(self) -> bool:
        """A library leaves the choice to its users, and a WAR may leave it to its server."""
        scans = [self._build.scan(file) for file in self._sources]
        is_started = any(scan.starts_boot for scan in scans) or (
            any(scan.has_main for scan in scans) and not self._build.own.is_war
        )
        return is_started and not self._build.dependents

    @cached_property
    def _opaque(self) -> list[str]:
        """The artifacts that the table cannot see through."""
        siblings = {name for name in self._supplied if name in self._build.namesakes}
        known = {name for name in siblings if self._packages[name].requires is not None}
        return [name for name in self._supplied if name not in known and table.requires(name) is None]

    def _may_have(self, words: Strings) -> bool:
        """Whether such an artifact may be or bring in what these words describe. With no words, any may."""
        maker = maker_of(self._build.own.name)
        for name in self._opaque:
            is_named = name not in _NOT_DRIVERS and any(word in name for word in words)
            is_broad = (is_starter(name) and name in _BROAD_STARTERS) or maker_of(name) == maker
            if is_named or is_broad or not words:
                return True
        return False

    def _selected_by_imports(self) -> Iterator[Implied]:
        """The compiler needs these, so a library does too."""
        first: dict[str, Location] = {}
        for file in self._sources:
            scan = self._build.scan(file)
            for name, line in (*scan.imports, *scan.qualified):
                if name in BY_IMPORT.text:
                    first.setdefault(name, Location(file, line))
        for name, place in first.items():
            for module in BY_IMPORT.modules(name):
                if not self._may_have(()):
                    yield Implied(tuple(table.providers(module)), place, f"the code that {name} generates uses it")

    def _providers(self) -> Iterator[Implied]:
        for row in _PROVIDERS:
            has_host = any(host in self._supplied for host in table.coordinates(row.hosts))
            fits_boot = not row.boots or str(self._build.own.boot) in row.boots
            is_declared = any(name in self._declared for name in table.coordinates(row.packages))
            if has_host and fits_boot and (is_declared or not self._may_have(row.words)):
                globs = [f"*/{glob}" for glob in row.files]
                files = [file for file in self._resources if matches(file, globs)] if globs else self._sources
                yield from (need for need in islice(self._matches(row, files), 1) if self._source_has(row.beside))

    def _source_has(self, pattern: str) -> bool:
        texts = (text for text in map(self._build.text, self._sources) if re.search(pattern, text))
        return not pattern or any(re.search(pattern, without_comments(text)) for text in texts)

    def _matches(self, row: ProviderRow, files: Sequence[str]) -> Iterator[Implied]:
        for file in files:
            if re.search(row.pattern, text := self._build.text(file)):
                text = without_remarks(text) if row.files else without_comments(text)
                if (found := re.search(row.pattern, text)) and not (row.unless and re.search(row.unless, text)):
                    place = Location.in_text(file, text, found.start())
                    yield Implied(table.coordinates(row.packages), place, row.reason.format(found[0].rstrip("(")))

    def _drivers(self) -> Iterator[tuple[Implied, bool]]:
        """Each with whether the program surely uses that setting."""
        scans = {file: self._build.scan(file) for file in self._sources}
        uses_jdbc = any(name in _JDBC_USERS for name in self._supplied) or any(
            name.startswith("java.sql") for scan in scans.values() for name, _ in scan.imports
        )
        variables = [name for host, names in _URL_VARIABLES.items() if host in self._supplied for name in names]
        for file in self._resources if uses_jdbc else ():
            if match := _SETTINGS.fullmatch(paths.name_of(file)):
                text, profile = without_remarks(self._build.text(file)), match["profile"] or ""
                is_chosen = not match["own"] and profile in ("", "prod", "production") and not _OVERRIDDEN.search(text)
                guard: Guard = "debug" if _DEVELOPMENT.search(profile) else "none"
                yield from ((need, is_chosen) for need in self._named_in(file, text, guard))
                variables += _VARIABLE.findall(text) if guard == "none" else ()
        for file, scan in scans.items():
            is_candidate = any(_ABOUT_A_DATABASE.search(text) for text, _ in scan.strings)
            if is_candidate and _CONNECTS.search(code := without_comments(self._build.text(file))):
                yield from ((need, False) for need in self._named_in(file, code, "none"))
                variables += _VARIABLE.findall(code)
        yield from self._in_variables(variables if uses_jdbc else ())

    def _in_variables(self, names: Sequence[str]) -> Iterator[tuple[Implied, bool]]:
        variables = DeployedVariables(self._build.project)
        for name in dict.fromkeys(names):
            for value, at, doubt in variables.likely(name):
                for need in self._named_in(at.path, value, "none"):
                    yield replace(need, location=at, doubt=doubt), not doubt

    def _named_in(self, file: str, text: str, guard: Guard) -> Iterator[Implied]:
        for number, line in enumerate(text.split("\n"), 1):
            named = [(f"jdbc:{url[1]}", table.drivers_for(url)) for url in table.JDBC_URL.finditer(line)]
            named += [(one, table.providers(one)) for one in _DRIVER_CLASS.findall(line[:500])]
            for spelled, packages in named:
                words = _DRIVER_WORDS.get(packages[0]) if packages else None
                if words and not _COMPARES.search(line.partition(spelled)[0]) and not self._may_have(words):
                    own: Guard = "debug" if line.lstrip().startswith(("%dev", "%test")) else guard
                    reason = f"it is the JDBC driver that {spelled} needs"
                    yield Implied(tuple(packages), Location(file, number), reason, guard=own)
