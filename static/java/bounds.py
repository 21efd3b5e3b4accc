"""The most that an artifact may put on the class path. An import is surely missing only beyond every such bound."""

from collections.abc import Iterable
from functools import cache

from depgap.static.graph import reachable
from depgap.static.java import table
from depgap.static.java.source import maker_of
from depgap.static.knowledge.tables import Lookup, Names, Strings, matches

RARELY_BROUGHT = Names("java/packages", "rarely-brought")
STARTER_GROUPS = Names("java/packages", "starter-groups")
_NAMED_FOR = Lookup("java/bounds", "named-for")
_BOUNDS = Lookup("java/bounds", "bounds")


def may_supply(artifact: str, name: str, version: str = "") -> bool | None:
    """Whether it may have or bring the class in a way that its row does not list. None when nothing is known."""
    if _bound(artifact) is None and not table.describes(artifact, version):
        is_springs_own = artifact.partition(":")[0] in STARTER_GROUPS
        return False if is_springs_own and is_named_for_other_parts(artifact, name) else None
    artifacts, packages, makers = _reach(artifact)
    if f"{name}.".startswith(packages):
        return not f"!{name}.".startswith(packages)
    if known := table.providers(name):
        return not artifacts.isdisjoint(known)
    # A row lists the usual packages of its artifact, and not every one.
    return maker_of(name) in makers and not table.further_providers(name)


def is_named_for_other_parts(artifact: str, name: str) -> bool:
    """Whether the class is in a large part of Spring, and the artifact's name has nothing of that part."""
    rows = (globs for packages, globs in _NAMED_FOR.items() if name.startswith(tuple(packages.split())))
    return any(not matches(artifact.partition(":")[2], globs) for globs in rows)


def artifacts_within(artifact: str) -> Iterable[str] | None:
    """The rows that its bound reaches, if it has one."""
    return None if _bound(artifact) is None else _reach(artifact)[0]


@cache
def _rows() -> list[tuple[Strings, list[str], Strings]]:
    """Each with the literal starts of its globs, which rule most artifacts out at once."""
    rows = ((key.split(), listed) for key, listed in _BOUNDS.items())
    return [(tuple(glob.partition("*")[0] for glob in globs), globs, listed) for globs, listed in rows]


@cache
def _bound(artifact: str) -> Strings | None:
    fitting = [listed for starts, globs, listed in _rows() if artifact.startswith(starts) and matches(artifact, globs)]
    return tuple(one for listed in fitting for one in listed) if fitting else None


def _unlisted_artifacts(artifact: str) -> Strings:
    return table.coordinates(tuple(filter(table.has_row, _bound(artifact) or ())))


@cache
def _reach(artifact: str) -> tuple[set[str], Strings, set[str]]:
    """The artifacts within its bound, the packages that lie beyond their rows, and the makers of their classes."""
    beneath = reachable(
        _unlisted_artifacts(artifact), lambda one: (*(table.requires(one) or ()), *_unlisted_artifacts(one))
    )
    packages = {name for one in (artifact, *beneath) for name in _bound(one) or () if not table.has_row(name)}
    if artifact not in table.ARTIFACTS:
        packages.update({artifact.partition(":")[0]} - {table.BOOT_GROUP})  # each part of Spring Boot has its package
        packages.update(table.FURTHER[artifact].provides if artifact in table.FURTHER else ())
    rows = (table.ARTIFACTS[one] for one in (artifact, *beneath) if one in table.ARTIFACTS)
    makers = {maker_of(prefix.lstrip("~")) for row in rows for prefix in row.provides}
    return set(beneath), tuple(f"{package}." for package in packages), makers
