"""The bundled table of well-known artifacts. The format is described at the top of artifacts/libraries.txt."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from depgap.static.dotted import prefixes
from depgap.static.graph import reachable
from depgap.static.java.source import package_of

_FOLDER = Path(__file__).with_name("artifacts")
_JDBC_URL = re.compile(r"\bjdbc:(?:tc:|p6spy:)?(\w+):")


@dataclass(frozen=True, slots=True)
class Artifact:
    name: str
    version: str  # one to suggest
    provides: tuple[str, ...]  # packages or classes, with all beneath them; none for a starter
    requires: tuple[str, ...] | None
    serves: tuple[str, ...]
    traits: frozenset[str]

    @property
    def is_driver(self) -> bool:
        return any(trait.startswith("jdbc:") for trait in self.traits)


@cache
def artifacts() -> dict[str, Artifact]:
    lines = [line for file in sorted(_FOLDER.glob("*.txt")) for line in file.read_text(encoding="utf-8").splitlines()]
    rows = [[cell.split() for cell in f"{line}|||".split("|")] for line in lines if line and line[0] != "#"]
    full_names = {row[0][0].partition(":")[2]: row[0][0] for row in reversed(rows)}

    def full(names: list[str]) -> tuple[str, ...]:
        return tuple(name if ":" in name else full_names[name] for name in names)

    return {
        name: Artifact(
            name,
            version,
            tuple(provides),
            None if requires == ["?"] else full(requires),
            full([trait[1:] for trait in traits if trait[0] == "@"]),
            frozenset(traits),
        )
        for (name, version), provides, requires, traits, *_ in rows
    }


@cache
def _by_prefix() -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for artifact in artifacts().values():
        for prefix in (*artifact.provides, *(trait for trait in artifact.traits if trait.startswith("jdbc:"))):
            index.setdefault(prefix.lstrip("~"), []).append(artifact.name)
    for prefix, names in index.items():
        names.sort(key=lambda name: f"~{prefix}" in artifacts()[name].provides)
    return index


def providers(name: str) -> list[str]:
    """The artifacts that have this class or package, the usual choice first."""
    package = package_of(name)
    keys = (key for prefix in prefixes(name) for key in ([f"{prefix}.*", prefix] if prefix == package else [prefix]))
    return next((_by_prefix()[key] for key in keys if key in _by_prefix()), [])


def drivers(text: str) -> list[str]:
    """The artifacts that serve the JDBC URLs in a text."""
    return [name for scheme in _JDBC_URL.findall(text) for name in _by_prefix().get(f"jdbc:{scheme}", ())]


def has_trait(name: str, trait: str) -> bool:
    return name in artifacts() and trait in artifacts()[name].traits


def suggested_version(name: str) -> str | None:
    return artifacts()[name].version if name in artifacts() else None


def starter_for(name: str) -> str | None:
    """The smallest Spring Boot starter that brings this part of Spring or Jakarta, with all that makes it work."""
    if not name.startswith(("org.springframework", "jakarta.")):
        return None
    starters = {
        one: reachable(_requires(one), _requires)
        for one in artifacts()
        if ":spring-boot-starter" in one and not one.endswith("-test")
    }
    return min((one for one in starters if name in starters[one]), key=lambda one: len(starters[one]), default=None)


def _requires(name: str) -> tuple[str, ...]:
    return (artifacts()[name].requires or ()) if name in artifacts() else ()
