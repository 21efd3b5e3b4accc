"""Packages that a library loads because of what the project's code asks of it, such as an ORM's driver."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from depgap.static.deployed_variables import DeployedVariables
from depgap.static.grouping import grouped
from depgap.static.knowledge.selections import Selections
from depgap.static.knowledge.tables import Patterns, Rows, Strings
from depgap.static.model.records import Guard, Implied, Location
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.imports import NodeImports
from depgap.static.node.layout import Layout
from depgap.static.node.scanner.scan import MODE_WORDS, scan_script
from depgap.static.node.scanner.sites import Scan
from depgap.static.node.sources import SCRIPTS
from depgap.static.node.specifiers import package_of
from depgap.static.text import MEGABYTE, text_or_nothing


class CodeRow(NamedTuple):
    """Code in a file that imports one of the hosts."""

    reason: str  # it appears in the finding, with the host and the code that matched for the two `{}`
    hosts: Strings
    packages: Strings = ()  # any one will do; none when the pattern's group captures the package
    pattern: str = ""
    setting: str = ""  # in place of a pattern: a key, whose value is...
    values: Strings = ()  # ...one of these strings
    elsewhere: str = ""  # a file that matches this holds the host's settings, although it does not import the host
    unless: str = ""  # a file that matches this hands the host something of its own
    optional: bool = False  # the host can do without, so it is use and never missing
    since: int = 0  # the host's first major version that needs it
    by_variable: bool = False  # the value may come from an environment variable that the project's files set


class _Found(NamedTuple):
    need: Implied
    setting: str = ""  # which other code may give another value
    is_certain: bool = True  # no other value would be used in place of this one


class _Hit(NamedTuple):
    start: int  # in the file
    match: re.Match[bytes]
    variable: str = ""  # that gives the value, and where it is set
    doubt: str = ""


_BY_CODE = Rows("node/selects", "code", CodeRow)
_BY_IMPORT = Selections("node/selects", "import")
_DATABASE_SETTINGS = Patterns("node/paths", "database-settings")
_SCAFFOLD_VALUES = Patterns("node/paths", "scaffold-values")
_DEVELOPMENT_KEY = re.compile(r"(?i)dev|development|test|testing|local|ci")
_VARIABLE = re.compile(
    rb"""(?:process\.env(?:\.|\[['"])|(?:this\.)?config\w{0,9}\.get\w{0,9}(?:<[^<>]{1,40}>)?\(['"])([A-Z][A-Z\d_]*)"""
)
_MAJOR = re.compile(r"^[~^]?(\d{1,4})\.[^|]*$")
_LONGEST_LEAD = 40
_MOST_MATCHES = 20


def find_implied(layout: Layout, catalog: NodeCatalog, imports: NodeImports) -> list[Implied]:
    found = [*_in_code(layout, imports), *map(_Found, _by_import(layout, imports))]
    workspace = layout.workspace
    # The host finds any copy that is installed with it, whichever member declares that.
    nearby = {
        name
        for other in (*workspace.above, *workspace.members)
        if other.path != layout.manifest.path
        for name in other.names
    }
    present = catalog.brought_in | nearby
    met = {one.setting for one in found if one.setting and not present.isdisjoint(one.need.packages)}
    needs = []
    for need, setting, is_certain in found:
        if not nearby.isdisjoint(need.packages) and layout.manifest.names.isdisjoint(need.packages):
            need = replace(need, guard="fallback")
        elif setting in met and not is_certain:
            need = replace(need, doubt="the code has another choice, which is installed")
        elif layout.is_library:
            need = replace(need, doubt="a library may leave that to its users")
        elif need.shipped and present.isdisjoint(need.packages) and not _DATABASE_SETTINGS.search(need.location.path):
            need = replace(need, doubt=need.doubt or imports.roles.doubt_about(need.location.path))
        needs.append(need)
    return needs


def _by_import(layout: Layout, imports: NodeImports) -> Iterator[Implied]:
    """An adapter imports the package that it adapts, and its own package does not install that."""
    for site in imports.found:
        if site.origin != "declared" or site.guard == "typing" or not site.in_source:
            continue
        packages = _BY_IMPORT.packages(site.module) or _BY_IMPORT.packages(f"{site.package}/*")
        if packages and not imports.is_dropped(site.module, site.location.path):
            shipped = site.location.path in layout.shipped and site.shipped
            need = Implied(tuple(packages), site.location, f"{site.module} imports it", "", site.guard, shipped)
            yield _for_build(layout, need)


def _in_code(layout: Layout, imports: NodeImports) -> Iterator[_Found]:
    importers = grouped((site for site in imports.found if site.origin == "declared"), lambda site: site.package)
    in_use = {
        name for name in (*importers, *(one.package for one in imports.mentions)) if name and name in _BY_CODE.text
    }
    rows = [row for row in _BY_CODE if not in_use.isdisjoint(row.hosts)] if in_use else []
    scans = _scans(layout) if rows else {}
    variables, specs = DeployedVariables(layout.project), layout.manifest.strings("dependencies")
    for row in rows:
        host = next(name for name in row.hosts if name in in_use)
        if any(0 < int(major) < row.since for major in _MAJOR.findall(specs.get(host, ""))):
            continue
        own = {site.location.path for name in row.hosts for site in importers.get(name, ())}
        pattern = re.compile((row.pattern or _setting_pattern(row)).encode())
        for file in scans if row.elsewhere else sorted(own.intersection(scans)):
            code = scans[file].code
            found = [_Hit(match.start(), match) for match in islice(pattern.finditer(code), _MOST_MATCHES)]
            # Far from the host's import, a variable such as `DATABASE_URL` may be for another library.
            if row.by_variable and (file in own or (row.setting and row.setting.encode() in code)):
                found += _through_variables(pattern, code, variables)
            if found and (file in own or re.search(row.elsewhere.encode(), code)):
                for evidence in found:
                    yield from _at(layout, row, host, file, scans[file], evidence)


def _through_variables(pattern: re.Pattern[bytes], code: bytes, variables: DeployedVariables) -> Iterator[_Hit]:
    """Where the pattern would match if a variable's value stood in its place."""
    for read in islice(_VARIABLE.finditer(code), _MOST_MATCHES):
        start, name = max(read.start() - _LONGEST_LEAD, 0), read[1].decode()
        lead = code[start : read.start()]
        for value, at, doubt in variables.likely(name):
            for match in pattern.finditer(b'%b"%b"' % (lead, value.encode(errors="replace"))):
                if match.start() < len(lead) < match.end():
                    yield _Hit(start + match.start(), match, f"{name} in {at}", doubt)


def _scans(layout: Layout) -> dict[str, Scan]:
    shipped = layout.shipped
    scans = {
        file: layout.sources[file] for file in shipped.files if file.endswith(SCRIPTS) and file not in shipped.foreign
    }
    for file in layout.project.files:
        if file.endswith(".json") and _DATABASE_SETTINGS.search(file) and not shipped.kinds.is_set_aside(file):
            scans[file] = scan_script(f"({text_or_nothing(layout.project.tree.root, file, MEGABYTE)}\n)".encode())
    return scans


def _setting_pattern(row: CodeRow) -> str:
    """The value may be the default of a variable, as in `process.env.DIALECT || "mysql"`."""
    values = "|".join(map(re.escape, row.values))
    return rf"""{row.setting}(?<![\w$]{row.setting})['"]?\s*:\s*(?:[\w.]+\s*(?:\|\||\?\?)\s*)?['"`](?:{values})['"`]"""


def _at(layout: Layout, row: CodeRow, host: str, file: str, scan: Scan, evidence: _Hit) -> Iterator[_Found]:
    from depgap.static.node.scanner.guards import surroundings

    match = evidence.match
    packages = row.packages or (package_of(match[1].decode(errors="replace")) or host,)
    around = surroundings(scan, evidence.start)
    if around is None or packages == (host,):
        return
    guard: Guard = "branch" if around.guard == "branch" else "none"  # a `try` around a connection is no fallback
    # Whatever decides, a project that lists the package for development means it to be used only there.
    may_be_passed_over = around.is_conditional or (not around.is_argument and MODE_WORDS.search(scan.code))
    is_debug = around.development or any(map(_DEVELOPMENT_KEY.fullmatch, around.keys))
    if row.optional or (row.unless and re.search(row.unless.encode(), scan.code)):
        guard = "fallback"
    elif is_debug or (may_be_passed_over and _is_for_development(layout, packages)):
        guard = "debug"
    # Settings that a tool reads too, such as a knexfile, count when the program depends on their host.
    is_settings = _DATABASE_SETTINGS.search(file)
    shipped = file in layout.shipped or (is_settings and host in layout.manifest.strings("dependencies"))
    code = " ".join(match[0].decode(errors="replace").replace('":', ":").split()).strip("(<= ")
    doubt = "a variable may choose another" if re.search(r"\|\||\?\?", code) else evidence.doubt
    code += f", the value of {evidence.variable}" if evidence.variable else ""
    place = Location.in_text(file, scan.code, evidence.start)
    need = Implied(packages, place, row.reason.format(host, code), "", guard, shipped, doubt)
    is_chosen = "production" in around.keys and not _SCAFFOLD_VALUES.search(scan.code.decode(errors="replace"))
    is_deployed = bool(evidence.variable) and not doubt and not around.is_conditional
    is_certain = is_chosen or is_deployed or (around.is_argument and not around.is_conditional)
    yield _Found(_for_build(layout, need), f"{host} {row.setting}" if row.setting else "", is_certain)


def _is_for_development(layout: Layout, packages: Strings) -> bool:
    return not set(packages).isdisjoint(layout.manifest.strings("devDependencies"))


def _for_build(layout: Layout, need: Implied) -> Implied:
    """Where a build takes the code in, a development package will do."""
    is_met = layout.has_dev_packages(need.location.path) and _is_for_development(layout, need.packages)
    return replace(need, shipped=False) if is_met else need
