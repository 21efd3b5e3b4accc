"""The version at which an artifact fits beside those that a build already has."""

from collections.abc import Iterable, Mapping

from depgap.static.java import table
from depgap.static.model.records import Claim, Package


def fitting_version(name: str, claims: Iterable[Claim], packages: Mapping[str, Package]) -> str | None:
    """Its own if it is installed, or else that of the nearest artifact that is released together with it."""
    present = {claim.name: claim.spec for claim in claims if claim.exact and claim.spec[:1].isdecimal()}
    present |= {package.name: package.version for package in packages.values() if package.version}
    if name in present:
        return present[name]
    related = [other for other in present if released_together(name, other)]
    related.sort(key=lambda other: other.partition(":")[0] != name.partition(":")[0])
    return present[related[0]] if related else None


def released_together(one: str, other: str) -> bool:
    """A group alone does not tell: commons-lang3 and commons-text share one, and Jackson is spread over several."""
    version = table.suggested_version(one)
    return version is not None and version == table.suggested_version(other) and _stem(one) == _stem(other)


def _stem(name: str) -> tuple[str, ...]:
    """The maker and the first word of the artifact: com, fasterxml, jackson."""
    group, _, artifact = name.partition(":")
    return (*group.split(".")[:2], artifact.partition("-")[0])
