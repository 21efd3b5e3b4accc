"""Which packages the JDK itself has."""

from depgap.static.dotted import prefixes
from depgap.static.java.descriptor import RUNTIME
from depgap.static.knowledge.tables import Names

DEFAULT = int(RUNTIME.default)
LONG_TERM = (8, 11, 17, 21, 25)

_ALWAYS = Names("java/jdk", "always")
_EXCEPTED = Names("java/jdk", "excepted")
_PARTLY_UNTIL_8 = Names("java/jdk", "partly-until-8")
_UNTIL_8 = Names("java/jdk", "until-8")
_SOME_VENDORS = Names("java/jdk", "some-vendors")


def release_for(level: int | None) -> int:
    """The long-term release that compiles for this language level."""
    wanted = level or DEFAULT
    return next((release for release in LONG_TERM if release >= wanted), wanted)


def may_have(name: str) -> bool:
    return not _SOME_VENDORS.isdisjoint(prefixes(name))


def has(name: str, release: int) -> bool:
    parts = list(prefixes(name))
    if release == 8 and (name in _PARTLY_UNTIL_8 or not _UNTIL_8.isdisjoint(parts)):
        return True
    return not _ALWAYS.isdisjoint(parts) and _EXCEPTED.isdisjoint(parts)
