"""What a Python project could declare for a missing module, and which Pythons it could run on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from packaging.requirements import Requirement

from depgap.static.knowledge.tables import Lookup, Names, Patterns
from depgap.static.model.changes import Add, AddExtra
from depgap.static.model.project import Analysis
from depgap.static.model.records import Package
from depgap.static.python.manifests.combine import declared
from depgap.static.python.names import table
from depgap.static.python.stdlib import REMOVED_MODULES, is_python_2_only, supported_versions
from depgap.static.version_numbers import numbers

_DECLARED_AS = Lookup("python/fixes", "declared-as")
_PYTHON_2_ERRORS = Patterns("python/fixes", "python-2-errors")
_LIBRARIES = Names("python/fixes", "libraries")
_SLOW_BUILDS = Names("python/builds", "slow-builds")
UNUSABLE_UNTIL = Lookup("python/builds", "unusable-until")
DEBIAN_LIBRARIES = Lookup("python/builds", "debian-libraries")
_IN_ROOMS = ((3, 6), (3, 14))
_OLDEST_FOR_LOCK_TOOLS = (3, 8)


def choices(name: str, modules: Sequence[str], analysis: Analysis) -> Iterator[Add | AddExtra]:
    claimed = {claim.name for claim in analysis.claims if claim.scope == "runtime"}
    tops = [module.partition(".")[0] for module in modules]
    preferred = [text for key in (*tops, name) for text in _DECLARED_AS.get(key, ())]
    needs = [one for one in analysis.implied if one.declare]
    preferred += [one.declare for one in needs if one.packages[0] == name]
    # An extra of it that the project needs too is declared in the same line.
    preferred += [one.declare for one in needs if one.declare.startswith(f"{name}[") and one.guard == "none"]
    # One that is declared for development is moved, whatever else would do.
    for wanted in map(Requirement, preferred) if all(claim.name != name for claim in analysis.claims) else ():
        if wanted.extras and wanted.name in claimed:
            yield AddExtra(wanted.name, min(wanted.extras))
        else:
            yield Add(wanted.name, spec=str(wanted.specifier) or None, extras=tuple(sorted(wanted.extras)))
    removed = [REMOVED_MODULES[top] for top in tops if top in REMOVED_MODULES]
    yield from (Add(name, since=one.since) for one in removed if one.backport == name)
    others = [other for module in modules for other in table.providers(module) if table.is_well_known(other)]
    # Beside Django, `haystack` is django-haystack.
    hosts = (claimed | {site.package for site in analysis.imports if site.package}) - {name, *others}
    yield from (Add(other) for other in others if other.partition("-")[0] in hosts)
    yield from map(Add, (name, *others))


def to_verify(change: Add, analysis: Analysis, packages: Mapping[str, Package]) -> Add:
    known = packages.get(change.name)
    return _for_oldest_python(replace(change, version=known.version if known else None), analysis, known)


def for_good(change: Add, analysis: Analysis) -> Add:
    return _for_oldest_python(change, analysis, analysis.packages.get(change.name))


def _for_oldest_python(change: Add, analysis: Analysis, package: Package | None) -> Add:
    """With no bound, if the release that worked would rule out a Python that the project says it supports."""
    if not (package and package.needs_language and (supported := declared(analysis.project).requires_python)):
        return change
    oldest = max(supported_versions(supported, None)[0], numbers(change.since)[:2])
    return change if supported_versions(package.needs_language, None)[0] <= oldest else replace(change, version=None)


def was_once_everywhere(name: str) -> bool:
    """setuptools, or the backport of a module that the standard library has dropped."""
    return any(removal.backport == name for removal in REMOVED_MODULES.values())


def is_sure_provider(name: str, module: str) -> bool:
    top = module.partition(".")[0]
    has_rival = top.lower() in table.providers(module) and not name.startswith(top.lower())  # as dns-lexicon has
    # A release for Python 2 fails on that language's modules, which no package of their name brings back.
    return table.is_well_known(name) and not has_rival and not is_python_2_only(top)


def is_library(name: str) -> bool:
    return name in _LIBRARIES


def is_slow_to_build(name: str) -> bool:
    return name in _SLOW_BUILDS


def runtimes(analysis: Analysis) -> list[str]:
    stated = declared(analysis.project)
    if stated.python_version or stated.tool == "conda" or analysis.project.script:
        return []
    allowed = supported_versions(stated.requires_python or ">=3.0", None)
    oldest = _IN_ROOMS[0] if stated.tool == "pip" else _OLDEST_FOR_LOCK_TOOLS
    return [f"{major}.{minor}" for major, minor in allowed if oldest <= (major, minor) <= _IN_ROOMS[1]]


def obsolete_source(error: str) -> str:
    return "it is Python 2 source, so port it to Python 3" if _PYTHON_2_ERRORS.search(error) else ""
