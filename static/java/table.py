"""The bundled table of well-known artifacts."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from depgap.static.dotted import prefixes
from depgap.static.graph import reachable
from depgap.static.java.source import package_of
from depgap.static.knowledge.selections import Selections
from depgap.static.knowledge.tables import Lookup, Names, Records, Strings
from depgap.static.version_numbers import numbers

BOOT_GROUP = "org.springframework.boot"
DRIVERS = Selections("java/selects", "url")
MANAGED_BY_BOOT = Names("java/packages", "managed-by-boot")
UNRELATED_GROUPS = Names("java/packages", "unrelated-groups")
JDBC_URL = re.compile(r"\bjdbc:(?:tc:|p6spy:)?(\w+)(?=:(//)?)")


class Artifact(NamedTuple):
    version: str  # one to suggest
    # Packages or classes, with all beneath them; none for a starter. `a.b.*` is that package alone, and `~` marks
    # a second choice.
    provides: Strings = ()
    requires: Strings = ()  # coordinates, or the ids of other rows; `?` when unknown
    serves: Strings = ()  # it is in use when one of these is
    # util: only code that names it can use it. host: it picks up other libraries from the class path.
    # found: it is found at run time without being named. switched: a JVM flag turns it on, so no run rules it out.
    traits: Strings = ()


ARTIFACTS = Records("java/artifacts", "artifacts", Artifact)
_DESCRIBED = Lookup("java/packages", "described-releases")
_SOME_RELEASES = Lookup("java/packages", "some-releases")
FURTHER = Records("java/further", "artifacts", Artifact)
_OFFERED = Names("java/fixes", "offered-starters")
_WITH_STARTER = Names("java/fixes", "with-starter")
_WITHOUT_STARTER = Names("java/fixes", "without-starter")


def coordinates(names: Strings) -> Strings:
    """Spells out the artifact ids in a row."""
    return tuple(name if ":" in name else _by_id()[name] for name in names)


def has_row(artifact_id: str) -> bool:
    return artifact_id in _by_id()


def requires(name: str) -> Strings | None:
    listed = ARTIFACTS[name].requires if name in ARTIFACTS else ("?",)
    return None if "?" in listed else coordinates(listed)


def surely_requires(name: str, version: str) -> Strings:
    """Without what its row lists for other releases, or may do so where the release is not known."""
    is_sure = dict.fromkeys(requires(name) or (), describes(name, version))
    for artifact_id, *span in (one.split(":") for one in _SOME_RELEASES.get(name, ())):
        is_reached = bool(span) and version[:1].isdecimal() and numbers(span[0]) <= numbers(version)
        is_sure[_by_id()[artifact_id]] = is_reached and all(numbers(version) < numbers(end) for end in span[1:])
    return tuple(filter(is_sure.get, is_sure))


@lru_cache(maxsize=4096)
def describes(name: str, version: str) -> bool:
    """Whether the table knows what this release brings. A row is about one major version, unless it says otherwise."""
    if requires(name) is None:
        return False
    if not version[:1].isdecimal() or has_trait(name, "util") or not requires(name):
        return True
    if bounds := _DESCRIBED.get(name.partition(":")[0]):
        return numbers(bounds[0]) <= numbers(version) < numbers(bounds[1])
    return numbers(version)[:1] == numbers(ARTIFACTS[name].version)[:1]


@cache
def _by_id() -> dict[str, str]:
    return {name.partition(":")[2]: name for name in reversed(list(ARTIFACTS))}


@cache
def _by_prefix() -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    listed = [(prefix, name) for name, artifact in ARTIFACTS.items() for prefix in artifact.provides]
    for prefix, name in sorted(listed, key=lambda pair: pair[0].startswith("~")):
        index.setdefault(prefix.lstrip("~"), []).append(name)
    return index


@lru_cache(maxsize=4096)  # asked once for each artifact that might have the class
def providers(name: str) -> list[str]:
    """The artifacts that have this class or package, the usual choice first."""
    package = package_of(name)
    keys = (key for prefix in prefixes(name) for key in ([f"{prefix}.*", prefix] if prefix == package else [prefix]))
    return next((_by_prefix()[key] for key in keys if key in _by_prefix()), [])


@cache
def _further_with(package: str) -> list[str]:
    return [one for one, artifact in FURTHER.items() if package in artifact.provides]


@lru_cache(maxsize=4096)
def further_providers(name: str) -> list[str]:
    """The same from the table that only names what is missing, the closest fit first."""
    keys = (key for key in prefixes(name) if f"{key}'" in FURTHER.text or f"{key} " in FURTHER.text)
    return [one for key in keys for one in _further_with(key)]


def drivers(text: str) -> list[str]:
    """The artifacts that serve the JDBC URLs in a text."""
    return [name for url in JDBC_URL.finditer(text) for name in drivers_for(url)] if "jdbc:" in text else []


def drivers_for(url: re.Match[str]) -> list[str]:
    """A database may have one driver for a server and another for a file."""
    return DRIVERS.packages(f"{url[1]}:{url[2] or ''}") or DRIVERS.packages(url[1])


def has_trait(name: str, trait: str) -> bool:
    return name in ARTIFACTS and trait in ARTIFACTS[name].traits


def suggested_version(name: str) -> str | None:
    artifact = ARTIFACTS.get(name) or FURTHER.get(name)
    return artifact.version if artifact else None


def starter_for(name: str) -> str | None:
    """The usual Spring Boot starter that brings this part of Spring or its like, with all that makes it work."""
    if name not in _WITH_STARTER or name.partition(":")[2] in _WITHOUT_STARTER:
        return None
    starters = {one: reachable([one], lambda other: requires(other) or ()) for one in ARTIFACTS if one in _OFFERED}
    fitting = [one for one in starters if name in starters[one]]
    return next((one for one in fitting if not any(other in starters[one] for other in fitting if other != one)), None)
