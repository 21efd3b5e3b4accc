"""Which packages the JDK itself has."""

import re

from depgap.static.java.descriptor import RUNTIME

DEFAULT = int(RUNTIME.default)
_LONG_TERM = (8, 11, 17, 21, 25)

_ALWAYS = re.compile(
    r"(java|jdk|sun|netscape\.javascript|org\.w3c\.dom|org\.xml\.sax|org\.ietf\.jgss"
    r"|com\.sun\.(java|jdi|management|net|nio|security|source|tools|jarsigner|jndi|org\.apache|rowset|crypto)"
    r"|javax\.(accessibility|annotation\.processing|crypto|imageio|lang\.model|management|naming|net|print|rmi|script"
    r"|security\.(auth(?!\.message)|cert|sasl)|smartcardio|sound|sql|swing|tools|transaction\.xa"
    r"|xml(?!\.(bind|ws|soap|rpc))))(\.|$)"
)
_UNTIL_8 = re.compile(
    r"(org\.omg|javax\.(activation|jws|xml\.(bind|ws|soap)|annotation\.(Generated|PostConstruct|PreDestroy|Resources?))"
    r"|javax\.annotation$|com\.sun\.xml\.internal)(\.|$)"
)


def release_for(level: int | None) -> int:
    """The long-term release that compiles for this language level."""
    wanted = level or DEFAULT
    return next((release for release in _LONG_TERM if release >= wanted), wanted)


def has(name: str, release: int) -> bool:
    return bool(_ALWAYS.match(name) or (release == 8 and _UNTIL_8.match(name)))
